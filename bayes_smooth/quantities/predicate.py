"""A claim that the user writes as a function."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from bayes_smooth.numerics.arrays import Array
from bayes_smooth.quantities.quantity import Quantity, ThetaDraws
from bayes_smooth.support.errors import InputError

if TYPE_CHECKING:
    import xarray as xr

type ClaimFunction = Callable[[xr.DataArray], ArrayLike]
"""From labelled draws of θ to one truth value a draw."""


@dataclass(frozen=True)
class Predicate(Quantity):
    """1 where the function is true of θ, and 0 where it is not."""

    function: ClaimFunction

    @property
    def rows(self) -> Array:
        return np.arange(self.counts.n_groups)

    def value(self, theta: ThetaDraws) -> Array:
        import xarray as xr

        counts, n_draws = self.counts, len(theta.values)
        values = theta.group(0) if counts.groups is None else theta.values
        coords = {"draw": np.arange(n_draws), **counts.coords}
        holds = np.asarray(self.function(xr.DataArray(values, coords, list(coords))))
        if holds.shape != (n_draws,) or holds.dtype != bool:
            raise InputError(
                "a claim that is a function must return one true or false for each draw"
            )
        return holds.astype(float)
