"""Whether rows that were added up vary more than sampling alone would make them."""

import numpy as np
from scipy.sparse import csr_array, hstack

from bayes_smooth.data.counts import Counts
from bayes_smooth.data.spread import spread_of_rows
from bayes_smooth.data.tally import Tally
from bayes_smooth.numerics.arrays import Array
from bayes_smooth.support.errors import InputError
from bayes_smooth.support.words import number, quoted

_FALSE_ALARM_RATE = 0.005  # for each of two tests


def samples_of(counts: Counts, rows: Array) -> csr_array:
    """The replicates of these groups, or the groups themselves, without any that are empty."""
    table = counts.matrix[rows]
    if counts.replicates is not None:
        assert counts.groups is not None
        assert counts.replicates.groups is not None
        table = counts.replicates.matrix[counts.replicates.groups.isin(counts.groups[rows])]
    return table[table.sum(axis=1) > 0]


def require_plain_sums(counts: Counts, rows: Array, columns: Array | None) -> None:
    """Refuse to compare groups as if their reads were independent, where they are not.

    Both the whole table is tested, and the `columns` against the rest.
    """
    if counts.replicates is None or len(rows) < 2:
        return
    assert counts.groups is not None
    tables = [samples_of(counts, np.array([row])) for row in rows]
    views = [tables]
    if columns is not None:
        views.append([_against_rest(table, columns) for table in tables])
    for view in views:
        dispersion, p = spread_of_rows(Tally.of(t, by_column=True, by_total=True) for t in view)
        if p < _FALSE_ALARM_RATE:
            raise InputError(
                f"{quoted(counts.groups[rows])} are sums of rows that vary "
                f"{number(dispersion)} times as much as chance allows, so comparing the "
                "sums would overstate the evidence; contrast judges a difference against that "
                "variation (if the rows are strata and not replicates, add them up in the file)"
            )


def _against_rest(table: csr_array, columns: Array) -> csr_array:
    chosen = table[:, columns]
    rest = table.sum(axis=1) - chosen.sum(axis=1)
    return hstack([chosen, csr_array(rest[:, None])], format="csr")
