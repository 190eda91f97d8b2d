"""Signs that a table lists only some of its cells."""

import numpy as np

from bayes_smooth.data.counts import Counts
from bayes_smooth.numerics.arrays import Array, merge

_FEWEST_MISSING, _FEWEST_AT_FLOOR = 10, 8
_FEWEST_IN_BAND, _HIGHEST_FLOOR = 12, 50
_MOST_STRAYS = 0.05  # of the cells at the floor
_MAX_LISTED_CATEGORIES = 10**7


def suppression_floor(counts: Counts) -> int | None:
    """A count above one at which the counts begin abruptly: a mark of censoring."""
    tally = counts.tally()
    n_cells, values = merge(tally.n_cells, tally.count)
    if len(values) <= 10:
        return None
    commonest = int(values[n_cells.argmax()])
    n_smaller = n_cells[values < commonest].sum()
    if n_cells.max() >= _FEWEST_AT_FLOOR and n_smaller <= _MOST_STRAYS * n_cells.max():
        return commonest if commonest > 1 else None
    return int(values.min()) if counts.d > 10 and _begins_at_a_cliff(n_cells, values) else None


def _begins_at_a_cliff(n_cells: Array, values: Array) -> bool:
    """Whether a long tail is at its thickest right at its start, which chance would have blurred.

    Above a high floor few cells share any one count, so they are taken in bands of one Poisson sd.
    """
    least = int(values.min())
    if not 1 < least <= _HIGHEST_FLOOR:
        return False
    by_band, band = merge(n_cells, (values - least) // round(least**0.5))
    at_floor = by_band[band == 0].sum()
    has_tail = n_cells[values >= 3 * least].sum() >= n_cells.sum() / 5
    return bool(has_tail and at_floor >= max(_FEWEST_IN_BAND, by_band.max()))


def describe_floor(counts: Counts, floor: int | None) -> str:
    has_strays = counts.tally().count.min() != floor
    return f"{'Hardly any' if has_strays else 'No'} count is below {floor}"


def lone_categories(counts: Counts) -> Array | None:
    """If the table lists only the categories that it saw: whether each was seen just once.

    With n1 categories seen once and n2 twice, at least about n1² / 2 n2 should be unseen (Chao
    1984). A table with under a tenth of that many took its categories from its own observations.
    """
    if counts.d > min(_MAX_LISTED_CATEGORIES, 2 * counts.total):
        return None
    unseen, once, twice = np.bincount(np.minimum(counts.column_totals, 3), minlength=4)[:3]
    expected = once * (once - 1) / (2 * (twice + 1))
    is_cut = min(expected, once) >= _FEWEST_MISSING and 10 * unseen < min(expected, 10 * once)
    return np.asarray(counts.column_totals == 1) if is_cut and once < counts.total else None
