"""Perkins and Hunter's own sampler, which reproduces their figures and gives no posterior.

Each iteration throws the trees away and draws new ones from the prior's parameters. That step
keeps no distribution invariant, so the chain's limit is not the posterior of any likelihood.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from typolearn.errors import InputError
from typolearn.grammar import evidence
from typolearn.grammar.evidence import recall
from typolearn.grammar.forest import Forest, descend, inside
from typolearn.grammar.gibbs import redraw
from typolearn.grammar.kernels import inner, kernel
from typolearn.grammar.model import Layout, spelled
from typolearn.grammar.starts import Batch, Problem, Start, batches_in, tally

MAX_STRINGS = 1_000
_ITERATIONS = 100  # in a batch
_SPREAD = 0.5


class _Strings(NamedTuple):
    kinds: NDArray[np.int64]  # of every string, with repeats
    bounds: NDArray[np.int64]  # kind i has nodes[bounds[i]:bounds[i + 1]]
    nodes: NDArray[np.uint32]
    choices: NDArray[np.bool_]  # kind, rule: whether the rule's weight bears on its tree


@dataclass(frozen=True, eq=False)
class Restarts:
    problem: Problem
    strings: _Strings
    method = "restart sampler"

    @classmethod
    def of(cls, problem: Problem) -> "Restarts":
        model, forest = problem.model, problem.forest
        if not model.grammars:
            raise InputError(f"'paper' samples grammars, and {model.name} has none.")
        if min(model.priors) < 0.1:
            raise InputError(f"'paper' needs prior concentrations of 0.1 or more in {model.name}.")
        if problem.repeats.sum() > MAX_STRINGS:
            raise InputError(
                f"'paper' visits every string, and its limit is {MAX_STRINGS:,}; the corpus has "
                f"{problem.repeats.sum():,}. The default likelihood has no such limit."
            )
        nodes = [forest.below([root]) for root in forest.roots]
        choices = np.zeros((len(nodes), len(model.rules) + 1), bool)
        for kind in np.flatnonzero(forest.totals(np.ones(len(model.rules))) > 1):
            choices[kind, [edge[0] for node in nodes[kind] for edge in forest.edges_of(node)]] = (
                True
            )
        kinds = np.repeat(np.arange(len(nodes)), problem.repeats)
        bounds = np.cumsum([0, *map(len, nodes)])
        return cls(problem, _Strings(kinds, bounds, np.concatenate(nodes), choices))

    def advance(self, start: Start) -> Start:
        rng, model = start.generator(), self.problem.model
        grammar = start.arrays["grammar"] if start.round else rng.integers(len(model.grammars))
        size = batches_in(start.round) + 1 * (start.round == 0)
        counts, drawn = self.iterate(int(grammar), size * _ITERATIONS, rng)
        logs, rates = evidence.score(counts, model.layout, self._tables())
        chances = np.exp(logs - logs.max(axis=0)) * model.grammar_prior[:, None]
        chances /= chances.sum(axis=0) * _ITERATIONS
        batches = []
        for rows in np.split(np.arange(len(counts)), size)[start.round == 0 :]:
            by_part = chances[:, rows] @ rates[:, rows].T
            by_label = np.take_along_axis(by_part, model.layout.parts, axis=1)
            sums = tally(model, chances[:, rows].sum(axis=1), by_label, counts[rows])
            batches.append(Batch(sums, counts[rows], drawn[rows]))
        return start.after(batches, grammar=np.array(drawn[-1]))

    def iterate(
        self, grammar: int, iterations: int, rng: np.random.Generator
    ) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """The rule counts and the grammar after each iteration."""
        forest, layout = self.problem.forest, self.problem.model.layout
        counts = np.zeros((iterations, layout.bounds[-1]), np.int64)
        drawn = np.zeros(iterations, np.int64)
        _run(forest, self.strings, layout, self._tables(), grammar, counts, drawn, rng)
        return counts, drawn

    def protocol(self, chains: int = 10, iterations: int = 50_000, seed: int = 0) -> NDArray:
        """The paper's schedule: each chain's grammars, in every 10th of its last quarter."""
        size, shares = len(self.problem.model.grammars), []
        for rng in map(np.random.Generator, np.random.SFC64(seed).spawn(chains)):
            _, drawn = self.iterate(int(rng.integers(size)), iterations, rng)
            kept = drawn[iterations * 3 // 4 :: 10]
            shares.append(np.bincount(kept, minlength=size) / len(kept))
        return np.array(shares)

    def _tables(self) -> evidence.Factors:
        # Without unary cycles a label has at most one node for each of a tree's spans.
        tokens = self.problem.repeats @ [len(spelled(string)) for string in self.problem.strings]
        return evidence.factors(self.problem.model.layout, "paper", 2 * int(tokens))


@inner
def _log_likelihood(
    counts: NDArray, grammar: int, layout: Layout, tables: evidence.Factors
) -> float:
    log = 0.0
    for label in range(layout.parts.shape[1]):
        log += tables.answers[recall(counts, layout.parts[grammar, label], layout, tables), 0]
    return log


@kernel
def _run(
    forest: Forest,
    strings: _Strings,
    layout: Layout,
    tables: evidence.Factors,
    grammar: int,
    recorded: NDArray,
    drawn: NDArray,
    rng: np.random.Generator,
) -> None:
    first, edges, roots = forest
    kinds, bounds, rules = strings.kinds, layout.bounds, recorded.shape[1]
    weights, noise, values = np.ones(rules + 1), np.ones(rules + 1), np.ones(len(first) - 1)
    trees, order = np.zeros((len(kinds), rules + 1), np.int64), np.arange(len(kinds))
    counts, proposal = np.zeros(rules + 1, np.int64), np.zeros(rules + 1, np.int64)
    visits = np.zeros(len(first) - 1, np.int64)
    for iteration in range(len(drawn)):
        for rule in range(rules):
            counts[rule], weights[rule] = 0, 1.0
        redraw(counts, grammar, weights, noise, layout, rng)
        for string in range(len(kinds)):
            kind, tree = kinds[string], trees[string]
            nodes = strings.nodes[strings.bounds[kind] : strings.bounds[kind + 1]]
            if string == 0 or kind != kinds[string - 1]:
                inside(first, edges, nodes, weights, values)
            for rule in range(rules):
                tree[rule] = 0
            visits[roots[kind]] = 1
            descend(first, edges, nodes, weights, values, visits, tree, rng)
            for rule in range(rules):
                counts[rule] += tree[rule]
        current = _log_likelihood(counts, grammar, layout, tables)
        for turn in range(len(kinds)):
            other = turn + int(rng.random() * (len(kinds) - turn))
            order[turn], order[other] = order[other], order[turn]
            kind, tree, ambiguous = kinds[order[turn]], trees[order[turn]], False
            for label in range(len(bounds) - 1):
                total = 0
                for rule in range(bounds[label], bounds[label + 1]):
                    total += counts[rule] - tree[rule] + 1
                for rule in range(bounds[label], bounds[label + 1]):
                    proposal[rule] = 0
                    if strings.choices[kind, rule]:
                        ambiguous, weights[rule] = True, 0.0
                        mean = (counts[rule] - tree[rule] + 1) / total
                        while not 0 < weights[rule] <= 1:
                            weights[rule] = mean + _SPREAD * rng.standard_normal()
            if not ambiguous:
                continue
            nodes = strings.nodes[strings.bounds[kind] : strings.bounds[kind + 1]]
            inside(first, edges, nodes, weights, values)
            visits[roots[kind]] = 1
            descend(first, edges, nodes, weights, values, visits, proposal, rng)
            odds, changed = 1.0, False
            for rule in range(rules):
                change = proposal[rule] - tree[rule]
                if change:
                    changed = True
                    counts[rule] += change
                    odds /= weights[rule] ** change
            if not changed:
                continue
            proposed = _log_likelihood(counts, grammar, layout, tables)
            accepted = rng.random() < odds * np.exp(proposed - current)
            current = proposed if accepted else current
            for rule in range(rules):
                if accepted:
                    tree[rule] = proposal[rule]
                else:
                    counts[rule] -= proposal[rule] - tree[rule]
        best = -np.inf
        for rival in range(len(layout.parts)):  # the largest after Gumbel noise is a fair draw
            log = layout.log_prior[rival] + _log_likelihood(counts, rival, layout, tables)
            log -= np.log(rng.standard_exponential())
            if log > best:
                best, grammar = log, rival
        drawn[iteration] = grammar
        for rule in range(rules):
            recorded[iteration, rule] = counts[rule]
