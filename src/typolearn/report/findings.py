"""Everything a training job hands to its report. Plain data, stored as `job.json` and `results.csv`."""

from dataclasses import dataclass
from typing import Any, Literal

import polars as pl
from pydantic import BaseModel

Setting = str | int | float | bool | None
Status = Literal["waiting", "running", "done", "diverged", "failed"]


class LanguageFacts(BaseModel):
    """One language of one corpus, before any training."""

    permutes: bool  # only then is its loss comparable with another language's
    options: dict[str, Any]
    words: int
    examples: list[str]  # the same sentences in every language
    measures: dict[str, float]  # such as `distance` and `dependency_length`


class CorpusFacts(BaseModel):
    source: str  # file and folder names without their directories, or "built-in generator"
    digest: str  # of the input's bytes
    trees: Literal["constituency", "dependency"]
    sentences_read: int
    sentences: dict[str, int]  # kept, by split
    words: dict[str, int]  # kept, by split
    split_by: Literal["files", "document", "sentence"]
    repeated: int  # validation and test sentences that also occur in another split
    drops: dict[str, int]  # by reason
    malformed: list[str]  # "file:line: what is wrong", under `on_error: skip`
    baseline: str | None  # the language that stands for the corpus's own order
    examples: list[str]  # untransformed
    languages: dict[str, LanguageFacts]


class RunFacts(BaseModel):
    corpus: str
    language: str
    learner: str
    seed: int
    swept: dict[str, Setting]  # this run's value of each swept setting, by dotted key
    settings: dict[str, Setting]  # all of its settings, by dotted key
    folder: str  # within the output folder
    status: Status
    error: str | None = None
    steps: int
    parameters: int | None = None
    seconds: float = 0.0
    device: str | None = None


class Summary(BaseModel):
    format: Literal[1] = 1
    name: str
    study: str
    job: dict[str, Any]  # resolved, with every default filled in
    versions: dict[str, str]
    contrasts: list[tuple[str, str]]  # planned: the first is predicted to be learned better
    corpora: dict[str, CorpusFacts]
    runs: list[RunFacts]


@dataclass(frozen=True)
class Findings:
    """`results` has the columns `language, learner, seed, step, metric, value`, then one per key of
    `RunFacts.swept`. One of those is `corpus` when a job has several.

    | metric | at |
    |---|---|
    | `validation_loss`, `epoch` | step 0 and every evaluation |
    | `train_loss` | every evaluation: the mean since the one before |
    | `unigram_loss`, `unigram_test_loss` | step 0: a unigram model on the same labels |
    | `test_loss` | the step whose weights were kept; only runs that are done have it |
    """

    summary: Summary
    results: pl.DataFrame
