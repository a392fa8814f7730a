import json

import pytest

from typolearn.grammar import paper

pytestmark = pytest.mark.slow


def saved(folder, corpus):
    (folder / "corpus.json").write_text(json.dumps(corpus))
    return "grammar", "infer", folder / "corpus.json", "--model"


def test_json_has_the_posterior_its_error_and_the_diagnostics(typolearn, tmp_path):
    command = saved(tmp_path, paper.corpora()["english_50"])
    found = json.loads(typolearn(*command, "word_order", "--json", "--trees", 1).stdout)
    assert found["posterior"]["SVO"] == pytest.approx(0.842, abs=0.012)
    assert 0 < max(found["error"].values()) <= 0.003
    assert len(found["agreement"]["posteriors"]) == len(found["ladders"]) == 8
    assert all(0 < rate <= 1 for rate in found["ladders"][0]["swap_rates"])
    assert 0 < found["noise_rates"]["SVO"]["S"]["value"] < 1
    assert found["trees"]["np v np"][0]["tree"] == "(S (NP np) (VP (V v) (NP np)))"


def test_the_papers_sampler_is_marked_as_no_posterior(typolearn):
    options = "--model", "word_order", "--likelihood", "paper", "--precision", 0.05
    printed = typolearn("grammar", "infer", "-", *options, input="np v\nnp v np\n").stdout
    assert "Not a posterior" in printed


def test_chains_that_have_not_mixed_print_no_posterior(typolearn, tmp_path):
    corpus = {string: 2000 * n for string, n in paper.corpora()["japanese_case_50"].items()}
    done = typolearn(*saved(tmp_path, corpus), "case_marking", "--max-rounds", 4, status=1)
    assert done.stdout == ""
    assert "the starts disagree" in done.stderr


def test_a_mistake_is_one_line(typolearn, tmp_path):
    done = typolearn(*saved(tmp_path, {"np np": 1}), "word_order", status=2)
    assert done.stderr == "typolearn: the string 'np np' has no parse in word_order.\n"
