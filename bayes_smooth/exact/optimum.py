"""The global maximum of a score over α, which may lie at 0, at infinity or nowhere."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy

from bayes_smooth.exact.curves import Curve
from bayes_smooth.numerics.arrays import Array

PRACTICAL_NATS = 2.0


@dataclass(frozen=True)
class Optimum:
    """`kind` is "interior", "zero", "infinite" or "unidentified"; `peaks` are the local maxima."""

    kind: str
    alpha: float
    score: float
    peaks: tuple[float, ...] = ()


def _search_grid(curve: Curve) -> Array:
    """log α from where the prior is a speck of one observation to where it swamps them all."""
    lowest = -np.log(curve.relative.max() * np.abs(curve.weight).sum()) - 6
    largest = np.max(np.maximum(curve.count, 1) / curve.relative)
    return np.arange(lowest, np.log(largest) + 17, 0.5)


def maximise(curve: Curve) -> Optimum:
    """Find every local maximum from the slope's changes of sign, and compare with both limits."""
    if not len(curve.weight):
        return Optimum("unidentified", np.nan, 0.0)
    grid = _search_grid(curve)
    slope = curve.slope(np.exp(grid))
    if np.abs(slope).max() < 1e-13 * np.abs(curve.weight).sum():
        return Optimum("unidentified", np.nan, curve.at_infinity)

    def slope_at(log_alpha: float) -> Any:
        return curve.slope(np.exp(log_alpha))[0]

    flips = np.flatnonzero((slope[:-1] > 0) & (slope[1:] <= 0))
    # Rounding alone can flip the sign of a slope that has all but vanished.
    turns = [i for i in flips if slope_at(grid[i]) > 0 >= slope_at(grid[i + 1])]
    peaks = np.exp(
        [scipy.optimize.brentq(slope_at, grid[i], grid[i + 1], xtol=1e-12) for i in turns]
    )
    gains = curve.gain(peaks) if len(peaks) else peaks
    real = (np.abs(gains) > 1e-11) | (peaks < curve.prior_dominates_from)
    peaks, gains = peaks[real], gains[real]
    local = tuple(map(float, peaks))
    zero_gain = curve.at_zero - curve.at_infinity
    if len(peaks) and gains.max() > max(zero_gain, 0):
        best = float(peaks[gains.argmax()])
        return Optimum("interior", best, float(curve(best)[0]), local)
    if zero_gain > 0:
        return Optimum("zero", 0.0, curve.at_zero, local)
    return Optimum("infinite", np.inf, curve.at_infinity, local)


def practical_range(curve: Curve, best: Optimum) -> tuple[float, float]:
    """The stretch of α around the optimum whose score is within `PRACTICAL_NATS` of it."""
    if best.kind == "unidentified":
        return 0.0, np.inf
    grid = _search_grid(curve)
    start = float(np.clip(np.log(max(best.alpha, 1e-300)), grid[0], grid[-1]))

    def margin(log_alpha: float) -> Any:
        return curve(np.exp(log_alpha))[0] - best.score + PRACTICAL_NATS

    def edge(outward: Array, limit: float) -> float:
        inner = start
        for outer in outward:
            if margin(outer) < 0:
                if margin(inner) <= 0:
                    return float(np.exp(inner))
                return float(np.exp(scipy.optimize.brentq(margin, inner, outer, xtol=1e-7)))
            inner = outer
        return limit

    return edge(grid[grid < start][::-1], 0.0), edge(grid[grid > start], np.inf)
