"""Simulate counts like the observed ones, from a prior or from its posterior."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from bayes_smooth.exact.mixture import Mixture
from bayes_smooth.exact.solution import Solution
from bayes_smooth.numerics.arrays import Array, merge
from bayes_smooth.numerics.draws import log_dirichlet, multinomial, polya_urns
from bayes_smooth.priors.components import GroupComponents

_BUDGET = 15_000  # cells or observations in one replicate
_FEWEST_GROUPS = 10


@dataclass(frozen=True, eq=False)
class Filled:
    """The filled cells of a table."""

    value: Array
    row: Array
    column: Array


def _some_categories(
    cells: Filled, n_groups: int, priors: Mixture, rng: np.random.Generator
) -> tuple[Filled, Mixture]:
    """The cells and priors that are left once the categories are halved down to the budget."""
    are_alike = priors.column_key is None  # then the empty ones need only be counted
    columns = np.unique(cells.column) if are_alike else np.arange(priors.d)
    n_unlisted = priors.d - len(columns)
    while min(n_groups * (len(columns) + n_unlisted), cells.value.sum()) > _BUDGET:
        columns = columns[rng.random(len(columns)) < 0.5]
        n_unlisted = int(rng.binomial(n_unlisted, 0.5))
        stays = np.isin(cells.column, columns)
        cells = Filled(cells.value[stays], cells.row[stays], cells.column[stays])
    cells = replace(cells, column=np.searchsorted(columns, cells.column))
    if are_alike:
        return cells, replace(priors, d=len(columns) + n_unlisted)
    return cells, priors.of_columns(columns)


@dataclass(frozen=True, eq=False)
class Sample:
    """Some groups and categories, drawn at random, with the priors that the posterior mixes.

    Given their totals they follow the same model with the same pseudocounts, so a check on them is
    as well calibrated as one on the whole table.
    """

    observed: Filled
    n_groups: int
    priors: Mixture

    @classmethod
    def of(cls, solution: Solution, n_priors: int, rng: np.random.Generator) -> "Sample":
        """As much of the table as is affordable."""
        counts = solution.counts
        cost = counts.n_groups * counts.d
        if not solution.depends_on_group:
            cost = max(min(cost, counts.total), 1)
        elif solution.before is not None:
            cost *= max(own.n_dirichlets for own in solution.before.kinds) // 4 + 1
        n_groups = min(counts.n_groups, max(_FEWEST_GROUPS, counts.n_groups * _BUDGET // cost))
        rows = np.sort(rng.choice(counts.n_groups, n_groups, replace=False))
        table = counts.take(rows).matrix.tocoo()
        observed = Filled(table.data, table.row, table.col)
        if solution.depends_on_group:
            return GroupwiseSample.of_rows(solution, rows, observed, n_priors, rng)
        observed, priors = _some_categories(observed, n_groups, solution.components(n_priors), rng)
        return cls(observed, n_groups, priors)

    @cached_property
    def totals(self) -> Array:
        return np.bincount(self.observed.row, self.observed.value, self.n_groups).astype(np.int64)

    @property
    def n_cells(self) -> int:
        return self.n_groups * self.priors.d

    def base(self, cells: Filled) -> Array:
        """The rate that the prior expects in each of these cells."""
        return np.asarray(self._typical.alpha(cells.column)[0] / self._typical.strength[0])

    def surprises(self, cells: Filled) -> Array | None:
        """For each group, -log p(its counts), where each has a prior of its own."""
        return None

    @cached_property
    def _typical(self) -> Mixture:
        return self.priors.typical()

    def replicate(self, prior: Mixture, rng: np.random.Generator, *, updated: bool) -> Filled:
        """New counts with the same totals, from one prior or, if `updated`, from its posterior."""
        if self.n_cells <= 2 * self.totals.sum():
            return self._through_theta(prior.alpha(np.arange(prior.d)), rng, updated)
        return self._through_urns(prior, rng, updated)

    def _through_theta(self, alpha: Array, rng: np.random.Generator, updated: bool) -> Filled:
        concentration = np.broadcast_to(alpha, (self.n_groups, self.priors.d)).copy()
        if updated:
            concentration[self.observed.row, self.observed.column] += self.observed.value
        table = multinomial(rng, self.totals, log_dirichlet(rng, concentration))
        return Filled(table[table > 0], *np.nonzero(table))

    def _through_urns(self, prior: Mixture, rng: np.random.Generator, updated: bool) -> Filled:
        """At a cost of N, not d. A posterior's urn starts with the observed balls in it."""
        n_given = self.totals if updated else np.zeros_like(self.totals)
        row, is_given, origin = polya_urns(rng, n_given, self.totals, prior.strength[0])
        if prior.relative is None:
            column = rng.integers(prior.d, size=len(row))
        else:
            column = rng.choice(prior.d, len(row), p=prior.relative[0] / prior.relative.sum())
        if updated:
            column[is_given] = np.repeat(self.observed.column, self.observed.value)
        is_new = ~is_given
        return Filled(*merge(np.ones(is_new.sum()), row[is_new], column[origin[is_new]]))


@dataclass(frozen=True, eq=False)
class GroupwiseSample(Sample):
    """The groups at `rows`, each with pseudocounts of its own.

    `before` has their priors as the user gave them, where a group's own counts would reweight them.
    """

    rows: Array
    before: GroupComponents | None

    @classmethod
    def of_rows(
        cls,
        solution: Solution,
        rows: Array,
        observed: Filled,
        n_priors: int,
        rng: np.random.Generator,
    ) -> Self:
        priors = solution.of_groups(rows, jointly=False).draw_priors(rng, n_priors)
        before = None if solution.before is None else solution.before.take(rows)
        return cls(observed, len(rows), priors, rows, before)

    def _alpha(self, prior: Mixture) -> Array:
        return np.asarray(prior.alpha_in(self.rows, np.arange(prior.d))[0])

    @cached_property
    def _bases(self) -> Array:
        if self.before is not None:
            return np.array([own.mean for own in self.before.kinds])[self.before.kind]
        alpha = self._alpha(self._typical)
        return np.asarray(alpha / alpha.sum(axis=1, keepdims=True))

    def base(self, cells: Filled) -> Array:
        return np.asarray(self._bases[cells.row, cells.column])

    def surprises(self, cells: Filled) -> Array | None:
        if self.before is None:
            return None
        table, surprises = np.zeros((self.n_groups, self.priors.d)), np.empty(self.n_groups)
        table[cells.row, cells.column] = cells.value
        for own, rows in zip(self.before.kinds, self.before.rows_by_kind(), strict=True):
            surprises[rows] = -own.log_probability(table[rows])
        return surprises

    def replicate(self, prior: Mixture, rng: np.random.Generator, *, updated: bool) -> Filled:
        if updated or self.before is None:
            return self._through_theta(self._alpha(prior), rng, updated)
        return self._through_theta(self.before.draw(rng, 1)[0], rng, updated)
