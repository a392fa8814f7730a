"""The likelihood of a set of trees, from its rule counts, with every parameter integrated out.

For one label, sum over how many of each core rule's uses were core. What depends on the single
rules is a convolution, and the rest depends only on its index. Each is tabled as a ratio of
rising factorials, which grows like a power of the count, so the sum needs no logarithms.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaln, logsumexp

from typolearn import draws
from typolearn.grammar.kernels import inner
from typolearn.grammar.model import Layout

_MEMORY = 1 << 16


class Factors(NamedTuple):
    """Tables indexed by a count, and a memory of the answers last computed from them."""

    by_rule: NDArray[np.float64]  # core weight, noise weight, log noise weight, log factorial
    by_part: NDArray[np.float64]  # part; core total's weight, noise total's, log normaliser
    scratch: NDArray[np.float64]
    salts: NDArray[np.uint64]
    keys: NDArray[np.uint64]
    answers: NDArray[np.float64]
    multinomial: bool
    unweighted: bool


def factors(layout: Layout, likelihood: str, largest: int) -> Factors:
    """Tables for tree sets that use no label more than `largest` times."""
    count = np.arange(largest + 1)

    def rising(base: float) -> NDArray[np.float64]:
        return gammaln(base + count) - gammaln(base)

    core, noise, rate_noise, rate_core = layout.priors
    log_factorial = rising(1)
    log_noise = rising(noise) - log_factorial
    by_part = np.ones((len(layout.part_label), 3, largest + 1))
    for part, label in enumerate(layout.part_label):
        all_rules = rising(noise * np.diff(layout.bounds)[label])
        if size := layout.part_core[part].sum():
            by_part[part, 0] = np.exp(rising(rate_core) - rising(core * size))
            by_part[part, 1] = np.exp(rising(rate_noise) - all_rules)
        by_part[part, 2] = rising(rate_noise + rate_core) if size else all_rules
    return Factors(
        np.array(
            [np.exp(rising(core) - log_factorial), np.exp(log_noise), log_noise, log_factorial]
        ),
        by_part,
        np.empty((3, largest + 1)),
        draws.key("factors", np.arange(layout.bounds[-1] + len(by_part))),
        np.zeros(_MEMORY, dtype=np.uint64),
        np.empty((_MEMORY, 2)),
        likelihood == "count",
        likelihood in ("unweighted", "paper"),
    )


@inner
def _integrate(counts: NDArray, part: int, slot: int, layout: Layout, tables: Factors) -> None:
    by_rule, by_part, scratch = tables.by_rule, tables.by_part, tables.scratch
    label = layout.part_label[part]
    total, reach, log_factor, held = 0, 0, 0.0, 0
    scratch[held, 0] = 1.0
    for rule in range(layout.bounds[label], layout.bounds[label + 1]):
        uses = counts[rule]
        total += uses
        if not tables.multinomial:
            log_factor += by_rule[3, uses]
        if not layout.part_core[part, rule]:
            log_factor += by_rule[2, uses]
            continue
        scale = 1.0
        for few in range(uses // 2 + 1):
            scratch[2, few] = scale * by_rule[0, few] * by_rule[1, uses - few]
            scratch[2, uses - few] = scale * by_rule[0, uses - few] * by_rule[1, few]
            if tables.unweighted and few < uses:
                scale *= (few + 1) / (uses - few)
        for place in range(reach + uses + 1):
            scratch[1 - held, place] = 0.0
        for before in range(np.uint64(reach + 1)):
            weight = scratch[held, before]
            for own in range(np.uint64(uses + 1)):
                scratch[1 - held, before + own] += weight * scratch[2, own]
        held, reach = 1 - held, reach + uses
    mass, noisy = 0.0, 0.0
    for core in range(reach + 1):
        term = scratch[held, core] * by_part[part, 0, core] * by_part[part, 1, total - core]
        mass += term
        noisy += term * (total - core)
    if tables.multinomial:
        log_factor += by_rule[3, total]
    prior = layout.priors
    tables.answers[slot, 0] = log_factor + np.log(mass) - by_part[part, 2, total]
    tables.answers[slot, 1] = (noisy / mass + prior.rate_noise) / (
        total + prior.rate_noise + prior.rate_core
    )


@inner
def recall(counts: NDArray, part: int, layout: Layout, tables: Factors) -> int:
    """The row of `tables.answers` that now holds the part's log factor and mean noise rate."""
    label = layout.part_label[part]
    key = tables.salts[layout.bounds[-1] + part]
    for rule in range(layout.bounds[label], layout.bounds[label + 1]):
        key += tables.salts[rule] * np.uint64(counts[rule])
    slot = int(key >> np.uint64(32)) & (_MEMORY - 1)
    if tables.keys[slot] != key:
        tables.keys[slot] = key
        _integrate(counts, part, slot, layout, tables)
    return slot


@inner
def _recall_all(counts: NDArray, layout: Layout, tables: Factors, answers: NDArray) -> None:
    for row in range(len(counts)):
        for part in range(len(layout.part_label)):
            slot = recall(counts[row], part, layout, tables)
            answers[0, part, row] = tables.answers[slot, 0]
            answers[1, part, row] = tables.answers[slot, 1]


def score(counts: NDArray, layout: Layout, tables: Factors) -> tuple[NDArray, NDArray]:
    """For rows of rule counts: each grammar's log likelihood, and each part's mean noise rate."""
    answers = np.empty((2, len(layout.part_label), len(counts)))
    _recall_all(counts, layout, tables, answers)
    return np.array([answers[0, parts].sum(axis=0) for parts in layout.parts]), answers[1]


def log_mixture(counts: NDArray, layout: Layout, tables: Factors) -> NDArray[np.float64]:
    """Each row's log likelihood, averaged over the grammars."""
    return logsumexp(score(counts, layout, tables)[0] + layout.log_prior[:, None], axis=0)
