"""How far groups lie from each other, in nats."""

from dataclasses import dataclass

import numpy as np
from scipy.special import digamma, entr, softmax

from bayes_smooth.data.column_sets import ColumnSet
from bayes_smooth.exact.formulas import expected_entropy
from bayes_smooth.exact.solution import Solution
from bayes_smooth.numerics.arrays import Array
from bayes_smooth.quantities.cellwise import Cellwise
from bayes_smooth.quantities.quantity import Moments
from bayes_smooth.support.errors import InputError


@dataclass(frozen=True)
class Divergence(Cellwise):
    first: int
    second: int

    def __post_init__(self) -> None:
        if self.first == self.second:
            raise InputError("a divergence is between two different groups")
        if np.isinf(self.bounds[1]):
            self.counts.require_all_possible("a logarithm of every cell")

    @property
    def bounds(self) -> tuple[float, float]:
        return 0.0, np.inf

    @property
    def rows(self) -> Array:
        return np.sort(self.ordered_rows)

    @property
    def ordered_rows(self) -> Array:
        return np.array([self.first, self.second])

    def _has_cross_moment(self, solution: Solution, own: int, other: int, order: int) -> bool:
        """Of Σ θ(own) log θ(other), which can be huge only where the other group has no count."""
        filled, of_other = (ColumnSet.filled(self.counts, row) for row in (own, other))
        # Where both are empty, θ(own) is as rarely above 0 as α is small, which saves one order.
        orders = (filled - of_other, order), (~filled - of_other, order - 1)
        return all(solution.has_log_moment_of_each(cells, power) for cells, power in orders)


def _expected_kl(own: Array, other: Array, size: Array) -> Array:
    """-E[entropy] - Σ E[θ] E[log θ'], for independent Dirichlets."""
    mean_logs = digamma(other) - digamma(other @ size)[:, None]
    cross_entropy = -(own * mean_logs) @ size / (own @ size)
    return np.asarray(cross_entropy - expected_entropy(own, size))


@dataclass(frozen=True)
class KullbackLeibler(Divergence):
    """Σ θ log θ / θ'."""

    def formula(self, log_theta: Array, size: Array, log_mass: Array) -> Array:
        own, other = log_theta[:, 0], log_theta[:, 1]
        return np.asarray((np.exp(own) * (own - other)) @ size)

    def dirichlet_moments(self, a: Array, size: Array) -> Moments:
        return _expected_kl(a[:, 0], a[:, 1], size), None

    def has_moment(self, solution: Solution, order: int) -> bool:
        return self._has_cross_moment(solution, self.first, self.second, order)


@dataclass(frozen=True)
class PopulationStability(Divergence):
    """Σ (θ - θ') log θ / θ': the population stability index, or KL in both directions."""

    def formula(self, log_theta: Array, size: Array, log_mass: Array) -> Array:
        own, other = log_theta[:, 0], log_theta[:, 1]
        return np.asarray(((np.exp(own) - np.exp(other)) * (own - other)) @ size)

    def dirichlet_moments(self, a: Array, size: Array) -> Moments:
        return _expected_kl(a[:, 0], a[:, 1], size) + _expected_kl(a[:, 1], a[:, 0], size), None

    def has_moment(self, solution: Solution, order: int) -> bool:
        directions = (self.first, self.second), (self.second, self.first)
        return all(self._has_cross_moment(solution, *rows, order) for rows in directions)


def _information(log_theta: Array, size: Array, weight: Array) -> Array:
    """The entropy of the groups' weighted average, less the weighted average of their entropies."""
    theta = np.exp(log_theta)
    average = (weight[..., None] * theta).sum(axis=1)
    return np.asarray(entr(average) @ size - (weight * (entr(theta) @ size)).sum(axis=1))


@dataclass(frozen=True)
class JensenShannon(Divergence):
    """The mean KL from each of two groups to their average."""

    @property
    def bounds(self) -> tuple[float, float]:
        return 0.0, float(np.log(2))

    def formula(self, log_theta: Array, size: Array, log_mass: Array) -> Array:
        return _information(log_theta, size, np.full(2, 0.5))


@dataclass(frozen=True)
class MutualInformation(Cellwise):
    """Between group and category, with the table as one Dirichlet over all its cells."""

    def __post_init__(self) -> None:
        if self.counts.n_groups < 2:
            raise InputError("mutual information needs a table of two or more groups")

    @property
    def bounds(self) -> tuple[float, float]:
        return 0.0, float(np.log(min(self.counts.n_groups, self.counts.d)))

    @property
    def rows(self) -> Array:
        return np.arange(self.counts.n_groups)

    @property
    def needs_masses(self) -> bool:
        return True

    def formula(self, log_theta: Array, size: Array, log_mass: Array) -> Array:
        return _information(log_theta, size, softmax(log_mass, axis=1))

    def dirichlet_moments(self, a: Array, size: Array) -> Moments:
        n_groups = a.shape[1]
        of_groups = expected_entropy(a @ size, np.ones(n_groups))
        of_categories = expected_entropy(a.sum(axis=1), size)
        of_cells = expected_entropy(a.reshape(len(a), -1), np.tile(size, n_groups))
        return of_groups + of_categories - of_cells, None
