"""The figures that the user is given, which are what `verify` must confirm."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import expit, logit

from bayes_smooth.analysis.fit import Posterior, tables
from bayes_smooth.data.counts import Counts
from bayes_smooth.data.partition import Partition
from bayes_smooth.numerics.arrays import Array

LEVEL = 0.95
_LISTED_CELLS = 20_000


@dataclass(frozen=True, eq=False)
class Shown:
    """For each single cell of a partition. The bounds, 2 × cells, are in log odds."""

    mean: Array
    sd: Array
    bounds: Array

    @classmethod
    def of(cls, posterior: Posterior, partition: Partition) -> Self:
        counts, cells = posterior.counts, partition.single_cells
        rows = partition.row[partition.is_single]
        if counts.n_groups * counts.d <= _LISTED_CELLS:
            at = rows * counts.d + cells.column
            mean, sd = posterior.mean.to_numpy().flat[at], posterior.sd.to_numpy().flat[at]
            bounds = posterior.interval(LEVEL).to_numpy().reshape(-1, 2)[at].T
        else:
            table = tables.cell_frame(posterior.solution, rows, cells.column, LEVEL, raw=False)
            mean, sd = table[["mean", "sd"]].to_numpy().T
            bounds = table[tables.BOUNDS].to_numpy().T
        # A bound may round to 0 or 1. If the log odds round to the same, they have its digits.
        log_odds = posterior.solution.log_odds_interval(cells, LEVEL)
        is_same = np.isclose(expit(log_odds), bounds, rtol=1e-9, atol=0)
        return cls(mean, sd, np.where(is_same, log_odds, logit(np.clip(bounds, 0, 1))))


def reduction_fault(counts: Counts) -> str:
    """How the tally, on which the evidence and every score rest, belies the table; if it does."""
    table = counts.matrix
    for tally in (counts.tally(), counts.tally(by_total=True)):
        pairs = {
            "filled cells": (tally.n_cells.sum(), table.nnz),
            "observations": (tally.n_cells @ tally.count, table.sum()),
            "observations in groups": (tally.n_groups @ tally.totals, table.sum()),
            "as the sum of the log counts": (
                tally.n_cells @ np.log(tally.count),
                np.log(table.data).sum(),
            ),
        }
        for name, (reduced, raw) in pairs.items():
            if not np.isclose(reduced, raw, rtol=1e-10, atol=0):
                return f"the reduced counts have {reduced:,g} {name}, but the table has {raw:,g}"
    return ""
