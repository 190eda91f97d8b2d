"""Where a curve changes sign, and where distribution functions reach a probability."""

from collections.abc import Callable

import numpy as np
import scipy
from scipy.special import ndtri

from bayes_smooth.numerics.arrays import Array

_MOST_STEPS = 120
_SECANT_STEPS = 12
FARTHEST = 1e300


def crossings(
    margin: Callable[[float], float], grid: Array, on_grid: Array, noise: float, tolerance: float
) -> tuple[list[float], bool]:
    """Where a margin changes sign by more than its noise, and whether it starts positive."""
    is_clear = np.abs(on_grid) > noise
    is_positive, points = on_grid[is_clear] > 0, grid[is_clear]
    known = dict(zip(points, on_grid[is_clear], strict=True))

    def recalled(at: float) -> float:
        return known[at] if at in known else margin(at)

    roots = [
        scipy.optimize.brentq(recalled, points[i], points[i + 1], xtol=tolerance)
        for i in np.flatnonzero(np.diff(is_positive))
    ]
    return roots, bool(is_positive[0]) if len(points) else True


def quantiles(
    cdf: Callable[[Array, Array], Array],
    p: Array,
    guess: Array,
    spread: Array,
    *,
    bounds: tuple[float, float],
    tolerance: float,
) -> Array:
    """For each i, the point at which `cdf(points, i)` reaches p[i], to `tolerance` in z.

    A distribution function is nearly straight in normal scores, so the secant method is used
    there, starting from the slope 1 / spread. Bisection takes over when a step leaves the bracket.
    """
    target, point, reach = ndtri(p), np.clip(guess, *bounds).astype(float), spread.astype(float)
    low, high = (np.full(len(p), edge) for edge in np.clip(bounds, -FARTHEST, FARTHEST))
    last_point, last_miss = np.full(len(p), np.nan), np.full(len(p), np.nan)
    todo = np.arange(len(p))
    for step in range(_MOST_STEPS):
        now = point[todo]
        miss = ndtri(np.clip(cdf(now, todo), 0, 1)) - target[todo]
        low[todo] = np.where(miss < 0, now, low[todo])
        high[todo] = np.where(miss < 0, high[todo], now)
        with np.errstate(all="ignore"):
            secant = (now - last_point[todo]) / (miss - last_miss[todo])
            reach[todo] = np.where(np.isfinite(secant) & (secant > 0), secant, reach[todo])
            proposed = now - np.clip(miss, -8, 8) * reach[todo]
        last_point[todo], last_miss[todo] = now, miss
        is_inside = (low[todo] < proposed) & (proposed < high[todo])
        is_found = np.abs(miss) < tolerance
        middle = _middle(low[todo], high[todo])
        takes_turn = step < _SECANT_STEPS or step % 3 == 0
        point[todo] = np.where(is_inside & takes_turn, proposed, middle)
        point[todo[is_found]] = np.where(is_inside, proposed, now)[is_found]
        is_pinned = high[todo] - low[todo] <= 1e-13 * np.abs(now) + 1 / FARTHEST
        todo = todo[~is_found & ~is_pinned]
        if not len(todo):
            break
    return point


def _middle(low: Array, high: Array) -> Array:
    """Halfway in the exponent, since a quantile may be 10⁻²⁰⁰ as well as 10²⁰⁰."""
    sizes = np.sqrt(np.maximum(np.abs([low, high]), 1 / FARTHEST))
    geometric = sizes[0] * sizes[1] * np.where(high > 0, 1, -1)
    return np.where((low < 0) & (high > 0), 0.0, geometric)
