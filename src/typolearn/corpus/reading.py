"""Read a treebank in any of the three formats."""

from collections.abc import Iterable, Iterator
from importlib import import_module

import pyarrow as pa

from typolearn.corpus import formats, schema, spans
from typolearn.corpus.schema import Drops
from typolearn.corpus.source import Source
from typolearn.errors import InputError

SENTENCES_AT_ONCE = 10_000


def read(source: Source, drops: Drops, skip_bad: bool = False) -> Iterator[pa.Table]:
    """Batches of a few megabytes, in the file's order, with the split that its name gives.

    A malformed sentence is an error with its file and line, or with `skip_bad` goes to `drops`.
    """
    format = formats.of(source)
    if format is None:
        raise InputError(
            f"{source.name}: is not a treebank in CoNLL-U, Penn brackets or CoNLL-2012 columns "
            "(UTF-8). For plain text, run `typolearn parse` first."
        )
    for batch in import_module(f"typolearn.corpus.{format}").read(source, drops, skip_bad):
        if source.split:
            split = spans.repeated(source.split, len(batch))
            batch = batch.set_column(batch.schema.get_field_index("split"), "split", split)
        yield batch


def regrouped(batches: Iterable[pa.Table]) -> Iterator[pa.Table]:
    """Small files joined into batches worth working on, but never two kinds of tree in one."""
    held: list[pa.Table] = []
    rows = 0
    for batch in filter(len, batches):
        if held and (
            rows >= SENTENCES_AT_ONCE
            or schema.has(batch, "node_labels") != schema.has(held[0], "node_labels")
        ):
            yield pa.concat_tables(held).combine_chunks()
            held, rows = [], 0
        held.append(batch)
        rows += len(batch)
    if held:
        yield pa.concat_tables(held).combine_chunks()
