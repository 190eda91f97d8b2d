"""The same pseudocount for every category."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from bayes_smooth.data.counts import Counts
from bayes_smooth.priors.prior import FixedPrior, Prior
from bayes_smooth.support.errors import MAX_ALPHA, MIN_ALPHA, InputError, require_number
from bayes_smooth.support.words import number


@dataclass(frozen=True)
class Symmetric(FixedPrior):
    """Perks' and the minimax α follow from d and N."""

    kind = "symmetric"

    alpha: float | Literal["perks", "minimax"]

    def pseudocounts(self, counts: Counts) -> float:
        if self.alpha == "perks":
            return 1 / counts.d
        if self.alpha == "minimax":
            if np.ptp(counts.totals) or not counts.total:
                raise InputError("the minimax α is √N/d, so it needs one N > 0 for all groups")
            return math.sqrt(counts.totals[0]) / counts.d
        return self.alpha

    def describe(self, counts: Counts) -> str:
        return f"α = {number(self.pseudocounts(counts))}"

    @property
    def is_raw(self) -> bool:
        return self.alpha == 0

    def can_stand_for(self, other: Prior) -> bool:
        return self == other  # "laplace" must go on meaning add-one


def symmetric(alpha: float, *, name: str | None = None) -> Symmetric:
    """Lidstone's rule: add `alpha` to every count.

    Parameters
    ----------
    alpha
        The pseudocount. Zero gives the raw estimate.
    name
        What results call the prior.

    Returns
    -------
    Symmetric

    Examples
    --------
    >>> bs.fit([3, 0], bs.priors.symmetric(0.1)).mean.values
    array([0.96875, 0.03125])
    """
    value = require_number(alpha, "α", -math.inf, math.inf)
    if value < 0:
        raise InputError(f"α must not be negative, and is {value:g}")
    if value == 0:
        return Symmetric(name or "raw", 0.0)
    require_number(value, "α", MIN_ALPHA, MAX_ALPHA)
    return Symmetric(name or f"α = {value:g}", value)


def laplace() -> Symmetric:
    """Add one.

    Returns
    -------
    Symmetric

    Examples
    --------
    >>> bs.fit([3, 0], bs.priors.laplace()).mean.values
    array([0.8, 0.2])
    """
    return Symmetric("laplace", 1.0)


def jeffreys() -> Symmetric:
    """Add one half.

    Returns
    -------
    Symmetric

    Examples
    --------
    >>> bs.fit([3, 0], bs.priors.jeffreys()).mean.values
    array([0.875, 0.125])
    """
    return Symmetric("jeffreys", 0.5)


def perks() -> Symmetric:
    """Add 1/d: one observation's worth in all.

    Returns
    -------
    Symmetric

    Examples
    --------
    >>> bs.fit([3, 0, 0, 0], bs.priors.perks()).alpha
    0.25
    """
    return Symmetric("perks", "perks")


def plus_four() -> Symmetric:
    """Add two, as Agresti and Coull do for a proportion.

    Returns
    -------
    Symmetric

    Examples
    --------
    >>> bs.fit([6, 0], bs.priors.plus_four()).mean.values
    array([0.8, 0.2])
    """
    return Symmetric("plus-four", 2.0)


def minimax() -> Symmetric:
    """Add √N/d, which minimises the worst mean squared error.

    Returns
    -------
    Symmetric

    Examples
    --------
    >>> bs.fit([12, 4], bs.priors.minimax()).alpha
    2.0
    """
    return Symmetric("minimax", "minimax")


NAMED = {
    "laplace": laplace,
    "add-one": laplace,
    "jeffreys": jeffreys,
    "perks": perks,
    "plus-four": plus_four,
    "minimax": minimax,
}
