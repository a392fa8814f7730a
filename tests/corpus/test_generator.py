from collections import Counter

import numpy as np
import pyarrow as pa
import pytest

from typolearn.corpus import conllu, files, generator, reading, schema
from typolearn.corpus.generator.derivation import Grammar, Word
from typolearn.errors import InputError


@pytest.fixture(scope="module")
def corpus():
    return generator.sentences(5000)


def test_a_sentence_depends_on_seed_and_number_alone(corpus):
    assert generator.sentences(30, start=1985) == corpus.slice(1985, 30)
    assert generator.sentences(30, seed=1)["words"] != corpus.slice(0, 30)["words"]
    assert generator.sentences(0).schema == schema.SCHEMA


def test_it_looks_like_text(corpus):
    sentences = corpus["words"].to_pylist()
    counts = Counter(word.lower() for words in sentences for word in words)
    assert 10 <= counts.total() / len(sentences) <= 12.5
    assert len(set(map(tuple, sentences))) > 0.99 * len(sentences)
    frequencies = sorted(counts.values(), reverse=True)[:300]
    assert -1.3 < np.polyfit(np.log(np.arange(1, 301)), np.log(frequencies), 1)[0] < -0.7
    assert {"DET", "ADP", "CCONJ", "SCONJ", "AUX"} <= set(schema.flat(corpus, "upos").to_pylist())
    assert [name for name in corpus.column_names if not schema.has(corpus, name)] == ["split"]


def test_the_reader_accepts_its_dependency_trees(corpus, tmp_path):
    (tmp_path / "x.conllu").write_text(conllu.write(corpus))
    read = pa.concat_tables(reading.read(files.find([tmp_path])[0], schema.Drops()))
    columns = ["document", *conllu.FIELDS]
    assert read.select(columns) == corpus.select(columns)


def test_each_constituent_is_a_span_with_one_head(corpus):
    for row in corpus.slice(0, 1000).to_pylist():
        assert all(parent < node for node, parent in enumerate(row["node_parents"]))
        covered = [[] for _ in row["node_labels"]]
        for word, node in enumerate(row["word_parents"], 1):
            while node >= 0:
                covered[node].append(word)
                node = row["node_parents"][node]
        for words in covered:
            assert words == list(range(words[0], words[-1] + 1))
            assert sum(row["heads"][word - 1] not in words for word in words) == 1


def disagreements(row):
    """Whether each subject noun and its present-tense verb differ in number."""
    words = list(zip(row["xpos"], row["heads"], row["relations"], strict=True))
    for subject, (tag, verb, relation) in enumerate(words, 1):
        if relation.startswith("nsubj") and tag in ("NN", "NNS"):
            plural = tag == "NNS" or any((h, r) == (subject, "conj") for _, h, r in words)
            tags = [t for t, h, r in words if h == verb and r.startswith(("aux", "cop"))]
            if (finite := [*tags, words[verb - 1][0]][0]) in ("VBZ", "VBP"):
                yield plural != (finite == "VBP")


def test_subjects_agree(corpus):
    verdicts = [wrong for row in corpus.to_pylist() for wrong in disagreements(row)]
    assert len(verdicts) > 1000
    assert not any(verdicts)


def test_pairs_are_minimal_and_the_good_side_is_right(corpus):
    parsed = generator.pairs(40, seed=3)
    assert set(Counter(parsed.pairs["paradigm"].to_pylist()).values()) == {40}
    assert parsed.good["heads"] == parsed.bad["heads"]
    known = {word.lower() for word in schema.flat(corpus, "lemmas").to_pylist()}
    rows = zip(*(part.to_pylist() for part in (parsed.pairs, parsed.good, parsed.bad)), strict=True)
    for pair, good, bad in rows:
        assert sum(a != b for a, b in zip(good["words"], bad["words"], strict=True)) == 1
        assert pair["bad"].replace(" ", "") == "".join(bad["words"])
        assert {lemma.lower() for lemma in good["lemmas"] + bad["lemmas"]} <= known
        assert not any(disagreements(good))
        if pair["paradigm"].startswith("subject_verb_across"):
            assert any(disagreements(bad))
    assert generator.pairs(2, seed=3).pairs.slice(0, 2) == parsed.pairs.slice(0, 2)


def test_another_grammar():
    lexicon = {"w": [(3, Word("ba", "ba", "X", "XX")), (1, Word("ku", "ku", "X", "XX"))]}
    grammar = Grammar("1 ROOT -> dep:X X\n1 X -> w dep:w dep:w", lexicon)
    batch = generator.sentences(500, grammar=grammar)
    assert batch["heads"][0].as_py() == [4, 1, 1, 0, 4, 4]
    assert schema.flat(batch, "lemmas").to_pylist().count("ba") == pytest.approx(2250, abs=80)
    for rule in ("1 ROOT -> w w", "ROOT -> w", "1 ROOT -> typo"):
        with pytest.raises(InputError, match=rule):
            Grammar(rule, lexicon)
