"""One unknown α for all groups, in a table where some cells are impossible."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from bayes_smooth.data.counts import Counts
from bayes_smooth.exact.alpha_grid import AlphaPosterior
from bayes_smooth.exact.groupwise import GroupwiseSolution
from bayes_smooth.exact.joint import possible_only
from bayes_smooth.exact.mixture import Mixture
from bayes_smooth.exact.solution import Scores, Solution, Variables
from bayes_smooth.exact.solvers.hierarchical import HierarchicalSolution
from bayes_smooth.numerics.arrays import Array
from bayes_smooth.priors import Hierarchical
from bayes_smooth.priors.hyperpriors import Hyperprior
from bayes_smooth.support.errors import MAX_OUTPUT_CELLS, require_size


@dataclass(frozen=True, eq=False, kw_only=True)
class HierarchicalWithZeros(GroupwiseSolution):
    """`plain` has the right posterior of α, and would be right for every cell if all were possible.

    All groups have the same candidate, a node of that posterior.
    """

    plain: HierarchicalSolution

    @classmethod
    def solve(cls, counts: Counts, prior: Hierarchical, seed: int) -> Self:
        return cls._around(HierarchicalSolution.solve(counts, prior, seed))

    @classmethod
    def _around(cls, plain: Any) -> Self:
        counts, nodes = plain.counts, plain.mixture
        at_one = possible_only(nodes, counts).candidates  # type: ignore[attr-defined]
        require_size(len(nodes) * at_one.alpha.size, 2 * MAX_OUTPUT_CELLS, "The posterior", "")
        candidates = replace(at_one, alpha=nodes.scale[:, None] * at_one.alpha)
        shared = ("counts", "prior", "log_evidence_counts", "method", "seed")
        weights = np.broadcast_to(nodes.weight, (counts.n_groups, len(nodes)))
        fields = {name: getattr(plain, name) for name in shared}
        return cls.of(candidates, weights, plain=plain, **fields)

    def of_groups(self, rows: Array, *, jointly: bool = True) -> Solution:
        return replace(self, mixture=possible_only(self.plain.mixture, self.counts, rows))  # type: ignore[arg-type]

    def draw_priors(self, rng: np.random.Generator, size: int) -> Mixture:
        return possible_only(self.plain.draw_priors(rng, size), self.counts, self.mixture.rows)

    @cached_property
    def for_moments(self) -> Mixture:
        return possible_only(self.plain.for_moments, self.counts, self.mixture.rows)

    @cached_property
    def typical(self) -> Mixture:
        return possible_only(self.plain.typical, self.counts)

    @property
    def alpha_posterior(self) -> AlphaPosterior:
        return self.plain.grid

    @property
    def strength(self) -> float:
        """α d, as if every cell were possible."""
        return self.plain.strength

    def strength_interval(self, prob: float) -> tuple[float, float]:
        return self.plain.strength_interval(prob)

    @property
    def base(self) -> Array:
        return self.plain.base

    def log_strength_moments(self) -> tuple[float, float]:
        return self.plain.log_strength_moments()

    def parameters(self, columns: Array) -> dict[str, Array]:
        return self.plain.parameters(columns)

    def group_scores(self) -> Scores:
        return self.plain.group_scores()

    def for_new_group(self) -> Solution:
        return self.plain.for_new_group()

    def under_hyperprior(self, hyperprior: Hyperprior) -> Solution:
        return self._around(self.plain.under_hyperprior(hyperprior))

    def log_prior(self, priors: Mixture, log_theta: Array) -> dict[str, Array]:
        return self.plain.log_prior(priors, log_theta)

    def draw_log_scale(self, rng: np.random.Generator, size: int) -> tuple[Array, Array]:
        return self.plain.draw_log_scale(rng, size)

    def variables(self) -> Variables:
        return self.plain.variables()

    @classmethod
    def restore(cls, variables: Mapping[str, Array], **fields: Any) -> Self:
        return cls._around(HierarchicalSolution.restore(variables, **fields))
