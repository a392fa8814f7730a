"""The chains' kernels, for the `sequence` likelihood.

A chain holds a grammar, each rule's surface probability, and the part of that which is noise.
The strings depend on the surface probabilities alone. So a sweep draws trees given those, then
all the parameters given the trees, and then, holding the surface still, a new account of it:
another grammar, another split into core and noise, another of the symmetric modes.
"""

from math import lgamma
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from typolearn.grammar.forest import Forest, descend, inside
from typolearn.grammar.kernels import inner, kernel
from typolearn.grammar.model import Layout, Priors
from typolearn.grammar.symmetries import exchange

_TINY = 1e-300


class Chains(NamedTuple):
    """Chains keep their row here for life, and swap rungs. Rung 0 sees no strings."""

    surface: NDArray[np.float64]  # chain, rule
    noise: NDArray[np.float64]  # chain, rule
    grammar: NDArray[np.int64]
    on_rung: NDArray[np.int64]  # the chain on each rung
    fresh: NDArray[np.bool_]  # whether a chain was on rung 0 more lately than on the last
    renewed: NDArray[np.bool_]  # whether it was ever there, and so forgot where it began


class Record(NamedTuple):
    """What the last rung saw in a batch, and how the ladder did."""

    counts: NDArray[np.int64]  # sweep, rule
    drawn: NDArray[np.int64]  # the grammar that goes with each row of counts
    renewed: NDArray[np.bool_]  # of the chain that drew each row
    grammars: NDArray[np.float64]
    rates: NDArray[np.float64]  # grammar, label
    swaps: NDArray[np.float64]  # summed chances of acceptance
    trips: NDArray[np.int64]


@inner
def redraw(
    counts: NDArray,
    grammar: int,
    surface: NDArray,
    noise: NDArray,
    layout: Layout,
    rng: np.random.Generator,
) -> None:
    """Tell core uses from noise, then draw the conjugate rule probabilities and noise rates."""
    bounds, part_core, prior = layout.bounds, layout.part_core, layout.priors
    for label in range(len(bounds) - 1):
        low, high, part = bounds[label], bounds[label + 1], layout.parts[grammar, label]
        if high - low == 1:
            continue
        core_uses, noise_uses, core_sum, noise_sum = 0, 0, 0.0, 0.0
        for rule in range(low, high):
            noisy, core = counts[rule], 0.0
            if part_core[part, rule]:
                if noisy and noise[rule] < surface[rule]:
                    noisy = rng.binomial(noisy, noise[rule] / surface[rule])
                core = rng.standard_gamma(counts[rule] - noisy + prior.core) + _TINY
            surface[rule], noise[rule] = core, rng.standard_gamma(noisy + prior.noise) + _TINY
            core_uses += counts[rule] - noisy
            noise_uses += noisy
            core_sum += core
            noise_sum += noise[rule]
        to_noise, to_core = 1 / noise_sum, 0.0
        if core_sum:
            rate = rng.standard_gamma(noise_uses + prior.rate_noise) + _TINY
            rest = rng.standard_gamma(core_uses + prior.rate_core) + _TINY
            to_noise, to_core = rate / (rate + rest) / noise_sum, rest / (rate + rest) / core_sum
        for rule in range(low, high):
            noise[rule] *= to_noise
            surface[rule] = surface[rule] * to_core + noise[rule]


@inner
def _weigh(
    surface: NDArray,
    noise: NDArray,
    core: NDArray,
    low: int,
    high: int,
    prior: Priors,
    propose: bool,
    rng: np.random.Generator,
) -> float:
    """The log of prior over proposal density, for one label's split into core and noise.

    Its mean over proposals is the prior density of the surface probabilities. The noise rate is
    proposed from the power law that this density has where noise is rare, which bounds the ratio.
    """
    size, outside, within, slack = 0, 0.0, 0.0, 0.0
    for rule in range(low, high):
        if core[rule]:
            size += 1
            within += surface[rule]
            slack += noise[rule]
        else:
            outside += surface[rule]
            noise[rule] = surface[rule]
    log, ratio, power = 0.0, 1.0, high - low - size - 1
    if size:
        if power > 0:
            span = max(1 - outside**power, _TINY)
            log, ratio = -power * np.log(outside), span / power
            if propose:
                slack = outside * ((1 - rng.random() * span) ** (-1 / power) - 1)
        elif power == 0:
            ratio = max(-np.log(outside), _TINY)
            if propose:
                slack = outside * np.expm1(rng.random() * ratio)
        elif propose:
            slack = rng.random()
        slack = min(slack, within)
    rate, kept, left = max(outside + slack, _TINY), max(within - slack, 1e-16), size
    for rule in range(low, high):
        if core[rule]:
            left -= 1
            within -= surface[rule]
            least, most = max(0.0, slack - within), min(surface[rule], slack)
            if propose:
                noise[rule] = min(least + rng.random() * (most - least), most) if left else most
            if left:
                ratio *= max(most - least, 0.0) * left / (rate * kept)
            slack = max(slack - noise[rule], 0.0)
    if prior != (1.0, 1.0, 1.0, 1.0):
        log += _tilt(surface, noise, core, low, high, prior, size, rate, kept)
    return log + np.log(max(ratio, _TINY))


