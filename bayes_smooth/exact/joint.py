"""Sets of priors in which each group has pseudocounts of its own."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from bayes_smooth.data.cells import CellCounts
from bayes_smooth.data.counts import Counts
from bayes_smooth.data.partition import Partition
from bayes_smooth.exact.marginal import Marginal
from bayes_smooth.exact.mixture import Mixture
from bayes_smooth.numerics.arrays import Array
from bayes_smooth.numerics.sums import sum_of_others


@dataclass(frozen=True, eq=False)
class Candidates:
    """The Dirichlets that group g may have: `alpha[kind[g]]`, candidate × category."""

    alpha: Array
    kind: Array

    @cached_property
    def others(self) -> Array:
        return sum_of_others(self.alpha)

    @cached_property
    def column_key(self) -> Array:
        """Kind × category: a random projection, equal where every candidate has equal values."""
        direction = np.random.default_rng(0).uniform(1, 2, (self.alpha.shape[1], 1))
        logs = np.log(np.maximum(self.alpha, 1e-305))
        return np.asarray((direction * logs).sum(axis=1))

    @cached_property
    def strength(self) -> Array:
        return np.asarray(self.alpha.sum(axis=-1))


@dataclass(frozen=True, eq=False, kw_only=True)
class JointMixture(Mixture):
    """In component k, group `rows[i]` has its candidate `choice[k, i]`, times `scale[k]`.

    Whatever depends on a group must name it: through `of_group`, `alpha_in`, or the cells' rows.
    """

    candidates: Candidates
    rows: Array
    choice: Array

    @classmethod
    def of(cls, candidates: Candidates, rows: Array, choice: Array, weight: Array) -> Self:
        d, scale = candidates.alpha.shape[-1], np.ones(len(weight))
        return cls(d, scale, weight, candidates=candidates, rows=rows, choice=choice)

    def _at(self, rows: Array) -> tuple[Array, Array]:
        """Where each of these groups' pseudocounts stand among the candidates."""
        return self.candidates.kind[rows], self.choice[:, np.searchsorted(self.rows, rows)]

    @property
    def bases_differ(self) -> bool:
        return True

    @cached_property
    def strength(self) -> Array:
        """The average over the groups."""
        return np.asarray(self.scale * self.candidates.strength[self._at(self.rows)].mean(axis=1))

    @cached_property
    def column_key(self) -> Array:
        return np.arange(self.d)

    def alpha(self, columns: Array) -> Array:
        raise TypeError("these pseudocounts differ between groups")

    def of_group(self, row: int) -> Mixture:
        (kind,), choice = self._at(np.array([row]))
        is_shared = (choice == choice[0]).all()
        relative = self.candidates.alpha[kind, choice[: 1 if is_shared else None, 0]]
        return Mixture(self.d, self.scale, self.weight, relative, self.is_sampled)

    def alpha_in(self, rows: Array, columns: Array) -> Array:
        kind, choice = self._at(rows)
        alpha = self.candidates.alpha[kind[:, None], choice[..., None], columns]
        return np.asarray(self.scale[:, None, None] * alpha)

    def split_in(self, rows: Array, columns: Array) -> tuple[Array, Array]:
        kind, choice = self._at(rows)
        rest = np.delete(self.candidates.alpha[kind], columns, axis=-1).sum(axis=-1)
        of_rest = self.scale[:, None] * rest[np.arange(len(rows)), choice]
        return self.alpha_in(rows, columns), of_rest

    def select(self, components: Array, weight: Array | None = None) -> Self:
        return replace(super().select(components, weight), choice=self.choice[components])

    def typical(self) -> Mixture:
        return self.spanning(1)

    def marginal(self, cells: CellCounts) -> Marginal:
        at, scale = (*self._at(cells.rows), cells.column), self.scale[:, None]
        alpha, others = self.candidates.alpha[at], self.candidates.others[at]
        return Marginal(cells.count, cells.total, scale * alpha, scale * others, self.weight)

    def part_marginal(self, partition: Partition) -> Marginal:
        rows, place = np.unique(partition.row, return_inverse=True)
        kind, choice = self._at(partition.row)
        by_candidate = partition.add_up(self.candidates.alpha[self.candidates.kind[rows]])
        alpha = self.scale[:, None] * by_candidate[place, choice, np.arange(len(kind))]
        totals = partition.counts.totals[partition.row]
        return Marginal(partition.count, totals, alpha, partition.of_others(alpha), self.weight)

    def distinct_cells(self, cells: CellCounts) -> tuple[CellCounts, Array]:
        return cells, np.arange(len(cells))


def possible_only(priors: Mixture, counts: Counts, rows: Array | None = None) -> Mixture:
    """Priors that differ only in their scale, with nothing on any impossible cells."""
    if counts.impossible is None:
        return priors
    patterns, pattern = counts.patterns
    relative = np.ones((1, counts.d)) if priors.relative is None else priors.relative
    rows = np.arange(counts.n_groups) if rows is None else rows
    choice = np.zeros((len(priors), len(rows)), dtype=np.int8)
    candidates = Candidates(patterns[:, None] * relative, pattern)
    return replace(JointMixture.of(candidates, rows, choice, priors.weight), scale=priors.scale)
