from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from typolearn.corpus.schema import Drops, batch_of
from typolearn.grammar.strings_tags import strings


def batch(*sentences):
    words = [sentence.split() for sentence in sentences]
    return batch_of(
        words=words,
        upos=[[word.partition("/")[0].replace("が", "ADP") for word in row] for row in words],
        features=[[word.partition("/")[2] or "_" for word in row] for row in words],
    )


@pytest.mark.parametrize(
    ("tags", "result"),
    [
        ("DET ADJ NOUN AUX VERB PROPN PROPN PUNCT", "np v np"),
        ("PRON/Poss=Yes NOUN CCONJ PRON VERB ADP DET NOUN", "np v np"),
        ("NOUN/Case=Nom NOUN/Case=Acc VERB AUX", "np np v"),
        ("NOUN/Case=Gen NOUN/Case=Nom VERB", "np v"),
        ("PRON PRON VERB", "np np v"),
        ("PRON AUX NOUN", "no v"),
        ("PRON PRON VERB VERB", "more than one v"),
        ("PRON PRON PRON VERB PRON PRON", "string too long"),
        ("PUNCT", "no v"),
    ],
)
def test_the_rule(tags, result):
    drops = Drops()
    assert strings(batch(tags), drops) + drops.counts == {result: 1}


def test_markers():
    drops = Drops()
    found = strings(batch("NOUN NOUN が VERB", "VERB NOUN", "が VERB"), drops, {"が": "ga"})
    assert (found, drops.counts) == ({"np-ga v": 1}, {"no case-marked np": 2})


TAGS = "NOUN NOUN/Case=Nom NOUN/Case=Acc NOUN/Case=Gen PRON VERB AUX ADP CCONJ PUNCT"


@given(st.lists(st.lists(st.sampled_from(TAGS.split()), min_size=1, max_size=7), min_size=1))
def test_no_order_is_favoured_and_neighbours_do_not_matter(sentences):
    drops = Drops()
    together = strings(batch(*map(" ".join, sentences)), drops)
    mirrored = sum((strings(batch(" ".join(one[::-1])), Drops()) for one in sentences), Counter())
    assert together == {" ".join(text.split()[::-1]): n for text, n in mirrored.items()}
    assert together.total() + drops.counts.total() == len(sentences)
