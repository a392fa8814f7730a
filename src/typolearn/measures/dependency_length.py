"""Dependency length: how many words apart a word and its head stand. Neighbours are 1 apart.

Punctuation has no arcs and takes up no room, since treebanks differ most in how they treat it.
"""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from typolearn.measures.arcs import Arcs


def tally(batch: pa.Table) -> tuple[int, int]:
    """The summed length and the number of arcs, over the sentences that have dependency trees."""
    total, arcs = by_sentence(Arcs.of(batch)).sum(axis=0)
    return int(total), int(arcs)


def by_sentence(arcs: Arcs) -> NDArray[np.float64]:
    """A row of summed length and number of arcs for each sentence."""
    word = ~arcs.tagged("PUNCT")
    place, dependents = np.cumsum(word), np.flatnonzero(word & arcs.under(word))
    lengths = np.abs(place[dependents] - place[arcs.head[dependents]])
    sentences, rows = arcs.sentence[dependents], len(arcs.batch)
    return np.stack([np.bincount(sentences, w, minlength=rows) for w in (lengths, None)], axis=1)
