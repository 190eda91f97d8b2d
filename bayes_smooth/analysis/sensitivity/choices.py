"""Where a claim tips along the user's own choices: a robust weight, a discount or a strength."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from bayes_smooth.analysis.fit import Posterior
from bayes_smooth.families import solve
from bayes_smooth.numerics.roots import crossings
from bayes_smooth.priors.prior import Choice
from bayes_smooth.quantities.inequality import Inequality

_FRACTIONS = np.concatenate([[0], expit(np.arange(-12.0, 7)), [1]])


@dataclass(frozen=True)
class ChoicePath:
    """Under `prior`, the claim changes at each of the `tipping` values of the setting `name`.

    `value` is the user's own, or None if it is learned; `holds_first` is the claim below them all.
    """

    prior: str
    name: str
    value: float | None
    tipping: tuple[float, ...]
    holds_first: bool


def along_choices(
    claim: Inequality, fits: Mapping[str, Posterior], prob: float, seed: int
) -> Iterator[ChoicePath]:
    for name, fit in fits.items():
        for choice in fit.prior.choices(fit.counts.take(claim.quantity.rows)):
            tipping, holds_first = _tipping(claim, fit, choice, prob, seed)
            yield ChoicePath(name, choice.name, choice.value, tipping, holds_first)


def _tipping(
    claim: Inequality, fit: Posterior, choice: Choice, prob: float, seed: int
) -> tuple[tuple[float, ...], bool]:
    def value_at(place: float) -> float:
        return float(np.exp(place) if choice.is_strength else place)

    def margin(place: float) -> float:
        solution = solve(fit.counts, choice.at(value_at(place)), seed)
        return claim.probability(solution, seed) - prob

    grid = _FRACTIONS
    if choice.is_strength:
        grid = np.arange(-7.0, 2 * np.log(fit.counts.totals.max() + 1) + 10)
    on_grid = np.array([margin(place) for place in grid])
    tolerance = 1e-9 if claim.is_exact else 1e-3
    places, holds_first = crossings(margin, grid, on_grid, claim.noise(prob), tolerance)
    return tuple(map(value_at, places)), holds_first
