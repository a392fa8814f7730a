"""Three ways to lay sentences out for a model: a tree of prefixes, plain rows, and masked rows.

Each yields batches that together predict every token of every sentence exactly once.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from typolearn import draws
from typolearn.measures.scoring_tokens import Tokens

Indices = NDArray[np.integer]
_NARROWEST = 128  # a narrower row repeats more ancestors; a wider one spends more on attention


@dataclass(frozen=True)
class Batch:
    """Rows of input, and the tokens to be predicted from them."""

    ids: Indices
    blocked: NDArray[np.bool_]  # tokens that neither attend nor are attended to
    places: Indices  # for each prediction, where in the flattened rows it is made
    targets: Indices  # and the place in `Tokens` of the token that it predicts
    positions: Indices | None = None  # in a tree: each token's depth,
    subtrees: Indices | None = None  # and the first and last node of its subtree


def plain(tokens: Tokens, blocked: NDArray[np.bool_], budget: int) -> Iterator[Batch]:
    """A row per sentence, in batches of about `budget` positions. Right for any causal model."""
    for _, matrix in tokens.by_length():
        for part in slices(len(matrix), budget // matrix.shape[1]):
            inputs, targets = matrix[part, :-1], matrix[part, 1:].ravel()
            yield Batch(tokens.ids[inputs], blocked[inputs], np.arange(len(targets)), targets)


def masked(tokens: Tokens, blocked: NDArray[np.bool_], budget: int) -> Iterator[Batch]:
    """A row per token, hidden with the later pieces of its word (Kauf and Ivanova 2023).

    Sentences that differ in one word share the row in which that word is hidden.
    """

    def rows(targets: Indices, starts: Indices, width: int) -> tuple[Indices, NDArray[np.bool_]]:
        inputs = starts[:, None] + np.arange(width)
        same_word = tokens.words[inputs] == tokens.words[targets, None]
        hidden = same_word & (inputs >= targets[:, None])
        return np.where(hidden, tokens.mask_id or 0, tokens.ids[inputs]), blocked[inputs]

    for _, matrix in tokens.by_length():
        width = matrix.shape[1]
        sentences, columns = np.nonzero(tokens.words[matrix] >= 0)
        starts, targets = matrix[sentences, 0], matrix[sentences, columns]
        keys = np.zeros(len(targets), np.uint64)
        for part in slices(len(targets), 2**20 // width):
            ids, cut = rows(targets[part], starts[part], width)
            keys[part] = draws.key(2 * ids + cut, np.arange(width)).sum(1)
        _, first, row = np.unique(keys, return_index=True, return_inverse=True)
        order = np.argsort(row, kind="stable")
        bounds = np.append(0, np.cumsum(np.bincount(row)))
        for part in slices(len(first), budget // width):
            own = order[bounds[part.start] : bounds[part.stop]]
            places = (row[own] - part.start) * width + columns[own]
            yield Batch(
                *rows(targets[first[part]], starts[first[part]], width), places, targets[own]
            )


def tree(tokens: Tokens, blocked: NDArray[np.bool_], budget: int) -> Iterator[Batch]:
    """Each distinct prefix is one position, which attends to its ancestors only.

    Sentences are grouped by the width that they need, so that a long one widens no other's row.
    """
    inputs = np.diff(tokens.offsets) - 1
    widths = np.maximum(_NARROWEST, 2 << np.ceil(np.log2(inputs)).astype(np.int64))
    for width in np.unique(widths):
        yield from _tree(tokens, blocked, np.flatnonzero(widths == width), int(width), budget)


def _tree(
    tokens: Tokens, blocked: NDArray[np.bool_], sentences: Indices, width: int, budget: int
) -> Iterator[Batch]:
    lengths = np.diff(tokens.offsets)[sentences, None] - 1
    depths = np.arange(lengths.max())
    matrix = tokens.offsets[sentences, None] + np.minimum(depths, lengths)
    labels = np.where(depths < lengths, 2 * tokens.ids[matrix] + blocked[matrix], -1)
    order = np.lexsort(labels.T[::-1])
    matrix, labels = matrix[order], labels[order]

    # In sorted order a sentence adds nodes from where it departs from the one before, which
    # numbers them depth first: a subtree is then a range of numbers.
    present = labels >= 0
    new = present.copy()
    new[1:] &= np.logical_or.accumulate(labels[1:] != labels[:-1], axis=1)
    maker, depth = np.nonzero(new)
    latest = np.cumsum(new).reshape(new.shape) - 1
    nodes = np.maximum.accumulate(np.where(new, latest, 0), axis=0)
    last = np.zeros(len(depth), np.int64)
    np.maximum.at(last, nodes[present], np.broadcast_to(latest[:, -1:], new.shape)[present])
    by_node = np.argsort(nodes[present], kind="stable")
    sources, targets = nodes[present][by_node], matrix[present][by_node] + 1

    # A row is the next range of nodes, after the ancestors of the first of them.
    cuts = [0]
    while cuts[-1] < len(depth):
        cuts.append(min(cuts[-1] + width - int(depth[cuts[-1]]), len(depth)))
    full = len(cuts) - 2  # the last row is narrower, and goes alone
    for part in [*slices(full, budget // width), slice(full, full + 1)]:
        starts, stops = np.array(cuts[part]), np.array(cuts[part.start + 1 : part.stop + 1])
        rows = np.stack(
            [
                np.concatenate([nodes[maker[start], : depth[start]], np.arange(start, stop)])
                for start, stop in zip(starts, stops, strict=True)
            ]
        )
        wanted = slice(*np.searchsorted(sources, [starts[0], stops[-1]]))
        own = np.flatnonzero(rows >= starts[:, None])
        inputs = matrix[maker[rows], depth[rows]]
        yield Batch(
            tokens.ids[inputs],
            blocked[inputs],
            places=own[sources[wanted] - starts[0]],
            targets=targets[wanted],
            positions=depth[rows],
            subtrees=np.stack([rows, last[rows]]),
        )


def slices(count: int, size: int) -> list[slice]:
    """Consecutive parts of `size` items, and of at least one."""
    size = max(size, 1)
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]
