"""From a rule that orders one node's children to the new order of every word, in any tree.

A rule sees only categories, and treebanks repeat the same few sequences of them. So the rule is
plain Python, asked once for each distinct sequence, and all the rest is arithmetic on flat arrays.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from typolearn import draws
from typolearn.corpus import schema
from typolearn.corpus.constituents import Indices, ancestors

REMEMBERED = 1 << 15
"""How many of a rule's answers are worth keeping from one batch to the next."""

Rule = Callable[[int, tuple[int, ...]], Sequence[int]]
"""From a node's context and its children's categories to their places, in the new order."""


@dataclass(frozen=True)
class Forest:
    """Words and nodes of a batch, each numbered end to end."""

    word_parents: Indices
    node_parents: Indices  # -1 for a root
    word_categories: Indices
    node_categories: Indices
    contexts: Indices  # by node
    node_places: Indices | None = None  # which word stands for a node; by default its first


def arrange(forest: Forest, present: NDArray[np.bool_], rule: Rule) -> Indices:
    """The `present` words in their new order. Each node's words stay together."""
    words, count = np.flatnonzero(present), len(forest.node_parents)
    sizes, first = np.zeros(count, dtype=np.int64), np.full(count, len(present))
    for which, above in ancestors(forest.word_parents[words], forest.node_parents):
        np.add.at(sizes, above, 1)
        np.minimum.at(first, above, words[which])
    nodes = np.flatnonzero(sizes)
    places = first if forest.node_places is None else forest.node_places

    # Items are the words and then the nodes. All roots are children of -1, and keep their order.
    parent = np.concatenate([forest.word_parents[words], forest.node_parents[nodes]])
    items = np.argsort(parent * len(present) + np.concatenate([words, places[nodes]]))
    categories = np.concatenate([forest.word_categories[words], forest.node_categories[nodes]])
    families = np.append(np.flatnonzero(np.diff(parent[items], prepend=-2)), len(items))
    items = items[_reordered(families, parent[items], categories[items], forest.contexts, rule)]

    size = np.concatenate([np.ones(len(words), dtype=np.int64), sizes[nodes]])[items]
    before = np.cumsum(size) - size
    offsets = np.empty(len(items), dtype=np.int64)
    offsets[items] = before - np.repeat(before[families[:-1]], np.diff(families))
    starts, above = np.zeros(count + 1, dtype=np.int64), np.append(forest.node_parents, -1)
    starts[nodes] = offsets[len(words) :]
    while (above >= 0).any():  # each round doubles the ancestors that have been added
        starts, above = starts + starts[above], above[above]
    order = np.empty(len(words), dtype=np.int64)
    order[starts[forest.word_parents[words]] + offsets[: len(words)]] = words
    return order


def _reordered(
    families: Indices, parent: Indices, categories: Indices, contexts: Indices, rule: Rule
) -> Indices:
    starts, lengths, order = families[:-1], np.diff(families), np.arange(len(parent))
    several = np.flatnonzero((lengths > 1) & (parent[starts] >= 0))
    if not len(several):
        return order
    ranks = schema.places(families)
    keys = np.add.reduceat(draws.key(categories << 20 | ranks), starts)[several]
    context = contexts[parent[starts[several]]]
    _, first, kind = np.unique(draws.key(keys, context), return_index=True, return_inverse=True)
    listed, answers = categories.tolist(), list[int]()
    examples = (starts[several[first]], lengths[several[first]], context[first])
    for start, length, own in zip(*(each.tolist() for each in examples), strict=True):
        answer = rule(own, tuple(listed[start : start + length]))
        assert sorted(answer) == list(range(length)), "a rule must only reorder"
        answers += answer
    table = np.cumsum(examples[1]) - examples[1]
    bounds = np.append(0, np.cumsum(lengths[several]))
    family, rank = schema.sentence_of(bounds), schema.places(bounds)
    start = starts[several][family]
    order[start + rank] = start + np.array(answers)[table[kind[family]] + rank]
    return order
