"""Final stops, quotes and brackets: taken out before reordering, and put back after.

Treebanks often hang an opening quote and its closing one on different nodes, so moving subtrees
would part them. They go back around the words that they enclosed instead.
"""

from collections.abc import Callable, Iterator
from itertools import groupby

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from typolearn.corpus import lookup, preparation, schema, spans
from typolearn.corpus.constituents import Indices

_CLOSERS = {
    "(": ")",
    "[": "]",
    "{": "}",
    "（": "）",
    "「": "」",
    "『": "』",
    "《": "》",
    "【": "】",
}
_CLOSERS |= {"“": '” "', "‘": "’ '", "«": "»", "„": "“ ”", "``": "'' \"", "`": "'"}
_EITHER = {'"': "\" '' ”", "'": "' ’", "”": "”", "»": "«"}
_CLOSED_BY = {mark: closers.split() for mark, closers in (_CLOSERS | _EITHER).items()}
MARKS = {*_CLOSED_BY, *(closer for closers in _CLOSED_BY.values() for closer in closers)}
_AFTER_WORD, _BEFORE_WORD, _WORD = range(3)


def around(batch: pa.Table, reorder: Callable[[NDArray[np.bool_]], Indices]) -> Indices:
    """Every word in its new order. `reorder` is told which words it has, and orders those."""
    bounds, words = schema.offsets(batch), schema.flat(batch, "words")
    sentence, is_mark = schema.sentence_of(bounds), preparation.is_punctuation(batch)
    spoken = np.append(0, np.cumsum(~is_mark))
    at_start = spoken[1:] == spoken[bounds[sentence]]
    held = at_start | (spoken[:-1] == spoken[bounds[sentence + 1]])
    marks = np.flatnonzero(is_mark & lookup.among(words, MARKS))
    held[marks] = True
    order = reorder(~held)

    # A held word goes into the gap before some place in that order: unless it has a partner, the
    # first or last gap of its sentence.
    earlier = np.append(0, np.cumsum(~held))
    gap, side = earlier[:-1].copy(), np.where(at_start, _BEFORE_WORD, _AFTER_WORD)
    gap[order], side[order] = np.arange(len(order)), _WORD
    new, before, silent = gap[~held].tolist(), earlier.tolist(), is_mark[~held].tolist()
    forms = words.take(spans.numeric(marks)).to_pylist()
    found = zip(sentence[marks].tolist(), marks.tolist(), forms, strict=True)
    for number, own in groupby(found, key=lambda mark: mark[0]):
        start, end = bounds[number : number + 2].tolist()
        for opening, closing in pairs([mark[1:] for mark in own], before, start, end):
            inside = slice(
                before[start if opening is None else opening],
                before[end if closing is None else closing],
            )
            if all(silent[inside]):
                continue
            first, last = extent(new[inside], silent[inside])
            if opening is not None:
                gap[opening], side[opening] = first, _BEFORE_WORD
            if closing is not None:
                gap[closing], side[closing] = last + 1, _AFTER_WORD
    # In a gap that no mark has moved into, the marks keep their order.
    moved, gap = held & (gap != earlier[:-1]), gap + sentence
    entered = np.zeros(len(order) + len(bounds), dtype=bool)
    entered[gap[moved]] = True
    side[held & ~entered[gap]] = _AFTER_WORD
    return np.argsort(gap * 3 + side, kind="stable")


def extent(places: list[int], silent: list[bool]) -> tuple[int, int]:
    """The first and last new place. The comma of `"yes,"` counts only if it is still there."""
    start, end = silent.index(False), len(silent) - silent[::-1].index(False)
    first, last = min(places[start:end]), max(places[start:end])
    for place in reversed(places[:start]):
        first -= place == first - 1
    for place in places[end:]:
        last += place == last + 1
    return first, last


def pairs(
    marks: list[tuple[int, str]], before: list[int], start: int, end: int
) -> Iterator[tuple[int | None, int | None]]:
    """A mark without a partner has one in another sentence, as in a long quotation."""
    waiting: list[tuple[int, str]] = []
    for place, form in marks:
        partners = [each for each in waiting if form in _CLOSED_BY[each[1]]]
        if partners:
            waiting.remove(partners[-1])
            yield partners[-1][0], place
        elif form in _CLOSERS or (form in _EITHER and before[place] < before[end]):
            waiting.append((place, form))
        else:
            yield None, place
    for place, _ in waiting:
        yield place, None
