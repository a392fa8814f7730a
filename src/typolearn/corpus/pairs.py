"""Minimal pairs: a table of good and bad sentences, and the same with their parses."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import ArrayLike

from typolearn.corpus import schema
from typolearn.errors import InputError

SCHEMA = pa.schema(
    {
        "paradigm": pa.string(),
        "phenomenon": pa.string(),  # a group of paradigms; the paradigm itself where none is given
        "id": pa.string(),  # unique within the paradigm
        "good": pa.string(),
        "bad": pa.string(),
        "left_out": pa.bool_(),  # in a paradigm that the function-word study does not use
    }
)
_FORMAT = {b"typolearn": b"parsed pairs 1"}
_SIDES = ("good", "bad")


def table_of(**columns: Any) -> pa.Table:
    """Pairs from Arrow arrays or Python lists. `paradigm`, `good` and `bad` are enough."""
    rows = len(columns["good"])
    defaults = {
        "phenomenon": columns["paradigm"],
        "id": [str(row) for row in range(rows)],
        "left_out": [False] * rows,
    }
    return pa.table(defaults | columns, schema=SCHEMA)


@dataclass(frozen=True)
class ParsedPairs:
    """Row i of `good` and of `bad`, both in the sentence schema, belongs to row i of `pairs`."""

    pairs: pa.Table
    good: pa.Table
    bad: pa.Table

    def __post_init__(self) -> None:
        if not len(self.pairs) == len(self.good) == len(self.bad):
            raise ValueError("every pair needs one good and one bad sentence")

    def __len__(self) -> int:
        return len(self.pairs)

    def take(self, rows: ArrayLike) -> "ParsedPairs":
        indices = pa.array(rows, pa.int64())
        return ParsedPairs(*(part.take(indices) for part in (self.pairs, self.good, self.bad)))

    @staticmethod
    def concat(parts: Iterable["ParsedPairs"]) -> "ParsedPairs":
        return ParsedPairs.from_table(pa.concat_tables(part.to_table() for part in parts))

    def to_table(self) -> pa.Table:
        """One table that can be cut anywhere, with columns such as `good_words` and `bad_heads`."""
        columns = {name: self.pairs[name] for name in SCHEMA.names}
        for side, batch in zip(_SIDES, (self.good, self.bad), strict=True):
            columns |= {f"{side}_{name}": batch[name] for name in schema.SCHEMA.names}
        return pa.table(columns, metadata=_FORMAT)

    @staticmethod
    def from_table(table: pa.Table) -> "ParsedPairs":
        good, bad = (
            schema.batch_of(**{name: table[f"{side}_{name}"] for name in schema.SCHEMA.names})
            for side in _SIDES
        )
        return ParsedPairs(table_of(**{name: table[name] for name in SCHEMA.names}), good, bad)

    def save(self, file: str | Path | BinaryIO) -> None:
        """Write one Parquet file."""
        pq.write_table(self.to_table(), file, compression="zstd")

    @staticmethod
    def load(file: str | Path | BinaryIO) -> "ParsedPairs":
        try:
            with pq.ParquetFile(file) as parquet:
                table = parquet.read()
        except pa.ArrowInvalid as error:
            raise InputError(f"{file}: not a Parquet file of parsed pairs") from error
        if (table.schema.metadata or {}).get(b"typolearn") != _FORMAT[b"typolearn"]:
            raise InputError(f"{file}: not parsed pairs, or written by another version")
        return ParsedPairs.from_table(table)
