import math

import numpy as np
import pyarrow as pa
import pytest

from typolearn.corpus import pairs
from typolearn.errors import InputError
from typolearn.measures import ablation, accuracy
from typolearn.measures.scoring import Tokens


def scored(paradigms, good, bad):
    blank = [""] * len(good)
    table = pairs.table_of(paradigm=list(paradigms), good=blank, bad=blank)
    return accuracy.with_scores(table, pa.table({"sum": pa.array(good + bad, pa.float64())}))


def tokens_of(*sentences):
    counts = np.array([len(ids) for ids in sentences])
    ids = np.concatenate([[0, *ids] for ids in sentences])
    words = np.concatenate([np.arange(-1, count) for count in counts])
    offsets = np.append(0, np.cumsum(counts + 1))
    return Tokens(offsets, ids, words, ids < 0, np.arange(len(counts)), counts, None)


def test_ties_count_half_and_paradigms_count_alike():
    result = accuracy.accuracy(scored("bbbba", [-1, -1, -1, -2, -3], [-2, -2, -2, -2, -1]))
    assert result.paradigms.to_pylist() == [
        {"paradigm": "a", "accuracy": 0, "ties": 0, "pairs": 1},
        {"paradigm": "b", "accuracy": 0.875, "ties": 0.25, "pairs": 4},
    ]
    assert (result.accuracy, result.ties, result.pairs) == (0.4375, 0.125, 5)


def test_a_dropped_sentence_drops_its_pair():
    result = accuracy.accuracy(scored("aab", [-1, None, -1], [-2, -1, None]))
    assert (result.accuracy, result.pairs, result.dropped) == (1, 1, 2)
    with pytest.raises(InputError, match="no pair is left"):
        accuracy.accuracy(scored("a", [None], [-1]))


def test_a_diverged_model_has_no_accuracy():
    assert math.isnan(accuracy.accuracy(scored("aa", [math.nan, -1], [-1, -2])).accuracy)


def test_baselines():
    tokens = tokens_of([1, 2, 3], [3, 1, 2], [1, 1])
    assert accuracy.shorter_wins(tokens)["sum"].to_pylist() == [-3, -3, -2]
    first, reordered, other = accuracy.unigram(tokens, [0, 4, 2, 0])["sum"].to_pylist()
    assert first == reordered == pytest.approx(math.log(0.5 * 0.3 * 0.1))
    assert other == pytest.approx(math.log(0.25))


def test_ablations_are_compared_on_the_same_pairs():
    intact = scored("aaa", [-1, -1, -3], [-2, -2, -2])
    deleted = scored("aaa", [-1, -2, None], [-2, -2, -2])
    table = ablation.compare(intact, deletion=deleted)
    assert table.select(["condition", "accuracy", "pairs", "change"]).to_pydict() == {
        "condition": ["intact", "deletion"],
        "accuracy": [1, 0.75],
        "pairs": [2, 2],
        "change": [0, -0.25],
    }
    with pytest.raises(ValueError, match="same pairs"):
        ablation.compare(intact, deletion=deleted.take([1, 0, 2]))
