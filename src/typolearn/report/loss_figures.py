"""The word-order page's figures. Each function returns a figure, or None if it would be empty."""

import math
from collections.abc import Callable, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from typolearn.report import charts, ranking_text, style
from typolearn.report.charts import FULL, HALF, Looks
from typolearn.report.course import Course, clock
from typolearn.report.findings import CorpusFacts
from typolearn.report.layout import fixed
from typolearn.report.panels import Panel
from typolearn.report.ranking import ORIGINAL, Ranking

Measure = Callable[[Panel, str], float | None]


def test_losses(ranking: Ranking, looks: Looks) -> Figure | None:
    if not ranking.order:
        return None
    names = [name for name in ranking_text.shown(ranking) if name in ranking.means]
    figure, axes = style.figure(HALF, charts.height(len(names)))
    charts.name_rows(axes, [f"({name})" if name == ORIGINAL else name for name in names])
    losses, means = {n: ranking.losses[n] for n in names}, [ranking.means[n] for n in names]
    flagged = {(flag.language, flag.seed) for flag in ranking.flags}
    charts.seeds(axes, losses, means, ranking.panel.seeds, looks, fixed, flagged)
    axes.set_xlabel("test loss (nats per token)")
    return figure


def curves(course: Course, looks: Looks) -> Figure | None:
    """Gaps between languages are tiny beside the fall in loss, so they get axes of their own."""
    panel = course.ranking.panel
    unit, per_step = clock(panel)
    runs = [run for run in panel.runs if max(run.curve("validation_loss"), default=0)]
    if not runs:
        return None
    figure, axes = charts.grid(1 + (len(course.steps) > 1), 2, FULL / 2, 2.5)
    lines = [
        np.array([(s * per_step, v) for s, v in run.curve("validation_loss").items() if s])
        for run in runs
    ]
    colours = [looks[run.facts.language]["color"] for run in runs]
    dashes = [looks[run.facts.language]["linestyle"] for run in runs]
    drawn = LineCollection(lines, colors=colours, linestyles=dashes, linewidths=0.7, alpha=0.8)
    style.hover(drawn, [run.name for run in runs])
    axes[0].add_collection(drawn)
    ends = np.array([line[-1] for line in lines])
    axes[0].scatter(ends[:, 0], ends[:, 1], s=6, c=colours, lw=0)
    unigrams = [
        r.last("unigram_loss") for r in runs if r.facts.language in course.ranking.comparable
    ]
    entries = {name: looks[name] for name in panel.languages}
    if unigrams and math.isfinite(unigrams[0]):
        entries["unigram model"] = {"color": style.GREY, "linestyle": (0, (1, 3))}
        axes[0].axhline(unigrams[0], **entries["unigram model"])
    before = max(run.curve("validation_loss").get(0, math.inf) for run in runs)
    if axes[0].get_ylim()[1] > 1.2 * before:  # a diverged run leaves by the top
        lowest = np.nanmin(np.concatenate(lines)[:, 1])
        axes[0].set_ylim(0.97 * min(lowest, before), 1.05 * before)
    axes[0].set(xlabel=unit, ylabel="validation loss (nats per token)", title="Every run")
    if len(axes) > 1:
        gaps = course.means - course.means.mean(axis=1, keepdims=True)
        times, every = np.array(course.steps) * per_step, max(1, len(course.steps) // 8)
        for name, gap in zip(course.ranking.order, gaps.T, strict=True):
            axes[1].plot(times, gap, **looks[name], markevery=every, markersize=3.5)
        axes[1].set(
            xlabel=unit, ylabel="difference in loss", title="Each language against the average"
        )
    for one in axes:
        one.xaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]))
        one.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    charts.legend(figure, entries)
    return figure


def moments(course: Course, looks: Looks) -> Figure | None:
    places, ranking = course.moments(), course.ranking
    if not places:
        return None
    width, height = max(HALF, 1.05 + 1.45 * len(places)), charts.height(len(ranking.order)) + 0.2
    figure, axes = style.figure(width, height, 1, len(places), squeeze=False)
    flagged = {(flag.language, flag.seed) for flag in ranking.flags}
    for one, place in zip(axes[0], places, strict=True):
        charts.name_rows(one, ranking.order)
        if place != places[0]:
            one.set_yticks([])
            one.spines["left"].set_visible(True)
        one.grid(False)
        one.xaxis.set_major_locator(MaxNLocator(2, steps=[1, 2, 5, 10]))
        losses = dict(zip(ranking.order, course.losses[place], strict=True))
        charts.seeds(one, losses, course.means[place], ranking.panel.seeds, looks, fixed, flagged)
        one.set_title(course.when(place))
    figure.supxlabel("validation loss (nats per token)")
    return figure


