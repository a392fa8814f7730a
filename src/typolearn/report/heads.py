"""Which attention heads of a run pick out function words, from its probe scores."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from typolearn.report import statistics, wording
from typolearn.report.layout import percent
from typolearn.report.panels import Run
from typolearn.report.statistics import Values

LEADING = 5  # as many heads as the paper's Figure 4 names


@dataclass(frozen=True)
class Heads:
    language: str
    seed: int
    tops: pl.DataFrame  # each paradigm's top head, or heads if they tie, and their `win` share
    wins: Values  # layers by heads

    @classmethod
    def of(cls, run: Run) -> "Heads | None":
        if run.probe is None or run.trouble:
            return None
        scores = run.probe.filter(pl.col("score").is_finite())
        tops = scores.filter(pl.col("score") == pl.max("score").over("paradigm")).select(
            "paradigm", "layer", "head", "score", "chance", win=1 / pl.len().over("paradigm")
        )
        if tops.is_empty():
            return None
        wins = np.zeros(run.probe.select("layer", "head").to_numpy().max(axis=0) + 1)
        np.add.at(wins, (tops["layer"].to_numpy(), tops["head"].to_numpy()), tops["win"].to_numpy())
        return cls(run.facts.language, run.facts.seed, tops, wins)

    def concentration(self, heads: int = LEADING) -> float:
        """The share of paradigms that the most winning heads win between them."""
        return float(np.sort(self.wins, axis=None)[-heads:].sum() / self.wins.sum())

    def mean(self, column: str) -> float:
        return float(np.average(self.tops[column].to_numpy(), weights=self.tops["win"].to_numpy()))

    def rows(self) -> list[dict[str, Any]]:
        return [
            {"language": self.language, "seed": self.seed} | row for row in self.tops.to_dicts()
        ]


def table(probed: list[Heads]) -> wording.Table | None:
    if not probed:
        return None
    languages: dict[str, list[Heads]] = {}
    for run in probed:
        languages.setdefault(run.language, []).append(run)
    columns = {"language": list(languages)}
    for title, column in (("top head's score", "score"), ("by chance", "chance")):
        means = (statistics.student([r.mean(column) for r in runs]) for runs in languages.values())
        columns[title] = [percent(estimate.mean) for estimate in means]
    for title, heads in (("one head", 1), ("five heads", LEADING)):
        if probed[0].wins.size > heads:
            columns[f"paradigms won by {title}, in each seed"] = [
                ", ".join(percent(run.concentration(heads), 0) for run in runs)
                for runs in languages.values()
            ]
    return wording.table(columns)
