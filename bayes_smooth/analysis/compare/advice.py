"""Which prior to use, decided once for `compare`, `sensitivity` and the report.

Advice is given only where the counts can choose. It is never for a prior that carries the user's
own expectations, since the prior that fits best is one made from the result.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from bayes_smooth import priors as prior_types
from bayes_smooth.analysis.compare.dissent import outlying_rows
from bayes_smooth.data.counts import Counts
from bayes_smooth.data.spread import spread_of_rows
from bayes_smooth.data.truncation import describe_floor, suppression_floor
from bayes_smooth.exact import formulas
from bayes_smooth.exact.optimum import PRACTICAL_NATS
from bayes_smooth.exact.solution import Solution
from bayes_smooth.numerics.arrays import Array
from bayes_smooth.numerics.sums import standard_error
from bayes_smooth.priors import Prior
from bayes_smooth.support.words import listed, printable

DECISIVE = float(np.log(100))  # a Bayes factor of 100
_AMPLE_RATES = 10
_SPREAD_LEVEL = 0.05
_TIGHTEST_LOG_SD = 1.0  # of a hyperprior that leaves the choice to the data
_ALL_BUT_POOLED = 0.9  # of the weight; one distribution then has at most a tenth more error

type Status = Literal["recommended", "any", "withheld"]
type Reason = Literal["", "suppressed", "one distribution", "none eligible", "saved earlier"]


@dataclass(frozen=True)
class Advice:
    """What the counts say about the priors.

    Attributes
    ----------
    status, reason
        "recommended"; "any" if the counts cannot choose; or "withheld", for the `reason`.
    prior
        The one whose estimates to show: a fixed default, unless the counts speak against it.
    rejected
        The priors that do decisively worse than the best of those that could be recommended.
    barred
        Those that never could, because they hold the user's own expectations.
    outliers
        If `prior` pools, the groups that are too unlike the others for that.
    """

    status: Status
    prior: str
    reason: Reason = ""
    rejected: tuple[str, ...] = ()
    barred: tuple[str, ...] = ()
    outliers: tuple[str, ...] = ()

    def sentences(self, counts: Counts) -> tuple[str, str]:
        """The advice, and its grounds."""
        rejected = [name for name in self.rejected if name not in self.barred]
        if self.reason == "saved earlier":
            return (
                f"Use {self.prior}.",
                "An earlier version chose it; run again for today's advice.",
            )
        if self.reason == "suppressed":
            return "No advice can be given.", (
                f"{describe_floor(counts, suppression_floor(counts))}, so smaller ones seem to "
                "have been suppressed. Any choice of prior would be an artefact of that."
            )
        if self.reason == "one distribution":
            return "One distribution serves all groups.", (
                "They differ no more than chance would explain, so you can add them up, unless "
                "their difference is your question."
            )
        if self.reason == "none eligible":
            return "No advice can be given.", "Compare these with a usual prior, such as jeffreys."
        if self.status == "any" and self.prior != "jeffreys":
            return "The data cannot choose.", "Keep to a prior fixed beforehand, such as jeffreys."
        if self.status == "any":
            return "The data cannot choose.", f"Keep to {self.prior}, a fixed default."
        return f"Use {self.prior}.", f"The data speak decisively against {listed(rejected)}."

    @property
    def exception(self) -> str:
        """What to do about the `outliers`; empty if there are none."""
        names = listed(f"“{printable(name)}”" for name in self.outliers)
        verb, them = ("is", "it") if len(self.outliers) == 1 else ("are", "them")
        return names and (
            f"Beware: {names} {verb} unlike the other groups, and pooling pulls {them} too far: "
            f"estimate {them} under jeffreys."
        )


def advise(
    solutions: Mapping[str, Solution], scores: Array, repeats: Array, by_evidence: bool
) -> Advice:
    """`scores` are the priors' leave-one-out scores of each kind of unit, which has `repeats`."""
    counts = next(iter(solutions.values())).counts
    estimating = [name for name, each in solutions.items() if each.prior.fits_each_group]
    barred = tuple(name for name in estimating if holds_expectations(solutions[name]))
    eligible = [n for n in estimating if n not in barred and not solutions[n].prior.is_raw]
    if not eligible:
        return Advice("withheld", next(iter(estimating or solutions)), "none eligible", (), barred)
    default = _named(solutions, eligible, prior_types.jeffreys()) or min(
        eligible, key=lambda name: abs(np.log(2 * solutions[name].strength / counts.d))
    )
    if suppression_floor(counts):
        return Advice("withheld", default, "suppressed", (), barred)

    standing = _Standing(solutions, scores, repeats, by_evidence, decisive_lead(counts))
    leader = standing.leader(eligible)
    rejected = tuple(name for name in solutions if standing.rejects(leader, name))
    usual_defaults = default, _named(solutions, eligible, prior_types.laplace())
    can_choose = any(name in rejected for name in usual_defaults)
    chosen = default
    if can_choose:
        close = [
            n for n in eligible if n not in rejected and standing.lead(leader, n) <= PRACTICAL_NATS
        ]
        chosen = min(close, key=lambda name: (_preference(solutions[name]), name != leader))
    if can_choose and len(rows := outlying_rows(solutions[chosen])):
        assert counts.groups is not None
        outliers = tuple(map(str, counts.groups[rows]))
        return Advice("recommended", chosen, "", rejected, barred, outliers)
    for name in solutions.keys() - estimating:
        serves = standing.serves_as_well(name, leader) or _is_all_but_pooled(solutions[leader])
        if serves and standing.rejects(name, default) and _differ_by_chance(counts):
            return Advice("withheld", chosen, "one distribution", rejected, barred)
    return Advice("recommended" if can_choose else "any", chosen, "", rejected, barred)


