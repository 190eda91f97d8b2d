"""Fit a pseudocount to every category, by Newton's method in log α.

The Hessian is diagonal plus rank one, so a step costs one pass over the reduced counts (Minka,
"Estimating a Dirichlet distribution", 2000).
"""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Self

import numpy as np
from scipy.special import digamma, gammaln

from bayes_smooth.data.counts import Counts
from bayes_smooth.data.tally import Tally
from bayes_smooth.exact.curves import log_orderings
from bayes_smooth.numerics import special
from bayes_smooth.numerics.arrays import Array
from bayes_smooth.priors.hyperpriors import Hyperprior


@dataclass(frozen=True)
class VectorLikelihood:
    """log p(counts | α), plus a Dirichlet(`concentration`) on the base and a strength hyperprior.

    The density is that of log α.
    """

    tally: Tally
    d: int
    concentration: float = 0.0
    hyperprior: Hyperprior | None = None

    @classmethod
    def of_seen(cls, counts: Counts) -> tuple[Self, Array]:
        """The likelihood over just the columns with a count, and those columns."""
        tally = counts.tally(by_column=True)
        seen, column = np.unique(tally.column, return_inverse=True)
        return cls(replace(tally, column=column), len(seen)), seen

    def by_column(self, values: Array | float) -> Array:
        return np.bincount(self.tally.column, self.tally.n_cells * values, self.d)

    @cached_property
    def _filled(self) -> Array:
        return self.by_column(1)

    @cached_property
    def _log_factorials(self) -> float:
        return float(gammaln(self.tally.count + 1) @ self.tally.n_cells)

    def _is_modest(self, alpha: Array) -> bool:
        """Whether plain differences are accurate, so that each α's own term is needed just once."""
        limit = 1e4 if self.hyperprior is None else 1e6  # a maximum likelihood needs more digits
        return bool(max(alpha.max(), self.tally.count.max(initial=0)) < limit)

    def __call__(self, alpha: Array) -> Array:
        """The objective for each row of `alpha`."""
        tally, strength = self.tally, alpha.sum(axis=-1, keepdims=True)
        if self._is_modest(alpha):
            value = gammaln(alpha[..., tally.column] + tally.count) @ tally.n_cells
            value -= gammaln(alpha) @ self._filled + self._log_factorials
        else:
            value = special.log_multiset(alpha[..., tally.column], tally.count) @ tally.n_cells
        value -= special.log_multiset(strength, tally.totals) @ tally.n_groups
        if self.hyperprior is not None:
            value += self.concentration * np.log(alpha / strength).sum(axis=-1)
            value += self.hyperprior.log_density(np.log(strength[..., 0]))
        return np.asarray(value)

    def tables(self, alpha: Array) -> Array:
        """For each category, the observations expected to have come fresh from the base."""
        if self._is_modest(alpha):
            after = self.by_column(digamma(alpha[self.tally.column] + self.tally.count))
            return np.asarray(alpha * (after - self._filled * digamma(alpha)) + self.concentration)
        fresh = special.expected_tables(alpha[self.tally.column], self.tally.count)
        return self.by_column(fresh) + self.concentration

    def curvature(self, alpha: Array) -> Array:
        """Minus α² times the second derivative of each category's own terms."""
        column, count = self.tally.column, self.tally.count
        # The first observation of a cell contributes exactly 1, however small α is.
        later = special.trigamma(alpha + 1)[column] - special.trigamma(alpha[column] + count)
        return np.asarray(self.by_column(1 + alpha[column] ** 2 * later) + self.concentration)

    def _newton_step(self, alpha: Array) -> Array:
        tally, strength = self.tally, alpha.sum()
        pull = tally.n_groups @ special.expected_tables(strength, tally.totals)
        bend = tally.n_groups @ (
            special.trigamma(strength) - special.trigamma(strength + tally.totals)
        )
        bend *= strength**2
        if self.hyperprior is not None:
            below, at, above = self.hyperprior.log_density(
                np.log(strength) + np.array([-0.01, 0, 0.01])
            )
            prior_pull = self.concentration * self.d - (above - below) / 0.02
            pull += prior_pull
            bend += prior_pull + (above - 2 * at + below) / 0.01**2
        base, curvature = alpha / strength, self.curvature(alpha)
        gradient = self.tables(alpha) - base * pull
        # Where the surface is not concave along the strength, the absolute value still goes uphill.
        slack = max(abs(1 - bend * (base @ (base / curvature))), 1e-12)
        common = bend * (base @ (gradient / curvature)) / slack
        return np.asarray((gradient + base * common) / curvature)

    def maximise(self, tolerance: float = 1e-6) -> tuple[Array, float]:
        """Climb from each peak of a coarse scan over strengths."""
        largest = self.tally.totals.max(initial=1)
        climb = partial(self._climb, ceiling=1e7 * largest, tolerance=tolerance)
        strengths = np.exp(np.arange(-2, np.log(largest) + 7, 2))
        starts = [strength * self._rough_base(strength) for strength in strengths]
        values = [float(self(start)) for start in starts]
        padded = np.pad(values, 1, constant_values=-np.inf)
        peaks = np.flatnonzero((values >= padded[:-2]) & (values >= padded[2:]))
        return max((climb(starts[i], values[i]) for i in peaks), key=lambda top: top[1])

    def _rough_base(self, strength: float) -> Array:
        """Under a weak prior a cell counts once, under a strong one as often as it was seen."""
        typical = self.tally.observations.sum() / max(self.tally.n_groups.sum(), 1)
        share = strength / (strength + typical)
        tables = self.by_column(self.tally.count**share) + self.concentration
        return np.asarray(tables / tables.sum())

    def _climb(
        self, alpha: Array, value: float, ceiling: float, tolerance: float
    ) -> tuple[Array, float]:
        for _ in range(200):
            step = self._newton_step(alpha)
            size = np.abs(step).max()
            if size < tolerance:
                return alpha * np.exp(step), value
            step *= min(1, 2 / size)
            for _ in range(20):
                trial = float(self(alpha * np.exp(step)))
                if trial >= value - 1e-12 * abs(value):
                    break
                step /= 2
            else:
                break
            alpha, value = alpha * np.exp(step), trial
            if not 1e-9 < alpha.sum() < ceiling:
                break
        return alpha, value


