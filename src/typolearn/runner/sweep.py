"""A job's lists multiplied out: corpora x languages x learners x settings x seeds."""

import math
from collections import Counter
from dataclasses import asdict, dataclass, fields, replace
from itertools import product
from pathlib import PurePath
from typing import Any

from pydantic import ValidationError

from typolearn.errors import InputError, suggest
from typolearn.languages import catalog
from typolearn.languages.language import Language
from typolearn.learners.settings import (
    LEARNERS,
    ModelSettings,
    RunSettings,
    TokenizerSettings,
    TrainingSettings,
    require,
)
from typolearn.runner.job import MOST_RUNS, LearnerEntry, TrainingJob, listed
from typolearn.runner.jobfile import explain, filled, overlay, require_known

SECTIONS: dict[str, Any] = {
    "tokenizer": TokenizerSettings,
    "model": ModelSettings,
    "training": TrainingSettings,
}
AUTHORS_OPTIONS: dict[str, Any] = {"match": "form", "draw": "uniform"}
GENERATED = "generated"


@dataclass(frozen=True)
class Cell:
    """One run of the sweep."""

    corpus: str
    language: str
    learner: str
    settings: RunSettings
    swept: dict[str, Any]


@dataclass(frozen=True)
class Sweep:
    corpora: dict[str, list[str]]  # each one's PATHs; none for the generator
    languages: dict[str, Language]
    cells: list[Cell]


def expand(job: TrainingJob) -> Sweep:
    """Seeds vary slowest, so that a job cut short has whole seeds to compare."""
    corpora, languages = _corpora(job), _languages(job)
    names = [entry.name or entry.type for entry in job.learners]
    _require_distinct("learners", names)
    grids = [_grid(job, entry) for entry in job.learners]
    combinations = sum(math.prod(map(len, grid.values())) for grid in grids)
    total = len(corpora) * len(languages) * len(job.seeds) * combinations
    require(total <= MOST_RUNS, f"this job has {total:,} runs, and the limit is {MOST_RUNS:,}")

    keys = sorted({key for grid in grids for key, values in grid.items() if len(values) > 1})
    learners = [
        (name, _settings(entry.type, dict(zip(grid, values, strict=True))))
        for name, entry, grid in zip(names, job.learners, grids, strict=True)
        for values in product(*grid.values())
    ]
    require(len(set(learners)) == len(learners), "a swept setting lists the same value twice")
    cells = []
    for seed, corpus, (name, settings) in product(job.seeds, corpora, learners):
        dotted = flatten(settings)
        swept = {"corpus": corpus} if len(corpora) > 1 else {}
        swept |= {key: dotted[key] for key in keys}
        seeded = replace(settings, seed=seed)
        cells += [Cell(corpus, language, name, seeded, swept) for language in languages]
    return Sweep(corpora, languages, cells)


def flatten(settings: RunSettings) -> dict[str, Any]:
    return {
        f"{section}.{key}": value
        for section in SECTIONS
        for key, value in asdict(getattr(settings, section)).items()
    }


def _corpora(job: TrainingJob) -> dict[str, list[str]]:
    paths = job.corpus.path
    if not paths:
        return {GENERATED: []}
    if isinstance(paths, dict):
        return paths
    parts = [PurePath(path).parts for path in listed(paths)]
    _require_distinct("corpus.path", ["/".join(part) for part in parts])
    # As few folders as tell them apart, since a report should not show its author's disk.
    depth = next(n for n in range(1, 4096) if len({part[-n:] for part in parts}) == len(parts))
    return {
        "/".join(part[-depth:]) or "corpus": [path]
        for part, path in zip(parts, listed(paths), strict=True)
    }


def _languages(job: TrainingJob) -> dict[str, Language]:
    """A language is called by its `name`, or by its type and any options that tell it apart."""
    built = []
    for entry in job.languages:
        options = {
            key: listed(value) for key, value in entry.items() if key not in ("type", "name")
        }
        require(isinstance(entry.get("type"), str), f"languages: {entry} needs a `type`")
        require(
            (study := catalog.study(entry["type"])) == job.study,
            f"languages: {entry['type']} belongs to the {study} study, and this job is a "
            f"{job.study} study. The two prepare their sentences differently.",
        )
        size = math.prod(map(len, options.values()))
        require(0 < size <= MOST_RUNS, f"languages: {entry['type']} has {size:,} variants")
        for values in product(*options.values()):
            chosen = dict(zip(options, values, strict=True))
            language = _anchored(catalog.get(entry["type"], **chosen), job, chosen)
            shown = {k: v for k, v in chosen.items() if "name" not in entry or len(options[k]) > 1}
            built.append((str(entry.get("name", language.name)), shown, language))
    uses = Counter(name for name, _, _ in built)
    labels = [
        " ".join([name, *(f"{k}={v}" for k, v in shown.items())]) if uses[name] > 1 else name
        for name, shown, _ in built
    ]
    _require_distinct("languages", labels)
    return dict(zip(labels, (language for _, _, language in built), strict=True))


def _anchored(language: Language, job: TrainingJob, chosen: dict[str, Any]) -> Language:
    """With the preset's options wherever the language has them and the job gives none."""
    preset = AUTHORS_OPTIONS if job.preset == "authors" else {}
    own = {field.name for field in fields(language)} - set(chosen)
    return replace(language, **{k: v for k, v in preset.items() if k in own}).anchored()


def _grid(job: TrainingJob, entry: LearnerEntry) -> dict[str, list[Any]]:
    if entry.type not in LEARNERS:
        raise InputError(
            f"learners: unknown learner {entry.type!r}. {suggest(entry.type, LEARNERS)}"
        )
    grid = {
        f"{section}.{key}": listed(value)
        for section in SECTIONS
        for key, value in overlay(getattr(job, section), getattr(entry, section)).items()
    }
    known = [f"{name}.{field.name}" for name, kind in SECTIONS.items() for field in fields(kind)]
    require_known(grid, known)
    for key, values in grid.items():
        require(bool(values), f"{key}: is an empty list")
    return grid


def _settings(learner: str, dotted: dict[str, Any]) -> RunSettings:
    sections = {}
    for section, kind in SECTIONS.items():
        given = {k.split(".")[1]: v for k, v in dotted.items() if k.startswith(f"{section}.")}
        try:
            sections[section] = filled(kind, given)
        except ValidationError as error:
            raise InputError(explain(error, section)) from None
    return RunSettings(learner=learner, **sections)


def _require_distinct(key: str, names: list[str]) -> None:
    name, uses = Counter(names).most_common(1)[0]
    require(uses == 1, f"{key}: {name!r} is there twice; remove one, or give each a `name`")
