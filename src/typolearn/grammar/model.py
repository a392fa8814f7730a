"""A hypothesis space: one set of noise rules, and the part of it that each grammar calls core."""

import unicodedata
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


def spelled(text: str) -> tuple[str, ...]:
    """The symbols of a string or rule, alike however its accents and spaces were typed."""
    return tuple(unicodedata.normalize("NFC", text).split())


class Rule(NamedTuple):
    label: str
    children: tuple[str, ...]

    def __str__(self) -> str:
        return f"{self.label} -> {' '.join(self.children)}"


class Priors(NamedTuple):
    """Dirichlet concentrations of core and noise rules, and the Beta prior of a noise rate."""

    core: float
    noise: float
    rate_noise: float
    rate_core: float


class Share(NamedTuple):
    """A statistic of a set of trees: uses of some rules, out of those and their rivals."""

    of: NDArray[np.bool_]
    against: NDArray[np.bool_]


class Layout(NamedTuple):
    """A model as arrays for the kernels.

    The likelihood is a product over labels, and grammars share most of their labels' cores. So
    work is done once for each *part*: a label with one of its distinct cores.
    """

    bounds: NDArray[np.int64]  # label i has the rules bounds[i]:bounds[i + 1]
    part_label: NDArray[np.int64]
    part_core: NDArray[np.bool_]  # part, rule
    parts: NDArray[np.int64]  # grammar, label
    log_prior: NDArray[np.float64]
    priors: Priors


@dataclass(frozen=True, eq=False)
class Model:
    """A flexible learner has no `grammars`: it has one empty core, and `classes` of tree sets."""

    name: str
    rules: tuple[Rule, ...]  # those of one label are adjacent
    start: str
    grammars: tuple[str, ...]
    cores: NDArray[np.bool_]  # grammar, rule
    grammar_prior: NDArray[np.float64]
    priors: Priors
    shares: dict[str, Share]
    classes: dict[str, dict[str, bool]]  # whether each share is above one half
    observes_rules: bool

    @cached_property
    def definition(self) -> tuple[tuple | list, ...]:
        """Everything that an answer depends on, as plain values."""
        return (
            (self.rules, self.start, self.outcomes, self.priors, self.classes),
            (self.cores.tolist(), self.grammar_prior.tolist()),
            [(name, np.array(share).tolist()) for name, share in self.shares.items()],
            (self.observes_rules,),
        )

    @cached_property
    def labels(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(rule.label for rule in self.rules))

    @cached_property
    def tokens(self) -> frozenset[str]:
        return frozenset(child for rule in self.rules for child in rule.children) - {*self.labels}

    @cached_property
    def outcomes(self) -> tuple[str, ...]:
        """What the posterior is over."""
        if self.grammars:
            return self.grammars
        exhaustive = len(self.classes) == 2 ** len(next(iter(self.classes.values())))
        return (*self.classes, "tie", "none", *(() if exhaustive else ("other",)))

    @cached_property
    def layout(self) -> Layout:
        label_of = np.array([self.labels.index(rule.label) for rule in self.rules])
        distinct: dict[tuple[int, tuple[bool, ...]], int] = {}
        parts = [
            [
                distinct.setdefault((label, tuple(core & (label_of == label))), len(distinct))
                for label in range(len(self.labels))
            ]
            for core in self.cores
        ]
        return Layout(
            bounds=np.searchsorted(label_of, np.arange(len(self.labels) + 1)),
            part_label=np.array([label for label, _ in distinct]),
            part_core=np.array([core for _, core in distinct]),
            parts=np.array(parts),
            log_prior=np.log(self.grammar_prior),
            priors=self.priors,
        )

    def share_values(self, counts: NDArray) -> dict[str, NDArray[np.float64]]:
        """Each share in each row of rule counts; NaN where none of its rules is used."""
        values = {}
        for name, share in self.shares.items():
            of, against = counts[:, share.of].sum(axis=1), counts[:, share.against].sum(axis=1)
            with np.errstate(invalid="ignore"):
                values[name] = of / (of + against)
        return values

    def classify(self, counts: NDArray) -> NDArray[np.int64]:
        """The place in `outcomes` of each row of rule counts, by majority."""
        values = self.share_values(counts)
        names = list(next(iter(self.classes.values())))
        deciding = np.column_stack([values[name] for name in names])
        tie, none, other = len(self.classes) + np.arange(3)
        found = np.full(len(counts), other)
        for place, sides in enumerate(self.classes.values()):
            found[((deciding > 0.5) == [sides[name] for name in names]).all(axis=1)] = place
        found[(deciding == 0.5).any(axis=1)] = tie
        found[np.isnan(deciding).any(axis=1)] = none
        return found
