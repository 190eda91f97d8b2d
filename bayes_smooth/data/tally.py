"""The reduction: how many filled cells share each count, and how many groups each total."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from bayes_smooth.numerics.arrays import Array, distinct, merge

_OF_CELLS = ("n_cells", "count", "column", "total")
_OF_GROUPS = ("n_groups", "totals")


@dataclass(frozen=True, eq=False)
class Tally:
    """`n_cells[i]` filled cells hold `count[i]`, in column `column[i]` of a group of `total[i]`.

    `column` and `total` are zero where the tally was not split by them. `n_groups[k]` groups have
    the total `totals[k]`. Empty cells and empty groups add nothing to a likelihood, and are left
    out.
    """

    n_cells: Array
    count: Array
    column: Array
    total: Array
    n_groups: Array
    totals: Array

    @classmethod
    def of(cls, block: csr_array, *, by_column: bool, by_total: bool) -> Self:
        totals = block.sum(axis=1)
        keys = {"count": block.data}
        if by_column:
            keys["column"] = block.indices
        if by_total:
            keys["total"] = np.repeat(totals, np.diff(block.indptr))
        positions, codes = distinct(*keys.values())
        unsplit = np.zeros(len(positions), dtype=np.int64)
        kept = {"column": unsplit, "total": unsplit} | {k: v[positions] for k, v in keys.items()}
        totals, n_groups = np.unique(totals[totals > 0], return_counts=True)
        n_cells = np.bincount(codes).astype(float)
        return cls(n_cells, n_groups=n_groups.astype(float), totals=totals, **kept)

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        """The tally of several blocks of groups together."""
        if len(parts) == 1:
            return parts[0]

        def merged(names: Sequence[str]) -> tuple[Array, ...]:
            return merge(*(np.concatenate([getattr(p, name) for p in parts]) for name in names))

        return cls(*merged(_OF_CELLS), *merged(_OF_GROUPS))

    def without(self, part: Self) -> Self:
        """The tally of the groups that are not in `part`."""
        both = self.join([self, replace(part, n_cells=-part.n_cells, n_groups=-part.n_groups)])
        of_cells = {name: getattr(both, name)[both.n_cells > 0] for name in _OF_CELLS}
        of_groups = {name: getattr(both, name)[both.n_groups > 0] for name in _OF_GROUPS}
        return replace(both, **of_cells, **of_groups)

    @property
    def observations(self) -> Array:
        """How many observations lie in the cells of each entry."""
        return np.asarray(self.n_cells * self.count)
