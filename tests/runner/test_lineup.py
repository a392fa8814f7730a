"""Jobs with languages of several families, users' own, variants and controls."""

import json
import os
import pickle
import subprocess
import sys

import pytest

from typolearn.corpus import conllu, generator, schema
from typolearn.errors import InputError
from typolearn.languages import saved
from typolearn.runner import lineup, pairs, stages, studies

MINE = """
import typolearn

def reverse(sentence):
    return sentence[::-1]

@typolearn.language(lossless=True, control="sov")
def mark(sentence, times=1):
    return [[w, ["ga"] * times] if w.upos == "VERB" else w for w in sentence]

def hashed(sentence):
    return sorted(sentence, key=lambda word: hash(word.form))
"""


@pytest.fixture(autouse=True)
def mine(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.py").write_text(MINE)
    return tmp_path / "mine.py"


def roles(*changes):
    return lineup.expand(studies._open("demo", None, changes)[1])[1]


def test_variants_and_controls():
    languages = (
        "[original, sov, mine.py:reverse, {type: 'mine.py:mark', times: [1, 2]}, no-shuffle,"
        " {type: gradient, ov: [0.2, 0.8], control: sov},"
        " {type: deterministic-shuffle, seed: [21]}, {type: vso, control: gradient ov=0.2}]"
    )
    found = roles(f"languages={languages}", "language_seeds=2")
    assert {label: (role.variant_of, role.control) for label, role in found.items()} == {
        "original": (None, None),
        "sov": (None, None),
        "reverse": (None, "original"),
        "mark times=1": (None, "sov"),
        "mark times=2": (None, "sov"),
        "no-shuffle": (None, None),
        "gradient ov=0.2 seed=0": ("gradient ov=0.2", "sov"),
        "gradient ov=0.2 seed=1": ("gradient ov=0.2", "sov"),
        "gradient ov=0.8 seed=0": ("gradient ov=0.8", "sov"),
        "gradient ov=0.8 seed=1": ("gradient ov=0.8", "sov"),
        "deterministic-shuffle": (None, "no-shuffle"),
        "vso": (None, "gradient ov=0.2"),
    }
    seeded = roles("languages=[{type: gradient, seed: [4, 5]}]", "language_seeds=[1, 2, 3]")
    assert [role.variant_of for role in seeded.values()] == ["gradient"] * 2


def test_an_edit_reruns_only_what_it_touches(in_process, mine, tmp_path):
    def folders():
        job = in_process(tmp_path / "out", "languages=[sov, mine.py:reverse, mine.py:mark]")
        return {run.cell.language: run.folder for run in job.runs}

    first = folders()
    mine.write_text(f"# a comment\n{MINE}")
    assert folders() == first
    mine.write_text(MINE.replace('"ga"', '"wa"'))
    assert [name for name, folder in folders().items() if folder != first[name]] == ["mark"]


RARE = """
import functools, os

@functools.cache
def marker():
    return open(os.environ["MARKERS"] + "rare").read()

def rare(sentence):
    return [marker() if word == "zebra" else word for word in sentence]
"""


def test_an_edit_to_a_file_that_only_a_rare_sentence_opens_is_seen(
    in_process, mine, tmp_path, monkeypatch
):
    mine.write_text(RARE)
    monkeypatch.setenv("MARKERS", f"{tmp_path}/")
    corpus = conllu.write(generator.sentences(600)).replace("\tdog\t", "\tzebra\t")
    (tmp_path / "zoo.conllu").write_text(corpus)
    changes = "corpus.generate=null", "corpus.path=zoo.conllu", "languages=[mine.py:rare]"

    def words(marker):
        (tmp_path / "rare").write_text(marker)
        text = in_process(tmp_path / "out", *changes).runs[0].text
        return schema.word_counts(map(text.folder.read_table, text.facts["shards"]))

    first, second = words("okapi"), words("tapir")
    assert first["okapi"] == second["tapir"] > 0 == second["okapi"]
    in_process(tmp_path / "out", *changes, spread=stages.look_only)  # nothing is done again


def test_a_seed_in_a_name_is_not_varied():
    languages = "languages=[deterministic-shuffle-s57, sov + deterministic-shuffle-s84, gradient]"
    job = studies._open("demo", None, [languages, "language_seeds=[1, 2]"])[1]
    assert [language.seed for language in lineup.expand(job)[0].values()] == [57, 84, 1, 2]


def test_a_mixed_job_has_one_preparation_and_says_what_compares(in_process, tmp_path):
    names = "[natural, sov, no-function, sov + no-function, mine.py:reverse, mine.py:mark]"
    job = in_process(tmp_path / "out", f"languages={names}", "pairs.generate=3", "seeds=1")
    [corpus] = job.corpora.values()
    facts = corpus.languages
    assert (job.job.study, corpus.baseline) == ("languages", "natural")
    assert facts["natural"].bag == facts["sov"].bag == facts["reverse"].bag != facts["mark"].bag
    assert facts["no-function"].bag == facts["sov + no-function"].bag != facts["sov"].bag
    assert [name for name in facts if facts[name].permutes] == ["natural", "sov", "reverse"]
    assert [name for name in facts if not facts[name].lossless] == [*facts][2:4]
    # The same read backwards, but for smoothing, which goes by the word before.
    for name, within in (("dependency_length", 1e-9), ("bigram_entropy", 2e-3)):
        forwards = facts["natural"].measures[name]
        assert facts["reverse"].measures[name] == pytest.approx(forwards, rel=within)

    scored = {
        run.cell.language: run.pairs.tables()[0]["good_words"].to_pylist() for run in job.runs
    }
    assert scored["reverse"] == [words[::-1] for words in scored["natural"]]
    stored = json.dumps(pairs.language_file(job.runs[0].text, None, job.out))
    assert saved.restore(json.loads(stored)).preparation == "word-order"
    assert in_process(tmp_path / "out", "languages=[sov]", "seeds=1").folders < job.folders


def test_a_sentence_too_long_in_one_language_leaves_all_that_compare(in_process, tmp_path):
    changes = "tokenizer.longest=30", "seeds=1"
    alone = in_process(tmp_path / "out", "languages=[sov]", *changes).runs[0].tokens
    names = "[sov, vso, {type: 'mine.py:mark', times: [1, 3]}]"
    job = in_process(tmp_path / "out", f"languages={names}", *changes)
    counts = [run.tokens.facts["sentences"] for run in job.runs]
    assert counts == counts[:1] * 4
    assert counts[0]["train"] < alone.facts["sentences"]["train"]
    assert job.runs[0].tokens.fitted.name == alone.fitted.name
    assert len({run.tokens.held_out.sentences for run in job.runs}) == 1


def test_a_language_that_differs_between_processes_is_refused(in_process, tmp_path):
    def elsewhere(doing, tasks, tool=None):
        if "each language" not in doing:
            return [task() for task in tasks]
        script = "import pickle, sys; tasks = pickle.load(sys.stdin.buffer)"
        script += "; pickle.dump([task() for task in tasks], sys.stdout.buffer)"
        done = subprocess.run(
            [sys.executable, "-c", script],
            input=pickle.dumps(tasks),
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONHASHSEED": "random"},
        )
        return pickle.loads(done.stdout)

    with pytest.raises(InputError, match=r"mine\.py:hashed: gives a sentence another result"):
        in_process(tmp_path / "out", "languages=[mine.py:hashed]", spread=elsewhere)


def test_a_corpus_from_a_grammar(in_process, tmp_path):
    changes = "corpus.grammar=six-switches", "languages=[head-000000, head-111111]"
    [corpus] = in_process(tmp_path / "out", *changes).corpora.values()
    first, last = corpus.languages.values()
    assert (corpus.source, first.bag) == ("six-switches", last.bag)
    assert first.switches.keys() == last.switches.keys() != set()
