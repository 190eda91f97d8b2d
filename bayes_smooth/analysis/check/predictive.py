"""Predictive checks: where the real counts fall among counts simulated from the model."""

from itertools import chain

import numpy as np
import pandas as pd

from bayes_smooth.analysis.check.replicates import Filled, Sample
from bayes_smooth.numerics.arrays import Array

REPLICATES = 299
FLAG_LEVEL = 0.0135  # for each of the two sets of statistics
BETWEEN_GROUPS = "spread between groups"
DISTANCE = "distance from the base"
SURPRISE = "most surprising group"
_BINS = {
    "singletons": 1,
    "counts of 2": 2,
    "counts of 3 to 4": 3,
    "counts of 5 to 9": 5,
    "counts of 10 or more": 10,
}
_SIZES = ("largest count", DISTANCE, BETWEEN_GROUPS, SURPRISE)


def predictive_checks(sample: Sample, with_prior: bool, rng: np.random.Generator) -> pd.DataFrame:
    """Statistics that show conflict with the prior, then those that the posterior should match."""
    tables = []
    if with_prior:
        names = ["empty cells", "singletons", DISTANCE]
        if sample.n_groups > 1:
            names.append(BETWEEN_GROUPS)
        before = _simulated(sample, rng, updated=False)
        if SURPRISE in before:
            names[names.index(DISTANCE)] = SURPRISE
        tables.append(_judged("prior", before[names]))
    names = ["empty cells", *_BINS, "largest count"]
    tables.append(_judged("posterior", _simulated(sample, rng, updated=True)[names]))
    return pd.concat(tables, ignore_index=True)


def _simulated(sample: Sample, rng: np.random.Generator, *, updated: bool) -> pd.DataFrame:
    """The statistics of the observed counts, and below them those of each replicate."""
    priors = sample.priors
    chosen = rng.choice(len(priors), REPLICATES, p=priors.weight)
    replicates = (sample.replicate(priors.component(k), rng, updated=updated) for k in chosen)
    rows, surprises = [], []
    for cells in chain([sample.observed], replicates):
        rows.append(_statistics(cells, sample))
        if not updated and (own := sample.surprises(cells)) is not None:
            surprises.append(own)
    table = pd.DataFrame(rows)
    if surprises:  # in each group's own sds, or a vague group would hide another's conflict
        centred = surprises - np.mean(surprises, axis=0)
        table[SURPRISE] = np.maximum(centred / np.maximum(centred.std(axis=0), 0.1), 0).max(axis=1)
    return table


def _statistics(cells: Filled, sample: Sample) -> dict[str, float]:
    bin_of_cell = np.searchsorted(list(_BINS.values()), cells.value, "right") - 1
    statistics = {"empty cells": float(sample.n_cells - len(cells.value))}
    statistics |= dict(zip(_BINS, np.bincount(bin_of_cell, minlength=len(_BINS)), strict=True))
    statistics["largest count"] = cells.value.max(initial=0)
    statistics[DISTANCE] = _chi_square(cells, sample.totals, sample.base(cells))
    if sample.n_groups > 1:
        statistics[BETWEEN_GROUPS], _ = homogeneity(cells, sample.totals)
    return statistics


def _chi_square(cells: Filled, totals: Array, rates: Array) -> float:
    """Pearson's Σ x² / expected - N, given the expected rate of each filled cell."""
    expected = totals[cells.row] * rates
    return max(float(cells.value @ (cells.value / expected) - totals.sum()), 0.0)


def homogeneity(cells: Filled, totals: Array) -> tuple[float, int]:
    """Pearson's χ² for all groups sharing one distribution, and its degrees of freedom."""
    seen, column = np.unique(cells.column, return_inverse=True)
    overall = np.bincount(column, cells.value) / max(totals.sum(), 1)
    freedom = max(int(np.count_nonzero(totals)) - 1, 0) * max(len(seen) - 1, 0)
    return _chi_square(cells, totals, overall[column]), freedom


def _judged(predictive: str, values: pd.DataFrame) -> pd.DataFrame:
    """The first row against the others, with p adjusted over the statistics by the largest |z|."""
    is_size = values.columns.isin(_SIZES)
    scaled = np.where(is_size, np.log1p(values), values - values.min())
    # A floor on the sd keeps a statistic that almost never varies from ruling the maximum.
    sd = np.maximum(scaled.std(axis=0), np.where(is_size, 1e-3, 0.5))
    z = (scaled - scaled.mean(axis=0)) / sd
    # Counts that are closer to the base than expected do not make smoothing unsafe.
    extremity = np.where(values.columns.isin([DISTANCE, SURPRISE]), np.maximum(z, 0), np.abs(z))
    p_value = (extremity.max(axis=1)[:, None] >= extremity[0]).mean(axis=0)
    lower, expected, upper = np.quantile(values[1:], [0.025, 0.5, 0.975], axis=0, method="nearest")
    return pd.DataFrame(
        {
            "predictive": predictive,
            "statistic": values.columns,
            "observed": values.iloc[0].to_numpy(),
            "expected": expected,
            "lower": lower,
            "upper": upper,
            "p_value": p_value,
            "flagged": p_value <= FLAG_LEVEL,
        }
    )
