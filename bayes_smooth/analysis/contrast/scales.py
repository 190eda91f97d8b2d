"""The posterior of the gap between two sides, for many categories at once."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.special import digamma, ndtri

from bayes_smooth.analysis.contrast.sides import Side
from bayes_smooth.numerics import roots
from bayes_smooth.numerics.arrays import Array
from bayes_smooth.numerics.beta_pairs import sum_cdf
from bayes_smooth.numerics.beta_terms import IDENTITY, LOG, LOGIT, BetaTerm
from bayes_smooth.numerics.special import inverse_trigamma, trigamma
from bayes_smooth.numerics.sums import sum_of_others, total_sd

CLR = "clr"
SCALES = {
    "difference": "difference",
    "log-ratio": "log ratio",
    "log-odds-ratio": "log odds ratio",
    CLR: "difference in centred log ratio",
}
_LINKS = {"difference": IDENTITY, "log-ratio": LOG, "log-odds-ratio": LOGIT}
_QUANTILE_TOLERANCE = 1e-3  # in z, before one more step of the secant method
_ERROR, _ERROR_WITH_REPLICATES = 2e-5, 5e-3  # in sds
_LEAST_VARIANCE = 1e-30


@dataclass(frozen=True, eq=False)
class Pseudocounts:
    """With probability `weight[k]`, each kind of category has `alpha[k]`, and its rest `others[k]`.

    Those two have one entry for each side. `is_sampled` marks draws, in which the categories of
    one kind would differ.
    """

    alpha: Array
    others: Array
    weight: Array
    is_sampled: bool = False

    def betas(self, sides: tuple[Side, Side]) -> Iterator[tuple[Array, Array]]:
        """The pseudocounts of the rest lose weight as its counts do, or they would swamp them."""
        for side, alpha, others in zip(sides, self.alpha, self.others, strict=True):
            weighted = np.maximum(others * side.weight, np.minimum(alpha, others))
            yield side.count + alpha, (side.total - side.count) + weighted


@dataclass(frozen=True, eq=False)
class Gap:
    """The sum of two independent terms, which run over priors and, within each, over the kinds.

    Where `is_single`, the sum is as good as the one term `single`, which needs no quadrature. On
    the scale of differences that term is the log ratio, and tells only the sign.
    """

    first: BetaTerm
    second: BetaTerm
    single: BetaTerm
    is_single: Array
    weight: Array

    @classmethod
    def of(cls, scale: str, sides: tuple[Side, Side], prior: Pseudocounts, size: Array) -> Self:
        """`size` has the number of categories of each kind."""
        (a, b), (other_a, other_b) = prior.betas(sides)
        if scale == CLR:
            own, rest = _centred(a, other_a, np.log(sides[1].total / sides[0].total), size, prior)
            return cls(own, rest, *_absorbed(own, rest), prior.weight)
        link = _LINKS[scale]
        first = BetaTerm(a.ravel(), b.ravel(), link)
        second = BetaTerm(other_a.ravel(), other_b.ravel(), link)
        single, error = _ratio_of_gammas(first, second)
        is_effective = (sides[0].weight < 1).any()
        is_single = error < (_ERROR_WITH_REPLICATES if is_effective else _ERROR)
        return cls(first, -second, single, is_single, prior.weight)

    def _by_prior(self, values: Array) -> Array:
        return values.reshape(len(self.weight), -1)

    def moments(self) -> tuple[Array, Array]:
        (mean, sd), (other_mean, other_sd) = self.first.moments(), self.second.moments()
        means, sds = self._by_prior(mean + other_mean), self._by_prior(np.hypot(sd, other_sd))
        return self.weight @ means, total_sd(self.weight, means, sds)

    @property
    def centre(self) -> Array:
        """For `clr`, the mean of what is taken off each kind's own term."""
        return np.asarray(-self.weight @ self._by_prior(self.second.moments()[0]))

    @property
    def own_share_of_sd(self) -> Array:
        return np.asarray(self.weight @ self._by_prior(self.first.moments()[1]) / self.moments()[1])

    def cdf(self, at: Array, kinds: Array) -> Array:
        entries = self._by_prior(np.arange(len(self.first)))[:, kinds].ravel()
        at, below = np.tile(at, len(self.weight)), np.empty(len(entries))
        is_quick = self.is_single[entries] & (self.first.link is not IDENTITY or not at.any())
        quick, slow = entries[is_quick], entries[~is_quick]
        below[is_quick] = self.single[quick].cdf(at[is_quick])
        below[~is_quick] = sum_cdf(self.first[slow], self.second[slow], at[~is_quick])
        return np.asarray(self.weight @ self._by_prior(below))

    def chance_above_zero(self, kinds: Array) -> Array:
        return np.asarray(np.clip(1 - self.cdf(np.zeros(len(kinds)), kinds), 0, 1))

    def quantile(self, p: float) -> Array:
        mean, sd = self.moments()
        return roots.quantiles(
            self.cdf,
            np.full(len(mean), p),
            mean + ndtri(p) * sd,
            sd,
            bounds=(-1.0, 1.0) if self.first.link is IDENTITY else (-np.inf, np.inf),
            tolerance=_QUANTILE_TOLERANCE,
        )


