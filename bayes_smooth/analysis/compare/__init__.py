"""`compare`: which prior predicts these counts best, and whether the difference is real."""

import logging
from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from bayes_smooth import priors as prior_types
from bayes_smooth.analysis.compare.advice import advise
from bayes_smooth.analysis.compare.result import Comparison
from bayes_smooth.data.containers import CountsLike, as_counts
from bayes_smooth.data.counts import Counts
from bayes_smooth.data.truncation import lone_categories
from bayes_smooth.exact.optimum import PRACTICAL_NATS
from bayes_smooth.exact.solution import Scores, Solution, left_out_cells
from bayes_smooth.families import PriorsLike, as_priors, solve, with_zeros_of
from bayes_smooth.numerics.arrays import Array
from bayes_smooth.numerics.stacking import stacking_weights
from bayes_smooth.numerics.sums import standard_error
from bayes_smooth.priors import Prior
from bayes_smooth.support.errors import InputError, require_choice

__all__ = [
    "Comparison",
    "compare",
    "compare_solutions",
    "rejected_usual",
    "solve_all",
    "usual_priors",
]

log = logging.getLogger(__name__)

_MAX_LEARNED_CATEGORIES = 10**7
_TAIL_CATEGORIES, _TAIL_SEEN = 20, 5


def compare(
    counts: CountsLike,
    priors: PriorsLike | None = None,
    *,
    unit: str = "observation",
    seed: int = 0,
) -> Comparison:
    """Evidence, leave-one-out and stacking weights of several priors.

    Parameters
    ----------
    counts
        Anything that `as_counts` takes.
    priors
        A list, or a mapping from names. By default Laplace, Jeffreys and hierarchical α; also
        heavy-tailed for a long vector, and partial and complete pooling for groups.
    unit
        What is left out: one "observation" or one whole "group".
    seed
        Matters only where a posterior is approximate.

    Returns
    -------
    Comparison

    Examples
    --------
    >>> sparse = bs.as_counts([40, 12, 5, 2, 1], categories=500)
    >>> advice = bs.compare(sparse, ["laplace", "perks"]).advice
    >>> advice.status, advice.prior
    ('recommended', 'perks')
    """
    counts = with_zeros_of(as_counts(counts), priors)
    named = as_priors(usual_priors(counts) if priors is None else priors)
    return compare_solutions(solve_all(counts, named, seed), unit)


def rejected_usual(solutions: Mapping[str, Solution], own: Collection[str]) -> tuple[str, ...]:
    """The priors that a verdict passes over: the rejected ones that are not the user's `own`."""
    counts = next(iter(solutions.values())).counts
    if not (solutions.keys() - own and counts.total):
        return ()
    advice = compare_solutions(solutions, "observation").advice
    return tuple(name for name in advice.rejected if name not in own)


def usual_priors(counts: Counts, with_learned_bases: bool = True) -> list[Prior]:
    usual: list[Prior] = [prior_types.laplace(), prior_types.jeffreys(), prior_types.hierarchical()]
    if (
        not with_learned_bases
        or counts.d > _MAX_LEARNED_CATEGORIES
        or counts.impossible is not None
    ):
        return usual
    if np.count_nonzero(counts.totals) > 1:
        if prior_types.pooled().can_learn_from(counts):
            usual.append(prior_types.pooled())
        usual.append(prior_types.complete_pooling())
    elif counts.n_groups == 1 and _shows_a_tail(counts):
        usual.append(prior_types.heavy_tailed())
    return usual


def _shows_a_tail(counts: Counts) -> bool:
    is_wide = counts.d >= _TAIL_CATEGORIES and counts.tally().n_cells.sum() >= _TAIL_SEEN
    return bool(is_wide) and prior_types.heavy_tailed().can_learn_from(counts)


def solve_all(counts: Counts, priors: Mapping[str, Prior], seed: int) -> dict[str, Solution]:
    solutions = {}
    for name, prior in priors.items():
        log.info("Fitting %s", name)
        solutions[name] = solve(counts, prior, seed)
    return solutions


@dataclass(frozen=True, eq=False)
class _LeftOut:
    """Each prior's score of each kind of unit, and how many units there are of each kind."""

    by_prior: list[Scores]
    repeats: Array
    n_unscored: int = 0


