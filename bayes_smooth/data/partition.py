"""Cut a few groups of a table of any size into a few parts: single cells, and merged ones.

Merging cells adds their counts and their pseudocounts and leaves a Dirichlet, so a whole group can
be sampled at the cost of its parts. The cut depends on the counts alone.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from bayes_smooth.data.cells import CellCounts, first_empty
from bayes_smooth.data.counts import Counts
from bayes_smooth.numerics.arrays import Array, spread
from bayes_smooth.numerics.sums import sum_of_others
from bayes_smooth.support.words import counted

_SINGLE_CELLS = 48
_FEWEST_GROUPS, _MOST_GROUPS = 6, 24


@dataclass(frozen=True, eq=False)
class Part:
    """Some cells of one group. `columns` is None for the empty cells that no other part holds."""

    row: int
    columns: Array | None
    first_column: int
    size: int
    count: int
    label: str
    is_single: bool


@dataclass(frozen=True, eq=False)
class Partition:
    """Every possible cell of a chosen group lies in exactly one part."""

    counts: Counts
    parts: list[Part]

    @classmethod
    def of(cls, counts: Counts, wanted: Mapping[int, Array] | None = None, scale: int = 1) -> Self:
        """Groups from the smallest to the largest, and in each, cells that span its counts.

        The `wanted` columns of each row are single too. `scale` multiplies the usual size.
        """
        n_cells, wanted = scale * _SINGLE_CELLS, wanted or {}
        n_groups = int(np.clip(n_cells // counts.d, scale * _FEWEST_GROUPS, scale * _MOST_GROUPS))
        varying = np.arange(counts.n_groups)
        if counts.impossible is not None:
            varying = np.flatnonzero(counts.possible.sum(axis=1) > 1)
        spanning = varying[spread(counts.totals[varying], n_groups)].tolist()
        parts = []
        for row in sorted({*spanning, *np.intersect1d(list(wanted), varying).astype(int).tolist()}):
            own = wanted.get(row, np.zeros(0, dtype=np.int64))
            parts += _cut_group(counts, row, n_cells // len(spanning), own)
        return cls(counts, parts)

    def __len__(self) -> int:
        return len(self.parts)

    @cached_property
    def row(self) -> Array:
        return np.array([part.row for part in self.parts])

    @cached_property
    def count(self) -> Array:
        return np.array([part.count for part in self.parts])

    @cached_property
    def is_single(self) -> Array:
        return np.array([part.is_single for part in self.parts])

    @cached_property
    def leading_columns(self) -> Array:
        """The first column of each part."""
        return np.array([part.first_column for part in self.parts])

    @cached_property
    def single_cells(self) -> CellCounts:
        cells = CellCounts(self.count, self.counts.totals[self.row], self.leading_columns, self.row)
        return cells[self.is_single]

    def columns_of(self, part: Part) -> Array:
        if part.columns is not None:
            return part.columns
        is_left = self.counts.possible[part.row].copy()
        for other in self.parts:
            if other.row == part.row and other.columns is not None:
                is_left[other.columns] = False
        return np.flatnonzero(is_left)

    def add_up(self, by_column: Array | None) -> Array:
        """Values along the last axis, summed over each part. None stands for all ones."""
        if by_column is None:
            return np.array([part.size for part in self.parts], dtype=float)
        sums = [by_column[..., self.columns_of(part)].sum(axis=-1) for part in self.parts]
        return np.stack(sums, axis=-1)

    def of_others(self, by_part: Array, add: np.ufunc = np.add) -> Array:
        """For each part, the sum over the other parts of its group."""
        others = np.empty_like(by_part)
        for row in np.unique(self.row):
            others[..., self.row == row] = sum_of_others(by_part[..., self.row == row], add)
        return others

    def __str__(self) -> str:
        text = counted(int(self.is_single.sum()), "single cell")
        if merged := [part for part in self.parts if not part.is_single]:
            rest = counted(sum(part.size for part in merged), "cell")
            text += f", and the other {rest} merged into {counted(len(merged), 'block')}"
        if self.counts.groups is not None:
            n_rows, n_groups = len(np.unique(self.row)), self.counts.n_groups
            which = "all" if n_rows == n_groups else f"{n_rows} (smallest to largest) of"
            text += f", from {which} {counted(n_groups, 'group')}"
        return text


def _cut_group(counts: Counts, row: int, most: int, wanted: Array) -> list[Part]:
    group = counts.matrix[[row]]

    def single(column: int, count: int) -> Part:
        columns = np.array([column])
        return Part(row, columns, column, 1, count, str(counts.labels(columns)[0]), is_single=True)

    barred = np.flatnonzero([] if counts.impossible is None else counts.impossible[row])
    if counts.d <= most:
        cells = enumerate(group.toarray()[0])
        return [single(column, count) for column, count in cells if column not in barred]
    wanted = np.setdiff1d(wanted, barred)
    singles, merged = [single(column, group[0, column]) for column in wanted.tolist()], []
    aside = np.append(wanted, barred)
    taken = np.union1d(group.indices, aside) if len(aside) else group.indices
    if n_empty := counts.d - len(taken):
        column = first_empty(taken)
        singles.append(single(column, 0))
    if n_empty > 1:
        label = f"({n_empty - 1:,} more with count 0)"
        following = first_empty(np.insert(taken, column, column))
        merged.append(Part(row, None, following, n_empty - 1, 0, label, is_single=False))
    is_left = ~np.isin(group.indices, wanted)
    n_bands = max(most - bool(n_empty), 1)
    for columns, values in _bands(group.indices[is_left], group.data[is_left], n_bands):
        singles.append(single(columns[0], values[0]))
        if len(columns) > 1:
            low, high = values[1], values[-1]
            extent = f"{low}" if low == high else f"{low} to {high}"
            label = f"({len(columns) - 1:,} more with count {extent})"
            size, count = len(columns) - 1, values[1:].sum()
            merged.append(Part(row, columns[1:], columns[1], size, count, label, is_single=False))
    return singles + merged


def _bands(columns: Array, values: Array, most: int) -> list[tuple[Array, Array]]:
    """The filled cells' columns and counts, by ascending count, in up to `most` bands."""
    if not len(values):
        return []
    order = np.argsort(values, kind="stable")
    values, columns = values[order], columns[order]
    _, starts = np.unique(values, return_index=True)
    cuts = starts[spread(starts, most)][1:]
    return list(zip(np.split(columns, cuts), np.split(values, cuts), strict=True))
