"""Lines of text, and rows of JSON Lines, CSV, TSV or Parquet, each with its line number."""

import csv
import io
import json
import shutil
import tempfile
from collections.abc import Collection, Iterator
from contextlib import ExitStack
from itertools import chain
from pathlib import Path, PurePath
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from typolearn.corpus.source import Source
from typolearn.errors import InputError

JSON_LINES = (".jsonl", ".ndjson", ".json")
TABLES = (".csv", ".tsv")
PARQUET = (".parquet",)

Records = Iterator[tuple[int, dict[str, Any]]]


def extension(source: Source) -> str:
    return PurePath(source.plain_name).suffix.lower()


def lines(source: Source) -> Iterator[str]:
    try:
        with io.TextIOWrapper(source.open(), encoding="utf-8-sig") as stream:
            yield from stream
    except UnicodeDecodeError as error:
        raise InputError(f"{source.name}: is not UTF-8 text; save it as UTF-8") from error


def read(source: Source, wanted: Collection[str]) -> Records:
    """Field names come in lower case. Only `wanted` ones are sure to have their values."""
    if extension(source) in PARQUET:
        rows = _parquet(source, wanted)
    elif extension(source) in JSON_LINES:
        rows = _json_lines(source)
    else:
        rows = _table(source)
    for line, row in rows:
        yield line, {name.strip().lower(): value for name, value in row.items()}


def _json_lines(source: Source) -> Records:
    for number, line in enumerate(lines(source), 1):
        if line.strip():
            try:
                row = json.loads(line)
            except (json.JSONDecodeError, RecursionError):
                row = None
            if not isinstance(row, dict):
                raise InputError(f"{source.name}:{number}: JSON Lines has one {{object}} a line")
            yield number, row


def _table(source: Source) -> Records:
    text = enumerate(lines(source), 1)
    top, header = next(((number, line) for number, line in text if line.strip(" ,;\t\n")), (0, ""))
    rows = csv.reader(
        chain([header], (line for _, line in text)),
        delimiter=max("\t,;", key=header.count),
        skipinitialspace=True,
        strict=True,
    )
    try:
        names = next(rows, [])
        for row in rows:
            if any(cell.strip() for cell in row[len(names) :]):
                raise csv.Error(f"{len(row)} cells under {len(names)} column names")
            if any(cell.strip() for cell in row):
                cells = chain(row, [""] * len(names))
                yield top + rows.line_num - 1, dict(zip(names, cells, strict=False))
    except csv.Error as error:
        raise InputError(
            f"{source.name}:{top + rows.line_num - 1}: {error}. Put a cell that holds a "
            "separator or a quote in quotes, and double the quotes inside it."
        ) from error


def _parquet(source: Source, wanted: Collection[str]) -> Records:
    with ExitStack() as opened:
        if source.member is None and source.plain_name == Path(source.name).name:
            file: Any = source.path
        else:  # Parquet is read from its end, which a decompressor cannot do
            file = opened.enter_context(tempfile.TemporaryFile())
            shutil.copyfileobj(opened.enter_context(source.open()), file)
        try:
            parquet = opened.enter_context(pq.ParquetFile(file))
            blank = dict.fromkeys(parquet.schema_arrow.names)
            columns = [name for name in blank if name.strip().lower() in wanted] or None
            batches = parquet.iter_batches(256, columns=columns)
            rows = (blank | row for batch in batches for row in batch.to_pylist())
            yield from enumerate(rows, 1)
        except (pa.ArrowException, OSError) as error:
            raise InputError(f"{source.name}: cannot be read as Parquet: {error}") from error
