"""A batch's constituency trees as flat arrays, with parents that point across the whole batch."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from typolearn.corpus import schema, spans

Indices = NDArray[np.int64]


@dataclass(frozen=True)
class Constituents:
    bounds: Indices  # of each sentence's words
    node_bounds: Indices
    word_parents: Indices
    node_parents: Indices  # -1 for a root
    labels: pa.Array

    @classmethod
    def of(cls, batch: pa.Table) -> "Constituents":
        bounds, node_bounds = schema.offsets(batch), schema.offsets(batch, "node_labels")
        words, nodes = (
            schema.numbers(schema.flat(batch, c)) for c in ("word_parents", "node_parents")
        )
        return cls(
            bounds,
            node_bounds,
            words + np.repeat(node_bounds[:-1], np.diff(bounds)),
            np.where(nodes < 0, -1, nodes + np.repeat(node_bounds[:-1], np.diff(node_bounds))),
            schema.flat(batch, "node_labels"),
        )

    def labelled(self, *categories: str) -> NDArray[np.bool_]:
        return spans.classified(self.labels, lambda label: category(label) in categories) > 0


def category(label: str) -> str:
    """`NP` of `NP-SBJ-1`, `NP=2` or `NP|PP`. Function tags and indices may be absent anyway."""
    return label if label.startswith("-") else re.split(r"[-=|]", label)[0]


def ancestors(first: Indices, parents: Indices) -> Iterator[tuple[Indices, Indices]]:
    """Climb from each item's `first` node: which items are still climbing, and where they are."""
    items, above = np.arange(len(first)), first
    while len(items := items[above >= 0]):
        above = above[above >= 0]
        yield items, above
        above = parents[above]
