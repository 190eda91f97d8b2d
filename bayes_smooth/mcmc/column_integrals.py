"""The sampled route's own way to integrate out each category's rate, from the raw counts.

Given a nominal strength A, a column's likelihood at the rate r is Π (A r)_x × exp(-tilt × r), and
for one vector it is Poisson(x | N r). This is the model that `exact/rates` describes, but none of
its code, so that a fault in either shows in `verify`. It searches where that one calculates.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.sparse import csr_array
from scipy.special import gammaln

from bayes_smooth.data.counts import Counts
from bayes_smooth.numerics.arrays import Array
from bayes_smooth.numerics.special import expected_tables, log_rising
from bayes_smooth.priors.rate_density import STEP

_DEPTH = 16.0  # nats below its top at which a likelihood is taken to end
_NARROW_UP_TO = 22  # half steps of the grid
_MOST_ZOOMS = 12


@dataclass(frozen=True, eq=False)
class Columns:
    """`repeats[k, v]` cells hold `values[v]` in a column of the kind k; `kind` is each column's."""

    kind: Array
    values: Array
    repeats: csr_array
    totals: Array

    @classmethod
    def of(cls, counts: Counts) -> Self:
        table = counts.matrix.tocoo()
        values, value = np.unique(table.data, return_inverse=True)
        by_column = csr_array((np.ones(table.nnz), (table.col, value)), (counts.d, len(values)))
        fingerprint = by_column @ np.random.default_rng(0).random(len(values))
        _, example, kind = np.unique(fingerprint, return_index=True, return_inverse=True)
        return cls(kind, values, by_column[example], table.sum(axis=1))

    @cached_property
    def size(self) -> Array:
        return np.bincount(self.kind)


@dataclass(frozen=True, eq=False)
class Likelihoods:
    """Kind × node, over exp(`log_top`). `log_rate` has one row if the kinds share their nodes."""

    kinds: Array
    log_rate: Array
    values: Array
    log_top: Array
    grid: Array

    @classmethod
    def of(cls, kinds: Array, log_rate: Array, logs: Array, grid: Array) -> Self:
        top = logs.max(axis=1)
        return cls(kinds, log_rate, np.exp(np.maximum(logs - top[:, None], -200)), top, grid)

    @cached_property
    def shares(self) -> csr_array:
        """Node × point of the grid: how much of each point's weight lies around each node."""
        spacing = np.diff(self.log_rate[:, :2]) / STEP
        width = np.broadcast_to(spacing, self.log_rate.shape).ravel()
        if self.log_rate[0, 0] == self.grid[0]:  # Simpson's rule, as the density has kinks
            width = width * np.resize([2 / 3, 4 / 3], len(width))
        position = np.clip((self.log_rate.ravel() - self.grid[0]) / STEP, 0, len(self.grid) - 1.001)
        below, fraction = position.astype(np.int32), position % 1
        # The lowest point stands for the whole tail below the grid.
        to_below = np.where(below == 0, position == 0, width * (1 - fraction))
        entries = np.column_stack([to_below, width * fraction]).ravel()
        points = np.column_stack([below, below + 1]).ravel()
        starts = 2 * np.arange(len(below) + 1)
        return csr_array((entries, points, starts), (len(below), len(self.grid)))

    def on_grid(self, power: int = 0) -> Array | csr_array:
        """Kind × point; times the density's weights, it gives ∫ g × likelihood × rate^power."""
        values = self.values * np.exp(power * self.log_rate)
        if len(self.log_rate) == 1:
            return np.asarray(values @ self.shares)
        starts = values.shape[1] * np.arange(len(values) + 1)
        return csr_array((values.ravel(), np.arange(values.size), starts)) @ self.shares

    def draw(self, row: int, weights: Array, left_slopes: Array, rng: np.random.Generator) -> Array:
        """One log rate of one of the kinds, from prior times likelihood, for each density."""
        n_nodes, own = self.values.shape[1], row % len(self.log_rate)
        prior = self.shares[own * n_nodes : (own + 1) * n_nodes] @ weights.T
        below = np.cumsum(prior * self.values[row, :, None], axis=0)
        node = (below < below[-1] * rng.random(len(weights))).sum(axis=0)
        nodes = self.log_rate[own]
        log_rate = nodes[node] + (nodes[1] - nodes[0]) * rng.uniform(-0.5, 0.5, len(node))
        in_tail = nodes[node] == self.grid[0]
        return np.asarray(log_rate - in_tail * rng.standard_exponential(len(node)) / left_slopes)


