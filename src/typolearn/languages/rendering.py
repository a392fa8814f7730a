"""Treebanks through a language to text, JSON Lines or CoNLL-U, a batch at a time."""

import json
from collections.abc import Iterator, Sequence
from itertools import chain

import pyarrow as pa
import pyarrow.compute as pc

from typolearn.corpus import conllu, reading, schema, spans
from typolearn.corpus.schema import Drops
from typolearn.corpus.source import Source
from typolearn.languages import catalog
from typolearn.languages.language import Language, apply
from typolearn.measures import distance

SMALL_BYTES = 1 << 25


def transformed(
    sources: Sequence[Source], language: Language, drops: Drops, skip_bad: bool = False
) -> Iterator[pa.Table]:
    """In input order. A language with tables fits them on the training files, or else on all."""
    prepare = catalog.preparation(language)

    def read(some: Sequence[Source], counted: Drops) -> Iterator[pa.Table]:
        batches = chain.from_iterable(reading.read(source, counted, skip_bad) for source in some)
        return filter(len, (prepare(batch, counted) for batch in reading.regrouped(batches)))

    training = [source for source in sources if source.split == "train"] or sources
    if len(training) == len(sources) and sum(source.size for source in sources) < SMALL_BYTES:
        held = list(read(sources, drops))  # so as to read them only once
        tables, batches = language.fit(held), iter(held)
    else:
        tables, batches = language.fit(read(training, Drops())), read(sources, drops)
    for batch in batches:
        yield apply(batch, language.rewrite(batch, tables))


def text(batch: pa.Table) -> str:
    lines = pc.binary_join(batch["words"], spans.strings([" "])[0])
    return "\n".join(lines.to_pylist()) + "\n"


def json_lines(batch: pa.Table, reorders: bool) -> str:
    columns = {name: batch[name].to_pylist() for name in ("words", "source")}
    if reorders:
        both = distance.distances(
            schema.offsets(batch), schema.numbers(schema.flat(batch, "source"))
        )
        columns |= {"d1": both[0].tolist(), "d2": both[1].tolist()}
    rows = (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))
    encode = json.JSONEncoder(ensure_ascii=False).encode
    return "".join(f"{encode(row)}\n" for row in rows)


def render(batch: pa.Table, form: str, language: Language) -> str:
    if form == "jsonl":
        return json_lines(batch, language.reorders)
    return conllu.write(batch) if form == "conllu" else text(batch)
