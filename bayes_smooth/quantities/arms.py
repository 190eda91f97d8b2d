"""Which group has the highest rate, and what is lost by choosing one."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import expit

from bayes_smooth.exact.mixture import Mixture
from bayes_smooth.numerics import beta_pairs
from bayes_smooth.numerics.arrays import Array
from bayes_smooth.quantities.quantity import Moments, Quantity, ThetaDraws
from bayes_smooth.quantities.shares import Fraction
from bayes_smooth.support.errors import InputError

MAX_ARMS = 200
_MOST_EXACT_ARMS = 10  # the cost of quadrature grows with their square


@dataclass(frozen=True)
class OfArms(Quantity):
    """A function of one rate in every group, seen from the group of `own`."""

    own: Fraction

    def __post_init__(self) -> None:
        if not 2 <= self.counts.n_groups <= MAX_ARMS:
            raise InputError(f"best and loss compare from 2 to {MAX_ARMS} groups")

    @property
    def bounds(self) -> tuple[float, float]:
        return 0.0, 1.0

    @property
    def is_read_by_mean(self) -> bool:
        return True

    @property
    def rows(self) -> Array:
        return np.arange(self.counts.n_groups)

    @property
    def columns(self) -> Array:
        return self.own.columns

    @cached_property
    def arms(self) -> list[Fraction]:
        return [replace(self.own, row=row) for row in self.rows.tolist()]

    def log_odds(self, theta: ThetaDraws) -> Array:
        """Arm × draw."""
        if self.arms[0] not in theta.known:
            theta.known[self.arms[0]] = np.array([arm.log_odds(theta) for arm in self.arms])
        return theta.known[self.arms[0]]

    def betas(self, priors: Mixture) -> tuple[Array, Array] | None:
        """Each arm's Beta, prior × arm; None if there are too many for quadrature."""
        if len(self.arms) > _MOST_EXACT_ARMS:
            return None
        a, b = np.concatenate([arm.marginal(priors).beta_parameters for arm in self.arms], axis=-1)
        return a, b


@dataclass(frozen=True)
class Best(OfArms):
    """1 if this group's rate is the highest, and else 0. Its mean is the probability of that."""

    is_event = True

    def value(self, theta: ThetaDraws) -> Array:
        log_odds = self.log_odds(theta)
        is_top = log_odds == log_odds.max(axis=0)
        return np.asarray(is_top[self.own.row] / is_top.sum(axis=0))  # equal estimates share it

    def moments(self, priors: Mixture) -> Moments:
        if (betas := self.betas(priors)) is None:
            return None, None
        chance = beta_pairs.shortfall_cdf(*betas, self.own.row, 0.0)
        return chance, np.sqrt(chance * (1 - chance))

    def cdf(self, priors: Mixture, at: float) -> Array | None:
        chance, _ = self.moments(priors)
        if chance is None:
            return None
        return 1 - chance if 0 <= at < 1 else np.full(len(priors), float(at >= 1))


@dataclass(frozen=True)
class Loss(OfArms):
    """The highest rate less this group's. Its mean is the expected loss of choosing this group."""

    def value(self, theta: ThetaDraws) -> Array:
        log_odds = self.log_odds(theta)
        return np.asarray(expit(log_odds.max(axis=0)) - expit(log_odds[self.own.row]))

    def moments(self, priors: Mixture) -> Moments:
        betas = self.betas(priors)
        return (None, None) if betas is None else beta_pairs.shortfall_moments(*betas, self.own.row)

    def cdf(self, priors: Mixture, at: float) -> Array | None:
        if (betas := self.betas(priors)) is None:
            return None
        if at < 0:
            return np.zeros(len(priors))
        return beta_pairs.shortfall_cdf(*betas, self.own.row, at)
