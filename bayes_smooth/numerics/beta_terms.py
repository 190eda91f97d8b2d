"""A Beta variable on one of three scales, times a factor, plus a shift."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
from scipy.special import expit, log_expit, logit, zeta

from bayes_smooth.numerics import beta
from bayes_smooth.numerics.arrays import Array, distinct
from bayes_smooth.numerics.special import digamma_difference

_WORTH_REDUCING = 500
_TRUSTED_SHAPE = 1e4  # below this, SciPy's quantile needs no check
_BLURRED_LOG_ODDS = 15, 40  # θ has lost digits there, and the formula for the tail is not yet right


class Link(ABC):
    """An increasing function of a probability, computed from its log odds."""

    bounds: ClassVar[tuple[float, float]]

    @abstractmethod
    def of(self, log_odds: Array) -> Array: ...

    @abstractmethod
    def log_odds(self, value: Array) -> Array:
        """The inverse; infinite beyond the bounds."""

    @abstractmethod
    def moments(self, a: Array, b: Array) -> tuple[Array, Array]:
        """The mean and the sd under Beta(a, b)."""


class _Identity(Link):
    bounds = (0.0, 1.0)

    def of(self, log_odds: Array) -> Array:
        return np.asarray(expit(log_odds))

    def log_odds(self, value: Array) -> Array:
        return np.asarray(logit(np.clip(value, 0, 1)))

    def moments(self, a: Array, b: Array) -> tuple[Array, Array]:
        total = a + b
        return a / total, np.sqrt(a / total) * np.sqrt(b / total) / np.sqrt(total + 1)


class _Log(Link):
    bounds = (-np.inf, 0.0)

    def of(self, log_odds: Array) -> Array:
        return np.asarray(log_expit(log_odds))

    def log_odds(self, value: Array) -> Array:
        value = np.minimum(value, 0)
        with np.errstate(divide="ignore"):
            return np.asarray(value - np.log(np.abs(np.expm1(value))))

    def moments(self, a: Array, b: Array) -> tuple[Array, Array]:
        """ψ(a) - ψ(a + b) and √(ψ'(a) - ψ'(a + b)), with the poles at 0 taken apart."""
        total = a + b
        of_poles = np.sqrt(b / total) * np.sqrt(1 + a / total) / a
        by_slope = 2 * b * zeta(3, a + 1 + b / 2)  # where the difference would cancel
        of_rest = np.where(b < 1e-4 * a, by_slope, zeta(2, a + 1) - zeta(2, total + 1))
        return -digamma_difference(a, b), np.hypot(of_poles, np.sqrt(np.maximum(of_rest, 0)))


class _Logit(Link):
    bounds = (-np.inf, np.inf)

    def of(self, log_odds: Array) -> Array:
        return log_odds

    def log_odds(self, value: Array) -> Array:
        return value

    def moments(self, a: Array, b: Array) -> tuple[Array, Array]:
        return beta.log_odds_moments(a, b)


IDENTITY, LOG, LOGIT = _Identity(), _Log(), _Logit()


@dataclass(frozen=True, eq=False)
class BetaTerm:
    """shift + factor × link(θ) for θ ~ Beta(a, b), side by side for arrays `a` and `b`.

    Each `factor` has the same sign.
    """

    a: Array
    b: Array
    link: Link
    factor: Any = 1.0
    shift: Any = 0.0

    def __len__(self) -> int:
        return len(self.a)

    def __getitem__(self, where: Any) -> Self:
        factor, shift = (v[where] if np.ndim(v) else v for v in (self.factor, self.shift))
        return replace(self, a=self.a[where], b=self.b[where], factor=factor, shift=shift)

    def __neg__(self) -> Self:
        return replace(self, factor=-self.factor, shift=-self.shift)

    @property
    def _rises(self) -> bool:
        return bool(np.all(self.factor > 0))

    @property
    def bounds(self) -> tuple[Any, Any]:
        first, last = (self.shift + self.factor * edge for edge in self.link.bounds)
        return (first, last) if self._rises else (last, first)

    def moments(self) -> tuple[Array, Array]:
        mean, sd = self.link.moments(self.a, self.b)
        return self.shift + self.factor * mean, np.abs(self.factor) * sd

    def cdf(self, at: Any) -> Array:
        log_odds = self.link.log_odds(np.asarray((at - self.shift) / self.factor))
        if self._rises:
            return beta.cdf(self.a, self.b, log_odds)
        return beta.cdf(self.b, self.a, -log_odds)

    def quantile(self, p: Array) -> Array:
        log_odds = log_odds_quantile(self.a, self.b, p if self._rises else 1 - p)
        return np.asarray(self.shift + self.factor * self.link.of(log_odds))


def log_odds_quantile(a: Array, b: Array, p: Any) -> Array:
    """Of single Betas, for arrays that broadcast. Each distinct one is found once."""
    a, b, p = np.broadcast_arrays(a, b, np.clip(p, 1e-15, 1 - 1e-15))
    shape, (a, b, p) = p.shape, (a.ravel(), b.ravel(), p.ravel())
    codes = np.arange(len(p))
    if len(p) > _WORTH_REDUCING:
        positions, codes = distinct(a, b, p)
        a, b, p = a[positions], b[positions], p[positions]
    is_upper = p > 0.5  # the upper tail is the lower tail of 1 - θ, where it keeps its digits
    near, far, p = np.where(is_upper, b, a), np.where(is_upper, a, b), np.minimum(p, 1 - p)
    found = beta.first_guess(near, far, p)
    is_blurred = (found > _BLURRED_LOG_ODDS[0]) & (found < _BLURRED_LOG_ODDS[1])
    doubtful = (np.maximum(near, far) > _TRUSTED_SHAPE) | is_blurred
    if doubtful.any():
        parts = near[None, doubtful], far[None, doubtful], np.ones(1), p[doubtful]
        found[doubtful] = beta.quantile(*parts)
    return np.asarray(np.where(is_upper, -found, found)[codes].reshape(shape))
