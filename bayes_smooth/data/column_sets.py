"""Sets of categories, which may be "all but these", so that d can be huge."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from bayes_smooth.data.counts import Counts
from bayes_smooth.numerics.arrays import Array


@dataclass(frozen=True)
class ColumnSet:
    """The `listed` columns of d or, if `is_rest`, all the others."""

    d: int
    listed: frozenset[int]
    is_rest: bool = False

    @classmethod
    def filled(cls, counts: Counts, row: int) -> Self:
        """The categories that a group has observations of."""
        return cls(counts.d, frozenset(counts.matrix[[row]].indices.tolist()))

    @cached_property
    def columns(self) -> Array:
        """The listed ones, ascending."""
        return np.array(sorted(self.listed), dtype=np.int64)

    def __len__(self) -> int:
        return self.d - len(self.listed) if self.is_rest else len(self.listed)

    def __invert__(self) -> Self:
        return replace(self, is_rest=not self.is_rest)

    def __and__(self, other: Self) -> Self:
        if self.is_rest and other.is_rest:
            return replace(self, listed=self.listed | other.listed)
        if self.is_rest:
            return other & self
        shared = self.listed - other.listed if other.is_rest else self.listed & other.listed
        return replace(self, listed=shared)

    def __or__(self, other: Self) -> Self:
        return ~(~self & ~other)

    def __sub__(self, other: Self) -> Self:
        return self & ~other

    def __le__(self, other: Self) -> bool:
        return not self - other

    def is_same(self, other: Self) -> bool:
        return self <= other <= self

    def holds(self, columns: Array) -> Array:
        return np.asarray(np.isin(columns, self.columns) != self.is_rest)

    def count(self, counts: Counts, row: int) -> int:
        """The observations in these columns of one group."""
        table = counts.matrix
        filled = slice(*table.indptr[row : row + 2])
        return int(table.data[filled][self.holds(table.indices[filled])].sum())
