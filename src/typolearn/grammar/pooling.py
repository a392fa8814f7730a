"""From the starts' sums to an answer, its Monte Carlo error, and whether the starts agree."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from typolearn.grammar.starts import KEPT_TREE_SETS, Batch, Problem, Start

_BLOCKS = 4


class Estimate(NamedTuple):
    value: float
    error: float


@dataclass(frozen=True)
class Agreement:
    """How the independent starts compare."""

    posteriors: list[dict[str, float]]
    spread: float  # the widest gap between two starts, for any outcome
    ratio: float  # error between starts over error within them; near 1 when they agree
    effective_starts: float  # fewer than there are, when a few carry most of a thinned sum
    # The widest gap between chains that came from the prior and those that never left the mode
    # they began in, and the latter's share of the draws.
    origin_gap: float = 0.0
    unrenewed: float = 0.0


@dataclass(frozen=True)
class Ladder:
    """One start's rungs, from the prior to the posterior."""

    shares: list[float]  # of the corpus that each rung sees
    swap_rates: list[float]
    trips: int  # how often a chain came all the way from the prior
    reach: float  # the largest share that is now seen by a chain on its way from the prior


@dataclass(frozen=True)
class Inference:
    model: str
    likelihood: str
    strings: int
    method: str
    is_posterior: bool
    posterior: dict[str, float]
    error: dict[str, float]  # one standard error; zero for an exact sum
    log_evidence: dict[str, float] | None = None  # without the prior over grammars
    log_evidence_error: dict[str, float] | None = None
    noise_rates: dict[str, dict[str, Estimate]] = field(default_factory=dict)
    shares: dict[str, Estimate] = field(default_factory=dict)  # mean, where the share is defined
    rounds: int = 0
    agreement: Agreement | None = None
    ladders: list[Ladder] = field(default_factory=list)
    # Draws from the posterior: the rule counts of all the strings' trees, and a grammar with each.
    tree_sets: NDArray[np.int64] | None = field(default=None, compare=False, repr=False)
    tree_grammars: NDArray[np.int64] | None = field(default=None, compare=False, repr=False)

    @property
    def largest_error(self) -> float:
        return max(self.error.values())

    def to_json(self) -> dict[str, Any]:
        """Everything but the draws, as plain values."""
        content = asdict(replace(self, tree_sets=None, tree_grammars=None))
        del content["tree_sets"], content["tree_grammars"]
        content["shares"] = {name: share._asdict() for name, share in self.shares.items()}
        content["noise_rates"] = {
            grammar: {label: rate._asdict() for label, rate in rates.items()}
            for grammar, rates in self.noise_rates.items()
        }
        return {"format": 1, "posterior": content.pop("posterior"), **content}


def of_exact(problem: Problem, batch: Batch) -> Inference:
    with np.errstate(invalid="ignore"):
        values = batch.tally[0] / batch.tally[1]
    found = _described(problem, "exact sum", values, np.zeros_like(values))
    found = _with_evidence(problem, found, batch.log_scale, np.zeros_like(values))
    return replace(found, tree_sets=batch.tree_sets, tree_grammars=batch.tree_grammars)


