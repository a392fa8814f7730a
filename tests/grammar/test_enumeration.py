"""Every method against a listing of all the trees, which shares no code with them."""

import itertools
import random
from collections import Counter
from functools import cache
from math import comb, exp, factorial, lgamma, log, prod

import numpy as np
import pytest

from typolearn.grammar import inference, model_files, summation, symmetries, trees
from typolearn.grammar.tempering import Tempering


def derivations(model, symbols, tokens):
    """Each way for a row of symbols to yield the tokens, as its rules in preorder."""
    if len(symbols) > 1:
        for cut in range(1, len(tokens) - len(symbols) + 2):
            for first in derivations(model, symbols[:1], tokens[:cut]):
                for rest in derivations(model, symbols[1:], tokens[cut:]):
                    yield first + rest
    elif symbols[0] in model.tokens:
        if symbols == tokens:
            yield ()
    else:
        for index, rule in enumerate(model.rules):
            if rule.label == symbols[0]:
                for below in derivations(model, rule.children, tokens):
                    yield (index, *below)


def trees_of(model, string):
    return list(derivations(model, (model.start,), tuple(string.split())))


def dirichlet(counts, alphas):
    rising = sum(lgamma(a + n) - lgamma(a) for a, n in zip(alphas, counts, strict=True))
    return exp(rising + lgamma(sum(alphas)) - lgamma(sum(alphas) + sum(counts)))


@cache
def factor(counts, core, priors, likelihood):
    """One label's likelihood, and that times its mean noise rate."""
    total, mass, rate = sum(counts), 0, 0
    for own in itertools.product(*(range(n * c + 1) for n, c in zip(counts, core, strict=True))):
        noise = [n - k for n, k in zip(counts, own, strict=True)]
        term = dirichlet(noise, [priors.noise] * len(counts))
        if any(core):
            term *= dirichlet([sum(noise), sum(own)], priors[2:])
            term *= dirichlet(list(itertools.compress(own, core)), [priors.core] * sum(core))
        if likelihood != "unweighted":
            term *= prod(map(comb, counts, own))
        if likelihood == "count":
            term *= factorial(total) / prod(map(factorial, counts))
        mass += term
        rate += term * (sum(noise) + priors.rate_noise) / (total + sum(priors[2:]))
    return mass, rate


def weigh(model, grammar, used, likelihood="sequence"):
    """The likelihood of some trees, and the start label's mean noise rate given them."""
    factors = []
    for label in model.labels:
        own = [index for index, rule in enumerate(model.rules) if rule.label == label]
        core = tuple(model.cores[grammar, own].tolist())
        factors.append(factor(tuple(map(used.count, own)), core, model.priors, likelihood))
    return prod(mass for mass, _ in factors), factors[0][1] / factors[0][0]


def enumerated(model, corpus, likelihood):
    choices = [trees_of(model, string) for string in Counter(corpus).elements()]
    sets = Counter(tuple(sorted(sum(chosen, ()))) for chosen in itertools.product(*choices))
    evidence, rates = np.zeros((2, len(model.grammars)))
    for grammar, (used, ways) in itertools.product(range(len(evidence)), sets.items()):
        mass, rate = weigh(model, grammar, used, likelihood)
        evidence[grammar] += ways * mass
        rates[grammar] += ways * mass * rate
    joint = evidence * model.grammar_prior
    return joint / joint.sum(), evidence, rates / evidence


def random_problem(seed):
    """Long rules, tokens beside labels, wide and empty cores; uneven priors for odd seeds."""
    rng = random.Random(seed)

    def side():
        return " ".join(rng.choices("SAab", k=rng.choice([2, 2, 3])))

    noise = {"S": ["A", "S A", "a", side(), side()], "A": ["a", "b", side()]}
    grammars = {
        name: {
            label: rng.sample(sides, size)
            for label, sides in noise.items()
            if (size := rng.randint(label == "S", len(sides)))
        }
        for name in "xyz"
    }
    content = {"noise": noise, "grammars": grammars}
    if seed % 2:
        content["priors"] = {
            "grammars": {name: rng.randint(1, 3) for name in grammars},
            "core": rng.choice([0.5, 2]),
            "noise": rng.choice([0.5, 2]),
            "noise_rate": [rng.choice([0.7, 2]), rng.choice([1, 4])],
        }
    strings = [" ".join(rng.choices("ab", k=size)) for size in (1, 2, 2, 3, 3)]
    return model_files.define(content), Counter(strings)