@dataclass(frozen=True, eq=False)
class Level:
    """The columns at one nominal strength, which is None for one vector."""

    columns: Columns
    grid: Array
    strength: float | None

    def _tables(self, factor: float = 1.0) -> float:
        """The number of observations expected to come fresh from the base."""
        if self.strength is None:
            return float(self.columns.totals.sum())
        return float(expected_tables(factor * self.strength, self.columns.totals).sum())

    @cached_property
    def tilt(self) -> float:
        return self._tables()

    @cached_property
    def precision(self) -> float:
        """That of the log of the sum of the rates."""
        return self.tilt - (self._tables(np.exp(0.001)) - self._tables(np.exp(-0.001))) / 0.002

    @property
    def log_factor(self) -> float:
        """What ties the columns together, as a density in the log of the strength."""
        if self.strength is None:
            return 0.0
        c, of_totals = self.precision, -log_rising(self.strength, self.columns.totals).sum()
        return float(of_totals + self.tilt + c * np.log(c) - c - gammaln(c))

    def _of_cells(self, count: Array, log_rate: Array) -> Array:
        if self.strength is None:
            return np.asarray(count[:, None] * log_rate)
        return log_rising(self.strength * np.exp(log_rate), count[:, None])

    def likelihoods(self, kinds: Array, n_narrow_nodes: int = 20) -> list[Likelihoods]:
        """Those that are wide on half steps of the grid, and the narrow ones on their own nodes."""
        nodes = np.linspace(self.grid[0], self.grid[-1], 2 * len(self.grid) - 1)[None]
        repeats = self.columns.repeats[kinds]
        used = np.unique(repeats.indices)
        logs = repeats[:, used] @ self._of_cells(self.columns.values[used], nodes)
        logs -= self.tilt * np.exp(nodes)
        ends, n_inside = _extent(nodes, logs)
        is_narrow = n_inside <= _NARROW_UP_TO
        parts = []
        if not is_narrow.all():
            parts.append(Likelihoods.of(kinds[~is_narrow], nodes, logs[~is_narrow], self.grid))
        if is_narrow.any():
            parts.append(self._zoomed(kinds[is_narrow], ends[:, is_narrow], n_narrow_nodes))
        return parts

    def _zoomed(self, kinds: Array, ends: Array, n_nodes: int) -> Likelihoods:
        """Close in on each likelihood until it covers more than half of its nodes."""
        nodes, logs = np.empty((2, len(kinds), n_nodes))
        rows = np.arange(len(kinds))
        for _ in range(_MOST_ZOOMS):
            nodes[rows] = np.linspace(ends[0], ends[1], n_nodes, axis=1)
            repeats = self.columns.repeats[kinds[rows]]
            at = np.repeat(nodes[rows], np.diff(repeats.indptr), axis=0)
            terms = repeats.data[:, None] * self._of_cells(self.columns.values[repeats.indices], at)
            logs[rows] = np.add.reduceat(terms, repeats.indptr[:-1])
            logs[rows] -= self.tilt * np.exp(nodes[rows])
            ends, n_inside = _extent(nodes[rows], logs[rows])
            is_coarse = n_inside <= n_nodes / 2
            rows, ends = rows[is_coarse], ends[:, is_coarse]
            if not len(rows):
                break
        return Likelihoods.of(kinds, nodes, logs, self.grid)


def _extent(nodes: Array, logs: Array) -> tuple[Array, Array]:
    """The nodes just outside each likelihood, 2 × kinds, and the number of nodes inside."""
    is_inside = logs > logs.max(axis=1, keepdims=True) - _DEPTH
    first, n_inside = is_inside.argmax(axis=1), is_inside.sum(axis=1)
    spacing = nodes[:, 1] - nodes[:, 0]
    return nodes[:, 0] + spacing * np.array([first - 1, first + n_inside]), n_inside
