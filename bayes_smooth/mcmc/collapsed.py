"""Pieces of the likelihood of an unknown α, with θ integrated out."""

from dataclasses import replace

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from scipy.optimize import minimize_scalar
from scipy.special import gammaln

from bayes_smooth.mcmc import nuts
from bayes_smooth.mcmc.variables import Tensor
from bayes_smooth.numerics.arrays import Array
from bayes_smooth.priors.hyperpriors import FlatEntropy, Hyperprior, LogNormal, log_entropy_slope

_STIRLING_FROM = 1e4
_MINOR_PEAK = 12  # nats below the highest


def log_rising(a: Tensor, n: Tensor) -> Tensor:
    """log Γ(a + n) - log Γ(a); by Stirling for a large a, where rounding would trap a chain."""
    small, large = pt.minimum(a, _STIRLING_FROM), pt.maximum(a, _STIRLING_FROM)
    stirling = (large - 0.5) * pt.log1p(n / large) + n * (pt.log(large + n) - 1)
    stirling += (1 / (large + n) - 1 / large) / 12
    return pt.where(a < _STIRLING_FROM, pt.gammaln(small + n) - pt.gammaln(small), stirling)


def add_hyperprior(log_x: Tensor) -> None:
    """Log-normal and gamma hyperpriors in one expression, so that one compilation serves both."""
    hyper = nuts.vector("hyper")
    mu, precision, gamma_shape, rate = hyper[0], hyper[1], hyper[2], hyper[3]
    normal = -precision * (log_x - mu) ** 2 / 2
    pm.Potential("hyperprior", normal + gamma_shape * log_x - rate * pt.exp(log_x))


def add_flat_entropy(log_x: Tensor) -> None:
    hyper = nuts.vector("hyper")
    pm.Potential("hyperprior", log_entropy_slope(pt.exp(log_x) / hyper[1], hyper[0], pt.log))


def hyperprior_data(hyperprior: Hyperprior) -> list[float]:
    """The values for `add_hyperprior`, or for `add_flat_entropy`."""
    if isinstance(hyperprior, FlatEntropy):
        return [hyperprior.d, hyperprior.factor]
    if isinstance(hyperprior, LogNormal):
        return [np.log(hyperprior.median), hyperprior.log_sd**-2, 0, 0]
    return [0, 0, hyperprior.shape, hyperprior.rate]


def peaks(density: nuts.LogDensity, direction: Array, grid: Array) -> Array:
    """The distances along a line at which the density has a peak that matters, highest first."""

    def depth(distance: float) -> float:
        return -density(distance * direction)[0]

    depths = np.pad([depth(distance) for distance in grid], 1, constant_values=np.inf)
    rough = grid[(depths[1:-1] < depths[:-2]) & (depths[1:-1] <= depths[2:])]
    found = [minimize_scalar(depth, bounds=(at - 0.5, at + 0.5)) for at in rough]
    found.sort(key=lambda peak: peak.fun)
    return np.array([peak.x for peak in found if peak.fun < found[0].fun + _MINOR_PEAK])


def with_rounding_doubt(run: nuts.Run, weight: Array, arguments: Array) -> nuts.Run:
    """Mark a run whose log density is a sum of log Γ(arguments) too large to be accurate."""
    if np.finfo(float).eps * np.linalg.norm(weight * gammaln(arguments)) < 0.1:
        return run
    return replace(run, doubt="the counts or α are so large that rounding blurs PyMC's log density")
