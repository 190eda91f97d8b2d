"""The reduction for priors that learn a rate for each category: columns with the same counts."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, eye_array

from bayes_smooth.data.counts import Counts
from bayes_smooth.data.tally import Tally
from bayes_smooth.numerics.arrays import Array


@dataclass(frozen=True, eq=False)
class ColumnKinds:
    """Columns are of a kind if they hold the same counts, in whichever groups.

    Kinds are ordered by their counts alone, so the order of the table makes no difference.

    Attributes
    ----------
    kind
        That of each column.
    values
        The distinct counts, ascending.
    repeats
        Kinds × values: how many cells of one such column hold each count.
    totals, n_groups
        `n_groups[k]` groups have the total `totals[k]`.
    """

    kind: Array
    values: Array
    repeats: csr_array
    totals: Array
    n_groups: Array

    @classmethod
    def of(cls, counts: Counts) -> Self:
        counts.require_listable(counts.d)
        if counts.n_groups > 1:
            return cls.of_tally(counts.tally(by_column=True), counts.d)
        values, kind = _ranked(counts.dense()[0])
        repeats = eye_array(len(values), format="csr")
        filled = values > 0
        return cls(kind, values[filled], repeats[:, filled], counts.totals, np.ones(1))

    @classmethod
    def of_tally(cls, tally: Tally, d: int) -> Self:
        """From a tally by column."""
        values, value = _ranked(tally.count)
        by_column = csr_array((tally.n_cells, (tally.column, value)), (d, len(values)))
        # Two different columns have equal sums of random 64-bit numbers once in 10¹⁹ times.
        marks = np.random.default_rng(0).integers(2**64, size=len(values), dtype=np.uint64)
        _, kind = _ranked(by_column.astype(np.uint64) @ marks)
        example = np.empty(kind.max() + 1, dtype=np.intp)
        example[kind] = np.arange(d)
        return cls(kind, values, by_column[example], tally.totals, tally.n_groups)

    def __len__(self) -> int:
        return int(self.repeats.shape[0])

    @property
    def d(self) -> int:
        return len(self.kind)

    @property
    def total(self) -> int:
        return int(self.n_groups @ self.totals)

    @cached_property
    def size(self) -> Array:
        """The number of columns of each kind."""
        return np.bincount(self.kind)

    @cached_property
    def column_total(self) -> Array:
        return np.asarray(self.repeats @ self.values.astype(float))


def _ranked(keys: Array) -> tuple[Array, Array]:
    """The distinct keys, ascending, and the position of each key among them."""
    codes, distinct_keys = pd.factorize(keys, sort=True)
    return distinct_keys, codes
