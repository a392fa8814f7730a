from functools import cache

import pyarrow as pa
import pytest

from typolearn.corpus import files, preparation, reading, schema


@pytest.fixture(scope="session")
def prepared(data):
    """`prepared("gum", "const")` is that folder in one batch, ready for the word orders."""

    @cache
    def load(name, folder, keep_all=False):
        drops, sources = schema.Drops(), files.find([str(data(name) / folder)])
        batches = [batch for source in sources for batch in reading.read(source, drops, True)]
        return preparation.prepare(pa.concat_tables(batches).combine_chunks(), drops, keep_all)

    return load
