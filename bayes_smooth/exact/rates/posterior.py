"""The posterior of the rate density's parameters, summed over the strata that matter."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import scipy
from scipy.special import softmax

from bayes_smooth.exact.rates.columns import ColumnKinds
from bayes_smooth.exact.rates.stratum import Stratum
from bayes_smooth.numerics import ensemble
from bayes_smooth.numerics.arrays import Array
from bayes_smooth.numerics.line import places_that_matter
from bayes_smooth.numerics.rows import TINY, merged_rows
from bayes_smooth.numerics.threads import one_thread
from bayes_smooth.priors.hyperpriors import Hyperprior
from bayes_smooth.priors.learned_base import ONE_VECTOR_STRENGTH, log_strength_limits
from bayes_smooth.priors.rate_density import RateDensity


@dataclass(frozen=True, eq=False)
class Terms:
    """A stratum's log likelihood: `constant` + Σ repeats × log (matrix @ the density's weights)."""

    stratum: Stratum
    matrix: Array
    repeats: Array
    constant: float

    @classmethod
    def of(cls, stratum: Stratum, log_prior: float, reference: Array) -> Self:
        """Kinds with nearly the same likelihood share a row; that is exact at `reference`."""
        matrices, all_repeats, constant = [], [], stratum.log_factor + log_prior
        for part in stratum.parts():
            size, grid = stratum.columns.size[part.kinds].astype(float), stratum.density.grid
            matrix, repeats, offset = merged_rows(
                part.on_grid(part.likelihood), size, grid, reference
            )
            constant += offset + size @ part.log_scale
            matrices.append(matrix)
            all_repeats.append(repeats)
        return cls(stratum, np.vstack(matrices), np.concatenate(all_repeats), float(constant))


@dataclass(frozen=True, eq=False)
class RatePosterior:
    """Call it for the log density of rows of parameters, and its gradient."""

    density: RateDensity
    terms: list[Terms]
    hyperprior: Hyperprior | None = None

    @property
    def strata(self) -> list[Stratum]:
        return [terms.stratum for terms in self.terms]

    @cached_property
    def matrix(self) -> Array:
        return np.vstack([terms.matrix for terms in self.terms])

    @cached_property
    def repeats(self) -> Array:
        """Stratum × row of `matrix`."""
        return np.asarray(scipy.linalg.block_diag(*(terms.repeats for terms in self.terms)))

    @cached_property
    def constants(self) -> Array:
        return np.array([terms.constant for terms in self.terms])

    @cached_property
    def _noise(self) -> Array:
        """The variance of the log of the sum of the rates, in each stratum."""
        return np.array([1 / each.sharpness for each in self.strata])

    def strength(self, nominal: Array, sum_of_rates: Array, stratum: Array) -> Array:
        """The nominal strength times the sum of the rates, as far as the hyperprior lets it stray.

        The strata take the hyperprior at their nominal strengths. That is harmless while it is
        wider than the noise in the sum; a narrower one must hold the real strength too.
        """
        if self.hyperprior is None:
            return np.asarray(nominal * sum_of_rates)
        slack = self.hyperprior.log_variance / (self.hyperprior.log_variance + self._noise)
        return np.asarray(nominal * sum_of_rates ** slack[stratum])

    def excess_evidence(self, parameters: Array) -> float:
        """What that noise adds to the log evidence, if the counts pull against the hyperprior."""
        if self.hyperprior is None:
            return 0.0
        chance = softmax(self.by_stratum(self.density.weights(parameters)), axis=1).mean(axis=0)
        places, log_density = np.log([s.strength for s in self.strata]), self.hyperprior.log_density
        pull = chance @ (log_density(places + 0.01) - log_density(places - 0.01)) / 0.02
        return float(pull**2 * (chance @ self._noise) / 2)

    def by_stratum(self, weights: Array) -> Array:
        """The log joint probability of the counts and each stratum, density × stratum."""
        return self._by_stratum(weights @ self.matrix.T + TINY)

    def _by_stratum(self, integrals: Array) -> Array:
        return np.asarray(np.log(integrals) @ self.repeats.T + self.constants)

    def __call__(self, parameters: Array) -> tuple[Array, Array]:
        weights, chain_rule = self.density.weights_and_chain_rule(parameters)
        integrals = weights @ self.matrix.T + TINY
        by_stratum = self._by_stratum(integrals)
        log_likelihood = np.logaddexp.reduce(by_stratum, axis=1)
        chance = np.exp(by_stratum - log_likelihood[:, None])
        by_log_weight = weights * ((chance @ self.repeats / integrals) @ self.matrix)
        log_prior, prior_gradient = self.density.log_prior(parameters)
        return log_likelihood + log_prior, chain_rule(by_log_weight) + prior_gradient


@one_thread()
def locate(
    columns: ColumnKinds, hyperprior: Hyperprior | None, near: tuple[float, float] | None = None
) -> tuple[RatePosterior, ensemble.Peak]:
    """The posterior and its mode. With no hyperprior, the one group is the base itself.

    `near` is a guess at the mean and sd of the log of the strength, for a refit to part of the
    counts. It shortens the search, and lets one stratum stand for a narrow peak.
    """
    search = _Search(columns, hyperprior)
    if hyperprior is None:
        terms = [search.visit(np.log(ONE_VECTOR_STRENGTH * columns.total)).terms]
    else:
        terms = search.strata_that_matter(near)
    posterior = RatePosterior(search.density, terms, hyperprior)
    return posterior, ensemble.climb(posterior, search.highest.parameters)


@dataclass(frozen=True, eq=False)
class _Visit:
    terms: Terms
    parameters: Array
    height: float


class _Search:
    """Walks along the log of the strength, and fits the rate density at each place."""

    def __init__(self, columns: ColumnKinds, hyperprior: Hyperprior | None) -> None:
        self.columns, self.hyperprior = columns, hyperprior
        self.density = RateDensity.of(columns.d, columns.total)
        self.visits: dict[float, _Visit] = {}

    @property
    def highest(self) -> _Visit:
        return max(self.visits.values(), key=lambda visit: visit.height)

    def visit(self, log_strength: float) -> _Visit:
        if log_strength not in self.visits:
            start = self.density.starts(self.columns.d)[0]
            if self.visits:
                nearest = min(self.visits, key=lambda at: abs(at - log_strength))
                start = self.visits[nearest].parameters
            stratum = Stratum(self.columns, self.density, float(np.exp(log_strength)))
            log_prior = 0.0
            if self.hyperprior is not None:
                log_prior = float(self.hyperprior.log_density(np.array(log_strength)))
            terms = Terms.of(stratum, log_prior, self.density.weights(start[None])[0])
            # The density's parameters can have several peaks, so the first visit tries for each.
            starts = [start] if self.visits else self.density.starts(self.columns.d)
            posterior = RatePosterior(self.density, [terms])
            peaks = [ensemble.climb(posterior, each, tolerance=0.02) for each in starts]
            peak = max(peaks, key=lambda each: each.height)
            self.visits[log_strength] = _Visit(terms, peak.gaussian.centre, peak.height)
        return self.visits[log_strength]

    def strata_that_matter(self, near: tuple[float, float] | None) -> list[Terms]:
        """Evenly spaced, out from the peak until no mass is left; each weighted by the spacing."""
        start, stride = float(np.log(np.median(self.columns.totals))), 1.0
        if near:
            start, stride = near[0], float(np.clip(2 * near[1], 0.1, 1))
        limits = log_strength_limits(self.columns.totals)
        places, step = places_that_matter(
            lambda at: self.visit(at).height, start, stride, limits, roughly=bool(near)
        )
        found = [self.visit(at).terms for at in places]
        return [replace(terms, constant=terms.constant + np.log(step)) for terms in found]
