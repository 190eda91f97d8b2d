"""Distributions for an unknown α or strength.

`power_near_zero` is p, where P(x < ε) falls as ε^p.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
from scipy.special import digamma, zeta

from bayes_smooth.numerics.arrays import Array
from bayes_smooth.support.errors import MIN_ALPHA
from bayes_smooth.support.words import number

_TRIGAMMA_TERMS = 10


@dataclass(frozen=True)
class LogNormal:
    """A hyperprior with log x ~ Normal(log median, log_sd)."""

    has_mean: ClassVar[bool] = True
    power_near_zero: ClassVar[float] = math.inf

    median: float
    log_sd: float

    def log_density(self, log_x: Array) -> Array:
        """The density of log x."""
        z = (log_x - math.log(self.median)) / self.log_sd
        return np.asarray(-z * z / 2 - math.log(self.log_sd * math.sqrt(2 * math.pi)))

    def draw(self, rng: np.random.Generator, size: int) -> Array:
        return rng.lognormal(math.log(self.median), self.log_sd, size)

    @property
    def log_variance(self) -> float:
        return self.log_sd**2

    def scaled(self, factor: float) -> Self:
        """The distribution of factor × x."""
        return replace(self, median=self.median * factor)

    def __str__(self) -> str:
        return f"log-normal with median {number(self.median)} and log sd {number(self.log_sd)}"


@dataclass(frozen=True)
class Gamma:
    """A hyperprior with density ∝ x^(shape - 1) exp(-rate x); improper at rate 0."""

    shape: float
    rate: float

    @property
    def has_mean(self) -> bool:
        return self.rate > 0

    @property
    def power_near_zero(self) -> float:
        return self.shape

    def log_density(self, log_x: Array) -> Array:
        """The density of log x."""
        constant = self.shape * math.log(self.rate) - math.lgamma(self.shape) if self.rate else 0
        return np.asarray(self.shape * log_x - self.rate * np.exp(log_x) + constant)

    def draw(self, rng: np.random.Generator, size: int) -> Array:
        return np.maximum(rng.gamma(self.shape, 1 / self.rate, size), MIN_ALPHA)

    @property
    def log_variance(self) -> float:
        return float(zeta(2, self.shape)) if self.rate else self.shape**-2

    def scaled(self, factor: float) -> Self:
        """The distribution of factor × x."""
        return replace(self, rate=self.rate / factor)

    def __str__(self) -> str:
        if not self.rate:
            return f"improper, with density ∝ strength^{self.shape - 1:g}"
        return f"gamma with shape {number(self.shape)} and rate {number(self.rate)}"


@dataclass(frozen=True)
class FlatEntropy:
    """The α for which the expected entropy, ψ(dα + 1) - ψ(α + 1), is uniform from 0 to log d.

    It is that of Nemenman, Shafee and Bialek (2002), multiplied by `factor`.
    """

    has_mean: ClassVar[bool] = False
    power_near_zero: ClassVar[float] = 1.0

    d: int
    factor: float = 1.0

    def log_density(self, log_x: Array) -> Array:
        """The density of log x."""
        log_slope = log_entropy_slope(np.exp(log_x) / self.factor, self.d, np.log)
        return np.asarray(log_slope - math.log(math.log(self.d)))

    @property
    def _grid(self) -> Array:
        return np.arange(-math.log(self.d) - 25, 25, 0.02)

    def draw(self, rng: np.random.Generator, size: int) -> Array:
        alpha = np.exp(self._grid)
        entropy = digamma(self.d * alpha + 1) - digamma(alpha + 1)
        drawn = np.interp(rng.uniform(0, math.log(self.d), size), entropy, self._grid)
        return np.asarray(self.factor * np.exp(drawn))

    @property
    def log_variance(self) -> float:
        weight = np.exp(replace(self, factor=1.0).log_density(self._grid))
        return float(np.cov(self._grid, aweights=weight, ddof=0))

    def scaled(self, factor: float) -> Self:
        """The distribution of factor × x."""
        return replace(self, factor=self.factor * factor)

    def __str__(self) -> str:
        times = "" if self.factor == 1 else f", times {number(self.factor)}"
        return f"such that the expected entropy is uniform (NSB){times}"


def log_entropy_slope(alpha: Any, d: Any, log: Callable[[Any], Any]) -> Any:
    """log (dα ψ'(dα + 1) - α ψ'(α + 1)), to 1e-7, for arrays and for PyTensor's tensors.

    ψ'(z + 1) is a few terms of Σ 1 / (z + k)² and an integral for the rest. Each is differenced
    by hand, with (d - 1) α taken out, since the two products agree at both ends of the line.
    """
    small, large, middle = alpha, d * alpha, _TRIGAMMA_TERMS + 0.5
    slope = middle / (small + middle) / (large + middle)
    for k in range(1, _TRIGAMMA_TERMS + 1):
        product = (small + k) * (large + k)
        slope += (k * k - small * large) / product / product
    for power, coefficient in ((3, -1 / 12), (5, 7 / 240)):
        difference = d * (large + middle) ** -power - (small + middle) ** -power
        slope += coefficient * difference / (d - 1)
    return log((d - 1) * alpha) + log(slope)


type Hyperprior = LogNormal | Gamma | FlatEntropy
