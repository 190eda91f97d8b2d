"""`operating_characteristics`: how often a claim would pass, at each true rate."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import scipy
from numpy.typing import ArrayLike
from scipy.special import logit

from bayes_smooth.analysis.outcomes import passing_outcomes
from bayes_smooth.analysis.result import Result
from bayes_smooth.data.containers import CountsLike, as_counts
from bayes_smooth.families import PriorLike, as_prior, with_zeros_of
from bayes_smooth.numerics.arrays import Array
from bayes_smooth.priors import Prior
from bayes_smooth.quantities.grammar import as_inequalities
from bayes_smooth.quantities.inequality import Inequality
from bayes_smooth.quantities.quantity import Quantity, ThetaDraws
from bayes_smooth.quantities.shares import Fraction
from bayes_smooth.support.errors import InputError, require_probability
from bayes_smooth.support.words import level_percent, number, percent

MAX_ARM = 2000
_GRID = np.arange(1, 20) / 20
_FINE_GRID = np.arange(1, 200) / 200
_RAREST = 0.01  # events that an arm expects
_HALVINGS = 50


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class OperatingCharacteristics(Result):
    """Rates are those of the first category, in each of the `arms`.

    The main table has, on a grid of true rates, whether the claim `is_true` and its `pass_rate`.
    `boundary` has the same where it is just false, which is where false positives are likeliest.
    `passes` says for every outcome, by each arm's count, whether the claim would pass.
    """

    claim: str
    prior: str
    prob: float
    arms: tuple[str, ...]
    passes: Array
    table: pd.DataFrame
    boundary: pd.DataFrame

    def to_frame(self) -> pd.DataFrame:
        return self.table.copy()

    def at(self, *rates: ArrayLike) -> Array:
        """The chance of passing, summed over every possible outcome.

        Parameters
        ----------
        rates
            The true rate of each arm, in the order of `arms`; arrays broadcast.

        Returns
        -------
        numpy.ndarray

        Examples
        --------
        >>> result = bs.operating_characteristics({"event": 0, "none": 30}, "event < 0.1", 1)
        >>> result.at([0.1, 0.01]).round(3)
        array([0.042, 0.74 ])
        """
        if len(rates) != len(self.arms):
            raise InputError(f"give a rate for each of the {len(self.arms)} arms")
        each = np.broadcast_arrays(*(np.asarray(rate, dtype=float) for rate in rates))
        if not all(((rate >= 0) & (rate <= 1)).all() for rate in each):
            raise InputError("rates lie between 0 and 1")
        return _pass_rate(self.passes, np.array([rate.ravel() for rate in each])).reshape(
            each[0].shape
        )

    @property
    def false_positive_rate(self) -> float:
        """The greatest chance of passing, over true rates at which the claim is false."""
        return float(self.boundary["pass_rate"].max()) if len(self.boundary) else 0.0

    @property
    def summary(self) -> str:
        text = f"Under {self.prior}, “{self.claim}” passes at {level_percent(self.prob)}"
        if not len(self.boundary):
            return f"{text} in {percent(self.passes.mean())} of the possible outcomes."
        worst = self.boundary.iloc[int(self.boundary["pass_rate"].argmax())]
        rates = " and ".join(f"{number(worst[f'rate: {arm}'])} for {arm}" for arm in self.arms)
        return (
            f"{text} up to {percent(self.false_positive_rate)} of the time when it is false, "
            f"which is at a true rate of {rates}."
        )

    def _facts(self) -> dict[str, Any]:
        return self._named("claim", "prior", "prob", "arms", "false_positive_rate", "boundary")


def operating_characteristics(
    counts: CountsLike, claim: str, prior: PriorLike = "jeffreys", prob: float = 0.95
) -> OperatingCharacteristics:
    """How often a claim would pass if the study were run again, at each true rate.

    Borrowing from history raises the chance of a false positive where the truth has drifted.

    Parameters
    ----------
    counts
        Of two categories. Only each group's total is used.
    claim
        About the rates of one or two groups, as in `sensitivity`.
    prior
        A fixed prior, a mixture, a historical prior, or one of those for each group.
    prob
        The posterior probability at which the claim passes.

    Returns
    -------
    OperatingCharacteristics

    Examples
    --------
    >>> trial = {"control": [7, 33], "drug": [0, 40]}
    >>> prior = bs.priors.by_group({"control": [15, 85]})
    >>> result = bs.operating_characteristics(trial, "control > drug", prior)
    >>> result.at([0.15, 0.05], [0.15, 0.05]).round(2)
    array([0.04, 0.4 ])
    """
    counts, prob = with_zeros_of(as_counts(counts), [prior]), require_probability(prob, "prob")
    (inequality,) = as_inequalities([claim], counts)
    return characteristics_of(inequality, as_prior(prior), prob)


def why_not(claim: Inequality, prior: Prior) -> str:
    """Why the outcomes cannot be summed over; empty if they can."""
    counts, rows = claim.quantity.counts, claim.quantity.rows
    if counts.d != 2 or len(rows) > 2 or not claim.is_exact or not _is_of_rates(claim.quantity):
        return "they need an exact claim about the rates of one or two arms, with two outcomes"
    if not prior.keeps_groups_apart or prior.is_raw:
        return "they need a proper prior under which the arms are independent"
    if counts.totals[rows].max() > MAX_ARM:
        return f"they are worked out for arms of up to {MAX_ARM:,}"
    return ""


def _is_of_rates(quantity: Quantity) -> bool:
    if quantity.parts:
        return all(map(_is_of_rates, quantity.parts))
    return isinstance(quantity, Fraction) or quantity.is_read_by_mean


def characteristics_of(claim: Inequality, prior: Prior, prob: float) -> OperatingCharacteristics:
    if reason := why_not(claim, prior):
        raise InputError(f"there are no operating characteristics here: {reason}")
    counts, rows = claim.quantity.counts, claim.quantity.rows
    arms = ("the group",) if counts.groups is None else tuple(counts.groups[rows].astype(str))
    rises = _directions(claim)
    passes = passing_outcomes(claim, prior, prob, rises)

    def table(rates: Array) -> pd.DataFrame:
        columns = {f"rate: {arm}": rate for arm, rate in zip(arms, rates, strict=True)}
        return pd.DataFrame(columns | {"pass_rate": _pass_rate(passes, rates)})

    grid = np.array([axis.ravel() for axis in np.meshgrid(*[_GRID] * len(rows), indexing="ij")])
    return OperatingCharacteristics(
        claim=claim.text,
        prior=prior.name,
        prob=prob,
        arms=arms,
        passes=passes,
        table=table(grid).assign(is_true=_margin(claim, grid) > 1e-9),
        boundary=table(_boundary(claim, rises)),
    )


def _margin(claim: Inequality, rates: Array) -> Array:
    """Positive where the claim is true of these rates, arm × point."""
    weights = np.stack([logit(rates.T), 0 * rates.T, np.full(rates.T.shape, -np.inf)], axis=-1)
    quantity = claim.quantity
    theta = ThetaDraws.of_weights(weights, quantity.rows, np.arange(2))
    return np.asarray(quantity.value(theta) - claim.threshold) * (1 if claim.above else -1)


def _directions(claim: Inequality) -> list[bool]:
    """For each arm, whether a higher rate favours the claim."""
    n_arms, directions = len(claim.quantity.rows), []
    for arm in range(n_arms):
        rates = np.full((n_arms, 2), 0.5)
        rates[arm] = 0.01, 0.99
        low, high = _margin(claim, rates)
        directions.append(bool(high > low))
    return directions


def _pass_rate(passes: Array, rates: Array) -> Array:
    chances = [
        scipy.stats.binom.pmf(np.arange(size), size - 1, rate[:, None])
        for size, rate in zip(passes.shape, rates, strict=True)
    ]
    by_first = chances[0] @ passes
    return np.asarray(by_first if len(chances) == 1 else (by_first * chances[1]).sum(axis=1))


def _boundary(claim: Inequality, rises: list[bool]) -> Array:
    """Rates at which the claim is just false, arm × point: the last arm's by bisection."""
    others = np.empty((0, 1))
    if len(rises) == 2:  # out to rates at which an event is all but unseen
        rarest = _RAREST / max(claim.quantity.counts.totals[claim.quantity.rows].max(), 100)
        tail = np.geomspace(rarest, 0.02, 60)
        others = np.unique(np.concatenate([tail, _FINE_GRID, 1 - tail]))[None]
    ends = np.full((2, others.shape[1]), [[1e-12], [1 - 1e-12]])
    false, true = ends if rises[-1] else ends[::-1]

    def is_true(last: Array) -> Array:
        return _margin(claim, np.vstack([others, last])) > 0

    is_crossed = is_true(true) & ~is_true(false)
    for _ in range(_HALVINGS):
        middle = (false + true) / 2
        false, true = np.where(is_true(middle), (false, middle), (middle, true))
    return np.vstack([others, false])[:, is_crossed]
