"""How much the rows of a table differ, against what sampling alone would give."""

from collections.abc import Iterable

import numpy as np
from scipy.special import gammaincc

from bayes_smooth.data.tally import Tally


def spread_of_rows(tallies: Iterable[Tally]) -> tuple[float, float]:
    """X² over its mean, and its p-value, if the rows of each table shared one distribution.

    The tallies are split by column and by total.
    """
    statistic, mean, variance = np.sum([pearson(tally) for tally in tallies], axis=0)
    if variance <= 1e-9 * mean:
        return 1.0, 1.0
    return statistic / mean, gammaincc(mean**2 / variance, statistic * mean / variance)


def pearson(tally: Tally) -> tuple[float, float, float]:
    """X², with its mean and variance given the margins, which hold however sparse the table is.

    Those are Haldane's (1940), in Dawson's form (1954).
    """
    _, column = np.unique(tally.column, return_inverse=True)
    by_row = np.repeat(tally.totals, tally.n_groups.astype(int)).astype(float)
    by_column = np.bincount(column, tally.observations)
    n, n_rows, n_columns = by_row.sum(), len(by_row), len(by_column)
    if n < 4 or min(n_rows, n_columns) < 2:
        return 0.0, 0.0, 0.0
    statistic = n * (tally.count / tally.total) @ (tally.observations / by_column[column]) - n
    mean = (n_rows - 1) * (n_columns - 1) * n / (n - 1)
    freedom, unevenness = [], []
    for margin in (by_row, by_column):
        size = len(margin)
        freedom.append((size - 1) * (n - size) / (n - 1))
        unevenness.append((n * (1 / margin).sum() - size**2) / (n - 2))
    variance = 2 * n / (n - 3) * np.prod(np.subtract(freedom, unevenness))
    return max(statistic, 0.0), mean, variance + n**2 / (n - 1) * np.prod(unevenness)
