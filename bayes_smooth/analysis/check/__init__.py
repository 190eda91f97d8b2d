"""`check`: does add-α with this prior fit the counts, and would another smoother do better?"""

import logging

import numpy as np

from bayes_smooth.analysis.check.frequentist import coverage, risk_of_fit
from bayes_smooth.analysis.check.predictive import REPLICATES, homogeneity, predictive_checks
from bayes_smooth.analysis.check.replicates import Filled, Sample
from bayes_smooth.analysis.check.result import Check
from bayes_smooth.analysis.check.rivals import score_rivals
from bayes_smooth.analysis.compare.advice import free_rates, holds_expectations
from bayes_smooth.analysis.fit import Posterior, fit
from bayes_smooth.analysis.fit.posterior import require_proper
from bayes_smooth.data.containers import CountsLike
from bayes_smooth.data.counts import Counts
from bayes_smooth.data.truncation import suppression_floor
from bayes_smooth.data.vectors import VectorLike
from bayes_smooth.families import PriorLike
from bayes_smooth.support.words import counted, listed

__all__ = ["Check", "check", "check_fit", "conflicts_with_counts"]

log = logging.getLogger(__name__)

_FEWEST_RATES = 5


def check(
    counts: CountsLike,
    prior: PriorLike = "laplace",
    *,
    truth: VectorLike | None = None,
    seed: int = 0,
) -> Check:
    """Predictive checks, rival smoothers and the frequentist view.

    Parameters
    ----------
    counts, prior
        As in `fit`.
    truth
        True probabilities for the squared error, as in `risk`.
    seed
        The same seed gives the same simulations and folds.

    Returns
    -------
    Check

    Examples
    --------
    >>> bs.check(bs.as_counts([40, 12, 5, 2, 1, 1], categories=500), "laplace").verdict
    'rejected'
    """
    return check_fit(fit(counts, prior, seed=seed), truth)


def check_fit(posterior: Posterior, truth: VectorLike | None) -> Check:
    require_proper(posterior, "checked")
    log.info("Checking %s against simulated counts and rival smoothers", posterior.prior.name)
    counts, solution = posterior.counts, posterior.solution
    rng = np.random.default_rng(posterior.seed)
    risk = risk_of_fit(posterior, truth) if solution.has_strength else None
    sample = Sample.of(solution, REPLICATES, rng)
    is_proportion = counts.d == 2 and counts.n_groups == 1 and counts.total > 0
    # Under a vague prior every value of a lone rate is unlikely, and a rare event is no conflict.
    can_conflict = holds_expectations(solution) or free_rates(counts) >= _FEWEST_RATES
    return Check(
        posterior=posterior,
        table=predictive_checks(sample, solution.has_strength and can_conflict, rng),
        rivals=score_rivals(solution),
        risk=risk,
        coverage=coverage(int(counts.column_totals[0]), counts.total) if is_proportion else None,
        dispersion=_dispersion(counts),
        floor=suppression_floor(counts),
        scope=_scope(sample, counts),
    )


def conflicts_with_counts(posterior: Posterior) -> bool:
    """Whether the counts are unlike those that the prior alone would produce."""
    rng = np.random.default_rng(posterior.seed)
    table = predictive_checks(Sample.of(posterior.solution, REPLICATES, rng), True, rng)
    return bool(table.query("predictive == 'prior'")["flagged"].any())


def _scope(sample: Sample, counts: Counts) -> str:
    parts = []
    if sample.n_groups < counts.n_groups:
        parts.append(counted(sample.n_groups, "group"))
    if sample.priors.d < counts.d:
        parts.append(counted(sample.priors.d, "category", "categories"))
    return f" (checked on a random {listed(parts)})" if parts else ""


def _dispersion(counts: Counts) -> float | None:
    if counts.impossible is not None and len(counts.patterns[0]) > 1:
        return None  # such groups cannot share a distribution
    table = counts.matrix.tocoo()
    chi_square, freedom = homogeneity(Filled(table.data, table.row, table.col), counts.totals)
    return chi_square / freedom if freedom else None
