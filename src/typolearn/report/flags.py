"""Runs that a reader must know about before trusting a mean."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from typolearn.report.layout import plural
from typolearn.report.panels import Panel, Run
from typolearn.report.statistics import Values, student

CLEARLY = 0.03  # a run has learned when its loss is this share below the unigram model's


@dataclass(frozen=True)
class Flag:
    """A run that finished, and so counts in every mean, but looks wrong."""

    language: str
    seed: int
    reason: str

    def __str__(self) -> str:
        return f"{self.language}, seed {self.seed} {self.reason}."


def missing(panel: Panel) -> list[str]:
    """A sentence for each cause that left runs without a result."""
    causes: dict[str, list[Run]] = {}
    for run in panel.runs:
        if run.trouble:
            to_come = run.facts.status in ("waiting", "running")
            causes.setdefault("unfinished" if to_come else run.trouble, []).append(run)
    return [
        f"{plural(len(runs), 'run')} of {len(panel.runs)} "
        + (f"{'is' if len(runs) == 1 else 'are'} unfinished" if cause == "unfinished" else cause)
        + f", with no result to count: {_names(runs)}."
        for cause, runs in causes.items()
    ]


def blown_up(panel: Panel) -> list[Flag]:
    """Keeping the best checkpoint would otherwise hide a divergence that came after it."""
    flags = []
    for run in panel.runs:
        curve = run.curve("validation_loss")
        if not run.trouble and curve and not run.last("validation_loss") <= curve.get(0, math.inf):
            reason = "diverged or overfitted: its last validation loss is above its first"
            flags.append(Flag(run.facts.language, run.facts.seed, reason))
    return flags


def unlearned(runs: list[Run]) -> list[Flag]:
    reason = "has not clearly beaten the unigram loss"
    return [Flag(r.facts.language, r.facts.seed, reason) for r in runs if _gain(r) < CLEARLY]


def slow(runs: list[Run]) -> list[Flag]:
    """Catches what no test of outliers can: one bad seed of two, or one bad in every language."""
    flags = []
    for run in runs:
        others = [r for r in runs if r is not run and r.facts.language == run.facts.language]
        usual = student([_gain(other) for other in others]).mean
        if usual > CLEARLY and _gain(run) < usual / 2:
            reason = "gained less than half as much on the unigram loss as its other seeds"
            flags.append(Flag(run.facts.language, run.facts.seed, reason))
    return flags


def one_each(flags: Iterable[Flag]) -> list[Flag]:
    """The first reason given for each run."""
    first: dict[tuple[str, int], Flag] = {}
    for flag in flags:
        first.setdefault((flag.language, flag.seed), flag)
    return list(first.values())


def _gain(run: Run) -> float:
    return 1 - run.last("test_loss") / (run.last("unigram_test_loss") or math.nan)


def _names(runs: list[Run]) -> str:
    seeds: dict[str, list[str]] = {}
    for run in runs:
        seeds.setdefault(run.facts.language, []).append(str(run.facts.seed))
    return "; ".join(
        f"{language}, seed{'s' * (len(some) > 1)} {', '.join(some)}"
        for language, some in seeds.items()
    )


def seed_columns(
    panel: Panel, values: dict[str, list[str]], flags: list[Flag]
) -> dict[str, list[str]]:
    """A table's column for each seed: its value, marked if flagged, or the reason it has none."""
    marked = {(flag.language, flag.seed) for flag in flags}
    lacking = {
        (run.facts.language, run.facts.seed): run.facts.status.replace("done", "no result")
        for run in panel.runs
        if run.trouble
    }
    return {
        f"seed {seed}": [
            lacking.get((name, seed), "†" * ((name, seed) in marked) + cells[column])
            for name, cells in values.items()
        ]
        for column, seed in enumerate(panel.seeds)
    }


def run_rows(
    panel: Panel, flags: list[Flag], measures: dict[str, dict[str, Values]]
) -> list[dict[str, Any]]:
    """A CSV record for every run. Each measure is by language and seed."""
    reasons = {(flag.language, flag.seed): flag.reason for flag in flags}
    rows = []
    for run in panel.runs:
        facts, column = run.facts, panel.seeds.index(run.facts.seed)
        rows.append(
            facts.model_dump(include={"language", "seed", "status", "steps", "folder"})
            | {name: float(values[facts.language][column]) for name, values in measures.items()}
            | {"flag": run.trouble or reasons.get((facts.language, facts.seed))}
        )
    return rows
