"""NUTS on the distribution of rates, and given each draw the rates of a partition's parts."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pymc as pm
import pytensor.tensor as pt
import scipy
from scipy.sparse import csr_array
from scipy.special import softmax

from bayes_smooth.data.counts import Counts
from bayes_smooth.data.partition import Partition
from bayes_smooth.mcmc import nuts, rate_prior
from bayes_smooth.mcmc.column_integrals import Columns, Level
from bayes_smooth.mcmc.diagnostics import CHAINS, Attempt
from bayes_smooth.numerics import ensemble
from bayes_smooth.numerics.arrays import Array, chunks
from bayes_smooth.numerics.line import places_that_matter
from bayes_smooth.numerics.rows import TINY, merged_rows
from bayes_smooth.priors.hyperpriors import Hyperprior
from bayes_smooth.priors.learned_base import log_strength_limits
from bayes_smooth.priors.rate_density import N_CORE, RateDensity

_GAMMA_FROM = 30  # the shape past which a sum of rates is as good as a gamma variable
_NODES_TO_DRAW = 96


@dataclass(frozen=True, eq=False)
class _Terms:
    """A level's log likelihood is `constant` + Σ repeats × log (matrix @ the density's weights)."""

    level: Level
    matrix: Array
    repeats: Array
    constant: float

    def log_likelihood(self, weights: Array) -> Array:
        return np.asarray(np.log(weights @ self.matrix.T + TINY) @ self.repeats + self.constant)


def _collapsed_model() -> pm.Model:
    with pm.Model() as model:
        centre, location_range = nuts.vector("centre"), nuts.vector("location_range")
        parameters = centre + pm.Flat("position", shape=(centre.size,)) @ nuts.matrix("axes")
        location, slopes = parameters[0], parameters[1:N_CORE].reshape((2,))
        pm.Potential("location_prior", rate_prior.location_prior(location, location_range))
        pm.Potential("normal_priors", -(parameters[1:] ** 2) / 2)
        core, left, right = rate_prior.core(nuts.vector("grid") - location, slopes)
        wiggle = parameters[N_CORE:] @ nuts.matrix("bumps")
        log_weights = rate_prior.with_tails(core + wiggle, left, right)
        weights = pt.exp(pt.maximum(log_weights - pt.logsumexp(log_weights), -300))
        of_kinds = pt.log(nuts.matrix("matrix") @ weights + TINY)
        by_level = nuts.matrix("repeats") @ of_kinds + nuts.vector("constants")
        pm.Potential("likelihood", pt.logsumexp(by_level))
    return model


@dataclass(frozen=True, eq=False)
class PartRates:
    """Draw × part, with each draw's level, and for each part whether it is drawn closely."""

    rates: Array
    level: Array
    is_close: Array


