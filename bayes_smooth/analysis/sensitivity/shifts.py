"""How far the estimates of some groups lie apart under several priors."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np
import pandas as pd

from bayes_smooth.data.cells import CellCounts, kinds_in_group
from bayes_smooth.data.counts import Counts
from bayes_smooth.exact.paths import hellinger
from bayes_smooth.exact.solution import Solution
from bayes_smooth.numerics.arrays import Array

UNSEEN = "(all unseen)"
UNSEEN_COLUMN = -1

SMALLEST_MOVE = 0.001  # a tenth of a percentage point, however many sds that is
_MOVERS = 25
_NEGLIGIBLE = 1e-3
_MOVING_MASSES = 5
_BUDGET = 5_000_000  # pairs of a Monte Carlo draw and a kind of cell, over all the groups
_UNSEEN_DRAWS = 200


def smallest_move(counts: Counts) -> float:
    """Of two outcomes the rarer is the subject, so no move of it is too small to count."""
    return 0.0 if counts.d == 2 else SMALLEST_MOVE


@dataclass(frozen=True, eq=False)
class _Group:
    """Its kinds of cell, how many there are of each, and their means and sds; prior × kind."""

    row: int
    kinds: CellCounts
    size: Array
    means: Array
    sds: Array


@dataclass(frozen=True, eq=False)
class Shifts:
    counts: Counts
    solutions: Mapping[str, Solution]
    rows: Array
    rejected: tuple[str, ...]

    @cached_property
    def _is_judged(self) -> Array:
        return np.array([name not in self.rejected for name in self.solutions])

    def _urgency(self, means: Array, sds: Array) -> Array:
        """The order of cells: by their shift among the judged priors, then among all.

        A move that is too small to matter counts for less. It is in single precision, so that
        rounding does not reorder equal shifts.
        """
        judged = means[self._is_judged]
        shift = _shift(judged, sds[self._is_judged])
        matters = np.where(np.ptp(judged, axis=0) >= smallest_move(self.counts), 1, _NEGLIGIBLE)
        tie_break = _NEGLIGIBLE**2 * _shift(means, sds) if self.rejected else 0
        return np.asarray(shift * matters + tie_break, dtype=np.float32)

    @cached_property
    def _groups(self) -> list[_Group]:
        keys = [solution.column_key for solution in self.solutions.values()]
        groups = []
        for row in self.rows:
            kinds, size = kinds_in_group(self.counts, row, keys)
            budget = _BUDGET // len(self.rows)
            moments = np.array([each.moments(kinds, budget) for each in self.solutions.values()])
            groups.append(_Group(row, kinds, size, means=moments[:, 0], sds=moments[:, 1]))
        return groups

    def movers(self) -> pd.DataFrame:
        """The estimates that move most. Some are always single cells, and a few unseen masses."""
        cells = pd.concat([self._cell_movers(group) for group in self._groups])
        if (masses := self._unseen_movers()) is not None:
            cells = pd.concat([cells, _most_urgent(masses, _MOVING_MASSES)])
        table = _most_urgent(cells, _MOVERS).drop(columns="urgency").reset_index(drop=True)
        rows, columns = table["row"].to_numpy(), table["column"].to_numpy()
        labels = pd.DataFrame(self.counts.cell_labels(rows, np.maximum(columns, 0)))
        labels["category"] = labels["category"].astype(str).where(columns != UNSEEN_COLUMN, UNSEEN)
        return labels.join(table)

    def _cell_movers(self, group: _Group) -> pd.DataFrame:
        # Of two mirror images, the rarer category shows the change better.
        top = np.lexsort((group.kinds.count, -self._urgency(group.means, group.sds)))[:_MOVERS]
        kinds = group.kinds[top]
        places = {"row": group.row, "column": kinds.column, "count": kinds.count}
        alike = {"alike": group.size[top].astype(np.int64)}
        return pd.DataFrame(places | alike | self._figures(group.means[:, top], group.sds[:, top]))

    def _unseen_movers(self) -> pd.DataFrame | None:
        n_filled = np.diff(self.counts.matrix.indptr)[self.rows]
        rows = self.rows[(n_filled > 0) & (n_filled < self.counts.d - 1)]
        if not len(rows):
            return None
        groups = self.counts.take(rows)
        marginals = [
            solution.unseen_marginal(groups, _UNSEEN_DRAWS) for solution in self.solutions.values()
        ]
        moments = np.array([marginal.moments() for marginal in marginals])
        means, sds = moments[:, 0], moments[:, 1]
        places = {"row": rows, "column": UNSEEN_COLUMN, "count": 0, "alike": 1}
        return pd.DataFrame(places | self._figures(means, sds))

    def _figures(self, means: Array, sds: Array) -> dict[str, Array]:
        names = [f"mean: {name}" for name in self.solutions]
        shift = _shift(means[self._is_judged], sds[self._is_judged])
        figures = {"shift": shift, "urgency": self._urgency(means, sds)}
        return dict(zip(names, means, strict=True)) | figures

    def distances(self) -> pd.DataFrame:
        names = list(self.solutions)
        typical = [solution.typical for solution in self.solutions.values()]
        table = []
        for i, j in combinations(range(len(names)), 2):
            moved = [group.size @ np.abs(group.means[i] - group.means[j]) for group in self._groups]
            apart = [
                hellinger(
                    typical[i].of_group(group.row),
                    typical[j].of_group(group.row),
                    group.kinds,
                    group.size,
                )
                for group in self._groups
            ]
            table.append([names[i], names[j], max(moved) / 2, max(apart)])
        return pd.DataFrame(table, columns=["prior", "other", "total_variation", "hellinger"])


def _shift(means: Array, sds: Array) -> Array:
    """The range of the priors' means, in their average posterior sd."""
    sd = sds.mean(axis=0)
    return np.asarray(np.where(sd > 0, np.ptp(means, axis=0), 0) / np.maximum(sd, 1e-300))


def _most_urgent(table: pd.DataFrame, most: int) -> pd.DataFrame:
    return table.sort_values("urgency", ascending=False, kind="stable").head(most)
