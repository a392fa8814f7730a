"""The inferences behind the paper's figures and behind a learning curve, and what each keeps."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import count, product, takewhile
from typing import Any

import numpy as np

from typolearn.errors import InputError
from typolearn.grammar import comparisons, inference, model_files, paper, summation, trees
from typolearn.grammar.model import Model
from typolearn.grammar.pooling import Inference

PAPER, SUBSETS, CORPUS, CURVE, UD = "paper", "subsets", "corpus", "curve", "ud"
LANGUAGES = {"english": "SVO", "french": "SVO", "japanese": "SOV"}
CASE = "japanese_case_50"
SIZES = (10, 20, 30, 50)
DROP_RATES = (0.0, 0.4, 0.8, 0.9, 0.95, 0.98)
SUBSETS_PER_RATE = 10
MOST_SAMPLES = 1_000
PLANES = (("subject_first", "object_first"), ("ga_subject", "o_subject"))
GRID = 20  # steps to a side of a plane
TREE_STRINGS, TREES = 15, 2

Answer = dict[str, Any]
"""`Inference.to_json()`, with `coverage`, `points` and `trees` where they apply."""


@dataclass(frozen=True)
class Question:
    """Where an inference belongs in the report."""

    part: str
    corpus: str
    model: str
    strings: int
    likelihood: str = "sequence"
    sample: int | None = None
    drop_rate: float | None = None

    def __str__(self) -> str:
        sample = [] if self.sample is None else [f"sample {self.sample} of {self.strings} strings"]
        sampler = ["the authors' sampler"] if self.likelihood == "paper" else []
        return ", ".join([self.corpus, self.model, *sampler, *sample])


@dataclass(frozen=True)
class Experiment:
    question: Question
    corpus: Mapping[str, int]
    model: Model
    precision: float
    with_trees: bool = False


@dataclass(frozen=True)
class Result:
    """With neither an answer nor a failure, the inference has not finished."""

    question: Question
    answer: Answer | None = None
    failure: str | None = None
    diagnosis: Answer | None = None  # what the starts of a failure came to; never an answer


def of_paper(precision: float, seed: int, rerun: bool) -> Iterator[Experiment]:
    """With `rerun`, the figures of noisy learners are also made with the authors' sampler."""
    corpora, load = paper.corpora(), cache(model_files.load)
    every = [f"{language}_{size}" for language, size in product(LANGUAGES, SIZES)]
    largest = [f"{language}_50" for language in LANGUAGES]
    for model, names in {
        "coin": ["coin_10", "coin_126"],
        "toy_trees": ["toy_trees"],
        "word_order": every,
        "word_order_free": largest,
        "word_order_no_subject": largest,
        "case_marking": [CASE],
        "case_marking_sov": [CASE],
        "flexible": largest,
        "flexible_biased": every,
        "flexible_case": [CASE],
        "flexible_case_biased": [CASE],
    }.items():
        for name in names:
            is_published = name in paper.published().get(model, {})
            with_trees = is_published and model in ("word_order", "case_marking")
            one = whole(PAPER, name, corpora[name], load(model), precision, with_trees)
            yield one
            if rerun and is_published:
                question = replace(one.question, likelihood="paper")
                yield replace(one, question=question, with_trees=False)
    for index, (rate, sample) in enumerate(product(DROP_RATES, range(SUBSETS_PER_RATE))):
        kept = comparisons.drop(corpora["coin_126"], rate, seed * MOST_SAMPLES + index)
        question = Question(
            SUBSETS, "coin_126", "coin", sum(kept.values()), "sequence", sample, rate
        )
        yield Experiment(question, kept, load("coin"), precision)


def whole(
    part: str,
    name: str,
    corpus: Mapping[str, int],
    model: Model,
    precision: float,
    with_trees: bool = False,
) -> Experiment:
    question = Question(part, name, model.name, sum(corpus.values()))
    return Experiment(question, corpus, model, precision, with_trees and not model.observes_rules)


def curve(
    of: Experiment, sizes: Sequence[int] | None, samples: int, precision: float, seed: int
) -> Iterator[Experiment]:
    """Random samples of each size below the whole corpus, which is the curve's last point."""
    if of.model.observes_rules:  # part of a tree's rules is no smaller corpus
        return
    wanted = sorted(set(sizes)) if sizes else _steps()
    for size in takewhile(lambda size: size < of.question.strings, wanted):
        for sample in range(samples):
            drawn = comparisons.sample(of.corpus, size, seed * MOST_SAMPLES + sample)
            question = replace(of.question, part=CURVE, strings=size, sample=sample)
            yield Experiment(question, drawn, of.model, precision)


def _steps() -> Iterator[int]:
    yield from SIZES
    for power in count(2):
        yield from (10**power, 3 * 10**power)


def check(experiment: Experiment) -> None:
    """Refuse now what the inference would refuse later, and what a sample of it would."""
    question = experiment.question
    try:
        problem = inference.pose(experiment.corpus, experiment.model, question.likelihood)
        try:
            inference.choose(problem)
        except InputError:
            if not summation.exact(problem, 0):
                raise
    except InputError as error:
        raise InputError(f"{question.corpus}, with the model {question.model}: {error}") from None


def answer(experiment: Experiment, **options: Any) -> Answer:
    """The options are `infer`'s. Without any strings, the posterior is the prior."""
    corpus, model = experiment.corpus, experiment.model
    if not corpus:
        prior = dict(zip(model.grammars, model.grammar_prior.tolist(), strict=True))
        errors = dict.fromkeys(prior, 0.0)
        found = Inference(model.name, "sequence", 0, "prior", True, prior, errors)
        return found.to_json() | {"counts": {}}
    likelihood, precision = experiment.question.likelihood, experiment.precision
    found = inference.infer(corpus, model, likelihood, precision=precision, **options)
    content = found.to_json() | {"counts": dict(corpus)}
    if model.grammars:
        content["coverage"] = comparisons.coverage(corpus, model)
    else:
        content["points"] = _points(comparisons.tree_shares(found, model))
    if experiment.with_trees:
        likeliest = trees.likeliest(corpus, model, found, top=TREES)
        content["trees"] = {
            string: [{"tree": str(tree), "probability": p} for tree, p in likeliest[string]]
            for string, _ in Counter(corpus).most_common(TREE_STRINGS)
        }
    return content


def _points(shares: Mapping[str, np.ndarray]) -> dict[str, list[list[float]]]:
    """By a plane's first share: grid points, each with the share of all tree sets nearest to it."""
    planes = {}
    for across, up in PLANES:
        if across in shares and up in shares:
            pairs = np.column_stack([shares[across], shares[up]])
            cells = np.rint(pairs[~np.isnan(pairs).any(axis=1)] * GRID) / GRID
            places, sets = np.unique(cells, axis=0, return_counts=True)
            planes[across] = np.column_stack([places, sets / len(pairs)]).tolist()
    return planes
