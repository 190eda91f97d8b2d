"""Control of the false discovery rate over the categories.

A posterior tail is no p-value where counts are few: 0 against 3 has a probability of 0.98 under
Jeffreys' prior, and happens by chance one time in four. So the test here adds nothing to
the counts.
"""

import numpy as np
from scipy.special import ndtr, rel_entr, stdtr

from bayes_smooth.numerics.arrays import Array

_TARONE_LEVEL, _ALWAYS_TESTED_BELOW = 0.05, 0.001


def z_scores(count: Array, total: Array, one_observation: Array | float = 1.0) -> Array:
    """The root of the deviance of each 2 × 2 table, from arrays that are side × category.

    Half an observation is moved towards the null, as in Yates's correction.
    """
    expected = total * (count.sum(axis=0) / total.sum(axis=0))
    observed = count + np.clip(expected - count, -one_observation / 2, one_observation / 2)
    deviance = np.zeros(count.shape)
    for seen, due in ((observed, expected), (total - observed, total - expected)):
        seen, due = np.maximum(seen, 0), np.maximum(due, np.finfo(float).tiny)
        deviance += 2 * (rel_entr(seen, due) - (seen - due))
    return np.asarray(np.sqrt(np.maximum(deviance.sum(axis=0), 0)))


def could_be_found(count: Array, totals: Array) -> Array:
    """The categories whose count over both sides allows a small enough p (Tarone 1990).

    Leaving the others out costs nothing, and spares the rest a correction for them.
    """
    by_side = np.broadcast_to(totals[:, None].astype(float), (2, len(count)))
    in_first = np.minimum(count, totals[0]), count - np.minimum(count, totals[1])
    extremes = [z_scores(np.array([first, count - first]), by_side) for first in in_first]
    least_p = 2 * ndtr(-np.maximum(*extremes))
    n_tests = np.arange(1, len(count) + 1)
    n_able = np.searchsorted(np.sort(least_p), _TARONE_LEVEL / n_tests, side="right")
    fewest = n_tests[(n_able <= n_tests).argmax()]
    return np.asarray(least_p <= max(_TARONE_LEVEL / fewest, _ALWAYS_TESTED_BELOW))


def q_values(z: Array, freedom: Array | None, is_tested: Array) -> Array:
    """Benjamini and Hochberg's adjusted p-values (1995), which are 1 where there is no test."""
    p = 2 * (ndtr(-z) if freedom is None else stdtr(np.maximum(freedom, 1), -z))
    order = np.flatnonzero(is_tested)[np.argsort(p[is_tested], kind="stable")]
    adjusted = p[order] * len(order) / np.arange(1, len(order) + 1)
    q = np.ones(len(z))
    q[order] = np.minimum.accumulate(adjusted[::-1])[::-1]
    return np.asarray(np.minimum(q, 1))
