"""Arrow files in the sentence schema, as `typolearn parse` writes them."""

from collections.abc import Iterator

import pyarrow as pa

from typolearn.corpus import schema
from typolearn.corpus.source import Source
from typolearn.errors import InputError

STAMP = {b"typolearn": b"sentences 1"}


def stamped(batch: pa.Table) -> pa.Table:
    return batch.replace_schema_metadata(STAMP)


def read(source: Source, drops: schema.Drops, skip_bad: bool = False) -> Iterator[pa.Table]:
    with source.open() as stream:
        try:
            batch = pa.ipc.open_file(stream.read()).read_all()
            batch.validate(full=True)
        except pa.ArrowInvalid as error:
            raise InputError(f"{source.name}: is not a whole Arrow file ({error})") from None
    if batch.schema.metadata != STAMP or not batch.schema.equals(schema.SCHEMA):
        raise InputError(f"{source.name}: was not written by this version of `typolearn parse`")
    yield batch.replace_schema_metadata()
