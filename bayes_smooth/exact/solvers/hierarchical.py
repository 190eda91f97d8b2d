"""An unknown α is integrated out on a grid of log α."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from bayes_smooth.data.counts import Counts
from bayes_smooth.exact import leave_out
from bayes_smooth.exact.alpha_grid import AlphaPosterior, integrate_alpha
from bayes_smooth.exact.curves import Evidence
from bayes_smooth.exact.mixture import Mixture
from bayes_smooth.exact.solution import Scores, Solution, Variables
from bayes_smooth.numerics.arrays import Array
from bayes_smooth.priors import Hierarchical
from bayes_smooth.priors.hyperpriors import Hyperprior

_EDGE_WEIGHT = 1e-9


@dataclass(frozen=True, eq=False, kw_only=True)
class HierarchicalSolution(Solution):
    prior: Hierarchical
    grid: AlphaPosterior

    @classmethod
    def solve(cls, counts: Counts, prior: Hierarchical, seed: int) -> Self:
        return cls._integrated(counts, prior, prior.hyperprior(counts.d), seed)

    @classmethod
    def _integrated(
        cls, counts: Counts, prior: Hierarchical, hyperprior: Hyperprior, seed: int
    ) -> Self:
        relative = prior.relative_alpha(counts)
        grid, evidence = integrate_alpha(Evidence.of(counts, relative), hyperprior)
        return cls(
            counts=counts,
            prior=prior,
            mixture=_nodes(counts.d, grid, relative),
            log_evidence_counts=evidence,
            method="quadrature",
            seed=seed,
            grid=grid,
        )

    @property
    def alpha_posterior(self) -> AlphaPosterior:
        return self.grid

    @property
    def strength(self) -> float:
        return self.grid.median * self.counts.d

    def strength_interval(self, prob: float) -> tuple[float, float]:
        lower, upper = self.grid.interval(prob)
        return lower * self.counts.d, upper * self.counts.d

    @cached_property
    def for_moments(self) -> Mixture:
        counts, relative = self.counts, self.prior.relative_alpha(self.counts)
        powers = [-order for order in (1, 2) if order < self._power_near_zero]
        hyperprior = self.prior.hyperprior(counts.d)
        grid, _ = integrate_alpha(Evidence.of(counts, relative), hyperprior, powers)
        return _nodes(counts.d, grid, relative)

    def draw_priors(self, rng: np.random.Generator, size: int) -> Mixture:
        return Mixture.along(self.counts.d, self.grid.draw(rng, size), self.mixture.relative)

    def parameters(self, columns: Array) -> dict[str, Array]:
        return {"log α": self.grid.log_alpha}

    def group_scores(self) -> Scores:
        counts = self.counts
        scores, _, weight = leave_out.reweighted_groups(self.mixture, counts)
        # Without an influential group, α can leave the grid; integrate afresh for those.
        relative = self.prior.relative_alpha(counts)
        whole = Evidence.of(counts, relative)
        assert self.log_evidence_counts is not None
        for row in np.flatnonzero(weight[:, [0, -1]].max(axis=1) > _EDGE_WEIGHT):
            own = Evidence.of(counts.take(np.array([row])), relative)
            _, of_rest = integrate_alpha(whole.without(own), self.prior.hyperprior(counts.d))
            scores[row] = self.log_evidence_counts - of_rest - own.log_orderings
        return Scores(scores, self.method, is_exact=True)

    def under_hyperprior(self, hyperprior: Hyperprior) -> Solution:
        return self._integrated(self.counts, self.prior, hyperprior, self.seed)

    def draw_log_scale(self, rng: np.random.Generator, size: int) -> tuple[Array, Array]:
        grid, hyperprior = self.grid, self.prior.hyperprior(self.counts.d)
        draws = np.log(grid.draw(rng, size))
        at_nodes = np.log(grid.weight) - hyperprior.log_density(grid.log_alpha)
        return draws, np.interp(draws, grid.log_alpha, at_nodes)

    def variables(self) -> Variables:
        return super().variables() | {
            "log_alpha": (("component",), self.grid.log_alpha),
            "log_alpha_step": ((), np.array(self.grid.step)),
        }

    @classmethod
    def restore(cls, variables: Mapping[str, Array], **fields: Any) -> Self:
        step = float(variables["log_alpha_step"])
        has_mean = fields["prior"].hyperprior(fields["counts"].d).has_mean
        grid = AlphaPosterior(variables["log_alpha"], variables["weight"], step, has_mean)
        return super().restore(variables, grid=grid, **fields)


def _nodes(d: int, grid: AlphaPosterior, relative: Array | None) -> Mixture:
    return replace(Mixture.along(d, np.exp(grid.log_alpha), relative), weight=grid.weight)
