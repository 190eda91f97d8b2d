"""What a referee asks of a prior that was fixed beforehand."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from bayes_smooth.analysis.effect import effects_of_fits
from bayes_smooth.analysis.fit import Posterior, fit
from bayes_smooth.analysis.fit.tables import cell_frame, previewed_cells
from bayes_smooth.analysis.operating import OperatingCharacteristics, characteristics_of, why_not
from bayes_smooth.analysis.result import Result
from bayes_smooth.data.cells import CellCounts
from bayes_smooth.exact.solution import Solution
from bayes_smooth.families import solve
from bayes_smooth.numerics.arrays import Array
from bayes_smooth.priors import Prior
from bayes_smooth.quantities.inequality import Inequality
from bayes_smooth.quantities.quantity import Quantity
from bayes_smooth.support.errors import InputError
from bayes_smooth.support.words import listed, number

log = logging.getLogger(__name__)

VAGUE = "jeffreys"
_PREDICTED_CELLS = 12
_MOST_OPERATED_CLAIMS = 2


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Appendix(Result):
    """The main table has each claim's probability `before` and `after` the counts.

    Its rows are the primary `prior`, the others, and the primary with each of its settings halved
    and doubled. `effects` has the same rows for each effect. `predictions` sets the primary's rates
    beside the observed ones. `operating` has, claim by claim, the characteristics of the primary
    and Jeffreys' prior, or `no_operating` says why not.
    """

    prior: str
    reason: str
    prob: float
    table: pd.DataFrame
    effects: pd.DataFrame
    predictions: pd.DataFrame
    operating: tuple[OperatingCharacteristics, ...]
    no_operating: str

    def to_frame(self) -> pd.DataFrame:
        return self.table.copy()

    @property
    def summary(self) -> str:
        return " ".join([f"The primary prior is {self.prior}.", *self.findings])

    @property
    def findings(self) -> list[str]:
        """The reason, and a sentence on each claim."""
        sentences = [self.reason.rstrip(". ") + "."] if self.reason else []
        for claim, rows in self.table.groupby("claim", sort=False):
            own = rows.iloc[0]
            others = rows["prior"][rows["holds"] != own["holds"]]
            outcome = "holds" if own["holds"] else "does not hold"
            change = (
                f"changes under {listed(others)}"
                if len(others)
                else f"is the same under all {len(rows) - 1} other priors"
            )
            sentences.append(
                f"Under it “{claim}” {outcome}, with a probability of {number(own['after'], 4)}; "
                f"that decision {change}."
            )
        return sentences

    def _facts(self) -> dict[str, Any]:
        return self._named("prior", "reason", "effects", "predictions", "operating", "no_operating")


def appendix_of(
    primary: Posterior,
    others: Mapping[str, Posterior],
    reason: str,
    claims: Sequence[Inequality],
    quantities: Mapping[str, Quantity],
    *,
    prob: float,
    level: float,
) -> Appendix:
    log.info("Examining the primary prior")
    counts, seed = primary.counts, primary.seed
    fits = {primary.prior.name: primary, **others}
    concerned = [
        quantity.rows for quantity in (*quantities.values(), *(c.quantity for c in claims))
    ]
    for prior in _variations(primary, np.unique(np.concatenate(concerned))) if concerned else ():
        fits.setdefault(prior.name, fit(counts, prior, seed=seed))
    without_counts = cache(_without_counts)
    rows = []
    for claim in claims:
        for name, each in fits.items():
            before = _beforehand(claim, without_counts(each), each.seed)
            after = claim.probability(each.solution, seed)
            rows.append([claim.text, name, before, after, after >= prob])
    effects = pd.DataFrame(columns=["quantity", "prior", "median", "lower", "upper"])
    if quantities:
        effects = effects_of_fits(fits, quantities, level, seed).table[effects.columns]
    operated = [claim for claim in claims if not why_not(claim, primary.prior)]
    compared = [fits[name].prior for name in dict.fromkeys([primary.prior.name, VAGUE])]
    return Appendix(
        prior=primary.prior.name,
        reason=reason,
        prob=prob,
        table=pd.DataFrame(rows, columns=["claim", "prior", "before", "after", "holds"]),
        effects=effects,
        predictions=_predictions(primary, without_counts(primary), level),
        operating=tuple(
            characteristics_of(claim, prior, prob)
            for claim in operated[:_MOST_OPERATED_CLAIMS]
            for prior in compared
        ),
        no_operating=why_not(claims[0], primary.prior) if claims and not operated else "",
    )


def _variations(primary: Posterior, rows: Array) -> list[Prior]:
    varied: list[Prior] = []
    for choice in primary.prior.choices(primary.counts.take(rows)):
        values = [0.25, 1.0] if choice.value is None else [choice.value / 2, choice.value * 2]
        for value in values if choice.is_strength else np.minimum(values, 1).tolist():
            if value != choice.value:
                varied.append(replace(choice.at(value), name=f"{choice.name} = {number(value)}"))
    return varied


def _without_counts(posterior: Posterior) -> Solution | None:
    """The solution before any observation; None for a prior that cannot do without them."""
    counts = posterior.counts
    empty = replace(counts, table=csr_array(counts.table.shape, dtype=np.int64), replicates=None)
    try:
        return solve(empty, posterior.prior, posterior.seed)
    except InputError:
        return None


def _beforehand(claim: Inequality, before: Solution | None, seed: int) -> float:
    if before is None:
        return np.nan
    return claim.of_counts(before.counts).probability(before, seed)


def _predictions(primary: Posterior, before: Solution | None, level: float) -> pd.DataFrame:
    counts = primary.counts
    rows, columns = previewed_cells(counts, _PREDICTED_CELLS)
    if counts.d == 2:  # the second category only mirrors the first
        rows, columns = rows[columns == 0], columns[columns == 0]
    observed = CellCounts.at(counts, rows, columns)
    table = pd.DataFrame(counts.cell_labels(rows, columns))
    if before is not None:
        expected = cell_frame(before, rows, columns, level, raw=False)
        table = table.join(expected[["mean", "lower", "upper"]].add_prefix("prior_"))
    return table.assign(observed=observed.raw)
