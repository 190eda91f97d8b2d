"""Pick cells out of a table without making it dense."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from bayes_smooth.data.counts import Counts
from bayes_smooth.data.tally import Tally
from bayes_smooth.numerics.arrays import Array, distinct

_DENSE_FROM = 0.1  # the share of all cells past which a dense copy is the quicker lookup


@dataclass(frozen=True, eq=False)
class CellCounts:
    """For some cells, all that their posteriors depend on: x, their group's N, and their column.

    `row` is known unless the cells stand for those of many groups.
    """

    count: Array
    total: Array
    column: Array
    row: Array | None = None

    @property
    def rows(self) -> Array:
        assert self.row is not None
        return self.row

    @classmethod
    def at(cls, counts: Counts, rows: Array, columns: Array) -> Self:
        if not len(rows):
            values = np.zeros(0, dtype=np.int64)
        elif len(rows) > _DENSE_FROM * counts.n_groups * counts.d:
            values = counts.dense()[rows, columns]
        else:
            values = counts.matrix[rows, columns]
        return cls(values, counts.totals[rows], columns, rows)

    @classmethod
    def filled(cls, counts: Counts) -> Self:
        """Every cell with a count, group by group."""
        matrix = counts.matrix
        rows = np.repeat(np.arange(counts.n_groups, dtype=np.int32), np.diff(matrix.indptr))
        return cls(matrix.data, counts.totals[rows], matrix.indices, rows)

    @classmethod
    def every(cls, counts: Counts) -> Self:
        """Every cell, group by group."""
        dense = counts.dense()
        totals, columns = np.broadcast_arrays(counts.totals[:, None], np.arange(counts.d))
        rows = np.repeat(np.arange(counts.n_groups, dtype=np.int32), counts.d)
        return cls(dense.ravel(), totals.ravel(), columns.ravel(), rows)

    @classmethod
    def of(cls, tally: Tally) -> Self:
        """One cell for each entry of a tally by total."""
        return cls(tally.count, tally.total, tally.column)

    @property
    def raw(self) -> Array:
        """x / N, which is NaN in a group with no observations."""
        return np.asarray(self.count / np.where(self.total > 0, self.total, np.nan))

    def __len__(self) -> int:
        return len(self.count)

    def __getitem__(self, where: slice | Array) -> Self:
        row = None if self.row is None else self.row[where]
        return type(self)(self.count[where], self.total[where], self.column[where], row)


def first_empty(filled: Array) -> int:
    """The first column that is not among these sorted ones."""
    return int(np.count_nonzero(filled == np.arange(len(filled))))


def leading_columns(counts: Counts, row: int, most: int) -> Array:
    """The columns of a group's largest counts, then that of one empty cell if it has any."""
    if counts.d <= most:
        return np.arange(counts.d)
    group = counts.matrix[[row]]
    empty = [first_empty(group.indices)] if group.nnz < counts.d else []
    largest = group.indices[np.argsort(-group.data, kind="stable")[: most - len(empty)]]
    return np.append(largest, empty).astype(np.int64)


def kinds_in_group(
    counts: Counts, row: int, column_keys: Iterable[Array | None] = ()
) -> tuple[CellCounts, Array]:
    """One cell of each kind in a group, and how many there are of it.

    Cells are of a kind if they share their count and every key. A key has one value a column, or
    is None where all columns are alike.
    """
    (count,), column, size = kinds_in_groups(counts, np.array([row]), column_keys)
    rows = np.full(len(count), row)
    return CellCounts(count, counts.totals[rows], column, rows), size


def kinds_in_groups(
    counts: Counts, rows: Array, column_keys: Iterable[Array | None] = ()
) -> tuple[Array, Array, Array]:
    """For columns that are alike in all these groups: group × kind counts, a column, how many."""
    groups = counts.matrix[rows]
    keys = [key for key in column_keys if key is not None]
    columns = np.arange(counts.d) if keys else np.unique(groups.indices).astype(np.int64)
    counts.require_listable(len(rows) * len(columns))
    parts = groups.data, np.searchsorted(columns, groups.indices), groups.indptr
    dense = csr_array(parts, (len(rows), len(columns))).toarray()
    positions, codes = distinct(*dense, *keys)
    count, column, size = dense[:, positions], columns[positions], np.bincount(codes)
    if len(columns) < counts.d:
        count = np.column_stack([count, np.zeros(len(rows), dtype=count.dtype)])
        column = np.append(column, first_empty(columns))
        size = np.append(size, counts.d - len(columns))
    return count, column, size
