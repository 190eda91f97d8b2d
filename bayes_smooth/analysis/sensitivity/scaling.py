"""Small changes to a prior: power-scaling, and moving the hyperprior."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from bayes_smooth.analysis.fit import Posterior
from bayes_smooth.data.cells import kinds_in_group
from bayes_smooth.exact import formulas
from bayes_smooth.exact.solution import Solution
from bayes_smooth.numerics.arrays import Array
from bayes_smooth.numerics.arviz_statistics import (
    compute_power_scaling_sensitivity,
    smooth_log_weights,
)
from bayes_smooth.priors.hyperpriors import Hyperprior
from bayes_smooth.support.words import percent

NOTABLE_SHIFT = 0.5  # posterior standard deviations
HEAVY_WEIGHT = 0.2
_ARVIZ_THRESHOLD = 0.05
_FIXED_THRESHOLD = 0.2
_MOST_PARETO_K = 0.7
_ARVIZ_DRAWS = 2000


@dataclass(frozen=True)
class _Response:
    prior_scaling: float
    likelihood_scaling: float
    measure: str
    diagnosis: str


def power_scaling(fits: Mapping[str, Posterior], rows: Array) -> pd.DataFrame:
    """How the posterior responds when the prior, or the likelihood, is raised to a power near 1."""
    table = {}
    for name, posterior in fits.items():
        solution = posterior.solution
        if solution.is_one_dirichlet:
            response = _of_fixed_prior(posterior, rows)
        else:
            response = _of_hyperprior(solution)
        table[name] = {"prior_weight": posterior.typical_weight, **vars(response)}
    return pd.DataFrame.from_dict(table, orient="index").rename_axis("prior")


def _of_fixed_prior(posterior: Posterior, rows: Array) -> _Response:
    slopes = np.max([_largest_slopes(posterior.solution, row) for row in rows], axis=0)
    by_prior, by_likelihood = slopes.tolist()
    weight = percent(posterior.typical_weight)
    if by_prior == 0:
        diagnosis = f"flat, so power-scaling cannot see it; it holds {weight} of the weight"
    elif by_prior > _FIXED_THRESHOLD:
        diagnosis = f"some estimates respond to the prior {_also(by_likelihood, _FIXED_THRESHOLD)}"
    elif posterior.typical_weight > HEAVY_WEIGHT:
        diagnosis = f"little response, but it holds {weight} of the weight"
    else:
        diagnosis = "the data outweigh the prior"
    return _Response(by_prior, by_likelihood, "sd a doubling", diagnosis)


def _largest_slopes(solution: Solution, row: int) -> Array:
    """The largest move of a mean, in sd, for a doubling of the prior's or likelihood's power."""
    kinds, _ = kinds_in_group(solution.counts, row, [solution.column_key])
    alpha = solution.typical.of_group(row).alpha(kinds.column)[0]
    counts = solution.counts
    n_possible = counts.d if counts.impossible is None else int(counts.possible[row].sum())
    slopes = formulas.power_scaling_slopes(
        kinds.count, alpha, kinds.total, solution.strength_in(row), n_possible
    )
    _, sd = solution.moments(kinds)
    return np.asarray(np.log(2) * (np.abs(slopes)[:, sd > 0] / sd[sd > 0]).max(axis=1, initial=0))


def _of_hyperprior(solution: Solution) -> _Response:
    """ArviZ's sensitivity of log α to the hyperprior alone, and to the collapsed likelihood."""
    hyperprior = solution.prior.hyperprior(solution.counts.d)
    drawn = solution.draw_log_scale(np.random.default_rng(0), _ARVIZ_DRAWS)
    if hyperprior is None or drawn is None:
        return _Response(np.nan, np.nan, "none", "not measured for this kind of prior")
    log_scale, log_likelihood = drawn
    by_prior = compute_power_scaling_sensitivity(log_scale, hyperprior.log_density(log_scale))
    by_likelihood = compute_power_scaling_sensitivity(log_scale, log_likelihood)
    diagnosis = "the data outweigh the hyperprior"
    if by_prior > _ARVIZ_THRESHOLD:
        also = _also(by_likelihood, _ARVIZ_THRESHOLD)
        diagnosis = f"the posterior of α responds to the hyperprior {also}"
    return _Response(by_prior, by_likelihood, "ArviZ psense of log α", diagnosis)


def _also(by_likelihood: float, threshold: float) -> str:
    return "as well as the data" if by_likelihood > threshold else "alone"


def hyperprior_shifts(fits: Mapping[str, Posterior], rows: Array) -> pd.DataFrame:
    """What happens when each proper hyperprior is moved tenfold, down and up."""
    table = []
    for name, posterior in fits.items():
        solution, hyperprior = posterior.solution, posterior.prior.hyperprior(posterior.d)
        if hyperprior is None or posterior.log_evidence is None:
            continue
        groups = [kinds_in_group(posterior.counts, row, [solution.column_key])[0] for row in rows]
        mean, sd = np.hstack([solution.moments(kinds) for kinds in groups])
        for moved in (hyperprior.scaled(0.1), hyperprior, hyperprior.scaled(10)):
            after, pareto_k = _under(solution, moved)
            shift = (
                np.abs(np.hstack([after.means(kinds) for kinds in groups]) - mean)[sd > 0]
                / sd[sd > 0]
            )
            mean_log_strength, _ = after.log_strength_moments()
            alpha = np.exp(mean_log_strength) / posterior.d
            table.append([name, str(moved), alpha, shift.max(initial=0), _reliability(pareto_k)])
    columns = ["prior", "hyperprior", "geometric_mean_alpha", "largest_shift", "method"]
    return pd.DataFrame(table, columns=columns)


def _under(solution: Solution, hyperprior: Hyperprior) -> tuple[Solution, float | None]:
    """The posterior under another hyperprior, and Pareto's k if draws had to be reweighted."""
    if not solution.mixture.is_sampled:
        return solution.under_hyperprior(hyperprior), None
    log_weight = np.log(np.maximum(solution.mixture.weight, 1e-300))
    log_weight += solution.hyperprior_change(hyperprior)
    if np.ptp(log_weight) < 1e-9:
        return solution, None
    smoothed, pareto_k = smooth_log_weights(log_weight)
    return solution.reweighted(smoothed), pareto_k


def _reliability(pareto_k: float | None) -> str:
    if pareto_k is None:
        return "direct"
    doubt = ", so unreliable" if pareto_k > _MOST_PARETO_K else ""
    return f"reweighted draws; Pareto k {pareto_k:.2f}{doubt}"
