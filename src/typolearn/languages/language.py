"""What a language is: a map from sentences to source places and replacement forms.

Words, tags and heads of the new sentences are derived from that map here, and nowhere else.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from typolearn.corpus import schema, spans

Tables = dict[str, Any]
"""What a language learns from the training split. Plain JSON, so that it is saved with a run."""


@dataclass(frozen=True)
class Rewrite:
    """The new sentences of a batch, end to end. Each source word is used at most once."""

    offsets: NDArray[np.int64]
    source: NDArray[np.integer]  # each new word's place in its source sentence, from 0
    forms: pa.Array | None = None  # each new word's form; null keeps the source's


@dataclass(frozen=True, kw_only=True)
class Language(ABC):
    """A subclass's further fields are its options in a job file."""

    permutes: ClassVar[bool] = False
    """True if words only change places, which makes losses comparable between languages."""

    name: str
    seed: int = 0

    @property
    def reorders(self) -> bool:
        """Whether the distance from the original order means anything."""
        return self.permutes

    def anchored(self) -> "Language":
        """With absolute paths in its options, since a worker starts in another folder."""
        return self

    def inputs(self) -> list[str]:
        """Whatever it reads beside its options and the corpus, such as a file's text."""
        return []

    def fit(self, training: Iterable[pa.Table]) -> Tables:
        """Read the prepared training split, at most once."""
        return {}

    @abstractmethod
    def rewrite(self, batch: pa.Table, tables: Tables) -> Rewrite:
        """Say where each word of the new sentences comes from. The batch has been prepared."""

    def transform(self, batch: pa.Table, tables: Tables) -> pa.Table:
        """The batch in this language, with a further column `source`."""
        return apply(batch, self.rewrite(batch, tables))


def apply(batch: pa.Table, rewrite: Rewrite) -> pa.Table:
    """Carry every word's annotation to its new place."""
    bounds = schema.offsets(batch)
    taken = bounds[schema.sentence_of(rewrite.offsets)] + rewrite.source
    for column in schema.WORD_COLUMNS:
        if not schema.has(batch, column):
            values = None
        elif column == "heads":
            values = _moved_heads(batch, bounds, rewrite.offsets, taken)
        else:
            values = schema.flat(batch, column).take(spans.numeric(taken))
        if column == "words" and rewrite.forms is not None:
            values = pc.coalesce(rewrite.forms, values)
        field = batch.schema.field(column)
        moved = (
            pa.nulls(len(batch), field.type)
            if values is None
            else schema.nested(rewrite.offsets, values)
        )
        batch = batch.set_column(batch.schema.get_field_index(column), field, moved)
    if len(taken) < bounds[-1] and schema.has(batch, "heads") and schema.has(batch, "relations"):
        batch = _name_new_roots(batch, rewrite.offsets)
    source = schema.nested(rewrite.offsets, rewrite.source.astype(np.int32))
    return batch.select(schema.SCHEMA.names).append_column("source", source)


def _moved_heads(
    batch: pa.Table,
    bounds: NDArray[np.int64],
    new_bounds: NDArray[np.int64],
    taken: NDArray[np.int64],
) -> NDArray[np.int32]:
    """A word whose head vanished hangs from its nearest remaining ancestor.

    If the root itself vanished, the first of its orphans takes its place over the others.
    """
    heads = schema.numbers(schema.flat(batch, "heads"))
    root = len(heads)
    above = np.append(np.where(heads, bounds[schema.sentence_of(bounds)] + heads - 1, root), root)
    new_id = np.full(root + 1, -1, dtype=np.int32)
    new_id[taken] = schema.places(new_bounds) + 1
    new_id[root] = 0
    while (lost := np.flatnonzero(new_id[above] < 0)).size:
        above[lost] = above[above[lost]]
    moved = new_id[above[taken]]
    orphans = np.flatnonzero((moved == 0) & (heads[taken] != 0))
    sentences = schema.sentence_of(new_bounds)[orphans]
    first = orphans[np.searchsorted(sentences, sentences)]
    moved[orphans] = np.where(orphans == first, 0, new_id[taken[first]])
    return moved


def _name_new_roots(batch: pa.Table, bounds: NDArray[np.int64]) -> pa.Table:
    is_root = pc.equal(schema.flat(batch, "heads"), 0)
    relations = schema.nested(bounds, pc.if_else(is_root, "root", schema.flat(batch, "relations")))
    return batch.set_column(batch.schema.get_field_index("relations"), "relations", relations)
