"""The keys of a job that infers noisy grammars."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from typolearn.grammar.experiments import MOST_SAMPLES
from typolearn.learners.settings import require
from typolearn.runner.job import Job, Paths, listed
from typolearn.runner.jobfile import Section

Precision = Annotated[float, Field(gt=0, lt=1)]
Names = Annotated[list[str], BeforeValidator(listed)]


class Reading(Section):
    """The options of `grammar strings`. `--set` gives them as text below `corpus.path`."""

    language: str | None = None
    case: Annotated[bool, Field(strict=False)] = False
    cues: Names = Field(default_factory=list)
    speakers: Names = Field(default_factory=list)
    min_age: int | str | None = None
    max_age: int | str | None = None
    longest: Annotated[int, Field(ge=1, strict=False)] | None = None


class Entry(Reading):
    path: Paths
    models: Paths | None = None


def _entry(given: object) -> object:
    return given if isinstance(given, dict) else {"path": given}


class Corpora(Reading):
    path: dict[str, Annotated[Entry, BeforeValidator(_entry)]] | Paths | None = None
    on_error: Literal["stop", "skip"] = "stop"

    @model_validator(mode="after")
    def _has_path(self) -> Self:
        changed = self.model_dump(exclude_defaults=True, exclude={"path", "on_error"})
        require(bool(self.path) or not changed, f"{', '.join(changed)} needs a corpus.path")
        return self


class Paper(Section):
    figures: bool = True
    rerun: bool = False


class Curves(Section):
    samples: Annotated[int, Field(ge=0, le=MOST_SAMPLES)] = 20
    sizes: (
        Annotated[list[Annotated[int, Field(ge=1)]], BeforeValidator(listed), Field(max_length=50)]
        | None
    ) = None
    precision: Precision = 0.02


class Release(Section):
    path: Paths | None = None
    precision: Precision = 0.01


class Workers(Section):
    cpus: Annotated[int, Field(ge=1)] | None = None


class GrammarJob(Job):
    study: Literal["noisy-grammar"]
    paper: Paper = Paper()
    corpus: Corpora = Corpora()
    models: Paths | None = None
    curves: Curves = Curves()
    ud: Release = Release()
    precision: Precision = 0.003
    seed: Annotated[int, Field(ge=0, lt=2**32)] = 0
    max_rounds: Annotated[int, Field(ge=1)] = 1_000
    checkpoint_seconds: Annotated[float, Field(gt=0)] = 10.0
    resources: Workers = Workers()
