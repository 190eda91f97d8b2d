"""A weighted sum of quantities. It is exact for one term, and for two Betas."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bayes_smooth.exact.marginal import Marginal
from bayes_smooth.exact.mixture import Mixture
from bayes_smooth.exact.solution import Solution
from bayes_smooth.numerics import beta_pairs
from bayes_smooth.numerics.arrays import Array
from bayes_smooth.numerics.beta_terms import BetaTerm
from bayes_smooth.quantities.quantity import Moments, Quantity, ThetaDraws
from bayes_smooth.quantities.shares import ALMOST_NOTHING, OfOneBeta, Share

type Terms = tuple[tuple[float, Quantity], ...]


@dataclass(frozen=True)
class Sum(Quantity):
    """constant + Σ factor × quantity. With no terms it is a number."""

    terms: Terms
    constant: float = 0.0

    @cached_property
    def rows(self) -> Array:
        return np.unique(np.concatenate([term.rows for _, term in self.terms]))

    @cached_property
    def columns(self) -> Array | None:
        return _union(term.columns for _, term in self.terms)

    @cached_property
    def single_columns(self) -> Array | None:
        return _union(term.single_columns for _, term in self.terms)

    @property
    def parts(self) -> tuple[Quantity, ...]:
        return tuple(term for _, term in self.terms)

    @property
    def is_independent(self) -> bool:
        """Whether no two terms share a group."""
        return len(self.rows) == sum(len(term.rows) for _, term in self.terms)

    @property
    def bounds(self) -> tuple[float, float]:
        ends = [sorted(factor * edge for edge in term.bounds) for factor, term in self.terms]
        low, high = self.constant + np.reshape(ends, (-1, 2)).sum(axis=0)
        return low, high

    @property
    def no_effect(self) -> float | None:
        if len(self.terms) == 1:
            ((factor, term),) = self.terms
            if term.no_effect is not None:
                return self.constant + factor * term.no_effect
            # a - b, where they are the only two categories, is held as 2 a - 1.
            return 0.0 if isinstance(term, Share) and factor == -2 * self.constant else None
        factors = [factor for factor, _ in self.terms]
        return self.constant if min(factors) < 0 < max(factors) else None

    def _add(self, figure: Callable[[Quantity], Array]) -> Array:
        with np.errstate(invalid="ignore"):
            return np.asarray(self.constant + sum(k * figure(term) for k, term in self.terms))

    def value(self, theta: ThetaDraws) -> Array:
        return self._add(lambda term: term.value(theta))

    def plug_in(self, priors: Mixture) -> Array:
        return self._add(lambda term: term.plug_in(priors))

    def excess(self, theta: ThetaDraws, threshold: float) -> Array:
        """In logs where it can be, since both sides of a difference may underflow."""
        (factor, first), *others = self.terms
        if not others:
            own = first.excess(theta, (threshold - self.constant) / factor)
            return own if factor > 0 else -own
        is_comparison = threshold == self.constant and [k for k, _ in others] == [-factor]
        if is_comparison and (gap := _gap_in_logs(first, others[0][1], theta)) is not None:
            return gap if factor > 0 else -gap
        return super().excess(theta, threshold)

    def has_moment(self, solution: Solution, order: int) -> bool:
        return all(term.has_moment(solution, order) for _, term in self.terms)

    def moments(self, priors: Mixture) -> Moments:
        means, sds = [], []
        for factor, term in self.terms:
            mean, sd = term.moments(priors)
            if mean is None:
                return None, None
            means.append(factor * mean)
            if sd is not None:
                sds.append(abs(factor) * sd)
        mean = self.constant + np.sum(means, axis=0)
        if self.is_independent:
            return mean, np.hypot.reduce(sds, axis=0) if len(sds) == len(means) else None
        if self._two_betas:
            return mean, beta_pairs.within_group_sd(*self._with_rest(self._marginals(priors)))
        return mean, None

    def cdf(self, priors: Mixture, at: float) -> Array | None:
        if len(self.terms) == 1:
            ((factor, term),) = self.terms
            below = term.cdf(priors, (at - self.constant) / factor)
            return below if below is None or factor > 0 else 1 - below
        return self._pair_cdf(self._marginals(priors), at) if self._two_betas else None

    def cdf_bounds(self, strength: float, at: float) -> tuple[float, float] | None:
        """Two groups are each given their own prior, so the bounds also hold if they share one."""
        if len(self.terms) == 1:
            ((factor, term),) = self.terms
            bounds = term.cdf_bounds(strength, (at - self.constant) / factor)
            return bounds if bounds is None or factor > 0 else (1 - bounds[1], 1 - bounds[0])
        if not self._two_betas or not (self.is_independent or self.no_effect is not None):
            return None
        least, most = (
            self._pair_cdf(self._extremes(strength, highest=highest), at)
            for highest in (True, False)
        )
        return None if least is None or most is None else (least.item(), most.item())

    # Two Betas

    @cached_property
    def _two_betas(self) -> list[tuple[float, OfOneBeta]]:
        """Empty unless there are two, in two groups or with no cell in common."""
        betas = [(factor, term) for factor, term in self.terms if isinstance(term, OfOneBeta)]
        if not len(betas) == len(self.terms) == 2:
            return []
        first, second = (term.share for _, term in betas)
        is_apart = first.is_of_whole and second.is_of_whole and not first.inside & second.inside
        return betas if self.is_independent or is_apart else []

    def _marginals(self, priors: Mixture) -> list[Marginal]:
        return [term.share.marginal(priors, self.single_columns) for _, term in self._two_betas]

    def _extremes(self, strength: float, *, highest: bool) -> list[Marginal]:
        return [
            term.share.extreme(strength, highest=(factor > 0) == highest)
            for factor, term in self._two_betas
        ]

    def _beta_terms(self, marginals: list[Marginal]) -> tuple[BetaTerm, BetaTerm]:
        (first_factor, first), (second_factor, second) = self._two_betas
        return first.term(marginals[0], first_factor), second.term(marginals[1], second_factor)

    def _with_rest(self, marginals: list[Marginal]) -> tuple[BetaTerm, BetaTerm, Array]:
        """For two shares of one group, also x + α of all its other cells."""
        first, second = marginals
        alpha = np.maximum(first.others - second.alpha, ALMOST_NOTHING * first.others)
        rest = (first.total - first.count - second.count) + alpha[:, 0]
        return *self._beta_terms(marginals), rest

    def _pair_cdf(self, marginals: list[Marginal], at: float) -> Array | None:
        if self.is_independent:
            return beta_pairs.sum_cdf(*self._beta_terms(marginals), at - self.constant)
        return beta_pairs.within_group_cdf(*self._with_rest(marginals), at - self.constant)


def _gap_in_logs(first: Quantity, second: Quantity, theta: ThetaDraws) -> Array | None:
    if isinstance(first, OfOneBeta) and isinstance(second, OfOneBeta) and first.link is second.link:
        return np.asarray(first.share.log_odds(theta) - second.share.log_odds(theta))
    logs = first.log_value(theta), second.log_value(theta)
    return None if logs[0] is None or logs[1] is None else np.asarray(logs[0] - logs[1])


def _union(each: Iterable[Array | None]) -> Array | None:
    listed = list(each)
    known = [columns for columns in listed if columns is not None]
    return np.unique(np.concatenate(known)) if len(known) == len(listed) else None