@dataclass(frozen=True, eq=False)
class VectorOptimum:
    """The maximum-likelihood base and strength; `kind` is as in `Optimum`."""

    kind: str
    base: Array
    strength: float
    score: float


def maximum_likelihood(counts: Counts) -> VectorOptimum:
    """Maximise the evidence over all pseudocounts. A category that is never seen gets zero."""
    counts.require_listable(counts.d)
    likelihood, seen = VectorLikelihood.of_seen(counts)
    tally = likelihood.tally

    def optimum(
        kind: str, weights: Array, strength: float, score: float | None = None
    ) -> VectorOptimum:
        base = np.zeros(counts.d)
        base[seen] = weights / weights.sum()
        score = float(weights @ np.log(base[seen])) if score is None else score
        return VectorOptimum(kind, base, strength, score)

    limit = optimum("infinite", likelihood.by_column(tally.count), np.inf)
    if len(seen) == 1 or tally.totals.max() == 1:
        return replace(limit, kind="unidentified", strength=np.nan)
    if tally.n_cells.sum() == tally.n_groups.sum():
        return optimum("zero", likelihood.by_column(1), 0.0)
    alpha, value = likelihood.maximise()
    score = value - log_orderings(counts.tally())
    if score <= limit.score + 1e-12 * abs(limit.score) or alpha.sum() > 1e6 * tally.totals.max():
        return limit
    return optimum("interior", alpha, float(alpha.sum()), score)
