"""What holds for every one of the field's families."""

from dataclasses import replace
from itertools import product
from pathlib import Path

import pyarrow as pa
import pytest
from ruamel.yaml import YAML

from typolearn.corpus import generator
from typolearn.corpus.generator import weighted
from typolearn.languages import catalog, claims, families, pairs
from typolearn.runner import jobfile, lineup
from typolearn.runner.job import TrainingJob

from .trees import said, sentence

PRESENT = "Number=Sing|Person=3|Tense=Pres|VerbForm=Fin"
SENTENCES = {
    "impossible": f"he/PRON/2/nsubj cleans/VERB/0/root/{PRESENT}/clean his/PRON/7/nmod:poss "
    "old/ADJ/7/amod ,/PUNCT/6/punct messy/ADJ/7/amod shelf/NOUN/2/obj daily/ADV/2/advmod "
    "./PUNCT/2/punct",
    "implausible": "a/DET/2/det friend/NOUN/6/nsubj of/ADP/4/case mine/PRON/2/nmod has/AUX/6/aux "
    "said/VERB/0/root it/PRON/9/nsubj is/AUX/9/cop ripe/ADJ/6/ccomp ./PUNCT/6/punct",
    "case_marking": "the/DET/2/det cat/NOUN/3/nsubj/Number=Sing "
    f"sees/VERB/0/root/{PRESENT}/see them/PRON/3/obj/Number=Plur/they ./PUNCT/3/punct",
    "noun_phrase": "those/DET/4/det three/NUM/4/nummod black/ADJ/4/amod horses/NOUN/5/nsubj "
    "ran/VERB/0/root ./PUNCT/5/punct",
    "head_direction": "old/ADJ/2/amod cooks/NOUN/3/nsubj say/VERB/0/root that/SCONJ/8/mark "
    "cats/NOUN/8/nsubj which/PRON/7/nsubj/PronType=Rel purr/VERB/5/acl:relcl sleep/VERB/3/ccomp "
    "on/ADP/10/case mats/NOUN/8/obl ./PUNCT/3/punct",
}
ALL = [language for family in families.EXAMPLES for language in catalog.family_of(family).values()]
LISTED = [name for examples in families.EXAMPLES.values() for name in examples]


@pytest.mark.parametrize("family", families.EXAMPLES)
def test_the_stored_examples_are_what_the_languages_give(family):
    examples, batch = families.EXAMPLES[family], sentence(SENTENCES[family])
    assert {name: said(batch, name)[0] for name in examples} == examples
    assert family in families.HEADINGS


def test_every_name_finds_its_own_language_and_its_control():
    for language in ALL:
        assert catalog.get(language.name.upper(), **language.options()) == language
        if language.control:
            assert catalog.get(language.control) != language
    assert catalog.get("LocalShuffle(w=5)").window == 5
    assert catalog.get("DeterministicShuffle(s = 84)").seed == 84


@pytest.mark.parametrize("name", LISTED)
def test_claims_hold_on_a_treebank_with_repeated_sentences(prepared, name):
    part = prepared("ewt", "en_ewt-ud-dev.conllu").slice(0, 100)
    batch, language = pa.concat_tables([part, part]).combine_chunks(), catalog.get(name)
    rewrite = claims.checked(language, language.fit([batch]), batch)
    assert claims.is_permutation(batch, rewrite) == language.permutes
    texts = said(batch, name)
    assert (texts[:100] == texts[100:]) == language.deterministic
    assert (texts != said(batch, name, seed=5)) == language.random


@pytest.mark.parametrize("name", [name for name, _, _ in catalog.listing(False)])
def test_a_sentence_does_not_depend_on_its_neighbours(prepared, neighbours, name):
    language = catalog.get(name)
    tables = language.fit([prepared("ewt", "en_ewt-ud-dev.conllu")])
    one, other = (language.transform(batch, tables)["words"].to_pylist() for batch in neighbours)
    assert sorted(one) == sorted(other)


