"""Integrate a density on the real line by the trapezoid rule.

For a smooth density that dies away at both ends the rule converges faster than any power of the
step, so the step is halved, wherever there is mass, until the peak is resolved.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from bayes_smooth.numerics.arrays import Array

type LogDensity = Callable[[Array], Array]

_NEGLIGIBLE = 36.0  # nats below the peak
_LOWEST, _HIGHEST = -660, 400
_MAX_NODES = 3000  # ends the search where rounding in the density is all that still changes


@dataclass(frozen=True, eq=False)
class Nodes:
    """A log density's `height` at ascending points, which lie `step` apart where there is mass."""

    at: Array
    height: Array
    step: float

    @property
    def weight(self) -> Array:
        relative = np.exp(self.height - self.height.max())
        return np.asarray(relative / relative.sum())

    @property
    def log_integral(self) -> float:
        top = self.height.max()
        return float(top + np.log(np.exp(self.height - top).sum() * self.step))

    def matter(self, tilts: Array) -> Array:
        """Which nodes carry mass, once the density is multiplied by exp(tilt × point)."""
        tilted = self.height + tilts[:, None] * self.at
        is_near_top = tilted >= tilted.max(axis=1, keepdims=True) - _NEGLIGIBLE
        return np.asarray(is_near_top.any(axis=0))

    def only(self, kept: Array) -> Self:
        return replace(self, at=self.at[kept], height=self.height[kept])

    def adding(self, more: Array, log_density: LogDensity) -> Self:
        at = np.append(self.at, more)
        height = np.append(self.height, log_density(more))
        return replace(self, at=at, height=height).only(np.argsort(at))


def resolve(log_density: LogDensity, tilts: Array) -> Nodes:
    """Nodes that integrate the density, and its product with exp(tilt × point) for each tilt."""
    nodes, previous = _coarse_nodes(log_density, tilts), np.inf
    while True:
        settled = abs(nodes.log_integral - previous) < 1e-5 or len(nodes.at) > _MAX_NODES
        peak_is_resolved = nodes.step <= 0.25 and nodes.weight.max() < 0.2
        if (settled and peak_is_resolved) or nodes.step < 1e-9:
            return nodes.only(nodes.matter(tilts))
        previous = nodes.log_integral
        nodes = _halved(nodes, log_density, tilts)


def _coarse_nodes(log_density: LogDensity, tilts: Array) -> Nodes:
    """Whole numbers, out to where no mass is left."""
    start, outward = np.arange(-24.0, 25.0), np.arange(1, 21)
    nodes = Nodes(start, log_density(start), 1.0)
    while nodes.matter(tilts)[0] and nodes.at[0] > _LOWEST:
        nodes = nodes.adding(nodes.at[0] - outward, log_density)
    while nodes.matter(tilts)[-1] and nodes.at[-1] < _HIGHEST:
        nodes = nodes.adding(nodes.at[-1] + outward, log_density)
    return nodes


def _halved(nodes: Nodes, log_density: LogDensity, tilts: Array) -> Nodes:
    # A local maximum may hide a peak that is narrower than the step, and the highest of all.
    padded = np.pad(nodes.height, 1, constant_values=np.inf)
    is_peak = (nodes.height > padded[:-2]) & (nodes.height > padded[2:])
    refined = nodes.matter(tilts) | is_peak
    step = nodes.step / 2
    middles = np.unique(np.append(nodes.at[refined] - step, nodes.at[refined] + step))
    with_neighbours = np.convolve(refined, np.ones(3), "same") > 0
    return replace(nodes.only(with_neighbours), step=step).adding(middles, log_density)
