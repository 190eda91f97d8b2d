"""The cells that claims and effects need, and their draws."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy.special import logsumexp

from bayes_smooth.data.counts import Counts
from bayes_smooth.data.partition import Partition
from bayes_smooth.numerics.arrays import Array
from bayes_smooth.quantities.inequality import Inequality
from bayes_smooth.quantities.quantity import Quantity, ThetaDraws

_MOST_CELLS = 200  # that the claims may add to a partition
_MOST_TIES = 0.002  # two probabilities can both round to 1


@dataclass(frozen=True)
class Stated:
    """A claim, with the probability that the user is told."""

    claim: Inequality
    probability: float

    @property
    def exact_draws(self) -> float:
        return np.inf if self.claim.is_exact else self.claim.n_draws


def cells_needed(quantities: Iterable[Quantity]) -> dict[int, Array]:
    """Columns by row, for as many of the quantities as can be afforded."""
    needed: dict[int, Array] = {}
    for quantity in quantities:
        columns = quantity.single_columns
        n_columns = quantity.counts.d if columns is None else len(columns)
        if sum(map(len, needed.values())) + len(quantity.rows) * n_columns > _MOST_CELLS:
            continue
        columns = np.arange(n_columns) if columns is None else columns
        for row in quantity.rows.tolist():
            needed[row] = np.union1d(needed.get(row, columns), columns)
    return needed


@dataclass(frozen=True, eq=False)
class SampledParts:
    """`log_theta` is chain × draw × part. If it `keeps_masses`, groups add up to their weights."""

    partition: Partition
    log_theta: Array
    keeps_masses: bool

    def cells_of(self, quantity: Quantity) -> ThetaDraws | None:
        """None if the draws lack some of what it needs."""
        partition, needed = self.partition, quantity.single_columns
        leading = partition.leading_columns
        if quantity.needs_masses and not self.keeps_masses:
            return None
        for row in quantity.rows:
            singles = leading[(partition.row == row) & partition.is_single]
            if not len(singles) or not _covers(singles, needed, partition.counts, row):
                return None
        in_rows = np.isin(partition.row, quantity.rows)
        is_used = (
            in_rows if quantity.columns is None else in_rows & np.isin(leading, quantity.columns)
        )
        # A merged part stands whole in its leading column.
        columns, place = np.unique(leading[is_used], return_inverse=True)
        if needed is None:
            columns, place = np.arange(partition.counts.d), leading[is_used]
        by_draw = self.log_theta.reshape(-1, len(partition))
        logs = np.full((len(by_draw), len(quantity.rows), len(columns) + 1), -np.inf)
        logs[:, np.searchsorted(quantity.rows, partition.row[is_used]), place] = by_draw[:, is_used]
        for position, row in enumerate(quantity.rows):
            if (is_rest := (partition.row == row) & ~is_used).any():
                logs[:, position, -1] = logsumexp(by_draw[:, is_rest], axis=1)
        return ThetaDraws.of_weights(logs, quantity.rows, columns)

    def by_chain(self, values: Array) -> Array:
        return values.reshape(self.log_theta.shape[:2])

    def holds(self, claim: Inequality) -> Array | None:
        """Chain × draw; None if the draws lack the cells or the digits to tell."""
        if (theta := self.cells_of(claim.quantity)) is None:
            return None
        margin = claim.margin(theta)
        if (margin == 0).mean() > _MOST_TIES:
            return None
        return self.by_chain(margin > 0)


def _covers(singles: Array, needed: Array | None, counts: Counts, row: int) -> bool:
    if counts.impossible is not None:
        singles = np.union1d(singles, np.flatnonzero(counts.impossible[row]))
    return len(singles) == counts.d if needed is None else bool(np.isin(needed, singles).all())
