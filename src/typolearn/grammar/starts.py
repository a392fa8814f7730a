"""What every method shares: the problem, an independent start, and the sums that a start keeps."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from hashlib import blake2b
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from typolearn.errors import InputError
from typolearn.grammar.forest import Forest
from typolearn.grammar.model import Model

FORMAT = 1
KEPT_TREE_SETS = 500


@dataclass(frozen=True, eq=False)
class Problem:
    model: Model
    likelihood: str
    strings: tuple[str, ...]
    repeats: NDArray[np.int64]
    forest: Forest

    @property
    def fingerprint(self) -> str:
        """Differs whenever a start of one problem would be wrong for another."""
        content = self.model.definition, self.likelihood, self.strings, self.repeats.tolist()
        return blake2b(repr(content).encode(), digest_size=12).hexdigest()


@dataclass(frozen=True, eq=False)
class Start:
    """One independent run, after `round` rounds.

    A round adds batches of equal effort to `arrays["tallies"]`, and `arrays["log_scales"]` has
    their weights. `tree_sets` and `tree_grammars` are draws from the posterior. Any other array
    belongs to the method.
    """

    problem: str
    seed: int
    index: int
    round: int = 0
    arrays: Mapping[str, NDArray] = field(default_factory=dict)

    def generator(self) -> np.random.Generator:
        """The random numbers of the next round, whoever runs it and however often."""
        return np.random.Generator(np.random.SFC64([self.seed, self.index, self.round]))

    def after(self, batches: list["Batch"], **own: NDArray) -> "Start":
        arrays = {**self.arrays, **own}
        if batches:
            for name, new in {
                "tallies": np.array([batch.tally for batch in batches]),
                "log_scales": np.array([batch.log_scale for batch in batches]),
            }.items():
                arrays[name] = np.concatenate([arrays.get(name, new[:0]), new])
            rows = _kept_rows(batches)
            arrays["tree_sets"] = np.concatenate([batch.tree_sets for batch in batches])[rows]
            arrays["tree_grammars"] = np.concatenate([batch.tree_grammars for batch in batches])[
                rows
            ]
        return replace(self, round=self.round + 1, arrays=arrays)

    def to_arrays(self) -> dict[str, NDArray]:
        """For `np.savez(file, **start.to_arrays())`."""
        header = np.array([FORMAT, self.seed, self.index, self.round])
        return {"header": header, "problem": np.array(self.problem), **self.arrays}

    @classmethod
    def from_arrays(cls, stored: Mapping[str, NDArray]) -> "Start":
        """For `Start.from_arrays(np.load(file))`."""
        arrays = {name: np.array(stored[name]) for name in stored}
        version, *numbers = arrays.pop("header").tolist()
        if version != FORMAT:
            raise InputError(f"this checkpoint has format {version}; only {FORMAT} can be read.")
        seed, index, rounds = numbers
        return cls(str(arrays.pop("problem")), seed, index, rounds, arrays)


def _kept_rows(batches: list["Batch"]) -> NDArray[np.int64]:
    """Evenly spaced draws from the latest batches, more of them from those that weigh more."""
    logs = np.repeat([batch.log_scale for batch in batches], len(batches[0].tree_sets))
    ends = np.cumsum(np.exp(logs - logs.max()))
    return np.searchsorted(ends, (np.arange(KEPT_TREE_SETS) + 0.5) / KEPT_TREE_SETS * ends[-1])


@dataclass(frozen=True, eq=False)
class Batch:
    """`tally[0] / tally[1]` estimates the outcomes, then noise rates by grammar, then shares."""

    tally: NDArray[np.float64]
    tree_sets: NDArray[np.int64]
    tree_grammars: NDArray[np.int64]
    log_scale: float = 0.0


def tally(
    model: Model, grammars: NDArray, rates: NDArray, counts: NDArray, weights: NDArray | None = None
) -> NDArray[np.float64]:
    """A batch's numerators and denominators.

    `grammars` is its posterior, `rates` that times each label's noise rate, and `counts` its tree
    sets, whose `weights` sum to one.
    """
    weights = np.full(len(counts), 1 / len(counts)) if weights is None else weights
    outcomes = grammars
    if not model.grammars:
        outcomes = np.bincount(model.classify(counts), weights, len(model.outcomes))
    shares = model.share_values(counts).values()
    above: list[ArrayLike] = [
        outcomes,
        rates.ravel(),
        [weights @ np.nan_to_num(share) for share in shares],
    ]
    below: list[ArrayLike] = [
        np.ones(len(outcomes)),
        np.repeat(grammars, len(model.labels)),
        [weights @ ~np.isnan(share) for share in shares],
    ]
    return np.array([np.concatenate(above), np.concatenate(below)])


def batches_in(round: int) -> int:
    """Early rounds are short, so that easy problems stop early; later ones are worth shipping."""
    return min(64, max(2, int(1.35 ** min(round + 1, 20))))


class Sampler(Protocol):
    """A method, ready for one problem. It can be pickled, and keeps nothing between calls."""

    @property
    def method(self) -> str: ...

    def advance(self, start: Start) -> Start: ...
