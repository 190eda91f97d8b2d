"""What simulation-based calibration needs of every model (Talts et al. 2018).

If truth and data are drawn from the model, the truth's rank among the posterior draws is uniform.
A model that ignores its data passes that for every parameter, so the log likelihood is ranked too.
The simulated data sets are small, since with plenty of data a wrong prior leaves no trace.
"""

import numpy as np

from bayes_smooth.numerics.arrays import Array, spread


def rank(rng: np.random.Generator, truth: Array, draws: Array) -> Array:
    """The truth's place among the draws (first axis), with ties and steps smoothed at random."""
    below, ties = (draws < truth).sum(axis=0), (draws == truth).sum(axis=0)
    return np.asarray((below + rng.random(ties.shape) * (ties + 1)) / (len(draws) + 1))


def few_cells(relative: Array | None, d: int, most: int) -> Array:
    """The relative pseudocounts of a few cells, and lastly the sum of the rest."""
    n_single = min(d, most) - 1
    if relative is None:
        return np.append(np.ones(n_single), d - n_single)
    chosen = spread(relative, n_single)
    return np.append(relative[chosen], np.delete(relative, chosen).sum())
