"""What each side of a contrast is worth, once the variation between its samples is allowed for.

A category's count in a sample of size n is taken to have 1 + (n - 1) ρ times the binomial
variance. Each sample is weighted by the inverse of that (Williams 1982), which gives effective
counts. With one sample a side they are the counts themselves.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.sparse import csr_array
from scipy.special import digamma, ndtri, stdtr, stdtrit

from bayes_smooth.numerics.arrays import Array, chunks
from bayes_smooth.numerics.special import Formula, inverse_trigamma, trigamma

_RHO_STEP = 0.01  # in its log; rounding lets categories share their weights
_ROUNDS = 3
_FARTHEST_SCORE = 7.0
_TREND_FROM_COUNT, _TREND_FROM_CATEGORIES = 5, 20
_MOST_BORROWED = 4.0  # degrees of freedom, since the trend fits some categories badly


@dataclass(frozen=True, eq=False)
class _Weights:
    """Sums by category, in which a sample of size n has the weight 1 / (1 + (n - 1) ρ)."""

    samples: csr_array
    rho: Array

    @cached_property
    def _sizes(self) -> Array:
        return np.asarray(self.samples.sum(axis=1), dtype=float)

    def over_cells(self, term: Formula) -> Array:
        """Σ weight × term(count, size), over the filled cells."""
        cells = self.samples.tocoo()
        size = self._sizes[cells.row]
        weighted = term(cells.data, size) / (1 + (size - 1) * self.rho[cells.col])
        return np.bincount(cells.col, weighted, len(self.rho))

    def over_samples(self, term: Formula) -> Array:
        """Σ term(weight, size), over all samples."""
        levels, place = np.unique(self.rho, return_inverse=True)
        sums = [
            term(1 / (1 + (self._sizes - 1) * levels[part, None]), self._sizes).sum(axis=1)
            for part in chunks(len(levels), len(self._sizes))
        ]
        return np.asarray(np.concatenate(sums)[place])

    def pearson(self) -> Array:
        """The weighted X², its mean at ρ = 0, the slope of that mean in ρ, and its freedom."""
        side = Side.of(self.samples, self.rho)
        rate, raw = side.count / side.total, self.samples.sum(axis=0)
        varies = (raw > 0) & (raw < self._sizes.sum())
        spread = np.maximum(self.over_cells(lambda x, size: x / size * x) - side.count * rate, 0)
        statistic = spread / np.where(varies, rate * (1 - rate), 1)

        def residual(weight: Array, size: Array) -> Array:
            """A sample's weight, less what it gives up to the rate that is fitted."""
            leverage = weight * size / (weight @ size)[:, None]
            return np.asarray(weight * (1 - leverage))

        mean = self.over_samples(residual)
        slope = self.over_samples(lambda weight, size: residual(weight, size) * (size - 1))
        freedom = np.full(len(rate), len(self._sizes) - 1)
        return np.asarray(varies * np.array([statistic, mean, slope, freedom]))


def _rounded(rho: Array) -> Array:
    rho = np.clip(rho, 0, 1)
    rho[rho > 0] = np.exp(np.round(np.log(rho[rho > 0]) / _RHO_STEP) * _RHO_STEP)
    return rho


@dataclass(frozen=True, eq=False)
class Side:
    """For each category, its effective count and total, and their share of the real ones."""

    count: Array
    total: Array
    weight: Array

    @classmethod
    def of(cls, samples: csr_array, rho: Array) -> Self:
        weights = _Weights(samples, rho)
        total = weights.over_samples(lambda weight, size: weight * size)
        count = np.minimum(weights.over_cells(lambda x, _: x), total)
        return cls(count, total, total / samples.sum())

    def __getitem__(self, columns: Array) -> Self:
        return type(self)(self.count[columns], self.total[columns], self.weight[columns])


