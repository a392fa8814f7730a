"""Parallel tempering over the share of the corpus that a chain sees.

A hot chain sees a part of the strings, and not a power of their likelihood, so that every rung
is an ordinary posterior with exact Gibbs steps. The first rounds space the rungs so that swaps
succeed equally often (Syed and others, 2022); they are not counted.

The chains always follow the `sequence` likelihood. `unweighted` is the same sum without its
binomial coefficients, so it is reached by weighting their trees, with weights of at most one.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from typolearn import draws
from typolearn.grammar import evidence, gibbs, symmetries
from typolearn.grammar.starts import Batch, Problem, Start, batches_in, tally
from typolearn.grammar.summation import summed

LEAST_CONCENTRATION = 0.5  # below it, a rule that falls out of use too seldom comes back
_TUNING_ROUNDS = 3
_SCANS = 48  # in a batch; even, so that every pair of rungs has the same number of turns
_MOST_RUNGS = 96
MAX_REWEIGHTED = 2_000  # strings; a weight costs their square, and the weights grow uneven


@dataclass(frozen=True, eq=False)
class Tempering:
    problem: Problem
    exchanges: NDArray[np.int64]
    leap: NDArray[np.int64]
    method = "tempered chains"

    @classmethod
    def of(cls, problem: Problem) -> "Tempering":
        exchanges = symmetries.find(problem)
        # A leap would have to commute with the exchanges, and a model that has those needs none.
        return cls(
            problem, exchanges, exchanges[:0] if len(exchanges) else symmetries.leap(problem)
        )

    def advance(self, start: Start) -> Start:
        rng = start.generator()
        arrays = start.arrays or self._scattered(rng)
        ladder = arrays["ladder"]
        chains = gibbs.Chains(*(arrays[name].copy() for name in gibbs.Chains._fields))
        if start.round < _TUNING_ROUNDS:
            record = self._scan(ladder, chains, 1, rng)
            ladder, chains = self._respaced(ladder, chains, record.swaps / (_SCANS / 2))
            return start.after([], ladder=ladder, **chains._asdict())
        size = batches_in(start.round - _TUNING_ROUNDS)
        # More strings leave the last rung less to average over, and the ladder more to do.
        sweeps = max(2, round(len(ladder) * min(1, 10 / np.sqrt(self.problem.repeats.sum()))))
        if start.round == _TUNING_ROUNDS:  # the chains settle on their new rungs
            for _ in range(2):
                self._scan(ladder, chains, 2, rng)
        records = [self._scan(ladder, chains, sweeps, rng) for _ in range(size)]
        diagnostics: dict[str, list[NDArray]] = {
            "swaps": [record.swaps / (_SCANS / 2) for record in records],
            "trips": [record.trips for record in records],
            "origins": [self._origins(record) for record in records],
        }
        sums = {
            name: arrays.get(name, 0) + np.sum(new, axis=0) for name, new in diagnostics.items()
        }
        return start.after(self._batches(records, rng), **sums, **chains._asdict())

    def _scan(
        self, ladder: NDArray, chains: gibbs.Chains, sweeps: int, rng: np.random.Generator
    ) -> gibbs.Record:
        forest, layout, repeats = (
            self.problem.forest,
            self.problem.model.layout,
            self.problem.repeats,
        )
        # Rounding each string at its own point lets the rare ones in one by one.
        rounding = draws.uniform("rungs", np.arange(len(repeats)))
        seen = np.minimum(np.floor(ladder[:, None] * repeats + rounding).astype(np.int64), repeats)
        record = gibbs.Record(
            counts=np.zeros((_SCANS * sweeps, chains.surface.shape[1]), np.int64),
            drawn=np.zeros(_SCANS * sweeps, np.int64),
            renewed=np.zeros(_SCANS * sweeps, bool),
            grammars=np.zeros(len(layout.parts)),
            rates=np.zeros(layout.parts.shape),
            swaps=np.zeros(len(ladder) - 1),
            trips=np.zeros(1, np.int64),
        )
        gibbs.run(
            forest,
            forest.nodes,
            layout,
            self.exchanges,
            self.leap,
            seen,
            chains,
            _SCANS,
            record,
            rng,
        )
        return record

    def _batches(self, records: list[gibbs.Record], rng: np.random.Generator) -> list[Batch]:
        model, batches = self.problem.model, []
        if self.problem.likelihood == "unweighted" and model.grammars:
            largest = max(record.counts.sum(axis=1).max() for record in records)
            sampled, wanted = (
                evidence.factors(model.layout, name, largest) for name in ("sequence", "unweighted")
            )
            for record in records:
                counts = record.counts[:: 2 + largest // 500, :-1].copy()
                ways = -evidence.log_mixture(counts, model.layout, sampled) - np.log(len(counts))
                batches.append(summed(model, counts, ways, wanted, rng, len(counts) // 4))
            return batches
        for record in records:
            counts, sweeps = record.counts[:, :-1], len(record.counts)
            sums = tally(model, record.grammars / sweeps, record.rates / sweeps, counts)
            batches.append(Batch(sums, counts, record.drawn))
        return batches

    def _origins(self, record: gibbs.Record) -> NDArray[np.int64]:
        """Each outcome's draws by chains that have never seen the prior, and by those that have."""
        model = self.problem.model
        drawn = record.drawn if model.grammars else model.classify(record.counts[:, :-1])
        size = len(model.outcomes)
        return np.bincount(drawn + size * record.renewed, minlength=2 * size).reshape(2, size)

    def _scattered(self, rng: np.random.Generator) -> dict[str, NDArray]:
        """A geometric ladder, with every chain at a random point of its own."""
        model, size = self.problem.model, self.problem.repeats.sum()
        rungs = 2 + int(2 * np.log(size))
        grammar = rng.integers(len(model.cores), size=rungs)
        surface = np.ones((rungs, len(model.rules) + 1))
        surface[:, :-1] = np.hstack(
            [rng.dirichlet(np.ones(rules), rungs) for rules in np.diff(model.layout.bounds)]
        )
        noise = surface.copy()
        noise[:, :-1] *= np.where(model.cores[grammar], rng.random((rungs, len(model.rules))), 1)
        chains = gibbs.Chains(
            surface, noise, grammar, np.arange(rungs), *np.zeros((2, rungs), bool)
        )
        return {"ladder": self._shares(np.linspace(0, np.log1p(size), rungs)), **chains._asdict()}

    def _shares(self, heights: NDArray) -> NDArray[np.float64]:
        shares = np.expm1(heights) / self.problem.repeats.sum()
        shares[0], shares[-1] = 0, 1
        return shares

    def _respaced(
        self, ladder: NDArray, chains: gibbs.Chains, swap_rates: NDArray
    ) -> tuple[NDArray, gibbs.Chains]:
        """Rungs at equal steps of summed rejection, enough for half the swaps to succeed."""
        barrier = np.concatenate([[0], np.cumsum(1 - swap_rates + 1e-3)])
        rungs = int(np.clip(np.ceil(2 * barrier[-1]) + 1, 2, _MOST_RUNGS))
        places = np.interp(np.linspace(0, barrier[-1], rungs), barrier, np.arange(len(ladder)))
        heights = np.log1p(ladder * self.problem.repeats.sum())
        nearest = chains.on_rung[np.rint(places).astype(int)]
        return self._shares(np.interp(places, np.arange(len(ladder)), heights)), gibbs.Chains(
            chains.surface[nearest],
            chains.noise[nearest],
            chains.grammar[nearest],
            np.arange(rungs),
            np.zeros(rungs, bool),
            chains.renewed[nearest],
        )