def distances(corpora: dict[str, CorpusFacts], looks: Looks) -> Figure | None:
    measured = {
        corpus: values
        for corpus, facts in corpora.items()
        if (
            values := {
                n: f.measures["distance"]
                for n, f in facts.languages.items()
                if "distance" in f.measures
            }
        )
    }
    if not measured:
        return None
    tall = charts.height(max(map(len, measured.values()))) - 0.3
    figure, axes = charts.grid(len(measured), 2, FULL / 2, tall)
    for one, (corpus, values) in zip(axes, measured.items(), strict=True):
        charts.name_rows(one, list(values))
        colours = [looks[name]["color"] for name in values]
        bars = one.barh(range(len(values)), list(values.values()), height=0.6, color=colours)
        one.bar_label(bars, fmt="%.2f", padding=3)
        one.margins(x=0.14)
        one.set(xlabel="block interchanges per sentence", title=corpus * (len(corpora) > 1))
    return figure


def against(
    rankings: Sequence[Ranking], looks: Looks, measure: Measure, label: str, counts: bool = False
) -> Figure | None:
    """Mean test loss by some property of each language, a pair of axes for each panel."""
    plots = []
    for ranking in rankings:
        points = {n: x for n in ranking.means if (x := measure(ranking.panel, n)) is not None}
        if ranking.order and len(points) > 1:
            plots.append((ranking, points))
    if not plots:
        return None
    figure, axes = charts.grid(len(plots), 3, FULL / 3, 2.6 if len(plots) == 1 else 2.1)
    for one, (ranking, points) in zip(axes, plots, strict=True):
        for name, x in points.items():
            loss, look = ranking.means[name], looks[name]
            point = one.scatter([x], [loss], s=34, color=look["color"], marker=look["marker"], lw=0)
            style.hover(point, [f"{name}: {x:.4g}, loss {fixed(loss)}"])
        one.margins(0.08)
        one.yaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
        one.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
        if counts:
            _count_axis(one, max(points.values()))
        one.set(xlabel=label, title=charts.shortened(ranking.panel.title, 36) * (len(rankings) > 1))
    figure.supylabel("mean test loss")
    names = dict.fromkeys(name for _, points in plots for name in points)
    charts.legend(figure, {name: looks[name] for name in names}, linestyle="none")
    return figure


def overview(rankings: Sequence[Ranking], languages: Sequence[str]) -> Figure | None:
    """Differences from the baseline are all that corpora and tokenizers have in common."""
    ranked = [r for r in rankings if r.panel.corpus.baseline in r.order]
    if len(ranked) < 2:
        return None
    tall = 1.2 + (0.16 + 0.04 * len(ranked)) * len(languages)
    figure, axes = style.figure(5.6, tall)
    charts.name_rows(axes, [f"({name})" if name == ORIGINAL else name for name in languages])
    axes.axvline(0, color=style.INK, lw=0.8)
    axes.hlines(
        np.arange(1, len(languages)) - 0.5,
        0,
        1,
        transform=axes.get_yaxis_transform(),
        color=style.FAINT,
        lw=0.6,
    )
    entries = {}
    for index, ranking in enumerate(ranked):
        look = entries[ranking.panel.title] = style.look(index + 1)
        gaps = {row: ranking.from_baseline(name) for row, name in enumerate(languages)}
        gaps = {row: gap for row, gap in gaps.items() if math.isfinite(gap)}
        rows = np.array(list(gaps)) + 0.7 * ((index + 0.5) / len(ranked) - 0.5)
        points = axes.scatter(
            list(gaps.values()),
            rows,
            s=24,
            color=look["color"],
            marker=look["marker"],
            lw=0,
            zorder=3,
        )
        title = ranking.panel.title
        style.hover(
            points, [f"{languages[r]}; {title}: {fixed(g, sign=True)}" for r, g in gaps.items()]
        )
    axes.set_xlabel("mean test loss minus the baseline's (nats per token)")
    charts.legend(figure, entries, linestyle="none")
    return figure


def _count_axis(axes: Axes, most: float) -> None:
    """Logarithmic, but with a place for the orders that no language has."""
    axes.set_xscale("symlog", linthresh=1, linscale=0.4)
    axes.set_xticks([0, *(tick for tick in (1, 3, 10, 30, 100, 300, 1000) if tick < 1.6 * most)])
    axes.set_xticks([], minor=True)
    style.plain_log_ticks(axes.xaxis)
    axes.set_xlim(-0.4, max(2, 1.6 * most))
