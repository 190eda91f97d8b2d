"""How evenly a group is spread: its entropy, and Simpson's index."""

from dataclasses import dataclass

import numpy as np
from scipy.special import digamma, entr, logsumexp, zeta

from bayes_smooth.data.counts import Counts
from bayes_smooth.exact.formulas import expected_entropy
from bayes_smooth.exact.solution import Solution
from bayes_smooth.numerics.arrays import Array
from bayes_smooth.quantities.cellwise import Cellwise
from bayes_smooth.quantities.quantity import GroupQuantity, Moments, ThetaDraws


@dataclass(frozen=True)
class Entropy(Cellwise, GroupQuantity):
    """-Σ θ log θ, in nats."""

    name = "entropy"
    heading = "entropy"

    @property
    def bounds(self) -> tuple[float, float]:
        return 0.0, float(np.log(self.counts.d))

    @property
    def is_of_entropy(self) -> bool:
        return True

    def formula(self, log_theta: Array, size: Array, log_mass: Array) -> Array:
        return np.asarray(entr(np.exp(log_theta[:, 0])) @ size)

    def log_value(self, theta: ThetaDraws) -> Array:
        logs = np.maximum(theta.log_group(self.row), np.finfo(float).min)
        with np.errstate(divide="ignore"):  # a θ that rounds to 1 adds nothing
            return np.asarray(logsumexp(logs + np.log(np.abs(logs)), axis=1))

    def dirichlet_moments(self, a: Array, size: Array) -> Moments:
        """The variance is Σ m ((u - ū)² + (a + 1) ψ'(a + 1)) / (T + 1) - ψ'(T + 1).

        Here u = ψ(a + 1), and ū = Σ m u (Wolpert and Wolf 1995).
        """
        a = a[:, 0]
        total = a @ size
        share, u = a / total[:, None], digamma(a + 1)
        centred = u - ((share * u) @ size)[:, None]
        spread = (share * (centred**2 + (a + 1) * zeta(2, a + 1))) @ size
        variance = spread / (total + 1) - zeta(2, total + 1)
        return expected_entropy(a, size), np.sqrt(np.maximum(variance, 0))

    @classmethod
    def means(cls, solution: Solution, counts: Counts) -> Array:
        return solution.expected_entropy(counts)


@dataclass(frozen=True)
class Simpson(Cellwise, GroupQuantity):
    """Σ θ²: the chance that two observations are of one category."""

    name = "simpson"

    @property
    def bounds(self) -> tuple[float, float]:
        return 1 / self.counts.d, 1.0

    def formula(self, log_theta: Array, size: Array, log_mass: Array) -> Array:
        return np.asarray(np.exp(2 * log_theta[:, 0]) @ size)

    def dirichlet_moments(self, a: Array, size: Array) -> Moments:
        """The mean is D = Σ q, where q = a (a + 1) / (T (T + 1)).

        The variance is (Σ q (4a + 6) - D² (4T + 6)) / ((T + 2) (T + 3)).
        """
        a = a[:, 0]
        total = a @ size
        squares = a / total[:, None] * ((a + 1) / (total[:, None] + 1))
        mean = squares @ size
        spread = (squares * (4 * a + 6)) @ size - mean**2 * (4 * total + 6)
        return mean, np.sqrt(np.maximum(spread, 0) / (total + 2) / (total + 3))
