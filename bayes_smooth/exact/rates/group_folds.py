"""The log probability of each group under a learned base, given the groups of other folds."""

import numpy as np

from bayes_smooth.data.counts import Counts
from bayes_smooth.data.folds import group_folds
from bayes_smooth.data.tally import Tally
from bayes_smooth.exact import leave_out
from bayes_smooth.exact.mixture import Mixture
from bayes_smooth.exact.rates import conditional
from bayes_smooth.exact.rates.columns import ColumnKinds
from bayes_smooth.exact.rates.posterior import locate
from bayes_smooth.exact.solution import Scores
from bayes_smooth.priors.hyperpriors import Hyperprior

_FOLDS = 10


def scores_by_folds(
    counts: Counts, hyperprior: Hyperprior, near: tuple[float, float], seed: int
) -> Scores:
    """A fold's score is the evidence of all groups less that of the others.

    Its groups share that out as their likelihoods at the others' mean pseudocounts suggest.
    `near` is as in `locate`.
    """
    n_folds, tally = min(_FOLDS, counts.n_groups), counts.tally(by_column=True)
    of_all, _ = _evidence_and_prior(tally, counts.d, hyperprior, near)
    scores = np.zeros(counts.n_groups)
    for _, rows in group_folds(counts, n_folds, seed):
        test = counts.take(rows)
        if test.total:
            others = tally.without(test.tally(by_column=True))
            of_others, prior = _evidence_and_prior(others, counts.d, hyperprior, near)
            plugged_in = leave_out.group_likelihood(prior, test)[0]
            remainder = of_all - of_others - plugged_in.sum()
            scores[rows] = plugged_in + remainder * test.totals / test.total
    return Scores(scores, f"the evidence of {n_folds} folds (approximate)", is_exact=False)


def _evidence_and_prior(
    tally: Tally, d: int, hyperprior: Hyperprior, near: tuple[float, float]
) -> tuple[float, Mixture]:
    """By Laplace's approximation, whose small error is much the same with and without a fold."""
    if not len(tally.count):
        return 0.0, Mixture.fixed(d, 1.0)
    columns = ColumnKinds.of_tally(tally, d)
    posterior, peak = locate(columns, hyperprior, near)
    weights = posterior.density.weights(peak.gaussian.centre[None])
    stratum = posterior.strata[posterior.by_stratum(weights).argmax()]
    mean, _ = conditional.moments(stratum.parts(), weights)
    return peak.log_integral, Mixture.fixed(d, stratum.strength * mean[0, columns.kind])
