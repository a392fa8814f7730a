"""Arrow arrays cut straight from bytes and numpy arrays.

`pyarrow.array` imports pandas whatever it is given, which takes longer than reading a small file.
"""

import unicodedata
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Indices = NDArray[np.integer]


def numeric(values: NDArray[Any]) -> pa.Array:
    values = np.ascontiguousarray(values)
    kind = pa.from_numpy_dtype(values.dtype)
    stored = np.packbits(values, bitorder="little") if values.dtype == bool else values
    return pa.Array.from_buffers(kind, len(values), [None, pa.py_buffer(stored)])


def cut(text: bytes, starts: Indices, ends: Indices) -> pa.Array:
    """The strings `text[start:end]`, which must be valid UTF-8, in order and not overlapping."""
    edges = np.zeros(2 * len(starts) + 1, dtype=np.int32)
    edges[1::2], edges[2::2] = starts, ends
    buffers = [None, pa.py_buffer(edges), pa.py_buffer(text)]
    with_gaps = pa.Array.from_buffers(pa.string(), len(edges) - 1, buffers)
    return with_gaps.take(numeric(np.arange(1, len(edges), 2, dtype=np.int32)))


def strings(texts: Sequence[str | None]) -> pa.Array:
    encoded = [(text or "").encode() for text in texts]
    edges = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
    present = _bitmap(np.array([text is not None for text in texts], dtype=bool))
    buffers = [present, pa.py_buffer(edges), pa.py_buffer(b"".join(encoded))]
    return pa.Array.from_buffers(pa.string(), len(texts), buffers)


def repeated(text: str | None, times: int) -> pa.Array:
    return strings([text]).take(numeric(np.zeros(times, dtype=np.int32)))


def lists(bounds: Indices, values: pa.Array, present: NDArray[np.bool_] | None = None) -> pa.Array:
    """Row i is `values[bounds[i]:bounds[i + 1]]`, or null where it is not `present`."""
    buffers = [None if present is None else _bitmap(present), pa.py_buffer(bounds.astype(np.int32))]
    return pa.Array.from_buffers(pa.list_(values.type), len(bounds) - 1, buffers, children=[values])


def composed(texts: pa.Array) -> pa.Array:
    """In Unicode's NFC. Strings that are so end to end, as nearly all are, are so one by one."""
    joined = texts.buffers()[2].to_pybytes()
    if joined.isascii() or unicodedata.is_normalized("NFC", joined.decode()):
        return texts
    encoded = texts.dictionary_encode()
    distinct = [unicodedata.normalize("NFC", text) for text in encoded.dictionary.to_pylist()]
    return strings(distinct).take(encoded.indices)


def lowercased(texts: pa.Array) -> pa.Array:
    """As `str.lower` does it, for strings of one line. Arrow's way differs for `İ` and `Σ`."""
    joined = pc.binary_join(lists(np.array([0, len(texts)]), texts), strings(["\n"])[0])
    text = (joined[0].as_py() + "\n").lower().encode()
    ends = np.flatnonzero(np.frombuffer(text, dtype=np.uint8) == ord("\n"))[: len(texts)]
    return cut(text, np.append(0, ends + 1)[:-1], ends)


def encoded(texts: pa.Array) -> tuple[pa.Array, NDArray[np.intp]]:
    """The distinct strings, and which of them each is."""
    found = texts.dictionary_encode()
    return found.dictionary, np.from_dlpack(found.indices).astype(np.intp)


def classified(texts: pa.Array, number: Callable[[str], int]) -> NDArray[np.int64]:
    """`number(text)` for each string, called once for each distinct one."""
    distinct, which = encoded(texts)
    return np.array([number(text) for text in distinct.to_pylist()], dtype=np.int64).take(which)


def _bitmap(flags: NDArray[np.bool_]) -> pa.Buffer | None:
    return None if flags.all() else pa.py_buffer(np.packbits(flags, bitorder="little"))
