"""The likelihood of each kind of column as a function of its rate, at one nominal strength."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, Self

import numpy as np
from scipy.sparse import csr_array
from scipy.special import gammaln

from bayes_smooth.exact.rates.columns import ColumnKinds
from bayes_smooth.numerics.arrays import Array
from bayes_smooth.numerics.special import expected_tables, log_rising
from bayes_smooth.priors.rate_density import STEP, RateDensity

_NARROW_FROM = 30  # the curvature past which a likelihood is too narrow for the density's grid
_NODES = np.arange(-8, 8) * 0.7  # in sd from the mode of a narrow likelihood


@dataclass(frozen=True, eq=False)
class Nodes(ABC):
    """Some kinds' likelihood at evenly spaced log rates: kind × node, over exp(`log_scale`)."""

    reach_the_tail: ClassVar[bool]

    kinds: Array
    log_rate: Array
    likelihood: Array
    log_scale: Array

    @property
    def spacing(self) -> Array:
        return np.asarray(self.log_rate[:, 1] - self.log_rate[:, 0])

    def rows(self, rows: Array) -> Self:
        return replace(
            self,
            kinds=self.kinds[rows],
            log_rate=self.log_rate if self.reach_the_tail else self.log_rate[rows],
            likelihood=self.likelihood[rows],
            log_scale=self.log_scale[rows],
        )

    @abstractmethod
    def on_grid(self, values: Array) -> Array | csr_array:
        """A matrix that takes the density's weights to the integrals of values at the nodes."""

    @abstractmethod
    def density_at_nodes(self, weights: Array) -> Array:
        """Density × kind × node, up to a constant for each kind."""


@dataclass(frozen=True, eq=False)
class Wide(Nodes):
    """The nodes are the density's own grid, so `log_rate` has one row."""

    reach_the_tail = True

    def on_grid(self, values: Array) -> Array:
        return _smoothed(values)

    def density_at_nodes(self, weights: Array) -> Array:
        return _smoothed(weights)[:, None, :]


def _smoothed(values: Array) -> Array:
    """The density is linear between its points, which to second order blurs it like this."""
    flow = np.diff(values, axis=-1) / 12
    smoothed = values.copy()
    smoothed[..., :-1] += flow
    smoothed[..., 1:] -= flow
    return smoothed


@dataclass(frozen=True, eq=False)
class Narrow(Nodes):
    """Each kind has a few nodes around its own mode."""

    reach_the_tail = False

    grid: Array

    @cached_property
    def _place(self) -> tuple[Array, Array]:
        """The point of the grid below each node, and how far the node lies towards the next."""
        position = np.clip((self.log_rate - self.grid[0]) / STEP, 0, len(self.grid) - 1.001)
        return position.astype(np.int32), position % 1

    def on_grid(self, values: Array) -> csr_array:
        below, fraction = self._place
        values = values * (self.spacing[:, None] / STEP)
        shares = np.hstack([values * (1 - fraction), values * fraction])
        points = np.hstack([below, below + 1])
        starts = np.arange(len(values) + 1) * points.shape[1]
        return csr_array((shares.ravel(), points.ravel(), starts), (len(values), len(self.grid)))

    def density_at_nodes(self, weights: Array) -> Array:
        below, fraction = self._place
        return np.asarray(weights[:, below] * (1 - fraction) + weights[:, below + 1] * fraction)


@dataclass(frozen=True, eq=False)
class Stratum:
    """Rates are pseudocounts over `strength`, so they add up to about 1."""

    columns: ColumnKinds
    density: RateDensity
    strength: float

    @cached_property
    def _tilt(self) -> float:
        """u × strength: the number of observations expected to come fresh from the base."""
        return float(self.columns.n_groups @ expected_tables(self.strength, self.columns.totals))

    @cached_property
    def sharpness(self) -> float:
        """The inverse variance of the log of the sum of the rates."""
        return float(self.columns.n_groups @ _curvature(self.strength, self.columns.totals))

    @property
    def log_factor(self) -> float:
        """The log of the inverted transform, as a density in the log of the strength."""
        columns, c = self.columns, self.sharpness
        transform = -columns.n_groups @ log_rising(self.strength, columns.totals)
        return float(transform + self._tilt + (c * np.log(c) - c - gammaln(c)))

    def parts(self) -> list[Nodes]:
        """Every kind is in one part. They are large, so they are not kept."""
        candidates = np.flatnonzero(self.columns.column_total >= _NARROW_FROM)
        modes, curvatures = self._modes(candidates)
        is_narrow = curvatures >= _NARROW_FROM
        narrow = candidates[is_narrow]
        parts: list[Nodes] = []
        if len(narrow) < len(self.columns):
            parts.append(self._wide(np.delete(np.arange(len(self.columns)), narrow)))
        if len(narrow):
            nodes = modes[is_narrow, None] + _NODES / np.sqrt(curvatures[is_narrow, None])
            parts.append(self._narrow(narrow, nodes))
        return parts

    def _modes(self, kinds: Array) -> tuple[Array, Array]:
        """The log rate at which each likelihood peaks, by Newton's method, and its curvature."""
        entries = self.columns.repeats[kinds].tocoo()
        count = self.columns.values[entries.col]
        log_rate = np.log(self.columns.column_total[kinds] / self.columns.total)
        for _ in range(30):
            alpha = self.strength * np.exp(log_rate[entries.row])
            tables = np.bincount(entries.row, entries.data * expected_tables(alpha, count))
            curvature = np.bincount(entries.row, entries.data * _curvature(alpha, count))
            step = (np.log(tables / self._tilt) - log_rate) * tables / curvature
            log_rate += np.clip(step, -3, 3)
            if (step**2 * curvature).max(initial=0) < 0.01:
                break
        return log_rate, curvature

    def _wide(self, kinds: Array) -> Wide:
        grid, repeats = self.density.grid, self.columns.repeats[kinds]
        used = np.unique(repeats.indices)
        by_value = log_rising(self.strength * np.exp(grid), self.columns.values[used, None])
        log_likelihood = repeats[:, used] @ by_value - self._tilt * np.exp(grid)
        return Wide(kinds, grid[None, :], *_scaled(log_likelihood))

    def _narrow(self, kinds: Array, nodes: Array) -> Narrow:
        repeats, rate = self.columns.repeats[kinds], np.exp(nodes)
        alpha = self.strength * np.repeat(rate, np.diff(repeats.indptr), axis=0)
        by_entry = log_rising(alpha, self.columns.values[repeats.indices, None])
        of_kinds = np.add.reduceat(repeats.data[:, None] * by_entry, repeats.indptr[:-1])
        return Narrow(kinds, nodes, *_scaled(of_kinds - self._tilt * rate), self.density.grid)


def _curvature(alpha: Array | float, n: Array) -> Array:
    """Σ (α / (α + k))² over k < n, to within 2%."""
    return np.asarray(1 + (n - 1) * (alpha / (alpha + 0.5)) * (alpha / (alpha + n - 0.5)))


def _scaled(log_likelihood: Array) -> tuple[Array, Array]:
    top = log_likelihood.max(axis=1)
    log_likelihood -= top[:, None]
    # Far above underflow, since arithmetic on the tiniest numbers is slow.
    np.maximum(log_likelihood, -200, out=log_likelihood)
    return np.exp(log_likelihood, out=log_likelihood), top
