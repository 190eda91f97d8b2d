"""Priors under which groups are independent, each with a mixture of Dirichlets of its own."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import log_expit, softmax

from bayes_smooth.numerics.arrays import Array
from bayes_smooth.numerics.special import log_beta, log_multiset

_DISCOUNT_NODES = 64


@dataclass(frozen=True, eq=False)
class Components:
    """With probability `weight[k]`, θ ~ Dirichlet(`fixed[k]` + δ × `history[k]`).

    The discount δ is uniform between 0 and 1, and `history` is zero where none is learned.
    """

    names: tuple[str, ...]
    weight: Array
    fixed: Array
    history: Array

    @classmethod
    def one(cls, name: str, fixed: Array, history: Array | None = None) -> Self:
        learned = np.zeros_like(fixed) if history is None else history
        return cls((name,), np.ones(1), fixed[None], learned[None])

    @classmethod
    def mixed(cls, parts: Sequence[Self], weights: Sequence[float]) -> Self:
        """Parts of no weight are left out."""
        kept = [(part, weight) for part, weight in zip(parts, weights, strict=True) if weight]
        return cls(
            names=tuple(name for part, _ in kept for name in part.names),
            weight=np.concatenate([weight * part.weight for part, weight in kept]),
            fixed=np.concatenate([part.fixed for part, _ in kept]),
            history=np.concatenate([part.history for part, _ in kept]),
        )

    def __len__(self) -> int:
        return len(self.weight)

    @cached_property
    def learns(self) -> Array:
        """For each component, whether its discount is learned."""
        return np.asarray(self.history.any(axis=1))

    @property
    def is_one_dirichlet(self) -> bool:
        return len(self) == 1 and not self.learns.any()

    def only_in(self, is_possible: Array) -> Self:
        return replace(self, fixed=self.fixed * is_possible, history=self.history * is_possible)

    def draw(self, rng: np.random.Generator, size: int) -> Array:
        """Pseudocounts, draw × category."""
        chosen = rng.choice(len(self), size, p=self.weight)
        return np.asarray(self.fixed[chosen] + rng.random((size, 1)) * self.history[chosen])

    def at(self, discounts: Array) -> tuple[Array, Array, Array]:
        """Each fixed component once, and each other at every discount.

        Returns their pseudocounts, the component of each, and its place among the discounts.
        """
        repeats = np.where(self.learns, len(discounts), 1)
        member = np.repeat(np.arange(len(self)), repeats)
        node = np.concatenate([np.arange(n) for n in repeats])
        return self.fixed[member] + discounts[node, None] * self.history[member], member, node

    @cached_property
    def _dirichlets(self) -> tuple[Array, Array]:
        """Weights and pseudocounts, with the discount on a grid of its log odds."""
        log_odds = np.linspace(-20, 12, _DISCOUNT_NODES)
        by_node = softmax(log_expit(log_odds) + log_expit(-log_odds))
        alpha, member, node = self.at(np.exp(log_expit(log_odds)))
        return self.weight[member] * np.where(self.learns[member], by_node[node], 1), alpha

    @property
    def mean(self) -> Array:
        weight, alpha = self._dirichlets
        return np.asarray(weight @ (alpha / alpha.sum(axis=1, keepdims=True)))

    def log_probability(self, table: Array) -> Array:
        """That of each row of counts, before any is seen."""
        weight, alpha = self._dirichlets
        rows, columns = np.nonzero(table)
        of_cells = log_multiset(alpha[:, columns], table[rows, columns])
        logs = np.array([np.bincount(rows, each, len(table)) for each in of_cells], dtype=float)
        totals = table.sum(axis=1)
        logs[:, totals > 0] -= log_multiset(alpha.sum(axis=1)[:, None], totals[totals > 0])
        return np.asarray(np.logaddexp.reduce(logs + np.log(weight)[:, None], axis=0))

    @property
    def n_dirichlets(self) -> int:
        return len(self._dirichlets[0])

    @property
    def size_by_moments(self) -> float:
        """The strength of the Dirichlet with the same mean and the same total variance."""
        if self.is_one_dirichlet:
            return float(self.fixed.sum())
        weight, alpha = self._dirichlets
        strength, mean = alpha.sum(axis=1), self.mean
        means = alpha / strength[:, None]
        within = (means * (1 - means)).sum(axis=1) / (strength + 1)
        variance = weight @ (within + ((means - mean) ** 2).sum(axis=1))
        return float(mean @ (1 - mean) / variance - 1) if variance else float(weight @ strength)

    @property
    def size_by_elir(self) -> float:
        """E[-θ (1 - θ) ∂² log p(θ)], of Neuenschwander et al. (2020), for two categories.

        It is the components' own mean size, less the variance of their scores. It is NaN for more
        categories, where a pseudocount below 1 makes it diverge, and where it would be negative.
        """
        if self.fixed.shape[1] != 2 or self.fixed.min() < 1:
            return np.nan
        weight, alpha = self._dirichlets
        a, b = alpha.T[..., None]
        # Around each component's own centre, however narrow it is, and then out to both ends.
        near = np.log(a / b) + np.sqrt(1 / a + 1 / b) * np.linspace(-9, 9, 4000 // len(weight) + 20)
        log_odds = np.union1d(near, np.linspace(-200, 200, 4001))
        log_theta, log_rest = log_expit(log_odds), log_expit(-log_odds)
        log_density = np.log(weight)[:, None] + (a - 1) * log_theta + (b - 1) * log_rest
        log_density -= log_beta(a, b)
        score = (a - 1) * np.exp(log_rest) - (b - 1) * np.exp(log_theta)  # times θ (1 - θ)
        centred = score - (softmax(log_density, axis=0) * score).sum(axis=0)
        spread = np.trapezoid((np.exp(log_density) * centred**2).sum(axis=0), log_odds)
        own = np.where(a > 1, b, 0) + np.where(b > 1, a, 0)
        size = float(weight @ own[:, 0] - spread)
        return size if size >= 0 else np.nan


@dataclass(frozen=True, eq=False)
class GroupComponents:
    """Group g has the prior `kinds[kind[g]]`."""

    kinds: tuple[Components, ...]
    kind: Array

    def of_group(self, row: int) -> Components:
        components: Components = self.kinds[self.kind[row]]
        return components

    def take(self, rows: Array) -> Self:
        used, kind = np.unique(self.kind[rows], return_inverse=True)
        return type(self)(tuple(self.kinds[k] for k in used), kind)

    def rows_by_kind(self) -> list[Array]:
        order = np.argsort(self.kind, kind="stable")
        return np.split(order, np.cumsum(np.bincount(self.kind, minlength=len(self.kinds)))[:-1])

    def draw(self, rng: np.random.Generator, size: int) -> Array:
        """Pseudocounts, draw × group × category."""
        drawn = np.empty((size, len(self.kind), self.kinds[0].fixed.shape[1]))
        for components, rows in zip(self.kinds, self.rows_by_kind(), strict=True):
            drawn[:, rows] = components.draw(rng, size * len(rows)).reshape(size, len(rows), -1)
        return drawn