@inner
def _tilt(
    surface: NDArray,
    noise: NDArray,
    core: NDArray,
    low: int,
    high: int,
    prior: Priors,
    size: int,
    rate: float,
    kept: float,
) -> float:
    """The log density of these priors over that of flat ones, up to the label's own constant."""
    log = 0.0
    for rule in range(low, high):
        log += (prior.noise - 1) * np.log(max(noise[rule], 1e-16 * surface[rule]) / rate)
        if core[rule] and size > 1:
            share = max(surface[rule] - noise[rule], 1e-16 * surface[rule]) / kept
            log += (prior.core - 1) * np.log(share)
    if size:
        log += lgamma(size * prior.core) - size * lgamma(prior.core) - lgamma(size)
        log += (prior.rate_noise - 1) * np.log(rate) + (prior.rate_core - 1) * np.log(kept)
        log += lgamma(prior.rate_noise + prior.rate_core)
        log -= lgamma(prior.rate_noise) + lgamma(prior.rate_core)
    return log


@inner
def _reconsider(
    current: int,
    surface: NDArray,
    noise: NDArray,
    layout: Layout,
    exchanges: NDArray,
    scratch: tuple[NDArray, NDArray, NDArray, NDArray, NDArray],
    rng: np.random.Generator,
) -> tuple[int, float]:
    """Draw a mode and a grammar, each rival with a proposed split (Carlin and Chib's method).

    Also gives the log of the estimated prior density, and leaves every choice's chance and split in
    `scratch`. A `current` grammar of -1 means that there is no split yet.
    """
    images, jacobians, splits, logs, chances = scratch
    bounds, part_label, part_core, parts, log_prior, prior = layout
    for rule in range(len(surface)):
        images[0, rule] = surface[rule]
    for index in range(len(exchanges)):
        for mode in range(1 << index):
            moved = mode + (1 << index)
            change = exchange(exchanges[index], bounds, images[mode], images[moved])
            jacobians[moved] = jacobians[mode] + change
    for mode in range(len(images)):
        for part in range(len(part_label)):
            low, high = bounds[part_label[part]], bounds[part_label[part] + 1]
            if high - low == 1:
                continue
            held = mode == 0 and current >= 0 and parts[current, part_label[part]] == part
            for turn in range(2 if held else 1):
                split = noise if turn else splits[mode, part]
                log = _weigh(images[mode], split, part_core[part], low, high, prior, not turn, rng)
                # The split that the chain holds stays, unless Metropolis accepts the proposed one.
                if turn and logs[mode, part] - log < -rng.standard_exponential():
                    for rule in range(low, high):
                        splits[mode, part, rule] = noise[rule]
                elif turn:
                    continue
                logs[mode, part] = log
    peak, total = -np.inf, 0.0
    for mode in range(len(images)):
        for grammar in range(len(parts)):
            log = log_prior[grammar] + jacobians[mode]
            for label in range(parts.shape[1]):
                log += logs[mode, parts[grammar, label]]
            chances[mode, grammar] = log
            peak = max(peak, log)
    for mode in range(len(images)):
        for grammar in range(len(parts)):
            chances[mode, grammar] = np.exp(chances[mode, grammar] - peak)
            total += chances[mode, grammar]
    point, chosen = rng.random(), 0
    for mode in range(len(images)):
        for grammar in range(len(parts)):
            chances[mode, grammar] /= total
            if point >= 0:
                chosen, current = mode, grammar
            point -= chances[mode, grammar]
    for label in range(parts.shape[1]):
        for rule in range(bounds[label], bounds[label + 1]):
            surface[rule] = images[chosen, rule]
            noise[rule] = splits[chosen, parts[current, label], rule]
    return current, peak + np.log(total)


