"""`contrast`: two groups, or two conditions, compared in every category at once."""

import logging
from collections.abc import Hashable, Sequence

import numpy as np
import pandas as pd

from bayes_smooth.analysis.contrast.result import DEFAULT_PRIOR, Contrast
from bayes_smooth.analysis.contrast.scales import SCALES
from bayes_smooth.analysis.contrast.sides import Samples
from bayes_smooth.analysis.contrast.table import Comparer
from bayes_smooth.analysis.fit import fit
from bayes_smooth.analysis.fit.posterior import require_proper
from bayes_smooth.data.containers import CountsLike, as_counts
from bayes_smooth.data.counts import Counts, positions
from bayes_smooth.data.replicates import samples_of
from bayes_smooth.families import PriorLike, with_zeros_of
from bayes_smooth.numerics.arrays import Array
from bayes_smooth.support.errors import (
    InputError,
    require_choice,
    require_number,
    require_probability,
    require_size,
)
from bayes_smooth.support.words import quoted

__all__ = ["Contrast", "GroupsLike", "contrast", "only_two_groups"]

log = logging.getLogger(__name__)

type GroupsLike = Hashable | Sequence[Hashable]
"""A group, or a list of groups that are replicates."""

MAX_CATEGORIES = 10**7


def contrast(
    counts: CountsLike,
    first: GroupsLike,
    second: GroupsLike,
    scale: str = "log-ratio",
    prior: PriorLike | None = None,
    *,
    level: float = 0.95,
    fdr: float = 0.05,
    alphas: tuple[float, float] = (0.1, 1.0),
    seed: int = 0,
) -> Contrast:
    """Compare two groups in every category, and say which calls the pseudocount decides.

    Parameters
    ----------
    counts
        Anything that `as_counts` takes.
    first, second
        A group each, or a list of groups that are replicates. Rows that `read_counts` added up
        into a group are replicates too.
    scale
        "difference", "log-ratio", "log-odds-ratio" or "clr", of the first less the second.
    prior
        By default each category is set against the rest, with ½ added to both. Unlike ½ for all d
        categories, that does not make every common one look rarer in the smaller group.
    level
        The probability inside each interval.
    fdr
        The false discovery rate to keep to.
    alphas
        The range of pseudocounts that a robust call must survive.
    seed
        Matters only where a posterior is approximate.

    Returns
    -------
    Contrast

    Examples
    --------
    >>> texts = {"old": {"thou": 40, "you": 9, "ye": 3}, "new": {"thou": 2, "you": 48, "ye": 0}}
    >>> table = bs.contrast(texts, "old", "new").to_frame()
    >>> table[["category", "mean", "call", "robust"]].round(1)
      category  mean     call  robust
    0     thou   2.9   higher    True
    1      you  -1.7    lower    True
    2       ye   3.0  unclear   False
    """
    counts = with_zeros_of(as_counts(counts), None if prior is None else [prior])
    counts.require_all_possible("a contrast of every category")
    require_choice(scale, "the scale", SCALES)
    level, fdr = require_probability(level, "level"), require_probability(fdr, "fdr")
    if np.shape(alphas) != (2,):
        raise InputError("alphas takes the least and the greatest pseudocount")
    low, high = sorted(require_number(alpha, "α", 1e-15, 1e6) for alpha in alphas)
    require_size(counts.d, MAX_CATEGORIES, "A row for every category", "Declare fewer.")
    rows = _rows(counts, first), _rows(counts, second)
    samples = _samples(counts, *rows)
    solution = None
    if prior is not None:
        posterior = fit(counts, prior, seed=seed)
        require_proper(posterior, "used for a contrast")
        if posterior.solution.depends_on_group and len(rows[0]) + len(rows[1]) > 2:
            raise InputError(
                f"{posterior.prior.name} treats each group alone; make each side one group",
                options=["conditions"],
            )
        solution = posterior.solution.of_groups(np.union1d(*rows))
    log.info("Comparing every category")
    work = Comparer(samples, (rows[0][0], rows[1][0]), solution, scale, level)
    table = work.table(np.geomspace(low, high, 3), fdr)
    table.insert(0, "category", counts.categories)
    assert counts.groups is not None
    return Contrast(
        counts=counts,
        first=tuple(counts.groups[rows[0]].astype(str)),
        second=tuple(counts.groups[rows[1]].astype(str)),
        n_samples=(samples.first.shape[0], samples.second.shape[0]),
        scale=scale,
        prior=DEFAULT_PRIOR if solution is None else solution.prior.name,
        method=work.method,
        level=level,
        fdr=fdr,
        alphas=(low, high),
        table=table,
    )


def only_two_groups(counts: Counts) -> tuple[str, str]:
    """In the order of their labels, so that the order of a file's rows does not matter."""
    if counts.groups is None or counts.n_groups != 2:
        groups = "none" if counts.groups is None else quoted(counts.groups)
        raise InputError(
            f"name the two sides of the contrast; the groups are {groups}",
            options=["first", "second", "conditions"],
        )
    first, second = sorted(counts.groups.astype(str))
    return first, second


def _rows(counts: Counts, groups: GroupsLike) -> Array:
    if counts.n_groups < 2:
        raise InputError("a contrast needs two or more groups")
    labels = list(groups) if pd.api.types.is_list_like(groups) else [groups]  # type: ignore[arg-type]
    if not labels:
        raise InputError("each side of a contrast needs a group")
    assert counts.groups is not None
    complaint = f"the groups are {quoted(counts.groups)}; there is no"
    return np.unique(positions(counts.groups, labels, complaint))


def _samples(counts: Counts, first: Array, second: Array) -> Samples:
    assert counts.groups is not None
    if len(shared := np.intersect1d(first, second)):
        raise InputError(f"{quoted(counts.groups[shared])} cannot be on both sides of a contrast")
    for rows in (first, second):
        if not counts.totals[rows].any():
            raise InputError(f"there are no observations in {quoted(counts.groups[rows])}")
    return Samples(samples_of(counts, first), samples_of(counts, second))
