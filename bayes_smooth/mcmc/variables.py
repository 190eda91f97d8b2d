"""Pieces of the readable PyMC models, which users sample and extend."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt

from bayes_smooth.numerics.arrays import Array
from bayes_smooth.priors.hyperpriors import FlatEntropy, Hyperprior, LogNormal, log_entropy_slope

type Tensor = Any


def positive(name: str, hyperprior: Hyperprior) -> Tensor:
    """A variable with this hyperprior."""
    if isinstance(hyperprior, LogNormal):
        return pm.LogNormal(name, np.log(hyperprior.median), hyperprior.log_sd)
    if isinstance(hyperprior, FlatEntropy):
        return _with_density(name, partial(_flat_entropy, hyperprior), hyperprior.draw)
    if hyperprior.rate:
        return pm.Gamma(name, hyperprior.shape, hyperprior.rate)
    return _with_density(name, lambda value: (hyperprior.shape - 1) * pt.log(value))


def _flat_entropy(hyperprior: FlatEntropy, value: Tensor) -> Tensor:
    log_slope = log_entropy_slope(value / hyperprior.factor, float(hyperprior.d), pt.log)
    return log_slope - pt.log(value * np.log(hyperprior.d))


def _with_density(
    name: str, logp: Callable[[Tensor], Tensor], draw: Callable[..., Array] | None = None
) -> Tensor:
    return pm.CustomDist(
        name,
        logp=logp,
        random=None if draw is None else lambda rng, size: draw(rng, size),
        support_point=lambda variable, *_: pt.ones(variable.shape),
        default_transform=pm.distributions.transforms.log,
    )


def observe_textbook(x: Array, alpha: Tensor, dims: tuple[str, ...]) -> None:
    """θ ~ Dirichlet(α) and x ~ Multinomial(N, θ)."""
    theta = pm.Dirichlet("theta", alpha * np.ones(x.shape), dims=dims)
    pm.Multinomial("counts", x.sum(axis=-1), theta, observed=x, dims=dims)
