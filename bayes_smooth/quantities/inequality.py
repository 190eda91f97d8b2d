"""A claim that a quantity lies above, or below, a threshold, and its probability."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from bayes_smooth.data.counts import Counts
from bayes_smooth.exact.mixture import Mixture
from bayes_smooth.exact.solution import QUANTILE_DRAWS, Solution
from bayes_smooth.numerics.arrays import Array
from bayes_smooth.quantities.quantity import Quantity, ThetaDraws

_DRAWN_VALUES = 1_000_000
_BASE_DRAWS = 200
_FEWEST_DRAWS, _MOST_DRAWS = 400, 4000


@dataclass(frozen=True, kw_only=True)
class Inequality:
    """Exact where the quantity has a distribution function, and else simulated.

    `subject` is the quantity as text; a claim that is a function has none.
    """

    text: str
    quantity: Quantity
    threshold: float
    above: bool
    subject: str = ""

    @property
    def is_exact(self) -> bool:
        return self.quantity.has_cdf

    @property
    def n_draws(self) -> int:
        return int(np.clip(_DRAWN_VALUES // self.quantity.n_cells, _FEWEST_DRAWS, _MOST_DRAWS))

    def of_counts(self, counts: Counts) -> Self:
        """The same claim, about other counts of the same groups and categories."""
        return replace(self, quantity=self.quantity.of_counts(counts))

    def noise(self, chance: float) -> float:
        """How far from the truth a probability near this one could be computed."""
        sd = np.sqrt(chance * (1 - chance))
        return float(4e-9 * sd if self.is_exact else 3 * sd / np.sqrt(self.n_draws))

    def under_each(self, priors: Mixture, seed: int) -> Array:
        """The probability under each Dirichlet prior on its own."""
        below = self.quantity.cdf(priors, self.threshold)
        if below is not None:
            return 1 - below if self.above else below
        chances = []
        for k in range(len(priors)):
            repeated = priors.equally(np.full(self.n_draws, k))
            # The same random numbers under each prior make a smoother path.
            chances.append(self._simulated(repeated, np.random.default_rng(seed)))
        return np.array(chances)

    def probability(self, solution: Solution, seed: int) -> float:
        solution = solution.of_groups(self.quantity.rows)
        if self.is_exact:
            priors = solution.components(QUANTILE_DRAWS)
            return float(np.clip(priors.weight @ self.under_each(priors, seed), 0, 1))
        rng = np.random.default_rng(seed)
        return self._simulated(solution.priors_for_draws(rng, self.n_draws), rng)

    def at_strength(self, solution: Solution, strength: float, seed: int) -> float:
        """The probability if the strength were known, and the base as uncertain as it is."""
        rng = np.random.default_rng(seed)
        if self.is_exact:
            priors = solution.components(_BASE_DRAWS).at_strength(strength)
            return float(priors.weight @ self.under_each(priors, seed))
        return self._simulated(solution.draw_priors(rng, self.n_draws).at_strength(strength), rng)

    def margin(self, theta: ThetaDraws) -> Array:
        """Positive in the draws where the claim holds."""
        excess = self.quantity.excess(theta, self.threshold)
        return excess if self.above else -excess

    def _simulated(self, priors: Mixture, rng: np.random.Generator) -> float:
        return float((self.quantity.simulate(priors, rng, self.margin) > 0).mean())

    def worst_case(self, strength: float) -> tuple[float, float] | None:
        """The least and greatest probability over all Dirichlet priors of this strength."""
        bounds = self.quantity.cdf_bounds(strength, self.threshold)
        if bounds is None or not self.above:
            return bounds
        return 1 - bounds[1], 1 - bounds[0]
