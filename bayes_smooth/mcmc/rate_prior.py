"""The density of a learned base's log rates, written for PyTensor."""

import numpy as np
import pymc as pm
import pytensor.tensor as pt

from bayes_smooth.mcmc.simplex import log_warp_slope, start_at_zero, unwarp, warp
from bayes_smooth.mcmc.variables import Tensor
from bayes_smooth.numerics.arrays import Array
from bayes_smooth.priors import rate_density
from bayes_smooth.priors.rate_density import N_CORE, STEP, RateDensity


def core(offset: Tensor, standard: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The hyperbola at these distances from its location, and its two slopes."""
    logs = rate_density.SLOPE_MEANS + rate_density.SLOPE_SDS * standard
    slopes = 1 / (pt.exp(-logs) + 1 / rate_density.STEEPEST)
    left, right = slopes[0], slopes[1]
    width = rate_density.LEAST_WIDTH + rate_density.WIDENING * (
        1 / (1 + left) - 1 / (1 + rate_density.STEEPEST)
    )
    z = offset - pt.log1p(right / left) / right
    return ((left - right) * z - (left + right) * pt.sqrt(width**2 + z**2)) / 2, left, right


def with_tails(log_density: Tensor, left: Tensor, right: Tensor) -> Tensor:
    """Log weights on a grid whose two ends also stand for the tails beyond them."""
    lowest = log_density[0].inc(pt.log(0.5 + 1 / (STEP * left)))
    return lowest[-1].inc(pt.log(0.5 + 1 / (STEP * right)))


def location_prior(location: Tensor, limits: Tensor) -> Tensor:
    return -((location - pt.clip(location, limits[0], limits[1])) ** 2) / 2


def log_rates(x: Array) -> Tensor:
    """Add every category's log rate, and the parameters of their density, to the current model.

    x is groups × d. It sets the coordinates that the sampler moves in, and not the prior.
    """
    d, column_totals = x.shape[1], x.sum(axis=0)
    density, middle = RateDensity.of(d, int(x.sum())), -np.log(d)
    location = middle + pm.CustomDist(
        "rate_location",
        logp=lambda value: location_prior(middle + value, density.location_range),
        dist=lambda size: pm.Normal.dist(density.starts(d)[0, 0] - middle, 0.01, size=size),
    )
    slopes = pm.Normal("rate_slopes", shape=N_CORE - 1)
    wiggle = pm.Normal("rate_wiggle", shape=len(density.centres))
    # The observations that come fresh from the base, roughly: in a group, all; else one a cell.
    fresh = column_totals if len(x) == 1 else np.count_nonzero(x, axis=0)
    centre = np.log(np.maximum(column_totals, 0.5) / x.sum())

    def settings(slopes: Tensor) -> list[Tensor]:
        _, left, _ = core(0.0, slopes)
        return [centre, (fresh + 2.0) ** -0.5, (fresh == 0) / (left * (1 + left)), 0.0]

    def on_grid(location: Tensor, slopes: Tensor, wiggle: Tensor) -> Tensor:
        values, left, right = core(density.grid - location, slopes)
        return with_tails(values + wiggle @ density.bumps, left, right)

    def log_density(z: Tensor, location: Tensor, slopes: Tensor, wiggle: Tensor) -> Tensor:
        log_rate = warp(z, *settings(slopes))
        of_rates = core(log_rate - location, slopes)[0] + wiggle @ density.bumps_at(
            log_rate, pt.exp
        )
        of_rates -= pt.logsumexp(on_grid(location, slopes, wiggle)) + np.log(STEP)
        # The rates' common scale is arbitrary. A gamma density holds their sum near 1.
        log_sum = pt.logsumexp(log_rate)
        of_sum = fresh.sum() * (log_sum - pt.expm1(log_sum))
        return pt.sum(of_rates + log_warp_slope(z, *settings(slopes)[1:])) + of_sum

    def draw(location: Tensor, slopes: Tensor, wiggle: Tensor, size: Tensor) -> Tensor:
        point = pm.Categorical.dist(logit_p=on_grid(location, slopes, wiggle), size=d)
        log_rate = density.grid[0] + STEP * (point + pm.Triangular.dist(-1, 1, 0, size=d))
        log_rate -= pt.eq(point, 0) * pm.Exponential.dist(core(0.0, slopes)[1], size=d)
        return unwarp(log_rate - pt.logsumexp(log_rate), *settings(slopes))

    coordinates = pm.CustomDist(
        "rate_coordinates",
        location,
        slopes,
        wiggle,
        logp=log_density,
        dist=draw,
        support_point=start_at_zero,
        signature="(),(s),(w)->(d)",
        dims="category",
    )
    return pm.Deterministic("log_rate", warp(coordinates, *settings(slopes)), dims="category")
