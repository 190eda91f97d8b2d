"""A Dirichlet prior from what an expert can say."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from typing import Any, Self

import numpy as np
import pandas as pd
import scipy
from scipy.special import betainc, ndtri

from bayes_smooth.data.counts import Counts, positions
from bayes_smooth.numerics.arrays import Array
from bayes_smooth.priors.prior import FixedPrior
from bayes_smooth.support.errors import InputError, require_number, require_probability
from bayes_smooth.support.words import listed, number, percent

_WELL_MET = 0.01  # in probability, and a quarter of a tail if that is less
_LOG_ALPHA_LIMITS = -7.0, 21.0

type Statement = tuple[str | None, float, float]
"""A category (None for the first), and a probability that its rate is under the last number."""


@dataclass(frozen=True)
class Elicited(FixedPrior):
    """`alphas` has one pseudocount for each category that is stated, and then one for the rest.

    The last is 0 if the stated categories are all there are.
    """

    kind = "elicited"

    statements: tuple[Statement, ...] = field(repr=False)
    alphas: tuple[float, ...]

    @property
    def _labels(self) -> list[str | None]:
        return _labels(self.statements)

    def _columns(self, counts: Counts) -> Array:
        if self._labels != [None]:
            return positions(counts.named, self._labels, "the counts lack the elicited category")
        if counts.d != 2 or not counts.is_ordered:
            raise InputError("say which category the elicited prior is about, with category=")
        return np.zeros(1, dtype=np.int64)

    def pseudocounts(self, counts: Counts) -> Array:
        """Categories of which nothing was said share the rest equally."""
        counts.require_listable(counts.d)
        columns, (*stated, rest) = self._columns(counts), self.alphas
        if counts.impossible is not None and (
            len(counts.patterns[0]) > 1 or counts.impossible[0, columns].any()
        ):
            raise InputError(
                "an elicited prior needs the same impossible cells in every group, and none "
                "among the categories that it is about"
            )
        n_others = int(counts.possible[0].sum()) - len(columns)
        if bool(n_others) != bool(rest):
            fault = "leave nothing for the other categories" if n_others else "do not add up to 1"
            raise InputError(f"the elicited rates {fault}; complete says whether they are all")
        alpha = np.full(counts.d, rest / max(n_others, 1))
        alpha[columns] = stated
        return alpha

    def is_informative(self, counts: Counts) -> bool:
        return True

    def describe(self, counts: Counts) -> str:
        return f"elicited, with strength {number(sum(self.alphas))}"

    def to_frame(self) -> pd.DataFrame:
        """Each statement beside the probability that the prior gives it."""
        table = pd.DataFrame(self.statements, columns=["category", "stated", "under"])
        reached = _chances(np.array(self.alphas), self.statements)
        slack = np.minimum(_WELL_MET, np.minimum(table["stated"], 1 - table["stated"]) / 4)
        table = table.assign(reached=reached, is_met=np.abs(reached - table["stated"]) <= slack)
        table["category"] = table["category"].fillna("(the first)")
        return table[["category", "under", "stated", "reached", "is_met"]]

    @property
    def remark(self) -> str:
        table = self.to_frame()
        worst = (table["reached"] - table["stated"]).abs().max()
        if table["is_met"].all():
            closely = "exactly" if worst < 1e-6 else f"to within {number(worst, 1)} in probability"
            return f"It meets every elicited statement {closely}."
        misses = [
            f"{row.category} under {number(row.under)} has {percent(row.reached)}, not "
            f"{percent(row.stated)}"
            for row in table[~table["is_met"]].itertuples()
        ]
        return f"It is a compromise, in which {listed(misses, 3)}.{self._conflict}"

    @property
    def _conflict(self) -> str:
        """A Dirichlet has one strength, so it cannot be sure of one rate and unsure of another."""
        strengths = {
            label: _fitted([each for each in self.statements if each[0] == label], False).sum()
            for label in self._labels
        }
        vaguest, surest = (
            min(strengths, key=strengths.__getitem__),
            max(strengths, key=strengths.__getitem__),
        )
        if strengths[surest] < 2 * strengths[vaguest]:
            return ""
        return (
            f" What was said of {surest} is worth {number(strengths[surest], 2)} observations, and "
            f"of {vaguest} only {number(strengths[vaguest], 2)}; one Dirichlet cannot be both."
        )

    @classmethod
    def from_settings(cls, settings: Mapping[str, Any]) -> Self:
        statements = tuple((label, chance, rate) for label, chance, rate in settings["statements"])
        return cls(settings["name"], statements, tuple(settings["alphas"]))


def elicited(
    quantiles: Mapping[float, float] | None = None,
    *,
    guess: float | None = None,
    under: float | None = None,
    over: float | None = None,
    ranges: Mapping[Hashable, Sequence[float]] | None = None,
    sure: float = 0.95,
    category: Hashable | None = None,
    complete: bool | None = None,
    name: str | None = None,
) -> Elicited:
    """The Dirichlet prior that comes closest to some statements about rates.

    Its `to_frame()` says how closely it meets each.

    Parameters
    ----------
    quantiles
        From a probability to the rate that `category` is that sure to be under; two or more.
    guess, under, over
        A best guess of that rate, taken as its median, and a bound on one side or both.
    ranges
        From each of several categories to the least and the greatest of its rate.
    sure
        The probability of each bound, and of each range.
    category
        By default the first of two. Categories of which nothing is said share the rest equally.
    complete
        Whether `ranges` covers every category; by default, if their middles add up to 0.9 or more.
    name
        What results call the prior.

    Returns
    -------
    Elicited

    Examples
    --------
    >>> [round(alpha, 2) for alpha in bs.priors.elicited({0.5: 0.3, 0.9: 0.5}).alphas]
    [3.26, 7.19]
    >>> bs.priors.elicited(guess=0.2, under=0.4).remark
    'It meets every elicited statement exactly.'
    """
    sure = require_number(sure, "sure", 0.51, 1 - 1e-5)
    for given, what in ((quantiles, "quantiles"), (ranges, "ranges")):
        if given is not None and not isinstance(given, Mapping):
            raise InputError(f"{what} must be a mapping, not {given!r}")
    label = None if category is None else str(category)
    said: list[tuple[str | None, Any, Any]] = [
        (label, chance, rate) for chance, rate in (quantiles or {}).items()
    ]
    for chance, rate in ((0.5, guess), (sure, under), (1 - sure, over)):
        if rate is not None:
            said.append((label, chance, rate))
    if ranges and said and label is None:
        raise InputError("beside ranges, say which category the other statements are about")
    for own, bounds in (ranges or {}).items():
        if np.shape(bounds) != (2,):
            raise InputError(f"the range of {own} must be its least and its greatest rate")
        said += [(str(own), (1 - sure) / 2, bounds[0]), (str(own), (1 + sure) / 2, bounds[1])]
    statements = tuple(
        (
            own,
            require_probability(chance, "a probability"),
            require_number(rate, "a rate", 1e-12, 1 - 1e-12),
        )
        for own, chance, rate in said
    )
    middles = _require_coherent(statements)
    if complete is None:
        complete = len(middles) > 1 and sum(middles) >= 0.9
    if complete and len(middles) < 2:
        raise InputError("one category cannot be all there are")
    return Elicited(name or "elicited", statements, tuple(_fitted(statements, complete).tolist()))


def _labels(statements: Sequence[Statement]) -> list[str | None]:
    return list(dict.fromkeys(label for label, _, _ in statements))


def _require_coherent(statements: Sequence[Statement]) -> list[float]:
    """Refuse what no distribution could meet. Returns a middling rate for each category."""
    labels = _labels(statements)
    by_label = [sorted(each[1:] for each in statements if each[0] == label) for label in labels]
    if not statements or min(map(len, by_label)) < 2:
        raise InputError("give two quantiles, a guess and a bound, or ranges")
    for label, own in zip(labels, by_label, strict=True):
        for first, second in combinations(own, 2):
            if first[0] == second[0] or first[1] >= second[1]:
                both = (
                    f"{percent(chance)} sure of under {number(rate)}"
                    for chance, rate in (first, second)
                )
                raise InputError(f"for {label or 'the rate'}, {listed(both)} contradict each other")
    # With the chances of failing added up to under 1, all of these would sometimes hold at once.
    floors = {label: own[0] for label, own in zip(labels, by_label, strict=True)}
    chance_of_failing, least = np.sum(list(floors.values()), axis=0)
    if len(floors) > 1 and least >= 1 > chance_of_failing:
        bounds = (f"{label} over {number(rate)}" for label, (_, rate) in floors.items())
        raise InputError(f"{listed(bounds)} contradict each other, as they add up to over 1")
    return [float(np.mean([rate for _, rate in own])) for own in by_label]


def _chances(alphas: Array, statements: Sequence[Statement]) -> Array:
    labels = _labels(statements)
    own = alphas[[labels.index(label) for label, _, _ in statements]]
    return np.asarray(betainc(own, alphas.sum() - own, [rate for _, _, rate in statements]))


def _fitted(statements: Sequence[Statement], is_complete: bool) -> Array:
    """Least squares in normal scores, from the best of a few strengths."""
    middles, wanted = _require_coherent(statements), ndtri([chance for _, chance, _ in statements])
    shares = np.array(middles if is_complete else [*middles, max(1 - sum(middles), 1e-3)])

    def with_rest(log_alphas: Array) -> Array:
        return np.append(np.exp(log_alphas), [0.0] if is_complete else [])

    def misses(log_alphas: Array) -> Array:
        chances = np.clip(_chances(with_rest(log_alphas), statements), 1e-300, 1 - 1e-16)
        return np.asarray(ndtri(chances) - wanted)

    starts = np.clip(np.log(shares) + np.arange(0.0, 26)[:, None], *_LOG_ALPHA_LIMITS)
    start = min(starts, key=lambda each: np.sum(misses(each) ** 2))
    tight = dict.fromkeys(["xtol", "ftol", "gtol"], 1e-14)
    return with_rest(
        scipy.optimize.least_squares(misses, start, bounds=_LOG_ALPHA_LIMITS, **tight).x
    )
