"""The two charts that both studies draw: every seed of each language, and judged differences."""

from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from typolearn.report import style
from typolearn.report.findings import Summary
from typolearn.report.statistics import Values, Verdict

Looks = Mapping[str, dict[str, Any]]
HALF, FULL = 4.0, 8.3  # widths in inches


def looks(summary: Summary) -> Looks:
    """A language looks the same in every figure of a page."""
    names = dict.fromkeys(name for corpus in summary.corpora.values() for name in corpus.languages)
    chosen = {"original": {"color": style.GREY, "marker": "h", "linestyle": "-"}}
    others = [name for name in names if name not in chosen]
    return chosen | {name: style.look(index) for index, name in enumerate(others)}


def saver(folder: Path, panel: str = "") -> Callable[[Figure | None, str], Markup | None]:
    """Saves a figure, if there is one, in files named after what it shows and its panel."""

    def save(figure: Figure | None, shows: str) -> Markup | None:
        return style.save(figure, folder, style.slug(shows, panel), shows) if figure else None

    return save


def height(rows: int) -> float:
    return 0.75 + 0.25 * max(rows, 2)


def grid(count: int, across: int, width: float, tall: float) -> tuple[Figure, list[Axes]]:
    """Small multiples, with room for a legend below."""
    columns = min(count, across)
    rows = -(-count // columns)
    figure, axes = style.figure(
        max(HALF, width * columns), tall * rows + 0.7, rows, columns, squeeze=False
    )
    for spare in axes.flat[count:]:
        spare.remove()
    return figure, list(axes.flat[:count])


def legend(figure: Figure, entries: Looks, **overrides: Any) -> None:
    handles = [Line2D([], [], **(look | overrides)) for look in entries.values()]
    longest = max(map(len, entries), default=1)
    columns = max(1, min(len(handles), int(figure.get_figwidth() / (0.55 + 0.065 * longest))))
    rows = -(-len(handles) // columns)
    columns = -(-len(handles) // rows)  # rows of equal length
    figure.set_figheight(figure.get_figheight() + 0.18 * max(0, rows - 2))
    figure.legend(
        handles, list(entries), loc="outside lower center", ncols=columns, columnspacing=1.2
    )


def name_rows(axes: Axes, labels: Sequence[str]) -> None:
    """One row per label, the first at the top."""
    axes.set_yticks(range(len(labels)), [shortened(label) for label in labels])
    axes.set_ylim(len(labels) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
    axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    axes.grid(axis="x")


def shortened(label: str, most: int = 30) -> str:
    return label if len(label) <= most else f"{label[: most // 2]}…{label[1 - most // 2 :]}"


def seeds(
    axes: Axes,
    values: Mapping[str, Values],
    means: Sequence[float],
    numbers: Sequence[int],
    looks: Looks,
    text: Callable[[float], str],
    flagged: Collection[tuple[str, int]] = (),
) -> None:
    """A row per language, a point per seed and a bar at the mean. A seed keeps its height."""
    table, names = np.array(list(values.values())), list(values)
    rows, columns = np.nonzero(np.isfinite(table))
    spread = min(0.28, 0.08 * (len(numbers) - 1))
    x, y = table[rows, columns], rows + np.linspace(-spread, spread, len(numbers))[columns]
    runs = [(names[row], numbers[int(column)]) for row, column in zip(rows, columns, strict=True)]
    colours = [looks[name]["color"] for name, _ in runs]
    points = axes.scatter(x, y, s=20 if len(numbers) < 6 else 11, c=colours, lw=0, zorder=3)
    titles = (f"{name}, seed {seed}: {text(v)}" for (name, seed), v in zip(runs, x, strict=True))
    style.hover(points, titles)
    places = np.arange(len(names))
    axes.vlines(means, places - 0.36, places + 0.36, color=style.GREY, lw=1.3)
    if any(odd := [run in flagged for run in runs]):
        axes.scatter(x[odd], y[odd], s=90, fc="none", ec=style.VERMILION, lw=1, zorder=2)
    axes.margins(x=0.08)


def differences(
    verdicts: Mapping[tuple[str, str], Verdict], label: str, scale: float = 1.0
) -> Figure | None:
    """Filled where the difference is clear, hollow where the interval holds zero."""
    if not verdicts:
        return None
    figure, axes = style.figure(HALF, height(len(verdicts)) + 0.2)
    firsts, seconds = (list(dict.fromkeys(names)) for names in zip(*verdicts, strict=True))
    if len(firsts) == 1:
        rows, title = seconds, f"{shortened(firsts[0])} minus each of these"
    elif len(seconds) == 1:
        rows, title = firsts, f"Each of these minus {shortened(seconds[0])}"
    else:
        rows, title = [f"{first} − {second}" for first, second in verdicts], "Planned contrasts"
    name_rows(axes, rows)
    figure.suptitle(title, x=0.01, ha="left", size=9)
    mean, low, high = scale * np.array([(v.mean, v.low, v.high) for v in verdicts.values()]).T
    places = np.arange(len(verdicts))
    colours = [style.BLUE if v.sign else style.GREY for v in verdicts.values()]
    fills = [style.BLUE if v.sign else "white" for v in verdicts.values()]
    axes.axvline(0, color=style.INK, lw=0.8)
    axes.hlines(places, low, high, colors=colours, lw=1.6)
    axes.scatter(mean, places, s=30, fc=fills, ec=colours, lw=1.2, zorder=3)
    axes.set_xlabel(label)
    return figure
