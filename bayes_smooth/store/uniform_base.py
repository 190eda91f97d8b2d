"""Posteriors that version 0.1 saved under its pooled model, which had a uniform prior on the base.

They keep their numbers. Anything that needs a new fit gets the present pooled model.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from bayes_smooth import families, priors
from bayes_smooth.data.cells import CellCounts
from bayes_smooth.data.counts import Counts
from bayes_smooth.exact import formulas
from bayes_smooth.exact.empirical_base import without_one
from bayes_smooth.exact.solution import Solution, Variables
from bayes_smooth.exact.vector import VectorLikelihood
from bayes_smooth.numerics.arrays import Array


@dataclass(frozen=True)
class UniformBase(priors.Pooled):
    kind = "pooled-uniform-base"

    method: str = "auto"

    def describe(self, counts: Counts) -> str:
        strength = self.hyperprior(counts.d)
        return f"the pooled model of version 0.1, with a strength that is {strength}"

    def draw_alpha(self, counts: Counts, rng: np.random.Generator, size: int) -> Array | None:
        if self.bda:
            return None
        strength = self.hyperprior(counts.d).draw(rng, size)
        return np.asarray(strength[:, None] * rng.dirichlet(np.ones(counts.d), size))

    def current(self) -> priors.Prior:
        return priors.Pooled(self.name, self.median, self.log_sd, self.bda)


@dataclass(frozen=True, eq=False, kw_only=True)
class UniformBaseSolution(Solution):
    """`support` is the effective count behind each pseudocount, under empirical Bayes."""

    support: Array | None

    @classmethod
    def solve(cls, counts: Counts, prior: UniformBase, seed: int) -> Self:
        raise NotImplementedError("`as_prior` gives the present model in its place")

    @property
    def is_exact(self) -> bool:
        return False

    @property
    def pools(self) -> bool:
        return True

    def observation_scores(self, cells: CellCounts) -> Array:
        if self.support is None:
            return super().observation_scores(cells)
        fitted = self.mixture.alpha(cells.column)[0]
        alpha = without_one(fitted, self.support[cells.column], cells.count)
        return formulas.leave_one_out(cells.count, alpha, cells.total, self.strength, self.counts.d)

    def draw_log_scale(self, rng: np.random.Generator, size: int) -> tuple[Array, Array]:
        alpha = self.draw_priors(rng, size).alpha(np.arange(self.counts.d))
        likelihood = VectorLikelihood(self.counts.tally(by_column=True), self.counts.d)
        at_draws = [likelihood(part) for part in np.array_split(alpha, 50)]
        return np.log(alpha.sum(axis=1)), np.concatenate(at_draws)

    def variables(self) -> Variables:
        if self.support is None:
            return super().variables()
        return super().variables() | {"support": (("category",), self.support)}

    @classmethod
    def restore(cls, variables: Mapping[str, Array], **fields: Any) -> Self:
        return super().restore(variables, support=variables.get("support"), **fields)


families.register(families.Family(prior=UniformBase, solution=UniformBaseSolution, model=None))
