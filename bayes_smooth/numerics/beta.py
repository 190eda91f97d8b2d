"""Beta distributions and their mixtures, on the log-odds scale.

Log odds stay finite where a probability underflows, as it does for an empty cell under a small α.
SciPy's quantile can be far off for large parameters, so it serves only as a first guess.
"""

from typing import Any

import numpy as np
from scipy.special import betainc, betaincinv, digamma, expit, log_expit, logit, ndtr, ndtri, zeta

from bayes_smooth.numerics.arrays import Array
from bayes_smooth.numerics.special import log_beta
from bayes_smooth.numerics.sums import average

_NORMAL_FROM = 1e7  # the skew-corrected normal form is then good to about 1e-8
_UNDERFLOW = 600.0
_FARTHEST = 1e307


def log_odds_moments(a: Any, b: Any) -> tuple[Array, Array]:
    """Mean ψ(a) - ψ(b) and sd √(ψ'(a) + ψ'(b)) of the log odds."""
    sd = np.hypot(np.hypot(1 / a, 1 / b), np.sqrt(zeta(2, a + 1) + zeta(2, b + 1)))
    return digamma(a) - digamma(b), sd


def _nearly_normal(a: Array, b: Array) -> tuple[Array, Array, Array]:
    variance = 1 / (a - 0.5) + 1 / (b - 0.5)
    skew = ((1 / b) ** 2 - (1 / a) ** 2) / variance**1.5
    return np.log((a - 0.5) / (b - 0.5)), np.sqrt(variance), skew


def cdf(a: Any, b: Any, log_odds: Any) -> Array:
    """P(logit θ ≤ log_odds) for θ ~ Beta(a, b)."""
    a, b, y = np.broadcast_arrays(*(np.atleast_1d(v).astype(float) for v in (a, b, log_odds)))
    mirrored = y > 0
    a, b, y = np.where(mirrored, b, a), np.where(mirrored, a, b), -np.abs(y)
    normal = np.minimum(a, b) > _NORMAL_FROM
    tail = (y < -_UNDERFLOW) & (a > 0) & (b > 0) & ~normal
    usual = ~normal & ~tail
    below = np.empty(a.shape)
    below[usual] = betainc(a[usual], b[usual], expit(y[usual]))
    if tail.any():
        with np.errstate(over="ignore"):
            below[tail] = np.exp(a[tail] * y[tail] - np.log(a[tail]) - log_beta(a[tail], b[tail]))
    if normal.any():
        mean, sd, skew = _nearly_normal(a[normal], b[normal])
        z = np.clip(y[normal] - mean, -40 * sd, 40 * sd) / sd
        below[normal] = ndtr(z - skew / 6 * (z * z - 1))
    return np.where(mirrored, 1 - below, below)


def first_guess(a: Array, b: Array, p: Array) -> Array:
    """The log odds of a quantile of each Beta, unchecked."""
    guess = np.empty(a.shape)
    normal = np.minimum(a, b) > _NORMAL_FROM / 100
    mean, sd, skew = _nearly_normal(a[normal], b[normal])
    z = ndtri(p[normal])
    guess[normal] = mean + sd * (z + skew / 6 * (z * z - 1))
    guess[~normal] = logit(betaincinv(a[~normal], b[~normal], p[~normal]))
    lost = ~(np.abs(guess) < _UNDERFLOW)
    a, b, p = a[lost], b[lost], p[lost]
    low = (np.log(p * a) + log_beta(a, b)) / a
    high = -(np.log((1 - p) * b) + log_beta(a, b)) / b
    guess[lost] = np.where(guess[lost] < 0, low, high)
    return np.clip(np.nan_to_num(guess), -_FARTHEST, _FARTHEST)


def quantile(a: Array, b: Array, weight: Array, p: Any) -> Array:
    """Log odds at which each mixture Σ_k weight[k] Beta(a[k], b[k]) has probability p below.

    Newton's method, falling back on bisection whenever a step leaves the bracket.
    """
    p = np.broadcast_to(p, a.shape[1])
    weight = np.broadcast_to(weight.reshape(len(a), -1), a.shape)
    heaviest = weight.argmax(axis=0), np.arange(a.shape[1])
    main_a, main_b = a[heaviest], b[heaviest]
    # Under α = 0 an empty cell is certainly 0, and the only filled one certainly 1.
    y = np.where(main_a == 0, -np.inf, np.inf)
    todo = np.flatnonzero((main_a > 0) & (main_b > 0))
    a, b, p, weight = a[:, todo], b[:, todo], p[todo], weight[:, todo]
    y[todo] = first_guess(main_a[todo], main_b[todo], p)
    low, high = np.full(len(todo), -_FARTHEST), np.full(len(todo), _FARTHEST)
    for iteration in range(200):
        now = y[todo]
        miss = average(weight, cdf(a, b, now)) - p
        low, high = np.where(miss < 0, now, low), np.where(miss < 0, high, now)
        go_on = (np.abs(miss) > 1e-9 * np.minimum(p, 1 - p)) & (high - low > 1e-13 * np.abs(now))
        if not go_on.any():
            break
        todo, a, b, weight, p, now, miss, low, high = (
            values[..., go_on] for values in (todo, a, b, weight, p, now, miss, low, high)
        )
        with np.errstate(all="ignore"):
            density = average(
                weight, np.exp(a * log_expit(now) + b * log_expit(-now) - log_beta(a, b))
            )
            newton = now - miss / density
        trusted = (low < newton) & (newton < high) & (iteration < 30)
        y[todo] = np.where(trusted, newton, np.sinh((np.arcsinh(low) + np.arcsinh(high)) / 2))
    return np.asarray(y)
