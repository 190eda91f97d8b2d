"""Log probabilities of one observation, or one group, given all the rest.

When α is unknown, p(left out | rest) = 1 / E[1 / p(left out | rest, α)] under the full posterior.
"""

from functools import partial

import numpy as np
from scipy.sparse import csr_array

from bayes_smooth.data.cells import CellCounts
from bayes_smooth.data.counts import Counts
from bayes_smooth.exact import formulas
from bayes_smooth.exact.marginal import Marginal
from bayes_smooth.exact.mixture import Mixture
from bayes_smooth.numerics.arrays import Array
from bayes_smooth.numerics.sums import log_harmonic_mean

_OBSERVATION_BUDGET = 100_000_000  # pairs of a Monte Carlo draw and a kind of cell
_GROUP_BUDGET = 10_000_000


def observation_scores(mixture: Mixture, cells: CellCounts) -> Array:
    """The score of one observation from each of these filled cells."""

    def scores(marginal: Marginal) -> Array:
        strength = marginal.alpha + marginal.others
        by_component = formulas.leave_one_out(
            marginal.count, marginal.alpha, marginal.total, strength, mixture.d
        )
        return log_harmonic_mean(marginal.weight, by_component)

    return mixture.over_cells(cells, scores, _OBSERVATION_BUDGET)


def group_likelihood(mixture: Mixture, counts: Counts) -> Array:
    """log p(a group's ordered observations | α), components × groups."""
    return np.concatenate(counts.map_blocks(partial(_block_likelihood, mixture))).T


def _block_likelihood(mixture: Mixture, block: csr_array) -> Array:
    filled = CellCounts(block.data, np.zeros(block.nnz), block.indices)
    kinds, codes = mixture.distinct_cells(filled)
    kinds_by_group = csr_array(
        (np.ones(block.nnz), codes, block.indptr), (block.shape[0], len(kinds))
    )
    of_kinds = formulas.log_evidence_term(kinds.count, mixture.alpha(kinds.column))
    totals, position = np.unique(block.sum(axis=1), return_inverse=True)
    of_totals = formulas.log_evidence_term(totals[:, None], mixture.strength)
    return np.asarray(kinds_by_group @ of_kinds.T - of_totals[position])


def reweighted_groups(mixture: Mixture, counts: Counts) -> tuple[Array, Mixture, Array]:
    """Each group's score, from the components reweighted as if it had not been seen.

    Also returns the components used, and their weights without each group, groups × components.
    """
    n_kinds = len(counts.tally(by_column=mixture.bases_differ).count)
    mixture = mixture.thinned(_GROUP_BUDGET // max(counts.n_groups, n_kinds))
    likelihood = group_likelihood(mixture, counts)
    if counts.impossible is not None:  # those cells add nothing to a group's strength
        mass = counts.possible_mass(None if mixture.relative is None else mixture.relative[0])
        likelihood += formulas.log_evidence_term(counts.totals, mixture.strength[:, None])
        likelihood -= formulas.log_evidence_term(counts.totals, np.outer(mixture.scale, mass))
    scores = log_harmonic_mean(mixture.weight, likelihood)
    with np.errstate(divide="ignore"):
        log_weight = np.log(mixture.weight) + (scores - likelihood).T
    return scores, mixture, np.exp(log_weight)
