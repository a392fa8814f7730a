"""The word order of `within-boundary`."""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from typolearn.corpus import schema


def beside_heads(batch: pa.Table, is_function: NDArray[np.bool_]) -> NDArray[np.int64]:
    """The batch's words, end to end, in their new order.

    Each word is the core of a block: its function words on the left, in reverse, then itself,
    then those on the right, in reverse. A function word that heads others (`because of`) brings
    its own block along. Only the words that do not move keep their order.
    """
    bounds = schema.offsets(batch)
    heads = schema.numbers(schema.flat(batch, "heads"))
    moves = is_function & (heads > 0)
    head = bounds[schema.sentence_of(bounds)] + heads - 1
    movers = np.flatnonzero(moves)

    size = np.ones(len(heads), dtype=np.int64)
    above = movers
    while len(above):
        np.add.at(size, head[above], 1)
        above = head[above][moves[head[above]]]

    movers = movers[np.lexsort((-movers, movers > head[movers], head[movers]))]
    on_right = movers > head[movers]
    before = np.cumsum(size[movers]) - size[movers]
    in_block = np.zeros_like(size)
    in_block[movers] = before - before[np.searchsorted(head[movers], head[movers])] + on_right
    in_block[~moves] = np.cumsum(size[~moves]) - size[~moves]

    place = in_block.copy()
    np.add.at(place, head[movers[~on_right]], size[movers[~on_right]])
    above = movers
    while len(movers):
        above = head[above]
        place[movers] += in_block[above]
        movers, above = movers[moves[above]], above[moves[above]]
    order = np.empty_like(place)
    order[place] = np.arange(len(place))
    return order