def _differ_by_chance(counts: Counts) -> bool:
    """A score of prediction hardly notices one small group that is unlike the rest; X² does."""
    _, p = spread_of_rows([counts.tally(by_column=True, by_total=True)])
    return bool(p >= _SPREAD_LEVEL)


def _is_all_but_pooled(solution: Solution) -> bool:
    """Whether even the largest group is shrunk nearly all the way to what the groups share."""
    if not solution.pools:
        return False
    weight = formulas.prior_weight(solution.counts.totals.max(), solution.strength)
    return bool(weight >= _ALL_BUT_POOLED)


def free_rates(counts: Counts) -> int:
    return int(np.count_nonzero(counts.totals)) * (counts.d - 1)


def decisive_lead(counts: Counts) -> float:
    """In nats. A few rates can look alike, or unlike, by luck, so a small table needs more."""
    return DECISIVE * max(_AMPLE_RATES / max(free_rates(counts), 1), 1)


def holds_expectations(solution: Solution) -> bool:
    """Given rates, a pseudocount above 1, which says that they are equal, or a tight hyperprior."""
    is_heavy = solution.is_fixed and solution.strength > solution.counts.d * (1 + 1e-9)
    hyperprior = solution.prior.hyperprior(solution.counts.d)
    is_tight = hyperprior is not None and hyperprior.log_variance < _TIGHTEST_LOG_SD**2
    return solution.prior.is_informative(solution.counts) or is_heavy or is_tight


def _named(solutions: Mapping[str, Solution], names: list[str], wanted: Prior) -> str | None:
    def unnamed(prior: Prior) -> dict[str, object]:
        return prior.to_json() | {"name": None}

    return next((name for name in names if unnamed(solutions[name].prior) == unnamed(wanted)), None)


def _preference(solution: Solution) -> int:
    """Among equals, the prior whose intervals cover best in simulation comes first."""
    if solution.pools:
        return 0
    if solution.alpha_posterior is not None:
        return 1
    return 3 if solution.is_fixed else 2


class _Standing:
    """Any two priors against each other: by evidence where both have one, and by leave-one-out."""

    def __init__(
        self,
        solutions: Mapping[str, Solution],
        scores: Array,
        repeats: Array,
        by_evidence: bool,
        decisive: float,
    ) -> None:
        self.decisive = decisive
        self.scores, self.repeats = dict(zip(solutions, scores, strict=True)), repeats
        self.predictive = pd.Series(scores @ repeats, list(solutions))
        evidence = [each.log_evidence if by_evidence else None for each in solutions.values()]
        self.evidence = pd.Series(evidence, list(solutions), dtype=float)

    def leader(self, names: list[str]) -> str:
        """The one with most evidence, among those that predict about as well as any."""
        best = str(self.predictive[names].idxmax())
        close = [name for name in names if not self._predicts_better(best, name, PRACTICAL_NATS)]
        return best if np.isnan(self.evidence[best]) else str(self.evidence[close].idxmax())

    def lead(self, first: str, second: str) -> float:
        """In nats."""
        by_evidence = self.evidence[first] - self.evidence[second]
        by_prediction = self.predictive[first] - self.predictive[second]
        return float(by_prediction if np.isnan(by_evidence) else by_evidence)

    def rejects(self, first: str, second: str) -> bool:
        by_evidence = self.evidence[first] - self.evidence[second] > self.decisive
        return bool(by_evidence) or self._predicts_better(first, second, self.decisive)

    def serves_as_well(self, first: str, second: str) -> bool:
        return not self._predicts_better(second, first, PRACTICAL_NATS)

    def _predicts_better(self, first: str, second: str, least: float) -> bool:
        gain = self.predictive[first] - self.predictive[second]
        if not np.isfinite(gain):
            return bool(gain > 0)
        noise = 2 * standard_error(self.scores[first] - self.scores[second], self.repeats)
        return bool(gain > max(noise, least))
