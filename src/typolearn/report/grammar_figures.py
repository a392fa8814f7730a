"""Perkins and Hunter's results figures, with the posterior beside what they published."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from markupsafe import Markup

from typolearn.grammar import paper
from typolearn.grammar.experiments import CASE, LANGUAGES, PAPER, SIZES, Answer
from typolearn.grammar.experiments_claims import INPUT_SHARE, WARM_UPS
from typolearn.grammar.experiments_findings import ALPHAS, Findings
from typolearn.report import style

LARGEST = {name.title(): f"{name}_50" for name in LANGUAGES}
BLUES = ("#c6dbef", "#86b8dc", "#3f8fc5", "#08457e")
_PROBABILITY = "probability"
_SERIES: dict[str, dict[str, Any]] = {
    "posterior": {"color": style.BLUE},
    "published": {"color": style.ORANGE},
    "authors' sampler, rerun (not a posterior)": {
        "facecolor": "white",
        "edgecolor": style.ORANGE,
        "hatch": "////",
        "linewidth": 0.7,
    },
}
_ORDER_PLANE = "subject_first", "subjects before VP", "objects before V"
_CASE_PLANE = "ga_subject", "subjects among np-ga", "subjects among np-o"


@style.styled()
def draw(found: Findings, folder: Path) -> dict[str, Markup]:
    """By the paper's figure numbers."""
    if not found.of(PAPER):
        return {}
    figures = {
        "2": (_beta(found), "Beta estimates from less and less data"),
        "5": (_coin(found), "The noisy coin learner on less and less data"),
        "8": (_warm_ups(found), "Posteriors for the coins and the toy trees"),
        "12": (_word_order(found), "Posterior over word orders"),
        "13": (_free(found), "Coverage and posterior with a free word order"),
        "14": (_flexible(found), "Tree sets of the flexible learners"),
        "15": (_smaller(found), "Tree sets of the biased flexible learner on smaller corpora"),
        "16": (_optional(found), "Posterior over word orders with subjects optional"),
        "18": (_case(found), "Posterior over word orders and case markers"),
        "19": (_flexible_case(found), "Tree sets of the flexible case learners"),
    }
    return {
        number: style.save(figure, folder, f"figure-{number}", description)
        for number, (figure, description) in figures.items()
    }


def _bars(axes: Any, names: Sequence[str], series: Sequence[dict[str, Any]]) -> None:
    """Each series has `height`, and whatever else `bar` takes."""
    width = 0.8 / max(len(series), 1)
    for place, own in enumerate(series):
        shift = (place - (len(series) - 1) / 2) * width
        axes.bar(np.arange(len(names)) + shift, width=width, error_kw={"linewidth": 0.8}, **own)
    axes.set_xticks(range(len(names)), [name.replace("_", "\n", 1) for name in names])
    axes.set_ylim(0, 1)
    axes.grid(axis="y")
    axes.tick_params(axis="x", length=0)


def _of_answer(answer: Answer) -> dict[str, Any]:
    errors = 2 * np.array(list(answer["error"].values()))
    return {"height": list(answer["posterior"].values()), "yerr": errors if errors.any() else None}


def _absent(axes: Any, message: str = "no posterior") -> None:
    axes.text(0.5, 0.7, message, ha="center", color=style.VERMILION, transform=axes.transAxes)


def _beside(axes: Any, found: Findings, model: str, corpus: str) -> None:
    ours, rerun = found.paper(model, corpus), found.paper(model, corpus, "paper")
    published = paper.published().get(model, {}).get(corpus) or WARM_UPS[model, corpus]
    names = list(ours["posterior"] if ours else published)
    heights = [
        ours and _of_answer(ours),
        {"height": [published[name] for name in names]},
        rerun and _of_answer(rerun),
    ]
    looks = zip(heights, _SERIES.items(), strict=True)
    _bars(axes, names, [own | look | {"label": label} for own, (label, look) in looks if own])
    if not ours:
        _absent(axes)


def _legend(figure: Any, axes: Sequence[Any], place: str = "upper", title: str = "") -> None:
    entries: dict[str, Any] = {}
    for one in axes:
        handles, labels = one.get_legend_handles_labels()
        entries |= dict(zip(labels, handles, strict=True))
    if entries:
        figure.legend(
            entries.values(), entries, loc=f"outside {place} center", ncols=4, title=title
        )


def _subsets(found: Findings, series: Sequence[tuple[str, str, str]], label: str) -> Any:
    figure, axes = style.figure(4.2, 3)
    bars = []
    for key, name, colour in series:
        spreads = [own.get(key) for own in found.subsets.values()]
        means, lows, highs = (
            np.array([getattr(one, part, None) for one in spreads], float)
            for part in ("mean", "low", "high")
        )
        errors = [means - lows, highs - means]
        bars.append({"height": means, "yerr": errors, "color": colour, "label": name})
    _bars(axes, [f"{rate:.0%}" for rate in found.subsets], bars)
    axes.axhline(INPUT_SHARE, color=style.INK, linestyle="--", linewidth=0.8)
    axes.set(xlabel="share of the 126 tokens dropped", ylabel=label)
    _legend(figure, [axes])
    return figure


def _beta(found: Findings) -> Any:
    series = [(f"beta_{a:g}", f"α {a:g}", blue) for a, blue in zip(ALPHAS, BLUES, strict=True)]
    return _subsets(found, series, "estimated rate of ka")


def _coin(found: Findings) -> Any:
    return _subsets(found, [("posterior", "noisy learner", style.BLUE)], "posterior of grammar ka")


