"""What the families read off a batch's words: heads, relations and features as flat arrays."""

from collections.abc import Callable, Iterable
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from typolearn.corpus import lookup, preparation, schema, spans
from typolearn.corpus.constituents import Indices
from typolearn.errors import InputError

Mask = NDArray[np.bool_]

ENOUGH_TO_TELL = 100
"""So many sentences without what a language changes mean that the corpus does not annotate it."""
_MOST_SEARCHED = 50_000


def require(name: str, batch: pa.Table, *columns: str) -> None:
    if not all(schema.has(batch, column) for column in columns):
        origin = batch["file"][0].as_py() or "the parser's output"
        raise InputError(
            f"{origin}: {name} needs dependency trees (CoNLL-U) with {', '.join(columns)}"
        )


def requiring(
    name: str, training: Iterable[pa.Table], find: Callable[[pa.Table], NDArray], what: str
) -> Iterable[pa.Table]:
    """The same batches, if `find` finds something. Else the language would equal its control."""
    batches, seen = iter(training), list[pa.Table]()
    for batch in batches:
        seen.append(batch)
        if find(batch).any():
            return chain(seen, batches)
        if sum(map(len, seen)) > _MOST_SEARCHED:
            break
    if sum(map(len, seen)) >= ENOUGH_TO_TELL:
        raise InputError(f"{seen[0]['file'][0]}: {name} has nothing to change: found no {what}")
    return seen


class Words:
    """A batch's words, numbered end to end. An answer is a mask with an entry for each."""

    def __init__(self, batch: pa.Table, language: str = "this language") -> None:
        self.batch, self.language = batch, language
        self.bounds = schema.offsets(batch)
        self.place = np.arange(self.bounds[-1])
        self._columns: dict[str, tuple[pa.Array, Indices]] = {}

    @cached_property
    def head(self) -> Indices:
        """-1 for a root."""
        require(self.language, self.batch, "heads", "relations")
        own = schema.numbers(schema.flat(self.batch, "heads"))
        return np.where(own > 0, np.repeat(self.bounds[:-1], np.diff(self.bounds)) + own - 1, -1)

    @cached_property
    def precedes_head(self) -> Mask:
        return self.place < self.head

    def related(self, *names: str) -> Mask:
        """With one of these relations, or with a subtype of one."""
        prefixes = tuple(f"{name}:" for name in names)
        return self.classified("relations", lambda own: f"{own}:".startswith(prefixes))

    def tagged(self, *tags: str) -> Mask:
        return self.among("upos", tags)

    def spelt(self, *forms: str) -> Mask:
        return self.among("words", forms)

    def featured(self, name: str, *values: str) -> Mask:
        """With one of these values of a feature, as `PronType=Int,Rel` has two."""

        def test(features: str) -> bool:
            own = f"|{features}".partition(f"|{name}=")[2].partition("|")[0]
            return not set(values).isdisjoint(own.split(","))

        return self.classified("features", test)

    def governing(self, dependents: Mask) -> Mask:
        return governing(self.head, dependents)

    def under(self, heads: Mask) -> Mask:
        return under(self.head, heads)

    def among(self, column: str, values: Iterable[str]) -> Mask:
        distinct, which = self._encoded(column)
        return lookup.among(distinct, values).take(which)

    def classified(self, column: str, answer: Callable[[str], int]) -> NDArray[Any]:
        """`answer` is asked once for each distinct value."""
        distinct, which = self._encoded(column)
        return np.array([answer(each) for each in distinct.to_pylist()] or [False]).take(which)

    def lemmatized(self, which: Indices) -> pa.Array:
        """The words, with the lowercased lemma in place of these."""
        distinct, own = spans.encoded(schema.flat(self.batch, "lemmas").take(spans.numeric(which)))
        lemmas = [preparation.lowercase(lemma) for lemma in distinct.to_pylist()]
        at = np.full(len(self.place), len(lemmas))
        at[which] = own
        known = spans.strings([*(None if lemma == "_" else lemma for lemma in lemmas), None])
        return pc.coalesce(known.take(spans.numeric(at)), schema.flat(self.batch, "words"))

    def _encoded(self, column: str) -> tuple[pa.Array, Indices]:
        """The distinct values, and which each word has. A column that is missing has one, empty."""
        if not schema.has(self.batch, column):
            return spans.strings([""]), 0 * self.place
        if column not in self._columns:
            self._columns[column] = spans.encoded(schema.flat(self.batch, column))
        return self._columns[column]


def governing(head: Indices, dependents: Mask) -> Mask:
    """Words that have one of these dependents."""
    found = np.zeros(len(head) + 1, dtype=bool)
    found[head[dependents]] = True
    return found[:-1]


def under(head: Indices, heads: Mask) -> Mask:
    """Words whose head is one of these."""
    return np.append(heads, False).take(head)
