import io
import pickle
from dataclasses import dataclass

import numpy as np
import pytest

from typolearn.errors import InputError
from typolearn.grammar import inference, paper, symmetries
from typolearn.grammar.inference import NotConverged, infer
from typolearn.grammar.starts import Batch, Problem, Start, tally
from typolearn.grammar.tempering import Tempering

CORPORA = paper.corpora()


def test_exact_reference_cases(reference):
    cases = [case for case in reference("noisy_grammar.json") if case["method"].startswith("exact")]
    assert len(cases) > 50
    for case in cases:
        found = infer(case["corpus"], case["model"], case["likelihood"])
        assert found.posterior == pytest.approx(case["posterior"], abs=1e-6), case
        if "log_evidence" in case:
            assert found.log_evidence == pytest.approx(case["log_evidence"], abs=1e-6), case


@pytest.mark.slow
@pytest.mark.parametrize(
    ("model", "likelihood", "dataset"),
    [
        ("word_order", "sequence", "english_50"),
        ("word_order_free", "sequence", "french_50"),
        ("word_order_no_subject", "sequence", "french_50"),
        ("word_order", "sequence", "english_50 x 2000"),
        ("case_marking", "sequence", "japanese_case_50"),
        ("word_order", "unweighted", "english_50"),
        ("word_order", "count", "french_50"),
        ("word_order", "paper", "english_50"),
        ("case_marking", "paper", "japanese_case_50"),
        ("flexible", "sequence", "french_50"),
        ("flexible_biased", "sequence", "english_50"),
        ("flexible_case_biased", "sequence", "japanese_case_50"),
    ],
)
def test_sampled_reference_cases(reference, model, likelihood, dataset):
    (case,) = [
        case
        for case in reference("noisy_grammar.json")
        if (case["model"], case["likelihood"], case.get("dataset")) == (model, likelihood, dataset)
    ]
    precision = case["tolerance"] / 4
    found = infer(case["corpus"], model, likelihood, precision=precision)
    assert found.posterior == pytest.approx(case["posterior"], abs=case["tolerance"])
    assert found.largest_error <= precision
    assert found.is_posterior == (likelihood != "paper")


def test_the_papers_corpora_and_results_match_the_reference(reference):
    cases = [case for case in reference("noisy_grammar.json") if case.get("dataset") in CORPORA]
    assert len({case["dataset"] for case in cases}) == 13
    for case in cases:
        assert CORPORA[case["dataset"]] == case["corpus"]
        if case["method"].startswith("the authors"):
            published = paper.published()[case["model"]][case["dataset"]]
            assert published == pytest.approx(case["posterior"], abs=0.0006)


@pytest.mark.slow
def test_stated_errors_are_honest():
    truth = infer(CORPORA["japanese_30"], "word_order").posterior
    problem = inference.pose(CORPORA["japanese_30"], "word_order", "sequence")
    runs = [inference.converge(problem, Tempering.of(problem), 0.007, seed) for seed in range(40)]
    scores = [
        (run.posterior[name] - truth[name]) / run.error[name] for run in runs for name in truth
    ]
    assert 0.6 < np.sqrt(np.mean(np.square(scores))) < 1.25


def stored(start):
    file = io.BytesIO()
    np.savez(file, **start.to_arrays())
    file.seek(0)
    return Start.from_arrays(np.load(file, allow_pickle=False))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("likelihood", "precision"), [("sequence", 0.005), ("count", 0.001), ("paper", 0.005)]
)
def test_the_answer_is_the_same_however_it_is_hosted_or_resumed(likelihood, precision):
    def elsewhere(advance, starts):
        return [stored(pickle.loads(pickle.dumps(advance))(stored(one))) for one in starts[::-1]]

    problem, history = (CORPORA["french_20"], "word_order", likelihood), []
    plain = infer(*problem, precision=precision, on_round=lambda starts, _: history.append(starts))
    assert plain.rounds >= 2
    ragged = [*history[-1][:4], *history[-2][4:7]]
    for options in ({"host": elsewhere}, {"resume": map(stored, ragged)}):
        again = infer(*problem, precision=precision, **options)
        assert again == plain
        assert (again.tree_sets == plain.tree_sets).all()
    with pytest.raises(InputError, match="another corpus"):
        infer(CORPORA["french_30"], "word_order", likelihood, resume=history[0])


