"""Find, draw from and integrate a smooth density of a few dozen variables.

The density takes many points at once, so that a step of all chains is one matrix product.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import logsumexp

from bayes_smooth.numerics.arrays import Array

type Density = Callable[[Array], tuple[Array, Array]]
"""From points × variables to the log density and its gradient at each point."""

_DIFFERENCE = 1e-5
_FLATTEST = 0.05  # the least curvature that is believed
_LONGEST_STEP = 3.0
_STEP_FRACTIONS = 0.5 ** np.arange(10)

_WARM_UP, _KEPT = 16, 24  # trajectories
_LEAPS = 8
_ACCEPTANCE = 0.8


@dataclass(frozen=True, eq=False)
class Gaussian:
    """Points are `centre` + z @ `axes`, for a standard normal z."""

    centre: Array
    axes: Array

    @classmethod
    def fitted(cls, points: Array) -> Self:
        return cls(points.mean(axis=0), np.linalg.cholesky(np.cov(points.T)).T)

    @property
    def log_volume(self) -> float:
        """Minus the log density at the centre."""
        return float(np.linalg.slogdet(self.axes)[1] + len(self.centre) * np.log(2 * np.pi) / 2)

    def draw(self, rng: np.random.Generator, size: int) -> Array:
        return np.asarray(self.centre + rng.standard_normal((size, len(self.centre))) @ self.axes)

    def log_density(self, points: Array) -> Array:
        z = np.linalg.solve(self.axes.T, (points - self.centre).T)
        return np.asarray(-(z**2).sum(axis=0) / 2 - self.log_volume)


@dataclass(frozen=True, eq=False)
class Peak:
    """A mode, with the Gaussian that has the same curvature."""

    height: float
    gaussian: Gaussian

    @property
    def log_integral(self) -> float:
        """Laplace's approximation."""
        return self.height + self.gaussian.log_volume


def climb(density: Density, start: Array, tolerance: float = 1e-3, most_steps: int = 80) -> Peak:
    """Newton's method, until a step would gain under `tolerance` nats."""
    point, offsets = start, _DIFFERENCE * np.eye(len(start) + 1, len(start), -1)
    for _ in range(most_steps):
        heights, gradients = density(point + offsets)
        hessian = (gradients[1:] - gradients[0]) / _DIFFERENCE
        curvatures, directions = np.linalg.eigh(-(hessian + hessian.T) / 2)
        # Where the surface is not concave, the absolute value still goes uphill.
        axes = (directions / np.sqrt(np.maximum(np.abs(curvatures), _FLATTEST))).T
        peak = Peak(float(heights[0]), Gaussian(point, axes))
        step = (axes @ gradients[0]) @ axes
        if step @ gradients[0] < 2 * tolerance:
            break
        step *= min(1, _LONGEST_STEP / np.abs(step).max())
        candidates = point + _STEP_FRACTIONS[:, None] * step
        gains = np.nan_to_num(density(candidates)[0] - peak.height, nan=-np.inf)
        if gains.max() < tolerance / 10:
            break
        point = candidates[gains.argmax()]
    return peak


def draw(density: Density, peak: Peak, n_chains: int, rng: np.random.Generator) -> Array:
    """Hamiltonian Monte Carlo from around a peak; draw × chain × variable."""
    axes, step = peak.gaussian.axes, 0.2
    points = np.tile(peak.gaussian.centre, (n_chains, 1))
    state = points, *density(points)
    visited = []
    for trajectory in range(_WARM_UP + _KEPT):
        # Steps of many sizes let each chain through the narrow places sooner or later.
        steps = step * np.exp(rng.uniform(-0.8, 0.4, (n_chains, 1)))
        state, acceptance = _trajectory(density, state, axes, steps, rng)
        visited.append(state[0])
        if trajectory < _WARM_UP:
            step *= np.exp(1.5 * (acceptance - _ACCEPTANCE))
        if trajectory == _WARM_UP // 2:
            seen = np.cov(np.concatenate(visited[3:]).T)
            axes = np.linalg.cholesky(0.7 * seen + 0.3 * axes.T @ axes).T
    return np.array(visited[_WARM_UP:])


type _State = tuple[Array, Array, Array]
"""Each chain's point, log density and gradient."""


def _trajectory(
    density: Density, state: _State, axes: Array, steps: Array, rng: np.random.Generator
) -> tuple[_State, float]:
    start, start_height, start_gradient = state
    momentum = rng.standard_normal(start.shape)
    start_energy = (momentum**2).sum(axis=1) / 2 - start_height
    point, gradient = start, start_gradient
    with np.errstate(all="ignore"):  # a trajectory that flies off is rejected
        for _ in range(_LEAPS):
            momentum = momentum + steps / 2 * (gradient @ axes.T)
            point = point + steps * (momentum @ axes)
            height, gradient = density(point)
            momentum = momentum + steps / 2 * (gradient @ axes.T)
        log_chance = start_energy - ((momentum**2).sum(axis=1) / 2 - height)
    chance = np.exp(np.minimum(np.nan_to_num(log_chance, nan=-np.inf), 0))
    moves = rng.random(len(chance)) < chance
    after = (
        np.where(moves[:, None], point, start),
        np.where(moves, height, start_height),
        np.where(moves[:, None], gradient, start_gradient),
    )
    return after, float(chance.mean())


def log_integral(density: Density, draws: Array, rng: np.random.Generator) -> float:
    """Bridge sampling (Meng and Wong 1996) between half the chains and a fit to the others."""
    fitted_to, own = (half.reshape(-1, draws.shape[-1]) for half in np.split(draws, 2, axis=1))
    gaussian = Gaussian.fitted(fitted_to)
    proposed = gaussian.draw(rng, len(own))
    with np.errstate(all="ignore"):
        at_own = density(own)[0] - gaussian.log_density(own)
        at_proposed = density(proposed)[0] - gaussian.log_density(proposed)
    at_proposed = np.nan_to_num(at_proposed, nan=-np.inf)
    estimate = float(np.median(at_own))
    for _ in range(20):
        above = logsumexp(-np.logaddexp(0, estimate - at_proposed))
        below = logsumexp(-np.logaddexp(0, at_own - estimate))
        estimate += above - below
    return estimate
