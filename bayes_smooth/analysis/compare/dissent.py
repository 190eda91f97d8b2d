"""Groups that speak against what the table as a whole says of the priors."""

from collections.abc import Mapping, Sequence

import numpy as np

from bayes_smooth.data.cells import CellCounts
from bayes_smooth.data.counts import Counts
from bayes_smooth.exact import formulas
from bayes_smooth.exact.leave_out import group_likelihood
from bayes_smooth.exact.mixture import Mixture
from bayes_smooth.exact.optimum import PRACTICAL_NATS
from bayes_smooth.exact.solution import Solution
from bayes_smooth.numerics.arrays import Array
from bayes_smooth.support.words import listed

_STRONG = 10.0  # a Bayes factor
_MOST_NAMED_GROUPS = 4  # among more, one would dissent by chance


def _log_likelihoods(solution: Solution, groups: Counts) -> Array:
    return np.asarray(group_likelihood(solution.typical, groups)[0])


def outlying_rows(solution: Solution) -> Array:
    """The groups that a pooling prior pulls far from their counts, worst first.

    Jeffreys' prior must predict them much better, by a bar that rises with the number of groups
    so that few tables have one by chance.
    """
    counts = solution.counts
    if not solution.pools or counts.impossible is not None:
        return np.zeros(0, dtype=int)
    alone = group_likelihood(Mixture.fixed(counts.d, 0.5), counts)[0]
    advantage = alone - _log_likelihoods(solution, counts)
    rows = np.flatnonzero(advantage > np.log(max(_STRONG, counts.n_groups)))
    if len(rows):
        rows = rows[_loss_by_pooling(solution, counts.take(rows)) > PRACTICAL_NATS]
    return np.asarray(rows[np.argsort(-advantage[rows], kind="stable")])


def _loss_by_pooling(pooled: Solution, groups: Counts) -> Array:
    """In nats, how much worse each group's estimates fit its counts than Jeffreys' do."""
    cells = CellCounts.filled(groups)
    alone = formulas.mean(cells.count, 0.5, cells.total, groups.d / 2)
    losses = cells.count * np.log(alone / pooled.means(cells))
    return np.bincount(cells.rows, losses, groups.n_groups)


def rejected_for_estimates(
    rejected: Sequence[str], solutions: Mapping[str, Solution]
) -> tuple[str, ...]:
    """Of the priors that the table rejects, those that no outlying group speaks up for."""
    for name, solution in solutions.items():
        if rejected and name not in rejected and len(rows := outlying_rows(solution)):
            return rejected_for(rows[:_MOST_NAMED_GROUPS], rejected, solutions)
    return tuple(rejected)


def rejected_for(
    rows: Array, rejected: Sequence[str], solutions: Mapping[str, Solution]
) -> tuple[str, ...]:
    """Of the priors that the table rejects, those that none of these groups speaks up for.

    A question about one group must not be settled by the others, if it is unlike them.
    """
    counts = next(iter(solutions.values())).counts
    allowed = [
        s for name, s in solutions.items() if name not in rejected and not s.depends_on_group
    ]
    is_about_few = len(rows) <= _MOST_NAMED_GROUPS and len(rows) < counts.n_groups
    if not (rejected and allowed and is_about_few) or counts.impossible is not None:
        return tuple(rejected)
    groups = counts.take(rows)
    best = np.max([_log_likelihoods(solution, groups) for solution in allowed], axis=0)
    return tuple(
        name
        for name in rejected
        if (_log_likelihoods(solutions[name], groups) - best).max() <= np.log(_STRONG)
    )


def describe_dissent(rejected: Sequence[str]) -> str:
    """What to append to a verdict that these rejected priors would turn; empty if none would."""
    if not rejected:
        return ""
    return f" It would go the other way under {listed(rejected)}, which the data reject."
