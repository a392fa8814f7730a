from collections import Counter

import pytest

from typolearn.corpus import files, reading, schema
from typolearn.measures import dependency_length, orders

# Yesterday , Kim read it to old friends of cats
SENTENCE = {
    "words": ["w"] * 10,
    "upos": ["NOUN", "PUNCT", "PROPN", "VERB", "PRON", "ADP", "ADJ", "NOUN", "ADP", "NOUN"],
    "heads": [4, 1, 4, 0, 4, 8, 8, 4, 10, 8],
    "relations": ["obl", "punct", "nsubj:x", "root", "obj", "case", "amod", "obl", "case", "nmod"],
}


def test_a_worked_sentence_beside_one_without_a_tree():
    bare = dict.fromkeys(SENTENCE) | {"words": ["w"]}
    batch = schema.batch_of(**{name: [bare[name], SENTENCE[name]] for name in SENTENCE})
    assert orders.tally(batch) == {
        ("subject", "SV"): 1,
        ("adposition", "Pre"): 2,
        ("adjective", "AdjN"): 1,
        ("other_nmod", "NGen"): 1,
    }
    assert dependency_length.tally(batch) == (2 + 1 + 1 + 2 + 1 + 4 + 1 + 2, 8)
    assert orders.tally(batch.slice(0, 1)) == {}
    assert dependency_length.tally(batch.slice(0, 1)) == (0, 0)


@pytest.mark.parametrize("order", orders.VALUES["clause"])
def test_the_six_orders(order):
    batch = schema.batch_of(
        words=[list(order)],
        upos=[["VERB" if part == "V" else "NOUN" for part in order]],
        heads=[[0 if part == "V" else order.index("V") + 1 for part in order]],
        relations=[[{"S": "nsubj", "O": "obj", "V": "root"}[part] for part in order]],
    )
    assert orders.tally(batch)["clause", order] == 1


@pytest.mark.parametrize(
    ("vo", "ov", "dominant"), [(21, 10, "VO"), (20, 10, orders.MIXED), (9, 0, orders.TOO_FEW)]
)
def test_dominance(vo, ov, dominant):
    assert orders.Measured({"OV": ov, "VO": vo}).dominant == dominant


@pytest.mark.parametrize(
    ("treebank", "textbook"),
    [
        ("Japanese-GSD", "SOV SV OV Post GenN AdjN RelN"),
        ("Turkish-BOUN", "SOV SV OV Post GenN AdjN RelN"),
        ("Irish-IDT", "VSO VS VO Pre NGen NAdj NRel"),
        ("Swedish-Talbanken", "SVO SV VO Pre GenN AdjN NRel"),
    ],
)
def test_real_languages(data, treebank, textbook):
    [source] = files.find([data("ud") / f"UD_{treebank}"])
    tally = sum(map(orders.tally, reading.read(source, schema.Drops())), Counter())
    assert [found.dominant for found in orders.measured(tally).values()] == textbook.split()
