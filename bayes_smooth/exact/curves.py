"""Scores as functions of one scale α, summed over the reduced counts.

Both curves are sums of terms: one with a positive weight for each kind of cell, and one with a
negative weight for each group total. A term's pseudocount is α times its `relative` one.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy.special import gammaln

from bayes_smooth.data.counts import Counts
from bayes_smooth.data.tally import Tally
from bayes_smooth.exact import formulas
from bayes_smooth.numerics import special
from bayes_smooth.numerics.arrays import Array, chunks, merge


@dataclass(frozen=True, eq=False)
class Curve(ABC):
    weight: Array
    count: Array
    relative: Array

    @classmethod
    def of_terms(cls, *terms: tuple[Any, Any, Any], **constants: float) -> Self:
        """Build from (weight, count, relative) triples, merging terms that are alike."""
        columns = zip(*(np.broadcast_arrays(*term) for term in terms), strict=True)
        weight, count, relative = merge(*(np.concatenate(parts).astype(float) for parts in columns))
        return cls(weight[weight != 0], count[weight != 0], relative[weight != 0], **constants)

    @classmethod
    def join(cls, curves: Sequence[Self]) -> Self:
        return cls.of_terms(*((curve.weight, curve.count, curve.relative) for curve in curves))

    def _sum(self, term: special.Formula, alpha: Array | float) -> Array:
        alpha = np.atleast_1d(alpha)
        parts = chunks(len(alpha), len(self.weight))
        sums = [term(alpha[part, None] * self.relative, self.count) @ self.weight for part in parts]
        return np.concatenate(sums)

    @property
    def prior_dominates_from(self) -> float:
        """The α past which the prior outweighs the largest group."""
        totals = self.weight < 0
        return float(np.max(self.count[totals] / self.relative[totals], initial=0))

    @abstractmethod
    def __call__(self, alpha: Array | float) -> Array:
        """The score, in nats."""

    @abstractmethod
    def slope(self, alpha: Array | float) -> Array:
        """The derivative of the score in log α."""

    @abstractmethod
    def gain(self, alpha: Array | float) -> Array:
        """The score less its limit at α = ∞, accurate however close the two are."""

    @property
    @abstractmethod
    def at_zero(self) -> float: ...

    @property
    @abstractmethod
    def at_infinity(self) -> float: ...


@dataclass(frozen=True, eq=False)
class Evidence(Curve):
    """log p(observations | α) = Σ_cells log (α_j)_x - Σ_groups log (strength)_N.

    (a)_n is the rising factorial. The multinomial coefficient is `log_orderings`.
    """

    log_orderings: float = 0.0

    @classmethod
    def of(cls, counts: Counts, relative: Array | None = None) -> Self:
        tally = counts.tally(by_column=relative is not None)
        n_groups, totals, mass = _groups(counts, tally, relative)
        return cls.of_terms(
            (tally.n_cells, tally.count, _at_columns(relative, tally.column)),
            (-n_groups, totals, mass),
            log_orderings=log_orderings(counts.tally()),
        )

    @classmethod
    def join(cls, curves: Sequence[Self]) -> Self:
        terms = ((curve.weight, curve.count, curve.relative) for curve in curves)
        return cls.of_terms(*terms, log_orderings=sum(curve.log_orderings for curve in curves))

    def without(self, part: Self) -> Self:
        """The evidence of the groups that are not in `part`."""
        negated = replace(part, weight=-part.weight, log_orderings=-part.log_orderings)
        return self.join([self, negated])

    def of_counts(self, alpha: Array | float) -> Array:
        """log p(counts | α), in any order."""
        return self._sum(special.log_multiset, alpha)

    def __call__(self, alpha: Array | float) -> Array:
        return self.of_counts(alpha) - self.log_orderings

    def gain(self, alpha: Array | float) -> Array:
        return self._sum(special.rising_excess, alpha)

    def slope(self, alpha: Array | float) -> Array:
        # The two forms are equal, since cells and totals hold the same N; each is the smaller sum
        # on its own side.
        alpha = np.atleast_1d(alpha)
        heavy = alpha > self.prior_dominates_from
        slope = np.empty(len(alpha))
        if heavy.any():
            slope[heavy] = -self._sum(special.expected_repeats, alpha[heavy])
        if not heavy.all():
            slope[~heavy] = self._sum(special.expected_tables, alpha[~heavy])
        return slope

    @property
    def at_zero(self) -> float:
        """Finite only if no group holds two different categories."""
        return -np.inf if self.weight.sum() > 0 else float(self.weight @ np.log(self.relative))

    @property
    def at_infinity(self) -> float:
        return float((self.weight * self.count) @ np.log(self.relative))


@dataclass(frozen=True, eq=False)
class LogScore(Curve):
    """Σ log (x + α_j) / (N + strength) over held-out observations, given training counts x."""

    @classmethod
    def leave_one_out(
        cls, counts: Counts, relative: Array | None = None, each: Array | None = None
    ) -> Self:
        """Each observation is predicted from the others of its group.

        A learned base has seen them all; `each` is then its value without one, by tallied cell.
        """
        tally = counts.tally(by_column=relative is not None)
        n_groups, totals, mass = _groups(counts, tally, relative)
        x, n = formulas.without_one(tally.count, totals)
        return cls.of_terms(
            (tally.observations, x, _at_columns(relative, tally.column) if each is None else each),
            (-n_groups * totals, n, mass),
        )

    @classmethod
    def held_out(cls, train: Counts, test: Counts, relative: Array | None = None) -> Self:
        """Each group of `test` is predicted from the same group of `train`."""
        cells = test.matrix.tocoo()
        seen = train.matrix[cells.row, cells.col] if cells.nnz else cells.data
        each, mass = _at_columns(relative, cells.col), _mass(train, relative)
        return cls.of_terms((cells.data, seen, each), (-test.totals, train.totals, mass))

    def __call__(self, alpha: Array | float) -> Array:
        return self._sum(lambda a, x: np.log(x + a), alpha)

    def gain(self, alpha: Array | float) -> Array:
        return self._sum(lambda a, x: np.log1p(x / a), alpha)

    def slope(self, alpha: Array | float) -> Array:
        return -self._sum(lambda a, x: x / (x + a), alpha)

    @property
    def at_zero(self) -> float:
        """Finite only if no held-out category is new to a group that has training counts."""
        new = self.count == 0
        if self.weight[new].sum() > 0:
            return -np.inf
        return float(self.weight @ np.log(np.where(new, self.relative, self.count)))

    @property
    def at_infinity(self) -> float:
        return float(self.weight @ np.log(self.relative))


def _at_columns(relative: Array | None, columns: Array) -> Array | float:
    return 1.0 if relative is None else relative[columns]


def _mass(counts: Counts, relative: Array | None) -> Any:
    """The sum of the relative pseudocounts: one for all groups, or one for each."""
    if counts.impossible is not None:
        return counts.possible_mass(relative)
    return counts.d if relative is None else relative.sum()


def _groups(counts: Counts, tally: Tally, relative: Array | None) -> tuple[Any, Array, Any]:
    """How many groups have each total and mass. Those with no observations are left out."""
    if counts.impossible is None:
        return tally.n_groups, tally.totals, _mass(counts, relative)
    is_seen = counts.totals > 0
    return 1.0, counts.totals[is_seen], _mass(counts, relative)[is_seen]


def log_orderings(tally: Tally) -> float:
    """Σ_groups log N! / Π x!, from a tally by total.

    A cell that holds most of its group is cancelled against N! before any rounding.
    """
    major = 2 * tally.count > tally.total
    cells, count, total = tally.n_cells[major], tally.count[major], tally.total[major]
    groups, totals = merge(np.append(tally.n_groups, -cells), np.append(tally.totals, total))
    minor = tally.n_cells[~major] @ gammaln(tally.count[~major] + 1)
    cancelled = cells @ special.log_rising(count + 1, total - count)
    return float(cancelled + groups @ gammaln(totals + 1) - minor)
