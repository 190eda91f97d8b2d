"""The values of α at which a claim stops, or starts, being probable enough."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from bayes_smooth.analysis.compare.dissent import describe_dissent
from bayes_smooth.analysis.fit import Posterior
from bayes_smooth.analysis.result import Result
from bayes_smooth.analysis.sensitivity.choices import ChoicePath, along_choices
from bayes_smooth.exact.joint import possible_only
from bayes_smooth.exact.mixture import Mixture
from bayes_smooth.exact.solution import Solution
from bayes_smooth.numerics.arrays import Array
from bayes_smooth.numerics.roots import crossings
from bayes_smooth.quantities.inequality import Inequality
from bayes_smooth.quantities.shares import Share
from bayes_smooth.support.errors import require_choice
from bayes_smooth.support.words import level_percent, listed, number, percent

_ROUGH = 1e-2  # in the log of a tipping point that rests on simulation
_ROUNDING = 1e-12
_SEARCH_STEP = 0.5  # in log α, where the path has no points


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Claim(Result):
    """`curve` is the probability along the path; `worst_case` its bounds over all priors.

    `unit` turns a tipping α into the quantity named by `varied`: 1 for α, d for a strength.
    `is_exact` is false if the probabilities were simulated. `tipping_strengths` are the tipping
    points along the strength of a pooled prior, and `holds_unpooled` says whether the claim holds
    below the first; it is None if no prior pools. At the `plug_in_alphas`, the quantity of the
    smoothed estimates crosses the `threshold`. Simulated probabilities are from `n_draws` draws.
    `choices` follow the settings of informative priors, and `shared_priors` are those that give
    the groups which the claim compares the same informative prior. The verdict passes over the
    `rejected` priors.
    """

    text: str
    prob: float
    probabilities: dict[str, float]
    tipping_alphas: tuple[float, ...]
    holds_near_zero: bool
    curve: pd.DataFrame
    worst_case: tuple[float, float] | None
    varied: str
    unit: int
    is_exact: bool
    tipping_strengths: tuple[float, ...]
    holds_unpooled: bool | None
    threshold: float | None
    plug_in_alphas: tuple[float, ...]
    n_draws: int | None
    choices: tuple[ChoicePath, ...]
    shared_priors: tuple[str, ...]
    rejected: tuple[str, ...]

    @property
    def holding(self) -> list[str]:
        """The priors under which it holds, among those that are not rejected."""
        chances = self.probabilities.items()
        return [name for name, p in chances if p >= self.prob and name not in self.rejected]

    @property
    def failing(self) -> list[str]:
        return [name for name in self.probabilities if name not in (*self.holding, *self.rejected)]

    @property
    def dissenting(self) -> list[str]:
        """The rejected priors that would turn a verdict on which the others agree."""
        if self.holding and self.failing:
            return []
        holds = bool(self.holding)
        return [n for n in self.rejected if (self.probabilities[n] >= self.prob) != holds]

    @property
    def verdict(self) -> str:
        return "sensitive" if self.holding and self.failing else "robust"

    def to_frame(self) -> pd.DataFrame:
        table = pd.Series(self.probabilities, name="probability").rename_axis("prior").to_frame()
        return table.assign(holds=table["probability"] >= self.prob)

    @property
    def extent(self) -> str:
        tipping = [alpha * self.unit for alpha in self.tipping_alphas]
        return f"holds for {stretches(self.varied, tipping, self.holds_near_zero)}"

    @property
    def _error(self) -> str:
        if self.n_draws is None:
            return ""
        error = np.sqrt(self.prob * (1 - self.prob) / self.n_draws)
        return f": the Monte Carlo error is {number(error, 1)} at that probability"

    @property
    def summary(self) -> str:
        holding, failing = self.holding, self.failing
        text = f"At {level_percent(self.prob)} probability, “{self.text}” {self.extent}"
        if holding and failing:
            text += ": " if self.tipping_alphas else ". It holds "
            text += f"under {listed(holding)}, but not under {listed(failing)}"
        else:
            under = f"under {'all' if holding else 'none'} of the priors"
            text += (
                f". It holds {under} that the data allow"
                if self.rejected
                else f", and {under} compared"
            )
        text += "." if self.is_exact else f" (by simulation, so approximate{self._error})."
        text += describe_dissent(self.dissenting)
        if self.plug_in_alphas and self.threshold is not None:
            points = listed(number(alpha * self.unit) for alpha in self.plug_in_alphas)
            text += (
                f" The plug-in value crosses {number(self.threshold)} at {self.varied} = {points}."
            )
        if self.holds_unpooled is not None:
            extent = stretches("strength", self.tipping_strengths, self.holds_unpooled, digits=2)
            text += f" With the groups pooled, it holds for {extent} (approximate)."
        for path in self.choices:
            extent = stretches(path.name, path.tipping, path.holds_first)
            if f"holds for {extent}" != self.extent:
                text += f" Under {path.prior}, it holds for {extent}."
        return text + self._sharing

    def describe(self, prior: str) -> str:
        """In brief: its probability under one prior, and what the others make of it.

        Parameters
        ----------
        prior
            The name of one of the priors.

        Returns
        -------
        str

        Examples
        --------
        >>> claim = bs.sensitivity({"a": 6, "b": 1}, "a > b").claims[0]
        >>> claim.describe("laplace")[:50]
        'Under laplace, the probability of “a > b” is 96%. '
        """
        require_choice(prior, "the prior", self.probabilities)
        chance = self.probabilities[prior]
        shown = percent(chance) if chance >= 0.001 else "under 0.1%"
        if chance < self.prob and shown == percent(self.prob):
            shown = f"just under {shown}"
        text = f"Under {prior}, the probability of “{self.text}” is {shown}"
        text += "." if self.is_exact else " (by simulation)."
        level = level_percent(self.prob)
        outcome = f"{'reaches' if self.holding else 'falls short of'} {level}"
        if self.holding and self.failing:
            text += f" It {outcome} under {listed(self.holding)}"
            text += f", but not under {listed(self.failing)}."
        elif self.holding + self.failing == [prior]:
            text += f" That {outcome}."
        else:
            which = "that the data allow" if self.rejected else "compared"
            text += f" It {outcome} under every prior {which}."
        if self.tipping_alphas and not self.rejected:
            text += f" It {self.extent}."
        return text + describe_dissent(self.dissenting) + self._sharing

    @property
    def _sharing(self) -> str:
        names = listed(self.shared_priors)
        return names and (
            f" Under {names}, the groups that it compares share one informative prior, which "
            "pulls them together. Was that meant? If not, give each group its own."
        )

    def _facts(self) -> dict[str, Any]:
        facts = self._named("text", "verdict", "prob", "tipping_alphas", "worst_case")
        if self.threshold is not None:
            facts |= self._named("plug_in_alphas", "n_draws")
        if self.choices:
            facts["choices"] = [vars(path) for path in self.choices]
        return facts if self.holds_unpooled is None else facts | self._named("tipping_strengths")


def by_urgency(claims: Sequence[Claim]) -> list[Claim]:
    """Those that turn on the prior, then those that fail, then those that hold."""
    return sorted(claims, key=lambda claim: (claim.verdict == "robust", bool(claim.holding)))


def stretches(varied: str, tipping: Sequence[float], holds_first: bool, digits: int = 3) -> str:
    """Where something holds that changes at each tipping point, as in "every α below 4"."""
    edges = ["", *(number(point, digits) for point in tipping), ""]
    holding = list(pairwise(edges))[0 if holds_first else 1 :: 2]
    if not holding:
        return f"no {varied}"
    phrases = [_stretch(low, high) for low, high in holding]
    return f"every {varied} {listed(phrases, last='or')}".strip()


def _stretch(low: str, high: str) -> str:
    """A range in words; an empty end is open."""
    if low and high:
        return f"between {low} and {high}"
    if low:
        return f"above {low}"
    return f"below {high}" if high else ""


def assess(
    claim: Inequality,
    fits: dict[str, Posterior],
    path: Mixture,
    *,
    prob: float,
    worst_strength: float,
    seed: int,
    rejected: tuple[str, ...] = (),
) -> Claim:
    def chance(log_alpha: Array | float) -> Array:
        return claim.under_each(_on_path(claim, path, log_alpha), seed)

    grid = _search_grid(claim, np.log(path.scale))
    on_grid = chance(grid)
    tolerance = 1e-9 if claim.is_exact else _ROUGH
    tipping, holds_near_zero = crossings(
        lambda at: float(chance(at)[0]) - prob, grid, on_grid - prob, claim.noise(prob), tolerance
    )
    plug_in_alphas = np.exp(_plug_in_crossings(claim, path, grid))
    if claim.is_exact:  # cheap enough for a finer curve
        shown = _widened(np.log(path.scale), tipping)
        is_searched = np.isin(shown, grid).all()
        on_grid = on_grid[np.searchsorted(grid, shown)] if is_searched else chance(shown)
        grid = shown
    probabilities = {name: claim.probability(fit.solution, seed) for name, fit in fits.items()}
    pooled = [fit.solution for fit in fits.values() if fit.solution.pools]
    strengths, holds_unpooled = (
        _along_pooling(claim, pooled[0], prob, seed) if pooled else ([], None)
    )
    return Claim(
        text=claim.text,
        prob=prob,
        probabilities={name: round(value, 14) for name, value in probabilities.items()},
        tipping_alphas=tuple(np.exp(tipping).tolist()),
        holds_near_zero=holds_near_zero,
        curve=pd.DataFrame({"alpha": np.exp(grid), "probability": on_grid}),
        worst_case=claim.worst_case(worst_strength),
        varied="α" if path.relative is None else "strength",
        unit=1 if path.relative is None else path.d,
        is_exact=claim.is_exact,
        tipping_strengths=tuple(np.exp(strengths).tolist()),
        holds_unpooled=holds_unpooled,
        choices=tuple(along_choices(claim, fits, prob, seed)),
        shared_priors=tuple(
            name
            for name, fit in fits.items()
            if np.isin(claim.quantity.rows, fit.prior.sharing_rows(fit.counts)).sum() > 1
        ),
        rejected=rejected,
        threshold=claim.threshold,
        plug_in_alphas=tuple(plug_in_alphas.tolist()),
        n_draws=None if claim.is_exact else claim.n_draws,
    )


def _on_path(claim: Inequality, path: Mixture, log_alpha: Array | float) -> Mixture:
    priors = Mixture.along(path.d, np.exp(np.atleast_1d(log_alpha)), path.relative)
    return possible_only(priors, claim.quantity.counts, claim.quantity.rows)


def _plug_in_crossings(claim: Inequality, path: Mixture, grid: Array) -> list[float]:
    """Logs of the α at which the quantity of the smoothed estimates crosses the threshold."""
    if not claim.subject or isinstance(claim.quantity, Share) or claim.quantity.is_read_by_mean:
        return []

    def excess(log_alpha: Array | float) -> Array:
        return claim.quantity.plug_in(_on_path(claim, path, log_alpha)) - claim.threshold

    return crossings(lambda at: excess(at).item(), grid, excess(grid), _ROUNDING, 1e-11)[0]


def _along_pooling(
    claim: Inequality, solution: Solution, prob: float, seed: int
) -> tuple[list[float], bool]:
    """Logs of the tipping strengths, from next to no pooling to next to complete pooling."""

    def margin(log_strength: float) -> float:
        return claim.at_strength(solution, np.exp(log_strength), seed) - prob

    grid = np.arange(-3.0, 2 * np.log(solution.counts.totals.max()) + 8, 1.5)
    on_grid = np.array([margin(at) for at in grid])
    return crossings(margin, grid, on_grid, claim.noise(prob), _ROUGH)


def _search_grid(claim: Inequality, path: Array) -> Array:
    """log α. A gap of g counts is lost in the prior's own spread near α = g², so it passes N²."""
    counts = claim.quantity.counts
    lowest, highest = np.log(1e-8 / counts.d), 2 * np.log(counts.totals.max() + 1.0) + 10
    if not claim.is_exact:
        return np.arange(lowest, highest, 1.0)
    even = np.arange(lowest, max(highest, 30), _SEARCH_STEP)
    is_off_path = np.abs(even[:, None] - path).min(axis=1) > _SEARCH_STEP / 2
    return np.union1d(even[is_off_path], path)


def _widened(log_alphas: Array, tipping: list[float]) -> Array:
    """As many points, stretched to show every tipping point."""
    if all(log_alphas[0] + 1 < point < log_alphas[-1] - 1 for point in tipping):
        return log_alphas
    low, high = min(log_alphas[0], tipping[0] - 2), max(log_alphas[-1], tipping[-1] + 2)
    return np.linspace(low, high, len(log_alphas))
