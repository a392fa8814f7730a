"""The evidence as a sum over rule counts: add one string at a time, and merge equal vectors.

While the vectors are few the sum is exact. Beyond that each is kept by chance and divided by
that chance, which leaves the sum unbiased under every likelihood and prior.
"""

from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from typolearn import draws
from typolearn.errors import InputError
from typolearn.grammar import evidence
from typolearn.grammar.kernels import kernel
from typolearn.grammar.model import Model
from typolearn.grammar.starts import KEPT_TREE_SETS, Batch, Problem, Start, tally

MAX_STRINGS = 2_000
MAX_VECTORS = 30_000  # of all the strings together, each repeat counting
_KEPT = 1_000
_EXACT_WORK = 4_000_000
_EXACT_VECTORS = 400_000
_UNAMBIGUOUS_STRINGS = 200_000


class Vectors(NamedTuple):
    """Distinct rule counts, with the log of how many sets of trees have each."""

    counts: NDArray[np.int64]
    keys: NDArray[np.uint64]  # linear in the counts, so that keys add when vectors do
    log_ways: NDArray[np.float64]


def exact(problem: Problem, seed: int) -> Batch | None:
    """The whole sum, unless it is too long to be worth it."""
    ambiguous = problem.forest.totals(np.ones(len(problem.model.rules))) > 1
    limit = MAX_STRINGS if ambiguous.any() else _UNAMBIGUOUS_STRINGS
    if problem.repeats.sum() > limit or problem.repeats[ambiguous].sum() > 200:
        return None
    if (options := _options(problem, budget=100_000)) is None:
        return None
    vectors, steps = _plan(problem, options)
    steps.sort(key=lambda step: -len(step.keys))
    remaining, work = sum(len(step.keys) for step in steps), 0
    for step in steps:
        if work + len(vectors.keys) * remaining > _EXACT_WORK:
            return None
        work += len(vectors.keys) * len(step.keys)
        remaining -= len(step.keys)
        vectors = _add(vectors, step)
        if len(vectors.keys) > _EXACT_VECTORS:
            return None
    tables = _tables(problem, vectors.counts.sum(axis=1).max())
    rng = np.random.default_rng(seed)
    return summed(problem.model, vectors.counts, vectors.log_ways, tables, rng, 8 * KEPT_TREE_SETS)


