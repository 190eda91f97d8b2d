"""A point estimate of a learned base, along whose strength `tune` scores held-out counts."""

from dataclasses import dataclass

import numpy as np

from bayes_smooth.data.containers import as_counts
from bayes_smooth.data.counts import Counts
from bayes_smooth.data.tally import Tally
from bayes_smooth.exact.curves import Evidence
from bayes_smooth.exact.optimum import maximise
from bayes_smooth.exact.vector import VectorLikelihood
from bayes_smooth.numerics.arrays import Array
from bayes_smooth.priors import pooled


@dataclass(frozen=True, eq=False)
class EmpiricalFit:
    """Point estimates of the pseudocounts. `support` is the effective count behind each."""

    alpha: Array
    support: Array


def without_one(alpha: Array, support: Array, count: Array) -> Array:
    """A fitted pseudocount, to first order, if a cell with this count had one observation fewer."""
    fresh = alpha / (alpha + (count - 1))  # the chance that it was drawn from the base
    return np.asarray(alpha * np.maximum(1 - fresh / support, 1e-12))


def empirical_bayes(tally: Tally, d: int) -> EmpiricalFit:
    """The posterior mode of log α, with the base itself smoothed so that no category gets zero.

    Add-one would be far too heavy on a large base, so its pseudocount is the one that best
    explains how many groups show each category, kept between 1/d and 1. `tally` is by column.
    """
    presence = np.bincount(tally.column, tally.n_cells, d).astype(np.int64)
    best = maximise(Evidence.of(as_counts(presence))).alpha
    concentration = float(np.clip(np.nan_to_num(best, nan=1), 1 / d, 1))
    posterior = VectorLikelihood(tally, d, concentration, pooled().hyperprior(d))
    alpha, _ = posterior.maximise(tolerance=1e-3)
    return EmpiricalFit(alpha, posterior.curvature(alpha))


def learned_relative(counts: Counts) -> tuple[Array, Array]:
    """Empirical Bayes pseudocounts of mean 1, and each tallied cell's less one observation."""
    counts.require_listable(counts.d)
    tally = counts.tally(by_column=True)
    fitted = empirical_bayes(tally, counts.d)
    each = without_one(fitted.alpha[tally.column], fitted.support[tally.column], tally.count)
    return fitted.alpha / fitted.alpha.mean(), each / fitted.alpha.mean()
