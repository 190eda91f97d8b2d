"""A two-level Pitman-Yor model: groups share a base, and each discounts its own counts.

In the Chinese restaurant form (Teh 2006), a cell's x observations sit at t tables, its group's N
at T, and each table is one draw from the base b:

    p = (x - σ t + (θ + σ T) b) / (N + θ)

The base is smoothed by discounting the tables of each category in turn. Expected numbers of tables
stand in for Gibbs sampling, and the parameters maximise the leave-one-out score.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import scipy
from scipy.sparse import csr_array

from bayes_smooth.data.cells import CellCounts
from bayes_smooth.data.counts import Counts
from bayes_smooth.numerics.arrays import Array, spread
from bayes_smooth.numerics.special import expected_tables
from bayes_smooth.rivals.spectrum import NotApplicableError

NAME = "pooled-pitman-yor"

_ROUNDS = 4
_SCORED_CELLS = 10_000
_MOST_DISCOUNT = 0.95
_SEEN_FROM = 0.999  # tables


@dataclass(frozen=True, eq=False)
class PooledPitmanYor:
    """`tables` has one entry for each filled cell."""

    counts: Counts
    tables: Array
    concentration: float
    discount: float
    base_discount: float

    @classmethod
    def fit(cls, counts: Counts) -> Self:
        if np.count_nonzero(counts.totals) < 2:
            raise NotApplicableError("it needs two or more groups with observations")
        counts.require_listable(counts.d)
        typical_total = float(np.median(counts.totals[counts.totals > 0]))
        model = cls(counts, np.sqrt(counts.matrix.data), typical_total, 0.3, 0.5)
        for _ in range(_ROUNDS):
            model = model._with_best_parameters()._with_expected_tables()
        return model

    @cached_property
    def _cells(self) -> CellCounts:
        return CellCounts.filled(self.counts)

    @cached_property
    def _row(self) -> Array:
        return np.asarray(self.counts.matrix.tocoo().row)

    @cached_property
    def _by_group(self) -> Array:
        return self.counts.sum_by_group(self.tables)

    @cached_property
    def _by_column(self) -> Array:
        return np.bincount(self._cells.column, self.tables, self.counts.d)

    @cached_property
    def base(self) -> Array:
        tables = self._by_column
        n_seen = int(np.count_nonzero(tables))
        return _base(tables, tables.sum(), n_seen, self.counts.d, self.base_discount)

    @cached_property
    def _base_weight(self) -> Array:
        """θ + σ T for each group."""
        return np.asarray(self.concentration + self.discount * self._by_group)

    def probability(self, rows: Array, columns: Array) -> Array:
        cells, matrix = CellCounts.at(self.counts, rows, columns), self.counts.matrix
        tables = csr_array((self.tables, matrix.indices, matrix.indptr), matrix.shape)
        own = cells.count - self.discount * (tables[rows, columns] if len(rows) else 0)
        shared = self._base_weight[rows] * self.base[columns]
        return np.asarray((own + shared) / (cells.total + self.concentration))

    @property
    def unseen_mass(self) -> Array:
        unseen = np.maximum(1 - self.counts.sum_by_group(self.base[self._cells.column]), 0)
        return np.asarray(self._base_weight * unseen / (self.counts.totals + self.concentration))

    @property
    def parameters(self) -> dict[str, float]:
        names = "concentration", "discount", "base_discount"
        return {name: getattr(self, name) for name in names}

    @cached_property
    def _pull(self) -> Array:
        """The weight of a new table in each filled cell."""
        return np.asarray(self._base_weight[self._row] * self.base[self._cells.column])

    def _with_expected_tables(self) -> Self:
        """The k-th observation opens a table with the chance pull / (pull + k (1 - σ t / x))."""
        x = self._cells.count
        tables = expected_tables(self._pull / (1 - self.discount * self.tables / x), x)
        return replace(self, tables=np.clip(tables, 1, x))

    def _with_best_parameters(self) -> Self:
        at = spread(self._cells.count, _SCORED_CELLS)
        cells, tables, pull = self._cells[at], self.tables[at], self._pull[at]
        # What is left once the last observation has gone, and with it perhaps its table.
        x = cells.count - 1
        opened = np.where(x > 0, pull / (pull + np.maximum(x - self.discount * tables, 0.05)), 1)
        tables_left = np.clip(tables - opened, np.minimum(x, 1), x)
        lost = tables - tables_left
        of_group, of_column = (
            self._by_group[self._row[at]] - lost,
            self._by_column[cells.column] - lost,
        )
        n_seen = np.count_nonzero(self._by_column) - (of_column < _SEEN_FROM)
        of_all, share = self.tables.sum() - lost, cells.count / cells.count.sum()

        def loss(point: Array) -> float:
            concentration, discount = np.exp(point[0]), point[1]
            base = _base(of_column, of_all, n_seen, self.counts.d, point[2])
            weight = x - discount * tables_left + (concentration + discount * of_group) * base
            return float(-share @ np.log(weight / (cells.total - 1 + concentration)))

        start = [np.log(self.concentration), self.discount, self.base_discount]
        bounds = [(-5, np.log(cells.total.max()) + 10), (0, _MOST_DISCOUNT), (0, _MOST_DISCOUNT)]
        best = scipy.optimize.minimize(loss, start, bounds=bounds, options={"ftol": 1e-7}).x
        return replace(
            self,
            concentration=float(np.exp(best[0])),
            discount=float(best[1]),
            base_discount=float(best[2]),
        )


def _base(
    tables: Array, all_tables: Array | float, n_seen: Array | int, d: int, discount: float
) -> Array:
    """Each seen category gives up `discount` tables. The unseen share those, and one more."""
    n_unseen, freed = d - n_seen, 1 + discount * n_seen
    own = np.where(tables < _SEEN_FROM, freed / np.maximum(n_unseen, 1), tables - discount)
    return np.asarray(own / (all_tables + 1 - freed * (n_unseen == 0)))
