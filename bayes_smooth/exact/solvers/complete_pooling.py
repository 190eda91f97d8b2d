"""Complete pooling: every group is predicted from the summed counts of all."""

from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from bayes_smooth.data.cells import CellCounts
from bayes_smooth.data.counts import Counts
from bayes_smooth.exact import formulas
from bayes_smooth.exact.curves import Evidence, log_orderings
from bayes_smooth.exact.mixture import Mixture
from bayes_smooth.exact.solution import Scores, Solution
from bayes_smooth.numerics.arrays import Array
from bayes_smooth.priors import CompletePooling


@dataclass(frozen=True, eq=False, kw_only=True)
class CompletePoolingSolution(Solution):
    """Only its scores are used: the prior does not fit each group."""

    prior: CompletePooling

    @classmethod
    def solve(cls, counts: Counts, prior: CompletePooling, seed: int) -> Self:
        of_observations = float(Evidence.of(counts.merged())(prior.alpha)[0])
        return cls(
            counts=counts,
            prior=prior,
            mixture=Mixture.fixed(counts.d, prior.alpha),
            log_evidence_counts=of_observations + log_orderings(counts.tally()),
            seed=seed,
        )

    @property
    def scores_depend_on_column(self) -> bool:
        return True

    def observation_scores(self, cells: CellCounts) -> Array:
        x = self.counts.column_totals[cells.column]
        n = np.array(self.counts.total)
        return formulas.leave_one_out(x, self.prior.alpha, n, self.strength, self.counts.d)

    def group_scores(self) -> Scores:
        score_block = partial(_given_other_groups, self.counts.column_totals, self.prior.alpha)
        scores = np.concatenate(self.counts.map_blocks(score_block))
        return Scores(scores, self.method, is_exact=True)


def _given_other_groups(column_totals: Array, alpha: float, block: csr_array) -> Array:
    """The evidence of each group, when the others' counts are added to its prior."""
    totals = block.sum(axis=1)
    updated_alpha = column_totals[block.indices] - block.data + alpha
    updated_strength = column_totals.sum() - totals + alpha * len(column_totals)
    terms = formulas.log_evidence_term(block.data, updated_alpha)
    of_cells = csr_array((terms, block.indices, block.indptr), block.shape).sum(axis=1)
    return np.asarray(of_cells - formulas.log_evidence_term(totals, updated_strength))