def _warm_ups(found: Findings) -> Any:
    figure, axes = style.figure(4.2, 2.3, 1, len(WARM_UPS), sharey=True)
    titles = {"coin_10": "8 ka and 2 bo", "toy_trees": "The trees of Figure 8"}
    for one, (model, corpus) in zip(axes, WARM_UPS, strict=True):
        _beside(one, found, model, corpus)
        one.set_title(titles[corpus])
    axes[0].set_ylabel(_PROBABILITY)
    _legend(figure, axes)
    return figure


def _row(axes: Sequence[Any], found: Findings, model: str) -> None:
    for one, (title, corpus) in zip(axes, LARGEST.items(), strict=True):
        _beside(one, found, model, corpus)
        one.set_title(f"{title}, 50 strings")
    axes[0].set_ylabel(_PROBABILITY)


def _word_order(found: Findings) -> Any:
    figure, (top, bottom) = style.figure(8, 4.8, 2, 3, sharey=True)
    _row(top, found, "word_order")
    for axes, language in zip(bottom, LANGUAGES, strict=True):
        answers = {size: found.paper("word_order", f"{language}_{size}") for size in SIZES}
        series = [
            _of_answer(answer) | {"color": blue, "label": f"{size} strings"}
            for (size, answer), blue in zip(answers.items(), BLUES, strict=True)
            if answer
        ]
        _bars(axes, list(paper.published()["word_order"]["english_50"]), series)
        axes.set_title(f"{language.title()}, by size")
        if not all(answers.values()):
            _absent(axes, "some have no posterior")
    bottom[0].set_ylabel("posterior")
    _legend(figure, top)
    _legend(figure, bottom, "lower")
    return figure


def _free(found: Findings) -> Any:
    figure, (top, bottom) = style.figure(8, 4.4, 2, 3, sharey=True)
    for axes, (title, corpus) in zip(top, LARGEST.items(), strict=True):
        if answer := found.paper("word_order_free", corpus):
            shares = answer["coverage"]
            _bars(axes, list(shares), [{"height": list(shares.values()), "color": style.GREY}])
        axes.set_title(f"{title}, coverage")
    top[0].set_ylabel("share of strings")
    _row(bottom, found, "word_order_free")
    _legend(figure, bottom, "lower")
    return figure


def _optional(found: Findings) -> Any:
    figure, axes = style.figure(8, 2.5, 1, 3, sharey=True)
    _row(axes, found, "word_order_no_subject")
    _legend(figure, axes)
    return figure


def _case(found: Findings) -> Any:
    figure, axes = style.figure(8, 2.9, 1, 2, sharey=True, width_ratios=[8, 2.4])
    for one, model, title in zip(
        axes, ("case_marking", "case_marking_sov"), ("order and markers", "markers"), strict=True
    ):
        _beside(one, found, model, CASE)
        one.set_title(f"Learning {title}")
    axes[0].set_ylabel(_PROBABILITY)
    _legend(figure, axes)
    return figure


def _planes(found: Findings, panels: Sequence[Sequence[tuple[str, str, str, Any]]]) -> Any:
    """Rows of (title, model, corpus, plane). A circle's area is its share of all tree sets."""
    rows, columns = len(panels), len(panels[0])
    figure, grid = style.figure(2.5 * columns, 2.35 * rows, rows, columns, sharex=True, sharey=True)
    for line, row in zip(grid, panels, strict=True):
        for axes, (title, model, corpus, (plane, across, up)) in zip(line, row, strict=True):
            axes.set(xlim=(-0.17, 1.17), ylim=(-0.17, 1.17), xticks=[0, 0.5, 1], yticks=[0, 0.5, 1])
            axes.grid()
            if axes is line[0]:
                axes.set_ylabel(up)
            if row is panels[-1] or plane != panels[-1][0][3][0]:
                axes.set_xlabel(across)
            if answer := found.paper(model, corpus):
                x, y, share = np.reshape(answer["points"][plane], (-1, 3)).T
                axes.scatter(x, y, 900 * share, color=style.BLUE, alpha=0.6, linewidths=0)
                # An exact or pooled figure where there is one: the points are only draws.
                is_order = plane == _ORDER_PLANE[0]
                shown = 1 - answer["posterior"]["none"] if is_order else share.sum()
                title += f": {shown:.{1 if shown < 0.1 else 0}%} shown"
            else:
                _absent(axes)
            axes.set_title(title, fontsize=8.5)
            corners = ("VOS", "SVO", "OVS", "SOV") if plane == _ORDER_PLANE[0] else ()
            for place, name in enumerate(corners):
                spot = 0.35 + place % 2 * 0.3, 0.4 + place // 2 * 0.2
                axes.text(*spot, name, ha="center", va="center", color=style.GREY, fontsize=7.5)
    return figure


def _flexible(found: Findings) -> Any:
    rows = [
        [(f"{name}, {kind}", model, corpus, _ORDER_PLANE) for name, corpus in LARGEST.items()]
        for kind, model in (("unbiased", "flexible"), ("biased", "flexible_biased"))
    ]
    return _planes(found, rows)


def _smaller(found: Findings) -> Any:
    rows = [
        [
            (f"{name.title()} {size}", "flexible_biased", f"{name}_{size}", _ORDER_PLANE)
            for name in LANGUAGES
        ]
        for size in SIZES[-2::-1]
    ]
    return _planes(found, rows)


def _flexible_case(found: Findings) -> Any:
    models = {"unbiased": "flexible_case", "biased": "flexible_case_biased"}
    rows = [
        [(f"{letter}, {kind}", model, CASE, plane) for kind, model in models.items()]
        for letter, plane in (("A", _CASE_PLANE), ("B", _ORDER_PLANE))
    ]
    return _planes(found, rows)
