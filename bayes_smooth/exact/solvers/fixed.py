"""A fixed prior has the posterior Dirichlet(x + α)."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from bayes_smooth.data.counts import Counts
from bayes_smooth.exact.curves import Evidence
from bayes_smooth.exact.mixture import Mixture
from bayes_smooth.exact.solution import Scores, Solution
from bayes_smooth.priors import FixedPrior
from bayes_smooth.support.errors import InputError


@dataclass(frozen=True, eq=False, kw_only=True)
class FixedSolution(Solution):
    @classmethod
    def solve(cls, counts: Counts, prior: FixedPrior, seed: int) -> Self:
        alpha = prior.pseudocounts(counts)
        if prior.is_raw:
            if not counts.totals.all():
                raise InputError("α = 0 gives no estimate where there are no observations")
            evidence = Evidence.of(counts).at_zero
        elif isinstance(alpha, np.ndarray):
            evidence = float(Evidence.of(counts, alpha).of_counts(1.0)[0])
        else:
            evidence = float(Evidence.of(counts).of_counts(alpha)[0])
        mixture = Mixture.fixed(counts.d, alpha)
        return cls(
            counts=counts, prior=prior, mixture=mixture, log_evidence_counts=evidence, seed=seed
        )

    def group_scores(self) -> Scores:
        if self.prior.is_raw:
            raise InputError("α = 0 cannot predict a new group; use a small α")
        return super().group_scores()

    def refit(self, training: Counts) -> Solution:
        return replace(self, counts=training, log_evidence_counts=None)