def compare_solutions(solutions: Mapping[str, Solution], unit: str) -> Comparison:
    counts = next(iter(solutions.values())).counts
    require_choice(unit, "the unit left out", ["observation", "group"])
    if unit == "group" and counts.n_groups < 2:
        raise InputError("leaving out a group needs two or more groups")
    # The evidence assumes that the categories were listed before the counting.
    is_lone = lone_categories(counts)
    by_evidence = is_lone is None
    log.info("Leaving out each %s", unit)
    if unit == "group":
        by_prior = [solution.group_scores() for solution in solutions.values()]
        left_out = _LeftOut(by_prior, np.ones(counts.n_groups))
    else:
        left_out = _each_observation(list(solutions.values()), counts, is_lone)
    scores = np.array([each.values for each in left_out.by_prior])
    table = _scoreboard(solutions, scores, left_out.repeats, counts.total - left_out.n_unscored)
    table["method"] = [each.method for each in left_out.by_prior]
    best, tied = _best_and_tied(table, scores, unit, by_evidence)
    return Comparison(
        counts=counts,
        priors={name: solution.prior for name, solution in solutions.items()},
        table=table,
        unit=unit,
        advice=advise(solutions, scores, left_out.repeats, by_evidence),
        n_unscored=left_out.n_unscored,
        best=best,
        tied=tied,
        approximate=tuple(table.index[[not each.is_exact for each in left_out.by_prior]]),
    )


def _each_observation(solutions: list[Solution], counts: Counts, is_lone: Array | None) -> _LeftOut:
    """Where the observations supplied the categories, one that is alone in its own is not scored.

    Left out, it would take its category with it, and held-out data have no such observations.
    """
    cells, repeats = left_out_cells(solutions, counts, by_column=is_lone is not None)
    if is_lone is not None:
        is_scored = ~is_lone[cells.column]
        cells, repeats = cells[is_scored], repeats[is_scored]
    by_prior = [
        Scores(solution.observation_scores(cells), solution.method, solution.is_exact)
        for solution in solutions
    ]
    return _LeftOut(by_prior, repeats, 0 if is_lone is None else int(is_lone.sum()))


def _scoreboard(
    solutions: Mapping[str, Solution], scores: Array, repeats: Array, total: int
) -> pd.DataFrame:
    evidence = np.array([solution.log_evidence for solution in solutions.values()], dtype=float)
    elpd = scores @ repeats
    leader = scores[elpd.argmax()]
    with np.errstate(invalid="ignore", over="ignore"):
        columns = {
            "alpha": [solution.strength / solution.counts.d for solution in solutions.values()],
            "log_evidence": evidence,
            "log_bayes_factor": _behind_best(evidence),
            "elpd_loo": elpd,
            "se": [standard_error(score, repeats) for score in scores],
            "elpd_diff": _behind_best(elpd),
            "dse": [standard_error(score - leader, repeats) for score in scores],
            "weight": stacking_weights(scores, repeats),
            "perplexity": np.exp(-elpd / max(total, 1)),
        }
    return pd.DataFrame(columns, index=pd.Index(list(solutions), name="prior"))


def _behind_best(values: Array) -> Array:
    best = np.nanmax(values, initial=-np.inf)
    return np.where(values == best, 0, values - best)


def _best_and_tied(
    table: pd.DataFrame, scores: Array, unit: str, by_evidence: bool
) -> tuple[str, tuple[str, ...]]:
    leader = int(table["elpd_loo"].argmax())
    gap, noise = -table["elpd_diff"], 2 * table["dse"]
    if unit == "group":  # one huge loss inflates the standard error; a sign test is not fooled
        losses, n_groups = (scores < scores[leader]).sum(axis=1), scores.shape[1]
        noise = noise.where(losses < n_groups / 2 + 1.5 * np.sqrt(n_groups), 0)
    close = table[(gap <= np.maximum(noise, PRACTICAL_NATS)) & np.isfinite(gap)]
    # Among equals the evidence decides, unless it is undefined for the leader.
    decidable = by_evidence and np.isfinite(table["log_evidence"].iloc[leader])
    best = str(close["log_evidence"].idxmax() if decidable else table.index[leader])
    return best, tuple(close.index.drop(best))
