"""A smoother of one vector, fitted to each group alone."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from bayes_smooth.data.cells import CellCounts
from bayes_smooth.data.counts import Counts
from bayes_smooth.numerics.arrays import Array
from bayes_smooth.rivals.discounting import witten_bell
from bayes_smooth.rivals.spectrum import Estimate, NotApplicableError, Spectrum

_UNIFORM = Estimate(Spectrum(np.ones(1), np.zeros(1)), np.zeros(1), 1.0, {})


@dataclass(frozen=True, eq=False)
class Separately:
    """In the `n_stand_ins` groups where the smoother is undefined, Witten-Bell stands in."""

    counts: Counts
    estimates: tuple[Estimate, ...]
    n_stand_ins: int

    @classmethod
    def fit(cls, counts: Counts, smoother: Callable[[Spectrum], Estimate]) -> Self:
        estimates, errors = [], []
        for values in np.split(counts.matrix.data, counts.matrix.indptr[1:-1]):
            try:
                estimates.append(smoother(Spectrum.of(values)))
            except NotApplicableError as error:
                errors.append(error)
                estimates.append(witten_bell(Spectrum.of(values)) if values.any() else _UNIFORM)
        if len(errors) == counts.n_groups:
            raise errors[0]
        return cls(counts, tuple(estimates), len(errors))

    def probability(self, rows: Array, columns: Array) -> Array:
        """For cells that are listed group by group."""
        x = CellCounts.at(self.counts, rows, columns).count
        groups, starts = np.unique(rows, return_index=True)
        by_group = zip(groups, np.split(x, starts[1:]), strict=True)
        return np.concatenate(
            [self.estimates[row].probability(own, self.counts.d) for row, own in by_group]
        )

    @property
    def unseen_mass(self) -> Array:
        return np.array([estimate.new for estimate in self.estimates])
