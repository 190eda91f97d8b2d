"""What `compare` returns."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from bayes_smooth.analysis.compare.advice import DECISIVE, Advice, decisive_lead
from bayes_smooth.analysis.result import Result
from bayes_smooth.data.counts import Counts
from bayes_smooth.priors import Prior
from bayes_smooth.support.words import give_or_take, listed, number


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Comparison(Result):
    """`advice` says which prior to use, if the counts can choose.

    `best` is the one that fits best, and `tied` are those that leave-one-out cannot tell from it.
    `approximate` names the priors whose figures are not exact. `n_unscored` observations were not
    left out, being the only ones of categories that the table lists only because it saw them.
    """

    counts: Counts
    priors: dict[str, Prior]
    table: pd.DataFrame
    unit: str
    advice: Advice
    n_unscored: int
    best: str
    tied: tuple[str, ...]
    approximate: tuple[str, ...]

    @property
    def d(self) -> int:
        return self.counts.d

    @property
    def verdict(self) -> str:
        return "tied" if self.tied else "clear"

    def to_frame(self) -> pd.DataFrame:
        return self.table.copy()

    @property
    def summary(self) -> str:
        advice = self.advice
        if advice.reason == "saved earlier":
            return self.ranking
        barred = [
            f"However well it fits, {name} is not recommended: it holds your own expectations."
            for name in advice.barred
            if name in (self.best, *self.tied)
        ]
        sentences = [*advice.sentences(self.counts), advice.exception, *barred]
        return " ".join(filter(None, [*sentences, self.ranking, self._reconciled]))

    @property
    def _reconciled(self) -> str:
        """Why the advice is not what the ranking might suggest, if it is not."""
        advice, evidence = self.advice, self.table["log_evidence"]
        if advice.status == "any":
            is_behind = evidence.drop(list(advice.barred)).max() - evidence[advice.prior] > DECISIVE
            too_few = "With so few rates, a lead of this size can be luck."
            return too_few if is_behind and decisive_lead(self.counts) > DECISIVE else ""
        ruled_out = [name for name in (self.best, *self.tied) if name in advice.rejected]
        lead = evidence[advice.prior] - evidence[ruled_out].max()
        if self.n_unscored or not lead > 0:
            return ""
        return (
            f"The evidence scores the whole table, and is the sharper test: it rules out "
            f"{listed(ruled_out)} ({_factor(lead)}{' or more' if len(ruled_out) > 1 else ''})."
        )

    @property
    def ranking(self) -> str:
        """What leaving out shows."""
        leaders = [self.best, *self.tied]
        text = f"Leaving out one {self.unit} at a time (d = {self.d:,}), "
        if self.tied:
            text += f"{listed(leaders)} cannot be told apart.{self._tie_break(leaders)}"
        else:
            text += f"{self.best} predicts best."
        behind = self.table.drop(leaders).sort_values("elpd_diff", ascending=False)
        if len(behind):
            text += f" Behind: {listed(f'{name} {_gap(row)}' for name, row in behind.iterrows())}."
        # Only the sign test of groups puts a prior behind by so little.
        gap = -behind["elpd_diff"]
        by_sign = behind[np.isfinite(gap) & (gap <= 2 * behind["dse"])]
        if len(by_sign):
            text += (
                f" For {listed(by_sign.index)} the gap is within two standard errors, but recurs "
                "in too many groups to be luck."
            )
        if self.n_unscored:
            text += (
                " The table lists only categories that it saw, so the evidence is set aside, and "
                f"the {self.n_unscored:,} seen just once are not scored."
            )
        for name in self.approximate:
            text += f" The figures for {name} are by {self.table['method'][name]}."
        return text

    def _tie_break(self, leaders: list[str]) -> str:
        evidence = self.table.loc[leaders, "log_evidence"].dropna().nlargest(2)
        if (
            self.n_unscored
            or len(evidence) < 2
            or evidence.index[0] != self.best
            or not np.isfinite(evidence).all()
        ):
            return ""
        lead = evidence.iloc[0] - evidence.iloc[1]
        verb = "favours" if lead > np.log(3) else "barely favours"
        return f" The evidence {verb} {self.best} over {evidence.index[1]} ({_factor(lead)})."

    def _facts(self) -> dict[str, Any]:
        return self._named("verdict", "unit", "d", "best", "tied") | {"advice": vars(self.advice)}


def _factor(log_factor: float) -> str:
    if log_factor > 20:
        return f"log Bayes factor {number(log_factor)}"
    rounded = float(f"{np.exp(log_factor):.2g}")
    return f"Bayes factor {number(rounded, 2)}"


def _gap(row: pd.Series) -> str:
    if np.isinf(row["elpd_diff"]):
        return "gives something observed no chance"
    return f"by {give_or_take(-row['elpd_diff'], row['dse'])} nats"
