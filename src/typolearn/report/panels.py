"""A job's runs, sorted into panels: the sets within which only language and seed differ."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from typolearn.report.findings import CorpusFacts, Findings, RunFacts, Setting
from typolearn.report.statistics import Values
from typolearn.report.style import slug

LEARNERS = {"gpt2": "GPT-2", "bert": "BERT"}
Curve = dict[int, float]


@dataclass(frozen=True)
class Run:
    facts: RunFacts
    metrics: dict[str, Curve]  # each by step, in order
    accuracy: pl.DataFrame | None
    probe: pl.DataFrame | None

    @property
    def name(self) -> str:
        return f"{self.facts.language}, seed {self.facts.seed}"

    def curve(self, metric: str) -> Curve:
        return self.metrics.get(metric, {})

    def last(self, metric: str) -> float:
        return next(reversed(self.curve(metric).values()), math.nan)

    @property
    def trouble(self) -> str | None:
        """Why this run has no result to count."""
        facts = self.facts
        reached = max(self.curve("validation_loss"), default=0)
        error = f" ({facts.error.strip()[:300]})" if facts.error else ""
        if facts.status == "waiting":
            return "has not started"
        if facts.status == "running":
            return f"is unfinished, at step {reached:,} of {facts.steps:,}"
        if facts.status != "done":
            return facts.status + error
        if not math.isfinite(self.last("test_loss")):
            return "ended without a finite test loss"
        return None


@dataclass(frozen=True)
class Panel:
    title: str
    slug: str  # unique within the job
    corpus_name: str
    corpus: CorpusFacts
    learner: str
    swept: dict[str, Setting]
    runs: list[Run]

    @property
    def languages(self) -> list[str]:
        present = {run.facts.language for run in self.runs}
        return [name for name in self.corpus.languages if name in present]

    @property
    def seeds(self) -> list[int]:
        return sorted({run.facts.seed for run in self.runs})

    @property
    def columns(self) -> dict[str, Setting]:
        """What tells this panel's rows from another's in a CSV file."""
        return {"corpus": self.corpus_name, "learner": self.learner, **self.swept}

    def own(self, table: pl.DataFrame) -> pl.DataFrame:
        """The rows that agree with this panel in whichever of its columns they have."""
        keys = [key for key in self.columns if key in table.columns]
        wanted = _key(self.columns[key] for key in keys)
        return _by_run(table, keys).get(wanted, table.clear()) if keys else table

    def table(self, languages: Sequence[str], value: Callable[[Run], float]) -> Values:
        """Languages by seeds, with NaN for each run that has no result."""
        seeds = self.seeds
        table = np.full((len(languages), len(seeds)), np.nan)
        for run in self.runs:
            if run.facts.language in languages and not run.trouble:
                table[languages.index(run.facts.language), seeds.index(run.facts.seed)] = value(run)
        return np.where(np.isfinite(table), table, np.nan)


def split(findings: Findings) -> list[Panel]:
    summary = findings.summary
    keys = list(dict.fromkeys(key for run in summary.runs for key in run.swept))
    columns = ["language", "learner", "seed", *keys]
    results, accuracy, probe = (
        _by_run(table, columns) for table in (findings.results, findings.accuracy, findings.probe)
    )
    grouped = defaultdict(list)
    for facts in summary.runs:
        key = _key([facts.language, facts.learner, facts.seed, *map(facts.swept.get, keys)])
        run = Run(facts, _curves(results.get(key)), accuracy.get(key), probe.get(key))
        grouped[facts.corpus, facts.learner, key[3:]].append(run)
    panels = []
    for number, runs in enumerate(grouped.values(), 1):
        facts = runs[0].facts
        swept = {key: value for key, value in facts.swept.items() if key != "corpus"}
        words = [facts.corpus] if len(summary.corpora) > 1 else []
        words.append(LEARNERS.get(facts.learner, facts.learner))
        words += [f"{_short(key, keys)} {value}" for key, value in swept.items()]
        name = slug(number, *words) if len(grouped) > 1 else slug(facts.learner)
        corpus = summary.corpora[facts.corpus]
        panels.append(
            Panel(", ".join(words), name, facts.corpus, corpus, facts.learner, swept, runs)
        )
    return panels


def _short(key: str, keys: list[str]) -> str:
    last = key.rpartition(".")[2]
    clear = last not in ("type", "name", "path") and sum(k.endswith(last) for k in keys) == 1
    return last.replace("_", " ") if clear else key


def _by_run(table: pl.DataFrame | None, columns: list[str]) -> dict[tuple, pl.DataFrame]:
    if table is None or table.is_empty():
        return {}
    return {_key(key): rows for key, rows in table.partition_by(columns, as_dict=True).items()}


def _key(values: Iterable[object]) -> tuple:
    """The same whether a setting comes from JSON or from a CSV column of some other type."""
    return tuple(map(_plain, values))


def _plain(value: object) -> object:
    text = "" if value is None else str(value)
    try:
        number = float(text)
    except ValueError:
        return text.lower() if text in ("True", "False") else text
    return number if math.isfinite(number) else text


def _curves(rows: pl.DataFrame | None) -> dict[str, Curve]:
    curves: dict[str, Curve] = {}
    if rows is not None:
        columns = (rows[name].to_list() for name in ("step", "metric", "value"))
        for step, metric, value in sorted(zip(*columns, strict=True), key=lambda row: row[0]):
            finite = value is not None and math.isfinite(value)
            curves.setdefault(metric, {})[step] = value if finite else math.nan
    return curves
