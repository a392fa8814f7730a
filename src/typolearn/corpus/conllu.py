"""CoNLL-U to Arrow, a block of whole sentences at a time, and back."""

from collections.abc import Collection, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from typolearn.corpus import schema, spans
from typolearn.corpus.conllu_block import FIELDS, Lines, Words
from typolearn.corpus.source import Source
from typolearn.errors import InputError

BLOCK_BYTES = 1 << 21
LONGEST_SENTENCE_BYTES = 1 << 26


def read(
    source: Source, drops: schema.Drops, skip_bad: bool = False, columns: Collection[str] = FIELDS
) -> Iterator[pa.Table]:
    """Words are the lines with an integer ID: multi-word ranges and empty nodes are passed over.

    A sentence with `_` for all of its heads, relations or universal tags has null there. Of
    `FIELDS`, those not in `columns` are left null too, which saves time.
    """
    first_line = 1
    document: str | None = None
    for text in _blocks(source):
        lines = Lines.of(text)
        source.require_utf8(text, first_line)
        words = Words.of(lines)
        for line, problem in words.problems:
            drops.reject(f"{source.name}:{first_line + line}: {problem}", skip_bad)
        names, begins = [document], []
        for line, name in lines.documents():
            names.append(name or f"{source.name}:{first_line + line}")
            begins.append(line)
        if len(words.first_word_lines):
            within = np.searchsorted(begins, words.first_word_lines)
            yield schema.batch_of(
                file=spans.repeated(source.name, len(within)),
                line=spans.numeric(words.first_lines + first_line),
                document=spans.strings(names).take(spans.numeric(within)),
                **{name: words.column(name) for name in {"words", *columns}},
            )
        first_line, document = first_line + len(lines.starts), names[-1]


def write(batch: pa.Table) -> str:
    """The batch as CoNLL-U, with `_` for what it lacks. Batches can be written end to end."""
    bounds = schema.offsets(batch)
    sentence, place = schema.sentence_of(bounds), schema.places(bounds)
    blank, tab, space, newline = spans.strings(["_", "\t", " ", "\n"])
    fields = [spans.numeric(place + 1).cast(pa.string())]
    for name in FIELDS:
        column = batch[name].combine_chunks()
        present = schema.numbers(column.is_valid().cast(pa.int8()))[sentence]
        values = pa.concat_arrays([spans.strings([None]), column.flatten().cast(pa.string())])
        fields.append(pc.coalesce(values.take(spans.numeric(present.cumsum() * present)), blank))
    lines = spans.lists(bounds, pc.binary_join_element_wise(*fields, blank, blank, tab))
    parts, previous = [], None
    for document, text, body in zip(
        batch["document"].to_pylist(),
        pc.binary_join(batch["words"], space).to_pylist(),
        pc.binary_join(lines, newline).to_pylist(),
        strict=True,
    ):
        if document != previous:
            parts.append(f"# newdoc id = {document}\n" if document else "# newdoc\n")
        previous = document
        if body:
            parts.append(f"# text = {text}\n{body}\n\n")
    return "".join(parts)


def _blocks(source: Source) -> Iterator[bytes]:
    """Whole sentences, every line ending in a line feed alone."""
    with source.open() as stream:
        while text := stream.read(BLOCK_BYTES):
            rest = bytearray(stream.readline(LONGEST_SENTENCE_BYTES))
            while line := stream.readline(LONGEST_SENTENCE_BYTES):
                rest += line
                if len(rest) > LONGEST_SENTENCE_BYTES:
                    raise InputError(
                        f"{source.name}: no blank line in {LONGEST_SENTENCE_BYTES >> 20} MB; "
                        "CoNLL-U has one after each sentence"
                    )
                if line.isspace():
                    break
            text += rest
            if b"\r" in text:
                text = text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
            yield text if text.endswith(b"\n") else text + b"\n"
