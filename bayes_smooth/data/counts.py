"""Validated, labelled counts: groups in rows, categories in columns."""

import html
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse import csr_array

from bayes_smooth.data.tally import Tally
from bayes_smooth.data.validation import checked_table
from bayes_smooth.numerics.arrays import Array, distinct, frozen
from bayes_smooth.support.errors import (
    MAX_CATEGORIES,
    MAX_OUTPUT_CELLS,
    InputError,
    require_size,
    require_whole,
)
from bayes_smooth.support.words import counted, quoted

_BLOCK_CELLS = 1_000_000
_SHOWN_ROWS, _SHOWN_COLUMNS = 10, 12
_MAX_GATHERED_CELLS = 5 * 10**8


@dataclass(frozen=True, eq=False, repr=False)
class Counts:
    """Whole, non-negative counts. Make them with `read_counts` or `as_counts`.

    Attributes
    ----------
    table
        A sparse groups × d array, or a Dask array that is read block by block.
    named
        Labels of the first columns. Any further columns are categories declared by number.
    groups
        Labels of the rows; None for a single vector.
    notes
        What the reader dropped, added up or assumed.
    is_ordered
        False if the categories merely stand in the order in which rows first showed them.
    replicates
        The rows that were added up into these groups, if any were. Their `groups` repeat.
    impossible
        Group × category, true where the user has ruled a cell out; None if there is none.
    source
        The file that they were read from, which a report of them never replaces.
    """

    table: Any
    named: pd.Index
    groups: pd.Index | None = None
    notes: tuple[str, ...] = field(default=())
    is_ordered: bool = True
    replicates: "Counts | None" = None
    impossible: Array | None = None
    source: Path | None = None

    def __post_init__(self) -> None:
        if sparse.issparse(self.table):
            frozen(self.table.data)

    @property
    def d(self) -> int:
        """The number of categories, seen or not."""
        return int(self.table.shape[1])

    @property
    def n_groups(self) -> int:
        return int(self.table.shape[0])

    @cached_property
    def totals(self) -> Array:
        """The number of observations in each group."""
        return np.concatenate(self.map_blocks(_row_totals))

    @property
    def total(self) -> int:
        """N, the number of observations in all groups."""
        return int(self.totals.sum())

    @cached_property
    def matrix(self) -> csr_array:
        """The whole table in memory, sparse."""
        if sparse.issparse(self.table):
            return self.table
        advice = "Only tune and compare work on a table that stays on the cluster."
        require_size(int(self.tally().n_cells.sum()), _MAX_GATHERED_CELLS, "The table", advice)
        return sparse.vstack(self.map_blocks(csr_array), format="csr")

    @cached_property
    def categories(self) -> pd.Index:
        """All d labels."""
        if len(self.named) == self.d:
            return self.named
        self.require_listable(self.d)
        return self.labels(np.arange(self.d))

    @cached_property
    def column_totals(self) -> Array:
        self.require_listable(self.d)
        tally = self.tally(by_column=True)
        return np.bincount(tally.column, tally.observations, self.d).astype(np.int64)

    @property
    def possible(self) -> Array:
        """Group × category."""
        if self.impossible is None:
            return np.broadcast_to(True, self.table.shape)
        return ~self.impossible

    @cached_property
    def patterns(self) -> tuple[Array, Array]:
        """The distinct rows of `possible`, and which of them each group has."""
        rows, pattern = distinct(*np.packbits(self.possible, axis=1).T)
        return self.possible[rows], pattern

    def possible_mass(self, relative: Array | None) -> Array:
        """For each group, the sum of some values over its possible cells; None for all ones."""
        patterns, pattern = self.patterns
        return np.asarray(patterns @ (np.ones(self.d) if relative is None else relative))[pattern]

    def require_all_possible(self, purpose: str) -> "Counts":
        if self.impossible is not None:
            raise InputError(f"{purpose} needs a table in which no cell is declared impossible")
        return self

    def labels(self, columns: Array) -> pd.Index:
        """Labels of some columns; those declared by number are "(unseen 1)" and so on."""
        unnamed = columns >= len(self.named)
        if not unnamed.any():
            return self.named[columns]
        labels = np.empty(len(columns), dtype=object)
        labels[~unnamed] = self.named[columns[~unnamed]].astype(str)
        labels[unnamed] = [f"(unseen {k})" for k in columns[unnamed] - len(self.named) + 1]
        return pd.Index(labels)

    def cell_labels(self, rows: Array, columns: Array) -> dict[str, pd.Index]:
        """The `group` and `category` columns of a table about these cells."""
        group = {} if self.groups is None else {"group": self.groups[rows]}
        return group | {"category": self.labels(columns)}

    @property
    def dims(self) -> tuple[str, ...]:
        return ("category",) if self.groups is None else ("group", "category")

    @property
    def coords(self) -> dict[str, pd.Index]:
        group = {} if self.groups is None else {"group": self.groups}
        return group | {"category": self.categories}

    def require_listable(self, cells: int) -> None:
        what = "Output with an entry for every category"
        advice = "Ask for one row a group, or for the seen cells, instead."
        require_size(cells, MAX_OUTPUT_CELLS, what, advice, options=["summary", "seen"])

    def dense(self) -> Array:
        """The groups × d table with its zeros."""
        self.require_listable(self.n_groups * self.d)
        return np.asarray(self.matrix.toarray())

    def all_cells(self) -> tuple[Array, Array]:
        """The row and column of every cell, group by group."""
        self.require_listable(self.n_groups * self.d)
        return np.divmod(np.arange(self.n_groups * self.d), self.d)

    def sum_by_group(self, values: Array) -> Array:
        """Add up values that are given for each filled cell."""
        matrix = self.matrix
        return np.asarray(csr_array((values, matrix.indices, matrix.indptr), matrix.shape).sum(1))

    @cached_property
    def median_row(self) -> int:
        """The position of a group of median size."""
        return int(np.argsort(self.totals, kind="stable")[self.n_groups // 2])

    def on_dims(self, by_group: Array) -> Array:
        """Values with one row a group, laid out on `dims`: a single vector has no group axis."""
        return np.asarray(by_group[0]) if self.groups is None else by_group

    def map_blocks[T](self, function: Callable[[csr_array], T]) -> list[T]:
        """Apply a function to consecutive blocks of whole groups, on the cluster for Dask."""
        if not sparse.issparse(self.table):
            from dask.delayed import delayed

            blocks = self.table.to_delayed().ravel()
            starts = np.cumsum([0, *self.table.chunks[0][:-1]])
            apply = delayed(_apply_checked)
            jobs = [apply(function, *pair) for pair in zip(blocks, starts, strict=True)]
            return list(delayed(jobs).compute())
        if self.table.nnz <= _BLOCK_CELLS or self.n_groups == 1:
            return [function(self.table)]
        cuts = np.searchsorted(self.table.indptr, np.arange(0, self.table.nnz, _BLOCK_CELLS))
        edges = np.unique(np.append(cuts, self.n_groups))
        return [function(self.table[start:stop]) for start, stop in pairwise(edges)]

    @cached_property
    def _tallies(self) -> dict[tuple[bool, bool], Tally]:
        return {}

    def tally(self, *, by_column: bool = False, by_total: bool = False) -> Tally:
        """The reduced counts, computed once."""
        key = by_column, by_total or not by_column
        if key not in self._tallies:
            reduce = partial(Tally.of, by_column=key[0], by_total=key[1])
            self._tallies[key] = Tally.join(self.map_blocks(reduce))
        return self._tallies[key]

    def take(self, rows: Array) -> "Counts":
        """The groups at these positions."""
        if self.groups is None:
            return self
        impossible = None if self.impossible is None else self.impossible[rows]
        table, groups = self.table[rows], self.groups[rows]
        return Counts(table, self.named, groups, is_ordered=self.is_ordered, impossible=impossible)

    def rows_of(self, part: "Counts") -> Array:
        """Where the groups of some counts that were taken from these stand."""
        if part is self or self.groups is None:
            return np.arange(part.n_groups)
        return np.asarray(self.groups.get_indexer(part.groups))

    def as_new_group(self) -> "Counts":
        """One group of the same categories, with no observations."""
        table = csr_array((1, self.d), dtype=np.int64)
        return Counts(table, self.named, is_ordered=self.is_ordered, impossible=self._nowhere)

    @property
    def is_numbered(self) -> bool:
        """Whether the categories have no labels but their positions."""
        return isinstance(self.named, pd.RangeIndex) and self.named.start == 0

    def merged(self) -> "Counts":
        """All groups added up into one vector."""
        table = csr_array(self.column_totals[None, :])
        return Counts(table, self.named, is_ordered=self.is_ordered, impossible=self._nowhere)

    @property
    def _nowhere(self) -> Array | None:
        """The categories that are impossible in every group, as one row."""
        if self.impossible is None or not self.impossible.all(axis=0).any():
            return None
        return np.asarray(self.impossible.all(axis=0, keepdims=True))

    def added_up(self) -> "Counts":
        """One group for each distinct label of a group, with the rows kept as its replicates."""
        assert self.groups is not None
        if self.groups.is_unique:
            return self
        rows, groups = pd.factorize(self.groups)
        members = csr_array((np.ones(len(rows), dtype=np.int64), (rows, np.arange(len(rows)))))
        table = checked_table(members @ self.matrix, lambda row, _: repr(groups[row]))
        return replace(self, table=table, groups=groups, replicates=replace(self, notes=()))

    def with_categories(self, categories: int | Iterable[Hashable]) -> "Counts":
        """Declare unseen categories: by every label, in the order wanted, or by the number d."""
        if not isinstance(categories, int | float | np.integer):
            categories = label_index(categories).unique()
        counts = self._declaring(categories)
        if self.replicates is None:
            return counts
        return replace(counts, replicates=self.replicates._declaring(categories))

    def _declaring(self, categories: int | pd.Index) -> "Counts":
        old = self.require_all_possible("declaring categories").matrix
        if not isinstance(categories, pd.Index):
            d = require_whole(categories, "the number of categories", 2, MAX_CATEGORIES)
            if d < len(self.named):
                raise InputError(f"{d:,} categories are declared, but the counts name {self.d:,}")
            return replace(
                self, table=csr_array((old.data, old.indices, old.indptr), (self.n_groups, d))
            )
        columns = positions(categories, self.named, "the declared categories lack")
        parts = old.data, columns[old.indices], old.indptr
        table = csr_array(parts, (self.n_groups, len(categories))).sorted_indices()
        return replace(self, table=table, named=categories, is_ordered=True)

    def __repr__(self) -> str:
        groups, d = counted(self.n_groups, "group"), counted(self.d, "category", "categories")
        if self.impossible is not None:
            d += f" ({counted(int(self.impossible.sum()), 'impossible cell')})"
        return f"{groups}, {d}, N = {self.total:,}"

    def _repr_html_(self) -> str:
        """For a notebook: the size, the first rows and columns, and the reader's notes."""
        n_rows, n_columns = min(self.n_groups, _SHOWN_ROWS), min(self.d, _SHOWN_COLUMNS)
        is_cut = (n_rows, n_columns) != (self.n_groups, self.d)
        heading = f"<p>{self!r}{'. The first of them:' if is_cut else ''}</p>"
        notes = "".join(f"<p>Note: {html.escape(note)}.</p>" for note in self.notes)
        if not sparse.issparse(self.table):
            return f"<p>{self!r}</p>"
        corner = self.table[:n_rows][:, :n_columns].toarray()
        index = ["count"] if self.groups is None else self.groups[:n_rows]
        table = pd.DataFrame(corner, index, self.labels(np.arange(n_columns)))
        return f"{heading}{table.to_html()}{notes}"


def label_index(labels: Any) -> pd.Index:
    """Whole numbers stay as they are; any other label becomes text, a tuple its joined parts."""
    index = labels if isinstance(labels, pd.Index) else pd.Index(list(labels), tupleize_cols=False)
    if isinstance(index.dtype, np.dtype) and index.dtype.kind == "i":
        return index
    if index.dtype == object:
        index = pd.Index([" ".join(map(str, k)) if isinstance(k, tuple) else k for k in index])
    return index.astype(str).fillna("nan")


def positions(known: pd.Index | None, labels: Any, complaint: str) -> Array:
    """Where each label stands among the known ones. `complaint` introduces any that do not."""
    wanted = pd.Index(labels).astype(str)
    found = pd.Index([] if known is None else known).astype(str).get_indexer(wanted)
    if (found < 0).any():
        raise InputError(f"{complaint} {quoted(wanted[found < 0].unique())}")
    return np.asarray(found)


def _row_totals(block: csr_array) -> Array:
    return np.asarray(block.sum(axis=1))


def _apply_checked[T](function: Callable[[csr_array], T], block: Any, first_row: int) -> T:
    return function(checked_table(block, lambda i, j: f"row {first_row + i}, column {j}"))
