"""Differences of log-gamma and digamma functions that keep their relative accuracy.

Subtracting `gammaln(a + n) - gammaln(a)` loses every digit once a is large. Here the Stirling
series is differenced term by term instead.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.polynomial.polynomial import polyval
from scipy.special import digamma, gammaln, zeta

from bayes_smooth.numerics.arrays import Array

_STIRLING_FROM = 15
_BERNOULLI = np.array([1 / 6, -1 / 30, 1 / 42, -1 / 30, 5 / 66, -691 / 2730])
_EVEN = 2.0 * np.arange(1, len(_BERNOULLI) + 1)

type Formula = Callable[[Array, Array], Any]


def _either(a: Any, n: Any, condition: Formula, if_true: Formula, if_false: Formula) -> Array:
    """Evaluate each formula only where it is accurate."""
    a, n = np.broadcast_arrays(np.asarray(a, dtype=float), np.asarray(n, dtype=float))
    chosen = condition(a, n)
    if chosen.all():
        return np.asarray(if_true(a, n))
    if not chosen.any():
        return np.asarray(if_false(a, n))
    result = np.empty(a.shape)
    result[chosen] = if_true(a[chosen], n[chosen])
    result[~chosen] = if_false(a[~chosen], n[~chosen])
    return result


def _is_small(a: Array, _: Array) -> Array:
    return a < _STIRLING_FROM


def _gamma_tail(z: Array) -> Any:
    """log Γ(z) - (z - ½) log z + z - ½ log 2π."""
    return polyval((1 / z) ** 2, _BERNOULLI / (_EVEN * (_EVEN - 1))) / z


def _digamma_tail_difference(a: Array, n: Array) -> Any:
    """ψ(a + n) - ψ(a) - log(1 + n/a), for large a."""
    growth = np.log1p(n / a)
    terms = (-b / k * a**-k * np.expm1(-k * growth) for b, k in zip(_BERNOULLI, _EVEN, strict=True))
    return n / (a + n) / (2 * a) + sum(terms)


def _log1p_shortfall(r: Array) -> Any:
    """r - log(1 + r)."""
    small = np.minimum(r, 0.05)
    return np.where(r < 0.05, small**2 * polyval(-small, 1 / np.arange(2, 15)), r - np.log1p(r))


def log_rising(a: Any, n: Any) -> Array:
    """log Γ(a + n) - log Γ(a)."""

    def stirling(a: Array, n: Array) -> Any:
        leading = (a - 0.5) * np.log1p(n / a) + n * (np.log(a + n) - 1)
        return leading + (_gamma_tail(a + n) - _gamma_tail(a))

    return _either(a, n, _is_small, lambda a, n: gammaln(a + n) - gammaln(a), stirling)


def log_beta(a: Any, b: Any) -> Array:
    """log B(a, b)."""
    low = np.minimum(a, b)
    return np.asarray(gammaln(low) - log_rising(np.maximum(a, b), low))


def log_multiset(a: Any, n: Any) -> Array:
    """log Γ(a + n) - log Γ(a) - log n!, for n ≥ 1. Small even where n is huge."""
    return np.asarray(-log_beta(a, n) - np.log(n))


def rising_excess(a: Any, n: Any) -> Array:
    """log_rising(a, n) - n log a = Σ log(1 + k/a) over k < n. Vanishes as a grows."""

    def stirling(a: Array, n: Array) -> Any:
        leading = (n - 0.5) * np.log1p(n / a) - a * _log1p_shortfall(n / a)
        return leading + (_gamma_tail(a + n) - _gamma_tail(a))

    return _either(a, n, _is_small, lambda a, n: log_rising(a, n) - n * np.log(a), stirling)


def digamma_difference(a: Any, n: Any) -> Array:
    """ψ(a + n) - ψ(a)."""

    def shifted(a: Array, n: Array) -> Any:
        steps = sum(n / (a + k + n) / (a + k) for k in range(_STIRLING_FROM))
        far = a + _STIRLING_FROM
        return steps + np.log1p(n / far) + _digamma_tail_difference(far, n)

    return _either(
        a, n, lambda a, n: n > a / 1000, lambda a, n: digamma(a + n) - digamma(a), shifted
    )


def expected_tables(a: Any, n: Any) -> Array:
    """Σ a / (a + k) over k < n: the slope of log_rising in log a."""
    return np.asarray(a * digamma_difference(a, n))


def expected_repeats(a: Any, n: Any) -> Array:
    """n - expected_tables(a, n). Vanishes as a grows."""

    def stirling(a: Array, n: Array) -> Any:
        return a * (_log1p_shortfall(n / a) - _digamma_tail_difference(a, n))

    return _either(a, n, _is_small, lambda a, n: n - expected_tables(a, n), stirling)


def trigamma(z: Any) -> Array:
    """ψ'(z) to 1e-11, several times faster than SciPy's."""
    far = 1 / (z + 6.0)
    series = far * (1 + far / 2 + far**2 * polyval(far**2, _BERNOULLI))
    return np.asarray(series + sum((1 / (z + k)) ** 2 for k in range(6)))


def inverse_trigamma(value: Any) -> Array:
    """The z at which ψ'(z) has this value, by Newton's method on log ψ' in log z."""
    z = (1 + np.sqrt(1 + 4 * value)) / (2 * value)
    for _ in range(4):
        at, tetragamma = trigamma(z), 2 * zeta(3, z)
        z = z * (at / value) ** (at / (z * tetragamma))
    return np.asarray(z)
