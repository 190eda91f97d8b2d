"""Shorten a sum of the form Σ repeats × log (matrix @ weights), where many rows are alike."""

import numpy as np
from scipy.sparse import csr_array

from bayes_smooth.numerics.arrays import Array, distinct

TINY = 1e-280
_UNMERGED_ROWS, _UNMERGED_FROM = 60, 8


def merged_rows(
    matrix: Array | csr_array, repeats: Array, grid: Array, reference: Array
) -> tuple[Array, Array, float]:
    """Average the seldom repeated rows that have much the same centre and spread on the grid.

    Returns the new rows, their repeats, and the constant that keeps the sum exact at the
    `reference` weights.
    """
    mass, first, second = (matrix @ np.vander(grid, 3, increasing=True)).T
    centre = first / mass
    log_spread = np.log(np.maximum(second / mass - centre**2, 0.01))
    apart = (repeats >= _UNMERGED_FROM) | (len(repeats) <= _UNMERGED_ROWS)
    own_row = np.where(apart, np.arange(len(repeats)), -1)
    _, row = distinct(own_row, np.round(centre / 0.15), np.round(log_spread / 0.5))
    merged_repeats = np.bincount(row, repeats)
    shares = repeats / mass / merged_repeats[row]
    merged = csr_array((shares, (row, np.arange(len(row))))) @ matrix
    merged = merged.toarray() if isinstance(merged, csr_array) else merged
    before = repeats @ np.log(matrix @ reference + TINY)
    after = merged_repeats @ np.log(merged @ reference + TINY)
    return merged, merged_repeats, float(before - after)
