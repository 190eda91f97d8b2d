"""What `tune` returns."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from bayes_smooth import priors
from bayes_smooth.analysis.result import Result, labelled
from bayes_smooth.data.counts import Counts
from bayes_smooth.exact.curves import Curve
from bayes_smooth.exact.optimum import PRACTICAL_NATS, Optimum, practical_range
from bayes_smooth.numerics.arrays import Array
from bayes_smooth.support.words import against, counted, number

if TYPE_CHECKING:
    import xarray as xr

_CURVE_BUDGET = 20_000_000  # pairs of a point on the curve and a term of the score
CRITERIA = {
    "evidence": "the evidence",
    "loo": "leaving out one observation at a time",
    "kfold": "cross-validation",
    "heldout": "the held-out counts",
}


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Tuning(Result):
    """The curve and the range are over the average pseudocount, strength / d.

    The main table is the whole curve. `relative` is each category's pseudocount at an average of 1.
    """

    by: str
    counts: Counts
    optimum: Optimum
    scores: Curve
    relative: Array | None
    learned: bool
    add_one_score: float
    observations: int
    folds: str = ""

    @property
    def d(self) -> int:
        return self.counts.d

    @property
    def verdict(self) -> str:
        """Where the optimum is: "interior", "zero", "infinite" or "unidentified"."""
        return self.optimum.kind

    @property
    def strength(self) -> float:
        return self.optimum.alpha * self.d

    @property
    def alpha(self) -> "float | xr.DataArray":
        """A number (NaN if unidentified), or with a base one pseudocount a category."""
        if self.relative is None:
            return self.optimum.alpha
        return self._per_category(self._scaled(self.relative))

    def _scaled(self, relative: Array) -> Array:
        return np.asarray(relative * np.where(relative > 0, self.optimum.alpha, 0))

    @property
    def base(self) -> "xr.DataArray | None":
        return None if self.relative is None else self._per_category(self.relative / self.d)

    def _per_category(self, values: Array) -> "xr.DataArray":
        return labelled(values, category=self.counts.categories)

    @property
    def score(self) -> float:
        """The best score, in nats: for `by="evidence"`, the log evidence."""
        return self.optimum.score

    @property
    def prior(self) -> priors.Prior:
        """A prior to fit with, which never gives a category probability zero."""
        if self.learned and (self.verdict != "interior" or not np.all(self.base)):
            return priors.pooled()
        if self.verdict != "interior":
            return priors.hierarchical(base=self.base)
        if self.relative is None:
            return priors.symmetric(self.optimum.alpha, name="tuned")
        return priors.informative(self.alpha, name="tuned")

    @cached_property
    def good_range(self) -> tuple[float, float]:
        """The α around the optimum that score within two nats of it."""
        return practical_range(self.scores, self.optimum)

    @property
    def add_one_cost(self) -> float:
        """Nats that symmetric α = 1 loses to the optimum; negative if it beats a given base."""
        return self.score - self.add_one_score

    def _perplexity(self, score: Any) -> Any:
        return np.exp(-score / max(self.observations, 1))

    @property
    def perplexity(self) -> float:
        return float(self._perplexity(self.score))

    @property
    def add_one_perplexity(self) -> float:
        return float(self._perplexity(self.add_one_score))

    def _curve(self, points: int) -> pd.DataFrame:
        marks = [mark for mark in (*self.good_range, *self.optimum.peaks) if 0 < mark < np.inf]
        if self.verdict == "interior":
            marks.append(self.optimum.alpha)
        decades = np.log10([1, 1 / self.d, *marks])
        alpha = np.logspace(np.floor(decades.min()) - 2, np.ceil(decades.max()) + 2, points)
        alpha = np.unique(np.append(alpha, marks))
        score = self.scores(alpha)
        table = pd.DataFrame({"alpha": alpha, "strength": alpha * self.d, "score": score})
        return table.assign(perplexity=self._perplexity(score))

    def to_frame(self) -> pd.DataFrame:
        return self._curve(int(np.clip(_CURVE_BUDGET // max(len(self.scores.weight), 1), 25, 161)))

    def vector_frame(self) -> pd.DataFrame:
        """With a base, each category's share and pseudocount, the largest first.

        Returns
        -------
        pandas.DataFrame
            Empty for a symmetric α.

        Examples
        --------
        >>> bs.tune([[8, 1], [1, 7], [3, 3], [9, 2]], base="learned").vector_frame().round(2)
                  base  alpha
        category
        0         0.58   1.74
        1         0.42   1.26
        """
        if self.relative is None:
            return pd.DataFrame()
        columns = {"base": self.relative / self.d, "alpha": self._scaled(self.relative)}
        table = pd.DataFrame(columns, self.counts.categories.rename("category"))
        return table.sort_values("base", ascending=False, kind="stable")

    def preview(self, rows: int) -> pd.DataFrame:
        return self._curve(min(rows, 9))

    @property
    def summary(self) -> str:
        if self.verdict == "unidentified":
            return self.finding
        verb = "costs" if self.add_one_cost >= 0 else "does better, by"
        return (
            f"{self.finding} Add-one {verb} {number(abs(self.add_one_cost))} nats: a perplexity of "
            f"{against(self.add_one_perplexity, self.perplexity)}."
        )

    @property
    def finding(self) -> str:
        """The best value, and how well it is determined."""
        name, unit = ("α", 1) if self.relative is None else ("the strength", self.d)
        start = f"By {CRITERIA[self.by]}{self.folds} (d = {self.d:,}), "
        if self.verdict == "unidentified":
            return f"{start}every value of {name} scores the same: these counts cannot choose one."
        lower, upper = (number(bound * unit) for bound in self.good_range)
        target = "a uniform distribution" if self.relative is None else "the base"
        reason = f"{target} alone predicts better than any blend with the counts"
        if self.by == "evidence":
            reason = f"the counts are no farther from {target} than chance would put them"
        value = {
            "interior": number(self.optimum.alpha * unit, 4),
            "zero": "zero: the score rises as it falls",
            "infinite": f"infinite: {reason}",
        }[self.verdict]
        text = f"{start}the best value of {name} is {value}."
        text += f" From {lower} to {upper} is practically as good (within {PRACTICAL_NATS:g} nats)."
        if len(self.optimum.peaks) > (self.verdict == "interior"):
            peaks = ", ".join(number(peak * unit) for peak in self.optimum.peaks)
            text += f" The curve has local peaks at {peaks}."
        if self.learned and self.by == "evidence":
            text += " The base is fitted to the counts it is scored on, which flatters it."
        if self.relative is not None and not self.relative.all():
            unseen = counted(int((self.relative == 0).sum()), "category", "categories")
            text += f" The maximum gives zero to {unseen} never seen; the pooled prior does not."
        return text

    def _facts(self) -> dict[str, Any]:
        alpha = self.alpha if isinstance(self.alpha, float) else self.alpha.to_series().to_dict()
        figures = self._named("by", "verdict", "d", "strength", "score", "good_range")
        cost = self._named("add_one_cost", "perplexity", "add_one_perplexity")
        return {"alpha": alpha} | figures | cost
