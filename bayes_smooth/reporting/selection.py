"""The few cells and groups, out of any number, that a report shows."""

import numpy as np
import pandas as pd

from bayes_smooth.analysis.analyse import Analysis
from bayes_smooth.analysis.fit import Posterior
from bayes_smooth.analysis.fit.tables import cell_frame
from bayes_smooth.analysis.sensitivity import Sensitivity
from bayes_smooth.analysis.sensitivity.shifts import UNSEEN_COLUMN
from bayes_smooth.data.cells import CellCounts, leading_columns
from bayes_smooth.data.counts import Counts
from bayes_smooth.exact.joint import possible_only
from bayes_smooth.exact.mixture import Mixture
from bayes_smooth.exact.paths import path_values
from bayes_smooth.numerics.arrays import Array, spread

FEATURED = 12
_SHRUNK_GROUPS = 30


def is_symmetric(fit: Posterior) -> bool:
    """Whether every possible cell has the same pseudocount."""
    if fit.counts.impossible is None:
        return fit.solution.column_key is None
    is_one_alpha = fit.solution.is_fixed or fit.alpha_posterior is not None
    return is_one_alpha and not (fit.prior.differs_by_group or fit.prior.is_informative(fit.counts))


def moving_cells(result: Sensitivity) -> pd.DataFrame:
    """The single cells that the prior affects most."""
    movers = result.movers
    return movers[movers["column"] != UNSEEN_COLUMN]


def featured_cells(result: Sensitivity) -> tuple[Array, Array]:
    """Rows and columns: all of a small table; else the most affected, and the largest counts."""
    rows, columns = _candidate_cells(result)
    if result.counts.impossible is None:
        return rows, columns
    possible = result.counts.possible
    varies = possible[rows, columns] & (possible.sum(axis=1)[rows] > 1)
    return rows[varies], columns[varies]


def groups_across_the_range(counts: Counts, most: int) -> Array:
    """From the highest raw rate of the first category to the lowest."""
    rates = counts.matrix[:, [0]].toarray()[:, 0] / np.maximum(counts.totals, 1)
    return spread(rates, most)[::-1]


def features_every_rate(counts: Counts) -> bool:
    return counts.n_groups * (1 if counts.d == 2 else counts.d) <= FEATURED


def _candidate_cells(result: Sensitivity) -> tuple[Array, Array]:
    counts = result.counts
    if features_every_rate(counts):
        if counts.d == 2 and counts.n_groups > 2:
            return np.arange(counts.n_groups), np.zeros(counts.n_groups, dtype=int)
        return counts.all_cells()
    movers = moving_cells(result)
    if counts.d == 2:  # the second category only mirrors the first
        rows = movers["row"].unique()
        rows = np.append(rows[: FEATURED // 2], groups_across_the_range(counts, FEATURED))
        _, first = np.unique(counts.matrix[rows].toarray(), axis=0, return_index=True)
        rows = rows[np.sort(first)]  # groups with the same counts look the same
        rows = np.append(rows[:-1][: FEATURED - 1], rows[-1])
        return rows, np.zeros_like(rows)
    moving = list(zip(movers["row"], movers["column"], strict=True))
    row = movers["row"].iloc[0]
    extremes = [(row, column) for column in leading_columns(counts, row, 3)]
    group = counts.matrix[[row]]
    if group.nnz:
        extremes.append((row, group.indices[group.data.argmin()]))
    others = [cell for cell in moving if cell not in extremes][: FEATURED - len(extremes)]
    ordered = [cell for cell in moving if cell in others or cell in extremes] + extremes
    rows, columns = np.array(list(dict.fromkeys(ordered))).T
    return rows, columns


def featured_counts(result: Sensitivity) -> CellCounts:
    return CellCounts.at(result.counts, *featured_cells(result))


def featured_names(result: Sensitivity) -> list[str]:
    counts, cells = result.counts, featured_counts(result)
    labels = counts.cell_labels(*featured_cells(result)).values()
    names = [": ".join(map(str, parts)) for parts in zip(*labels, strict=True)]
    stands_for_many = (
        (cells.count == 0) & (cells.column < len(counts.named)) & (counts.d > FEATURED)
    )
    return [
        f"{name} (unseen)" if many else name
        for name, many in zip(names, stands_for_many, strict=True)
    ]


def featured_paths(result: Sensitivity, alphas: Array, level: float) -> list[Array]:
    """Mean, lower and upper bound of the featured cells, α × cell."""
    path = result.path_priors
    priors = Mixture.along(path.d, alphas, path.relative)
    return path_values(possible_only(priors, result.counts), featured_counts(result), level)


def pooling_fit(analysis: Analysis) -> Posterior | None:
    """The first fit in which groups borrow from each other."""
    return next((fit for fit in analysis.fits.values() if fit.solution.pools), None)


def shrinkage(posterior: Posterior, level: float) -> tuple[pd.DataFrame, float]:
    """One category's raw and pooled estimates in a spread of groups, and its base rate."""
    counts = posterior.counts
    column = 0 if counts.d == 2 else int(counts.column_totals.argmax())
    observed = np.flatnonzero(counts.totals)
    raw = CellCounts.at(counts, observed, np.full(len(observed), column)).raw
    rows = observed[spread(raw, _SHRUNK_GROUPS)[::-1]]
    table = cell_frame(posterior.solution, rows, np.full(len(rows), column), level, raw=True)
    table["prior_weight"] = posterior.prior_weight.to_numpy()[rows]
    return table, float(posterior.base[column])
