"""A tokenized split in memory, and the items (sentences or blocks) that a step draws from it."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from typolearn.corpus import schema
from typolearn.learners.tokenizer import END


@dataclass(frozen=True)
class Text:
    """Sentences end to end, with an end token before each and after the last."""

    stream: NDArray[np.int32]
    origin: NDArray[np.int32]
    starts: NDArray[np.int64]  # of each sentence's opening end token, and of the last one

    @classmethod
    def of(cls, encoded: pa.Table) -> "Text":
        """From rows made by `tokenizer.encode`."""
        bounds = schema.offsets(encoded, "tokens")
        stream, origin = (
            np.insert(schema.numbers(schema.flat(encoded, column)), bounds, END)
            for column in ("tokens", "origin")
        )
        return cls(stream, origin, bounds + np.arange(len(bounds)))

    @property
    def sentences(self) -> int:
        return len(self.starts) - 1

    @property
    def tokens(self) -> int:
        return len(self.stream) - len(self.starts)

    def cuts(self, block: int | None) -> NDArray[np.int64]:
        """Item i runs from `cuts[i]` to `cuts[i + 1]`, so each token is predicted exactly once."""
        last = len(self.stream) - 1
        return self.starts if block is None else np.append(np.arange(0, last, block), last)


@dataclass(frozen=True)
class Splits:
    train: Text
    validation: Text
    test: Text
