"""`risk` and `coverage`: how add-α and its intervals behave over repeated samples."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from bayes_smooth.analysis.fit import Posterior, fit
from bayes_smooth.analysis.result import Result
from bayes_smooth.data.cells import kinds_in_group
from bayes_smooth.data.containers import CountsLike
from bayes_smooth.data.vectors import Vector, VectorLike
from bayes_smooth.exact import risk as formulas
from bayes_smooth.families import PriorLike, solve
from bayes_smooth.numerics.arrays import spread
from bayes_smooth.priors import hierarchical
from bayes_smooth.support.errors import InputError, require_probability, require_whole
from bayes_smooth.support.words import level_percent, number


@dataclass(frozen=True, eq=False, repr=False)
class Risk(Result):
    """The squared error, summed over categories, of add-α and of the raw estimate."""

    error: formulas.SquaredError
    n: int
    truth: str

    @property
    def crossing(self) -> float:
        """The N above which the raw estimate is the better; infinite if there is none."""
        return self.error.crossing

    @property
    def verdict(self) -> str:
        return "smoothing helps" if self.n < self.crossing else "smoothing hurts"

    def at(self, sizes: ArrayLike) -> pd.DataFrame:
        """The errors at other sample sizes.

        Parameters
        ----------
        sizes
            One N or several.

        Returns
        -------
        pandas.DataFrame

        Examples
        --------
        >>> bs.risk([10, 2], truth=[0.5, 0.5]).at(8)
           n  squared_bias  variance   mse  raw_mse
        0  8           0.0      0.04  0.04   0.0625
        """
        n = np.atleast_1d(sizes).astype(float)
        names = ["squared_bias", "variance", "mse", "raw_mse"]
        errors = {name: getattr(self.error, name)(n) for name in names}
        return pd.DataFrame({"n": n.astype(int)} | errors)

    def to_frame(self) -> pd.DataFrame:
        return self.at(np.unique(np.append(np.geomspace(1, 100 * self.n, 60).round(), self.n)))

    @property
    def summary(self) -> str:
        now = self.at(self.n).iloc[0]
        text = (
            f"At {self.truth} and N = {self.n:,}, smoothing has a mean squared error of "
            f"{number(now['mse'])} against the raw estimate's {number(now['raw_mse'])}. "
        )
        if self.crossing == np.inf:
            return text + "It is the better at every N."
        if self.crossing < 1:
            return text + "The raw estimate is the better at every N."
        return text + f"The raw estimate is the better once N exceeds {number(self.crossing)}."

    def _facts(self) -> dict[str, Any]:
        return self._named("verdict", "n", "crossing", "truth")


def risk(
    counts: CountsLike, prior: PriorLike = "laplace", *, truth: VectorLike | None = None
) -> Risk:
    """Exact bias, variance and mean squared error, at the size of the median group.

    Parameters
    ----------
    counts, prior
        As in `fit`. A learned prior is held at its fitted value.
    truth
        The true probabilities; by default they are the estimate with α learned.

    Returns
    -------
    Risk

    Examples
    --------
    >>> result = bs.risk([10, 2], "plus-four", truth=[0.95, 0.05])
    >>> result.verdict, round(result.crossing, 2)
    ('smoothing hurts', 0.27)
    """
    return risk_of_fit(fit(counts, prior), truth)


def risk_of_fit(posterior: Posterior, truth: VectorLike | None) -> Risk:
    counts = posterior.counts
    if posterior.prior.is_raw:
        raise InputError("α = 0 is the raw estimate itself; give a positive α to compare with it")
    if not posterior.solution.has_strength:
        raise InputError(f"{posterior.prior.name} has no fixed pseudocounts, so no exact risk")
    row = spread(counts.totals, 3)[min(1, counts.n_groups - 1)]
    prior = posterior.solution.typical.of_group(row)
    if truth is None:
        kinds, size = kinds_in_group(counts, row, [prior.column_key])
        p, columns = solve(counts, hierarchical()).means(kinds), kinds.column
    else:
        p = Vector.of(truth, "the truth").aligned(counts, "the truth")
        if not (np.isfinite(p).all() and p.min() >= 0 and p.sum() > 0):
            raise InputError("the truth must be probabilities: finite, not negative, not all zero")
        p, columns, size = p / p.sum(), np.arange(counts.d), np.ones(counts.d)
    base = prior.alpha(columns)[0] / prior.strength[0]
    error = formulas.SquaredError(
        spread=float(size @ (p * (1 - p))),
        distance=float(size @ (base - p) ** 2),
        strength=posterior.solution.strength_in(row),
    )
    source = "the fitted truth" if truth is None else "the given truth"
    return Risk(error, max(int(counts.totals[row]), 1), source)


@dataclass(frozen=True, eq=False, repr=False)
class Coverage(Result):
    """Five intervals for a proportion; `curves` has their exact coverage at each true value."""

    successes: int
    n: int
    prob: float
    curves: pd.DataFrame

    @property
    def wilson_alpha(self) -> float:
        """The α whose estimate is the centre of Wilson's interval."""
        return formulas.wilson_alpha(self.prob)

    def to_frame(self) -> pd.DataFrame:
        observed = np.array([self.successes])
        bounds = [
            formulas.proportion_interval(m, observed, self.n, self.prob)[:, 0] for m in self.curves
        ]
        table = pd.DataFrame(
            bounds, pd.Index(self.curves.columns, name="interval"), ["lower", "upper"]
        )
        return table.assign(mean_coverage=self.curves.mean(), least_coverage=self.curves.min())

    @property
    def summary(self) -> str:
        means = self.curves.mean()
        return (
            f"With {self.n:,} trials, the {level_percent(self.prob)} Wald interval holds the truth "
            f"{100 * means['wald']:.1f}% of the time on average, Wilson's "
            f"{100 * means['wilson']:.1f}% and "
            f"Jeffreys' {100 * means['jeffreys']:.1f}%. α = {number(self.wilson_alpha)} gives the "
            "centre of Wilson's."
        )

    def _facts(self) -> dict[str, Any]:
        return self._named("successes", "n", "prob", "wilson_alpha")


def coverage(successes: int, n: int, prob: float = 0.95) -> Coverage:
    """Wald, Wilson, plus-four, Jeffreys and Laplace intervals, and their exact coverage.

    Parameters
    ----------
    successes, n
        The numbers of successes and of trials.
    prob
        The coverage that each interval claims.

    Returns
    -------
    Coverage

    Examples
    --------
    >>> bs.coverage(3, 20).to_frame().loc["wilson", ["lower", "upper"]].round(3).tolist()
    [0.052, 0.36]
    """
    n, prob = require_whole(n, "the number of trials", 1), require_probability(prob, "prob")
    successes = require_whole(successes, "the number of successes", 0, n)
    truth = pd.Index((np.arange(500) + 0.5) / 500, name="truth")
    curves = {m: formulas.coverage(m, n, truth.to_numpy(), prob) for m in formulas.INTERVALS}
    return Coverage(successes, n, prob, pd.DataFrame(curves, truth))
