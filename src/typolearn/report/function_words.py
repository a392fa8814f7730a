"""The function-word study's page, and its answer for the terminal.

Its languages have different words and tokenizers, so their losses are never compared.
"""

from pathlib import Path
from typing import Any

import numpy as np

from typolearn.report import (
    charts,
    flags,
    heads,
    pair_figures,
    panels,
    standing_text,
    statistics,
    tables,
    wording,
)
from typolearn.report.findings import Findings
from typolearn.report.standing import Standing

MAPPED_SEEDS = 3  # the other seeds' heads are in the table and the CSV file


def stand(findings: Findings) -> list[Standing]:
    planned = findings.summary.contrasts
    return [Standing(panel, planned, findings.baselines) for panel in panels.split(findings)]


def headline(findings: Findings) -> list[list[str]]:
    """For each panel, its title and then blocks of text."""
    return [
        [
            standing.panel.title,
            wording.aligned(*standing_text.table(standing, len(standing.panel.seeds) < 6), [1]),
            standing_text.lead(standing),
            *standing_text.findings(standing),
            *standing_text.warnings(standing),
        ]
        for standing in stand(findings)
    ]


def context(findings: Findings, folder: Path) -> dict[str, Any]:
    summary, standings = findings.summary, stand(findings)
    looks = charts.looks(summary)
    probed = [[found for run in s.panel.runs if (found := heads.Heads.of(run))] for s in standings]
    rows: dict[str, list[dict[str, Any]]] = {
        "manipulation": [
            {"corpus": name, "language": language, "words": facts.words} | facts.measures
            for name, corpus in summary.corpora.items()
            for language, facts in corpus.languages.items()
        ]
    }
    for standing, runs in zip(standings, probed, strict=True):
        for name, records in _records(standing, runs).items():
            rows.setdefault(name, []).extend(standing.panel.columns | row for row in records)
    return {
        "panels": [_panel(s, p, looks, folder) for s, p in zip(standings, probed, strict=True)],
        "manipulation": {
            name: tables.offer(
                standing_text.manipulation_table(corpus), folder, f"manipulation-{n}"
            )
            for n, (name, corpus) in enumerate(summary.corpora.items(), 1)
        },
        "links": {name: tables.write_rows(some, folder, name) for name, some in rows.items()},
    }


def _panel(
    standing: Standing, probed: list[heads.Heads], looks: charts.Looks, folder: Path
) -> dict[str, Any]:
    panel = standing.panel
    save = charts.saver(folder, panel.slug)
    tested = {(b, a): -v for (a, b), v in standing.contrasts.items() if v.tested}
    cells = {
        "accuracy": (standing_text.table(standing), "rl"),
        "contrasts": (standing_text.contrast_table(standing), "ll"),
        "t-tests": (standing_text.t_test_table(standing), "l"),
        "phenomena": (standing_text.phenomenon_table(standing), "l"),
        "checks": (standing_text.check_table(standing), "l"),
        "probe": (heads.table(probed), "l"),
        "ablations": (standing_text.ablation_table(standing), "lll"),
    }
    return {
        "title": panel.title,
        "slug": panel.slug,
        "lead": standing_text.lead(standing),
        "findings": standing_text.findings(standing),
        "context": standing_text.context(standing),
        "warnings": standing_text.warnings(standing),
        "natural": standing.natural,
        "score": standing.score,
        "tables": {
            name: tables.offer(table, folder, f"{name}-{panel.slug}", align)
            for name, (table, align) in cells.items()
        },
        "level": wording.level(list(tested.values())) if tested else None,
        "accuracies": save(pair_figures.accuracies(standing, looks), "accuracy"),
        "differences": save(charts.differences(tested, "difference (points)", 100), "contrasts"),
        "training": save(pair_figures.training(standing, looks), "accuracy during training"),
        "ablations": save(pair_figures.ablations(standing), "ablations"),
        "maps": {
            seed: save(
                pair_figures.head_maps([p for p in probed if p.seed == seed]), f"heads, seed {seed}"
            )
            for seed in sorted({run.seed for run in probed})[:MAPPED_SEEDS]
        },
    }


def _records(standing: Standing, probed: list[heads.Heads]) -> dict[str, list[dict[str, Any]]]:
    """The rows of each CSV file, with shares from 0 to 1."""
    accuracy = []
    phenomena = standing_text.by_phenomenon(standing) if standing.phenomena else {}
    for name in standing.shown:
        for phenomenon, places in phenomena.items():
            table = standing.accuracies[name][:, places]
            estimate = statistics.crossed(table)
            low, high = np.clip(estimate.interval(), 0, 1).tolist()
            seeds = zip(standing.panel.seeds, table.mean(axis=1).tolist(), strict=True)
            accuracy.append(
                {"language": name, "phenomenon": phenomenon, "paradigms": len(places)}
                | {"accuracy": estimate.mean, "low": low, "high": high}
                | {f"seed_{seed}": value for seed, value in seeds}
            )
    return {
        "accuracy": accuracy,
        "contrasts": [
            {"first": second, "second": first, "verdict": wording.outcome(verdict, 1)}
            | (-verdict).columns
            | {"paradigm_t_test_holm_p": standing.paradigm_tests[first, second][1]}
            for (first, second), verdict in standing.contrasts.items()
        ],
        "ablations": [
            {"language": name, "ablation": ablation} | verdict.columns
            for (name, ablation), verdict in standing.ablations.items()
        ],
        "heads": [row for run in probed for row in run.rows()],
        "runs": flags.run_rows(standing.panel, standing.flags, {"accuracy": standing.by_seed}),
    }
