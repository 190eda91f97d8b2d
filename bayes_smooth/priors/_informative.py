"""A pseudocount of the user's for each category."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from bayes_smooth.data.counts import Counts
from bayes_smooth.data.vectors import Vector, VectorLike
from bayes_smooth.numerics.arrays import Array, frozen
from bayes_smooth.priors.prior import Choice, FixedPrior
from bayes_smooth.support.errors import MAX_ALPHA, require_number
from bayes_smooth.support.words import number


@dataclass(frozen=True)
class Informative(FixedPrior):
    kind = "informative"

    alpha: Vector = field(repr=False)

    def pseudocounts(self, counts: Counts) -> Array:
        return self.alpha.aligned(counts)

    def describe(self, counts: Counts) -> str:
        return f"given rates with strength {number(self.alpha.values.sum())}"

    def is_informative(self, counts: Counts) -> bool:
        return bool(np.ptp(self.alpha.values[self.alpha.values > 0]))

    def zeros(self, counts: Counts) -> Array:
        return np.asarray(self.pseudocounts(counts) == 0)

    def choices(self, counts: Counts) -> Iterator[Choice]:
        strength = float(self.alpha.values.sum())

        def at(value: float) -> Informative:
            return replace(
                self, alpha=replace(self.alpha, values=self.alpha.values * (value / strength))
            )

        if self.is_informative(counts):
            yield Choice("strength", strength, at, is_strength=True)

    def settings(self) -> dict[str, Any]:
        return {"name": self.name, "alpha": self.alpha.to_json()}

    @classmethod
    def from_settings(cls, settings: Mapping[str, Any]) -> Self:
        return cls(settings["name"], Vector.of(settings["alpha"], "the prior"))


def informative(
    base: VectorLike, strength: float | None = None, *, name: str | None = None
) -> Informative:
    """Expected rates that are worth `strength` observations.

    Parameters
    ----------
    base
        Rates in any unit, such as 9:3:3:1; matched by label if they have labels. A zero declares
        its category impossible.
    strength
        The sum of the pseudocounts. Without it, `base` is taken as the pseudocounts themselves.
    name
        What results call the prior.

    Returns
    -------
    Informative

    Examples
    --------
    >>> theory = bs.priors.informative({"round": 3, "wrinkled": 1}, strength=8)
    >>> bs.fit({"wrinkled": 0, "round": 2}, theory).mean.values
    array([0.2, 0.8])
    """
    vector = Vector.positive(base, "the prior", or_zero=True)
    if strength is not None:
        total = require_number(strength, "strength", 1e-100, MAX_ALPHA)
        vector = Vector(frozen(vector.values * (total / vector.values.sum())), vector.labels)
    return Informative(name or "informative", vector)
