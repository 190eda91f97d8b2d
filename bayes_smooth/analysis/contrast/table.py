"""The table of a contrast: every category's interval, call and q-value."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from bayes_smooth.analysis.contrast.discoveries import could_be_found, q_values, z_scores
from bayes_smooth.analysis.contrast.result import NO_CALL
from bayes_smooth.analysis.contrast.scales import CLR, Gap, Pseudocounts
from bayes_smooth.analysis.contrast.sides import Samples, Side
from bayes_smooth.data.cells import CellCounts
from bayes_smooth.data.column_sets import ColumnSet
from bayes_smooth.exact.mixture import Mixture
from bayes_smooth.exact.solution import Solution
from bayes_smooth.numerics.arrays import Array, distinct

_DEFAULT_ALPHA = 0.5
_BUDGET = 30_000  # pairs of a prior and a kind of category
_FEWEST_PRIORS, _MOST_DRAWN_PRIORS = 8, 1000
_UNLIMITED = 1e6  # times a total, so that counts are as good as Poisson


@dataclass(frozen=True, eq=False)
class Comparer:
    """Categories with the same counts and pseudocounts are of one kind, and worked out once."""

    samples: Samples
    leading_rows: tuple[int, int]
    solution: Solution | None
    scale: str
    level: float

    @cached_property
    def _kinds(self) -> tuple[tuple[Side, Side], Array, Array]:
        """The sides by kind, a column of each kind, and each category's kind."""
        first, second = self.samples.sides(self.level)
        keys = [first.count, second.count, first.total, second.total]
        if self.solution and self.solution.column_key is not None:
            keys.append(self.solution.column_key)
        columns, kind = distinct(*keys)
        return (first[columns], second[columns]), columns, kind

    @cached_property
    def _priors(self) -> tuple[Mixture, bool]:
        """The components of a learned prior that can be afforded, and whether that is all."""
        assert self.solution is not None
        mixture = self.solution.mixture.pruned()
        most = int(np.clip(_BUDGET // len(self._kinds[1]), _FEWEST_PRIORS, _MOST_DRAWN_PRIORS))
        return (mixture, True) if len(mixture) <= most else (mixture.spanning(most), False)

    @property
    def method(self) -> str:
        if self.samples.has_replicates:
            return "approximate, from effective counts"
        is_exact = self.solution is None or (self.solution.is_exact and self._priors[1])
        return "exact" if is_exact and self.scale != CLR else "approximate"

    def _gap(self, prior: Pseudocounts) -> Gap:
        sides, _, kind = self._kinds
        return Gap.of(self.scale, sides, prior, np.bincount(kind))

    def _under(self, priors: Mixture) -> Gap:
        columns = self._kinds[1]
        cells = CellCounts(columns, columns, columns)
        sides = [priors.of_group(row).marginal(cells) for row in self.leading_rows]
        alpha, others = np.array([[side.alpha, side.others] for side in sides]).swapaxes(0, 1)
        return self._gap(Pseudocounts(alpha, others, priors.weight, priors.is_sampled))

    def _at(self, alpha: float) -> Gap:
        """Under one pseudocount, in the form of the prior that is in use."""
        each = np.full((2, 1, len(self._kinds[1])), alpha)
        n_others = 1 if self.solution is None else self.solution.counts.d - 1
        return self._gap(Pseudocounts(each, n_others * each, np.ones(1)))

    @property
    def _tail(self) -> float:
        return (1 - self.level) / 2

    def _calls(self, chance: Array) -> Array:
        outside = [chance > 1 - self._tail, chance < self._tail]
        return np.select(outside, ["higher", "lower"], NO_CALL)

    def _calls_under(self, gap: Gap) -> Array:
        """By Cantelli's inequality, a mean far enough from zero needs no quadrature."""
        tail = self._tail
        mean, sd = gap.moments()
        chance = np.where(mean > 0, 1.0, 0.0)
        is_near = np.abs(mean) < sd * np.sqrt(tail / (1 - tail))
        chance[is_near] = 0.5
        unsure = np.flatnonzero(~is_near & (np.abs(mean) <= sd * np.sqrt((1 - tail) / tail)))
        chance[unsure] = gap.chance_above_zero(unsure)
        return self._calls(chance)

    def _mean(self, gap: Gap) -> Array:
        """By category; NaN where an empty cell leaves its log without a mean."""
        solution, kind = self.solution, self._kinds[2]
        if solution is None or self.scale == "difference":
            return np.asarray(gap.moments()[0][kind])
        if solution.is_exact:
            gap = self._under(solution.for_moments)
        mean = gap.moments()[0][kind]
        is_empty = (self._raw[0] == 0) | (self._raw[1] == 0)
        is_nowhere = solution.counts.column_totals == 0
        for chosen in (is_empty & is_nowhere, is_empty & ~is_nowhere):
            cells = ColumnSet(len(kind), frozenset(np.flatnonzero(chosen).tolist()))
            if not solution.has_log_moment_of_each(cells, 1):
                mean[chosen | (self.scale == CLR)] = np.nan
        return np.asarray(mean)

    @cached_property
    def _raw(self) -> tuple[Array, Array]:
        sides: tuple[csr_array, csr_array] = self.samples.first, self.samples.second
        return sides[0].sum(axis=0), sides[1].sum(axis=0)

    def _centred_null(self, gaps: list[Gap], count: Array, total: Array) -> tuple[Array, Array]:
        """Totals under which a category's log ratio is the others' mean, and its share of the sd.

        In sparse counts the pseudocount sets that mean, so of those that the `gaps` give, the
        nearest to the category's own is taken.
        """
        kind = self._kinds[2]
        centres = np.array([gap.centre[kind] for gap in gaps]) / (1 - 1 / len(kind))
        rates = np.maximum(count, 1e-9) / total
        own = np.log(rates[0] / rates[1])
        nearest = np.clip(own, centres.min(axis=0), centres.max(axis=0))
        tilt = np.exp([np.clip(nearest, -10, 10), np.zeros(len(kind))])
        return _UNLIMITED * total * tilt, gaps[0].own_share_of_sd[kind]

    def _q_values(self, gaps: list[Gap]) -> Array:
        sides = self.samples.sides()
        count = np.array([side.count for side in sides])
        total = np.array([side.total for side in sides])
        share_of_sd: Array | float = 1.0
        if self.scale == CLR:
            total, share_of_sd = self._centred_null(gaps, count, total)
        freedom = self.samples.dispersion[1] if self.samples.has_replicates else None
        z = share_of_sd * z_scores(count, total, np.maximum(sides[0].weight, sides[1].weight))
        raw = np.array(self._raw)
        return q_values(z, freedom, could_be_found(raw.sum(axis=0), raw.sum(axis=1)))

    def table(self, alphas: Array, fdr: float) -> pd.DataFrame:
        gap = self._at(_DEFAULT_ALPHA) if self.solution is None else self._under(self._priors[0])
        _, columns, kind = self._kinds
        chance = gap.chance_above_zero(np.arange(len(columns)))
        calls = self._calls(chance)
        others = [self._at(alpha) for alpha in alphas]
        is_robust = np.all([self._calls_under(other) == calls for other in others], axis=0)
        q = self._q_values([gap, *others])
        z = np.divide(*gap.moments())
        table = {
            "mean": self._mean(gap),
            "lower": gap.quantile(self._tail)[kind],
            "upper": gap.quantile(1 - self._tail)[kind],
            "probability": self.samples.with_t_tails(chance[kind], z[kind], self.level),
            "robust": is_robust[kind],
            "call": pd.Index(calls)[kind],
            "q_value": q,
            "discovery": (q <= fdr) & (calls != NO_CALL)[kind],
            "first_count": self._raw[0],
            "second_count": self._raw[1],
        }
        if self.samples.has_replicates:
            table["dispersion"] = self.samples.dispersion[0]
        return pd.DataFrame(table)
