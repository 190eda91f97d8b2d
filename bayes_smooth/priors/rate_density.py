"""The family of distributions from which a learned base draws each category's rate.

The log rate t has the density g(t) ∝ exp(core(t) + wiggle(t)), on a grid.

- The core is Barndorff-Nielsen's hyperbola, which rises with the slope `left` and falls with the
  slope `right`. Zipf's law with exponent s is a steep left side and right = 1/s; equal rates are
  two steep sides; Dirichlet(α) has left = α. The steeper the left side, the sharper the turn.
- The wiggle is a smooth Gaussian process, which lets real counts depart from that shape. It
  fades out below the rates that the counts can see, where it would only blur the core.

Rates are divided by their sum, so their location carries no information, and its prior is flat.
It is measured where the right tail, drawn back, would hold every category: counts fix that place
whatever the left side does, which keeps the posterior free of curved ridges.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy.special import softmax

from bayes_smooth.numerics.arrays import Array

STEP = 0.2
# The grid could not show a sharper turn, or a steeper side.
LEAST_WIDTH, STEEPEST = 0.1, 20.0
WIDENING = 2.5  # of the turn, when the left side is flat

# Normal priors on the logs of the left and right slopes.
SLOPE_MEANS = np.array([0.25, 0.25])
SLOPE_SDS = np.array([1.25, 1.0])
N_CORE = 3

_WIGGLE_SD = 0.5
_BUMP_SPACING, _BUMP_WIDTH = 1.6, 1.2
_HIGHEST = 3.6  # before they are divided by their sum, rates from few counts can pass 1
_UNNOTICED = 1e-3  # observations that all categories together would expect at the lowest rate


@dataclass(frozen=True, eq=False)
class RateDensity:
    """Its parameters are the location, the two standardised logs, then the heights of the bumps."""

    grid: Array
    total: int

    @classmethod
    def of(cls, d: int, total: int) -> Self:
        """The grid runs down to rates that `total` observations cannot tell from zero."""
        n_steps = int(np.ceil((_HIGHEST - np.log(_UNNOTICED / d / max(total, 1))) / STEP))
        return cls(_HIGHEST - STEP * np.arange(n_steps, -1, -1), max(total, 1))

    @cached_property
    def centres(self) -> Array:
        """From the rate of one expected observation up to that of all."""
        return np.arange(-np.log(self.total), _BUMP_SPACING / 2, _BUMP_SPACING)

    def bumps_at(self, log_rate: Any, exp: Callable[[Any], Any] = np.exp) -> Any:
        """Bump × place. With standard normal heights, they add up to the wiggle."""
        height = _WIGGLE_SD * np.sqrt(_BUMP_SPACING / _BUMP_WIDTH / np.sqrt(np.pi))
        return height * exp(-(((log_rate - self.centres[:, None]) / _BUMP_WIDTH) ** 2) / 2)

    @cached_property
    def bumps(self) -> Array:
        return np.asarray(self.bumps_at(self.grid))

    @property
    def n_parameters(self) -> int:
        return N_CORE + len(self.bumps)

    @property
    def location_range(self) -> tuple[float, float]:
        """Beyond this range the prior of the location falls away, which keeps it on the grid."""
        return float(self.grid[0] + 2), float(self.grid[-1] - 1)

    def starts(self, d: int) -> Array:
        """A middling density, one with a long tail of rare categories, and one of common ones."""
        parameters = np.zeros((3, self.n_parameters))
        parameters[:, 0] = -np.log(d) - np.array([1, 1, 3])
        parameters[:, 1:N_CORE] = np.array([[0, 0], [-1.5, 1], [2, -0.3]])
        return parameters

    def log_prior(self, parameters: Array) -> tuple[Array, Array]:
        """The log density of each row of parameters, and its gradient."""
        standard = parameters.copy()
        standard[:, 0] -= np.clip(parameters[:, 0], *self.location_range)
        constant = (self.n_parameters - 1) * np.log(2 * np.pi) / 2
        return -(standard**2).sum(axis=1) / 2 - constant, -standard

    @staticmethod
    def left_slope(parameters: Array) -> Array:
        return _slopes(parameters)[:, 0]

    def weights(self, parameters: Array) -> Array:
        """The probability of each point of the grid, for each row of parameters."""
        return self.weights_and_chain_rule(parameters)[0]

    def weights_and_chain_rule(self, parameters: Array) -> tuple[Array, Callable[[Array], Array]]:
        """Also a function from a gradient in the log weights to that in the parameters."""
        slopes = _slopes(parameters)
        left, right = slopes.T[..., None]
        width = LEAST_WIDTH + WIDENING * (1 / (1 + left) - 1 / (1 + STEEPEST))
        lead = np.log1p(right / left) / right
        offset = self.grid - parameters[:, :1] - lead
        radius = np.sqrt(width**2 + offset**2)
        log_weight = (left * (offset - radius) - right * (offset + radius)) / 2
        log_weight += parameters[:, N_CORE:] @ self.bumps
        # Each end of the grid also stands for the whole exponential tail beyond it.
        log_weight[:, :1] += np.log(0.5 + 1 / (STEP * left))
        log_weight[:, -1:] += np.log(0.5 + 1 / (STEP * right))
        # The floor is far above underflow, since arithmetic on the tiniest numbers is slow.
        weights = np.exp(np.maximum(log_weight - log_weight.max(axis=1, keepdims=True), -300))
        weights /= weights.sum(axis=1, keepdims=True)

        def chain_rule(by_log_weight: Array) -> Array:
            pull = by_log_weight - weights * by_log_weight.sum(axis=1, keepdims=True)

            def along(values: Array) -> Array:
                return np.asarray(np.einsum("km,km->k", pull, values)[:, None])

            of_offset, of_radius = along(offset), along(radius)
            by_offset = -(left + right) / 2 * along(offset / radius)
            by_width = -(left + right) / 2 * width * along(1 / radius)
            by_log_left = (
                left * (of_offset - of_radius) / 2
                + by_offset / (left + right)
                - by_width * WIDENING * left / (1 + left) ** 2
                - pull[:, :1] / (1 + STEP * left / 2)
            )
            by_log_right = (
                -right * (of_offset + of_radius) / 2
                + by_offset * (lead - 1 / (left + right))
                - pull[:, -1:] / (1 + STEP * right / 2)
            )
            by_slopes = np.hstack([by_log_left, by_log_right]) * SLOPE_SDS * (1 - slopes / STEEPEST)
            return np.hstack([-by_offset, by_slopes, pull @ self.bumps.T])

        return weights, chain_rule

    def draw_base(self, d: int, rng: np.random.Generator, size: int) -> Array:
        """Draws of a whole base from the prior, size × d."""
        parameters = rng.standard_normal((size, self.n_parameters))
        parameters[:, 0] = self.starts(d)[0, 0]
        slopes, bases = self.left_slope(parameters), np.empty((size, d))
        for k, weight in enumerate(self.weights(parameters)):
            point = rng.choice(len(self.grid), d, p=weight)
            log_rate = self.grid[point] + STEP * (rng.random(d) - rng.random(d))
            log_rate -= (point == 0) * rng.standard_exponential(d) / slopes[k]
            bases[k] = np.maximum(softmax(log_rate), 1e-200)
        return bases


def _slopes(parameters: Array) -> Array:
    """The left and the right, which level off at the steepest."""
    logs = SLOPE_MEANS + SLOPE_SDS * parameters[:, 1:N_CORE]
    return np.asarray(1 / (np.exp(-logs) + 1 / STEEPEST))
