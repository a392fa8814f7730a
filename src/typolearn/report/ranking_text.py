"""A ranking in plain words and table cells, the same for the page and the terminal."""

import numpy as np

from typolearn.report import flags, statistics, wording
from typolearn.report.course import gap
from typolearn.report.layout import MISSING, fixed
from typolearn.report.ranking import ORIGINAL, Ranking
from typolearn.report.wording import Table, listing, ordinal

ENGLISH, MIRROR = "vo-nrel-pre", "ov-reln-post"


def lead(ranking: Ranking) -> str:
    if ranking.withheld:
        return ranking.withheld
    first, second = ranking.order[:2]
    verdict, means = ranking.neighbours[first, second], ranking.means
    if ranking.rank(second) == 1:
        return f"{first} and {second} share the lowest test loss ({fixed(means[first])})."
    start = f"{first} has the lowest test loss ({fixed(means[first])})"
    ahead = f"{gap(means[second] - means[first])} below {second}"
    if not verdict.tested:
        return f"{start}, {ahead}, but there are too few seeds to test that."
    if verdict.sign < 0:
        return f"{start}, clearly ahead of the next: {ahead}."
    return f"{start}, but the seeds cannot tell it from {second} ({fixed(means[second])})."


def findings(ranking: Ranking) -> list[str]:
    if not ranking.order:
        return []
    if all(np.isfinite(ranking.losses[name]).sum() < 2 for name in ranking.order):
        return [wording.ONE_SEED]
    sentences = wording.contrast_sentences(
        ranking.contrasts, -1, "has a lower loss", "has a higher loss"
    )
    close = [pair for pair, v in ranking.neighbours.items() if v.tested and not v.sign]
    unsaid = [f"{a} and {b}" for a, b in close if not {(a, b), (b, a)} & {*ranking.contrasts}]
    if len(close) == len(ranking.neighbours) > 1:
        sentences.append("The seeds cannot tell any language from the next one in the ranking.")
    elif unsaid and len(ranking.order) > 2:
        sentences.append(f"The seeds cannot tell these neighbours apart: {'; '.join(unsaid)}.")
    return sentences


def against_paper(ranking: Ranking) -> str | None:
    order = ranking.order
    if not {ENGLISH, MIRROR} <= set(order):
        return None
    ranks = ranking.rank(ENGLISH), ranking.rank(MIRROR)
    return (
        f"Tanaka, on OntoNotes English, found the lowest loss for {ENGLISH} and the next for "
        f"{MIRROR}, the two harmonic orders. By mean loss they come {ordinal(ranks[0])} and "
        f"{ordinal(ranks[1])} of {len(order)} here{', too' if ranks == (1, 2) else ''}."
    )


def warnings(ranking: Ranking) -> list[str]:
    """Every run that is missing or suspect, and whether the suspects change the answer."""
    sentences = flags.missing(ranking.panel) + [str(flag) for flag in ranking.flags]
    if ranking.flags and ranking.order:
        sentences.append(wording.without_flagged(ranking, ranking.unflagged(), -1))
    return sentences


def notes(ranking: Ranking) -> list[str]:
    """Why some rows have no rank."""
    sentences = []
    if ORIGINAL in ranking.losses:
        sentences.append(
            f"{ORIGINAL} is the untouched text. It has no rank, because fixing any order removes "
            "variation, and that alone lowers loss."
        )
    if others := [name for name in ranking.losses if name not in ranking.comparable]:
        sentences.append(
            f"The words themselves are changed in {listing(others)}, so a loss there cannot be "
            "compared with any other, and has no rank."
        )
    if uneven(ranking):
        sentences.append(
            "Some languages lack seeds that others have. The ranking goes by the adjusted loss, "
            "which allows for how good each seed is in the other languages."
        )
    return sentences


def uneven(ranking: Ranking) -> bool:
    return len({np.isfinite(ranking.losses[name]).tobytes() for name in ranking.order}) > 1


def shown(ranking: Ranking) -> list[str]:
    """Every language: those ranked, with `original` beside the baseline, and then the others."""
    names = list(ranking.order)
    baseline = ranking.panel.corpus.baseline
    if baseline in names and ORIGINAL in ranking.losses:
        names.insert(names.index(baseline) + 1, ORIGINAL)
    return names + [name for name in ranking.losses if name not in names]


def table(ranking: Ranking, seeds: bool = True) -> Table:
    """The header and the cells: rank, language, and then numbers."""
    panel, names = ranking.panel, shown(ranking)
    baseline = panel.corpus.baseline
    estimates = [statistics.student(ranking.losses[name]) for name in names]
    columns = {
        "rank": [str(ranking.rank(name)) if name in ranking.order else MISSING for name in names],
        "language": [name + " (baseline)" * (name == baseline) for name in names],
        "test loss": [fixed(estimate.mean) for estimate in estimates],
    }
    if uneven(ranking):
        columns["adjusted"] = [fixed(ranking.means.get(name)) for name in names]
    if baseline in ranking.order:
        gaps = (wording.signed(ranking.from_baseline(name), 3) for name in names)
        columns["from baseline"] = list(gaps)
    if ranking.order:
        verdicts = {first: verdict for (first, _), verdict in ranking.neighbours.items()}
        columns["lead over next"] = [
            ("clear" if v.sign < 0 else "unclear" if v.tested else "untested") if v else ""
            for v in map(verdicts.get, names)
        ]
    if seeds:
        values = {name: [*map(fixed, ranking.losses[name])] for name in names}
        columns |= flags.seed_columns(panel, values, ranking.flags)
    else:
        columns["seeds"] = [str(estimate.size) for estimate in estimates]
    return wording.table(columns)


def contrast_table(ranking: Ranking) -> Table | None:
    verdicts = list(ranking.contrasts.values())
    if not any(verdict.tested for verdict in verdicts):
        return None
    header = ["planned contrast", "verdict", "difference", f"{wording.level(verdicts)} interval"]
    rows = [
        [
            f"{a} − {b}",
            wording.outcome(v, -1),
            wording.signed(v.mean, 3),
            wording.interval(v, 3),
            wording.p_value(v.p),
            str(v.size),
        ]
        for (a, b), v in ranking.contrasts.items()
    ]
    return [*header, "Holm p", "seeds"], rows
