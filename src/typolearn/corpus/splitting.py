"""One split for every language: given files first, then whole documents, then sentences."""

from typing import Literal

import numpy as np
from numpy.typing import NDArray

from typolearn import draws
from typolearn.corpus.schema import SPLITS
from typolearn.errors import InputError

TRAIN, VALIDATION, TEST = range(3)
UNKNOWN = -1
Method = Literal["files", "document", "sentence"]


def assign(
    given: NDArray[np.int8], documents: NDArray[np.int64], shares: tuple[float, float], seed: int
) -> tuple[NDArray[np.int8], Method]:
    """Each sentence's place in `SPLITS`, from the split that its file names and its document.

    A held-out split that no file names is taken out of the training sentences. Without any of
    those, as in a treebank that has only a test file, the names say nothing and all is pooled.
    """
    split = np.where(given == UNKNOWN, TRAIN, given).astype(np.int8)
    if not (split == TRAIN).any():
        split[:] = TRAIN
    wanted = {
        part: max(1, round(share * len(split)))
        for part, share in zip((VALIDATION, TEST), shares, strict=True)
        if not (split == part).any()
    }
    if not wanted:
        return split, "files"
    ways: dict[Method, NDArray[np.int64]] = {
        "document": documents,
        "sentence": np.arange(len(split)),
    }
    for method, whole in ways.items():
        if (carved := _carve(split, whole, wanted, seed)) is not None:
            return carved, "sentence" if len(np.unique(whole)) == len(whole) else method
    missing = " and ".join(SPLITS[part] for part in wanted)
    raise InputError(f"{len(split)} sentences are left, too few to hold out {missing} sentences")


def units(documents: NDArray[np.uint64]) -> NDArray[np.int64]:
    """Number documents by where they begin, so that renaming a file does not change the split.

    A sentence of no known document, marked 0, stands alone.
    """
    _, first, document_of = np.unique(documents, return_index=True, return_inverse=True)
    return np.where(documents == 0, np.arange(len(documents)), first[document_of])


def repeated(keys: NDArray[np.uint64], split: NDArray[np.int8]) -> int:
    """How many held-out sentences also occur in another split."""
    return sum(
        int(np.isin(keys[split == part], keys[split != part]).sum()) for part in (VALIDATION, TEST)
    )


def _carve(
    split: NDArray[np.int8], units: NDArray[np.int64], wanted: dict[int, int], seed: int
) -> NDArray[np.int8] | None:
    """Take units in a random order, passing over those that would overshoot by half."""
    pool = np.flatnonzero(split == TRAIN)
    _, unit_of, sizes = np.unique(units[pool], return_inverse=True, return_counts=True)
    fate = np.full(len(sizes), TRAIN, dtype=np.int8)
    order = np.argsort(draws.key("split", seed, np.arange(len(sizes))))
    for part, target in wanted.items():
        held = 0
        for unit in order[fate[order] == TRAIN]:
            if held + sizes[unit] <= 1.5 * target:
                fate[unit] = part
                held += sizes[unit]
            if held >= target:
                break
        if 2 * held < target:
            return None
    carved = split.copy()
    carved[pool] = fate[unit_of]
    return carved if (fate == TRAIN).any() else None
