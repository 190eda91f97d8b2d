"""The centred log ratio of a category."""

from dataclasses import dataclass

import numpy as np
from scipy.special import digamma, zeta

from bayes_smooth.data.cells import kinds_in_groups
from bayes_smooth.data.column_sets import ColumnSet
from bayes_smooth.exact.mixture import Mixture
from bayes_smooth.exact.solution import Solution
from bayes_smooth.numerics.arrays import Array
from bayes_smooth.quantities.quantity import GroupQuantity, Moments, ThetaDraws


@dataclass(frozen=True)
class CentredLogRatio(GroupQuantity):
    """log θ, less the mean of log θ over all d categories."""

    column: int

    def __post_init__(self) -> None:
        self.counts.require_all_possible("a logarithm of every cell")

    def value(self, theta: ThetaDraws) -> Array:
        logs = theta.log_group(self.row)
        return np.asarray(logs[:, self.column] - logs.mean(axis=1))

    def _concentrations(self, priors: Mixture) -> tuple[Array, Array, Array]:
        """x + α of its own cell and of each kind of cell, and each kind's share of the cells."""
        priors = priors.of_group(self.row)
        (x,), columns, size = kinds_in_groups(self.counts, self.rows, [priors.column_key])
        own = self.counts.matrix[self.row, self.column] + priors.alpha(np.array([self.column]))
        return own[:, 0], x + priors.alpha(columns), size / self.counts.d

    def plug_in(self, priors: Mixture) -> Array:
        own, each, share = self._concentrations(priors)
        return np.asarray(np.log(own) - np.log(each) @ share)

    def moments(self, priors: Mixture) -> Moments:
        """θ is a set of independent gamma variables over their sum, which cancels."""
        own, each, share = self._concentrations(priors)
        d = self.counts.d
        variance = (1 - 2 / d) * zeta(2, own) + zeta(2, each) @ share / d
        return digamma(own) - digamma(each) @ share, np.sqrt(variance)

    def has_moment(self, solution: Solution, order: int) -> bool:
        return solution.has_log_moment_of_each(~ColumnSet.filled(self.counts, self.row), order)