def assert_close(found, posterior, rates):
    for place, name in enumerate(found.posterior):
        assert abs(found.posterior[name] - posterior[place]) <= 4.5 * found.error[name] + 1e-9
        rate = found.noise_rates[name]["S"]
        assert abs(rate.value - rates[place]) <= 5 * rate.error + 1e-9


@pytest.mark.parametrize("likelihood", ["sequence", "count", "unweighted"])
@pytest.mark.parametrize("seed", range(10))
def test_exact_and_thinned_sums(seed, likelihood, monkeypatch):
    model, corpus = random_problem(seed)
    posterior, evidence, rates = enumerated(model, corpus, likelihood)
    found = inference.infer(corpus, model, likelihood)
    assert found.method == "exact sum"
    assert_close(found, posterior, rates)
    assert list(found.log_evidence.values()) == pytest.approx(list(map(log, evidence)), abs=1e-9)

    monkeypatch.setattr(summation, "_KEPT", 6)
    problem = inference.pose(corpus, model, likelihood)
    found = inference.converge(problem, summation.ThinnedSum.of(problem), precision=0.01)
    assert_close(found, posterior, rates)
    for name, truth in zip(model.grammars, evidence, strict=True):
        assert (
            abs(found.log_evidence[name] - log(truth)) <= 5 * found.log_evidence_error[name] + 1e-9
        )


@pytest.mark.slow
@pytest.mark.parametrize("likelihood", ["sequence", "unweighted"])
@pytest.mark.parametrize("seed", range(12))
def test_tempered_chains(seed, likelihood):
    model, corpus = random_problem(seed)
    problem = inference.pose(corpus, model, likelihood)
    found = inference.converge(problem, Tempering.of(problem), precision=0.002 + 0.002 * (seed % 2))
    posterior, _, rates = enumerated(model, corpus, likelihood)
    assert_close(found, posterior, rates)


@pytest.mark.slow
def test_exchanges_between_labels_of_unequal_size_keep_the_posterior():
    noise = {"S": "x B | B x | B | y S | S y", "B": "b | b x | y B | B y"}
    grammars = {"one": {"S": "B | y S", "B": "b"}, "other": {"S": "B", "B": "y B | B y | b"}}
    model = model_files.define({"noise": noise, "grammars": grammars})
    corpus = {"y b": 3, "y y b": 1, "b y": 1, "y b y": 1}
    problem = inference.pose(corpus, model, "sequence")
    assert any(totals for _, _, _, totals, *_ in symmetries.find(problem))
    found = inference.converge(problem, Tempering.of(problem), precision=0.002)
    posterior, _, rates = enumerated(model, corpus, "sequence")
    assert_close(found, posterior, rates)


@pytest.mark.slow
def test_leaps_between_twin_labels_keep_the_posterior():
    model, corpus = model_files.load("case_marking"), {"np-ga v": 2, "np-ga np v": 1, "v np-o": 1}
    problem = inference.pose(corpus, model, "sequence")
    sampler = Tempering.of(problem)
    assert len(sampler.leap)
    posterior, _, rates = enumerated(model, corpus, "sequence")
    assert_close(inference.converge(problem, sampler, precision=0.002), posterior, rates)


def test_likeliest_trees_have_their_posterior_probability():
    model = model_files.load("word_order")
    corpus = {"np np v": 1, "np v": 1, "np v np": 1}
    found = inference.infer(corpus, model)
    choices = [trees_of(model, string) for string in corpus]
    mass = Counter()
    for chosen in itertools.product(*choices):
        mass[chosen[0]] += weigh(model, model.grammars.index("SOV"), sum(chosen, ()))[0]
    ranked = trees.likeliest(corpus, model, found, "SOV")["np np v"]
    assert str(ranked[0][0]) == "(S (NP np) (VP (NP np) (V v)))"
    truth = [weight / mass.total() for _, weight in mass.most_common(3)]
    assert [chance for _, chance in ranked] == pytest.approx(truth, abs=0.03)
    ranked = trees.likeliest(corpus, model, found, "SVO", top=20)["np np v"]
    assert len(ranked) == len(choices[0])
    assert sum(chance for _, chance in ranked) == pytest.approx(1)
    assert "(S (NP np) (VP* (NP np) (V v)))" in [str(tree) for tree, _ in ranked]
