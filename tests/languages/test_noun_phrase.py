"""`those three black horses` is Dryer's example. The other orders follow from their names."""

import pyarrow as pa
import pytest

from typolearn.errors import InputError
from typolearn.languages import catalog
from typolearn.languages.noun_phrase import LANGUAGES, ORDERS

from .trees import arcs, dependents, said, sentence

HORSES = sentence(
    "see/VERB/0/root those/DET/5/det/PronType=Dem three/NUM/5/nummod black/ADJ/5/amod "
    "horses/NOUN/1/obj of/ADP/7/case mine/PRON/5/nmod"
)
WORDS = {"dem": "those", "num": "three", "adj": "black", "n": "horses"}


@pytest.mark.parametrize("order", ORDERS)
def test_each_order_is_its_name(order):
    phrase = " ".join(WORDS[name] for name in order.split("-"))
    assert said(HORSES, order.title()) == [f"see {phrase} of mine"]


def test_the_homomorphic_orders_are_the_eight_ways_to_turn_the_tree():
    orders = [["n"]]
    for name in ("adj", "num", "dem"):
        orders = [new for order in orders for new in ([name, *order], [*order, name])]
    assert {name for name, each in LANGUAGES.items() if each.homomorphic} == set(
        map("-".join, orders)
    )
    assert all(each.attested for each in LANGUAGES.values() if each.homomorphic)
    assert (len(LANGUAGES), sum(each.attested for each in LANGUAGES.values())) == (24, 18)
    assert catalog.get("n-dem-num-adj").switches() == {"homomorphic": "no", "attested": "yes"}


def test_adjectives_mirror_with_their_comma_and_compounds_stay_whole():
    batch = sentence(
        "the/DET/6/det old/ADJ/6/amod ,/PUNCT/4/punct red/ADJ/6/amod fire/NOUN/6/compound "
        "engine/NOUN/0/root"
    )
    assert said(batch, "n-adj-num-dem") == ["fire engine red , old the"]
    assert said(batch, "n-adj-num-dem", determiners="demonstratives") == [
        "the fire engine red , old"
    ]


def test_a_hyphen_that_begins_a_sentence_joins_nothing_in_the_one_before():
    first = sentence("see/VERB/0/root page/NOUN/1/obj five/NUM/2/nummod")
    second = sentence("-/PUNCT/2/punct go/VERB/0/root")
    assert said(pa.concat_tables([first, second]), "dem-num-adj-n") == ["see five page", "- go"]


@pytest.mark.parametrize("order", ORDERS[::5])
@pytest.mark.parametrize(
    "treebank",
    [
        ("ewt", "en_ewt-ud-dev.conllu"),
        ("gum", "dep/GUM_[a-c]*"),
        *(("ud", f"UD_{name}") for name in ("French-GSD", "Japanese-GSD", "Czech-PUD")),
    ],
)
def test_every_noun_phrase_has_the_order_and_nothing_else_moves(prepared, treebank, order):
    names, checked = {"det": "dem", "nummod": "num", "amod": "adj"}, 0
    for row, new in arcs(prepared(*treebank).slice(0, 250), order):
        phrases = {}
        for at, head, relation in dependents(row):
            name = "dem" if row["relations"][at] == "nmod:poss" else names.get(relation)
            hyphenated = name != "dem" and row["words"][at + 1 : at + 2] == ["-"]
            if name and row["upos"][head] == "NOUN" and not hyphenated:
                phrases.setdefault(head, [(new[head], "n")]).append((new[at], name))
            else:
                assert (at < head) == (new[at] < new[head])
        for phrase in phrases.values():
            ranks = [order.split("-").index(name) for _, name in sorted(phrase)]
            assert ranks == sorted(ranks), row["words"]
            checked += 1
    assert checked > 50


def test_refusals(prepared):
    with pytest.raises(InputError, match="n-adj-num-dem needs dependency trees"):
        said(prepared("gum", "const/GUM_[a-c]*"), "n-adj-num-dem")
    with pytest.raises(InputError, match="order: must be"):
        catalog.get("n-adj-num-dem", order="n-n")
