"""From sentence scores to minimal-pair accuracy, and the baselines that a model has to beat."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike, NDArray

from typolearn.errors import InputError
from typolearn.measures import scoring
from typolearn.measures.scoring import Tokens

SIDES = ("good", "bad")
By = Literal["sum", "mean"]


@dataclass(frozen=True)
class Accuracy:
    """Shares are means over paradigms, so that a large paradigm does not outweigh a small one."""

    accuracy: float  # a tie counts half; NaN if the model's scores are
    ties: float
    pairs: int
    dropped: int  # pairs with a sentence that is empty or too long
    paradigms: pa.Table  # `paradigm`, `accuracy`, `ties` and `pairs`, sorted by name


def tokenize_pairs(model: Any, tokenizer: Any, pairs: pa.Table, separator: str = " ") -> Tokens:
    """All good sentences, then all bad ones: `good_words` where there are any, else `good`."""

    def both(suffix: str) -> list[Any] | None:
        if f"good{suffix}" not in pairs.column_names:
            return None
        return [value for side in SIDES for value in pairs[side + suffix].to_pylist()]

    sentences = both("_words") or both("") or []
    return scoring.tokenize(model, tokenizer, sentences, both("_function"), separator)


def with_scores(pairs: pa.Table, scores: pa.Table) -> pa.Table:
    """The pairs with `good_sum`, `good_mean`, `good_tokens` and the same for `bad`."""
    count = len(pairs)
    if len(scores) != 2 * count:
        raise ValueError(f"{len(scores)} scores cannot belong to {count} pairs")
    for start, side in zip((0, count), SIDES, strict=True):
        for name in scores.column_names:
            pairs = pairs.append_column(f"{side}_{name}", scores[name].slice(start, count))
    return pairs


def accuracy(scored: pa.Table, by: By = "sum") -> Accuracy:
    """How often the good sentence scores higher, in a table from `with_scores`."""
    kept = scored.select(["paradigm", f"good_{by}", f"bad_{by}"]).drop_null()
    if not len(kept):
        raise InputError("no pair is left to score: each was left out, empty or too long")
    good, bad = (kept[f"{side}_{by}"].to_numpy() for side in SIDES)
    credit = np.where(np.isnan(good + bad), np.nan, (good > bad) + (good == bad) / 2)
    names, paradigm = paradigms_of(kept["paradigm"])
    counts = np.bincount(paradigm)
    right, ties = (np.bincount(paradigm, values) / counts for values in (credit, good == bad))
    table = pa.table({"paradigm": names, "accuracy": right, "ties": ties, "pairs": counts})
    dropped = len(scored) - len(kept)
    return Accuracy(float(right.mean()), float(ties.mean()), len(kept), dropped, table)


def paradigms_of(column: Any) -> tuple[list[str], NDArray[np.int64]]:
    """The distinct names in order, and each row's place among them."""
    names, places = np.unique(np.asarray(column, dtype=object), return_inverse=True)
    return names.tolist(), places


def shorter_wins(tokens: Tokens) -> pa.Table:
    """Scores that prefer fewer tokens, as a summed log-probability does before any learning."""
    return scoring.summarise(tokens, np.full(len(tokens.ids), -1, np.float32))


def unigram(tokens: Tokens, counts: ArrayLike) -> pa.Table:
    """Scores of an add-one unigram model, from the training count of each id in the vocabulary."""
    smoothed = np.asarray(counts, np.float64) + 1
    values = np.log(smoothed / smoothed.sum()).astype(np.float32)
    return scoring.summarise(tokens, values[tokens.ids])
