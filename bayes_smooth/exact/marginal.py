"""The posterior of one cell's probability, or of several cells' together."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np

from bayes_smooth.exact import formulas
from bayes_smooth.numerics import beta
from bayes_smooth.numerics.arrays import Array
from bayes_smooth.numerics.draws import log_dirichlet
from bayes_smooth.numerics.sums import average, total_sd


@dataclass(frozen=True, eq=False)
class Marginal:
    """Mixtures of Betas, side by side: with probability `weight[k]`, the pseudocount is `alpha[k]`.

    `count` and `total` have one entry a cell; `alpha`, and `others` (the sum of the group's other
    pseudocounts), are components × cells. So is `weight`, where each group has its own.
    """

    count: Array
    total: Array
    alpha: Array
    others: Array
    weight: Array

    def _each[T](self, formula: Callable[[Array, Array, Array, Array], T]) -> T:
        return formula(self.count, self.alpha, self.total, self.others)

    @property
    def beta_parameters(self) -> tuple[Array, Array]:
        return self._each(formulas.beta_parameters)

    @property
    def component_means(self) -> Array:
        return formulas.mean(self.count, self.alpha, self.total, self.alpha + self.others)

    @property
    def component_sds(self) -> Array:
        return self._each(formulas.sd)

    def complement(self) -> Self:
        """The marginal of 1 - θ."""
        return replace(self, count=self.total - self.count, alpha=self.others, others=self.alpha)

    def scaled(self, factor: Array) -> Self:
        """The same with every pseudocount multiplied."""
        return replace(self, alpha=factor * self.alpha, others=factor * self.others)

    def mean(self) -> Array:
        return np.asarray(np.minimum(average(self.weight, self.component_means), 1))

    def moments(self) -> Array:
        """The mean and the sd, 2 × cells."""
        means = self.component_means
        mean = np.minimum(average(self.weight, means), 1)
        if len(self.weight) > 1:  # near 1, the means differ only in digits that 1 - θ keeps
            means = np.where(mean < 0.5, means, self.complement().component_means)
        return np.stack([mean, total_sd(self.weight, means, self.component_sds)])

    def mean_log(self) -> Array:
        logs = self._each(formulas.mean_log)
        is_impossible = np.isinf(logs).all(axis=0)
        return np.where(
            is_impossible, -np.inf, average(self.weight, np.where(is_impossible, 0, logs))
        )

    def entropy_term(self) -> Array:
        return average(self.weight, self._each(formulas.entropy_term))

    def presence(self, m: int) -> Array:
        """The chance that at least one of the next m observations falls in the cell."""
        log_absence = self._each(partial(formulas.log_absence, m=m))
        return np.asarray(np.minimum(average(self.weight, -np.expm1(log_absence)), 1))

    def log_odds_interval(self, prob: float) -> Array:
        """Equal-tailed bounds of the log odds, 2 × cells."""
        tail = (1 - prob) / 2
        matters = self.weight.reshape(len(self.weight), -1).max(axis=1, initial=0) > 1e-11 * (
            1 - prob
        )
        a, b = self.beta_parameters
        a, b, weight = (
            a[matters],
            b[matters],
            self.weight[matters] / self.weight[matters].sum(axis=0),
        )
        return np.stack([beta.quantile(a, b, weight, tail), -beta.quantile(b, a, weight, tail)])

    def apart(self) -> Self:
        """Every component of every cell as a cell of its own, component by component."""
        n_components = len(self.weight)
        return type(self)(
            count=np.tile(self.count, n_components),
            total=np.tile(self.total, n_components),
            alpha=self.alpha.reshape(1, -1),
            others=self.others.reshape(1, -1),
            weight=np.ones(1),
        )

    def draw(self, rng: np.random.Generator, size: int) -> Array:
        """Draws of each θ on its own, draw × cell."""
        components = rng.choice(len(self.weight), size, p=self.weight)
        pairs = np.stack(self.beta_parameters, axis=-1)[components]
        return np.asarray(np.exp(log_dirichlet(rng, pairs)[..., 0]))
