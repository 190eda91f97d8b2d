"""Draws of a whole base that are stored for one column of each kind."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.sparse import csr_array
from scipy.special import ndtri

from bayes_smooth.data.cells import CellCounts
from bayes_smooth.data.partition import Partition
from bayes_smooth.exact.marginal import Marginal
from bayes_smooth.exact.mixture import Mixture
from bayes_smooth.numerics.arrays import Array, chunks
from bayes_smooth.numerics.sums import sum_of_others

_DENSE_BUDGET = 20_000_000  # pairs of a draw and a column
_LEAST_SHARE = 1e-150
_STRIDE = 7919  # a prime, so that the columns of a kind take different draws


@dataclass(frozen=True, eq=False)
class KindDraws:
    """Shares of the base, draw × kind: of the `first` column of a kind, and the `rest` together."""

    kind: Array
    first: Array
    rest: Array

    @cached_property
    def size(self) -> Array:
        return np.bincount(self.kind)

    @cached_property
    def each(self) -> Array:
        """The average share of a kind's columns."""
        return np.asarray((self.first + self.rest) / self.size)

    @cached_property
    def others(self) -> Array:
        """1 - `first`."""
        if len(self.size) == 1:
            return self.rest
        return np.asarray(sum_of_others(self.first + self.rest) + self.rest)

    @cached_property
    def scatter(self) -> Array:
        """The variance of a column's share around the others of its kind."""
        return np.asarray((self.first - self.each).var(axis=0) / np.maximum(1 - 1 / self.size, 0.5))

    @cached_property
    def rank(self) -> Array:
        """For each column, how many of its kind come before it."""
        return _ranks(self.kind)


def _ranks(kind: Array) -> Array:
    order, size = np.argsort(kind, kind="stable"), np.bincount(kind)
    rank = np.empty(len(order), dtype=np.int64)
    rank[order] = np.arange(len(order)) - np.repeat(np.cumsum(size) - size, size)
    return rank


