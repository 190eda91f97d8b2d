"""What a solver returns. Verbs ask a `Solution`, and never which prior it came from."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import gammaln, softmax

from bayes_smooth.data.cells import CellCounts
from bayes_smooth.data.column_sets import ColumnSet
from bayes_smooth.data.counts import Counts
from bayes_smooth.exact import formulas, groups, leave_out
from bayes_smooth.exact.alpha_grid import AlphaPosterior
from bayes_smooth.exact.curves import log_orderings
from bayes_smooth.exact.marginal import Marginal
from bayes_smooth.exact.mixture import Mixture
from bayes_smooth.numerics.arrays import Array
from bayes_smooth.numerics.sums import total_sd
from bayes_smooth.priors import Prior
from bayes_smooth.priors.components import GroupComponents
from bayes_smooth.priors.hyperpriors import Hyperprior

CLOSED_FORM = "closed form"

# Pairs of a Monte Carlo draw and a kind of cell that each sort of figure may cost.
_MOMENTS_BUDGET = 50_000_000
_SPECIAL_FUNCTION_BUDGET = 10_000_000
_QUANTILE_BUDGET = 500_000
QUANTILE_DRAWS = 1000

type Variables = dict[str, tuple[tuple[str, ...], Array]]
"""Named arrays, each with the names of its dimensions."""


@dataclass(frozen=True)
class Scores:
    """The log probability of each left-out unit given the others, and how it was found."""

    values: Array
    method: str
    is_exact: bool


@dataclass(frozen=True, eq=False, kw_only=True)
class Solution(ABC):
    """A posterior, as the `mixture` of Dirichlet priors that the counts leave plausible.

    A family supplies `solve`. Everything else follows from the mixture, and is overridden only
    where a family knows better. `log_evidence_counts` is None where it is undefined.
    """

    counts: Counts
    prior: Prior
    mixture: Mixture
    log_evidence_counts: float | None
    method: str = CLOSED_FORM
    seed: int = 0

    @classmethod
    @abstractmethod
    def solve(cls, counts: Counts, prior: Any, seed: int) -> Self:
        """The posterior under a prior of this family."""

    @property
    def is_exact(self) -> bool:
        return not self.mixture.is_sampled

    @property
    def effective_draws(self) -> float:
        """The number of independent draws that the figures are worth."""
        weight = self.mixture.weight
        return float(1 / (weight @ weight)) if self.mixture.is_sampled else np.inf

    @property
    def log_evidence(self) -> float | None:
        """log p(ordered observations)."""
        if self.log_evidence_counts is None:
            return None
        return self.log_evidence_counts - log_orderings(self.counts.tally())

    # Each cell's marginal

    @property
    def column_key(self) -> Array | None:
        """One value a column, equal where columns are treated alike; None if all are."""
        return self.mixture.column_key

    def distinct_cells(self, cells: CellCounts) -> tuple[CellCounts, Array]:
        return self.mixture.distinct_cells(cells)

    @property
    def depends_on_group(self) -> bool:
        """Whether groups have pseudocounts of their own, so that cells must know their rows."""
        return False

    def of_groups(self, rows: Array, *, jointly: bool = True) -> "Solution":
        """The same, with a `mixture` that is right for these groups: together, or one by one."""
        return self

    def over_cells(
        self, cells: CellCounts, figure: Callable[[Marginal], Array], budget: int
    ) -> Array:
        return self.mixture.over_cells(cells, figure, budget)

    def means(self, cells: CellCounts, budget: int = _MOMENTS_BUDGET) -> Array:
        return self.over_cells(cells, Marginal.mean, budget)

    def moments(self, cells: CellCounts, budget: int = _MOMENTS_BUDGET) -> Array:
        """The mean and the sd, 2 × cells."""
        return self.over_cells(cells, Marginal.moments, budget)

    def log_odds_interval(self, cells: CellCounts, prob: float) -> Array:
        """Equal-tailed bounds of the log odds, 2 × cells."""
        interval = partial(Marginal.log_odds_interval, prob=prob)
        budget = min(_QUANTILE_BUDGET, QUANTILE_DRAWS * len(cells))
        return self.over_cells(cells, interval, budget)

    def mean_log(self, cells: CellCounts) -> Array:
        return self.over_cells(cells, Marginal.mean_log, _MOMENTS_BUDGET)

    def presence(self, cells: CellCounts, m: int) -> Array:
        """The chance that at least one of the next m observations falls in each cell."""
        presence = partial(Marginal.presence, m=m)
        return self.over_cells(cells, presence, _SPECIAL_FUNCTION_BUDGET)

    def mode(self, cells: CellCounts) -> Array | None:
        """None if α is unknown or there is no single mode. `cells` must cover every kind."""
        if not self.is_one_dirichlet:
            return None
        marginal, d = self.mixture.marginal(cells), self.counts.d
        alpha, strength = marginal.alpha[0], (marginal.alpha + marginal.others)[0]
        if (cells.count + (alpha - 1) < 0).any() or (cells.total + (strength - d) <= 0).any():
            return None
        return formulas.mode(cells.count, alpha, cells.total, strength, d)

    # Whole groups

    def prior_weight(self, counts: Counts) -> Array:
        return groups.prior_weight(self.mixture, counts.totals)

    @property
    def typical_weight(self) -> float:
        """The prior's weight in a group of median size, among those with observations."""
        totals = self.counts.totals
        size = np.median(totals[totals > 0] if totals.any() else totals)
        return float(groups.prior_weight(self.mixture, size[None])[0])

    def unseen_marginal(self, counts: Counts, most: int | None = None) -> Marginal:
        """For each of some groups, that of its empty cells together; from at most so many draws."""
        if most is None:
            return groups.unseen_marginal(self.mixture, counts)
        return self.components(most).unseen_marginal(counts.matrix)

    def expected_entropy(self, counts: Counts) -> Array:
        return groups.expected_entropy(self.mixture, counts)

    def unseen_interval(self, counts: Counts, prob: float) -> Array:
        """Equal-tailed bounds of the log odds of the unseen mass, 2 × groups."""
        return groups.unseen_interval(self.mixture, counts, prob)

    def covariance(self, row: int) -> Array:
        priors = self.mixture.of_columns(np.arange(self.counts.d))
        return groups.covariance(priors, self.counts.matrix[[row]].toarray()[0])

    def for_new_group(self) -> "Solution":
        """The distribution of a group with no observations."""
        return replace(self, counts=self.counts.as_new_group(), log_evidence_counts=0.0)

    @property
    def before(self) -> GroupComponents | None:
        """Each group's prior, where it is a mixture that the group's own counts reweight."""
        return None

    def component_frame(self, rows: Array) -> pd.DataFrame:
        """By `row` and `component`, its `prior_weight`, `weight` and any learned `discount`."""
        figures = {"component": self.prior.name, "prior_weight": 1.0, "weight": 1.0}
        return pd.DataFrame({"row": rows, **figures})

    # The pseudocounts

    @cached_property
    def typical(self) -> Mixture:
        """One Dirichlet prior that stands for the posterior's."""
        return self.mixture.typical()

    def components(self, most: int) -> Mixture:
        """Dirichlet priors that together give the posterior; at most `most` if they are draws."""
        return self.mixture.thinned(most)

    def draw_priors(self, rng: np.random.Generator, size: int) -> Mixture:
        """Independent draws of the pseudocounts from their posterior."""
        return self.mixture.resampled(rng, size)

    def priors_for_draws(self, rng: np.random.Generator, size: int) -> Mixture:
        """The same, for drawing a θ whose logs must be right however small it is."""
        return self.draw_priors(rng, size)

    @property
    def is_fixed(self) -> bool:
        """Whether the prior is one Dirichlet, with nothing learned."""
        return len(self.mixture) == 1 and self.prior.hyperprior(self.counts.d) is None

    @property
    def is_one_dirichlet(self) -> bool:
        """Whether each group's posterior is, even if its pseudocounts were estimated."""
        return self.is_fixed if self.depends_on_group else len(self.mixture) == 1

    @property
    def has_strength(self) -> bool:
        """False where the prior is not worth a number of observations, whatever the counts.

        `strength` and `prior_weight` then say how far it moves the estimates.
        """
        return True

    @property
    def pools(self) -> bool:
        """Whether groups borrow from each other through a base that is learned."""
        return False

    @property
    def alpha_posterior(self) -> AlphaPosterior | None:
        """The posterior of a single unknown α, if that is what was learned."""
        return None

    @property
    def strength(self) -> float:
        """The sum of the pseudocounts; its posterior median where it is learned."""
        return float(self.typical.strength[0])

    def strength_in(self, row: int) -> float:
        return (
            float(self.typical.of_group(row).strength[0])
            if self.depends_on_group
            else self.strength
        )

    def strength_interval(self, prob: float) -> tuple[float, float]:
        lower, upper = self.mixture.strength_quantiles(np.array([1 - prob, 1 + prob]) / 2)
        return float(lower), float(upper)

    @property
    def base(self) -> Array:
        """The mean of a new group."""
        if self.prior.is_raw:
            return np.full(self.counts.d, 1 / self.counts.d)
        typical = self.typical
        return formulas.mean(0, typical.alpha(np.arange(typical.d))[0], 0, typical.strength[0])

    @property
    def overdispersion(self) -> float:
        """E[1 / (1 + strength)]."""
        return float(self.mixture.weight @ (1 / (1 + self.mixture.strength)))

    def log_strength_moments(self) -> tuple[float, float]:
        """The mean and the sd of the log of the strength."""
        weight, logs = self.mixture.weight, np.log(self.mixture.strength)
        return float(weight @ logs), float(total_sd(weight, logs))

    def parameters(self, columns: Array) -> dict[str, Array]:
        """What was learned, by name and by component, for `verify` to hold against the sampler.

        The log of the scale comes first. Parameters of single categories are those of `columns`.
        """
        return {}

    # Which moments exist. That depends on the α that the posterior allows, however unlikely.

    def has_inverse_moment(self, row: int, cells: ColumnSet, power: float) -> bool:
        """Whether E[θ^-power] is finite, for these cells together. Given α, x + α > power."""
        x, least = cells.count(self.counts, row), self.least_alpha(row, cells)
        if x == power and not least:  # it is then about E[1 / α]
            return self.has_inverse_alpha(cells, 1)
        return x - power + least > 0

    def has_log_moment(self, row: int, cells: ColumnSet, order: int) -> bool:
        """Whether E[|log θ|^order] is finite. With no count, log θ is about -1 / α."""
        return cells.count(self.counts, row) > 0 or self.has_inverse_alpha(cells, order)

    def has_log_moment_of_each(self, empty: ColumnSet, order: int) -> bool:
        """The same for every one of some cells that have no count."""
        return not empty or not order or self.has_inverse_alpha(empty, order, each=True)

    def least_alpha(self, row: int, cells: ColumnSet) -> float:
        """The least that the pseudocounts of these cells can add up to."""
        if self.prior.hyperprior(self.counts.d) or self.mixture.is_sampled:
            return 0.0
        each, rest = self.mixture.split(cells.columns)
        return float((rest if cells.is_rest else each.sum(axis=1)).min())

    def has_inverse_alpha(self, cells: ColumnSet, order: int, *, each: bool = False) -> bool:
        """Whether E[α^-order] is finite, for these cells together or for each of them."""
        return order < self._power_near_zero

    @cached_property
    def _power_near_zero(self) -> float:
        """p, where P(scale < ε) falls as ε^p. Each group's further filled cells add one to it."""
        hyperprior = self.prior.hyperprior(self.counts.d)
        if hyperprior is None:
            return np.inf
        tally = self.counts.tally()
        return float(hyperprior.power_near_zero + tally.n_cells.sum() - tally.n_groups.sum())

    @property
    def for_moments(self) -> Mixture:
        """Components that also cover the small α that rule moments of logs and ratios."""
        return self.mixture

    # Leaving out, and refitting

    def observation_scores(self, cells: CellCounts) -> Array:
        """The log probability of one observation of each filled cell, given all the others."""
        return leave_out.observation_scores(self.mixture, cells)

    @property
    def scores_depend_on_column(self) -> bool:
        return self.column_key is not None

    def group_scores(self) -> Scores:
        scores, _, _ = leave_out.reweighted_groups(self.mixture, self.counts)
        return Scores(scores, self.method, self.is_exact)

    def refit(self, training: Counts) -> "Solution":
        """The posterior from part of the observations, for cross-validation."""
        return self.solve(training, self.prior, self.seed)

    def hyperprior_change(self, hyperprior: Hyperprior) -> Array:
        """For each component, the log of the ratio of another hyperprior to the prior's own."""
        own, log_scale = self.prior.hyperprior(self.counts.d), np.log(self.mixture.scale)
        assert own is not None
        return np.asarray(hyperprior.log_density(log_scale) - own.log_density(log_scale))

    def reweighted(self, log_weight: Array) -> "Solution":
        return replace(self, mixture=replace(self.mixture, weight=softmax(log_weight)))

    def under_hyperprior(self, hyperprior: Hyperprior) -> "Solution":
        """The posterior if the scale had another hyperprior. For components that are not draws."""
        with np.errstate(divide="ignore"):
            return self.reweighted(np.log(self.mixture.weight) + self.hyperprior_change(hyperprior))

    def log_prior(self, priors: Mixture, log_theta: Array) -> dict[str, Array]:
        """What power-scaling should scale, at draws of the priors and of θ (draw × group × d).

        That is the hyperprior where there is one, and the Dirichlet where it is fixed.
        """
        if hyperprior := self.prior.hyperprior(self.counts.d):
            return {"hyperprior": hyperprior.log_density(np.log(priors.scale))}
        if not self.is_fixed or self.prior.is_raw:
            return {}
        (alpha,) = self.mixture.alpha(np.arange(self.counts.d))
        constant = gammaln(alpha.sum()) - gammaln(alpha).sum()
        return {"theta": (log_theta @ (alpha - 1) + constant).sum(axis=1)}

    def draw_log_scale(self, rng: np.random.Generator, size: int) -> tuple[Array, Array] | None:
        """Draws of the log of what the hyperprior is on, and the log likelihood of each."""
        return None

    # Saving

    def variables(self) -> Variables:
        """The arrays that, with the fields other than `mixture`, make up the posterior."""
        mixture = self.mixture
        variables: Variables = {
            "draw_weight" if mixture.is_sampled else "weight": (("component",), mixture.weight),
            "scale": (("component",), mixture.scale),
        }
        if mixture.relative is not None and mixture.bases_differ:
            variables["relative_alpha"] = ("component", "category"), mixture.relative
        elif mixture.relative is not None:
            variables["relative_alpha"] = ("category",), mixture.relative[0]
        return variables

    @classmethod
    def restore(cls, variables: Mapping[str, Array], **fields: Any) -> Self:
        """The solution whose `variables` these are."""
        is_sampled = "draw_weight" in variables
        relative = variables.get("relative_alpha")
        mixture = Mixture(
            d=fields["counts"].d,
            scale=variables["scale"],
            weight=variables["draw_weight" if is_sampled else "weight"],
            relative=None if relative is None else np.atleast_2d(relative),
            is_sampled=is_sampled,
        )
        return cls(mixture=mixture, **fields)


def left_out_cells(
    solutions: list[Solution], counts: Counts, *, by_column: bool = False
) -> tuple[CellCounts, Array]:
    """The kinds of filled cell that these solutions tell apart, and the observations in each."""
    if any(solution.depends_on_group for solution in solutions):
        cells = CellCounts.filled(counts)
        return cells, cells.count.astype(float)
    by_column = by_column or any(solution.scores_depend_on_column for solution in solutions)
    tally = counts.tally(by_column=by_column, by_total=True)
    return CellCounts.of(tally), tally.observations
