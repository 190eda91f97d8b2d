"""What a rival smoother takes, and what it gives."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from bayes_smooth.numerics.arrays import Array
from bayes_smooth.support.errors import InputError


class NotApplicableError(InputError):
    """The smoother is undefined for these counts; the message says why."""


@dataclass(frozen=True, eq=False)
class Spectrum:
    """Frequencies of frequencies: `n[i]` categories were seen `r[i]` times, with r ascending."""

    r: Array
    n: Array

    @classmethod
    def of(cls, counts: Array) -> Self:
        if not counts.any():
            raise NotApplicableError("there are no observations")
        r, n = np.unique(counts[counts > 0], return_counts=True)
        return cls(r.astype(float), n.astype(float))

    @property
    def total(self) -> float:
        return float(self.r @ self.n)

    @property
    def seen(self) -> float:
        return float(self.n.sum())

    def seen_exactly(self, times: int) -> float:
        return float(self.n[self.r == times].sum())

    def require_singletons(self) -> None:
        if not self.seen_exactly(1):
            raise NotApplicableError(
                "no category was seen exactly once, so the unseen would get nothing"
            )

    def require_repeats(self) -> None:
        if self.seen == self.total:
            raise NotApplicableError(
                "every category was seen just once, so the unseen would get everything"
            )


@dataclass(frozen=True, eq=False)
class Estimate:
    """The probability of a category seen r[i] times, and of all unseen ones together."""

    spectrum: Spectrum
    seen: Array
    new: float
    parameters: dict[str, float]

    def probability(self, counts: Array, d: int) -> Array:
        """For categories with these counts, out of d; the unseen share `new` equally."""
        each_unseen = self.new / max(d - self.spectrum.seen, 1)
        return np.where(
            counts > 0, self.seen[np.searchsorted(self.spectrum.r, counts)], each_unseen
        )
