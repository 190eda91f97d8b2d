"""`sensitivity`: how estimates and claims change with the prior."""

import logging

import numpy as np

from bayes_smooth import priors as prior_types
from bayes_smooth.analysis.compare import rejected_usual, usual_priors
from bayes_smooth.analysis.compare.dissent import rejected_for, rejected_for_estimates
from bayes_smooth.analysis.fit import Posterior, fit
from bayes_smooth.analysis.fit.posterior import require_proper
from bayes_smooth.analysis.sensitivity.result import Sensitivity
from bayes_smooth.analysis.sensitivity.tipping import assess
from bayes_smooth.data.containers import CountsLike, as_counts
from bayes_smooth.data.counts import Counts
from bayes_smooth.data.vectors import VectorLike
from bayes_smooth.exact.mixture import Mixture
from bayes_smooth.families import PriorsLike, as_priors, with_zeros_of
from bayes_smooth.numerics.arrays import Array, spread
from bayes_smooth.quantities.grammar import ClaimsLike, as_inequalities
from bayes_smooth.quantities.inequality import Inequality
from bayes_smooth.support.errors import require_number, require_probability, require_whole

__all__ = ["Sensitivity", "sensitivity", "sensitivity_of_fits"]

log = logging.getLogger(__name__)

_FEWEST_GROUPS, _MOST_GROUPS = 3, 100
_EXAMINED_CELLS = 1_000_000
_MAX_POINTS = 10_000


def sensitivity(
    counts: CountsLike,
    claim: ClaimsLike = None,
    prob: float = 0.95,
    *,
    priors: PriorsLike | None = None,
    base: VectorLike | None = None,
    worst_strength: float = 2.0,
    points: int = 200,
    seed: int = 0,
) -> Sensitivity:
    """Follow estimates and claims across priors, and along a path of α.

    Parameters
    ----------
    counts
        Anything that `as_counts` takes.
    claim
        Text such as "a > b" or "a[g] - a[h] > 0.1", a function from draws to truth values,
        or a list of these. Either side may be any quantity that `effect` takes.
    prob
        The posterior probability at which a claim is said to hold.
    priors
        The priors to set side by side; by default those of `compare`, where the verdict passes
        over any that the counts reject.
    base
        Expected rates. The path then varies their strength, not a symmetric α.
    worst_strength
        The strength of the priors over which the worst case is taken.
    points
        The number of values of α on the path.
    seed
        Matters only for simulated claims and approximate posteriors.

    Returns
    -------
    Sensitivity

    Examples
    --------
    >>> result = bs.sensitivity({"a": 9, "b": 2, "c": 4}, "a > b")
    >>> result.verdict, round(result.tipping_alphas[0], 2)
    ('robust', 4.19)
    """
    counts = with_zeros_of(as_counts(counts), priors)
    counts = with_zeros_of(counts, prior_types.hierarchical(base=base))
    claims = as_inequalities(claim, counts)
    usual = [prior for prior in usual_priors(counts) if prior.fits_each_group]
    named = as_priors(usual if priors is None else priors)
    if len(named) == 1:  # one prior alone would always look robust
        named |= {prior.name: prior for prior in usual if prior.name not in named}
    if base is not None and priors is None:
        named["base"] = prior_types.hierarchical(base=base, name="base")
    fits = {name: fit(counts, prior, seed=seed) for name, prior in named.items()}
    own = {"base"} if priors is None else as_priors(priors).keys()
    rejected = rejected_usual({name: each.solution for name, each in fits.items()}, own)
    return sensitivity_of_fits(
        fits,
        claims,
        prob=prob,
        base=base,
        worst_strength=worst_strength,
        points=points,
        seed=seed,
        rejected=rejected,
    )


def sensitivity_of_fits(
    fits: dict[str, Posterior],
    inequalities: list[Inequality],
    *,
    prob: float,
    base: VectorLike | None,
    worst_strength: float,
    points: int = 200,
    seed: int,
    rejected: tuple[str, ...],
) -> Sensitivity:
    log.info("Varying the prior")
    counts, prob = next(iter(fits.values())).counts, require_probability(prob, "prob")
    worst_strength = require_number(worst_strength, "worst_strength", 1e-6, 1e15)
    for posterior in fits.values():
        require_proper(posterior, "varied")
    relative = prior_types.hierarchical(base=base).relative_alpha(counts)
    path = Mixture.along(counts.d, _path_alphas(counts, points), relative)
    solutions = {name: each.solution for name, each in fits.items()}
    claims = [
        assess(
            inequality,
            fits,
            path,
            prob=prob,
            worst_strength=worst_strength,
            seed=seed,
            rejected=rejected_for(inequality.quantity.rows, rejected, solutions),
        )
        for inequality in inequalities
    ]
    return Sensitivity(
        fits=fits,
        path_priors=path,
        rows=_examined_rows(fits, counts),
        claims=tuple(claims),
        rejected=rejected_for_estimates(rejected, solutions),
        worst_strength=worst_strength,
    )


def _path_alphas(counts: Counts, points: int) -> Array:
    """From a tenth of Perks' α to a hundred times the largest group's mean count."""
    lowest = np.floor(np.log10(0.1 / counts.d))
    highest = np.ceil(np.log10(max(counts.totals.max() / counts.d, 1))) + 2
    return np.logspace(lowest, highest, require_whole(points, "points", 2, _MAX_POINTS))


def _examined_rows(fits: dict[str, Posterior], counts: Counts) -> Array:
    most = _MOST_GROUPS
    if any(each.solution.column_key is not None for each in fits.values()):
        most = int(np.clip(_EXAMINED_CELLS // counts.d, _FEWEST_GROUPS, _MOST_GROUPS))
    return np.sort(spread(counts.totals, most))
