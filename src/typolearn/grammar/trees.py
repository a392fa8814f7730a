"""The likeliest trees of each string, after learning from the whole corpus."""

import heapq
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from typolearn.errors import InputError, suggest
from typolearn.grammar import gibbs
from typolearn.grammar.forest import Forest
from typolearn.grammar.inference import pose
from typolearn.grammar.model import Model
from typolearn.grammar.pooling import Inference

_DRAWS = 1_000
_FEWEST_DRAWS = 20
_SEARCHES = 12
_REDRAWS = 12

# Rules from the top down and from left to right, which is enough to rebuild the tree.
_Derivation = tuple[int, ...]


@dataclass(frozen=True)
class Tree:
    label: str
    core: bool | None  # whether the grammar has this node's rule; None for a flexible learner
    children: tuple["Tree | str", ...]

    def __str__(self) -> str:
        """Labelled brackets, with a star on each node that only noise can produce."""
        return f"({self.label}{'*' * (self.core is False)} {' '.join(map(str, self.children))})"


def likeliest(
    corpus: Mapping[str, int],
    model: Model | str | Path,
    found: Inference,
    grammar: str | None = None,
    top: int = 3,
) -> dict[str, list[tuple[Tree, float]]]:
    """Each string's `top` trees and their probabilities, given a grammar (by default the best).

    A probability is averaged over the posterior draws in `found`, so it weighs every mode. It is
    rough: the asked precision holds for the posterior over grammars, and not for these.
    """
    problem = pose(corpus, model, "sequence")
    model, forest = problem.model, problem.forest
    if found.likelihood != "sequence" or model.observes_rules:
        raise InputError("trees need the likelihood 'sequence' and a model that observes strings.")
    chosen = 0
    if model.grammars:
        grammar = grammar or max(found.posterior, key=found.posterior.__getitem__)
        if grammar not in model.grammars:
            raise InputError(f"unknown grammar {grammar!r}. {suggest(grammar, model.grammars)}")
        chosen = model.grammars.index(grammar)
    surfaces = _surfaces(model, found, chosen)
    totals = np.array([forest.totals(surface) for surface in surfaces])
    searches = [surfaces.mean(axis=0), *surfaces[:: -(-len(surfaces) // _SEARCHES)]]
    candidates = [_best(forest, np.log(surface).tolist(), top + 2) for surface in searches]
    trees = {}
    for place, string in enumerate(problem.strings):
        chances = {
            derivation: float((surfaces[:, derivation].prod(axis=1) / totals[:, place]).mean())
            for derivation in dict.fromkeys(one for best in candidates for one in best[place])
        }
        ranked = heapq.nlargest(top, chances, key=chances.__getitem__)
        trees[string] = [(_tree(model, chosen, one), chances[one]) for one in ranked]
    return trees


def _surfaces(model: Model, found: Inference, grammar: int) -> NDArray[np.float64]:
    """Rule probabilities drawn given each set of trees that was drawn with this grammar."""
    assert found.tree_sets is not None
    sets = found.tree_sets[found.tree_grammars == grammar]
    if len(sets) < _FEWEST_DRAWS:
        raise InputError(f"{model.grammars[grammar]} is too unlikely for its trees to be known.")
    sets = sets[np.linspace(0, len(sets) - 1, min(_DRAWS, len(sets))).astype(int)]
    rng, surfaces = np.random.default_rng(0), np.ones(sets.shape)
    for counts, surface in zip(sets, surfaces, strict=True):
        noise = np.where(model.cores[grammar], 0.5, 1.0)
        for _ in range(_REDRAWS):
            gibbs.redraw(counts, grammar, surface, noise, model.layout, rng)
    return np.maximum(surfaces, 1e-300)


def _best(forest: Forest, logs: list[float], count: int) -> list[list[_Derivation]]:
    best: list[list[tuple[float, _Derivation]]] = [[(0.0, ())]]
    for node in forest.nodes:
        options = []
        for rule, left, right in forest.edges_of(node):
            log, head = (logs[rule], (rule,)) if rule < len(logs) else (0.0, ())
            for rank, (first, before) in enumerate(best[left], 1):
                for second, after in best[right][: count // rank]:
                    options.append((log + first + second, head + before + after))
        best.append(heapq.nlargest(count, options))
    return [[derivation for _, derivation in best[root]] for root in forest.roots]


def _tree(model: Model, grammar: int, derivation: _Derivation) -> Tree:
    built: list[Tree] = []
    for rule in reversed(derivation):
        label, children = model.rules[rule]
        core = bool(model.cores[grammar, rule]) if model.grammars else None
        below = tuple(child if child in model.tokens else built.pop() for child in children)
        built.append(Tree(label, core, below))
    return built[0]
