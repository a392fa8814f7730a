"""Type ratios: the share of a vocabulary that is used as function words, and as content words."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from typolearn.corpus import schema, spans
from typolearn.measures.arcs import CONTENT_TAGS, FUNCTION_TAGS, Arcs


@dataclass(frozen=True)
class Vocabulary:
    """Distinct lowercased forms, and in two rows their counts as function and as content words."""

    forms: pa.Array = field(default_factory=lambda: spans.strings([]))
    counts: NDArray[np.float64] = field(default_factory=lambda: np.zeros((2, 0)))

    @classmethod
    def of(cls, arcs: Arcs) -> "Vocabulary":
        uses = [arcs.tagged(*FUNCTION_TAGS), arcs.tagged(*CONTENT_TAGS)]
        cased = cls._summed(schema.flat(arcs.batch, "words"), uses)
        return cls._summed(spans.lowercased(cased.forms), cased.counts)

    def __add__(self, other: "Vocabulary") -> "Vocabulary":
        if not len(self.forms):
            return other
        forms = pa.concat_arrays([self.forms, other.forms])
        return self._summed(forms, np.hstack([self.counts, other.counts]))

    @classmethod
    def _summed(cls, forms: pa.Array, counts: Iterable[NDArray]) -> "Vocabulary":
        encoded = forms.dictionary_encode()
        codes = schema.numbers(encoded.indices)
        return cls(encoded.dictionary, np.array([np.bincount(codes, row) for row in counts]))

    @property
    def types(self) -> int:
        return int(np.count_nonzero(self.counts.sum(axis=0)))

    def ratios(self, size: int | None = None) -> tuple[float, float]:
        """The function and the content words' types, over the types of both. They can sum past 1.

        With `size`, types are averaged over all subsamples of that many words, which is exact
        where drawing a few is not (rarefaction: Hurlbert 1971). NaN if there are fewer words.
        """
        both = self.counts.sum(axis=0)
        words = int(both.sum())
        size = size or words
        if not 0 < size <= words:
            return np.nan, np.nan
        function, content, either = (_expected_types(n, words, size) for n in (*self.counts, both))
        return function / either, content / either


def _expected_types(counts: NDArray[np.float64], words: int, size: int) -> float:
    """A form with c tokens is missed if each in turn falls among the words left out."""
    taken = np.arange(counts.max())
    missed = np.append(1, np.cumprod(np.maximum(words - size - taken, 0) / (words - taken)))
    return float((1 - missed[counts.astype(np.int64)]).sum())
