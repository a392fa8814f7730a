"""Treebanks through a language to text, JSON Lines or CoNLL-U, a batch at a time."""

import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

import pyarrow as pa
import pyarrow.compute as pc

from typolearn.corpus import conllu, reading, schema, spans
from typolearn.corpus.schema import Drops
from typolearn.corpus.source import Source
from typolearn.errors import InputError
from typolearn.languages import catalog, claims, coordinates
from typolearn.languages.language import Language, Passes, apply
from typolearn.measures import distance

SMALL_BYTES = 1 << 25
MOST_GENERATED = 100_000


def transformed(
    sources: Sequence[Source] | int, language: Language, drops: Drops, skip_bad: bool = False
) -> Iterator[pa.Table]:
    """In input order. A language with tables fits them on the training files, or else on all.

    A user's own is held to its claims. A number stands for so many built-in sentences.
    """
    prepare = catalog.preparation(language)

    def read(some: Sequence[Source], counted: Drops) -> Iterator[pa.Table]:
        batches = chain.from_iterable(reading.read(source, counted, skip_bad) for source in some)
        return filter(len, (prepare(batch, counted) for batch in reading.regrouped(batches)))

    def numbered(batches: Iterable[pa.Table]) -> Iterable[pa.Table]:
        return batches if language.deterministic else coordinates.with_copies(batches)

    batches: Iterable[pa.Table]
    if isinstance(sources, int):
        from typolearn.corpus import generator

        if not 1 <= sources <= MOST_GENERATED:
            raise InputError(f"the number of built-in sentences must be 1 to {MOST_GENERATED:,}")
        batches = list(filter(len, [prepare(generator.sentences(sources), drops)]))
        tables = language.fit(batches)
    else:
        training = [source for source in sources if source.split == "train"]
        is_told = not training or all(source.split for source in sources)
        is_held = is_told and sum(source.size for source in sources) < SMALL_BYTES
        prepared = list(read(sources, drops)) if is_held else read(sources, drops)

        def learnt_from() -> Iterable[pa.Table]:
            """A small corpus is read only once, if its rows tell which are for training."""
            if not is_held:
                return read(training or sources, Drops())
            return filter(len, map(_training_rows, prepared)) if training else prepared

        tables = language.fit(Passes(lambda: numbered(learnt_from())))
        batches = numbered(prepared)
    for batch in batches:
        if language.built_in:
            yield language.transform(batch, tables)
        else:
            yield apply(batch, claims.checked(language, tables, batch))


def _training_rows(batch: pa.Table) -> pa.Table:
    return batch.filter(pc.equal(batch["split"], spans.strings(["train"])[0]))


def notes(drops: Drops, kept: int) -> list[str]:
    dropped = ", ".join(f"{count:,} ({reason})" for reason, count in drops.counts.items())
    counted = f"Kept {kept:,} sentence{'s' * (kept != 1)}. Dropped: {dropped or 'none'}"
    return [*(f"Skipped {line}" for line in drops.malformed), counted]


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
