"""Which outcomes of a study of one or two arms would pass a claim."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache

import numpy as np
from scipy.sparse import csr_array

from bayes_smooth.data.counts import Counts
from bayes_smooth.exact.joint import Candidates, JointMixture
from bayes_smooth.exact.solution import Solution
from bayes_smooth.families import solve
from bayes_smooth.numerics.arrays import Array, chunks
from bayes_smooth.priors import Prior
from bayes_smooth.quantities.inequality import Inequality

_BANDS = ((1e-4, np.inf), (1e-6, 1e-4), (1e-13, 1e-6))  # of weights, from the heaviest down
_OUTCOME_COST = 2000  # values that an outcome may take while its probability is worked out


def passing_outcomes(claim: Inequality, prior: Prior, prob: float, rises: list[bool]) -> Array:
    """Whether the claim passes, by each arm's count; `rises` says which way favours it.

    A further success moves an arm's posterior up under any prior, so the outcomes that pass all
    lie on one side of a staircase, and only its steps need a posterior.
    """
    study = _Study(claim, prior)
    totals = study.totals

    def passes(first: Array, second: Array) -> Array:
        in_favour = np.column_stack([first, second])[:, : len(totals)]
        outcomes = np.where(rises, in_favour, totals - in_favour)
        parts = chunks(len(outcomes), _OUTCOME_COST)
        return np.concatenate([study.passes(outcomes[part], prob) for part in parts])

    n_second = totals[1] + 1 if len(totals) == 2 else 1
    least = _staircase(passes, totals[0] + 1, n_second)
    region = (np.arange(totals[0] + 1)[:, None] >= least).reshape(totals + 1)
    return np.flip(region, tuple(arm for arm, up in enumerate(rises) if not up))


def _staircase(passes: Callable[[Array, Array], Array], n_first: int, n_second: int) -> Array:
    """For each second index, the least first one that passes; `n_first` if none does.

    Far-apart steps are bisected first, and leave little room for those between them.
    """
    failing, passing = np.full(n_second, -1), np.full(n_second, n_first)
    for power in range(int(n_second).bit_length(), -1, -1):
        second = np.arange(0, n_second, 2**power)
        while len(second := second[passing[second] - failing[second] > 1]):
            middle = (failing[second] + passing[second]) // 2
            passed = passes(middle, second)
            passing[second[passed]] = middle[passed]
            failing[second[~passed]] = middle[~passed]
            passing = np.minimum.accumulate(passing)
            failing = np.maximum.accumulate(failing[::-1])[::-1]
    return passing


class _Study:
    """A claim's probability at many outcomes at once.

    The posterior at an outcome is the prior of a table with no counts, so the Dirichlets of all
    the outcomes can go to the claim as one set of priors.
    """

    def __init__(self, claim: Inequality, prior: Prior) -> None:
        self.counts, self.prior = replace(claim.quantity.counts, replicates=None), prior
        self.rows = claim.quantity.rows
        self.totals = self.counts.totals[self.rows]
        self.claim = claim.of_counts(self._with(np.zeros((len(self.rows), 2))))
        self.solution_at = cache(self._solution_at)
        self.posterior = cache(self._posterior)

    def _with(self, arms: Array) -> Counts:
        table = self.counts.dense()
        table[self.rows] = arms
        return replace(self.counts, table=csr_array(table))

    def _solution_at(self, count: int) -> Solution:
        """The arms are independent, so one table serves both at this count."""
        successes = np.minimum(count, self.totals)
        return solve(self._with(np.column_stack([successes, self.totals - successes])), self.prior)

    def _posterior(self, arm: int, count: int) -> tuple[Array, Array]:
        """An arm's Dirichlets, as rows of x + α, and their weights."""
        solution, rows = self.solution_at(0), self.rows[[arm]]
        if not solution.is_fixed:
            solution = self.solution_at(count)
        priors = solution.of_groups(rows).mixture
        alpha = priors.alpha_in(rows, np.arange(2))[:, 0]
        return alpha + np.array([count, self.totals[arm] - count]), priors.weight

    def _combinations(self, outcome: list[int], band: tuple[float, float]) -> tuple[Array, Array]:
        """The choices of one Dirichlet an arm whose weight is in the band: arm × choice × 2."""
        shapes, weights = zip(*map(self.posterior, range(len(outcome)), outcome), strict=True)
        joint = weights[0] if len(weights) == 1 else np.outer(*weights)
        chosen = np.nonzero((band[0] < joint) & (joint <= band[1]))
        return np.array([own[k] for own, k in zip(shapes, chosen, strict=True)]), joint[chosen]

    def _chances(self, shapes: Array) -> Array:
        n_choices = shapes.shape[1]
        arm_of_group = np.zeros(self.counts.n_groups, dtype=int)
        arm_of_group[self.rows] = np.arange(len(self.rows))
        choice = np.tile(np.arange(n_choices)[:, None], len(self.rows))
        candidates = Candidates(shapes, arm_of_group)
        priors = JointMixture.of(candidates, self.rows, choice, np.ones(n_choices) / n_choices)
        return self.claim.under_each(priors, 0)

    def passes(self, outcomes: Array, prob: float) -> Array:
        """For rows of each arm's count. Light choices are added only where they could decide."""
        for_claim, against = np.zeros((2, len(outcomes)))
        for band in _BANDS:
            undecided = np.flatnonzero((for_claim < prob) & (against <= 1 - prob))
            found = [self._combinations(each, band) for each in outcomes[undecided].tolist()]
            owner = np.repeat(undecided, [len(weight) for _, weight in found])
            if len(owner):
                shapes, weights = zip(*found, strict=True)
                chance, weight = self._chances(np.hstack(shapes)), np.concatenate(weights)
                np.add.at(for_claim, owner, weight * chance)
                np.add.at(against, owner, weight * (1 - chance))
        return for_claim >= prob
