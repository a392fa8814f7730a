import pytest

from typolearn.corpus import schema
from typolearn.errors import InputError
from typolearn.languages import catalog, word_order

CAT = "the/DET/2/det cat/NOUN/3/nsubj ate/VERB/0/root the/DET/5/det fish/NOUN/3/obj ./PUNCT/3/punct"
HEARING = (
    "a/DET/2/det hearing/NOUN/4/nsubj:pass is/AUX/4/aux:pass scheduled/VERB/0/root "
    "on/ADP/6/case it/PRON/2/nmod today/NOUN/4/obl"
)
OWNER = "ann/PROPN/3/nmod:poss 's/PART/1/case cat/NOUN/0/root in/ADP/5/case rome/PROPN/3/nmod"
NEKO = (
    "猫/NOUN/7/nsubj が/ADP/1/case 海/NOUN/5/nmod の/ADP/3/case 魚/NOUN/7/obj を/ADP/5/case "
    "食べ/VERB/0/root まし/AUX/7/aux た/AUX/7/aux 。/PUNCT/7/punct"
)
THERE = "there/PRON/2/expl are/VERB/0/root cats/NOUN/2/nsubj"


def tree(tagged):
    """From `form/upos/head/relation`, and after a further slash any features."""
    fields = [[*token.split("/"), "_"][:5] for token in tagged.split()]
    words, upos, heads, relations, features = map(list, zip(*fields, strict=True))
    return schema.batch_of(
        words=[words],
        upos=[upos],
        heads=[list(map(int, heads))],
        relations=[relations],
        features=[features],
    )


def ordered(tagged, name, **options):
    language, batch = catalog.get(name, **options), tree(tagged)
    return " ".join(language.transform(batch, language.fit([batch]))["words"][0].as_py())


@pytest.mark.parametrize("name", word_order.SIX)
def test_the_six_orders(name):
    parts = {"s": "the cat", "v": "ate", "o": "the fish"}
    assert ordered(CAT, name) == " ".join(parts[letter] for letter in name) + " ."


@pytest.mark.parametrize(
    ("tagged", "name", "expected"),
    [
        (NEKO, "ov-reln-post", "猫 が 海 の 魚 を 食べ まし た 。"),
        (NEKO, "vo-nrel-pre", "が 猫 た まし 食べ を 魚 の 海 。"),
        (HEARING, "vo-nrel-pre", "a hearing on it is scheduled today"),
        (HEARING, "ov-reln-post", "it on a hearing today scheduled is"),
        (HEARING, "original", "a hearing is scheduled on it today"),
        (OWNER, "vo-nrel-pre", "ann 's cat in rome"),
        (OWNER, "ov-reln-post", "rome in ann 's cat"),
        (THERE, "vo-nrel-pre", "there are cats"),
        (THERE, "ov-nrel-pre", "there cats are"),
        (THERE, "svo", "there cats are"),
        (
            "僕/PRON/2/nsubj できる/VERB/0/root の/SCONJ/2/mark は/ADP/2/case",
            "vo-nrel-pre",
            "は の 僕 できる",
        ),
        (
            "cats/NOUN/4/nsubj will/AUX/4/aux not/PART/4/advmod eat/VERB/0/root fish/NOUN/4/obj",
            "ov-nrel-pre",
            "cats fish eat not will",
        ),
        (
            "when/ADV/3/advmod/PronType=Int it/PRON/3/nsubj rains/VERB/6/advcl ,/PUNCT/3/punct "
            "cats/NOUN/6/nsubj sleep/VERB/0/root",
            "vo-nrel-post",
            "it rains when , cats sleep",
        ),
        (
            "“/PUNCT/2/punct yes/INTJ/6/ccomp ,/PUNCT/2/punct ”/PUNCT/2/punct "
            "ann/PROPN/6/nsubj said/VERB/0/root",
            "vo-nrel-pre",
            "ann said , “ yes ”",
        ),
        (
            "ann/PROPN/2/nsubj said/VERB/0/root ,/PUNCT/2/punct yes/INTJ/2/ccomp",
            "ov-nrel-pre",
            "ann yes , said",
        ),
        (
            "in/ADP/2/case rome/PROPN/0/root and/CCONJ/4/cc paris/PROPN/2/conj",
            "vo-nrel-post",
            "rome and paris in",
        ),
        (
            "ate/VERB/0/root fish/NOUN/1/obj drank/VERB/0/root milk/NOUN/3/obj",
            "sov",
            "fish ate milk drank",
        ),
    ],
)
def test_switches(tagged, name, expected):
    assert ordered(tagged, name) == expected


def test_directions():
    assert ordered(CAT, "directions", directions={"det": "after"}) == "cat the ate fish the ."
    assert ordered(CAT, "sov", directions={"det": 0.0}) == "cat the fish the ate ."
    sides = {"nmod:poss": "after", "nmod": "before"}
    assert ordered(OWNER, "directions", directions=sides) == "in rome cat ann 's"


def test_vo_puts_subjects_on_their_commoner_side():
    irish = "ith/VERB/0/root cat/NOUN/1/nsubj iasc/NOUN/1/obj"
    assert ordered(irish, "vo-nrel-pre") == "ith cat iasc"
    assert ordered(irish, "ov-nrel-pre") == "cat iasc ith"


def test_a_baseline_without_adpositions_or_modifiers_is_harmonic():
    assert word_order.baseline([tree(CAT)]) == "vo-nrel-pre"
    assert word_order.baseline([tree("魚/NOUN/2/obj 食べ/VERB/0/root")]) == "ov-reln-post"


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("directions", {"directions": {"objj": "before"}}, "unknown relation 'objj'.*obj"),
        ("directions", {"directions": {"obj": "left"}}, "'before' or 'after'"),
        ("directions", {"directions": {"obj": 2}}, "from 0 to 1"),
        ("gradient", {"ov": -0.1}, "from 0 to 1"),
        ("gradient", {"ov": float("nan")}, "from 0 to 1"),
        ("sov", {"ov": 1}, "already places the object"),
    ],
)
def test_wrong_options(name, options, message):
    with pytest.raises(InputError, match=message):
        catalog.get(name, **options)