@dataclass(frozen=True, eq=False)
class Samples:
    """The samples of the two sides, sample × category, none of them empty."""

    first: csr_array
    second: csr_array

    @property
    def has_replicates(self) -> bool:
        return bool(self.first.shape[0] + self.second.shape[0] > 2)

    @cached_property
    def _typical_size(self) -> float:
        """The n - 1 at which a dispersion is quoted."""
        sizes = np.concatenate([self.first.sum(axis=1), self.second.sum(axis=1)])
        return float(sizes.mean() - 1)

    @cached_property
    def dispersion(self) -> tuple[Array, Array]:
        """By category, its variance over the binomial one, and the degrees of freedom of that.

        The weights depend on ρ, so it is found in a few rounds.
        """
        rho = np.zeros(self.first.shape[1])
        for _ in range(_ROUNDS):
            of_first, of_second = (
                _Weights(side, rho).pearson() for side in (self.first, self.second)
            )
            statistic, mean, slope, freedom = of_first + of_second
            excess = np.divide(statistic - mean, slope, out=np.zeros(len(rho)), where=slope > 1e-9)
            rho = _rounded(excess)
        at_most_one = np.divide(statistic, mean, out=np.ones(len(rho)), where=statistic < mean)
        own = at_most_one + rho * self._typical_size
        counts = self.first.sum(axis=0) + self.second.sum(axis=0)
        return _moderated(own, freedom, counts)

    def sides(self, level: float | None = None) -> tuple[Side, Side]:
        """With a `level`, the variance is widened by (t / z)², as the dispersion is uncertain.

        That is Korn and Graubard's adjustment (1998). It never goes below the binomial variance.
        """
        rho = np.zeros(self.first.shape[1])
        if self.has_replicates:
            dispersion, _ = self.dispersion
            if level is not None:
                dispersion = dispersion * self._widening(level) ** 2
            if self._typical_size:  # single observations cannot vary more than by chance
                rho = _rounded((dispersion - 1) / self._typical_size)
        return Side.of(self.first, rho), Side.of(self.second, rho)

    def _widening(self, level: float) -> Array:
        _, freedom = self.dispersion
        levels, place = np.unique(np.maximum(freedom, 1), return_inverse=True)
        t_over_z = stdtrit(levels, (1 + level) / 2) / ndtri((1 + level) / 2)
        return np.where(freedom > 0, t_over_z[place], 1)

    def with_t_tails(self, chance: Array, z: Array, level: float) -> Array:
        """Probabilities from the widened sides are right at `level`, and too sure beyond it.

        `z` is the mean in sds, which stands in where they are beyond the quadrature's accuracy.
        """
        if not self.has_replicates:
            return chance
        _, freedom = self.dispersion
        scores = np.clip(ndtri(chance), -_FARTHEST_SCORE, _FARTHEST_SCORE)
        is_beyond = (np.abs(scores) == _FARTHEST_SCORE) & (np.abs(z) > _FARTHEST_SCORE)
        t = np.where(is_beyond, z, scores) * self._widening(level)
        return np.where(freedom > 0, stdtr(np.maximum(freedom, 1), t), chance)


def _moderated(dispersion: Array, freedom: Array, counts: Array) -> tuple[Array, Array]:
    """Shrink each dispersion towards those of categories with like counts (Smyth 2004)."""
    is_telling = (freedom > 0) & (dispersion > 1e-6) & (counts >= _TREND_FROM_COUNT)
    n_telling = int(is_telling.sum())
    if n_telling <= _TREND_FROM_CATEGORIES:
        return dispersion, freedom
    half, log_counts = freedom[is_telling] / 2, np.log(np.maximum(counts, 1))
    logs = np.log(dispersion[is_telling]) - digamma(half) + np.log(half)
    known = log_counts[is_telling]
    powers = np.vander(np.clip(log_counts, known.min(), known.max()) - known.mean(), 3)
    trend = powers @ np.linalg.lstsq(powers[is_telling], logs)[0]
    scatter = (logs - trend[is_telling]).var(ddof=3) - trigamma(half).mean()
    borrowed = min(2 * float(inverse_trigamma(max(scatter, 1e-3))), _MOST_BORROWED)
    typical = np.exp(trend + digamma(borrowed / 2) - np.log(borrowed / 2))
    borrowed *= 1 - _TREND_FROM_CATEGORIES / n_telling  # so that it sets in gradually
    return (borrowed * typical + freedom * dispersion) / (borrowed + freedom), freedom + borrowed