class RateSampler:
    """With no hyperprior there is one group, whose θ is the base."""

    def __init__(self, counts: Counts, hyperprior: Hyperprior | None) -> None:
        self.columns, self.hyperprior = Columns.of(counts), hyperprior
        self.density = RateDensity.of(counts.d, int(self.columns.totals.sum()))
        self._visits: dict[float, tuple[_Terms, ensemble.Peak]] = {}

    @cached_property
    def terms(self) -> list[_Terms]:
        """Those of the levels that the strength is summed over."""
        if self.hyperprior is None:
            return [self._visit(0.0)[0]]
        start = float(np.log1p(np.median(self.columns.totals)))
        limits = log_strength_limits(self.columns.totals)
        places, _ = places_that_matter(lambda at: self._visit(at)[1].height, start, 1.0, limits)
        return [self._visit(at)[0] for at in places]

    def _visit(self, log_strength: float) -> tuple[_Terms, ensemble.Peak]:
        if log_strength not in self._visits:
            starts = self.density.starts(len(self.columns.kind))
            if self._visits:
                nearest = min(self._visits, key=lambda at: abs(at - log_strength))
                starts = self._visits[nearest][1].gaussian.centre[None]
            terms = self._terms_at(log_strength, self.density.weights(starts)[0])
            peaks = [self._climb([terms], start, tolerance=0.02) for start in starts]
            self._visits[log_strength] = terms, max(peaks, key=lambda peak: peak.height)
        return self._visits[log_strength]

    def _terms_at(self, log_strength: float, reference: Array) -> _Terms:
        grid, size = self.density.grid, self.columns.size.astype(float)
        level, constant = Level(self.columns, grid, None), 0.0
        if self.hyperprior:
            level = replace(level, strength=float(np.exp(log_strength)))
            constant = level.log_factor + float(self.hyperprior.log_density(np.array(log_strength)))
        matrices, repeats = [], []
        for part in level.likelihoods(np.arange(len(size))):
            matrix, merged, offset = merged_rows(part.on_grid(), size[part.kinds], grid, reference)
            constant += offset + size[part.kinds] @ part.log_top
            matrices.append(matrix)
            repeats.append(merged)
        return _Terms(level, np.vstack(matrices), np.concatenate(repeats), constant)

    def _log_density(
        self, terms: list[_Terms], frame: ensemble.Gaussian, top: float = 0.0
    ) -> nuts.LogDensity:
        """Of positions in the frame, less `top`."""
        return nuts.log_density(
            _collapsed_model,
            centre=frame.centre,
            axes=frame.axes,
            grid=self.density.grid,
            bumps=self.density.bumps,
            location_range=self.density.location_range,
            matrix=np.vstack([each.matrix for each in terms]),
            repeats=scipy.linalg.block_diag(*(each.repeats for each in terms)),
            constants=[each.constant - top for each in terms],
        )

    def _climb(self, terms: list[_Terms], start: Array, tolerance: float) -> ensemble.Peak:
        plain = ensemble.Gaussian(np.zeros(len(start)), np.eye(len(start)))
        log_density = self._log_density(terms, plain)

        def at_each(points: Array) -> tuple[Array, Array]:
            heights, gradients = zip(*map(log_density, points), strict=True)
            return np.array(heights), np.array(gradients)

        return ensemble.climb(at_each, start, tolerance)

    @cached_property
    def _peak(self) -> ensemble.Peak:
        terms = self.terms
        highest = max((peak for _, peak in self._visits.values()), key=lambda peak: peak.height)
        return self._climb(terms, highest.gaussian.centre, tolerance=1e-3)

    def sample_density(self, attempt: Attempt) -> nuts.Run:
        frame = self._peak.gaussian
        log_density = self._log_density(self.terms, frame, self._peak.height)
        rng = np.random.default_rng(attempt.seed)
        starts = rng.uniform(-0.5, 0.5, (CHAINS, len(frame.centre)))
        # The parameters lie along curved ridges, which take smaller steps than usual.
        careful = replace(attempt, target_accept=1 - (1 - attempt.target_accept) / 5)
        run = nuts.sample(log_density, starts, careful)
        return replace(run, draws=frame.centre + run.draws @ frame.axes)

    def draw_parts(
        self, parameters: Array, partition: Partition, rng: np.random.Generator
    ) -> PartRates:
        """A single cell is drawn from its column's posterior, and a merged part as a gamma."""
        weights, left_slopes = self.density.weights(parameters), self.density.left_slope(parameters)
        chance = softmax([terms.log_likelihood(weights) for terms in self.terms], axis=0)
        level_of_draw = (chance.cumsum(axis=0)[:-1] < rng.random(len(weights))).sum(axis=0)
        kind, singles = self.columns.kind, partition.is_single
        blocks = [partition.columns_of(part) for part in partition.parts if not part.is_single]
        # Groups share each column's rate, which claims about two of them depend on.
        shared, column_of_cell = np.unique(partition.single_cells.column, return_inverse=True)
        n_kinds = len(self.columns.size)
        members = [np.bincount(kind[columns], minlength=n_kinds) for columns in blocks]
        rates, gamma_shape = np.full((2, len(weights), len(partition)), np.inf)
        for i in np.unique(level_of_draw):
            level, draws = self.terms[i].level, np.flatnonzero(level_of_draw == i)
            of_columns = _draw_singles(level, kind[shared], weights[draws], left_slopes[draws], rng)
            rates[np.ix_(draws, singles)] = of_columns[:, column_of_cell]
            if members:
                mean, variance = _block_moments(level, csr_array(members), weights[draws])
                gamma_shape[np.ix_(draws, ~singles)] = mean**2 / variance
                rates[np.ix_(draws, ~singles)] = rng.gamma(mean**2 / variance, variance / mean)
        is_close = np.median(gamma_shape, axis=0) > _GAMMA_FROM
        return PartRates(np.maximum(rates, TINY), level_of_draw, is_close)

    def strength(self, level: Array, sum_of_rates: Array) -> Array:
        """The nominal strength times the sum of the rates, as far as the hyperprior lets it."""
        assert self.hyperprior is not None
        nominal = np.array([terms.level.strength for terms in self.terms])
        precision = np.array([terms.level.precision for terms in self.terms])
        slack = 1 - 1 / (1 + precision * self.hyperprior.log_variance)
        return np.asarray(nominal[level] * sum_of_rates ** slack[level])


def _draw_singles(
    level: Level, kinds: Array, weights: Array, left_slopes: Array, rng: np.random.Generator
) -> Array:
    log_rates = np.empty((len(weights), len(kinds)))
    for part in level.likelihoods(np.unique(kinds), _NODES_TO_DRAW):
        for row, kind in enumerate(part.kinds):
            for cell in np.flatnonzero(kinds == kind):
                log_rates[:, cell] = part.draw(row, weights, left_slopes, rng)
    return np.exp(np.maximum(log_rates, -400))


def _block_moments(level: Level, members: csr_array, weights: Array) -> tuple[Array, Array]:
    """The mean and variance of the sum of each block's rates, density × block."""
    means, variances = np.zeros((2, len(weights), members.shape[0]))
    for part in level.likelihoods(np.arange(members.shape[1])):
        matrices, own = [part.on_grid(power) for power in range(3)], members[:, part.kinds]
        for draws in chunks(len(weights), len(part.kinds) // 8):
            mass, first, second = (matrix @ weights[draws].T for matrix in matrices)
            mean = first / (mass + TINY)
            variance = np.maximum(second / (mass + TINY) - mean**2, 1e-14 * mean**2)
            means[draws] += (own @ mean).T
            variances[draws] += (own @ variance).T
    return means, variances
