"""θ ~ Dirichlet(α) for the readable models, in coordinates that NUTS can sample at any α and N.

θ is made by breaking a stick. The log odds of the breaks are independent, before and after the
counts are seen, but where x + α is small each has a cliff on one side and a tail of length 1/α on
the other. So the sampler moves in a variable that a smooth warp stretches to that shape. The counts
set only the warp: with its Jacobian, the prior of θ is exactly the Dirichlet.
"""

from collections.abc import Callable

import numpy as np
import pymc as pm
import pytensor
import pytensor.tensor as pt

from bayes_smooth.data.counts import Counts
from bayes_smooth.mcmc.variables import Tensor, observe_textbook
from bayes_smooth.numerics.arrays import Array

_HALVINGS = 70
_FARTHEST = 60.0  # of asinh z


def warp(z: Tensor, centre: Tensor, width: Tensor, low: Tensor, high: Tensor) -> Tensor:
    """A line through `centre`, whose slope grows by `low` far below it and by `high` far above."""
    return centre + width * z - low * pt.softplus(-z) + high * pt.softplus(z)


def log_warp_slope(z: Tensor, width: Tensor, low: Tensor, high: Tensor) -> Tensor:
    return pt.log(width + low * pt.sigmoid(-z) + high * pt.sigmoid(z))


def unwarp(value: Tensor, *settings: Tensor) -> Tensor:
    """The z that `warp` takes to this value, by bisection. Only draws from the prior need it."""

    def halve(step: Tensor, guess: Tensor, wanted: Tensor, *own: Tensor) -> Tensor:
        return guess + step * pt.sign(wanted - warp(pt.sinh(guess), *own))

    steps = _FARTHEST * 0.5 ** np.arange(1, _HALVINGS)
    known = [value, *map(pt.as_tensor, settings)]
    guesses = pytensor.scan(halve, [steps], [pt.zeros_like(value)], known, return_updates=False)
    return pt.sinh(guesses[-1])


def _after(values: Tensor) -> Tensor:
    """For each cell but the last, the sum over those that follow it."""
    return pt.cumsum(values[..., :0:-1], axis=-1)[..., ::-1]


def _settings(a: Tensor, b: Tensor) -> list[Tensor]:
    """The warp that takes a standard variable near to the logit of Beta(a, b)."""
    width = pt.sqrt(1 / (a + 4) + 1 / (b + 4))
    return [pt.log1p(a) - pt.log1p(b), width, 1 / (a * (1 + a)), 1 / (b * (1 + b))]


def _log_density(z: Tensor, a: Tensor, b: Tensor, *settings: Tensor) -> Tensor:
    odds = warp(z, *settings)
    of_odds = -a * pt.softplus(-odds) - b * pt.softplus(odds) - pt.special.betaln(a, b)
    return of_odds + log_warp_slope(z, *settings[1:])


def _draw(a: Tensor, b: Tensor, *settings_and_size: Tensor) -> Tensor:
    *settings, size = settings_and_size

    def log_gamma(shape: Tensor) -> Tensor:
        lifted = pm.Gamma.dist(shape + 1, 1.0, size=size)
        return pt.log(lifted) - pm.Exponential.dist(1.0, size=size) / shape

    return unwarp(log_gamma(a) - log_gamma(b), *settings)


def start_at_zero(variable: Tensor, *_: Tensor) -> Tensor:
    return pt.zeros(variable.shape)


def log_dirichlet(x: Array, alpha: Tensor, name: str = "breaks") -> Tensor:
    """Add the free variable `name` to the current model, and give log θ."""
    alpha, count = alpha * pt.ones(x.shape), pt.as_tensor(x.astype(float))
    settings = _settings((count + alpha)[..., :-1], _after(count + alpha))
    breaks = pm.CustomDist(
        name,
        alpha[..., :-1],
        _after(alpha),
        *settings,
        logp=_log_density,
        dist=_draw,
        support_point=start_at_zero,
        shape=(*x.shape[:-1], x.shape[-1] - 1),
    )
    return _from_odds(warp(breaks, *settings))


