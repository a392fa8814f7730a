"""A batch's dependency trees as flat arrays, for the measures that count arcs."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from typolearn.corpus import schema, spans

FUNCTION_TAGS = ("ADP", "AUX", "CCONJ", "DET", "PART", "PRON", "SCONJ")
CONTENT_TAGS = ("ADJ", "ADV", "INTJ", "NOUN", "NUM", "PROPN", "VERB")
TAGS = (*FUNCTION_TAGS, *CONTENT_TAGS, "PUNCT")
_NUMBERS = {tag: number for number, tag in enumerate(TAGS)}


@dataclass(frozen=True)
class Arcs:
    """One value per word, all sentences end to end."""

    batch: pa.Table  # the sentences that have heads and universal tags
    sentence: NDArray[np.int64]
    head: NDArray[np.int64]  # as an index into these arrays; -1 for a root
    tag: NDArray[np.int64]  # as an index into TAGS, or `len(TAGS)` for any other

    @classmethod
    def of(cls, batch: pa.Table) -> "Arcs":
        if not (schema.has(batch, "heads") and schema.has(batch, "upos")):
            batch = batch.filter(pc.and_(batch["heads"].is_valid(), batch["upos"].is_valid()))
        if not len(batch):
            return cls(batch, *np.zeros((3, 0), dtype=np.int64))
        bounds = schema.offsets(batch)
        sentence, heads = schema.sentence_of(bounds), schema.numbers(schema.flat(batch, "heads"))
        head = np.where(heads > 0, bounds.take(sentence) + heads - 1, -1)
        tag = spans.classified(schema.flat(batch, "upos"), lambda t: _NUMBERS.get(t, len(TAGS)))
        return cls(batch, sentence, head, tag)

    def tagged(self, *tags: str) -> NDArray[np.bool_]:
        return np.array([tag in tags for tag in (*TAGS, "")]).take(self.tag)

    def under(self, heads: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """The words whose head is one of these."""
        return np.append(heads, False)[self.head]
