"""The probability of one cell, or of several together. Under a Dirichlet, each is a Beta."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, Self

import numpy as np

from bayes_smooth.data.column_sets import ColumnSet
from bayes_smooth.data.counts import Counts
from bayes_smooth.exact.marginal import Marginal
from bayes_smooth.exact.mixture import Mixture
from bayes_smooth.exact.solution import Solution
from bayes_smooth.numerics.arrays import Array
from bayes_smooth.numerics.beta_terms import IDENTITY, BetaTerm, Link
from bayes_smooth.quantities.quantity import GroupQuantity, Moments, Quantity, ThetaDraws
from bayes_smooth.support.errors import InputError

ALMOST_NOTHING = 1e-12  # keeps a prior proper that puts all its weight elsewhere


@dataclass(frozen=True)
class OfOneBeta(Quantity):
    """An increasing function, `link`, of one `share`."""

    link: ClassVar[Link]

    @property
    @abstractmethod
    def share(self) -> "Share": ...

    @property
    def bounds(self) -> tuple[float, float]:
        return self.link.bounds

    def value(self, theta: ThetaDraws) -> Array:
        return self.link.of(self.share.log_odds(theta))

    def term(self, marginal: Marginal, factor: float = 1.0) -> BetaTerm:
        a, b = marginal.beta_parameters
        return BetaTerm(a[:, 0], b[:, 0], self.link, factor)

    def cdf(self, priors: Mixture, at: float) -> Array:
        return self.term(self.share.marginal(priors)).cdf(at)

    def cdf_bounds(self, strength: float, at: float) -> tuple[float, float]:
        least = self.term(self.share.extreme(strength, highest=True)).cdf(at)
        most = self.term(self.share.extreme(strength, highest=False)).cdf(at)
        return least.item(), most.item()

    def moments(self, priors: Mixture) -> Moments:
        return self.term(self.share.marginal(priors)).moments()

    def plug_in(self, priors: Mixture) -> Array:
        term = self.term(self.share.marginal(priors))
        return self.link.of(np.log(term.a) - np.log(term.b))


@dataclass(frozen=True)
class Share(OfOneBeta, GroupQuantity):
    """θ(inside) / (θ(inside) + θ(outside)), for two sets of a group's categories."""

    link = IDENTITY

    @property
    @abstractmethod
    def inside(self) -> ColumnSet: ...

    @property
    def outside(self) -> ColumnSet:
        return ~self.inside

    @property
    def share(self) -> Self:
        return self

    @cached_property
    def is_of_whole(self) -> bool:
        return self.outside.is_same(~self.inside)

    @abstractmethod
    def marginal(self, priors: Mixture, beside: Array | None = None) -> Marginal:
        """`beside` has the columns of other shares, with which each prior must be consistent."""

    def log_odds(self, theta: ThetaDraws) -> Array:
        inside, outside = (theta.log_total(self.row, side) for side in (self.inside, self.outside))
        return np.asarray(inside - outside)

    def extreme(self, strength: float, *, highest: bool) -> Marginal:
        """The marginal when a prior of this strength lies wholly on it, or wholly against it."""
        inside, outside = (strength, 0.0) if highest else (0.0, strength)
        return replace(
            self.marginal(Mixture.fixed(self.counts.d, 0.0)),
            alpha=np.array([[inside + ALMOST_NOTHING]]),
            others=np.array([[outside + ALMOST_NOTHING]]),
        )


@dataclass(frozen=True)
class Fraction(Share):
    """The probability of the categories `part`, among those of `part` and `against`."""

    part: ColumnSet
    against: ColumnSet

    def __post_init__(self) -> None:
        if self.counts.impossible is None:
            return
        possible = np.flatnonzero(self.counts.possible[self.row])
        if not (self.part.holds(possible).any() and self.against.holds(possible).any()):
            raise InputError("it names a probability that the impossible cells fix at 0 or 1")

    @classmethod
    def of(cls, counts: Counts, row: int, *columns: int) -> Self:
        """The probability of some categories in their group."""
        part = ColumnSet(counts.d, frozenset(columns))
        return cls(counts, row, part, ~part)

    @property
    def inside(self) -> ColumnSet:
        return self.part

    @property
    def outside(self) -> ColumnSet:
        return self.against

    @cached_property
    def columns(self) -> Array:
        return np.union1d(self.part.columns, self.against.columns)

    @cached_property
    def _count_and_total(self) -> tuple[Array, Array]:
        count = self.part.count(self.counts, self.row)
        return np.array([count]), np.array([count + self.against.count(self.counts, self.row)])

    def marginal(self, priors: Mixture, beside: Array | None = None) -> Marginal:
        columns = self.columns if beside is None else np.union1d(self.columns, beside)
        each, rest = priors.of_group(self.row).split(columns)
        alpha, others = (
            (each[:, side.holds(columns)].sum(axis=1) + (rest if side.is_rest else 0))[:, None]
            for side in (self.part, self.against)
        )
        return Marginal(*self._count_and_total, alpha, others, priors.weight)


@dataclass(frozen=True)
class UnseenMass(Share):
    """The probability of all of a group's empty cells together."""

    name = "unseen"
    heading = "unseen_mass"

    def __post_init__(self) -> None:
        barred = 0 if self.counts.impossible is None else self.counts.impossible[self.row].sum()
        if len(self.inside) == barred:
            raise InputError(
                "every category was seen, so there is no unseen mass; declare more categories",
                options=["categories"],
            )

    @cached_property
    def inside(self) -> ColumnSet:
        return ~ColumnSet.filled(self.counts, self.row)

    def of_counts(self, counts: Counts) -> Quantity:
        return Fraction(counts, self.row, self.inside, self.outside)

    @property
    def columns(self) -> Array:
        return self.inside.columns

    @property
    def single_columns(self) -> Array:
        return np.zeros(0, dtype=np.int64)

    def marginal(self, priors: Mixture, beside: Array | None = None) -> Marginal:
        return priors.of_group(self.row).unseen_marginal(self.counts.matrix[[self.row]])

    @classmethod
    def means(cls, solution: Solution, counts: Counts) -> Array:
        return solution.unseen_marginal(counts).mean()
