"""Hold the figures that `effect` gives against the sampler's draws."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from bayes_smooth.analysis.effect import Effects
from bayes_smooth.analysis.verify.agreement import Sampled, compare_chances, named
from bayes_smooth.analysis.verify.claims import SampledParts
from bayes_smooth.exact.solution import Solution
from bayes_smooth.numerics.arrays import Array
from bayes_smooth.quantities import summary
from bayes_smooth.quantities.quantity import Quantity, ThetaDraws
from bayes_smooth.support.words import listed

# Past these kurtoses, a moment is ruled by values too rare for a run to draw.
_MEAN_KURTOSIS, _SD_KURTOSIS = 30, 8
_SHAPE_DRAWS = 40_000
_SMALLEST, _MOST_TIES = 1e-290, 0.002


@dataclass(frozen=True, eq=False)
class StatedEffect:
    """A quantity, with the row of figures that the user is given."""

    quantity: Quantity
    solution: Solution
    shown: pd.Series
    level: float
    n_draws: int

    @cached_property
    def _kurtosis(self) -> float:
        """From draws of the exact route, so that it depends on no figure that is being tested."""
        if not self.quantity.has_moment(self.solution, 4):
            return np.inf
        size = min(_SHAPE_DRAWS, self.n_draws)
        (draws,) = summary.draw([self.quantity], self.solution, size, self.solution.seed)
        with np.errstate(all="ignore"):
            return float(np.mean(((draws - draws.mean()) / draws.std()) ** 4))

    def compare(
        self, parts: SampledParts, exact_draws: float, underflows: Array
    ) -> tuple[list[pd.DataFrame], str]:
        """The comparisons, and what they leave unconfirmed."""
        quantity, name = self.quantity, f"“{self.shown['quantity']}”"
        theta = parts.cells_of(quantity)
        is_lost = underflows[np.isin(parts.partition.row, quantity.rows)].any()
        if theta is None or (is_lost and not np.isfinite(quantity.bounds).all()):
            return [], f"the effect {name}, which needs cells or digits that the draws lack"
        worth = min(exact_draws, self.n_draws if self.shown["mcse"] else np.inf)
        values, label = parts.by_chain(quantity.value(theta))[..., None], named([name])
        if quantity.is_event:
            return [
                compare_chances(label, "probability", values > 0.5, self.shown["mean"], worth)
            ], ""
        tables = self._of_moments(values, label, worth) | self._of_quantiles(
            parts, theta, label, worth
        )
        given = self.shown[["mean", "sd", "median", "lower", "upper"]].dropna().index
        at_bound = [figure for figure in given if self.shown[figure] in quantity.bounds]
        gaps = [_NAMES[figure] for figure in given if figure not in [*tables, *at_bound]]
        gap = f"the {listed(gaps)} of {name}, which draws cannot settle" if gaps else ""
        return list(tables.values()), gap

    def _of_moments(
        self, values: Array, label: pd.DataFrame, worth: float
    ) -> dict[str, pd.DataFrame]:
        mean, sd = self.shown[["mean", "sd"]].to_numpy(dtype=float)
        if not sd > max(1e-11 * abs(mean), _SMALLEST) or not self._kurtosis < _MEAN_KURTOSIS:
            return {}
        sampled = Sampled(label, values, np.array([mean]), np.array([sd]), worth)
        tables = {"mean": sampled.compare_means("mean")}
        if self._kurtosis < _SD_KURTOSIS:
            tables["sd"] = sampled.compare_sds("sd")
        return tables

    def _of_quantiles(
        self, parts: SampledParts, theta: ThetaDraws, label: pd.DataFrame, worth: float
    ) -> dict[str, pd.DataFrame]:
        """A quantile that rounding has blurred no longer has its share of the draws below it."""
        tail, tables = (1 - self.level) / 2, {}
        for figure, chance in (("median", 0.5), ("lower", tail), ("upper", 1 - tail)):
            at = self.shown[figure]
            if not np.isfinite(at) or at in self.quantity.bounds:
                continue
            is_near = np.isclose(
                self.quantity.value(theta), at, rtol=1e-12, atol=_blur(self.quantity)
            )
            if is_near.mean() <= _MOST_TIES:
                is_below = parts.by_chain(self.quantity.excess(theta, at) <= 0)[..., None]
                statistic = f"share below the {_NAMES[figure]}"
                tables[figure] = compare_chances(label, statistic, is_below, chance, worth)
        return tables


_NAMES = {
    "mean": "mean",
    "sd": "sd",
    "median": "median",
    "lower": "lower bound",
    "upper": "upper bound",
}


def _blur(quantity: Quantity) -> float:
    """A sum keeps its digits only down to those of its terms."""
    return 1e-14 if len(quantity.parts) else _SMALLEST


def stated_effects(
    effects: Effects, quantities: Mapping[str, Quantity], prior: str, solution: Solution
) -> list[StatedEffect]:
    rows, sizes = (
        effects.table[effects.table["prior"] == prior],
        summary.n_draws(quantities.values()),
    )
    return [
        StatedEffect(quantity, solution, row, effects.level, sizes[quantity])
        for quantity, (_, row) in zip(quantities.values(), rows.iterrows(), strict=True)
    ]
