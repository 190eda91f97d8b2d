"""A posterior in which each group weighs candidates of its own."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, Self

import numpy as np
from scipy.special import logsumexp

from bayes_smooth.data.cells import CellCounts
from bayes_smooth.data.counts import Counts
from bayes_smooth.exact import formulas, groups
from bayes_smooth.exact.joint import Candidates, JointMixture
from bayes_smooth.exact.marginal import Marginal
from bayes_smooth.exact.mixture import Mixture
from bayes_smooth.exact.solution import Solution, Variables
from bayes_smooth.numerics.arrays import Array, chunks, distinct

_MOST_COMBINATIONS, _DRAWN_COMBINATIONS = 6000, 4000
_NO_WEIGHT = 1e-13


@dataclass(frozen=True, eq=False, kw_only=True)
class GroupwiseSolution(Solution):
    """`weights` is group × candidate, and groups are independent.

    Until `of_groups` narrows it, `mixture` only holds the `typical` pseudocounts.
    """

    mixture: JointMixture
    candidates: Candidates
    weights: Array

    @classmethod
    def of(cls, candidates: Candidates, weights: Array, **fields: Any) -> Self:
        typical = _typical(fields["counts"], candidates, weights)
        return cls(mixture=typical, candidates=candidates, weights=weights, **fields)

    @property
    def depends_on_group(self) -> bool:
        return True

    @property
    def is_fixed(self) -> bool:
        return bool(self.weights.shape[1] == 1)

    @cached_property
    def typical(self) -> Mixture:
        return _typical(self.counts, self.candidates, self.weights)

    # Groups together

    def of_groups(self, rows: Array, *, jointly: bool = True) -> Solution:
        choice, weight = self._combinations(rows) if jointly else _in_step(self.weights[rows])
        if len(choice):
            joint = JointMixture.of(self.candidates, rows, choice, weight / weight.sum())
            return replace(self, mixture=joint)
        drawn = self._drawn(rows, np.random.default_rng(self.seed), _DRAWN_COMBINATIONS)
        return replace(self, mixture=replace(drawn, is_sampled=True))

    def _combinations(self, rows: Array) -> tuple[Array, Array]:
        """Every likely choice of one candidate a group; none if there are too many."""
        choice, weight = np.zeros((1, 0), dtype=np.intp), np.ones(1)
        for own in self.weights[rows]:
            earlier, candidate = np.nonzero(np.outer(weight, own) > _NO_WEIGHT)
            if len(earlier) > _MOST_COMBINATIONS:
                return choice[:0], weight[:0]
            choice, weight = (
                np.column_stack([choice[earlier], candidate]),
                weight[earlier] * own[candidate],
            )
        return choice, weight

    def _drawn(self, rows: Array, rng: np.random.Generator, size: int) -> JointMixture:
        choice = _picked(self.weights[rows], rng.random((len(rows), size)))
        return JointMixture.of(self.candidates, rows, choice, np.full(size, 1 / size))

    def draw_priors(self, rng: np.random.Generator, size: int) -> Mixture:
        return self._drawn(self.mixture.rows, rng, size)

    # Cells

    def distinct_cells(self, cells: CellCounts) -> tuple[CellCounts, Array]:
        key = self.candidates.column_key[self.candidates.kind[cells.rows], cells.column]
        positions, codes = distinct(cells.rows, cells.count, key)
        return cells[positions], codes

    def marginal(self, cells: CellCounts) -> Marginal:
        at = self.candidates.kind[cells.rows], slice(None), cells.column
        alpha, others = self.candidates.alpha[at].T, self.candidates.others[at].T
        return Marginal(cells.count, cells.total, alpha, others, self.weights[cells.rows].T)

    def over_cells(
        self, cells: CellCounts, figure: Callable[[Marginal], Array], budget: int = 0
    ) -> Array:
        parts = chunks(len(cells), self.weights.shape[1])
        return np.concatenate([figure(self.marginal(cells[part])) for part in parts], axis=-1)

    def observation_scores(self, cells: CellCounts) -> Array:
        def scores(own: Marginal) -> Array:
            strength = own.alpha + own.others
            logs = formulas.leave_one_out(own.count, own.alpha, own.total, strength, self.counts.d)
            return np.asarray(-logsumexp(-logs, axis=0, b=own.weight))

        return self.over_cells(cells, scores)

    # Whole groups

    def _blocks(self, counts: Counts) -> Iterator[tuple[Array, Array, Array]]:
        """For a few of these groups at a time: their rows, counts, and group × candidate × d α."""
        rows = self.counts.rows_of(counts)
        for part in chunks(len(rows), self.candidates.alpha[0].size):
            alpha = self.candidates.alpha[self.candidates.kind[rows[part]]]
            yield rows[part], counts.matrix[part].toarray(), alpha

    def prior_weight(self, counts: Counts) -> Array:
        rows = self.counts.rows_of(counts)
        strength = self.candidates.strength[self.candidates.kind[rows]]
        shares = formulas.prior_weight(counts.totals[:, None], strength)
        return np.asarray((self.weights[rows] * shares).sum(axis=1))

    @property
    def typical_weight(self) -> float:
        """Among groups with observations: the greatest if their priors differ, else the median."""
        weights, is_observed = self.prior_weight(self.counts), self.counts.totals > 0
        weights = weights[is_observed] if is_observed.any() else weights
        return float(weights.max() if self.prior.differs_by_group else np.median(weights))

    def unseen_marginal(self, counts: Counts, most: int | None = None) -> Marginal:
        sums = [
            [np.einsum("gkd,gd->kg", alpha, chosen) for chosen in (x == 0, x > 0)]
            for _, x, alpha in self._blocks(counts)
        ]
        unseen, seen = np.concatenate(sums, axis=-1)
        weights = self.weights[self.counts.rows_of(counts)].T
        return Marginal(np.zeros_like(counts.totals), counts.totals, unseen, seen, weights)

    def unseen_interval(self, counts: Counts, prob: float) -> Array:
        return self.unseen_marginal(counts).log_odds_interval(prob)

    def expected_entropy(self, counts: Counts) -> Array:
        size = np.ones(counts.d)
        each = [
            (self.weights[rows] * formulas.expected_entropy(x[:, None] + alpha, size)).sum(axis=1)
            for rows, x, alpha in self._blocks(counts)
        ]
        return np.concatenate(each)

    def covariance(self, row: int) -> Array:
        own = self.of_groups(np.array([row])).mixture.of_group(row)
        return groups.covariance(own, self.counts.matrix[[row]].toarray()[0])

    # The pseudocounts

    def strength_interval(self, prob: float) -> tuple[float, float]:
        return self.strength, self.strength

    @property
    def overdispersion(self) -> float:
        return 1 / (1 + self.strength)

    def log_prior(self, priors: Mixture, log_theta: Array) -> dict[str, Array]:
        return {}

    # Saving

    def variables(self) -> Variables:
        return {
            "candidate_alpha": (("kind", "candidate", "category"), self.candidates.alpha),
            "kind_of_group": (("group",), self.candidates.kind),
            "candidate_weight": (("group", "candidate"), self.weights),
        }

    @classmethod
    def restore(cls, variables: Mapping[str, Array], **fields: Any) -> Self:
        candidates = Candidates(variables["candidate_alpha"], variables["kind_of_group"])
        return cls.of(candidates, variables["candidate_weight"], **fields)


def _typical(counts: Counts, candidates: Candidates, weights: Array) -> JointMixture:
    """For each group, the one Dirichlet that gives the same estimates."""
    rows = np.arange(counts.n_groups)
    if weights.shape[1] > 1:
        shares = weights / (counts.totals[:, None] + candidates.strength[candidates.kind])
        shares /= shares.sum(axis=1, keepdims=True)
        average = partial(np.einsum, "gk,gkd->gd")
        parts = chunks(len(rows), candidates.alpha[0].size)
        alpha = [average(shares[part], candidates.alpha[candidates.kind[part]]) for part in parts]
        candidates = Candidates(np.concatenate(alpha)[:, None], rows)
    return JointMixture.of(candidates, rows, np.zeros((1, len(rows)), dtype=np.intp), np.ones(1))


def _picked(weights: Array, levels: Array) -> Array:
    """Each group's candidate at these quantiles of its weights, level × group."""
    ends = np.cumsum(weights, axis=1)
    levels = np.broadcast_to(levels, (len(ends), levels.shape[-1]))
    return np.transpose(
        [np.searchsorted(e, at * e[-1]) for e, at in zip(ends, levels, strict=True)]
    )


def _in_step(weights: Array) -> tuple[Array, Array]:
    """The groups' candidates at the same quantile: few components, and each group's marginals."""
    edges = np.union1d(np.clip(np.cumsum(weights, axis=1), 0, 1), [0.0, 1.0])
    is_kept = np.diff(edges) > _NO_WEIGHT
    middles = (edges[:-1] + edges[1:]) / 2
    return _picked(weights, middles[is_kept]), np.diff(edges)[is_kept]
