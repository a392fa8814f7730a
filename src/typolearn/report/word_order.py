"""The word-order study's page, and its answer for the terminal."""

from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np

from typolearn.report import (
    charts,
    flags,
    loss_figures,
    panels,
    ranking_text,
    statistics,
    tables,
    wording,
)
from typolearn.report.course import Course
from typolearn.report.findings import Findings, Summary
from typolearn.report.layout import MISSING, fixed
from typolearn.report.ranking import ORIGINAL, Ranking


def rank(findings: Findings) -> list[Ranking]:
    usual = findings.summary.contrasts
    return [
        Ranking(panel, usual if panel.corpus.contrasts is None else panel.corpus.contrasts)
        for panel in panels.split(findings)
    ]


def headline(findings: Findings) -> list[list[str]]:
    """For each panel, its title and then blocks of text."""
    return [
        [
            ranking.panel.title,
            wording.aligned(*ranking_text.table(ranking, len(ranking.panel.seeds) < 4), left=[1]),
            ranking_text.lead(ranking),
            *ranking_text.findings(ranking),
            *ranking_text.warnings(ranking),
            *ranking_text.notes(ranking),
        ]
        for ranking in rank(findings)
    ]


def context(findings: Findings, folder: Path) -> dict[str, Any]:
    summary, rankings = findings.summary, rank(findings)
    looks, save = charts.looks(summary), charts.saver(folder)
    measures: dict[str, tuple[loss_figures.Measure, str]] = {
        "distance": (_measure("distance"), "distance from the original"),
        "dependency-length": (_measure("dependency_length"), "mean dependency length (words)"),
    }
    if wals := summary.wals:
        measures["wals"] = (lambda _, name: wals.counts.get(name), f"{wals.unit} in WALS")
    return {
        "overview": _overview(rankings, folder) if len(rankings) > 1 else None,
        "panels": [_panel(ranking, looks, folder) for ranking in rankings],
        "distances": save(loss_figures.distances(summary.corpora, looks), "distance"),
        "against": {
            name: save(
                loss_figures.against(rankings, looks, measure, label, counts=name == "wals"),
                f"loss against {name}",
            )
            for name, (measure, label) in measures.items()
        },
        "links": _write_csv(rankings, summary, folder),
    }


def _measure(name: str) -> loss_figures.Measure:
    return lambda panel, language: panel.corpus.languages[language].measures.get(name)


def _panel(ranking: Ranking, looks: charts.Looks, folder: Path) -> dict[str, Any]:
    panel, course = ranking.panel, Course.of(ranking)
    save = charts.saver(folder, panel.slug)
    table, contrasts = ranking_text.table(ranking), ranking_text.contrast_table(ranking)
    tested = {pair: verdict for pair, verdict in ranking.contrasts.items() if verdict.tested}
    context = (course.sentence(), ranking_text.against_paper(ranking)) if ranking.order else ()
    return {
        "title": panel.title,
        "slug": panel.slug,
        "lead": ranking_text.lead(ranking),
        "findings": ranking_text.findings(ranking),
        "context": [sentence for sentence in context if sentence],
        "warnings": ranking_text.warnings(ranking),
        "notes": ranking_text.notes(ranking),
        "ranked": bool(ranking.order),
        "unigram": ranking.unigram if ranking.order else None,
        "best": panel.runs[0].facts.settings.get("training.keep") != "last",
        "table": tables.offer(table, folder, f"ranking-{panel.slug}", "rl"),
        "contrasts": tables.offer(contrasts, folder, f"contrasts-{panel.slug}", "ll"),
        "level": wording.level(list(tested.values())) if tested else None,
        "losses": save(loss_figures.test_losses(ranking, looks), "test loss"),
        "differences": save(charts.differences(tested, "difference in test loss"), "contrasts"),
        "curves": save(loss_figures.curves(course, looks), "loss curves"),
        "moments": save(loss_figures.moments(course, looks), "loss during training"),
    }


def _overview(rankings: list[Ranking], folder: Path) -> dict[str, Any]:
    ranked = [ranking for ranking in rankings if ranking.order]
    names = dict.fromkeys(name for ranking in ranked for name in ranking.order)
    languages = sorted(names, key=lambda n: np.mean([r.rank(n) for r in ranked if n in r.order]))
    languages += [ORIGINAL] * any(ORIGINAL in ranking.means for ranking in ranked)

    def cell(ranking: Ranking, name: str) -> str:
        if name == ranking.panel.corpus.baseline and name in ranking.order:
            return f"baseline ({ranking.rank(name)})"
        place = f" ({ranking.rank(name)})" if name in ranking.order else ""
        return fixed(ranking.from_baseline(name), sign=True) + place

    winners = Counter(ranking.order[0] for ranking in ranked)
    outcomes = ("as predicted", "against the prediction", "cannot tell apart", "too few seeds")
    rows = []
    for ranking in rankings:
        found = [wording.outcome(verdict, -1) for verdict in ranking.contrasts.values()]
        counts = "; ".join(f"{kind}: {found.count(kind)}" for kind in outcomes if kind in found)
        top = next(iter(ranking.neighbours.values()), None)
        lowest = ranking.order[0] + " (no clear lead)" * (top.sign >= 0) if top else "no ranking"
        doubts = len(ranking.flags) + sum(bool(run.trouble) for run in ranking.panel.runs)
        rows.append((ranking.panel, lowest, counts or MISSING, doubts))
    table = (
        ["language", *(ranking.panel.title for ranking in ranked)],
        [[name, *(cell(ranking, name) for ranking in ranked)] for name in languages],
    )
    wins = [f"{name} in {n}" for name, n in winners.most_common()]
    lead = (
        f"The lowest mean test loss goes to {wording.listing(wins)} of {len(rankings)} comparisons."
    )
    return {
        "lead": lead if ranked else "None of the comparisons has a ranking.",
        "rows": rows,
        "table": tables.offer(table if ranked else None, folder, "overview"),
        "figure": charts.saver(folder)(loss_figures.overview(rankings, languages), "overview"),
    }


def _write_csv(rankings: list[Ranking], summary: Summary, folder: Path) -> dict[str, list[str]]:
    rows: dict[str, list[dict[str, Any]]] = {"ranking": [], "contrasts": [], "runs": []}
    counts = summary.wals.counts if summary.wals else {}
    for ranking in rankings:
        panel = ranking.panel
        for name in ranking_text.shown(ranking):
            rows["ranking"].append(
                panel.columns
                | {
                    "language": name,
                    "rank": ranking.rank(name) if name in ranking.order else None,
                    "seeds": int(np.isfinite(ranking.losses[name]).sum()),
                    "test_loss": statistics.student(ranking.losses[name]).mean,
                    "adjusted_test_loss": ranking.means.get(name),
                    "from_baseline": ranking.from_baseline(name),
                }
                | panel.corpus.languages[name].measures
                | ({f"wals_{summary.wals.unit}": counts.get(name)} if summary.wals else {})
            )
        for (first, second), verdict in ranking.contrasts.items():
            names = {"first": first, "second": second, "verdict": wording.outcome(verdict, -1)}
            rows["contrasts"].append(panel.columns | names | verdict.columns)
        runs = flags.run_rows(panel, ranking.flags, {"test_loss": ranking.losses})
        rows["runs"] += [panel.columns | run for run in runs]
    return {name: tables.write_rows(some, folder, name) for name, some in rows.items()}