def _log_odds_with(mean: Array, above: Array, below: Array, factor: Any = 1.0) -> BetaTerm:
    """factor × log(G / H) + shift, for gamma variables whose logs add these two variances."""
    a, b = (inverse_trigamma(np.maximum(v / factor**2, _LEAST_VARIANCE)) for v in (above, below))
    return BetaTerm(a, b, LOGIT, factor, mean - factor * (digamma(a) - digamma(b)))


def _ratio_of_gammas(first: BetaTerm, second: BetaTerm) -> tuple[BetaTerm, Array]:
    """A rare category's θ is nearly a gamma variable. The error, in sds, is about √a / b."""
    link = LOG if first.link is IDENTITY else first.link
    (mean, sd), (other_mean, other_sd) = (link.moments(term.a, term.b) for term in (first, second))
    error = sum(np.sqrt(term.a + 1) / term.b for term in (first, second))
    return _log_odds_with(mean - other_mean, sd**2, other_sd**2), np.asarray(error)


def _absorbed(own: BetaTerm, rest: BetaTerm) -> tuple[BetaTerm, Array]:
    """Among many categories the rest barely varies, and only widens the category's own term."""
    (mean, sd), (rest_mean, rest_sd) = own.moments(), rest.moments()
    above, below = (own.factor**2 * trigamma(shape) + rest_sd**2 / 2 for shape in (own.a, own.b))
    return _log_odds_with(mean + rest_mean, above, below, own.factor), rest_sd < sd / 10


def _centred(
    a: Array, other_a: Array, shift: Array, size: Array, prior: Pseudocounts
) -> tuple[BetaTerm, BetaTerm]:
    """A category's own log ratio D, times 1 - 1/d, and minus the other categories' Σ D / d.

    Each D is the log odds of a Beta. A sum of m like logs of gamma variables is close to m times
    one such log, so the second term is given that form, with its exact mean and variance.
    """
    d = size.sum()

    def of_others(values: Array) -> Array:
        if prior.is_sampled:
            values = np.broadcast_to(prior.weight @ values, values.shape)
        same_kind: Array = (size - 1) * values
        return same_kind if len(size) == 1 else same_kind + sum_of_others(size * values)

    above, below = trigamma(a), trigamma(other_a)
    n_alike = of_others(above + below) ** 2 / of_others((above + below) ** 2)
    mean = of_others(digamma(a) - digamma(other_a) + shift) / d
    of_first, of_second = (of_others(each).ravel() / d**2 for each in (above, below))
    rest = _log_odds_with(mean.ravel(), of_first, of_second, n_alike.ravel() / d)
    own_shift = np.broadcast_to((1 - 1 / d) * shift, a.shape).ravel()
    return BetaTerm(a.ravel(), other_a.ravel(), LOGIT, 1 - 1 / d, own_shift), -rest
