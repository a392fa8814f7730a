import numpy as np
import pytest
from scipy.stats import beta

from typolearn.grammar import comparisons, paper
from typolearn.grammar.inference import infer

CORPORA = paper.corpora()


@pytest.mark.parametrize("alpha", [1, 0.5, 0.0001])
@pytest.mark.parametrize(("first", "second"), [(8, 2), (84, 42), (3, 1), (3, 0), (0, 2)])
def test_the_beta_estimate_is_the_posterior_mode(first, second, alpha):
    grid = np.linspace(1e-6, 1 - 1e-6, 10_001)
    mode = grid[beta.logpdf(grid, first + alpha, second + alpha).argmax()]
    assert comparisons.beta_estimate(first, second, alpha) == pytest.approx(mode, abs=2e-4)


def test_coverage_counts_repeats():
    shares = comparisons.coverage({"np v np": 3, "np v": 1, "v": 4}, "word_order")
    assert shares == {"SVO": 0.5, "SOV": 0.125, "VOS": 0, "OVS": 0.375}


def test_drawn_tree_sets_follow_the_exact_posterior():
    found = infer(CORPORA["japanese_50"], "flexible")
    shares = comparisons.tree_shares(found, "flexible")
    subjects, objects = shares["subject_first"], shares["object_first"]
    assert np.isnan(subjects + objects).mean() == pytest.approx(found.posterior["none"], abs=0.02)
    sov = ((subjects > 0.5) & (objects > 0.5)).mean()
    assert sov == pytest.approx(found.posterior["SOV"], abs=0.03)
    assert np.nanmean(objects) == pytest.approx(found.shares["object_first"].value, abs=0.02)


@pytest.mark.slow
def test_the_flexible_learner_seldom_takes_ga_for_the_subject():
    found = infer(CORPORA["japanese_case_50"], "flexible_case", precision=0.007)
    share = found.shares["ga_subject"]
    assert share.value == pytest.approx(0.21, abs=3 * share.error)
    assert share.error < 0.04


def test_samples_are_seeded_parts_of_the_corpus():
    corpus = CORPORA["english_50"]
    part = comparisons.sample(corpus, 20, seed=1)
    assert sum(part.values()) == 20
    assert all(count <= corpus[string] for string, count in part.items())
    assert part == comparisons.sample(dict(reversed(corpus.items())), 20, seed=1)
    assert part != comparisons.sample(corpus, 20, seed=2)
    kept = [comparisons.drop(CORPORA["coin_126"], 0.8, seed).get("ka", 0) for seed in range(300)]
    assert np.mean(kept) == pytest.approx(84 * 0.2, abs=0.7)
    assert np.var(kept) == pytest.approx(84 * 0.2 * 0.8, rel=0.25)
