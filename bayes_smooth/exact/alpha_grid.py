"""The posterior of one α, on a grid of log α."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import sici

from bayes_smooth.exact.curves import Evidence
from bayes_smooth.numerics.arrays import Array
from bayes_smooth.numerics.quadrature import resolve
from bayes_smooth.priors.hyperpriors import Hyperprior
from bayes_smooth.support.errors import require_probability


@dataclass(frozen=True, eq=False)
class AlphaPosterior:
    """The posterior of α as weights on a grid of log α with spacing `step`."""

    log_alpha: Array
    weight: Array
    step: float
    has_mean: bool = True

    @property
    def mean(self) -> float:
        return float(self.weight @ np.exp(self.log_alpha)) if self.has_mean else np.inf

    @property
    def mean_log(self) -> float:
        return float(self.weight @ self.log_alpha)

    @cached_property
    def median(self) -> float:
        return float(self.quantile(0.5)[0])

    def interval(self, prob: float = 0.95) -> tuple[float, float]:
        prob = require_probability(prob, "prob")
        lower, upper = self.quantile([(1 - prob) / 2, (1 + prob) / 2])
        return float(lower), float(upper)

    def _offsets(self, log_alpha: Array) -> Array:
        return np.asarray((log_alpha[:, None] - self.log_alpha) / self.step)

    def density(self, log_alpha: Array) -> Array:
        """The density of log α, by sinc interpolation between the nodes."""
        return np.asarray(
            np.maximum(np.sinc(self._offsets(log_alpha)) @ self.weight / self.step, 0)
        )

    def _cdf(self, log_alpha: Array) -> Array:
        return np.asarray(0.5 + sici(np.pi * self._offsets(log_alpha))[0] @ self.weight / np.pi)

    def quantile(self, probabilities: ArrayLike) -> Array:
        p = np.atleast_1d(probabilities)
        ends = np.cumsum(self.weight)
        point = np.interp(p, ends, self.log_alpha + self.step / 2)
        for _ in range(5):
            newton = (self._cdf(point) - p) / np.maximum(self.density(point), 1e-300)
            point -= np.clip(newton, -self.step, self.step)
        return np.asarray(np.exp(point))

    def draw(self, rng: np.random.Generator, size: int) -> Array:
        fine = (self.log_alpha[:, None] + self.step * np.arange(16) / 16).ravel()
        mass = np.exp(np.interp(fine, self.log_alpha, np.log(np.maximum(self.weight, 1e-300))))
        chosen = rng.choice(fine, size, p=mass / mass.sum())
        return np.asarray(np.exp(chosen + self.step / 16 * (rng.random(size) - 0.5)))


def integrate_alpha(
    evidence: Evidence, hyperprior: Hyperprior, powers: Sequence[int] = ()
) -> tuple[AlphaPosterior, float]:
    """p(log α | x) ∝ p(x | α) p(log α), and the log of its integral: log p(counts).

    The grid is also wide enough for the means of these powers of α.
    """

    def log_density(log_alpha: Array) -> Array:
        return np.asarray(evidence.of_counts(np.exp(log_alpha)) + hyperprior.log_density(log_alpha))

    # The mean of α weighs the density by α; leaving out a singleton weighs it by up to 1/α.
    singletons = ((evidence.count == 1) & (evidence.weight > 0)).any()
    tilts = [0, *powers]
    if hyperprior.has_mean:
        tilts.append(1)
    if singletons and evidence.weight.sum() > 0:
        tilts.append(-1)
    nodes = resolve(log_density, np.array(tilts))
    grid = AlphaPosterior(nodes.at, nodes.weight, nodes.step, hyperprior.has_mean)
    return grid, nodes.log_integral
