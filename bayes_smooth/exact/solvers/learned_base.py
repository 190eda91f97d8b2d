"""The pooled and heavy-tailed priors: a base whose rates come from a learned distribution."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, Self

import numpy as np
import pandas as pd
import scipy

from bayes_smooth.data.cells import CellCounts, kinds_in_group
from bayes_smooth.data.column_sets import ColumnSet
from bayes_smooth.data.counts import Counts
from bayes_smooth.exact.curves import log_orderings
from bayes_smooth.exact.marginal import Marginal
from bayes_smooth.exact.mixture import Mixture
from bayes_smooth.exact.rates.columns import ColumnKinds
from bayes_smooth.exact.rates.draws import draw_rates
from bayes_smooth.exact.rates.group_folds import scores_by_folds
from bayes_smooth.exact.rates.kind_mixture import KindDraws, KindMixture
from bayes_smooth.exact.rates.kind_summary import KindSummary
from bayes_smooth.exact.rates.posterior import RatePosterior, locate
from bayes_smooth.exact.solution import Scores, Solution, Variables
from bayes_smooth.exact.solvers.fixed import FixedSolution
from bayes_smooth.numerics import ensemble
from bayes_smooth.numerics.arrays import Array
from bayes_smooth.numerics.threads import one_thread
from bayes_smooth.priors import LearnedBase, laplace

METHOD = "quadrature and simulation (approximate)"

_DRAWS_BY_ROOT_KINDS = 25_000
_FEWEST_DRAWS, _MOST_DRAWS = 64, 4000
_EFFECTIVE_DRAWS = 1000  # measured against NUTS; stratified draws are worth more than their number
_EXACT_TOTALS = 24
_OVERWHELMING = 1e170  # a strength at which θ is its base, down to the least share that is kept
_CHAIN_BUDGET = 3_000_000  # products of a chain and an entry of the likelihood's matrix


@dataclass(frozen=True, eq=False, kw_only=True)
class LearnedBaseSolution(Solution):
    """`is_one_vector` where the base is θ itself, so that there is no strength to learn.

    Attributes
    ----------
    log_likelihood, log_density_prior
        As in `RateDraws`.
    left_out
        For each `kind` and `count`, the `inverse` and `others_over` of `RateDraws`.
    """

    prior: LearnedBase
    mixture: KindMixture
    is_one_vector: bool
    log_likelihood: Array
    log_density_prior: Array
    left_out: pd.DataFrame

    @classmethod
    @one_thread()
    def solve(
        cls,
        counts: Counts,
        prior: LearnedBase,
        seed: int,
        *,
        near: tuple[float, float] | None = None,
    ) -> Self:
        """A refit gives `near`, as in `locate`. It needs only means, which the mode supplies."""
        prior.require_learnable(counts)
        columns, hyperprior = ColumnKinds.of(counts), prior.strength_prior(counts)
        posterior, peak = locate(columns, hyperprior, near)
        rng = np.random.default_rng(seed)
        if near:
            parameters = peak.gaussian.centre[None]
            evidence, size = peak.log_integral, _FEWEST_DRAWS
        else:
            chains = ensemble.draw(posterior, peak, _n_chains(posterior), rng)
            parameters = chains.reshape(-1, chains.shape[-1])
            evidence = ensemble.log_integral(posterior, chains, rng)
            size = np.clip(_DRAWS_BY_ROOT_KINDS / len(columns) ** 0.5, _FEWEST_DRAWS, _MOST_DRAWS)
        evidence += log_orderings(counts.tally()) - posterior.excess_evidence(parameters)
        drawn = draw_rates(posterior, parameters, int(size), rng)
        pool = KindDraws(columns.kind, drawn.first, drawn.rest)
        entries = columns.repeats.tocoo()
        left_out = {"kind": entries.row, "count": columns.values[entries.col]}
        left_out |= {"inverse": drawn.inverse, "others_over": drawn.others_over}
        return cls(
            counts=counts,
            prior=prior,
            mixture=KindMixture.of(pool, drawn.strength),
            log_evidence_counts=float(evidence) if prior.is_proper else None,
            method=METHOD,
            seed=seed,
            is_one_vector=hyperprior is None,
            log_likelihood=drawn.log_likelihood,
            log_density_prior=drawn.log_density_prior,
            left_out=pd.DataFrame(left_out),
        )

    @property
    def effective_draws(self) -> float:
        return _EFFECTIVE_DRAWS

    @property
    def has_strength(self) -> bool:
        return not self.is_one_vector

    @property
    def pools(self) -> bool:
        return not self.is_one_vector

    def priors_for_draws(self, rng: np.random.Generator, size: int) -> Mixture:
        priors = self.draw_priors(rng, size)
        return priors.at_strength(_OVERWHELMING) if self.is_one_vector else priors

    # Cells and groups

    @cached_property
    def _summary(self) -> KindSummary:
        return KindSummary.of(self.mixture, by_strength=self.has_strength)

    def means(self, cells: CellCounts, budget: int = 0) -> Array:
        return self._summary.over_cells(cells, Marginal.mean, needs_shape=False)

    def moments(self, cells: CellCounts, budget: int = 0) -> Array:
        return self._summary.over_cells(cells, Marginal.moments, needs_shape=False)

    def log_odds_interval(self, cells: CellCounts, prob: float) -> Array:
        interval = partial(Marginal.log_odds_interval, prob=prob)
        return self._summary.over_cells(cells, interval, needs_shape=True)

    def mean_log(self, cells: CellCounts) -> Array:
        return self._summary.over_cells(cells, Marginal.mean_log, needs_shape=True)

    def presence(self, cells: CellCounts, m: int) -> Array:
        return self._summary.over_cells(cells, partial(Marginal.presence, m=m), needs_shape=True)

    def _entropy_terms(self, cells: CellCounts) -> Array:
        return self._summary.over_cells(cells, Marginal.entropy_term, needs_shape=True)

    def expected_entropy(self, counts: Counts) -> Array:
        """That of a group whose cells are all taken as empty, corrected for the filled ones."""
        filled = CellCounts.filled(counts)
        as_empty = replace(filled, count=np.zeros_like(filled.count))
        corrections = self._entropy_terms(filled) - self._entropy_terms(as_empty)
        return np.asarray(self._entropy_if_empty(counts.totals) + counts.sum_by_group(corrections))

    def _entropy_if_empty(self, totals: Array) -> Array:
        pool, sizes = self.mixture.pool, np.unique(totals)
        columns, zeros = np.flatnonzero(pool.rank == 0), np.zeros(len(pool.size))
        if len(sizes) > _EXACT_TOTALS:  # it is smooth in N
            sizes = np.expm1(np.linspace(np.log1p(sizes[0]), np.log1p(sizes[-1]), _EXACT_TOTALS))
        repeats = pool.size[pool.kind[columns]]
        values = [
            repeats @ self._entropy_terms(CellCounts(zeros, zeros + n, columns)) for n in sizes
        ]
        if len(sizes) == 1:
            return np.full(len(totals), values[0])
        return np.asarray(scipy.interpolate.CubicSpline(np.log1p(sizes), values)(np.log1p(totals)))

    # One vector has no strength, so these describe how far the prior moves its estimates

    @cached_property
    def _moved(self) -> float:
        """The probability that lies elsewhere than the raw estimate puts it."""
        kinds, size = kinds_in_group(self.counts, 0)
        return float(size @ np.abs(self.means(kinds) - kinds.raw) / 2)

    def prior_weight(self, counts: Counts) -> Array:
        if self.has_strength:
            return super().prior_weight(counts)
        return np.full(counts.n_groups, self._moved)

    @property
    def typical_weight(self) -> float:
        return super().typical_weight if self.has_strength else self._moved

    @property
    def strength(self) -> float:
        if self.has_strength:
            return super().strength
        return self.counts.total * self._moved / (1 - self._moved)

    def strength_interval(self, prob: float) -> tuple[float, float]:
        if self.has_strength:
            return super().strength_interval(prob)
        return self.strength, self.strength

    @property
    def base(self) -> Array:
        pool = self.mixture.pool
        return np.asarray((self.mixture.weight @ pool.each)[pool.kind])

    @cached_property
    def typical(self) -> Mixture:
        """For one vector, the weakest Dirichlet prior that gives the same means."""
        if self.has_strength:
            return self.mixture.typical()
        x, mean = self.counts.dense()[0], self.base
        size = 1.001 * max((x / mean).max(), x.sum())
        return Mixture.fixed(self.counts.d, size * mean - x)

    def parameters(self, columns: Array) -> dict[str, Array]:
        return {"log strength": np.log(self.mixture.strength)} if self.has_strength else {}

    # Which moments exist. The left slope of the density of rates can be anywhere above 0.

    def has_log_moment(self, row: int, cells: ColumnSet, order: int) -> bool:
        return self.is_one_vector or super().has_log_moment(row, cells, order)

    def has_inverse_alpha(self, cells: ColumnSet, order: int, *, each: bool = False) -> bool:
        """P(a category's rate < ε) falls as ε to that slope plus the groups that show it."""
        if self.is_one_vector:
            return True
        counts = self.counts
        n_showing = np.bincount(counts.matrix.indices, minlength=counts.d)
        n_showing = n_showing[cells.holds(np.arange(counts.d))]
        enough = (n_showing.min() if each else n_showing.sum()) >= order
        return bool(enough) and super().has_inverse_alpha(cells, order)

    # Leaving out, and refitting

    def observation_scores(self, cells: CellCounts) -> Array:
        """-log E[(N - 1 + A) / (x - 1 + α)], written as 1 + (N - x + A - α) / (x - 1 + α)."""
        table = self.left_out
        known = pd.MultiIndex.from_frame(table[["kind", "count"]])
        wanted = pd.MultiIndex.from_arrays([self.mixture.pool.kind[cells.column], cells.count])
        entry = known.get_indexer(wanted)
        inverse, others_over = table[["inverse", "others_over"]].to_numpy()[entry].T
        return np.asarray(-np.log1p((cells.total - cells.count) * inverse + others_over))

    def group_scores(self) -> Scores:
        hyperprior = self.prior.strength_prior(self.counts)
        assert hyperprior is not None
        return scores_by_folds(self.counts, hyperprior, self.log_strength_moments(), self.seed)

    def refit(self, training: Counts) -> Solution:
        if not self.prior.can_learn_from(training):
            return FixedSolution.solve(training, laplace(), self.seed)
        return self.solve(training, self.prior, self.seed, near=self.log_strength_moments())

    def log_prior(self, priors: Mixture, log_theta: Array) -> dict[str, Array]:
        assert isinstance(priors, KindMixture)
        of_density = {"rate_density": self.log_density_prior[priors.draw]}
        return super().log_prior(priors, log_theta) | of_density

    def draw_log_scale(self, rng: np.random.Generator, size: int) -> tuple[Array, Array]:
        drawn = rng.integers(len(self.mixture), size=size)
        return np.log(self.mixture.strength[drawn]), self.log_likelihood[drawn]

    # Saving

    def variables(self) -> Variables:
        pool = self.mixture.pool
        left_out = {
            f"left_out_{name}": (("left_out",), v.to_numpy()) for name, v in self.left_out.items()
        }
        return left_out | {
            "kind_of_category": (("category",), pool.kind),
            "strength": (("draw",), self.mixture.strength),
            "log_likelihood": (("draw",), self.log_likelihood),
            "log_density_prior": (("draw",), self.log_density_prior),
            "base_of_first": (("draw", "kind"), pool.first),
            "base_of_rest": (("draw", "kind"), pool.rest),
            "is_one_vector": ((), np.array(self.is_one_vector)),
        }

    @classmethod
    def restore(cls, variables: Mapping[str, Array], **fields: Any) -> Self:
        pool = KindDraws(
            variables["kind_of_category"], variables["base_of_first"], variables["base_of_rest"]
        )
        names = "kind", "count", "inverse", "others_over"
        return cls(
            mixture=KindMixture.of(pool, variables["strength"]),
            is_one_vector=bool(variables["is_one_vector"]),
            log_likelihood=variables["log_likelihood"],
            log_density_prior=variables["log_density_prior"],
            left_out=pd.DataFrame({name: variables[f"left_out_{name}"] for name in names}),
            **fields,
        )


def _n_chains(posterior: RatePosterior) -> int:
    """An even number; more where they are cheap."""
    return 2 * int(np.clip(_CHAIN_BUDGET // posterior.matrix.size, 32, 128) // 2)
