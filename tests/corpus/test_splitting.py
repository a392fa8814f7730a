import numpy as np
import pytest

from typolearn.corpus import splitting
from typolearn.corpus.splitting import TEST, TRAIN, UNKNOWN, VALIDATION
from typolearn.errors import InputError

DOCUMENTS = np.repeat(np.arange(100), 10)


def assign(given, documents=DOCUMENTS, seed=0):
    given = np.broadcast_to(given, len(documents)).astype(np.int8)
    return splitting.assign(given, documents, (0.1, 0.05), seed)


def test_given_files_are_honoured():
    given = np.arange(1000) % 3
    split, method = assign(given)
    assert (split.tolist(), method) == (given.tolist(), "files")


@pytest.mark.parametrize("given", [UNKNOWN, TRAIN, TEST])
def test_documents_stay_whole(given):
    split, method = assign(given)
    assert method == "document"
    assert np.bincount(split).tolist() == [850, 100, 50]
    assert (split.reshape(100, 10) == split[::10, None]).all()


def test_the_seed_decides():
    first, again, other = (assign(UNKNOWN, seed=seed)[0].tolist() for seed in (1, 1, 2))
    assert first == again != other


def test_a_missing_split_comes_out_of_training():
    given = np.where(np.arange(1000) < 800, TRAIN, TEST)
    split, _ = assign(given)
    assert ((split == TEST) == (given == TEST)).all()
    assert (split == VALIDATION).sum() == 100


def test_a_few_long_documents_are_split_by_sentence():
    split, method = assign(UNKNOWN, np.repeat([0, 1], 500))
    assert (np.bincount(split).tolist(), method) == ([850, 100, 50], "sentence")


def test_too_few_sentences():
    with pytest.raises(InputError, match="2 sentences are left"):
        assign(UNKNOWN, np.arange(2))


def test_units_ignore_names():
    for names in ([9, 9, 0, 0, 4, 9], [1, 1, 0, 0, 7, 1]):
        assert splitting.units(np.array(names, dtype=np.uint64)).tolist() == [0, 0, 2, 3, 4, 0]


def test_repeated_sentences():
    keys = np.array([1, 2, 1, 3, 3, 4, 4], dtype=np.uint64)
    assert splitting.repeated(keys, np.array([0, 0, 1, 1, 2, 2, 2], dtype=np.int8)) == 3