@inner
def _log_ratio(one: NDArray, other: NDArray, roots: NDArray, more: NDArray, less: NDArray) -> float:
    """How much likelier `one` makes the strings that are in `more` and not in `less`."""
    log = 0.0
    for string in range(len(roots)):
        if more[string] != less[string]:
            log += (more[string] - less[string]) * np.log(one[roots[string]] / other[roots[string]])
    return log


@kernel
def run(
    forest: Forest,
    nodes: NDArray,
    layout: Layout,
    exchanges: NDArray,
    leap: NDArray,
    seen: NDArray,
    chains: Chains,
    scans: int,
    record: Record,
    rng: np.random.Generator,
) -> None:
    """Scan the ladder, whose rung i sees `seen[i]` repeats of each string.

    The last rung gives the answer, so it sweeps as often as `record` has room for. Swaps alternate
    between even and odd pairs, which carries a chain along the ladder without a random walk.
    """
    first, edges, roots = forest
    bounds, parts, prior = layout.bounds, layout.parts, layout.priors
    modes, width, last = 1 << len(exchanges), chains.surface.shape[1], len(seen) - 1
    splits = np.zeros((modes, len(layout.part_label), width))
    chances = np.zeros((modes, len(parts)))
    logs = np.zeros((modes, len(layout.part_label)))
    scratch = (np.zeros((modes, width)), np.zeros(modes), splits, logs, chances)
    values = np.ones((len(seen), len(first) - 1))
    visits, spare = np.zeros(len(first) - 1, np.int64), np.zeros(width, np.int64)
    for chain in range(len(seen)):
        inside(first, edges, nodes, chains.surface[chain], values[chain])
    row, landing, worth = 0, np.ones((3, width)), np.ones(len(first) - 1)
    for scan in range(scans):
        for rung in range(len(seen)):
            chain = chains.on_rung[rung]
            surface, noise, own = chains.surface[chain], chains.noise[chain], values[chain]
            density = 0.0
            for _ in range(len(record.counts) // scans if rung == last else 1):
                grammar = chains.grammar[chain]
                counts = record.counts[row] if rung == last else spare
                for string in range(len(roots)):
                    visits[roots[string]] += seen[rung, string]
                for rule in range(width):
                    counts[rule] = 0
                descend(first, edges, nodes, surface, own, visits, counts, rng)
                redraw(counts, grammar, surface, noise, layout, rng)
                chains.grammar[chain], density = _reconsider(
                    grammar, surface, noise, layout, exchanges, scratch, rng
                )
                inside(first, edges, nodes, surface, own)
                if rung < last:
                    continue
                record.drawn[row], record.renewed[row] = grammar, chains.renewed[chain]
                row += 1
                for mode in range(modes):
                    for rival in range(len(parts)):
                        record.grammars[rival] += chances[mode, rival]
                        for label in range(parts.shape[1]):
                            rate = 0.0
                            for rule in range(bounds[label], bounds[label + 1]):
                                rate += splits[mode, parts[rival, label], rule]
                            if bounds[label + 1] - bounds[label] == 1:
                                rate = prior.rate_noise / (prior.rate_noise + prior.rate_core)
                            record.rates[rival, label] += chances[mode, rival] * rate
            if len(leap):
                moved, split = landing[1], landing[2]
                log = exchange(leap[0], bounds, surface, landing[0]) - density
                log += exchange(leap[1], bounds, landing[0], moved)
                inside(first, edges, nodes, moved, worth)
                log += _log_ratio(worth, own, roots, seen[rung], seen[0])
                rival, density = _reconsider(
                    np.int64(-1), moved, split, layout, exchanges, scratch, rng
                )
                if log + density > -rng.standard_exponential():
                    chains.grammar[chain] = rival
                    for rule in range(width):
                        surface[rule], noise[rule] = moved[rule], split[rule]
                    inside(first, edges, nodes, surface, own)
        for rung in range(scan % 2, last, 2):
            hot, cold = chains.on_rung[rung], chains.on_rung[rung + 1]
            log = _log_ratio(values[hot], values[cold], roots, seen[rung + 1], seen[rung])
            chance = 1.0 if log >= 0 else np.exp(log) if log < 0 else 0.0
            record.swaps[rung] += chance
            if rng.random() < chance:
                chains.on_rung[rung], chains.on_rung[rung + 1] = cold, hot
        chains.fresh[chains.on_rung[0]] = chains.renewed[chains.on_rung[0]] = True
        if chains.fresh[chains.on_rung[last]]:
            chains.fresh[chains.on_rung[last]] = False
            record.trips[0] += 1