@dataclass(frozen=True, eq=False)
class ThinnedSum:
    problem: Problem
    fixed: Vectors
    steps: list[Vectors]
    method = "thinned sum"

    @classmethod
    def of(cls, problem: Problem) -> "ThinnedSum":
        options = _options(problem, 5_000_000) if problem.repeats.sum() <= MAX_STRINGS else None
        if not options or problem.repeats @ [len(own.keys) for own in options] > MAX_VECTORS:
            raise InputError(
                f"the corpus is too large for the likelihood {problem.likelihood!r} with "
                f"{problem.model.name}: the limit is {MAX_STRINGS:,} strings with {MAX_VECTORS:,} "
                "distinct analyses between them.\nUse fewer or shorter strings. Only 'sequence', "
                "with no prior concentration below 0.5, has no such limit."
            )
        return cls(problem, *_plan(problem, options))

    def advance(self, start: Start) -> Start:
        rng = start.generator()
        largest = sum(step.counts.sum(axis=1).max() for step in [self.fixed, *self.steps])
        tables = _tables(self.problem, largest)
        runs = min(2 + start.round // 2, 8)
        return start.after([self._run(tables, rng) for _ in range(runs)])

    def _run(self, tables: evidence.Factors, rng: np.random.Generator) -> Batch:
        model, vectors = self.problem.model, self.fixed
        for step in self.steps:
            if len(vectors.keys) > _KEPT:
                joint, _, _ = _joint(model, vectors.counts, vectors.log_ways, tables)
                vectors = _thin(vectors, joint.sum(axis=0), rng)
            vectors = _add(vectors, step)
        return summed(model, vectors.counts, vectors.log_ways, tables, rng, KEPT_TREE_SETS)


def _tables(problem: Problem, largest: int) -> evidence.Factors:
    return evidence.factors(problem.model.layout, problem.likelihood, int(largest))


def _vectors(counts: NDArray, log_ways: NDArray) -> Vectors:
    salts = draws.key("vectors", np.arange(counts.shape[1]))
    return Vectors(counts, counts.astype(np.uint64) @ salts, log_ways)


def _options(problem: Problem, budget: int) -> list[Vectors] | None:
    """Each string's rule counts, or None if listing them takes over `budget` steps.

    A vector is one integer with a byte for each rule, which the limit on tokens keeps in range.
    """
    forest, size = problem.forest, len(problem.model.rules)
    ways: list[dict[int, float]] = [{0: 1.0}]
    for node in forest.nodes:
        own: dict[int, float] = defaultdict(float)
        for rule, left, right in forest.edges_of(node):
            if (budget := budget - len(ways[left]) * len(ways[right])) < 0:
                return None
            used = 1 << 8 * rule if rule < size else 0
            for before, first in ways[left].items():
                for after, second in ways[right].items():
                    own[used + before + after] += first * second
        ways.append(own)
    return [
        _vectors(
            np.array([list(vector.to_bytes(size, "little")) for vector in ways[root]]),
            np.log(list(ways[root].values())),
        )
        for root in forest.roots
    ]


def _plan(problem: Problem, options: list[Vectors]) -> tuple[Vectors, list[Vectors]]:
    """The strings with one vector, summed; and the others, in the order to add them.

    One of each kind comes first and the repeats are spread evenly, so that what is dropped early
    is not what a later string needs.
    """
    counts, log_ways, steps = np.zeros((1, len(problem.model.rules)), np.int64), np.zeros(1), []
    for own, repeats in zip(options, problem.repeats, strict=True):
        if len(own.keys) == 1:
            counts += repeats * own.counts
            log_ways += repeats * own.log_ways
        else:
            steps += [((repeat / repeats, -len(own.keys)), own) for repeat in range(repeats)]
    return _vectors(counts, log_ways), [own for _, own in sorted(steps, key=lambda step: step[0])]


def _add(vectors: Vectors, step: Vectors) -> Vectors:
    return Vectors(*_merge(*vectors, *step))


@kernel
def _merge(
    counts: NDArray, keys: NDArray, logs: NDArray, more: NDArray, salts: NDArray, ways: NDArray
) -> tuple[NDArray, NDArray, NDArray]:
    pairs, bits = len(keys) * len(salts), 1
    while 1 << bits < 2 * pairs:
        bits += 1
    table = np.zeros(1 << bits, np.int32)
    found, origin = np.empty(pairs, np.uint64), np.empty((pairs, 2), np.int32)
    peak, scaled, size = np.empty(pairs), np.empty(pairs), 0
    for old in range(len(keys)):
        for new in range(len(salts)):
            key, log = keys[old] + salts[new], logs[old] + ways[new]
            slot = np.int64(key >> np.uint64(64 - bits))
            while table[slot] and found[table[slot] - 1] != key:
                slot = (slot + 1) & (len(table) - 1)
            place = table[slot] - 1
            if place < 0:
                found[size], peak[size], scaled[size] = key, log, 1.0
                origin[size, 0], origin[size, 1] = old, new
                size += 1
                table[slot] = size
            elif log > peak[place]:
                scaled[place] = scaled[place] * np.exp(peak[place] - log) + 1
                peak[place] = log
            else:
                scaled[place] += np.exp(log - peak[place])
    merged = np.empty((size, counts.shape[1]), np.int64)
    for place in range(size):
        peak[place] += np.log(scaled[place])
        for rule in range(counts.shape[1]):
            merged[place, rule] = counts[origin[place, 0], rule] + more[origin[place, 1], rule]
    return merged, found[:size], peak[:size]


def _joint(
    model: Model, counts: NDArray, log_ways: NDArray, tables: evidence.Factors
) -> tuple[NDArray, NDArray, float]:
    """The posterior over grammars and vectors, the parts' noise rates, and the log evidence."""
    layout = model.layout
    logs, rates = evidence.score(counts, layout, tables)
    if not np.isfinite(logs).all():
        raise InputError(f"{model.name}: the priors are too strong for so many rules.")
    logs += log_ways + layout.log_prior[:, None]
    peak = logs.max()
    joint = np.exp(logs - peak)
    total = joint.sum()
    return joint / total, rates, peak + np.log(total)


def _thin(vectors: Vectors, weights: NDArray, rng: np.random.Generator) -> Vectors:
    """The square root keeps some vectors that are poor so far; later strings may need them."""
    hedge = np.sqrt(weights)
    chance = (weights + hedge / hedge.sum()) * (_KEPT / 2)
    for _ in range(4):
        unsure = chance < 1
        if (mass := chance[unsure].sum()) < 1e-100:
            break
        chance = np.minimum(1, chance * (_KEPT - (~unsure).sum()) / mass)
    chance = np.minimum(1, chance)
    kept = np.flatnonzero(np.diff(np.floor(np.cumsum(chance) + rng.random()), prepend=0))
    log_ways = vectors.log_ways[kept] - np.log(chance[kept])
    return Vectors(vectors.counts[kept], vectors.keys[kept], log_ways)


def summed(
    model: Model,
    counts: NDArray,
    log_ways: NDArray,
    tables: evidence.Factors,
    rng: np.random.Generator,
    kept: int,
) -> Batch:
    """Weigh rows of rule counts by their likelihood, and draw `kept` of them."""
    joint, rates, log_evidence = _joint(model, counts, log_ways, tables)
    by_label = np.take_along_axis(joint @ rates.T, model.layout.parts, axis=1)
    grammars, rows = np.divmod(rng.choice(joint.size, kept, p=joint.ravel()), joint.shape[1])
    sums = tally(model, joint.sum(axis=1), by_label, counts, joint.sum(axis=0))
    return Batch(sums, counts[rows], grammars, log_evidence)
