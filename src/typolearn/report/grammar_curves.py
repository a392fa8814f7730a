"""Figures of what the paper could not do: learning curves, and the order of many languages."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from markupsafe import Markup
from matplotlib.figure import Figure

from typolearn.grammar.experiments_findings import (
    CLOSE,
    MATCH,
    MISS,
    OUTSIDE,
    Curve,
    Language,
)
from typolearn.report import style

MOST_LINES = 8
MOST_BARS = 40  # in a figure
_COLOURS = (*style.COLOURS[1:], style.INK)


@style.styled()
def curve(own: Curve, number: int, folder: Path) -> Markup | None:
    """Of many outcomes, those that ever come highest are drawn. The table has them all."""
    question, known = own.whole.question, [point for point in own.points if point.outcomes]
    if len(own.points) < 2 or not known:
        return None
    peaks = {name: max(p.outcomes[name].mean for p in known) for name in known[0].outcomes}
    highest = sorted(peaks, key=peaks.__getitem__)[-MOST_LINES:]
    figure, axes = style.figure(4.2, 3.2)
    sizes = [point.strings for point in own.points]
    for place, name in enumerate(name for name in peaks if name in highest):
        spreads = [point.outcomes.get(name) for point in own.points]
        mean, low, high, tenth, ninetieth = (
            np.array([getattr(one, part, None) for one in spreads], float)
            for part in ("mean", "low", "high", "tenth", "ninetieth")
        )
        look = {"color": _COLOURS[place], "marker": style.MARKERS[place], "markersize": 3.5}
        axes.fill_between(sizes, tenth, ninetieth, color=look["color"], alpha=0.14, linewidth=0)
        axes.vlines(sizes, low, high, color=look["color"], linewidth=1)
        axes.plot(sizes, mean, label=name[:14], **look)
    axes.set(xscale="log", ylim=(-0.02, 1.02), xlabel="strings", ylabel="posterior")
    style.plain_log_ticks(axes.xaxis)
    if sizes[-1] < 10 * sizes[0]:
        axes.set_xticks(sizes)
    axes.grid(axis="y")
    axes.set_title(f"{question.corpus}, {question.model}"[:52])
    labels = [line.get_label() for line in axes.lines]
    figure.legend(
        axes.lines, labels, loc="outside lower center", ncols=4, handlelength=1, columnspacing=0.8
    )
    name = style.slug("curve", number, question.corpus, question.model)
    return style.save(figure, folder, name, f"Learning curve of {question}")


@style.styled()
def agreement(languages: Sequence[Language], folder: Path) -> Markup | None:
    figure, axes = style.figure(4.6, 3.2)
    looks = {MATCH: (style.BLUE, "o"), MISS: (style.VERMILION, "X"), CLOSE: (style.GREY, "s")}
    for verdict, (colour, marker) in looks.items():
        own = [
            (one, one.answer["posterior"][one.measured.dominant])
            for one in languages
            if one.answer and one.verdict == verdict
        ]
        if own:
            places = [one.strings for one, _ in own], [chance for _, chance in own]
            points = axes.scatter(*places, 22, colour, marker=marker, label=verdict, linewidths=0)
            style.hover(points, [f"{_name(one)}: {one.measured.dominant}" for one, _ in own])
    if not axes.collections:
        return None
    axes.axhline(0.25, color=style.INK, linestyle="--", linewidth=0.8)
    axes.set(xscale="log", ylim=(-0.03, 1.03), xlabel="strings")
    axes.set_ylabel("posterior of the measured order")
    style.plain_log_ticks(axes.xaxis)
    axes.grid(axis="y")
    figure.legend(loc="outside upper center", ncols=3)
    return style.save(figure, folder, "ud-agreement", "Posterior of each measured order")


@style.styled()
def posteriors(languages: Sequence[Language], folder: Path) -> list[Markup]:
    """A figure for each measured order, and a stacked bar for each language."""
    groups: dict[str, list[Language]] = {}
    for one in sorted(languages, key=lambda one: not one.is_judged):
        if one.answer:
            title = f"Measured as {one.measured.dominant}" if one.is_judged else one.verdict
            groups.setdefault("VSO or OSV: " + title if title == OUTSIDE else title, []).append(one)
    drawn = []
    for title, members in groups.items():
        order = members[0].measured.dominant if members[0].is_judged else "SVO"
        members.sort(key=lambda one: -(one.answer or {})["posterior"][order])
        for page in np.array_split(np.arange(len(members)), -(-len(members) // MOST_BARS)):
            name = style.slug("ud", title, page[0] + 1)
            figure = _stacked([members[place] for place in page], title[0].upper() + title[1:])
            drawn.append(style.save(figure, folder, name, f"Posterior by language. {title}"))
    return drawn


def _stacked(members: Sequence[Language], title: str) -> Figure:
    figure, axes = style.figure(4.2, 0.95 + 0.15 * len(members))
    rows = [one.answer["posterior"] for one in members if one.answer]
    left = np.zeros(len(rows))
    for order, colour in zip(rows[0], _COLOURS, strict=False):
        widths = [row[order] for row in rows]
        axes.barh(range(len(rows)), widths, 0.8, left, color=colour, label=order)
        left = left + widths
    names = [f"{'✗ ' * (one.verdict == MISS)}{_name(one)} ({one.strings:,})" for one in members]
    axes.set_yticks(range(len(rows)), names, fontsize=7.5)
    axes.set(xlim=(0, 1), ylim=(len(rows) - 0.5, -0.5))
    axes.tick_params(axis="y", length=0)
    figure.suptitle(title, x=0.01, ha="left", fontsize=9)
    figure.legend(loc="outside lower right", ncols=4, handlelength=1)
    return figure


def _name(language: Language) -> str:
    return language.name.replace("_", " ")[:24]
