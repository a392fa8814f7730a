"""Exchanges of rule probabilities that leave every string's probability as it was.

They are why a posterior has separate modes: a phrase may hang from one label or from another,
and the strings cannot tell. They are found by trial, so a user's grammar gets them too.
"""

from collections.abc import Iterator, Sequence
from itertools import combinations, islice, permutations, product

import numpy as np
from numpy.typing import NDArray

from typolearn.grammar.kernels import inner
from typolearn.grammar.model import Model
from typolearn.grammar.starts import Problem

_PERMUTED = 4  # the largest group whose every pairing with another is tried
_PAIRS = 8
_MOST = 3
_TRIALS = 2_000
_HEADER = 4  # of a row: two labels, the number of pairs, and whether the groups' totals move too


def find(problem: Problem) -> NDArray[np.int64]:
    """Exchanges that commute, so that applying every subset of them gives a closed set of modes."""
    trial = _Trial(problem)
    found: list[NDArray] = []
    for row in islice(_candidates(problem.model), _TRIALS):
        if (
            len(found) < _MOST
            and trial.unchanged(row).all()
            and all(_same(trial.image(row, one), trial.image(one, row)).all() for one in found)
        ):
            found.append(row)
    return _table(found)


def leap(problem: Problem) -> NDArray[np.int64]:
    """Exchanges that, made together, leave most strings as they were: a Metropolis proposal.

    Two labels with the same rules, such as subject and object, trade their probabilities, while
    the labels above them trade the rules that use them.
    """
    trial, model = _Trial(problem), problem.model
    pairs = product(_twins(model), islice(_candidates(model), _TRIALS))
    apart = [rows for rows in islice(pairs, _TRIALS) if not {*rows[0][:2]} & {*rows[1][:2]}]
    kept = [problem.repeats @ trial.unchanged(*rows) for rows in apart]
    return _table(apart[int(np.argmax(kept))] if any(kept) else [])


class _Trial:
    """Probabilities are polynomials, so two that agree at a random point agree everywhere."""

    def __init__(self, problem: Problem) -> None:
        self.forest, self.bounds = problem.forest, problem.model.layout.bounds
        self.point = np.random.default_rng(0).uniform(0.3, 1, self.bounds[-1])
        self.point /= np.repeat(np.add.reduceat(self.point, self.bounds[:-1]), np.diff(self.bounds))
        self.before = self.forest.totals(self.point)

    def image(self, *rows: NDArray) -> NDArray[np.float64]:
        moved = self.point.copy()
        for row in rows:
            exchange(row, self.bounds, moved.copy(), moved)
        return moved

    def unchanged(self, *rows: NDArray) -> NDArray[np.bool_]:
        return _same(self.forest.totals(self.image(*rows)), self.before)


def _same(one: NDArray, other: NDArray) -> NDArray[np.bool_]:
    return np.abs(one - other) <= 1e-12 * other


def _row(one: int, other: int, ours: Sequence[int], theirs: Sequence[int], totals: bool) -> NDArray:
    pairs = [rule for pair in zip(ours, theirs, strict=True) for rule in pair]
    return np.array([one, other, len(ours), totals, *pairs] + [0] * (2 * _PAIRS - len(pairs)))


def _table(rows: Sequence[NDArray]) -> NDArray[np.int64]:
    return np.array(rows, dtype=np.int64).reshape(-1, _HEADER + 2 * _PAIRS)


def _candidates(model: Model) -> Iterator[NDArray[np.int64]]:
    """Pair one label's recursive rules, or its other rules, or all of them, with another's."""
    groups = []
    for label, name in enumerate(model.labels):
        own = range(*model.layout.bounds[label : label + 2])
        recursive = tuple(rule for rule in own if name in model.rules[rule].children)
        others = tuple(rule for rule in own if rule not in recursive)
        for group in dict.fromkeys([recursive, others, tuple(own)]):
            if 0 < len(group) <= _PERMUTED:
                groups.append((label, group, len(group) < len(own)))
    for (one, ours, our_rest), (other, theirs, their_rest) in combinations(groups, 2):
        if one != other and len(ours) == len(theirs):
            for order, totals in product(permutations(theirs), (False, True)):
                if (our_rest and their_rest) if totals else len(ours) > 1:
                    yield _row(one, other, ours, order, totals)


def _twins(model: Model) -> Iterator[NDArray[np.int64]]:
    """Pair the rules of labels that differ only in name."""
    shapes = [
        {
            tuple("" if child == name else child for child in rule.children): index
            for index, rule in enumerate(model.rules)
            if rule.label == name
        }
        for name in model.labels
    ]
    for (one, ours), (other, theirs) in combinations(enumerate(shapes), 2):
        if ours.keys() == theirs.keys() and 1 < len(ours) <= _PAIRS:
            yield _row(one, other, list(ours.values()), [theirs[shape] for shape in ours], False)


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
