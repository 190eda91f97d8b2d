"""ArviZ's statistics, on plain arrays. This is the only module that imports `arviz_stats`.

ArviZ's array layer (`arviz_stats.base`) changes between minor versions, so it is used only where
there is no top-level function. Imports are deferred because they take over a second.
"""

import warnings

import numpy as np

from bayes_smooth.numerics.arrays import Array

_MIN_LOG_DENSITY_RANGE = 1e-6
# psense takes the quantiles of its tail ESS from this setting, which is the user's to change.
_PSENSE_SETTINGS = {"stats.ci_prob": 0.9}


def compute_r_hat(draws: Array) -> Array:
    """Return the rank-normalised R-hat of each quantity in chain × draw × quantity `draws`."""
    from arviz_stats import rhat

    with np.errstate(all="ignore"):  # a constant chain gives NaN
        r_hat = rhat(draws, chain_axis=0, draw_axis=1)
    return np.asarray(r_hat)


def compute_ess(draws: Array, method: str) -> Array:
    """Return each quantity's effective sample size, by ArviZ's `method` ("bulk" or "mean")."""
    from arviz_stats import ess

    with np.errstate(all="ignore"):  # a constant chain gives NaN
        sample_size = ess(draws, method=method, chain_axis=0, draw_axis=1)
    return np.asarray(sample_size)


def compute_power_scaling_sensitivity(draws: Array, log_density: Array) -> float:
    """Return the sensitivity of a scalar's `draws` to power-scaling one factor of its posterior.

    `log_density` is the log of that factor, prior or likelihood, at each draw.
    """
    import xarray as xr
    from arviz_base import rc_context
    from arviz_stats import psense

    if np.ptp(log_density) < _MIN_LOG_DENSITY_RANGE:  # constant weights have no Pareto tail to fit
        return 0.0
    sample_dims = ["chain", "draw"]
    # psense treats both factors alike, so a likelihood can be passed as `log_prior` too.
    groups = {
        "posterior": xr.Dataset({"parameter": (sample_dims, draws[None])}),
        "log_prior": xr.Dataset({"parameter": (sample_dims, log_density[None])}),
    }
    with rc_context(_PSENSE_SETTINGS), warnings.catch_warnings():
        # Pareto's k ignores scale. At powers of 0.99 and 1.01 it can pass 0.7 while every weight
        # is within 5% of the mean, where importance sampling is accurate.
        warnings.filterwarnings("ignore", "Estimated shape parameter of Pareto distribution")
        sensitivity = psense(xr.DataTree.from_dict(groups), group="prior", sample_dims=sample_dims)
    return float(sensitivity["parameter"])


def smooth_log_weights(log_weights: Array) -> tuple[Array, float]:
    """Return the Pareto-smoothed, normalised log importance weights, and Pareto's k."""
    from arviz_stats.base import array_stats

    # psislw takes a log likelihood to divide by, which is the negative log weight.
    smoothed, pareto_k = array_stats.psislw(-log_weights)
    return np.asarray(smoothed), float(pareto_k)
