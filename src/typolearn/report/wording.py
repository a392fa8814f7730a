"""Verdicts as text. Rounding never moves a number across the line that its verdict turns on."""

import math
from collections.abc import Sequence
from typing import Protocol

from typolearn.report.layout import MISSING, fixed
from typolearn.report.statistics import ALPHA, Verdict

ONE_SEED = (
    "This order rests on one seed, so it has no interval: another seed could reverse any gap. "
    "Run three or more before citing it."
)

Table = tuple[list[str], list[list[str]]]
Contrasts = dict[tuple[str, str], Verdict]


class Judged(Protocol):
    @property
    def order(self) -> list[str]: ...

    @property
    def contrasts(self) -> Contrasts: ...


def listing(names: Sequence[str], joint: str = "and") -> str:
    return f"{', '.join(names[:-1])} {joint} {names[-1]}" if len(names) > 1 else "".join(names)


def ordinal(number: int) -> str:
    endings = {} if number % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}
    return f"{number}{endings.get(number % 10, 'th')}"


def p_value(p: float) -> str:
    if math.isnan(p):
        return MISSING
    if p < 0.001:
        return "<0.001"
    return fixed(min(p, ALPHA - 0.001) if p < ALPHA else p)


def signed(value: float, digits: int) -> str:
    """With more digits where that keeps a number from looking like zero."""
    while value and round(value, digits) == 0 and digits < 9:
        digits += 1
    return fixed(value + 0.0, digits, sign=value != 0)


def interval(verdict: Verdict, digits: int, scale: float = 1.0) -> str:
    if not verdict.tested:
        return MISSING
    return f"{signed(verdict.low * scale, digits)} to {signed(verdict.high * scale, digits)}"


def level(verdicts: Sequence[Verdict]) -> str:
    """Of a family's intervals, which all share it."""
    return f"{round(100 * verdicts[0].level, 2):g}%"


def outcome(verdict: Verdict, predicted: int) -> str:
    """`predicted` is the sign that the difference was expected to have."""
    if not verdict.tested:
        return "too few seeds"
    if verdict.sign == 0:
        return "cannot tell apart"
    return "as predicted" if verdict.sign == predicted else "against the prediction"


def contrast_sentences(
    contrasts: Contrasts, predicted: int, better: str, worse: str, evidence: str = "The seeds"
) -> list[str]:
    """What was found for each language that was predicted to do better than some others."""
    forms = {
        "as predicted": "As predicted, {first} {better} than {others}.",
        "against the prediction": "Against the prediction, {first} {worse} than {others}.",
        "cannot tell apart": evidence + " cannot tell {first} from {any}.",
        "too few seeds": "Too few seeds have finished to test {first} against {any}.",
    }
    sentences = []
    for first in dict.fromkeys(first for first, _ in contrasts):
        for kind, form in forms.items():
            names = [
                b for (a, b), v in contrasts.items() if a == first and outcome(v, predicted) == kind
            ]
            if names:
                lists = {"others": listing(names), "any": listing(names, "or")}
                sentences.append(form.format(first=first, better=better, worse=worse, **lists))
    return sentences


def without_flagged(counted: Judged, other: Judged, predicted: int) -> str:
    """Whether the answer hangs on the flagged runs."""
    changes = [
        f"{a} against {b} becomes “{outcome(verdict, predicted)}”"
        for (a, b), verdict in other.contrasts.items()
        if outcome(verdict, predicted) != outcome(counted.contrasts[a, b], predicted)
    ]
    if other.order != counted.order:
        order = ", ".join(other.order)
        changes.insert(0, f"the order is {order}" if order else "there is no ranking")
    effect = "; ".join(changes) or "the order and the planned contrasts come out the same"
    return f"Flagged runs (†) count in every mean and test. Without them, {effect}."


def table(columns: dict[str, list[str]]) -> Table:
    return list(columns), [list(row) for row in zip(*columns.values(), strict=True)]


def aligned(header: Sequence[str], rows: Sequence[Sequence[str]], left: Sequence[int]) -> str:
    """A table for the terminal. `left` holds the places of the columns of text."""
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    return "\n".join(
        "  ".join(
            cell.ljust(width) if place in left else cell.rjust(width)
            for place, (cell, width) in enumerate(zip(row, widths, strict=True))
        ).rstrip()
        for row in (header, *rows)
    )
