"""Posteriors under many priors at once, and the distance between two of them."""

import numpy as np
from scipy.special import expit

from bayes_smooth.data.cells import CellCounts
from bayes_smooth.exact.mixture import Mixture
from bayes_smooth.numerics.arrays import Array
from bayes_smooth.numerics.special import log_rising
from bayes_smooth.support.errors import require_probability


def path_values(priors: Mixture, cells: CellCounts, prob: float = 0.95) -> list[Array]:
    """Mean, lower and upper bound under each component alone, as components × cells."""
    kinds, codes = priors.distinct_cells(cells)
    marginal = priors.marginal(kinds).apart()
    lower, upper = expit(marginal.log_odds_interval(require_probability(prob, "prob")))
    by_kind = [values.reshape(len(priors), -1) for values in (marginal.mean(), lower, upper)]
    return [np.take(values, codes, axis=1) for values in by_kind]


def hellinger(first: Mixture, second: Mixture, kinds: CellCounts, size: Array) -> float:
    """√(1 - B(mid) / √(B(a) B(a'))) for two Dirichlets, with B the multivariate beta.

    One group has `size[i]` cells like `kinds[i]`.
    """
    one, other = (kinds.count + prior.alpha(kinds.column)[0] for prior in (first, second))
    is_possible = one > 0
    of_cells, size = _log_overlap(one[is_possible], other[is_possible]), size[is_possible]
    of_total = _log_overlap(kinds.total[0] + first.strength, kinds.total[0] + second.strength)
    return float(np.sqrt(-np.expm1(min(size @ of_cells - of_total[0], 0))))


def _log_overlap(one: Array, other: Array) -> Array:
    """log Γ(midpoint) - (log Γ(one) + log Γ(other)) / 2."""
    low, half_gap = np.minimum(one, other), np.abs(one - other) / 2
    return np.asarray((log_rising(low, half_gap) - log_rising(low + half_gap, half_gap)) / 2)
