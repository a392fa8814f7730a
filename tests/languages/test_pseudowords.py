import re
import unicodedata
from collections import Counter

import pytest

from typolearn.corpus import files, reading, schema
from typolearn.errors import InputError
from typolearn.languages import inventory, pseudowords


def census(path):
    batches = (b for source in files.find([path]) for b in reading.read(source, schema.Drops()))
    return inventory.Census.of(batches)


def test_english_ones_are_like_their_sources(data):
    corpus = Counter(word.lower() for word in census(data("ewt")).words.elements())
    made = pseudowords.make(list(inventory.read(inventory.PAPER)), corpus, 10, seed=0)
    pairs = [(source, word) for source, words in made.items() for word in words]
    assert all(abs(len(source) - len(word)) <= 2 for source, word in pairs)
    assert all(len(source) == len(word) for source, word in pairs if len(source) > 2)

    def syllables(word):
        return max(len(re.findall("[aeiouy]+", word.removeprefix("y"))), 1)

    assert sum(syllables(source) == syllables(word) for source, word in pairs) > 0.98 * len(pairs)

    # Pronounceable: the runs of consonants at their edges are found there in a dictionary.
    lines = (data("cmudict") / "cmudict.dict").read_text(encoding="utf-8").splitlines()
    edges = [re.split("[aeiouy]", line.split()[0]) for line in lines]
    onsets, codas = ({runs[end] for runs in edges if len(runs) > 1} for end in (0, -1))
    edges = [re.split("[aeiouy]", word) for _, word in pairs]
    assert all(len(runs) > 1 for runs in edges)
    assert sum(runs[0] in onsets and runs[-1] in codas for runs in edges) > 0.98 * len(pairs)


@pytest.mark.parametrize(
    "treebank",
    ["Chinese-GSD", "Japanese-GSD", "Arabic-PUD", "Russian-GSD", "Hindi-PUD", "Korean-Kaist"],
)
def test_any_script(treebank, data):
    counted = census(data("ud") / f"UD_{treebank}")
    sources = [form for form in counted.induce(10) if form[0].isalpha()]
    made = pseudowords.make(sources, counted.words, 10, seed=0)
    words = [word for source in sources for word in made[source]]
    assert len(set(words)) == 10 * len(sources) > 0
    assert not set(words) & set(counted.words)
    for source in sources:
        for word in made[source]:
            assert unicodedata.name(word[0])[:3] == unicodedata.name(source[0])[:3]
            assert len(word) <= len(source) + 3


def test_a_symbol_gets_words_in_the_commonest_script():
    made = pseudowords.make(["&"], {"кот": 3, "дым": 2, "лес": 1, "&": 9}, 10, seed=0)
    assert all(re.fullmatch("[кдл][оые][тмс]", word) for word in made["&"])


@pytest.mark.parametrize("corpus", [{"&": 1}, {"a": 1}])
def test_a_corpus_with_nothing_to_build_from(corpus):
    with pytest.raises(InputError, match="too few words"):
        pseudowords.make(list(corpus), corpus, 10, seed=0)
