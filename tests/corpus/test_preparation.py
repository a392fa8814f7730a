from collections import Counter

import pytest

from typolearn.corpus import brackets, files, preparation, reading, schema
from typolearn.errors import InputError

GOOD = "(S (NP (DT The) (NN cat)) (VP (VBD ate) (NP (NN fish))) (. .))"


def prepared(*trees, **options):
    drops = schema.Drops()
    batch, _ = brackets.parse("\n".join(trees).encode(), True, "trees", 1, drops, False)
    return preparation.prepare(batch, drops, **options), drops.counts


def test_traces_markup_and_repairs_go_with_what_they_leave_empty():
    messy = (
        "(S (CODE <TURN>) (EDITED (NP (DT A) (NN do-))) (NP (DT The) (NN cat) (SBAR (-NONE- 0)))"
        " (VP (VBD ate) (NP (NN fish)) (S (NP-SBJ (-NONE- *)) (VP (-NONE- *?*)))) (. .))"
    )
    batch, dropped = prepared(messy, GOOD)
    first, second = batch.drop_columns("line").to_pylist()
    assert first == second
    assert first["words"] == ["the", "cat", "ate", "fish", "."]
    assert not dropped


def test_escapes_and_case():
    tree = r"(NP (-LRB- -LRB-) (NNP Acme(r)) (CD 1\/2) (NNP İzmir) (NN É) (-RRB- -RCB-))"
    assert prepared(tree)[0]["words"].to_pylist() == [["(", "acme(r)", "1/2", "izmir", "é", "}"]]


def test_each_drop_has_one_reason():
    trees = [
        "(S (NP (NNS Dogs)) (VP (NN bark) (RB now)) (. .) ('' ''))",
        "( (CODE <TURN>) )",
        GOOD,
        GOOD.replace("VBD", "NN"),
        "(NP" + " (NN word)" * 1001 + ")",
    ]
    batch, dropped = prepared(*trees)
    assert batch["line"].to_pylist() == [3]
    assert dropped == {
        "fewer than 4 words": 2,
        "a VP without a verb": 1,
        "more than 1,000 words": 1,
    }
    assert len(prepared(*trees, keep_all=True)[0]) == len(trees)
    assert len(prepared(trees[1])[0]) == 0


@pytest.mark.parametrize(("name", "folder", "share"), [("gum", "const", 16), ("trees", "masc", 13)])
def test_drops_in_real_treebanks(data, name, folder, share):
    drops, read, kept = schema.Drops(), 0, 0
    sources = files.find([str(data(name) / folder)])
    batches = (batch for source in sources for batch in reading.read(source, schema.Drops(), True))
    for batch in reading.regrouped(batches):
        read, kept = read + len(batch), kept + len(preparation.prepare(batch, drops))
    assert read - kept == drops.counts.total()
    assert 100 * (1 - kept / read) == pytest.approx(share, abs=1)
    assert drops.counts.most_common(1)[0][0] == "fewer than 4 words"


def test_sentences_without_a_tree():
    words, drops = [list("abcd")] * 2, schema.Drops()
    columns = {"words": words, "upos": [["X"] * 4] * 2, "relations": [["dep"] * 4] * 2}
    some = schema.batch_of(**columns, heads=[None, [0, 1, 1, 1]])
    assert len(preparation.prepare(some, drops)) == 1
    assert drops.counts == {"no tree": 1}
    with pytest.raises(InputError, match="typolearn parse"):
        preparation.prepare(schema.batch_of(**columns), drops)


def test_rare_characters():
    assert preparation.rare_characters(Counter(a=120_000, z=1, y=1, x=1)) == {"x", "y"}
    assert preparation.rare_characters(Counter(a=49_999, z=1)) == set()
    batch, drops = schema.batch_of(words=[["aa", "ax"], ["aa"], ["x", "x"]]), schema.Drops()
    assert preparation.character_counts(batch) == {"a": 5, "x": 3}
    assert preparation.drop_rare(batch, {"x"}, drops)["words"].to_pylist() == [["aa"]]
    assert drops.counts == {"a rare character": 2}
