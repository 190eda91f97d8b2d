"""A quantity's posterior in five figures: exact where it can be, and else by draws."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, partial

import numpy as np
from scipy.special import ndtr, ndtri

from bayes_smooth.exact.solution import Solution
from bayes_smooth.numerics import roots
from bayes_smooth.numerics.arrays import Array
from bayes_smooth.numerics.sums import total_sd
from bayes_smooth.quantities.quantity import Moments, Quantity, ThetaDraws

_DRAWN_VALUES = 3_000_000
_FEWEST_DRAWS, _MOST_DRAWS = 400, 100_000
_FULL_SETS = 4
_GUESS_DRAWS = 400
_NORMAL_FROM_CELLS = 100_000
_ROUGHEST_SD = 0.1  # the relative Monte Carlo error past which an sd is not given
_HAIR = 1e-12  # of the range, to step just inside a bound


@dataclass(frozen=True, kw_only=True)
class Summary:
    """A moment is NaN if there is none to give, and `note` says why.

    `mcse` is the largest Monte Carlo error of the five figures.
    """

    mean: float
    sd: float
    median: float
    lower: float
    upper: float
    plug_in: float
    mcse: float
    method: str
    note: str


@dataclass(frozen=True)
class _Figure:
    value: float = np.nan
    error: float = 0.0
    note: str = ""


def _by_cells(quantities: Iterable[Quantity]) -> list[list[Quantity]]:
    alike: dict[tuple[bytes, bytes | None], list[Quantity]] = defaultdict(list)
    for quantity in quantities:
        columns = None if quantity.columns is None else quantity.columns.tobytes()
        alike[quantity.rows.tobytes(), columns].append(quantity)
    return list(alike.values())


def n_draws(quantities: Iterable[Quantity]) -> dict[Quantity, int]:
    """Fewer, the more cells each needs, and the more separate sets of draws there are."""
    sets = _by_cells(quantities)
    budget = _DRAWN_VALUES // max(len(sets) // _FULL_SETS, 1)
    return {
        quantity: int(np.clip(budget // quantity.n_cells, _FEWEST_DRAWS, _MOST_DRAWS))
        for some in sets
        for quantity in some
    }


def draw(quantities: Sequence[Quantity], solution: Solution, size: int, seed: int) -> Array:
    """Quantity × draw, for quantities that need the same cells."""
    rng = np.random.default_rng(seed)

    def values(theta: ThetaDraws) -> Array:
        return np.column_stack([quantity.value(theta) for quantity in quantities])

    solution = solution.of_groups(quantities[0].rows, jointly=False)  # only its draws are used
    return quantities[0].simulate(solution.priors_for_draws(rng, size), rng, values).T


def summarise(
    quantities: Sequence[Quantity], solution: Solution, level: float, seed: int
) -> list[Summary]:
    """Quantities that need the same cells share their draws."""
    summaries, sizes = {}, n_draws(quantities)
    for some in _by_cells(quantities):
        drawn = cache(partial(draw, some, solution, sizes[some[0]], seed))
        joint = solution.of_groups(some[0].rows)
        for position, quantity in enumerate(some):
            summaries[quantity] = _summary(_Route(quantity, joint, drawn, position), level)
    return [summaries[quantity] for quantity in quantities]


def _summary(route: "_Route", level: float) -> Summary:
    quantity, solution = route.quantity, route.solution
    mean, sd = route.moments()
    probabilities = np.array([0.5, (1 - level) / 2, (1 + level) / 2])
    (median, lower, upper), errors = route.quantiles(probabilities)
    if quantity.is_event:
        errors = np.zeros(3)  # its quantiles are 0 or 1
    return Summary(
        mean=mean.value,
        sd=sd.value,
        median=median,
        lower=lower,
        upper=upper,
        plug_in=float(quantity.plug_in(solution.typical)[0]),
        mcse=max(mean.error, sd.error, *errors),
        method=route.method,
        note="; ".join(dict.fromkeys(filter(None, [mean.note, sd.note]))),
    )


class _Route:
    """Draws are made on first need, and `method` then says so."""

    def __init__(
        self, quantity: Quantity, solution: Solution, drawn: Callable[[], Array], position: int
    ) -> None:
        self.quantity, self.solution = quantity, solution
        self._drawn, self._position = drawn, position
        self.method = "exact"
        is_bounded = np.isfinite(quantity.bounds).all()
        self._priors = solution.mixture if is_bounded else solution.for_moments
        self._exact: Moments = (None, None)
        if solution.is_exact and quantity.has_moment(solution, 1):
            self._exact = quantity.moments(self._priors)

    @property
    def _draws(self) -> Array:
        draws: Array = self._drawn()[self._position]
        self.method = f"{len(draws):,} draws{'' if self.solution.is_exact else ', approximate'}"
        return draws

    @property
    def _worth(self) -> float:
        return min(len(self._draws), self.solution.effective_draws)

    def moments(self) -> tuple[_Figure, _Figure]:
        (means, sds), weight = self._exact, self._priors.weight
        if not self.quantity.has_moment(self.solution, 1):
            neither = _Figure(note="no mean or sd exists")
            return neither, neither
        mean = None if means is None else _Figure(float(weight @ means))
        if not self.quantity.has_moment(self.solution, 2):
            unsettled = _Figure(note="draws cannot estimate the mean")
            return mean or unsettled, _Figure(note="no sd exists")
        if means is not None and sds is not None:
            return _Figure(float(weight @ means)), _Figure(float(total_sd(weight, means, sds)))
        drawn_mean, drawn_sd = self._drawn_moments()
        return mean or drawn_mean, drawn_sd

    def _drawn_moments(self) -> tuple[_Figure, _Figure]:
        draws = self._draws
        if not np.ptp(draws):
            return _Figure(float(draws[0])), _Figure(0.0)
        with np.errstate(all="ignore"):  # a tail can overflow, which the test below catches
            mean = draws.mean()
            sd = total_sd(np.full(len(draws), 1 / len(draws)), draws)
            kurtosis = np.mean(((draws - mean) / sd) ** 4)
        is_unsettled = not np.sqrt(kurtosis / 4 / len(draws)) < _ROUGHEST_SD
        if is_unsettled and not np.isfinite(self.quantity.bounds).all():
            note = "its tail is too heavy for draws to estimate a moment"
            return _Figure(note=note), _Figure(note=note)
        of_sd = sd * np.sqrt(
            (kurtosis - 1) / 4 / len(draws) + 1 / 2 / self.solution.effective_draws
        )
        return _Figure(float(mean), sd / np.sqrt(self._worth)), _Figure(float(sd), of_sd)

    def quantiles(self, probabilities: Array) -> tuple[Array, Array]:
        """The quantiles, and the Monte Carlo error of each."""
        (means, sds), none = self._exact, np.zeros(len(probabilities))
        if self.solution.is_exact and self.quantity.has_cdf:
            return self._by_cdf(probabilities), none
        if means is not None and sds is not None and self.quantity.n_cells > _NORMAL_FROM_CELLS:
            self.method = "exact moments, approximate interval"
            return self._by_moments(probabilities, means, sds), none
        slack = np.sqrt(probabilities * (1 - probabilities) / self._worth)
        around = np.clip(probabilities + np.outer([-1, 0, 1], slack), 0, 1)
        below, at, above = np.quantile(self._draws, around, method="inverted_cdf")
        return at, np.subtract(above, below, out=none, where=above != below) / 2

    def _by_cdf(self, probabilities: Array) -> Array:
        priors = self.solution.mixture.pruned()

        def cdf(at: float) -> float:
            below = self.quantity.cdf(priors, at)
            assert below is not None
            return float(priors.weight @ below)

        rough = np.clip(
            draw([self.quantity], self.solution, _GUESS_DRAWS, 0), -roots.FARTHEST, roots.FARTHEST
        )
        spread = np.ptp(np.quantile(rough, [0.16, 0.84])) / 2
        return self._solve(cdf, probabilities, np.quantile(rough, probabilities), spread)

    def _by_moments(self, probabilities: Array, means: Array, sds: Array) -> Array:
        """A sum over very many cells is nearly normal, given α."""
        weight, sds = self._priors.weight, np.maximum(sds, 1e-15 * np.abs(means))

        def cdf(at: float) -> float:
            return float(weight @ ndtr((at - means) / sds))

        spread = float(total_sd(weight, means, sds))
        return self._solve(
            cdf, probabilities, weight @ means + spread * ndtri(probabilities), spread
        )

    def _solve(
        self, cdf: Callable[[float], float], probabilities: Array, guess: Array, spread: float
    ) -> Array:
        low, high = self.quantity.bounds
        found, inside = np.zeros(len(probabilities)), np.ones(len(probabilities), dtype=bool)
        if self.quantity.is_read_by_mean:  # a loss or an event has mass on its bounds
            is_at_low = probabilities <= cdf(low + _HAIR * (high - low))
            found = np.where(is_at_low, low, high)
            inside = ~is_at_low & (probabilities <= cdf(high - _HAIR * (high - low)))
        found[inside] = roots.quantiles(
            lambda points, _: np.array([cdf(point) for point in points]),
            probabilities[inside],
            guess[inside],
            np.full(inside.sum(), spread),
            bounds=(low, high),
            tolerance=1e-6,
        )
        return np.where(np.abs(found) < roots.FARTHEST / 2, found, np.copysign(np.inf, found))
