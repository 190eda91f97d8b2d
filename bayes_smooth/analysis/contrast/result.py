"""What `contrast` returns."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from bayes_smooth.analysis.contrast.scales import SCALES
from bayes_smooth.analysis.result import Result
from bayes_smooth.data.counts import Counts
from bayes_smooth.support.words import counted, level_percent, number, percent

NO_CALL = "unclear"
DEFAULT_PRIOR = "½ for each category and ½ for the rest"


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Contrast(Result):
    """The main table has a row a category, for the first side less the second.

    `probability` is that of being above 0. `call` is "higher" or "lower" if the interval excludes
    0, and `robust` says whether that outcome is the same for all the `alphas`. A `discovery` is a
    call whose `q_value` is within `fdr`. With replicates, `dispersion` is the variance between
    them over the binomial one. `n_samples` counts those of each side that have observations.
    """

    counts: Counts
    first: tuple[str, ...]
    second: tuple[str, ...]
    n_samples: tuple[int, int]
    scale: str
    prior: str
    method: str
    level: float
    fdr: float
    alphas: tuple[float, float]
    table: pd.DataFrame

    def to_frame(self) -> pd.DataFrame:
        return self.table.copy()

    def preview(self, rows: int) -> pd.DataFrame:
        table = self.table
        if len(table) <= rows:
            return table.copy()
        # The clearest differences come first.
        clearance = np.maximum(table["lower"], -table["upper"])
        return table.iloc[np.lexsort([-clearance, table["q_value"]])[:rows]]

    @property
    def sides(self) -> tuple[str, str]:
        """Their names."""
        if max(len(self.first), len(self.second)) > 2:
            return "the first side", "the second"
        first, second = (" and ".join(f"“{name}”" for name in s) for s in (self.first, self.second))
        return first, second

    @property
    def scale_name(self) -> str:
        return SCALES[self.scale]

    @property
    def n_calls(self) -> int:
        return int((self.table["call"] != NO_CALL).sum())

    @property
    def n_decided(self) -> int:
        """How many categories are called under some of the pseudocounts, and not under others."""
        return int((~self.table["robust"]).sum())

    @property
    def n_discoveries(self) -> int:
        return int(self.table["discovery"].sum())

    @property
    def verdict(self) -> str:
        return "sensitive" if self.n_decided else "robust"

    @property
    def summary(self) -> str:
        calls, (first, second) = self.table["call"], self.sides
        higher, lower = (int((calls == call).sum()) for call in ("higher", "lower"))
        basis = f"by {level_percent(self.level)} intervals of the {self.scale_name}"
        if higher + lower:
            standing = counted(self.n_discoveries, "of those stands", "of those stand")
            text = (
                f"Of {self.counts.d:,} categories, {higher:,} {_are(higher)} higher in {first} "
                f"than in {second} and {lower:,} lower, {basis}. At a false discovery rate of "
                f"{percent(self.fdr)}, {standing}."
            )
        else:
            text = (
                f"None of the {self.counts.d:,} categories clearly differs between {first} and "
                f"{second}, {basis}."
            )
        if self.prior != DEFAULT_PRIOR:
            text += f" The prior is {self.prior}."
        sentences = [text, self.pseudocount_summary, self.replicate_summary]
        if self.method != "exact":
            sentences.append(f"The intervals are {self.method}.")
        return " ".join(sentences)

    @property
    def pseudocount_summary(self) -> str:
        low, high = map(number, self.alphas)
        start = f"Between α = {low} and {high}, the pseudocount decides"
        if not self.n_decided:
            return f"{start} no call."
        lost = int((~self.table["robust"] & (self.table["call"] != NO_CALL)).sum())
        return (
            f"{start} {counted(self.n_decided, 'call')}: {lost:,} made here, and "
            f"{self.n_decided - lost:,} that another α would make."
        )

    @property
    def replicate_summary(self) -> str:
        if "dispersion" not in self.table:
            return (
                "With no replicates, this compares the two sets of counts, and not the conditions "
                "that they came from."
            )
        weight = self.table["first_count"] + self.table["second_count"]
        typical = np.quantile(self.table["dispersion"], 0.5, weights=weight, method="inverted_cdf")
        first, second = self.n_samples
        return (
            f"Differences are judged against the variation between samples ({first:,} and "
            f"{second:,}), which is typically {number(typical, 2)} times that of chance."
        )

    def _facts(self) -> dict[str, Any]:
        facts = self._named("verdict", "first", "second", "n_samples", "scale", "prior", "method")
        facts |= self._named("level", "fdr", "alphas", "n_calls", "n_decided", "n_discoveries")
        return facts | {"d": self.counts.d}


def _are(n: int) -> str:
    return "is" if n == 1 else "are"
