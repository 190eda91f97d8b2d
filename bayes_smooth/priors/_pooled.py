"""A base and a strength that are both learned from the groups."""

import math
from dataclasses import dataclass

from bayes_smooth.data.counts import Counts
from bayes_smooth.priors.hyperpriors import Gamma, Hyperprior, LogNormal
from bayes_smooth.priors.learned_base import LearnedBase
from bayes_smooth.support.errors import InputError, require_choice, require_number


@dataclass(frozen=True)
class Pooled(LearnedBase):
    kind = "pooled"

    median: float | None = None
    log_sd: float = 2.5
    bda: bool = False

    def hyperprior(self, d: int) -> Hyperprior:
        """That of the strength."""
        if self.bda:
            return Gamma(shape=-0.5, rate=0.0)
        return LogNormal(self.median or 10 * math.sqrt(d), self.log_sd)

    def strength_prior(self, counts: Counts) -> Hyperprior:
        return self.hyperprior(counts.d)

    @property
    def is_proper(self) -> bool:
        return not self.bda

    def require_learnable(self, counts: Counts) -> None:
        if counts.n_groups < 2:
            raise InputError(
                "the pooled prior learns from differences between groups; give two or more, "
                "or use heavy-tailed"
            )
        super().require_learnable(counts)
        tally = counts.tally()
        if self.bda and tally.n_cells.sum() == tally.n_groups.sum():
            raise InputError("the bda hyperprior needs a group that holds two different categories")

    def for_one_group(self) -> LearnedBase:
        from bayes_smooth.priors._heavy_tailed import heavy_tailed  # which builds on this module

        return heavy_tailed()

    def describe(self, counts: Counts) -> str:
        strength = self.hyperprior(counts.d)
        return f"a base from a learned distribution of rates, and a strength that is {strength}"


def pooled(
    median: float | None = None,
    log_sd: float = 2.5,
    *,
    hyperprior: str = "log-normal",
    name: str | None = None,
) -> Pooled:
    """Let groups borrow strength from each other, through a base that is learned from them all.

    Parameters
    ----------
    median, log_sd
        The log-normal hyperprior of the strength; the default median is 10 √d.
    hyperprior
        "log-normal", or "bda" for that of the strength in Bayesian Data Analysis, 5.3.
    name
        What results call the prior.

    Returns
    -------
    Pooled

    Examples
    --------
    >>> table = [[2, 38], [0, 3], [9, 46], [1, 11]]
    >>> bs.fit(table, bs.priors.pooled()).mean[1].values.round(1)
    array([0.1, 0.9])
    """
    require_choice(hyperprior, "hyperprior", ["log-normal", "bda"])
    return Pooled(
        name=name or "pooled",
        median=None if median is None else require_number(median, "median", 1e-6, 1e10),
        log_sd=require_number(log_sd, "log_sd", 0.01, 5),
        bda=hyperprior == "bda",
    )
