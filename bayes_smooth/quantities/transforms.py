"""Logarithms, log odds and exponentials. A ratio is the exponential of a difference of logs."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from typing import ClassVar

import numpy as np

from bayes_smooth.data.column_sets import ColumnSet
from bayes_smooth.exact.marginal import Marginal
from bayes_smooth.exact.mixture import Mixture
from bayes_smooth.exact.solution import Solution
from bayes_smooth.numerics.arrays import Array
from bayes_smooth.numerics.beta_terms import LOG, LOGIT, Link
from bayes_smooth.numerics.special import log_rising
from bayes_smooth.quantities.quantity import Moments, Quantity, ThetaDraws
from bayes_smooth.quantities.shares import OfOneBeta, Share
from bayes_smooth.quantities.sums import Sum


@dataclass(frozen=True)
class Transform(Quantity):
    """A function of one other quantity, which needs the same cells."""

    inner: Quantity

    @property
    def rows(self) -> Array:
        return self.inner.rows

    @property
    def columns(self) -> Array | None:
        return self.inner.columns

    @property
    def single_columns(self) -> Array | None:
        return self.inner.single_columns

    @property
    def parts(self) -> tuple[Quantity, ...]:
        return (self.inner,)


@dataclass(frozen=True)
class LogOfShare(Transform, OfOneBeta):
    """log θ."""

    link: ClassVar[Link] = LOG

    inner: Share

    @property
    def share(self) -> Share:
        return self.inner

    @property
    def divisor(self) -> ColumnSet:
        """It is log θ(inside) - log θ(divisor)."""
        return self.share.inside | self.share.outside

    def has_moment(self, solution: Solution, order: int) -> bool:
        sides = self.share.inside, self.divisor
        return all(solution.has_log_moment(self.share.row, side, order) for side in sides)

    def log_mean_power(self, marginal: Marginal, power: float) -> Array:
        """log E[exp(power × it)] = log B(a + power, b) - log B(a, b)."""
        whole = _log_gamma_ratio(marginal.total, marginal.alpha + marginal.others, power)
        return np.asarray(_log_gamma_ratio(marginal.count, marginal.alpha, power) - whole)


@dataclass(frozen=True)
class Logit(LogOfShare):
    """log θ / (1 - θ)."""

    link = LOGIT

    @property
    def divisor(self) -> ColumnSet:
        return self.share.outside

    @property
    def no_effect(self) -> float | None:
        return None if self.divisor.is_rest else 0.0

    def log_mean_power(self, marginal: Marginal, power: float) -> Array:
        """log B(a + power, b - power) - log B(a, b)."""
        against = _log_gamma_ratio(marginal.total - marginal.count, marginal.others, -power)
        return np.asarray(_log_gamma_ratio(marginal.count, marginal.alpha, power) + against)


def _log_gamma_ratio(x: Array, alpha: Array, power: float) -> Array:
    """log Γ(x + α + power) / Γ(x + α), or NaN where that moment is infinite."""
    if power > 0:
        return log_rising(x + alpha[:, 0], power)
    lowered = (x + power) + alpha[:, 0]  # in this order a tiny α survives
    return -log_rising(np.where(lowered > 0, lowered, np.nan), -power)


@dataclass(frozen=True)
class Log(Transform):
    """The logarithm of a quantity that stays away from 0."""

    @property
    def bounds(self) -> tuple[float, float]:
        low, high = np.log(self.inner.bounds)
        return low, high

    def value(self, theta: ThetaDraws) -> Array:
        return np.asarray(np.log(self.inner.value(theta)))

    def plug_in(self, priors: Mixture) -> Array:
        return np.asarray(np.log(self.inner.plug_in(priors)))


@dataclass(frozen=True)
class Exp(Transform):
    """The exponential of a sum, each of whose terms is bounded or a `LogOfShare`."""

    inner: Sum

    @property
    def bounds(self) -> tuple[float, float]:
        low, high = _exp(np.array(self.inner.bounds))
        return low, high

    @property
    def no_effect(self) -> float | None:
        return None if self.inner.no_effect is None else float(np.exp(self.inner.no_effect))

    def value(self, theta: ThetaDraws) -> Array:
        return _exp(self.inner.value(theta))

    def log_value(self, theta: ThetaDraws) -> Array:
        return self.inner.value(theta)

    def excess(self, theta: ThetaDraws, threshold: float) -> Array:
        return self.inner.excess(theta, _log(threshold))

    def cdf(self, priors: Mixture, at: float) -> Array | None:
        return self.inner.cdf(priors, _log(at))

    def cdf_bounds(self, strength: float, at: float) -> tuple[float, float] | None:
        return self.inner.cdf_bounds(strength, _log(at))

    def plug_in(self, priors: Mixture) -> Array:
        return _exp(self.inner.plug_in(priors))

    @property
    def _logs(self) -> list[tuple[float, LogOfShare]]:
        return [(power, term) for power, term in self.inner.terms if isinstance(term, LogOfShare)]

    def moments(self, priors: Mixture) -> Moments:
        if len(self._logs) < len(self.inner.terms) or not self.inner.is_independent:
            return None, None
        first, second = np.zeros((2, len(priors)))
        for power, term in self._logs:
            marginal = term.share.marginal(priors, self.single_columns)
            first += term.log_mean_power(marginal, power)
            second += term.log_mean_power(marginal, 2 * power)
        mean = _exp(self.inner.constant + first)
        with np.errstate(over="ignore"):
            return mean, mean * np.sqrt(np.maximum(np.expm1(second - 2 * first), 0))

    def has_moment(self, solution: Solution, order: int) -> bool:
        """It is a product of powers of sums of cells; none may blow up as some cells go to 0."""
        for row in self.rows.tolist():
            powers = [(cells, order * power) for cells, power in self._powers(row)]
            for vanishing in _unions([cells for cells, power in powers if power < 0]):
                pole = -sum(power for cells, power in powers if cells <= vanishing)
                if pole > 0 and not solution.has_inverse_moment(row, vanishing, pole):
                    return False
        return True

    def _powers(self, row: int) -> Iterator[tuple[ColumnSet, float]]:
        for power, term in self._logs:
            if term.share.row == row:
                yield term.share.inside, power
                yield term.divisor, -power


def _unions(sets: list[ColumnSet]) -> Iterator[ColumnSet]:
    for size in range(1, len(sets) + 1):
        for union, *others in combinations(sets, size):
            for other in others:
                union |= other
            yield union


def _exp(values: Array) -> Array:
    with np.errstate(over="ignore"):
        return np.asarray(np.exp(values))


def _log(value: float) -> float:
    return float(np.log(max(value, np.finfo(float).smallest_subnormal)))
