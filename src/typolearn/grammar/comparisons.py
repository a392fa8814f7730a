"""The simpler learners that the noisy one is set against, and smaller corpora to give them."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from typolearn.errors import InputError
from typolearn.grammar import model_files
from typolearn.grammar.inference import infer
from typolearn.grammar.model import Model
from typolearn.grammar.pooling import Inference


def beta_estimate(first: int, second: int, alpha: float) -> float:
    """The likeliest rate of the first of two forms under a Beta(alpha, alpha) prior.

    With a form unseen and alpha at most 1 that is 0 or 1. With neither seen it is NaN.
    """
    if min(first, second) < 0 or not alpha > 0:
        raise InputError("counts must be at least 0, and alpha above 0.")
    ours, theirs = max(first + alpha - 1, 0), max(second + alpha - 1, 0)
    if ours + theirs:
        return ours / (ours + theirs)
    return float("nan")


def coverage(corpus: Mapping[str, int], model: Model | str | Path) -> dict[str, float]:
    """The share of the strings, with repeats, that each grammar's core rules generate alone."""
    return infer(corpus, model, "coverage").posterior


def tree_shares(found: Inference, model: Model | str | Path) -> dict[str, NDArray[np.float64]]:
    """Each of the model's shares in each drawn set of trees: the points of a scatter plot.

    A share is NaN in a set that uses none of its rules, such as one without any object.
    """
    if found.tree_sets is None:
        raise InputError(f"{found.likelihood!r} draws no trees.")
    return model_files.load(model).share_values(found.tree_sets)


def sample(corpus: Mapping[str, int], size: int, seed: int = 0) -> dict[str, int]:
    """`size` of the corpus's strings, drawn without replacement."""
    strings = sorted(corpus)
    counts = [corpus[string] for string in strings]
    if not 0 <= size <= sum(counts):
        raise InputError(f"cannot draw {size} strings from a corpus of {sum(counts)}.")
    drawn = np.random.default_rng([seed, size]).multivariate_hypergeometric(counts, size)
    return {string: int(count) for string, count in zip(strings, drawn, strict=True) if count}


def drop(corpus: Mapping[str, int], rate: float, seed: int = 0) -> dict[str, int]:
    """The corpus with each string dropped independently, which may leave none."""
    if not 0 <= rate <= 1:
        raise InputError(f"a rate of dropping is between 0 and 1, not {rate}.")
    size = np.random.default_rng(seed).binomial(sum(corpus.values()), 1 - rate)
    return sample(corpus, int(size), seed)
