"""What the pooled and heavy-tailed priors share: a base from a learned distribution of rates."""

from abc import abstractmethod
from dataclasses import dataclass

import numpy as np

from bayes_smooth.data.counts import Counts
from bayes_smooth.numerics.arrays import Array
from bayes_smooth.priors.hyperpriors import Hyperprior
from bayes_smooth.priors.prior import Prior
from bayes_smooth.priors.rate_density import RateDensity
from bayes_smooth.support.errors import InputError

MAX_OBSERVATIONS = 10**12  # beyond this, rounding blurs each column's likelihood
ONE_VECTOR_STRENGTH = 1e9  # times N: so strong that a group is the base itself


def log_strength_limits(totals: Array) -> tuple[float, float]:
    """Beyond these, groups of these sizes are as good as unpooled, or completely pooled."""
    return -14.0, float(np.log(totals.max())) + 25.0


@dataclass(frozen=True)
class LearnedBase(Prior):
    @abstractmethod
    def strength_prior(self, counts: Counts) -> Hyperprior | None:
        """None where there is one group, whose θ is the base."""

    @property
    def is_proper(self) -> bool:
        return True

    def require_learnable(self, counts: Counts) -> None:
        if not counts.total:
            raise InputError(f"the {self.kind} prior learns from the counts, and all are zero")
        if counts.total > MAX_OBSERVATIONS:
            raise InputError(f"the {self.kind} prior takes up to {MAX_OBSERVATIONS:,} observations")

    def can_learn_from(self, counts: Counts) -> bool:
        try:
            self.require_learnable(counts)
        except InputError:
            return False
        return True

    def draw_alpha(self, counts: Counts, rng: np.random.Generator, size: int) -> Array | None:
        if not self.is_proper:
            return None
        base = RateDensity.of(counts.d, counts.total).draw_base(counts.d, rng, size)
        hyperprior = self.strength_prior(counts)
        if hyperprior is None:
            return ONE_VECTOR_STRENGTH * counts.total * base
        return np.asarray(hyperprior.draw(rng, size)[:, None] * base)

    def learned(self, counts: Counts, alpha: Array) -> dict[str, Array]:
        if self.strength_prior(counts) is None:
            return {}
        strength = alpha.sum(axis=1)
        return {"strength": strength, "base": alpha / strength[:, None]}