def _from_odds(odds: Tensor) -> Tensor:
    nothing = pt.zeros_like(odds[..., :1])
    left_over = pt.concatenate([nothing, pt.cumsum(-pt.softplus(odds), axis=-1)], axis=-1)
    return left_over + pt.concatenate([-pt.softplus(-odds), nothing], axis=-1)


def _mixture_log_density(
    z: Tensor, weight: Tensor, a: Tensor, b: Tensor, *settings: Tensor
) -> Tensor:
    widened = (pt.expand_dims(each, -2) for each in (z, *settings))
    z, *own = widened
    return pt.logsumexp(pt.log(weight) + _log_density(z, a, b, *own).sum(axis=-1), axis=-1)


def _mixture_draw(weight: Tensor, a: Tensor, b: Tensor, *settings_and_size: Tensor) -> Tensor:
    *settings, _ = settings_and_size
    is_chosen = pm.Multinomial.dist(1, weight)[..., None]
    return _draw((is_chosen * a).sum(axis=-2), (is_chosen * b).sum(axis=-2), *settings, None)


def log_mixture(x: Array, alpha: Tensor, weight: Array, name: str = "breaks") -> Tensor:
    """The same for a mixture of Dirichlets, whose components lie along the last axis but one.

    The warp is that of the least pseudocounts, whose tails are the longest.
    """
    alpha = pt.as_tensor(alpha)
    least = pt.as_tensor(x.astype(float)) + alpha.min(axis=-2)
    settings = _settings(least[..., :-1], _after(least))
    breaks = pm.CustomDist(
        name,
        weight,
        alpha[..., :-1],
        _after(alpha),
        *settings,
        logp=_mixture_log_density,
        dist=_mixture_draw,
        support_point=start_at_zero,
        signature="(k),(k,n),(k,n),(n),(n),(n),(n)->(n)",
        shape=(*x.shape[:-1], x.shape[-1] - 1),
    )
    return _from_odds(warp(breaks, *settings))


def over_possible(counts: Counts, log_theta_of: Callable[[Array, Array, str], Tensor]) -> Tensor:
    """log θ of a table with impossible cells, on the counts' dimensions.

    Groups with as many possible cells are declared together: `log_theta_of` takes their rows as a
    column, the columns of those cells, and a name for the free variable.
    """
    possible, sizes = counts.possible, counts.possible.sum(axis=1)
    log_theta = pt.as_tensor(np.where(possible, 0.0, -np.inf))
    for size in np.unique(sizes[sizes > 1]):
        rows = np.flatnonzero(sizes == size)
        columns = np.nonzero(possible[rows])[1].reshape(len(rows), size)
        own = log_theta_of(rows[:, None], columns, f"breaks_of_{size}")
        log_theta = log_theta[rows[:, None], columns].set(own)
    return log_theta[0] if counts.groups is None else log_theta


def log_dirichlet_of(counts: Counts, alpha: Tensor) -> Tensor:
    """log θ under one pseudocount a category, leaving out any impossible cells."""
    x = counts.dense()
    if counts.impossible is None:
        return log_dirichlet(counts.on_dims(x), alpha)
    return over_possible(
        counts, lambda rows, columns, name: log_dirichlet(x[rows, columns], alpha[columns], name)
    )


def observe(x: Array, log_theta: Tensor, dims: tuple[str, ...]) -> None:
    """Add `log_theta`, `theta`, and x ~ Multinomial(N, θ)."""
    log_theta = pm.Deterministic("log_theta", log_theta, dims=dims)
    theta = pm.Deterministic("theta", pt.exp(pt.maximum(log_theta, -700)), dims=dims)
    pm.Multinomial("counts", x.sum(axis=-1), theta, observed=x, dims=dims)


def observe_learned(x: Array, alpha: Tensor, dims: tuple[str, ...], form: str) -> None:
    """θ and the counts under an unknown α, and `theta_mean`, the mean of θ given α."""
    if form == "textbook":
        observe_textbook(x, alpha, dims)
        return
    observe(x, log_dirichlet(x, alpha), dims)
    pm.Deterministic("theta_mean", (x + alpha) / (x + alpha).sum(-1, keepdims=True), dims=dims)
