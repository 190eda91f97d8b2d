"""Posterior summaries of whole groups, at a cost that follows the filled cells."""

import numpy as np
from scipy.special import digamma

from bayes_smooth.data.cells import CellCounts
from bayes_smooth.data.counts import Counts
from bayes_smooth.exact import formulas
from bayes_smooth.exact.marginal import Marginal
from bayes_smooth.exact.mixture import Mixture
from bayes_smooth.numerics.arrays import Array, chunks

_BUDGET = 10_000_000  # pairs of a Monte Carlo draw and a filled cell
_QUANTILE_BUDGET = 50_000  # pairs of a draw and a group


def _affordable(mixture: Mixture, counts: Counts) -> Mixture:
    return mixture.thinned(_BUDGET // max(counts.matrix.nnz, counts.n_groups))


def prior_weight(mixture: Mixture, totals: Array) -> Array:
    """The prior's share in the estimates of groups with these totals."""
    sizes, position = np.unique(totals, return_inverse=True)
    shares = [
        mixture.weight @ formulas.prior_weight(sizes[part], mixture.strength[:, None])
        for part in chunks(len(sizes), len(mixture))
    ]
    return np.asarray(np.concatenate(shares)[position])


def unseen_marginal(mixture: Mixture, counts: Counts) -> Marginal:
    return _affordable(mixture, counts).unseen_marginal(counts.matrix)


def unseen_interval(mixture: Mixture, counts: Counts, prob: float) -> Array:
    mixture = mixture.thinned(_QUANTILE_BUDGET // counts.n_groups)
    bounds = [
        mixture.unseen_marginal(counts.matrix[rows]).log_odds_interval(prob)
        for rows in chunks(counts.n_groups, len(mixture))
    ]
    return np.concatenate(bounds, axis=-1)


def expected_entropy(mixture: Mixture, counts: Counts) -> Array:
    """E[-Σ θ log θ] in nats, for each group."""
    mixture = _affordable(mixture, counts)
    filled_terms = mixture.over_cells(CellCounts.filled(counts), Marginal.entropy_term, _BUDGET)
    return np.asarray(counts.sum_by_group(filled_terms) + _entropy_of_empty(mixture, counts))


def _entropy_of_empty(mixture: Mixture, counts: Counts) -> Array:
    matrix, totals = counts.matrix, counts.totals
    if mixture.relative is None:
        zeros = np.zeros_like(totals)
        each = mixture.over_cells(CellCounts(zeros, totals, zeros), Marginal.entropy_term, _BUDGET)
        return np.asarray((mixture.d - np.diff(matrix.indptr)) * each)
    # An empty cell's term is α (ψ(N + A + 1) - ψ(α + 1)) / (N + A). The part in ψ(α + 1) is summed
    # over all columns once, and each group takes away that of its filled ones.
    unseen = mixture.unseen_marginal(matrix).alpha
    entropy = np.zeros(len(totals))
    for k, weight in enumerate(mixture.weight):
        alpha = mixture.component(k).alpha(np.arange(mixture.d))[0]
        by_column = alpha * digamma(alpha + 1)
        of_empty = by_column.sum() - counts.sum_by_group(by_column[matrix.indices])
        of_empty[unseen[k] == 0] = 0
        size = totals + mixture.strength[k]
        entropy += weight * (unseen[k] * digamma(size + 1) - of_empty) / size
    return entropy


def covariance(mixture: Mixture, x: Array) -> Array:
    """E[covariance] + Cov[mean] over the components, for one group's counts."""
    marginal = mixture.marginal(CellCounts(x, np.full(len(x), x.sum()), np.arange(len(x))))
    means = marginal.component_means
    centred = means - mixture.weight @ means
    between = (centred.T * mixture.weight) @ centred
    # Off the diagonal, a Dirichlet's covariance is -m mᵀ / (N + A + 1).
    within = -(means.T * (mixture.weight / (x.sum() + mixture.strength + 1))) @ means
    result = between + within
    np.fill_diagonal(result, marginal.moments()[1] ** 2)
    return np.asarray(result)