@dataclass
class Stuck:
    """Each start looks healthy by itself, and stays in the mode where it began."""

    problem: Problem
    method = "stuck"

    def advance(self, start):
        chances = start.generator().normal(0.9 if start.index % 2 else 0.1, 0.01, 4)
        counts, rates = np.zeros((1, 2), int), np.zeros((2, 1))
        sums = [tally(self.problem.model, np.array([p, 1 - p]), rates, counts) for p in chances]
        return start.after([Batch(one, counts, counts[:, 0]) for one in sums])


def test_starts_that_disagree_are_never_averaged():
    problem = inference.pose({"ka": 1}, "coin", "sequence")
    with pytest.raises(NotConverged, match=r"disagree.*from 0\.\d+ to 0\.\d+"):
        inference.converge(problem, Stuck(problem), precision=0.5)


@pytest.mark.slow
def test_starts_that_agree_only_by_where_they_began_are_refused():
    """At this size two modes are close in weight. The first rounds all favour the same one."""
    corpus = {string: 100 * count for string, count in CORPORA["japanese_case_50"].items()}
    with pytest.raises(NotConverged) as failure:
        infer(corpus, "case_marking", precision=0.1, max_rounds=13)
    assert failure.value.found.agreement.origin_gap > 0.25


def test_exchanges_are_found_where_they_hold():
    words = inference.pose(CORPORA["english_50"], "word_order", "sequence")
    cases = inference.pose(CORPORA["japanese_case_50"], "case_marking", "sequence")
    assert len(symmetries.find(words)) == 2
    assert len(symmetries.find(cases)) == 0


@pytest.mark.slow
def test_the_coin_tends_to_its_limit_by_either_method():
    for scale, method in [(50_000, "exact sum"), (10**7, "tempered chains")]:
        found = infer({"ka": 2 * scale, "bo": scale}, "coin")
        assert found.method == method
        assert found.posterior["ka"] == pytest.approx(np.log(3) / np.log(4.5), abs=0.002)


def test_order_and_spacing_of_the_corpus_make_no_difference():
    tidy = infer({"np v": 3, "v": 1}, "word_order")
    assert infer({"v ": 1, "np  v": 2, " np v": 1, "v np": 0}, "word_order") == tidy


@pytest.mark.parametrize(
    ("corpus", "model", "likelihood", "message"),
    [
        ({"np verb": 1}, "word_order", "sequence", "unknown token 'verb' in 'np verb'"),
        ({"NP v": 1}, "word_order", "sequence", "unknown token 'NP'"),
        ({"v np v": 1}, "word_order", "coverage", "'v np v' has no parse"),
        ({"": 1}, "word_order", "sequence", "'' has no parse"),
        ({"np " * 100_000 + "v": 1}, "word_order", "sequence", "100001 tokens; the limit is 40"),
        ({"v": -1}, "word_order", "sequence", "count of 'v'"),
        ({"v": 0}, "word_order", "sequence", "no strings"),
        ({"v": 10**30}, "word_order", "sequence", "the limit is"),
        ({"S -> V": 1}, "toy_trees", "sequence", "no rule 'S -> V'"),
        ({"v": 1}, "word_order", "sequnce", "Did you mean 'sequence'"),
        ({"v": 1}, "flexible", "paper", "flexible has none"),
        ({"v": 1}, "flexible", "coverage", "flexible has none"),
        ({"np v": 5000}, "word_order", "paper", "limit is 1,000"),
        ({"np v": 5000}, "word_order", "count", "limit is 2,000"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_input_is_named(corpus, model, likelihood, message):
    with pytest.raises(InputError, match=message):
        infer(corpus, model, likelihood)
