"""The function-word paper's Figures 1a, 1b and 3, with intervals, and the measured orders."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from markupsafe import Markup

from typolearn import draws
from typolearn.measures import orders
from typolearn.measures.typology import CLASSES, Row, Survey
from typolearn.measures.typology_claims import Claim
from typolearn.report import style

_LOOKS: dict[str, dict[str, Any]] = {
    "function": {"color": style.BLUE, "marker": "o", "label": "function words"},
    "content": {"color": style.ORANGE, "marker": "s", "label": "content words"},
}
_MOST_LABELS = 12


@style.styled()
def draw(survey: Survey, claims: Sequence[Claim], folder: Path) -> dict[str, Markup]:
    against = {claim.key: claim.against for claim in claims}
    return {
        "frequency": _frequency(survey, folder),
        "entropy": _entropy(survey.languages, against["entropy"], folder),
        "boundary": _boundary(survey.languages, against["boundary"], folder),
        "orders": _orders(survey.treebanks, folder),
    }


def _frequency(survey: Survey, folder: Path) -> Markup:
    figure, panels = style.figure(8.2, 4.2, 1, 2, sharey=True)
    titles = {"": "All words", "_subsample": f"Subsamples of {survey.subsample:,} words"}
    for axes, (suffix, title) in zip(panels, titles.items(), strict=True):
        for name in CLASSES:
            x, y = f"type_ratio_{name}{suffix}", f"token_ratio_{name}"
            _points(axes, survey.languages, x, y, **_LOOKS[name])
        _square(axes, 0, 1, title=title, xlabel="Share of types")
    panels[0].set_ylabel("Share of tokens")
    panels[0].legend(loc="upper left")
    return style.save(
        figure, folder, "figure-1a-frequency", "Share of tokens against share of types"
    )


def _entropy(rows: list[Row], against: list[str], folder: Path) -> Markup:
    figure, axes = style.figure(4.6, 4.5)
    ends = [
        row.get(f"entropy_{name}{end}") for row in rows for name in CLASSES for end in ("", "_high")
    ]
    top = np.ceil(2 * max([1, *filter(None, ends)])) / 2
    _square(axes, 0, top, xlabel="Content words (bits)", ylabel="Function words (bits)")
    _comparison(axes, rows, "entropy", against)
    return style.save(figure, folder, "figure-1b-entropy", "Entropy of dependency neighbours")


def _boundary(rows: list[Row], against: list[str], folder: Path) -> Markup:
    figure, (strips, paired) = style.figure(8.2, 4.3, 1, 2, width_ratios=[0.8, 1])
    for place, name in enumerate(CLASSES):
        column, look = f"boundary_{name}", _LOOKS[name]
        known = [row for row in rows if row[column] is not None]
        values = [row[column] for row in known]
        jitter = np.array([draws.uniform(row["language"]).item() for row in known]) - 0.5
        points = strips.scatter(place + 0.45 * jitter, values, s=16, alpha=0.7, lw=0, **look)
        style.hover(points, (f"{_name(row)}: {row[column]:.2f}" for row in known))
        if values:
            low, median, high = np.quantile(values, [0.25, 0.5, 0.75])
            strips.bar(
                place, high - low, 0.56, low, color="#eef0f3", ec=style.GREY, lw=0.6, zorder=0
            )
            strips.hlines(median, place - 0.28, place + 0.28, color=style.INK, zorder=0.5)
            strips.text(place + 0.31, median, f"{median:.2f}", va="center")
    strips.set(xlim=(-0.5, 1.6), ylim=(-0.02, 1.02), ylabel="Share at a phrase boundary")
    strips.set_xticks([0, 1], ["Function words\nADP, DET, SCONJ, CCONJ", "Content words\nADJ, NUM"])
    _square(paired, 0, 1, xlabel="Content words", ylabel="Function words")
    _comparison(paired, rows, "boundary", against)
    return style.save(figure, folder, "figure-3-boundary", "Share of words at a phrase boundary")


def _orders(treebanks: list[Row], folder: Path) -> Markup:
    figure, axes = style.figure(5.6, 4.6)
    groups: dict[str, list[Row]] = {"NRel": [], "RelN": [], "neither, or too few": []}
    for row in treebanks:
        objects, adpositions = row["orders"]["object"], row["orders"]["adposition"]
        if min(objects.total, adpositions.total) >= orders.FEWEST:
            group = groups.get(row["orders"]["relative"].dominant, groups["neither, or too few"])
            shares = (
                objects.counts["VO"] / objects.total,
                adpositions.counts["Pre"] / adpositions.total,
            )
            group.append({"language": row["treebank"], "VO": shares[0], "Pre": shares[1]})
    if not any(groups.values()):
        return Markup()
    looks = (style.BLUE, "o"), (style.VERMILION, "s"), (style.GREY, "^")
    for (label, rows), (color, marker) in zip(groups.items(), looks, strict=True):
        _points(axes, rows, "VO", "Pre", color=color, marker=marker, label=label)
    axes.set(xlim=(-0.03, 1.03), ylim=(-0.03, 1.03))
    axes.set(xlabel="Objects after their verb", ylabel="Adpositions before their noun")
    figure.legend(title="Relative clause", loc="outside upper left", ncols=3, alignment="left")
    return style.save(figure, folder, "measured-orders", "Order of adposition and of object")


def _comparison(axes: Any, rows: list[Row], measure: str, against: Collection[str]) -> None:
    x, y = f"{measure}_content", f"{measure}_function"
    _points(axes, [row for row in rows if row["language"] not in against], x, y, color=style.BLUE)
    exceptions = [row for row in rows if row["language"] in against]
    _points(axes, exceptions, x, y, color=style.VERMILION, marker="D")
    if len(exceptions) <= _MOST_LABELS:
        _label(axes, exceptions, x, y)


def _label(axes: Any, rows: list[Row], x: str, y: str) -> None:
    """Points too close together to be named apart share a list of names."""
    groups: dict[tuple[float, float], list[str]] = {}
    for row in rows:
        near = (at for at in groups if abs(at[0] - row[x]) < 0.2 and abs(at[1] - row[y]) < 0.04)
        groups.setdefault(next(near, (row[x], row[y])), []).append(_name(row)[:28])
    for at, names in groups.items():
        axes.annotate(
            "\n".join(names),
            at,
            (4, 0),
            textcoords="offset points",
            va="top",
            size=7.5,
            color=style.VERMILION,
            zorder=1.5,
        )


def _points(axes: Any, rows: list[Row], x: str, y: str, **look: Any) -> None:
    known = [row for row in rows if row[x] is not None and row[y] is not None]
    for across, along, lines in ((y, x, axes.hlines), (x, y, axes.vlines)):
        ends = [
            (r[across], r[f"{along}_low"], r[f"{along}_high"])
            for r in known
            if r.get(f"{along}_low") is not None
        ]
        if ends:
            lines(*zip(*ends, strict=True), color=look["color"], alpha=0.35, lw=0.8, zorder=1)
    xs, ys = ([row[name] for row in known] for name in (x, y))
    points = axes.scatter(xs, ys, s=16, alpha=0.8, lw=0, zorder=2, **look)
    style.hover(points, (f"{_name(row)}: {row[x]:.2f}, {row[y]:.2f}" for row in known))


def _square(axes: Any, low: float, high: float, **labels: str) -> None:
    limits = (low - 0.02 * high, 1.02 * high)
    axes.plot([low, high], [low, high], color=style.GREY, lw=0.7, ls="--", zorder=0)
    axes.set(xlim=limits, ylim=limits, **labels)


def _name(row: Row) -> str:
    return str(row["language"]).replace("_", " ")