def of_starts(problem: Problem, method: str, starts: Sequence[Start]) -> Inference | None:
    """The pooled answer so far, or None while the starts are still warming up.

    The error is the larger of two: from the scatter of whole starts, which assumes nothing about
    mixing but is itself noisy, and from the scatter of blocks within each start.
    """
    if "tallies" not in starts[0].arrays:
        return None
    log_scales = np.array([start.arrays["log_scales"] for start in starts])
    scales = np.exp(log_scales - log_scales.max())
    tallies = np.array([start.arrays["tallies"] for start in starts]) * scales[..., None, None]
    batches, summed = scales.shape[1], method == "thinned sum"
    counted = tallies if summed else tallies[:, batches // 5 :]  # a chain forgets where it began
    pieces = np.array_split(counted, min(_BLOCKS, counted.shape[1]), axis=1)
    blocks = np.stack([piece.sum(axis=1) for piece in pieces], axis=1)
    outcomes = problem.model.outcomes
    with np.errstate(invalid="ignore", divide="ignore"):
        values, between, within = _ratios(blocks[:, :, 0], blocks[:, :, 1])
        own = blocks.sum(axis=1)[:, :, : len(outcomes)]
        posteriors = np.nan_to_num(own[:, 0] / own[:, 1])
    found = _described(problem, method, values, np.fmax(between, within))
    weights = scales.sum(axis=1) / scales.sum()
    if summed:
        runs = tallies[:, :, 0].reshape(scales.size, -1)
        relative = runs.std(axis=0, ddof=1) / np.maximum(runs.mean(axis=0), 1e-300)
        log_mean = log_scales.max() + np.log(scales.mean())
        found = _with_evidence(problem, found, log_mean, relative / np.sqrt(scales.size))
    # An outcome that all starts put near zero says nothing about whether they agree.
    floor = max(0.3 * between[: len(outcomes)].max(), 1e-12)
    agreement = Agreement(
        posteriors=[dict(zip(outcomes, row.tolist(), strict=True)) for row in posteriors],
        spread=float(np.ptp(posteriors, axis=0).max()),
        ratio=float((between / np.maximum(within, floor / 3))[: len(outcomes)].max()),
        effective_starts=float(1 / (weights @ weights)),
    )
    if "origins" in starts[0].arrays:
        origins = np.sum([start.arrays["origins"] for start in starts], axis=0)
        sizes = origins.sum(axis=1)
        gap = np.ptp(origins / sizes[:, None], axis=0).max() if sizes.all() else 0
        agreement = replace(
            agreement, origin_gap=float(gap), unrenewed=float(sizes[0] / sizes.sum())
        )
    return replace(
        found,
        rounds=starts[0].round,
        agreement=agreement,
        ladders=[_ladder(start, batches) for start in starts if "ladder" in start.arrays],
        tree_sets=_drawn(starts, "tree_sets", weights),
        tree_grammars=_drawn(starts, "tree_grammars", weights),
    )


def _ratios(above: NDArray, below: NDArray) -> tuple[NDArray, NDArray, NDArray]:
    """Ratios of sums over (start, block), and their errors between and within starts."""
    starts, blocks = above.shape[:2]
    total = below.sum(axis=(0, 1))
    values = above.sum(axis=(0, 1)) / total
    residuals, weights = (above - values * below) / total, below / total
    own, own_weights = residuals.sum(axis=1), weights.sum(axis=1)
    left_out = own / np.maximum(1 - own_weights, 1e-12)  # the jackknife's shifts
    between = np.sqrt((starts - 1) * left_out.var(axis=0))
    centred = residuals - np.nan_to_num(weights * (own / own_weights)[:, None])
    return values, between, np.sqrt((centred**2).sum(axis=(0, 1)) * blocks / (blocks - 1))


def _described(problem: Problem, method: str, values: NDArray, errors: NDArray) -> Inference:
    model = problem.model
    estimates = map(Estimate, values.tolist(), errors.tolist())

    def take(names: Sequence[str]) -> dict[str, Estimate]:
        pairs = zip(names, estimates, strict=False)
        return {name: estimate for name, estimate in pairs if np.isfinite(estimate).all()}

    outcomes = take(model.outcomes)
    if len(outcomes) < len(model.outcomes):
        raise FloatingPointError(f"the {method} gave no finite posterior for {model.name}")
    rates = [take(model.labels) for _ in model.cores]
    return Inference(
        model=model.name,
        likelihood=problem.likelihood,
        strings=int(problem.repeats.sum()),
        method=method,
        is_posterior=problem.likelihood != "paper",
        posterior={name: estimate.value for name, estimate in outcomes.items()},
        error={name: estimate.error for name, estimate in outcomes.items()},
        noise_rates={
            grammar: {
                label: rate for label, rate in own.items() if _has_noise(problem, index, label)
            }
            for index, (grammar, own) in enumerate(zip(model.grammars, rates, strict=False))
        },
        shares=take(list(model.shares)),
    )


def _has_noise(problem: Problem, grammar: int, label: str) -> bool:
    """A label with one rule, or with no core, has no noise rate to learn."""
    own = np.array([rule.label == label for rule in problem.model.rules])
    return own.sum() > 1 and problem.model.cores[grammar, own].any()


def _with_evidence(
    problem: Problem, found: Inference, log_total: float, errors: NDArray
) -> Inference:
    model = problem.model
    if not model.grammars or not all(found.posterior.values()):
        return found
    logs = log_total + np.log(list(found.posterior.values())) - model.layout.log_prior
    return replace(
        found,
        log_evidence=dict(zip(model.grammars, logs.tolist(), strict=True)),
        log_evidence_error=dict(zip(model.grammars, errors.tolist(), strict=False)),
    )


def _ladder(start: Start, batches: int) -> Ladder:
    arrays = start.arrays
    rates = arrays["swaps"] / batches
    reach = arrays["ladder"][arrays["fresh"][arrays["on_rung"]]].max()
    return Ladder(arrays["ladder"].tolist(), rates.tolist(), int(arrays["trips"][0]), float(reach))


def _drawn(starts: Sequence[Start], name: str, weights: NDArray) -> NDArray[np.int64]:
    sizes = np.rint(weights * KEPT_TREE_SETS * len(starts)).astype(int)
    return np.concatenate(
        [
            start.arrays[name][np.arange(size) * len(start.arrays[name]) // max(size, 1)]
            for start, size in zip(starts, sizes, strict=True)
        ]
    )
