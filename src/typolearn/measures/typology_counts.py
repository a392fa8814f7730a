"""Token shares, neighbour entropy and boundary alignment, as functions of counts that add.

A sentence is one row of counts. A corpus is the sum of its rows, and a bootstrap replicate is a
weighted sum, so one piece of code gives the measures of both. Only function and content words
count: punctuation, symbols and unknown words are in no count, arc or span.
"""

from functools import cache
from math import factorial

import numpy as np
from numpy.typing import NDArray

from typolearn import draws
from typolearn.measures import dependency_length
from typolearn.measures.arcs import CONTENT_TAGS, FUNCTION_TAGS, TAGS, Arcs

Counts = NDArray[np.float64]

REPLICATES = 1000

_TAGS = len(FUNCTION_TAGS) + len(CONTENT_TAGS)
_PAIRS = np.triu_indices(_TAGS)
_PAIR_NUMBERS = np.zeros((_TAGS, _TAGS), dtype=np.int64)
_PAIR_NUMBERS[_PAIRS] = _PAIR_NUMBERS.T[_PAIRS] = np.arange(len(_PAIRS[0]))
# Where each part of a row starts. By tag: words, words judged to be inside their head's subtree,
# and words at its edge. Then arcs by their two tags; then summed length and number of arcs.
_WORDS, _INSIDE, _AT_EDGE, _ARCS = range(0, 4 * _TAGS, _TAGS)
_LENGTH = _ARCS + len(_PAIRS[0])
WIDTH = _LENGTH + 2

_CLASSES = {"function": FUNCTION_TAGS, "content": CONTENT_TAGS}
_BOUNDARY_TAGS = {"function": ("ADP", "DET", "SCONJ", "CCONJ"), "content": ("ADJ", "NUM")}
_SENTENCES_AT_ONCE = 2048


def count(arcs: Arcs, seed: int | None = None) -> Counts:
    """A first row for the sentences as they are and, given a seed, a row per bootstrap replicate.

    In a replicate each sentence occurs a Poisson(1) number of times. Unlike drawing exactly n of
    n, that can be done a batch at a time, on any worker, and the results added.
    """
    words, columns = _events(arcs)
    lengths = dependency_length.by_sentence(arcs)
    counts = np.zeros((1 if seed is None else 1 + REPLICATES, WIDTH))
    counts[0] = np.bincount(columns, minlength=WIDTH)
    counts[0, _LENGTH:] = lengths.sum(axis=0)
    if seed is not None:
        random, cells = np.random.PCG64(seed), arcs.sentence[words] * WIDTH + columns
        for start in range(0, len(lengths), _SENTENCES_AT_ONCE):
            part = lengths[start : start + _SENTENCES_AT_ONCE]
            own = cells[(cells >= start * WIDTH) & (cells < (start + len(part)) * WIDTH)]
            rows = np.bincount(own - start * WIDTH, minlength=len(part) * WIDTH).reshape(-1, WIDTH)
            rows[:, _LENGTH:] = part
            bits = random.random_raw(len(part) * REPLICATES // 4).view(np.uint16)
            counts[1:] += _poisson().take(bits).reshape(REPLICATES, -1) @ rows.astype(np.float64)
    return counts


def tokens(counts: Counts) -> int:
    return int(counts[0, _WORDS:_INSIDE].sum())


def measures(counts: Counts) -> dict[str, Counts]:
    """Each measure for each row of counts; NaN where it is undefined."""
    words, inside, at_edge = (counts[:, at : at + _TAGS] for at in (_WORDS, _INSIDE, _AT_EDGE))
    # An arc counts from each of its ends, so twice where they have the same tag.
    neighbours = counts[:, _ARCS + _PAIR_NUMBERS] * (1 + np.eye(_TAGS))
    found = {}
    with np.errstate(invalid="ignore", divide="ignore"):
        shares = neighbours / neighbours.sum(axis=2, keepdims=True)
        entropy = np.nansum(shares * np.log2(1 / shares), axis=2)
        for name, tags in _CLASSES.items():
            whole, some = _mask(tags), _mask(_BOUNDARY_TAGS[name])
            found[f"token_ratio_{name}"] = words @ whole / words.sum(axis=1)
            found[f"entropy_{name}"] = (words * entropy) @ whole / (words @ whole)
            for key, mask in ((f"boundary_{name}", some), (f"boundary_{name}_all", whole)):
                found[key] = _share(at_edge @ mask, (inside + at_edge) @ mask, key)
        found["dependency_length"] = counts[:, _LENGTH] / counts[:, _LENGTH + 1]
    return found


def _share(hits: Counts, trials: Counts, name: str) -> Counts:
    """No resample of three hits in three has a miss, which would make them look certain.

    So for all or none, the replicates follow the distribution behind Clopper and Pearson's bound.
    """
    shares = hits / trials
    if shares[0] in (0, 1) and (replicates := len(shares) - 1):
        ranks = np.argsort(draws.key(name, np.arange(replicates)))
        near_one = ((ranks + 0.5) / replicates) ** (1 / trials[0])
        shares[1:] = near_one if shares[0] else 1 - near_one
    return shares


def _mask(tags: tuple[str, ...]) -> NDArray[np.float64]:
    return np.array([tag in tags for tag in TAGS[:_TAGS]], dtype=np.float64)


def _events(arcs: Arcs) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Everything that is counted, as the word it belongs to and its column."""
    counted, function = arcs.tag < _TAGS, arcs.tagged(*FUNCTION_TAGS)
    words, dependents = np.flatnonzero(counted), np.flatnonzero(counted & arcs.under(counted))
    heads, tags = arcs.head.take(dependents), arcs.tag.take(dependents)
    at_edge = np.zeros(len(dependents), dtype=bool)
    size = len(counted)
    for rank, is_function in (
        (np.arange(size), function),
        (np.arange(size)[::-1], function[::-1]),
    ):
        first, second = _first_two(arcs.head, np.where(counted, rank, size))
        own, edge = rank.take(dependents), first.take(heads)
        nested = (own == second.take(heads)) & is_function.take(own) & is_function.take(edge)
        at_edge |= (own == edge) | nested
    columns = [
        _WORDS + arcs.tag.take(words),
        _INSIDE + _TAGS * at_edge + tags,
        _ARCS + _PAIR_NUMBERS.take(tags * _TAGS + arcs.tag.take(heads)),
    ]
    return np.concatenate([words, dependents, dependents]), np.concatenate(columns)


def _first_two(head: NDArray[np.int64], rank: NDArray[np.int64]) -> tuple[NDArray, NDArray]:
    """The two lowest ranks in each word's subtree; `len(rank)` stands for none.

    Each round passes what a word has seen to an ancestor twice as far up as before, so the
    rounds grow with the logarithm of the depth.
    """
    none = len(rank)
    first, second, above = rank.copy(), np.full(none, none), head.copy()
    below = np.flatnonzero(head >= 0)
    while below.size:
        to, firsts, seconds, before = above[below], first[below], second[below], first.copy()
        np.minimum.at(first, to, firsts)
        second = np.where(before == first, second, before)
        np.minimum.at(second, to, np.where(firsts == first[to], seconds, firsts))
        above[below] = further = above[to]
        below = below[further >= 0]
    return first, second


@cache
def _poisson() -> NDArray[np.float64]:
    """The quantile function of Poisson(1), at each 16-bit draw."""
    edges = np.cumsum([np.exp(-1) / factorial(times) for times in range(12)])
    return np.searchsorted(edges, (np.arange(1 << 16) + 0.5) / (1 << 16)).astype(np.float64)
