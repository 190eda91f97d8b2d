"""From runs to one of the three verdicts, with its reason and its limits."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from bayes_smooth.analysis.verify.agreement import critical_z
from bayes_smooth.analysis.verify.comparisons import Run
from bayes_smooth.analysis.verify.shown import reduction_fault
from bayes_smooth.support.words import counted, number

log = logging.getLogger(__name__)

_NO_STRAY = 1e-30  # single precision has nothing smaller


@dataclass(frozen=True)
class Outcome:
    run: Run
    verdict: str
    reason: str


def judge(run: Run) -> Outcome:
    """What one run shows. One that mixed badly shows nothing, however near or far it lies."""
    if fault := reduction_fault(run.partition.counts):
        return Outcome(run, "disagrees", fault)
    if run.draws.stray > _NO_STRAY:
        fault = f"the draws put up to {number(run.draws.stray)} on an impossible cell"
        return Outcome(run, "disagrees", fault)
    if run.doubt:
        return Outcome(run, "inconclusive", run.doubt)
    miss = _worst_miss(run)
    if faults := run.diagnostics.faults:
        return Outcome(run, "inconclusive", "; ".join(filter(None, [*faults, miss])))
    if fault := miss or run.inconsistency:
        return Outcome(run, "disagrees", fault)
    table = run.table
    reason = (
        f"all {len(table)} comparisons are within Monte Carlo error "
        f"(largest |z| {table['z'].abs().max():.1f}, limit {critical_z(len(table)):.1f})"
    )
    return Outcome(run, "agrees", reason)


def judge_until_decisive(runs: Iterable[Run]) -> Outcome:
    """It takes two sound runs to disagree."""
    has_missed = False
    for run in runs:
        outcome = judge(run)
        if outcome.verdict == "disagrees" and not has_missed:
            has_missed = True
            outcome = Outcome(run, "inconclusive", f"{outcome.reason}, in one sound run only")
        elif outcome.verdict != "inconclusive" or run.doubt:
            break
        log.info("Sampling again: %s", outcome.reason)
    return outcome


def _worst_miss(run: Run) -> str:
    """A sentence on the worst comparison, if it is beyond Monte Carlo error."""
    table = run.table
    worst = table.iloc[int(table["z"].abs().fillna(np.inf).argmax())]
    if abs(worst["z"]) <= critical_z(len(table)):
        return ""
    subject = f"{worst['category']}[{worst['group']}]" if worst["group"] else worst["category"]
    return (
        f"the {worst['statistic']} of {subject} is {number(worst['exact'], 5)}, "
        f"but was sampled as {number(worst['sampled'], 5)} (z = {worst['z']:.1f})"
    )


def unconfirmed(run: Run) -> tuple[str, ...]:
    """What the run says nothing about."""
    partition, counts = run.partition, run.partition.counts
    n_rows, gaps = len(np.unique(partition.row)), []
    n_certain = 0 if counts.impossible is None else int((counts.possible.sum(axis=1) == 1).sum())
    if n_others := counts.n_groups - n_certain - n_rows:
        gaps.append(f"the other {counted(n_others, 'group')}")
    if n_merged := sum(part.size for part in partition.parts if not part.is_single):
        gaps.append(f"each of the {n_merged:,} merged cells on its own")
    if n_lost := int((run.underflows & partition.is_single).sum()):
        gaps.append(f"{counted(n_lost, 'cell')} whose θ underflows (keep log_theta too)")
    for text in run.untested_claims:
        gaps.append(f"the claim “{text}”, which needs too many cells or digits")
    gaps += run.untested_effects
    if run.draws.assumed:
        gaps.append(run.draws.assumed)
    return tuple(gaps)
