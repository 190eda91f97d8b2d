"""Sums and weighted averages that keep their digits."""

import numpy as np
from scipy.special import logsumexp

from bayes_smooth.numerics.arrays import Array


def sum_of_others(values: Array, add: np.ufunc = np.add) -> Array:
    """For each of two or more entries along the last axis, the sum of all the others.

    It is added up from both ends, since the total less a dominant entry would cancel.
    """
    before = add.accumulate(values[..., :-1], axis=-1)
    after = add.accumulate(values[..., :0:-1], axis=-1)[..., ::-1]
    others = np.empty_like(values)
    others[..., 0] = after[..., 0]
    others[..., 1:-1] = add(before[..., :-1], after[..., 1:])
    others[..., -1] = before[..., -1]
    return others


def average(weight: Array, values: Array) -> Array:
    """Over the first axis, with one set of weights or with one for each column."""
    return np.asarray(weight @ values if weight.ndim == 1 else (weight * values).sum(axis=0))


def total_sd(weight: Array, means: Array, sds: Array | float = 0.0) -> Array:
    """√(E[variance] + Var[mean]), the law of total variance, over the first axis."""
    spread = np.hypot(sds, means - average(weight, means))
    if len(weight) == 1:
        return np.asarray(spread[0])
    # In units of the widest, because a variance can overflow or underflow where its root does not.
    widest = np.maximum(spread.max(axis=0), np.finfo(float).tiny)
    return np.asarray(widest * np.sqrt(average(weight, (spread / widest) ** 2)))


def log_harmonic_mean(weight: Array, logs: Array) -> Array:
    """log 1 / E[1 / p] over the first axis, from log p."""
    if len(weight) == 1:
        return np.asarray(logs[0])
    return np.asarray(-logsumexp(-logs, axis=0, b=weight[:, None]))


def standard_error(values: Array, repeats: Array) -> float:
    """√(n var): the standard error of a sum over n units, with `repeats` units at each value."""
    if not np.isfinite(values).all():
        return np.inf
    average = repeats @ values / max(repeats.sum(), 1)
    return float(np.sqrt(repeats @ (values - average) ** 2))
