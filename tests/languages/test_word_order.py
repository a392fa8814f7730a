"""The word orders on whole treebanks."""

from itertools import pairwise

import numpy as np
import pyarrow as pa
import pytest

from typolearn.corpus import schema
from typolearn.errors import InputError
from typolearn.languages import catalog, word_order
from typolearn.languages.word_order import EIGHT, SIX
from typolearn.measures import orders

PENN = [("gum", "const"), ("trees", "masc"), ("trees", "naturalstories")]
BASELINES = {
    "Japanese-GSD": "ov-reln-post",
    "Turkish-BOUN": "ov-reln-post",
    "Turkish-IMST": "ov-reln-post",
    "Irish-IDT": "vo-nrel-pre",
    "Arabic-PUD": "vo-nrel-pre",
}
ASKED = {
    "vo": {"object": "VO"},
    "ov": {"object": "OV"},
    "nrel": {"relative": "NRel", "genitive": "NGen"},
    "reln": {"relative": "RelN", "genitive": "GenN"},
    "pre": {"adposition": "Pre"},
    "post": {"adposition": "Post"},
} | {name: {"clause": name.upper()} for name in SIX}


def source(batch, name, **options):
    return catalog.get(name, **options).rewrite(batch, {}).source


def measured(batch, name, **options):
    language = catalog.get(name, **options)
    return orders.measured(orders.tally(language.transform(batch, language.fit([batch]))))


def check_permutations(batch, names):
    bounds = schema.offsets(batch)
    starts, lengths = (np.repeat(each, np.diff(bounds)) for each in (bounds[:-1], np.diff(bounds)))
    for name in names:
        rewrite = catalog.get(name).rewrite(batch, {})
        assert np.array_equal(rewrite.offsets, bounds) and rewrite.forms is None
        assert ((rewrite.source >= 0) & (rewrite.source < lengths)).all(), name
        assert np.array_equal(np.sort(starts + rewrite.source), np.arange(bounds[-1])), name


@pytest.mark.parametrize("treebank", PENN, ids="/".join)
def test_penn_trees_are_permuted_and_english_is_untouched(prepared, treebank):
    batch = prepared(*treebank)
    check_permutations(batch, [*EIGHT, "gradient"])
    assert np.array_equal(source(batch, "vo-nrel-pre"), schema.places(schema.offsets(batch)))


@pytest.mark.slow
def test_every_ud_treebank_is_permuted(prepared):
    batch = prepared("ud", "")
    assert len(batch["file"].unique()) == 86
    check_permutations(batch, [*EIGHT, *SIX, "gradient"])


@pytest.mark.parametrize("name", ["ov-reln-post", "vo-reln-pre", "gradient"])
@pytest.mark.parametrize("treebank", [("trees", "masc"), ("gum", "dep")], ids="/".join)
def test_batching_changes_nothing(prepared, treebank, name):
    batch = prepared(*treebank)[:4000]
    whole = catalog.get(name).transform(batch, {})["source"].to_pylist()
    shuffled = np.random.default_rng(0).permutation(len(batch))
    edges = [*range(20), *range(20, len(batch), 500), len(batch)]
    mixed = batch.take(shuffled)
    parts = [catalog.get(name).transform(mixed[a:b], {}) for a, b in pairwise(edges)]
    assert pa.concat_tables(parts)["source"].to_pylist() == [whole[row] for row in shuffled]


@pytest.mark.parametrize("treebank", BASELINES)
def test_a_treebank_gets_the_order_asked_for(prepared, treebank):
    batch = prepared("ud", f"UD_{treebank}")
    assert word_order.baseline([batch]) == BASELINES[treebank]
    for name in (*EIGHT, *SIX):
        found = measured(batch, name)
        for switch in name.split("-"):
            for feature, value in ASKED[switch].items():
                assert found[feature].total >= 30
                assert found[feature].counts[value] >= 0.98 * found[feature].total, (name, feature)


def test_probabilities_are_met_and_seeded(prepared):
    batch, chances = prepared("gum", "dep")[:5000], {"ov": 0.2, "reln": 0.5, "post": 0.9}
    found = measured(batch, "gradient", **chances)
    features = {"object": "OV", "relative": "RelN", "adposition": "Post"}
    shares = [found[name].counts[value] / found[name].total for name, value in features.items()]
    assert shares == pytest.approx(list(chances.values()), abs=0.04)
    for trees in (batch, prepared("trees", "naturalstories")):
        assert not np.array_equal(source(trees, "gradient"), source(trees, "gradient", seed=1))
        certain = source(trees, "gradient", ov=1, reln=0, post=1)
        assert np.array_equal(certain, source(trees, "ov-nrel-post"))


@pytest.mark.parametrize("name", EIGHT)
def test_gums_two_kinds_of_tree_agree_on_most_pairs_of_words(prepared, name, record_property):
    phrases, arcs = (prepared("gum", folder, keep_all=True) for folder in ("const", "dep"))
    assert phrases["words"].equals(arcs["words"])
    bounds = schema.offsets(arcs)
    sentence = schema.sentence_of(bounds)
    places = np.argsort(bounds[sentence] + source(arcs, name))
    places = places[bounds[sentence] + source(phrases, name)]
    lengths = np.diff(bounds)
    crossed = sum(np.count_nonzero(places[:-far] > places[far:]) for far in range(1, lengths.max()))
    agreement = 1 - crossed / (lengths * (lengths - 1) // 2).sum()
    record_property("agreement", float(agreement))
    assert agreement > 0.9


def test_penn_trees_are_english_and_have_only_the_switches(prepared):
    batch = prepared("trees", "naturalstories")
    assert word_order.baseline([batch]) == "vo-nrel-pre"
    with pytest.raises(InputError, match="vso needs dependency trees"):
        source(batch, "vso")


def test_contrasts_take_the_harmonic_order_far_from_the_corpus():
    mixed = EIGHT[1:-1]
    assert word_order.contrasts(EIGHT, "vo-nrel-pre") == [("ov-reln-post", m) for m in mixed]
    assert word_order.contrasts(EIGHT, "ov-reln-post") == [("vo-nrel-pre", m) for m in mixed]
    assert word_order.contrasts(EIGHT, "ov-nrel-post") == [
        ("vo-nrel-pre", m) for m in mixed if m != "ov-nrel-post"
    ]
    assert word_order.contrasts(mixed, "vo-nrel-pre") == []
