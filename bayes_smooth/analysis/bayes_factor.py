"""`bayes_factor`: the evidence against a null, and the α at which it changes side."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from bayes_smooth import priors as prior_types
from bayes_smooth.analysis.compare import usual_priors
from bayes_smooth.analysis.result import Result
from bayes_smooth.analysis.sensitivity.tipping import stretches
from bayes_smooth.data.containers import CountsLike, as_counts
from bayes_smooth.data.counts import Counts
from bayes_smooth.data.replicates import require_plain_sums
from bayes_smooth.data.vectors import Vector, VectorLike
from bayes_smooth.exact.curves import Evidence
from bayes_smooth.families import PriorsLike, as_priors, solve, with_zeros_of
from bayes_smooth.numerics.arrays import Array
from bayes_smooth.numerics.roots import crossings
from bayes_smooth.priors import Prior
from bayes_smooth.support.errors import InputError
from bayes_smooth.support.words import counted, listed, number

NULLS = {
    "uniform": "all categories being equally likely",
    "rates": "the given rates",
    "same": "all groups being the same",
}
_PATH_POINTS = 200
_NO_EVIDENCE = 1e-9  # nats, to which rounding is added


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class BayesFactors(Result):
    """`log_bayes_factor` is above 0 where the evidence is against the null.

    `null` is "uniform", "rates" or "same". `curve` is the path in α, `tipping_alphas` are where it
    changes side, and `rejects_near_zero` gives the side below the first. `unit` turns an α into
    what was `varied`: 1 for α itself, d for the strength of a base.
    """

    counts: Counts
    priors: dict[str, Prior]
    null: str
    table: pd.DataFrame
    curve: pd.DataFrame
    tipping_alphas: tuple[float, ...]
    rejects_near_zero: bool
    varied: str
    unit: int

    def to_frame(self) -> pd.DataFrame:
        return self.table.copy()

    @property
    def verdict(self) -> str:
        """ "sensitive" if the priors take different sides, and else "robust"."""
        return "sensitive" if {"null", "alternative"} <= set(self.table["favours"]) else "robust"

    @property
    def summary(self) -> str:
        each = [
            f"{_odds(row.log_bayes_factor, row.favours)} under {row.prior}"
            for row in self.table.itertuples()
        ]
        size = f"d = {self.counts.d:,}"
        if self.counts.impossible is not None:
            size += f", less {counted(int(self.counts.impossible.sum()), 'impossible cell')}"
        text = f"On {NULLS[self.null]} ({size}), the Bayes factor is {listed(each)}."
        if self.verdict == "sensitive":
            text += " The prior decides which side it takes."
        tipping = [alpha * self.unit for alpha in self.tipping_alphas]
        extent = stretches(self.varied, tipping, self.rejects_near_zero)
        if self.rejects_near_zero:  # a prior that is vague enough always favours the null
            lowest = self.unit * _lowest_alpha(self.counts)
            extent += f" (searched from {number(lowest, 1)})"
        if not tipping and not self.rejects_near_zero:
            return f"{text} No {self.varied} turns it against the null."
        return f"{text} It is against the null for {extent}."

    def _facts(self) -> dict[str, Any]:
        return self._named("verdict", "null", "tipping_alphas", "curve") | {"d": self.counts.d}


def _odds(log_factor: float, favours: str) -> str:
    size = abs(log_factor)
    factor = number(np.exp(size)) if size < 27 else f"10^{number(size / np.log(10))}"
    return {"null": f"{factor} in favour", "alternative": f"{factor} against"}.get(favours, "1")


def bayes_factor(
    counts: CountsLike,
    null: str | VectorLike = "uniform",
    priors: PriorsLike | None = None,
    *,
    base: VectorLike | None = None,
    seed: int = 0,
) -> BayesFactors:
    """The evidence against a null under each prior, and along a path of α.

    Parameters
    ----------
    counts
        Anything that `as_counts` takes.
    null
        "uniform"; the rates that every group has under the null, in any unit; or "same", for all
        groups sharing one distribution, which has the same prior as each would have alone.
    priors
        Those of the alternative. By default Laplace, Jeffreys and hierarchical α.
    base
        Expected rates. The path then varies their strength, not a symmetric α.
    seed
        Matters only where a posterior is approximate.

    Returns
    -------
    BayesFactors

    Examples
    --------
    >>> result = bs.bayes_factor([[50, 21], [48, 41]], null="same", priors="laplace")
    >>> result.to_frame().round(3)
         prior  log_bayes_factor  bayes_factor      favours
    0  laplace             0.596         1.815  alternative
    """
    counts = with_zeros_of(as_counts(counts), priors)
    counts = with_zeros_of(counts, prior_types.hierarchical(base=base))
    named = as_priors(usual_priors(counts, with_learned_bases=False) if priors is None else priors)
    hypothesis = _Null.of(counts, null)
    logs = np.array([hypothesis.log_factor(prior, seed) for prior in named.values()])
    noise = _NO_EVIDENCE + 1e-14 * counts.total
    favours = np.select([logs > noise, logs < -noise], ["alternative", "null"], "neither")
    with np.errstate(over="ignore"):
        columns = {"log_bayes_factor": logs, "bayes_factor": np.exp(logs), "favours": favours}
    relative = prior_types.hierarchical(base=base).relative_alpha(counts)
    path = hypothesis.path(relative)
    grid = np.arange(np.log(_lowest_alpha(counts)), 2 * np.log(counts.total + 1.0) + 10, 0.2)
    on_grid = path(grid)
    tipping, starts_above = crossings(lambda at: path(at).item(), grid, on_grid, noise, 1e-12)
    shown = _shown_range(counts, tipping)
    return BayesFactors(
        counts=counts,
        priors=named,
        null=hypothesis.kind,
        table=pd.DataFrame({"prior": list(named), **columns}),
        curve=pd.DataFrame({"alpha": np.exp(shown), "log_bayes_factor": path(shown)}),
        tipping_alphas=tuple(np.exp(tipping).tolist()),
        rejects_near_zero=starts_above and bool((on_grid > noise).any()),
        varied="α" if relative is None else "strength",
        unit=1 if relative is None else counts.d,
    )


def _lowest_alpha(counts: Counts) -> float:
    return 1e-8 / counts.d


def _shown_range(counts: Counts, tipping: list[float]) -> Array:
    """log α, from well below Perks' to well past the counts, and around every tipping point."""
    ends = [np.log(0.1 / counts.d), np.log(100 * max(counts.total / counts.d, 1))]
    ends += [at + margin for at in tipping for margin in (-2, 2)]
    return np.linspace(min(ends), max(ends), _PATH_POINTS)


