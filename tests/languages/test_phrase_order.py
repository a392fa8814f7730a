import pytest

from typolearn.corpus import brackets, preparation, schema
from typolearn.languages import catalog, word_order
from typolearn.measures import distance

SHE, FISH = "(NP (PRP she))", "(NP (NN fish))"
IN_ROME = "(PP (IN in) (NP (NNP Rome)))"
ATE_FISH = f"(VP (VBD ate) {FISH})"


def ordered(tree, name="ov-reln-post"):
    batch, _ = brackets.parse(tree.encode(), True, "tree", 1, schema.Drops(), False)
    batch = preparation.prepare(batch, schema.Drops(), keep_all=True)
    return catalog.get(name).transform(batch, {})


def text(batch):
    return " ".join(batch["words"][0].as_py())


def test_the_reference_orders_and_distances(reference):
    for example in reference("word_order.json"):
        assert set(example["orders"]) == set(word_order.EIGHT)
        for name, expected in example["orders"].items():
            batch = ordered(example["tree"], name)
            source = schema.numbers(schema.flat(batch, "source"))
            (d1,), (d2,) = distance.distances(schema.offsets(batch), source)
            assert {"text": text(batch), "d1": d1, "d2": d2} == expected


CASES = {
    # Verbs
    "she fish eaten have not will": (
        f"(S {SHE} (VP (MD will) (RB not) (VP (VB have) (VP (VBN eaten) {FISH}))))"
    ),
    "she often fish eat to wants": (
        f"(S {SHE} (VP (RB often) (VBZ wants) (S (VP (TO to) (VP (VB eat) {FISH})))))"
    ),
    "she fish eat not does ?": f"(SQ (VBZ does) (RB n't) {SHE} (VP (VB eat) {FISH}) (. ?))",
    "fish rome in lay": f"(SINV {IN_ROME} (VP (VBD lay)) {FISH})",
    # Coordination
    "fish caught , cooked and ate": (
        f"(VP (VBD caught) (, ,) (VBD cooked) (CC and) (VBD ate) {FISH})"
    ),
    "fish ate and rome in slept": f"(VP {ATE_FISH} (CC and) (VP (VBD slept) {IN_ROME}))",
    "fish ate and rome in sang": f"(VP (VBD ate) {FISH} (CC and) (VBD sang) {IN_ROME})",
    "fish ate ; rome in sang": f"(VP {ATE_FISH} (: ;) (S (VP (VBD sang) {IN_ROME})))",
    "rome to and from": "(PP (IN to) (CC and) (IN from) (NP (NNP Rome)))",
    "rome in cats and dogs": f"(NP (NP (NNS cats) (CC and) (NNS dogs)) {IN_ROME})",
    # Nouns and adjectives
    "fish ate that rome in ann 's two fat cats": (
        "(NP (NP (NP (NNP Ann) (POS 's)) (CD two) (JJ fat) (NNS cats))"
        f" {IN_ROME} (SBAR (WHNP (WDT that)) (S {ATE_FISH})))"
    ),
    "fish of very fond": f"(ADJP (RB very) (JJ fond) (PP (IN of) {FISH}))",
    "state - of - the - art": (
        "(NP (NN state) (HYPH -) (PP (IN of) (HYPH -) (NP (DT the) (HYPH -) (NN art))))"
    ),
    # Prepositions and complementizers
    "fish because of": f"(PP (IN because) (IN of) {FISH})",
    "fish according to": f"(PP (VBG according) (PP (IN to) {FISH}))",
    "right fish after": f"(PP (RB right) (IN after) {FISH})",
    "she fish ate as if": f"(SBAR (IN as) (IN if) (S {SHE} {ATE_FISH}))",
    # Punctuation
    "she , fish ate who , ann saw yes": (
        f"(S {SHE} (VP (VBD saw) (NP (NP (NNP Ann)) (, ,) (SBAR (WHNP (WP who)) (S {ATE_FISH}))"
        " (, ,))) (UH yes))"
    ),
    "fish , alas , ate so": f"(S (VP (VBD ate) {FISH} (, ,) (INTJ (UH alas)) (, ,)) (RB so))",
    "she ( rome in ) fish ate .": (
        f"(S {SHE} (VP (VBD ate) (NP {FISH} (-LRB- -LRB-) {IN_ROME} (-RRB- -RRB-))) (. .))"
    ),
    "she “ fish ate ” said .": (f"(S {SHE} (VP (VBD said) (`` “) (S {ATE_FISH})) (. .) ('' ”))"),
    'she " fish " ate , yes': f"(S {SHE} (VP (VBD ate) (`` \") {FISH}) (, ,) ('' \") (UH yes))",
    "“ she fish ate . ”": f"(S (`` “) {SHE} {ATE_FISH} (. .) ('' ”))",
    "she fish ate . ”": f"(S {SHE} {ATE_FISH} (. .) ('' ”))",
    "” she fish ate": f"(S ('' ”) {SHE} {ATE_FISH})",
    ") she fish ate": f"(S (-RRB- -RRB-) {SHE} {ATE_FISH})",
    "she fish ate !": f"(S {SHE} (VP (VBD ate) (NP (NN fish) (. !))))",
}


@pytest.mark.parametrize("expected", CASES)
def test_head_final_order(expected):
    assert text(ordered(CASES[expected])) == expected


def test_function_tags_and_indices_change_nothing():
    for expected, tree in CASES.items():
        tagged = tree.replace("(NP ", "(NP-SBJ-1 ").replace("(PP ", "(PP=2 ")
        assert text(ordered(tagged)) == expected
