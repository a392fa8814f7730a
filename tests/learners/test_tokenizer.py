from collections import Counter

import pytest

from typolearn.corpus import files, reading, schema
from typolearn.errors import InputError
from typolearn.learners import tokenizer
from typolearn.learners.settings import TokenizerSettings

kinds = pytest.mark.parametrize("kind", ["unigram", "bpe"])


@pytest.fixture(scope="module")
def counts(data):
    [source] = files.find([data("ewt") / "en_ewt-ud-dev.conllu"])
    batches = reading.read(source, schema.Drops())
    return Counter(w.lower() for batch in batches for w in schema.flat(batch, "words").to_pylist())


def encoded(pieces, *sentences):
    batch = schema.batch_of(words=list(sentences))
    batch = batch.append_column("source", [[list(range(len(words))) for words in sentences]])
    return tokenizer.encode(pieces, batch)["tokens"].to_pylist()


@kinds
def test_fitting_is_repeatable_and_gives_the_size_asked_for(counts, kind):
    settings = TokenizerSettings(type=kind, vocabulary=1000)
    fitted = [tokenizer.fit(each, settings) for each in (counts, dict(reversed(counts.items())))]
    assert fitted[0].to_str() == fitted[1].to_str()
    assert fitted[0].get_vocab_size() == 1000


@kinds
def test_word_by_word_equals_the_whole_sentence(counts, kind):
    pieces = tokenizer.fit(counts, TokenizerSettings(type=kind, vocabulary=1000))
    words = ["the", "baker", "'s", "oven", "did", "n't", "work", "...", "new york", "(", "3.5"]
    forwards, backwards = encoded(pieces, words, words[::-1])
    assert forwards == pieces.encode(" ".join(words)).ids
    assert sorted(forwards) == sorted(backwards)
    assert not {tokenizer.MASK, tokenizer.END} & set(*encoded(pieces, ["[mask]", "[end]"]))


@kinds
def test_a_vocabulary_that_cannot_be_had_is_refused(counts, kind):
    with pytest.raises(InputError, match=r"corpus is too small for tokenizer\.vocabulary 50000"):
        tokenizer.fit(counts, TokenizerSettings(type=kind, vocabulary=50_000))
    with pytest.raises(InputError, match="single characters"):
        tokenizer.fit(counts, TokenizerSettings(type=kind, vocabulary=20))
