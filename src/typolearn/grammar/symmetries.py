"""Exchanges of rule probabilities that leave every string's probability as it was.

They are why a posterior has separate modes: a phrase may hang from one label or from another,
and the strings cannot tell. They are found by trial, so a user's grammar gets them too.
"""

from collections.abc import Iterator
from itertools import combinations, islice, permutations, product

import numpy as np
from numpy.typing import NDArray

from typolearn.grammar.kernels import inner
from typolearn.grammar.starts import Problem

_WIDEST = 4
_MOST = 3
_TRIALS = 2_000
_HEADER = 4


def find(problem: Problem) -> NDArray[np.int64]:
    """Exchanges that commute, so that applying every subset of them gives a closed set of modes.

    A row is two labels, a number of pairs, whether the groups' totals move too, and the pairs.
    Probabilities are polynomials, so two that agree at a random point agree everywhere.
    """
    bounds = problem.model.layout.bounds
    point = np.random.default_rng(0).uniform(0.3, 1, bounds[-1])
    point /= np.repeat(np.add.reduceat(point, bounds[:-1]), np.diff(bounds))
    before = problem.forest.totals(point)

    def image(*rows: NDArray) -> NDArray:
        moved = point.copy()
        for row in rows:
            exchange(row, bounds, moved.copy(), moved)
        return moved

    def same(one: NDArray, other: NDArray) -> bool:
        return bool((np.abs(one - other) <= 1e-12 * other).all())

    found: list[NDArray] = []
    for row in islice(_candidates(problem), _TRIALS):
        if (
            len(found) < _MOST
            and same(problem.forest.totals(image(row)), before)
            and all(same(image(row, other), image(other, row)) for other in found)
        ):
            found.append(row)
    return np.array(found, dtype=np.int64).reshape(-1, _HEADER + 2 * _WIDEST)


def _candidates(problem: Problem) -> Iterator[NDArray[np.int64]]:
    """Pair one label's recursive rules, or its other rules, or all of them, with another's."""
    model, groups = problem.model, []
    for label, name in enumerate(model.labels):
        own = range(*model.layout.bounds[label : label + 2])
        recursive = tuple(rule for rule in own if name in model.rules[rule].children)
        others = tuple(rule for rule in own if rule not in recursive)
        for group in dict.fromkeys([recursive, others, tuple(own)]):
            if 0 < len(group) <= _WIDEST:
                groups.append((label, group, len(group) < len(own)))
    for (one, ours, our_rest), (other, theirs, their_rest) in combinations(groups, 2):
        if one != other and len(ours) == len(theirs):
            for order, totals in product(permutations(theirs), (False, True)):
                if (our_rest and their_rest) if totals else len(ours) > 1:
                    pairs = [rule for pair in zip(ours, order, strict=True) for rule in pair]
                    padding = [0] * (2 * _WIDEST - len(pairs))
                    yield np.array([one, other, len(ours), totals, *pairs, *padding])


@inner
def exchange(row: NDArray, bounds: NDArray, source: NDArray, target: NDArray) -> float:
    """Write the exchanged probabilities to `target`, and return the log of the Jacobian.

    The map only permutes log odds, so its Jacobian is the product of the probabilities' ratios.
    """
    ours, theirs = 0.0, 0.0
    for pair in range(row[2]):
        ours += source[row[_HEADER + 2 * pair]]
        theirs += source[row[_HEADER + 2 * pair + 1]]
    for rule in range(len(source)):
        target[rule] = source[rule]
    ratio = ours / theirs
    if row[3]:
        ratio, rest = 1.0, max(1 - theirs, 1e-16) / max(1 - ours, 1e-16)
        for rule in range(bounds[row[0]], bounds[row[0] + 1]):
            target[rule] *= rest
        for rule in range(bounds[row[1]], bounds[row[1] + 1]):
            target[rule] /= rest
    for pair in range(row[2]):
        one, other = row[_HEADER + 2 * pair], row[_HEADER + 2 * pair + 1]
        target[one], target[other] = source[other] * ratio, source[one] / ratio
    if not row[3]:
        return 0.0
    surplus = (bounds[row[0] + 1] - bounds[row[0]]) - (bounds[row[1] + 1] - bounds[row[1]])
    return surplus * np.log(rest)