@dataclass(frozen=True, eq=False, kw_only=True)
class KindMixture(Mixture):
    """Component k is draw `draw[k]` of `pool`, at the strength `scale[k]`.

    Columns of a kind are alike, so whichever is asked for first takes the stored values. Any more
    that are asked for with it borrow those of other draws, starting at `borrowed[k]`, and if they
    complete the kind they are scaled to its own sum.
    """

    pool: KindDraws
    draw: Array
    borrowed: Array

    @classmethod
    def of(cls, pool: KindDraws, strength: Array) -> Self:
        size = len(strength)
        return cls(
            len(pool.kind),
            scale=strength,
            weight=np.full(size, 1 / size),
            is_sampled=True,
            pool=pool,
            draw=np.arange(size),
            borrowed=np.arange(size),
        )

    @property
    def bases_differ(self) -> bool:
        return True

    @cached_property
    def strength(self) -> Array:
        return self.scale

    @cached_property
    def column_key(self) -> Array:
        return self.pool.kind

    def alpha(self, columns: Array) -> Array:
        pool, (asked, position) = self.pool, np.unique(columns, return_inverse=True)
        kind = pool.kind[asked]
        rank = pool.rank if len(asked) == self.d else _ranks(kind)
        is_later = rank > 0
        borrowed = (self.borrowed[:, None] + _STRIDE * rank) % len(pool.first)
        shares = pool.first[np.where(is_later, borrowed, self.draw[:, None]), kind]
        is_complete = np.bincount(kind, minlength=len(pool.size)) == pool.size
        is_scaled = is_later & is_complete[kind]
        if is_scaled.any():
            entries = is_scaled * 1.0, kind, np.arange(len(kind) + 1)
            sums = shares @ csr_array(entries, (len(kind), len(pool.size)))
            factor = pool.rest[self.draw] / np.maximum(sums, _LEAST_SHARE)
            shares *= np.where(is_scaled, factor[:, kind], 1)
        return np.asarray(self.scale[:, None] * np.maximum(shares[:, position], _LEAST_SHARE))

    def split(self, columns: Array) -> tuple[Array, Array]:
        pool, alpha = self.pool, self.alpha(columns)
        kinds, place, n_asked = np.unique(
            pool.kind[columns], return_inverse=True, return_counts=True
        )
        of_other_kinds = np.delete(pool.first + pool.rest, kinds, axis=1).sum(axis=1)[self.draw]
        is_later = _ranks(place) > 0
        members = csr_array(
            (is_later * 1.0, place, np.arange(len(place) + 1)), (len(place), len(kinds))
        )
        rest = self.scale[:, None] * pool.rest[self.draw[:, None], kinds]
        # Borrowed values can add up to more than their kind holds in this draw.
        left = np.maximum(rest - alpha @ members, rest / 100) @ (n_asked < pool.size[kinds])
        return alpha, self.scale * of_other_kinds + left

    def select(self, components: Array, weight: Array | None = None) -> Self:
        selected = super().select(components, weight)
        return replace(selected, draw=self.draw[components], borrowed=self.borrowed[components])

    def resampled(self, rng: np.random.Generator, size: int) -> Self:
        borrowed = rng.integers(len(self.pool.first), size=size)
        return replace(super().resampled(rng, size), borrowed=borrowed)

    def typical(self) -> Mixture:
        base = (self.weight @ self.pool.each[self.draw])[self.pool.kind]
        return Mixture(self.d, self.strength_quantiles(np.array([0.5])), np.ones(1), base[None, :])

    def of_columns(self, columns: Array) -> Mixture:
        most = max(_DENSE_BUDGET // len(columns), 2)
        few = self if len(self) <= most else self.spanning(most)
        pieces = [
            few.select(np.arange(len(few))[part]).alpha(columns)
            for part in chunks(len(few), len(columns))
        ]
        return Mixture.of_draws(np.concatenate(pieces), few.weight)

    def marginal(self, cells: CellCounts) -> Marginal:
        at, scale = (self.draw[:, None], self.pool.kind[cells.column]), self.scale[:, None]
        alpha = scale * np.maximum(self.pool.first[at], _LEAST_SHARE)
        return Marginal(cells.count, cells.total, alpha, scale * self.pool.others[at], self.weight)

    def part_marginal(self, partition: Partition) -> Marginal:
        n_kinds = len(self.pool.size)
        kinds = [self.pool.kind[partition.columns_of(part)] for part in partition.parts]
        members = csr_array(np.array([np.bincount(own, minlength=n_kinds) for own in kinds], float))
        expected = self.scale[:, None] * (members @ self.pool.each[self.draw].T).T
        alpha = self._scattered(expected, members)
        # What a part gains by scatter, the other columns of its kinds lose.
        others = partition.of_others(expected)
        others = np.maximum(others - (alpha - expected), others / 100)
        singles = self.marginal(partition.single_cells)
        alpha[:, partition.is_single] = singles.alpha
        others[:, partition.is_single] = singles.others
        totals = partition.counts.totals[partition.row]
        return Marginal(partition.count, totals, alpha, others, self.weight)

    def _by_kind(self, matrix: csr_array) -> csr_array:
        """How many filled cells each row has in the columns of each kind."""
        size = matrix.shape[0], len(self.pool.size)
        entries = np.ones(matrix.nnz), self.pool.kind[matrix.indices], matrix.indptr.copy()
        by_kind = csr_array(entries, size)
        by_kind.sum_duplicates()
        return by_kind

    def _scattered(self, sums: Array, members: csr_array) -> Array:
        """Add the variance that m of a kind's n columns have around m / n of the kind's sum."""
        pool = self.pool
        parted = members.copy()
        parted.data = members.data * (1 - members.data / pool.size[members.indices])
        variance = parted @ pool.scatter
        mean = np.maximum(self.weight @ (sums / self.scale[:, None]), _LEAST_SHARE)
        log_sd = np.sqrt(np.log1p(variance / mean / mean))
        scores = ndtri((_STRIDE * self.borrowed % len(pool.first) + 0.5) / len(pool.first))
        return np.asarray(sums * np.exp(scores[:, None] * log_sd - log_sd**2 / 2))

    def unseen_marginal(self, matrix: csr_array) -> Marginal:
        pool, totals, filled = self.pool, matrix.sum(axis=1), self._by_kind(matrix)
        each = self.scale[:, None] * pool.each[self.draw]
        seen = (filled @ each.T).T
        # Kinds that no group shows are added apart, or they could be lost in the subtraction.
        is_shown = np.bincount(filled.indices, minlength=len(pool.size)) > 0
        unseen = np.maximum((each @ (pool.size * is_shown))[:, None] - seen, 0)
        unseen[:, np.diff(matrix.indptr) == pool.size @ is_shown] = 0
        unseen += (each @ (pool.size * ~is_shown))[:, None]
        unseen = self._scattered(unseen, filled)  # the empty columns scatter as the filled ones do
        return Marginal(np.zeros_like(totals), totals, unseen, seen, self.weight)
