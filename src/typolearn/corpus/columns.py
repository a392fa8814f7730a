"""CoNLL-2012's columns, in which OntoNotes is passed around: a word, tag and parse bit a line."""

import io
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from typolearn.corpus import brackets, schema, spans
from typolearn.corpus.source import Source
from typolearn.errors import InputError

SENTENCES_AT_ONCE = 5000
_ESCAPES = str.maketrans({"(": "-LRB-", ")": "-RRB-"})
# OntoNotes marks the punctuation of speech with a slash.
_SPOKEN = {"/.": ".", "/?": "?", "/-": "-"}


class _Tree(NamedTuple):
    line: int
    document: str
    text: str


def read(source: Source, drops: schema.Drops, skip_bad: bool = False) -> Iterator[pa.Table]:
    """The parse bits are put together as brackets. The first column names the document."""
    with io.TextIOWrapper(source.open(), encoding="utf-8-sig") as lines:
        trees = _trees(lines, source.name, drops, skip_bad)
        try:
            while some := list(islice(trees, SENTENCES_AT_ONCE)):
                yield _batch(some, source.name, drops, skip_bad)
        except UnicodeDecodeError:
            raise InputError(f"{source.name}: is not UTF-8; save the file as UTF-8") from None


def _trees(lines: Iterable[str], name: str, drops: schema.Drops, skip_bad: bool) -> Iterator[_Tree]:
    for first, rows in _sentences(lines):
        if bad := [n for n, row in enumerate(rows) if len(row) < 6 or row[5].count("*") != 1]:
            problem = "needs a word, a tag and a parse bit with one `*` in columns 4 to 6"
            drops.reject(f"{name}:{first + bad[0]}: {problem}", skip_bad)
        else:
            bits = (
                bit.replace("*", f"({tag} {_SPOKEN.get(word, word).translate(_ESCAPES)})")
                for _, _, _, word, tag, bit, *_ in rows
            )
            yield _Tree(first, rows[0][0], "\n".join(bits))


def _sentences(lines: Iterable[str]) -> Iterator[tuple[int, list[list[str]]]]:
    first, rows = 0, list[list[str]]()
    for number, line in enumerate(lines, 1):
        if line.strip() and not line.startswith("#"):
            first = first if rows else number
            rows.append(line.split(maxsplit=6))
        elif rows:
            yield first, rows
            rows = []
    if rows:
        yield first, rows


def _batch(trees: list[_Tree], name: str, drops: schema.Drops, skip_bad: bool) -> pa.Table:
    """Each tree keeps its lines, so that the bracket reader's messages name the right ones."""
    parts, line = [], trees[0].line
    for tree in trees:
        parts += ["\n" * (tree.line - line), "( ", tree.text, " )"]
        line = tree.line + tree.text.count("\n")
    batch, _ = brackets.parse("".join(parts).encode(), True, name, trees[0].line, drops, skip_bad)
    lines = schema.numbers(batch["line"].combine_chunks())
    which = np.searchsorted([tree.line for tree in trees], lines, side="right") - 1
    documents = spans.strings([tree.document for tree in trees]).take(spans.numeric(which))
    return batch.set_column(batch.schema.get_field_index("document"), "document", documents)
