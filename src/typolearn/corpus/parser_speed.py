"""Two savings that leave Stanza's output as it is."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from numpy.typing import NDArray
from stanza.models.common.chuliu_edmonds import chuliu_edmonds, chuliu_edmonds_one_root
from stanza.models.depparse import model


@contextmanager
def hurried() -> Iterator[None]:
    """Decode with `best_tree`, and keep the collector off Stanza's many objects per word."""
    collecting = gc.isenabled()
    gc.disable()
    model.chuliu_edmonds_one_root = best_tree
    try:
        yield
    finally:
        model.chuliu_edmonds_one_root = chuliu_edmonds_one_root
        if collecting:
            gc.enable()


def best_tree(scores: NDArray[np.floating]) -> NDArray[np.integer]:
    """The best tree with one root. The best tree of all nearly always is one.

    Stanza goes straight to penalising root arcs, which makes a cycle to contract for every word
    and takes most of a small parser's time.
    """
    heads = chuliu_edmonds(scores.astype(np.float64))
    return heads if np.count_nonzero(heads[1:] == 0) == 1 else chuliu_edmonds_one_root(scores)
