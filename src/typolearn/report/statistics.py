"""Intervals, corrected tests and outliers for a handful of seeds. See docs/statistics.md.

A missing value is NaN throughout. A p-value is the level at which its interval reaches zero, so
the two cannot disagree.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import optimize, special

ALPHA = 0.05
FALSE_ALARMS = 0.01  # of the outlier rule, for a whole table of runs

Values = NDArray[np.float64]


@dataclass(frozen=True)
class Estimate:
    """A mean, with a variance and degrees of freedom for each source of its uncertainty.

    One source gives Student's interval. Several are joined as in Banerjee (1961), which keeps
    its coverage when one of them has only two degrees of freedom, as three seeds do.
    """

    mean: float
    size: int  # seeds, or whatever else was sampled
    sources: tuple[tuple[float, float], ...] = ()  # none: too little data for an interval

    def margin(self, alpha: float = ALPHA) -> float:
        if not self.sources:
            return math.nan
        return math.hypot(*(special.stdtrit(df, alpha / 2) * v**0.5 for v, df in self.sources))

    def interval(self, alpha: float = ALPHA) -> tuple[float, float]:
        return self.mean - self.margin(alpha), self.mean + self.margin(alpha)

    def t(self) -> float:
        variance = sum(variance for variance, _ in self.sources)
        return self.mean / math.sqrt(variance) if variance else math.nan

    def p(self) -> float:
        """Two-sided, against a true mean of zero."""
        if not self.sources:
            return math.nan
        size, least = abs(self.mean), 1e-30
        if size <= self.margin(1 - 1e-9):
            return 1.0
        if size >= self.margin(least):
            return 0.0
        root = optimize.brentq(lambda x: self.margin(math.exp(x)) - size, math.log(least), -1e-9)
        return math.exp(root)


@dataclass(frozen=True)
class Verdict:
    """One difference, judged with the others of its family."""

    mean: float
    size: int
    low: float
    high: float
    level: float  # of the interval
    p: float  # Holm-corrected; NaN if there was too little data for a test
    sign: int  # of the difference, or 0 if it cannot be told from zero

    def __neg__(self) -> "Verdict":
        return replace(self, mean=-self.mean, low=-self.high, high=-self.low, sign=-self.sign)

    @property
    def tested(self) -> bool:
        return not math.isnan(self.p)

    @property
    def columns(self) -> dict[str, float]:
        names = ("difference", "seeds", "low", "high", "level", "holm_p")
        values = (self.mean, self.size, self.low, self.high, self.level, self.p)
        return dict(zip(names, values, strict=True))


def student(values: ArrayLike) -> Estimate:
    """The mean of the values that are there. Given differences, this is the paired t-test."""
    sample = np.asarray(values, dtype=float)
    sample = sample[np.isfinite(sample)]
    size = len(sample)
    sources = ((float(sample.var(ddof=1)) / size, size - 1),) if size > 1 else ()
    return Estimate(float(sample.mean()) if size else math.nan, size, sources)


def resampling_variances(table: Values) -> tuple[float, float, float]:
    """The variance of a table's mean when its rows and columns are both drawn with replacement.

    It has an exact form (Owen 2007), in three parts: from rows, from columns, and from the rest.
    """
    rows, columns = table.mean(axis=1), table.mean(axis=0)
    rest = table - rows[:, None] - columns + table.mean()
    return rows.var() / len(rows), columns.var() / len(columns), rest.var() / table.size


def crossed(table: Values) -> Estimate:
    """The mean of a seeds-by-paradigms table, resampling seeds and paradigms together.

    Percentiles of such resamples are far too narrow with three seeds, so each part of their
    variance gets the correction and the t quantile of its own sample size.
    """
    table = table[np.isfinite(table).all(axis=1)]
    seeds, paradigms = table.shape
    if seeds < 2 or paradigms < 2:
        return student(table.mean(axis=1))
    by_seed, by_paradigm, rest = resampling_variances(table)
    sources = (
        (by_seed * seeds / (seeds - 1), seeds - 1),
        (by_paradigm * paradigms / (paradigms - 1), paradigms - 1),
        (rest, (seeds - 1) * (paradigms - 1)),
    )
    return Estimate(float(table.mean()), seeds, sources)


def holm(family: Sequence[Estimate]) -> list[Verdict]:
    """Judge differences so that the chance of any false finding among them is at most 5%.

    All intervals take the level of the step at which Holm's procedure stopped, which is never
    under 95%. Then exactly those with a corrected p under 5% leave out zero. A difference that
    cannot be tested yet still counts, so an unfinished job is not judged more leniently.
    """
    raw = np.array([estimate.p() for estimate in family])
    order = raw.argsort()  # NaN goes last, and stays NaN
    corrected = np.empty_like(raw)
    # statsmodels' `multipletests` gives the same, but collects garbage on every call.
    corrected[order] = np.maximum.accumulate(raw[order] * np.arange(len(raw), 0, -1)).clip(max=1)
    found = corrected < ALPHA
    alpha = ALPHA / max(1, int((~found).sum()))
    return [
        Verdict(e.mean, e.size, *e.interval(alpha), 1 - alpha, float(p), int(np.sign(e.mean)) * hit)
        for e, p, hit in zip(family, corrected, found.tolist(), strict=True)
    ]


def means(table: Values) -> Values:
    """The mean of each row of a languages-by-seeds table, as if every row had every seed.

    A seed that is good for one language tends to be good for all, so plain means over different
    seeds would rank the seeds. In a full table, these least-squares means are the plain ones.
    """
    present = np.isfinite(table)
    counts = np.where(present.any(axis=1), present.sum(axis=1), np.nan)
    plain = np.where(present, table, 0).sum(axis=1) / counts
    shares = np.nan_to_num(present / counts[:, None])
    information = np.diag(present.sum(axis=0)) - present.T @ shares
    deviations = np.where(present, table - plain[:, None], 0).sum(axis=0)
    seed_effects = np.linalg.pinv(information, rcond=1e-10) @ deviations
    return plain - shares @ seed_effects


def outliers(table: Values, least: float = 0.0) -> NDArray[np.bool_]:
    """Which runs of a languages-by-seeds table lie far from what all the other runs predict.

    Three seeds say almost nothing about their own spread, so it is pooled over languages. Up to
    three suspects are set aside in turn, so that they cannot hide one another, as in Rosner's
    test. Each one removed shrinks the spread, so those after the first need ten times the evidence.
    A run within `least` of its prediction is never an outlier, however steady the others are.
    """
    remaining = np.isfinite(table)
    flagged = np.zeros_like(remaining)
    rounds = int(np.clip(remaining.sum() // 8, 1, 3))
    for later in range(rounds):
        suspect = _most_extreme(table, remaining)
        if suspect is None:
            break
        place, error, p = suspect
        remaining[place] = False
        if p < FALSE_ALARMS / (10 if later else 1) and abs(error) > least:
            flagged = np.isfinite(table) & ~remaining
    return flagged


def _most_extreme(
    table: Values, present: NDArray[np.bool_]
) -> tuple[tuple[int, int], float, float] | None:
    """The run with the largest deleted residual: its place, that residual and a Bonferroni p."""
    rows, columns = np.nonzero(present)
    design = np.eye(table.shape[0])[rows]
    if present.any(axis=1).sum() > 2:  # between two languages, either could be the odd one
        design = np.hstack([design, np.eye(table.shape[1])[columns]])
    hat = design @ np.linalg.pinv(design, rcond=1e-10)
    residuals = table[present] - hat @ table[present]
    free = np.maximum(1 - hat.diagonal(), 1e-12)
    df = round(free.sum()) - 1
    eligible = (present.sum(axis=1)[rows] > 2) & (free > 1e-6)
    if df < 1 or not eligible.any():
        return None
    explained = np.where(eligible, residuals**2 / free, -1)
    worst = int(explained.argmax())
    variance = max((residuals @ residuals - explained[worst]) / df, 1e-18)
    p = 2 * special.stdtr(df, -math.sqrt(explained[worst] / variance)) * eligible.sum()
    return (rows[worst], columns[worst]), residuals[worst] / free[worst], p
