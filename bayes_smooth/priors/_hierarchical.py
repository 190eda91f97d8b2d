"""One unknown α, shared by all categories and groups."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from bayes_smooth.data.counts import Counts
from bayes_smooth.data.vectors import Vector, VectorLike
from bayes_smooth.numerics.arrays import Array
from bayes_smooth.priors.hyperpriors import FlatEntropy, Gamma, Hyperprior, LogNormal
from bayes_smooth.priors.prior import Prior
from bayes_smooth.support.errors import InputError, require_number


@dataclass(frozen=True)
class Hierarchical(Prior):
    """With a base, α is the average pseudocount."""

    kind = "hierarchical"

    median: float | None = None
    log_sd: float | None = None
    gamma: Gamma | None = None
    base: Vector | None = field(default=None, repr=False)
    is_nsb: bool = False

    def hyperprior(self, d: int) -> Hyperprior:
        """By default Perks' 1/d and Laplace's 1 lie within two sd of the median, at any d."""
        if self.is_nsb:
            return FlatEntropy(d)
        if self.gamma:
            return self.gamma
        return LogNormal(self.median or d**-0.5, self.log_sd or max(2.0, math.log(d) / 4))

    def relative_alpha(self, counts: Counts) -> Array | None:
        """Each category's pseudocount at α = 1; None if they are all one."""
        if self.base is None:
            return None
        base = self.base.aligned(counts)
        return np.asarray(base / base.mean())

    def is_informative(self, counts: Counts) -> bool:
        return self.base is not None and bool(np.ptp(self.base.values[self.base.values > 0]))

    def zeros(self, counts: Counts) -> Array:
        relative = self.relative_alpha(counts)
        return super().zeros(counts) if relative is None else np.asarray(relative == 0)

    def describe(self, counts: Counts) -> str:
        return f"α {self.hyperprior(counts.d)}"

    def draw_alpha(self, counts: Counts, rng: np.random.Generator, size: int) -> Array:
        relative = self.relative_alpha(counts)
        scale = self.hyperprior(counts.d).draw(rng, size)
        alpha = np.outer(scale, np.ones(counts.d) if relative is None else relative)
        return alpha if counts.impossible is None else alpha[:, None] * counts.possible

    def learned(self, counts: Counts, alpha: Array) -> dict[str, Array]:
        average = alpha.mean(axis=1)
        if counts.impossible is not None:  # these are the first group's
            average = alpha.sum(axis=1) / counts.possible_mass(self.relative_alpha(counts))[0]
        return {"alpha": average, "log_alpha": np.log(average)}

    def settings(self) -> dict[str, Any]:
        if self.is_nsb:
            return {"name": self.name, "is_nsb": True}
        return {
            "name": self.name,
            "median": self.median,
            "log_sd": self.log_sd,
            "shape": self.gamma.shape if self.gamma else None,
            "rate": self.gamma.rate if self.gamma else None,
            "base": self.base.to_json() if self.base else None,
        }

    @classmethod
    def from_settings(cls, settings: Mapping[str, Any]) -> Self:
        if settings.get("is_nsb"):
            return cls(**settings)
        return cls(**vars(hierarchical(**settings)))


def hierarchical(
    median: float | None = None,
    log_sd: float | None = None,
    *,
    shape: float | None = None,
    rate: float | None = None,
    base: VectorLike | None = None,
    name: str | None = None,
) -> Hierarchical:
    """Learn α from the counts, and average over what is not known of it.

    Parameters
    ----------
    median, log_sd
        A log-normal hyperprior; by default the median is 1/√d and the log sd max(2, ln(d)/4).
    shape, rate
        A gamma hyperprior, in place of the log-normal.
    base
        Expected rates. Only their strength is then learned.
    name
        What results call the prior.

    Returns
    -------
    Hierarchical

    Examples
    --------
    >>> posterior = bs.fit([18, 11, 2, 1, 0, 0, 0, 0], bs.priors.hierarchical())
    >>> round(posterior.alpha, 2)
    0.2
    """
    gamma = None
    if shape is not None or rate is not None:
        if median is not None or log_sd is not None:
            raise InputError("give median and log_sd (log-normal) or shape and rate (gamma)")
        gamma = Gamma(
            require_number(shape, "shape", 0.05, 1e8), require_number(rate, "rate", 1e-15, 1e15)
        )
    return Hierarchical(
        name=name or "hierarchical",
        median=None if median is None else require_number(median, "median", 1e-20, 1e20),
        log_sd=None if log_sd is None else require_number(log_sd, "log_sd", 1e-4, 10),
        gamma=gamma,
        base=None if base is None else Vector.positive(base, "the base", or_zero=True),
    )


def nsb(*, name: str | None = None) -> Hierarchical:
    """Learn α under Nemenman, Shafee and Bialek's hyperprior, which is made for the entropy.

    Any one α nearly fixes the entropy of a long vector before a count is seen. This hyperprior
    leaves its expected value uniform between 0 and log d.

    Parameters
    ----------
    name
        What results call the prior.

    Returns
    -------
    Hierarchical

    Examples
    --------
    >>> counts = bs.as_counts([12, 11, 5, 4, 2, 1, 1], categories=100)
    >>> round(bs.fit(counts, bs.priors.nsb()).entropy.item(), 2)
    1.77
    """
    return Hierarchical(name or "nsb", is_nsb=True)