@dataclass(frozen=True, eq=False)
class _Null:
    """`log_probability` is that of the observations under fixed rates; None for "same"."""

    counts: Counts
    kind: str
    log_probability: float | None

    @classmethod
    def of(cls, counts: Counts, null: str | VectorLike) -> "_Null":
        if not isinstance(null, str):
            rates = Vector.positive(null, "the null").aligned(counts, "the null")
            return cls(counts, "rates", _log_probability(counts, rates))
        if null == "uniform" and counts.impossible is not None:
            return cls(counts, null, _log_probability(counts, np.ones(counts.d)))
        if null == "uniform":
            return cls(counts, null, -counts.total * float(np.log(counts.d)))
        if null != "same":
            raise InputError(f"the null must be uniform, same or some rates, not {null!r}")
        if counts.n_groups < 2:
            raise InputError("the null that all groups are the same needs two or more groups")
        if counts.impossible is not None and len(counts.patterns[0]) > 1:
            raise InputError("groups with different impossible cells cannot be the same")
        require_plain_sums(counts, np.arange(counts.n_groups), None)
        return cls(counts, null, None)

    def log_factor(self, prior: Prior, seed: int) -> float:
        alternative = _log_evidence(self.counts, prior, seed)
        if self.log_probability is not None:
            return alternative - self.log_probability
        return alternative - _log_evidence(self.counts.merged(), prior.for_one_group(), seed)

    def path(self, relative: Array | None) -> Callable[[Array | float], Array]:
        """The log Bayes factor by log α. Gains keep their digits where it is close to 0."""
        alternative = Evidence.of(self.counts, relative)
        if self.log_probability is None:
            merged = Evidence.of(self.counts.merged(), relative)
            return lambda at: alternative.gain(np.exp(at)) - merged.gain(np.exp(at))
        limit = alternative.at_infinity - self.log_probability
        return lambda at: alternative.gain(np.exp(at)) + limit


def _log_probability(counts: Counts, rates: Array) -> float:
    """Of the observations, where each group has these rates among its possible cells."""
    mass = np.full(counts.n_groups, rates.sum())
    if counts.impossible is not None:
        mass = counts.possible_mass(rates)
    return float(counts.column_totals @ np.log(rates) - counts.totals @ np.log(mass))


def _log_evidence(counts: Counts, prior: Prior, seed: int) -> float:
    evidence = None if prior.is_raw else solve(counts, prior, seed).log_evidence
    if evidence is None:
        raise InputError(f"the prior {prior.name!r} is not proper, so it gives no Bayes factor")
    return evidence