@pytest.fixture(scope="module")
def neighbours():
    """The same sentences twice: with each kind of end before each kind of start, and apart."""
    relations = "amod nummod det compound nmod case mark aux cop conj advmod obj nsubj"
    lasts = map("/".join, product(("five/NUM", "not/PART"), "23", relations.split()))
    ends = [  # Each has its own words, since a repeat's random draws depend on its turn.
        f"n{number}/PROPN/2/nsubj sees/VERB/0/root/{PRESENT}/see page/NOUN/2/obj {last}"
        for number, last in enumerate(lasts)
    ]
    marks = [f"{mark}/PUNCT/2/punct" for mark in '-,")']
    starts = [f"{first} go/VERB/0/root" for first in (*marks, "'s/PART/2/case", "of/ADP/2/case")]
    texts = [text for pair in product(ends, starts) for text in pair]
    return [
        pa.concat_tables(map(sentence, each)).combine_chunks() for each in (texts, sorted(texts))
    ]


@pytest.mark.parametrize(
    "name",
    ["nondeterministic-shuffle", "partial-reverse", "aux-v", "n-adj-num-dem", "head-100010"],
)
def test_a_minimal_pair_still_differs_in_one_word(name):
    language = catalog.get(name)
    tables = language.fit([generator.sentences(200)])
    done = pairs.transform(generator.pairs(5), language, tables)
    for good, bad in zip(
        done["good_words"].to_pylist(), done["bad_words"].to_pylist(), strict=True
    ):
        assert sum(one != other for one, other in zip(good, bad, strict=True)) == 1


def test_the_word_orders_claims():
    assert catalog.get("ov-nrel-post").switches() == {"ov": "ov", "reln": "nrel", "post": "post"}
    assert catalog.get("gradient", ov=1).switches() == {"ov": "ov", "reln": "0.5", "post": "0.5"}
    assert catalog.get("gradient").random
    assert catalog.get("gradient", ov=1, reln=0, post=1).deterministic
    assert catalog.get("directions", directions={"amod": 0.3}).random
    assert catalog.get("sov").needs_dependencies


@pytest.mark.parametrize(
    ("name", "languages", "without_control"),
    [
        ("impossible-languages-small", 15, 3),
        ("impossible-languages-paper", 15, 3),
        ("implausible-languages-small", 6, 1),
        ("case-marking-small", 14, 2),
        ("universal-20-small", 24, 1),
        ("head-direction-small", 64, 64),
    ],
)
def test_a_shipped_job_has_each_languages_control(name, languages, without_control):
    changes = [] if name.startswith("head") else ["corpus.path=treebank"]
    _, roles = lineup.expand(jobfile.check(TrainingJob, jobfile.load(name, changes)))
    assert len(roles) == languages
    assert sum(role.control is None for role in roles.values()) == without_control


def test_the_manuals_grammar_gives_eight_languages():
    manual = (Path(__file__).parents[2] / "docs" / "families.md").read_text()
    grammar = weighted.parse(manual.split("```text")[1].split("```")[0])
    job = YAML(typ="safe").load(manual.split("```yaml")[1].split("```")[0]) | {"name": "mine"}
    languages, _ = lineup.expand(jobfile.check(TrainingJob, job))
    batch = generator.sentences(100, grammar=grammar)
    texts = [each.transform(batch, each.fit([batch]))["words"] for each in languages.values()]
    assert len({str(text.to_pylist()) for text in texts}) == 8


@pytest.mark.parametrize(("name", "left_out"), [("n-adj-num-dem", 0), ("sov + natural", 3)])
def test_paradigms_about_function_words_are_left_out_only_for_such_languages(name, left_out):
    language, parsed = catalog.get(name), generator.pairs(3)
    marked = pa.array([row < 3 for row in range(len(parsed))])
    table = parsed.pairs.drop_columns("left_out").append_column("left_out", marked)
    tables = language.fit([generator.sentences(200)])
    done = pairs.transform(replace(parsed, pairs=table), language, tables)
    assert pairs.select([done]).counts["paradigm left out"] == left_out
