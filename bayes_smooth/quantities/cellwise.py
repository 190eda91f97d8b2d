"""Quantities that are sums over all categories, at a cost that follows the kinds of category."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from bayes_smooth.data.cells import kinds_in_groups
from bayes_smooth.exact.mixture import Mixture
from bayes_smooth.numerics.arrays import Array, chunks
from bayes_smooth.quantities.quantity import Moments, Quantity, ThetaDraws


@dataclass(frozen=True)
class Cellwise(Quantity):
    """Arrays are (draw or prior) × group × kind, and `size` has the categories of each kind."""

    @property
    def ordered_rows(self) -> Array:
        """The groups in the order in which the formulas take them."""
        return self.rows

    @abstractmethod
    def formula(self, log_theta: Array, size: Array, log_mass: Array) -> Array: ...

    def dirichlet_moments(self, a: Array, size: Array) -> Moments:
        """Its mean and sd where each group's θ is Dirichlet(a)."""
        return None, None

    def value(self, theta: ThetaDraws) -> Array:
        at = np.searchsorted(theta.rows, self.ordered_rows)
        return self.formula(theta.logs[:, at], np.ones(len(theta.columns)), theta.log_mass[:, at])

    def _posteriors(self, priors: Mixture) -> Iterator[tuple[Array, Array]]:
        """x + α and `size`, for a few of the priors at a time."""
        x, columns, size = kinds_in_groups(self.counts, self.ordered_rows, [priors.column_key])
        positions = np.arange(len(priors))
        for part in chunks(len(priors), x.size):
            alpha = priors.equally(positions[part]).alpha_in(self.ordered_rows, columns)
            yield x + alpha, size.astype(float)

    def plug_in(self, priors: Mixture) -> Array:
        values = []
        for a, size in self._posteriors(priors):
            log_mass = np.log(a @ size)
            with np.errstate(divide="ignore"):  # a cell may be impossible
                log_theta = np.log(a) - log_mass[..., None]
            values.append(self.formula(log_theta, size, log_mass))
        return np.concatenate(values)

    def moments(self, priors: Mixture) -> Moments:
        means, sds = zip(
            *(self.dirichlet_moments(a, size) for a, size in self._posteriors(priors)), strict=True
        )
        mean, sd = (None if parts[0] is None else np.concatenate(parts) for parts in (means, sds))
        return mean, sd
