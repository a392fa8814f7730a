import json
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from typolearn.report import methods, page, ranking_text
from typolearn.report.course import Course
from typolearn.report.findings import Findings, Summary

from .simulation import ORDERS
from .simulation import word_order as simulate


def rank(findings):
    return page.judge(findings)[0]


def ranking(*arguments, **options):
    (only,) = rank(simulate(*arguments, **options))
    return only


def said(findings):
    return " ".join(page.headline(findings).split())


def test_ranking_and_contrasts_recover_the_truth():
    found = ranking()
    assert found.order == sorted(ORDERS, key=ORDERS.get)
    assert len(found.contrasts.pairs) == 6 and not found.flags
    for (first, second), verdict in found.contrasts.verdicts.items():
        assert verdict.mean == pytest.approx(ORDERS[second] - ORDERS[first], abs=0.01)
    text = said(simulate())
    assert "ov-reln-post is equivalent to vo-reln-pre, to within 0.5% of the loss." in text
    assert "As predicted, ov-reln-post has a lower loss than vo-nrel-post, vo-reln-post" in text


def test_a_result_against_the_paper_is_said_plainly():
    truth = ORDERS | {"ov-reln-post": 0.4}
    assert "Against the prediction, ov-reln-post has a higher loss" in said(simulate(truth))
    assert "1st and 8th of 8 here." in ranking_text.against_paper(ranking(truth))


def test_equal_languages_are_not_told_apart():
    text = said(simulate(dict.fromkeys(ORDERS, 0.0)))
    assert "cannot tell any language from the next" in text
    assert "clearly ahead" not in text and "As predicted" not in text


def test_a_planned_pair_has_one_verdict_everywhere():
    found = ranking(ORDERS | {"vo-reln-pre": 0.015})
    planned = found.contrasts.verdicts["ov-reln-post", "vo-reln-pre"]
    assert found.neighbours["vo-reln-pre", "ov-reln-post"] == -planned


def test_no_ranking_until_the_unigram_loss_is_clearly_beaten():
    found = ranking(floor=5.85)
    assert "not clearly beaten a unigram" in found.withheld
    assert not found.order and not found.contrasts.pairs
    assert {row[0] for row in ranking_text.table(found, 3)[1]} == {"–"}


def test_original_and_languages_that_change_words_have_no_rank():
    findings = simulate(ORDERS | {"original": -0.5, "no-function": -1.0})
    findings.summary.corpora["gum"].languages["no-function"].lossless = False
    (found,) = rank(findings)
    assert set(found.order) == set(ORDERS)
    assert ranking_text.shown(found)[0][:2] == ["vo-nrel-pre", "original"]
    assert found.from_reference("original") == pytest.approx(-0.5, abs=0.01)
    assert np.isnan(found.from_reference("no-function"))


def test_one_seed_says_what_it_is_worth():
    text = said(simulate(seeds=1))
    assert "rests on one seed" in text and "clearly" not in text


def test_an_outlier_is_flagged_and_still_counted():
    findings = simulate(shifts={("ov-nrel-pre", 1): 0.3})
    (found,) = rank(findings)
    assert [(flag.language, flag.seed) for flag in found.flags] == [("ov-nrel-pre", 1)]
    assert found.from_reference("ov-nrel-pre") == pytest.approx(0.17, abs=0.01)
    assert "Without them, the order is vo-nrel-pre, ov-reln-post, vo-reln-pre, ov-nrel-pre" in said(
        findings
    )


def test_a_verdict_that_an_outlier_hides_is_said_of_the_language_and_not_of_its_control():
    facts = {"reversed": {"control": "plain"}}
    truth, shifts = {"plain": 0.0, "reversed": 0.05}, {("reversed", 1): 0.6}
    (found,) = rank(simulate(truth, seeds=5, shifts=shifts, facts=facts))
    assert "reversed, set against plain, becomes “worse”" in found.warnings()[-1]


def test_a_seed_that_fails_in_every_language_is_flagged():
    found = ranking(shifts={(name, 2): 1.3 for name in ORDERS})
    assert {(flag.language, flag.seed) for flag in found.flags} == {(name, 2) for name in ORDERS}


def test_divergence_after_the_best_checkpoint_is_flagged():
    findings = simulate()
    late = pl.all_horizontal(
        pl.col("language") == "vo-reln-pre",
        pl.col("seed") == 0,
        pl.col("step") == 1000,
        pl.col("metric") == "validation_loss",
    )
    results = findings.results.with_columns(value=pl.when(late).then(40.0).otherwise("value"))
    assert "vo-reln-pre, seed 0 diverged" in said(replace(findings, results=results))


@pytest.mark.parametrize("status", ["waiting", "running", "diverged", "failed"])
def test_a_run_without_a_result_is_named(status):
    findings = simulate(statuses={("ov-reln-pre", 1): status})
    (found,) = rank(findings)
    assert found.contrasts.verdicts["ov-reln-post", "ov-reln-pre"].size == 2
    assert found.from_reference("ov-reln-pre") == pytest.approx(0.18, abs=0.01)
    assert "with no result to count: ov-reln-pre, seed 1." in said(findings)


def test_a_change_of_ranking_during_training_is_described():
    steady = {"a": 0.0, "b": 0.1, "c": 0.2}
    assert "does not change" in Course.of(ranking(steady), list(steady)).sentence()
    text = Course.of(ranking(steady, noise=0, early={"c": -0.15}), list(steady)).sentence()
    assert "at 5 of the 10 evaluations" in text and "a leads throughout" in text
    assert "where c is 0.05" in text and "ahead of b (in 3 of 3 seeds)" in text


def test_sweeps_are_kept_apart_also_after_a_round_trip_through_files():
    findings = simulate(learners=("gpt2", "bert"), vocabularies=(500, 2000), corpora=("a", "1"))
    summary = Summary(**json.loads(findings.summary.model_dump_json()))
    results = pl.read_csv(
        findings.results.write_csv().encode(),
        schema_overrides={"tokenizer.vocabulary": pl.String},
        infer_schema_length=None,
    )
    rankings = rank(Findings(summary, results))
    assert len({found.panel.slug for found in rankings}) == 8
    assert rankings[-1].panel.title == "1, BERT, vocabulary 2000"
    for found in rankings:
        gap = 0.27 if found.panel.learner == "bert" else 0.18
        assert found.from_reference("ov-reln-pre") == pytest.approx(gap, abs=0.01)
        base = 4 if found.panel.corpus_name == "a" else 3
        assert found.means["vo-nrel-pre"] == pytest.approx(base, abs=0.02)


def test_methods_give_the_exact_settings():
    summary = simulate(learners=("gpt2", "bert"), vocabularies=(500, 2000)).summary
    corpus, gpt2, bert = methods.paragraphs(summary)
    assert "Of 12,000 sentences, 10,000 were kept and split by document" in corpus
    for words in ("2 layers", "500 or 2,000 pieces", "10 epochs (1,000 steps)", "rate 0.002"):
        assert words in gpt2
    assert "mask" not in gpt2 and "mask rate was 0.15" in bert
    assert "torch 2.13.0" in methods.software(summary)
