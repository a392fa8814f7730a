"""What the job infers, and what it concludes from the answers."""

from collections import Counter

import pytest

from typolearn.corpus import files
from typolearn.errors import InputError
from typolearn.grammar import (
    experiments,
    experiments_claims,
    experiments_corpora,
    model_files,
    paper,
)
from typolearn.grammar import experiments_findings as findings
from typolearn.grammar.experiments import CORPUS, CURVE, PAPER, Question, Result
from typolearn.measures.orders import MIXED, Measured

ORDERS = ("SVO", "SOV", "VOS", "OVS")


def answer(*chances, error=0.0):
    return {
        "posterior": dict(zip(ORDERS, chances, strict=True)),
        "error": dict.fromkeys(ORDERS, error),
    }


def whole(corpus, model="word_order"):
    return experiments.whole(CORPUS, "mine", corpus, model_files.load(model), 0.01)


def test_a_curve_draws_different_samples_of_each_size_below_the_whole():
    corpus = {"np v": 200, "np v np": 90, "v": 10}
    drawn = list(experiments.curve(whole(corpus), None, 5, 0.02, seed=0))
    assert Counter(one.question.strings for one in drawn) == dict.fromkeys([10, 20, 30, 50, 100], 5)
    for one in drawn:
        assert sum(one.corpus.values()) == one.question.strings
        assert Counter(one.corpus) <= Counter(corpus)
    assert len({str(one.corpus) for one in drawn[-5:]}) > 2
    other = list(experiments.curve(whole(corpus), None, 5, 0.02, seed=1))
    assert [one.corpus for one in other] != [one.corpus for one in drawn]


def test_a_corpus_past_a_methods_limit_is_refused_by_name():
    with pytest.raises(InputError, match=r"mine, with the model flexible_biased.*too large"):
        experiments.check(whole({"np v np": 5000}, "flexible_biased"))


def test_a_size_with_a_failed_sample_has_no_mean():
    def sample(size, number, **ending):
        return Result(Question(CURVE, "mine", "m", size, sample=number), **ending)

    results = [
        Result(Question(CORPUS, "mine", "m", 99), answer(1, 0, 0, 0)),
        sample(10, 0, answer=answer(0.6, 0.4, 0, 0)),
        sample(10, 1, answer=answer(0.4, 0.6, 0, 0)),
        sample(10, 2, answer=answer(0.5, 0.1, 0.4, 0)),
        sample(20, 0, answer=answer(0.9, 0.1, 0, 0)),
        sample(20, 1, failure="the starts disagree"),
    ]
    [curve] = findings.Findings("job", results, {}, {}, {}).curves
    ten, twenty, last = curve.points
    spread = ten.outcomes["SVO"]
    # Student's t for two degrees of freedom is 4.303, and the standard deviation is 0.1.
    assert (spread.mean, spread.high) == pytest.approx((0.5, 0.5 + 0.4303 / 3**0.5), abs=1e-4)
    assert ten.wins == {"SVO": 2, "SOV": 1, "VOS": 0, "OVS": 0}
    assert twenty.outcomes == {}
    assert (last.strings, last.outcomes["SVO"].low) == (99, None)


@pytest.mark.parametrize(
    ("clauses", "found", "verdict"),
    [
        ({"SVO": 30, "SOV": 2}, answer(0.7, 0.1, 0.1, 0.1), findings.MATCH),
        ({"SVO": 2, "SOV": 30}, answer(0.7, 0.1, 0.1, 0.1), findings.MISS),
        ({"SVO": 30, "SOV": 2}, answer(0.41, 0.1, 0.09, 0.4, error=0.01), findings.CLOSE),
        ({"VSO": 30, "SVO": 2}, answer(0.1, 0.1, 0.7, 0.1), findings.OUTSIDE),
        ({"OSV": 30, "SVO": 2}, answer(0.1, 0.7, 0.1, 0.1), findings.OUTSIDE),
        ({"SVO": 30, "SOV": 20}, answer(0.7, 0.1, 0.1, 0.1), MIXED),
        ({"SVO": 3, "SOV": 0}, answer(0.7, 0.1, 0.1, 0.1), findings.FEW_CLAUSES),
        ({"SVO": 30, "SOV": 2}, None, findings.UNKNOWN),
    ],
)
def test_only_a_language_that_the_learner_could_get_right_is_judged(clauses, found, verdict):
    language = findings.Language("L", 50, Measured(clauses), found)
    assert language.verdict == verdict
    assert language.is_judged == (verdict in (findings.MATCH, findings.MISS, findings.CLOSE))


def test_the_papers_claims_hold_on_its_own_numbers_and_need_an_answer():
    results = [
        Result(
            Question(PAPER, corpus, model, 50),
            {"posterior": values, "error": dict.fromkeys(values, 0.0), "coverage": {"FREE": 1}},
        )
        for model, corpora in paper.published().items()
        for corpus, values in corpora.items()
    ]
    claims = experiments_claims.judge(findings.Findings("job", results, {}, {}, {}))
    for claim in claims:
        assert claim.holds is (True if claim.figure in ("12", "13", "16", "18") else None), claim


def test_a_treebank_without_tags_does_not_stop_its_language(tmp_path):
    words = [("dogs", "NOUN", 2, "nsubj"), ("eat", "VERB", 0, "root"), ("fish", "NOUN", 2, "obj")]
    for name, tagged in (("a", True), ("b", False)):
        lines = [
            f"{n}\t{form}\t_\t{tag if tagged else '_'}\t_\t_\t{head}\t{relation}\t_\t_\n"
            for n, (form, tag, head, relation) in enumerate(words, 1)
        ]
        (tmp_path / f"{name}.conllu").write_text("".join(lines) + "\n")
    found = experiments_corpora.of_language(files.find([tmp_path]), skip_bad=False)
    assert found.counts == {"np v np": 1}
    assert found.drops == {"in a file without tags": 1}
    assert +Counter(found.clauses) == {"SVO": 1}
