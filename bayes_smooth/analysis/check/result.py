"""What `check` returns."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from bayes_smooth.analysis.check.frequentist import Coverage, Risk
from bayes_smooth.analysis.check.predictive import BETWEEN_GROUPS
from bayes_smooth.analysis.check.rivals import LEARNED_ALPHA, estimates_beside
from bayes_smooth.analysis.fit import Posterior
from bayes_smooth.analysis.result import Result
from bayes_smooth.data.truncation import describe_floor
from bayes_smooth.support.words import against, give_or_take, listed, number


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Check(Result):
    """`table` holds the predictive checks, and `rivals` the held-out scores.

    `dispersion` is Pearson's χ² between groups over its degrees of freedom: near 1 if the groups
    share one distribution. `coverage` is there for a single proportion, and `risk` for a prior
    with a strength. `floor` is the count below which others seem to have been suppressed.
    """

    posterior: Posterior
    table: pd.DataFrame
    rivals: pd.DataFrame
    risk: Risk | None
    coverage: Coverage | None
    dispersion: float | None
    floor: int | None
    scope: str

    @property
    def prior(self) -> str:
        return self.posterior.prior.name

    @property
    def d(self) -> int:
        return self.posterior.d

    @property
    def best_rival(self) -> str | None:
        """The smoother that beats the prior by most, if any does so clearly."""
        winners = self.rivals[self.rivals["wins"]]
        return str(winners["gain"].idxmax()) if len(winners) else None

    @cached_property
    def rival_estimates(self) -> pd.DataFrame:
        """A few cells under the prior and under `best_rival`; empty if no rival wins."""
        if self.best_rival is None:
            return pd.DataFrame()
        return estimates_beside(self.posterior.solution, self.best_rival)

    @property
    def flagged(self) -> bool:
        return bool(self.table["flagged"].any()) or self.best_rival is not None

    @property
    def verdict(self) -> str:
        return "rejected" if self.flagged else "adequate"

    def to_frame(self) -> pd.DataFrame:
        return self.table.copy()

    @property
    def pooling_hint(self) -> str:
        """Empty unless the groups are more alike than the prior allows."""
        between = self.table[self.table["flagged"] & (self.table["statistic"] == BETWEEN_GROUPS)]
        too_alike = (between["observed"] < between["expected"]).any()
        if not too_alike or self.posterior.solution.pools or self.floor:
            return ""
        return "The groups are more alike than it allows; the pooled prior can use that."

    @property
    def fit_summary(self) -> str:
        flags = self.table[self.table["flagged"]]
        if flags.empty:
            return f"The counts look like data that {self.prior} would produce{self.scope}."
        misses = [
            f"{row.statistic} ({number(row.observed)}, where the {row.predictive} expects "
            f"{number(row.lower)} to {number(row.upper)})"
            for row in flags.sort_values("predictive", kind="stable")
            .drop_duplicates("statistic")
            .head(2)
            .itertuples()
        ]
        text = f"The counts do not fit {self.prior}{self.scope} in their {listed(misses)}."
        if self.floor:
            text += (
                f" {describe_floor(self.posterior.counts, self.floor)}: if smaller ones were "
                "suppressed, no smoother here applies."
            )
        return text

    @property
    def rival_summary(self) -> str:
        if self.best_rival is None and self.posterior.counts.impossible is not None:
            return "Rival smoothers were not scored, as they cannot leave out impossible cells."
        if self.best_rival is None:
            return "No rival smoother clearly predicts held-out observations better."
        own, best = self.rivals.iloc[0], self.rivals.loc[self.best_rival]
        text = (
            f"On held-out observations {self.best_rival} wins by "
            f"{give_or_take(best['gain'], best['se'])} nats: a perplexity of "
            f"{against(best['perplexity'], own['perplexity'])}."
        )
        if LEARNED_ALPHA in self.rivals.index and self.best_rival != LEARNED_ALPHA:
            text += (
                " With α learned, add-α reaches "
                f"{number(self.rivals['perplexity'][LEARNED_ALPHA], 4)}."
            )
        return text

    @property
    def summary(self) -> str:
        text = " ".join(filter(None, [self.fit_summary, self.pooling_hint, self.rival_summary]))
        if self.dispersion is not None:
            text += (
                f" Groups vary {number(self.dispersion)} times as much as if they "
                "shared one distribution."
            )
        return f"{text} (d = {self.d:,})"

    def _facts(self) -> dict[str, Any]:
        facts = self._named("verdict", "flagged", "prior", "d", "best_rival", "rivals")
        return facts | self._named("dispersion", "risk", "coverage")
