"""Words looked up in a short list. Unlike `spans.classified`, no Python runs per distinct word."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from typolearn.corpus import schema, spans


def places(words: pa.Array, known: Iterable[str]) -> NDArray[np.int32]:
    """Each word's place among those known, or -1."""
    found = pc.index_in(words, value_set=spans.strings(list(known)))
    return schema.numbers(pc.coalesce(found, spans.numeric(np.array([-1], dtype=np.int32))[0]))


def among(words: pa.Array, known: Iterable[str]) -> NDArray[np.bool_]:
    return places(words, known) >= 0
