"""The frequentist view: the error of add-α at a fixed truth, and the coverage of intervals."""

from dataclasses import dataclass

import numpy as np
from scipy.special import betainc, expit, ndtri

from bayes_smooth.numerics import beta
from bayes_smooth.numerics.arrays import Array

INTERVALS = ("wald", "wilson", "plus-four", "jeffreys", "laplace")


@dataclass(frozen=True)
class SquaredError:
    """Summed over categories, with `spread` = Σ p (1 - p) and `distance` = Σ (base - p)²."""

    spread: float
    distance: float
    strength: float

    def squared_bias(self, n: Array) -> Array:
        return np.asarray((self.strength / (n + self.strength)) ** 2 * self.distance)

    def variance(self, n: Array) -> Array:
        return np.asarray(n * self.spread / (n + self.strength) ** 2)

    def mse(self, n: Array) -> Array:
        return np.asarray(self.squared_bias(n) + self.variance(n))

    def raw_mse(self, n: Array) -> Array:
        return np.asarray(self.spread / n)

    @property
    def crossing(self) -> float:
        """The N above which the raw estimate has the lower error; infinite if it never has."""
        excess = self.strength * self.distance - 2 * self.spread
        return self.strength * self.spread / excess if excess > 0 else np.inf


def proportion_interval(method: str, successes: Array, n: int, prob: float) -> Array:
    """Lower and upper bounds, clipped to [0, 1]."""
    z, sides = ndtri((1 + prob) / 2), np.array([[-1], [1]])
    if method in ("jeffreys", "laplace"):
        alpha = 0.5 if method == "jeffreys" else 1.0
        a, b = successes[None, :] + alpha, n - successes[None, :] + alpha
        tails = (1 + prob * sides[:, 0]) / 2
        return np.asarray(expit([beta.quantile(a, b, np.ones(1), p) for p in tails]))
    alpha = {"wald": 0.0, "plus-four": 2.0, "wilson": wilson_alpha(prob)}[method]
    size = n + 2 * alpha
    centre = (successes + alpha) / size
    if method == "wilson":
        half = z * np.sqrt(successes * ((n - successes) / n) + z * z / 4) / size
    else:
        half = z * np.sqrt(centre * (1 - centre) / size)
    return np.asarray(np.clip(centre + sides * half, 0, 1))


def wilson_alpha(prob: float) -> float:
    """z²/2: the α whose estimate is the centre of Wilson's interval."""
    return float(ndtri((1 + prob) / 2) ** 2 / 2)


def coverage(method: str, n: int, truth: Array, prob: float) -> Array:
    """The exact probability that the interval holds each true proportion.

    Both bounds rise with the number of successes, so the outcomes that cover form a run, whose
    ends are found by bisection.
    """

    def last_outcome(bound: int) -> Array:
        low, high = np.full(len(truth), -1), np.full(len(truth), n)
        while (low < high).any():
            middle = np.maximum((low + high + 1) // 2, 0)
            limit = proportion_interval(method, middle, n, prob)[bound]
            below = limit < truth if bound else limit <= truth
            open_ = low < high
            low = np.where(open_ & below, middle, low)
            high = np.where(open_ & ~below, middle - 1, high)
        return low

    def at_most(k: Array) -> Array:
        return np.asarray(betainc(n - k, k + 1, 1 - truth))

    return np.asarray(at_most(last_outcome(0)) - at_most(last_outcome(1)))
