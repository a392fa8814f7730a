import pickle
import runpy
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from typolearn.corpus import conllu, files, generator, schema
from typolearn.corpus.ud import treebank_of
from typolearn.errors import InputError
from typolearn.measures import typology, typology_claims, typology_counts
from typolearn.measures.arcs import Arcs
from typolearn.measures.typology_types import Vocabulary

plain_measures = runpy.run_path(Path(__file__).parents[2] / "benchmarks" / "typology.py")[
    "plain_measures"
]


def batch_of(sentences):
    names = ("words", "upos", "heads")
    return schema.batch_of(
        **{name: [[word[n] for word in s] for s in sentences] for n, name in enumerate(names)}
    )


def save(path, batch):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(conllu.write(batch), encoding="utf-8")
    return path


@st.composite
def trees(draw):
    """Any tree at all, so most are non-projective."""
    order = draw(st.permutations(range(1, draw(st.integers(1, 12)) + 1)))
    forms = st.sampled_from(["a", "A", "İ", "i", "ΟΣ", "ος"])
    tags = st.sampled_from(["ADP", "DET", "PRON", "ADJ", "NOUN", "PUNCT", "X"])
    words = {order[0]: (draw(forms), "VERB", 0)}
    for done, word in enumerate(order[1:], 1):
        words[word] = (draw(forms), draw(tags), order[done - 1 - draw(st.integers(0, done - 1))])
    return [words[word] for word in sorted(words)]


@given(st.lists(trees(), min_size=1, max_size=4))
def test_any_trees_against_the_plain_definition(tmp_path_factory, sentences):
    path = save(tmp_path_factory.getbasetemp() / "any.conllu", batch_of(sentences))
    [row] = typology.survey(files.find([path]), intervals=False).languages
    expected = plain_measures(sentences)
    assert {name: row[name] for name in expected} == pytest.approx(expected)


def test_languages_measured_apart_travel_and_combine(data):
    sources = files.find([f"{data('ud')}/UD_{name}*" for name in ("Fr", "Kh", "English")])
    groups = typology.by_language(reversed(sources)).values()
    parts = [pickle.loads(pickle.dumps(typology.of_language(own))) for own in groups]
    merged, direct = typology.combined(parts), typology.survey(sources)
    assert merged == direct
    assert list(merged.skipped) == ["English-ESL"]
    _, french, khunsari = (
        row["token_ratio_function_high"] - row["token_ratio_function_low"]
        for row in merged.languages
    )
    assert khunsari > 5 * french


def test_the_bootstrap_has_the_spread_of_fresh_samples():
    def measured(seed, bootstrap=None):
        arcs = Arcs.of(generator.sentences(100, seed))
        return typology_counts.measures(typology_counts.count(arcs, bootstrap))

    fresh, resampled = [measured(seed) for seed in range(100)], [measured(n, 1) for n in range(4)]
    for name in (
        "token_ratio_function",
        "entropy_content",
        "boundary_content",
        "dependency_length",
    ):
        spread = np.mean([each[name][1:].std() for each in resampled])
        assert spread == pytest.approx(np.std([each[name][0] for each in fresh]), rel=0.25), name


def test_few_words_never_look_certain(tmp_path):
    phrase = [("the", "DET", 2), ("dog", "NOUN", 0)]
    save(tmp_path / "UD_Six-A/x.conllu", batch_of([phrase] * 6))
    save(tmp_path / "UD_Two-A/x.conllu", batch_of([phrase] * 2))
    six, two = typology.survey(files.find([tmp_path])).languages
    assert six["boundary_function_low"] == pytest.approx(0.025 ** (1 / 6), abs=0.01)
    assert six["boundary_function_high"] == 1
    assert two["boundary_function_low"] is six["boundary_content"] is None


def test_subsamples_are_the_mean_over_all_of_them():
    words = [*[("a", "DET", 0)] * 3, ("a", "NOUN", 0), *[("b", "NOUN", 0)] * 2, ("c", "ADP", 0)]
    vocabulary = Vocabulary.of(Arcs.of(batch_of([words])))
    samples = list(combinations(words, 3))
    function, content, both = (
        sum(len({form for form, tag, _ in sample if tag in tags}) for sample in samples)
        for tags in ("DET ADP", "NOUN", "DET ADP NOUN")
    )
    assert vocabulary.ratios(3) == pytest.approx((function / both, content / both))
    assert np.isnan(vocabulary.ratios(8)).all()


def test_reasons_for_skipping(tmp_path):
    good = [("a", "NOUN", 0)]
    save(tmp_path / "UD_A-Blank/x.conllu", batch_of([[("_", "NOUN", 0)]]))
    save(tmp_path / "UD_A-Bare/x.conllu", schema.batch_of(words=[["a"]]))
    save(tmp_path / "UD_A-Penn/x.conllu", batch_of([[("a", "NN", 0)]]))
    save(tmp_path / "UD_A-Empty/x.conllu", batch_of([]))
    with pytest.raises(InputError, match="no treebank can be measured"):
        typology.survey(files.find([tmp_path]))
    save(tmp_path / "UD_A-Good/x.conllu", batch_of([good, [("a", "_", 0)]]))
    survey = typology.survey(files.find([tmp_path]))
    assert {name: reason.split(":")[0] for name, reason in survey.skipped.items()} == {
        "A-Bare": "unannotated",
        "A-Blank": "redacted",
        "A-Empty": "empty",
        "A-Penn": "unannotated",
    }
    assert [(row["treebanks"], row["sentences"]) for row in survey.languages] == [(1, 1)]
    assert survey.drops.counts == {"no tags or heads": 1}


@pytest.mark.parametrize(
    ("file", "given_path", "language", "name"),
    [
        ("UD_Old_French-PROFITEROLE-master/a.conllu", "", "Old_French", "Old_French-PROFITEROLE"),
        ("UD_English-EWT/a.conllu", "UD_English-EWT/a.conllu", "English", "English-EWT"),
        ("UD_Treebanks/ja_gsd-ud-test.conllu", "", "Japanese", "ja_gsd"),
        ("stories/a.conllu", "stories", "stories", "stories"),
        ("stories/welsh.conllu", "stories/welsh.conllu", "welsh", "welsh"),
    ],
)
def test_names(tmp_path, file, given_path, language, name):
    save(tmp_path / file, generator.sentences(1))
    treebank = treebank_of(files.find([tmp_path / given_path])[0])
    assert (treebank.language, treebank.name) == (language, name)


def test_verdicts_follow_the_sign_of_each_claim():
    gaps = {"a": (2, 1, 3), "b": (1, -1, 3), "c": (-1, -3, 1), "d": (-2, -3, -1), "e": [None] * 3}
    rows = [
        {"language": name, "type_ratio_function": 0.1, "token_ratio_function": 0.3}
        | {
            f"{measure}_gap{end}": value
            for measure in ("entropy", "boundary")
            for end, value in zip(("", "_low", "_high"), gap, strict=True)
        }
        for name, gap in gaps.items()
    ]
    frequency, entropy, boundary = typology_claims.judge(rows)
    assert frequency.unclear == list(gaps)
    for claim, expected in ((boundary, "a b cd d e"), (entropy, "d c ab a e")):
        verdicts = claim.clear, claim.unclear, claim.against, claim.clearly_against, claim.undefined
        assert list(map("".join, verdicts)) == expected.split()
