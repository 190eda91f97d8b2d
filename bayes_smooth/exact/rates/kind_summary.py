"""A few Betas that stand for the many draws behind each cell of a learned base.

Draws are put in bins by their strength, and within a bin in overlapping bands by the size of the
kind's share. A band becomes the Beta with its mean and variance. So a cell's mean and sd are those
of all the draws, and its distribution is smooth even where each draw is nearly a point.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import digamma, ndtr, ndtri, softmax

from bayes_smooth.data.cells import CellCounts
from bayes_smooth.exact import formulas
from bayes_smooth.exact.marginal import Marginal
from bayes_smooth.exact.rates.kind_mixture import KindMixture
from bayes_smooth.numerics.arrays import Array, chunks
from bayes_smooth.numerics.draws import systematic
from bayes_smooth.numerics.sums import total_sd

_USUAL_BINS, _DRAWS_A_BIN = 8, 30
_NARROWEST_BIN, _WIDEST_BIN = 0.04, 0.16  # the sd of the log of the strength, for each bin
_BAND_CENTRES = np.linspace(-2.6, 2.6, 10)  # normal scores
_BAND_WIDTH = 0.32
_ONE_BAND_BELOW = 0.08  # the relative sd under which a share is as good as a Beta


@dataclass(frozen=True, eq=False)
class _Bands:
    """Each band's weight and strength, and by kind the mean and sd of its share, and 1 - mean."""

    weight: Array
    strength: Array
    share: Array
    rest: Array
    sd: Array

    def marginal(self, cells: CellCounts, kind: Array) -> Marginal:
        x, n, strength = cells.count, cells.total, self.strength[:, None]
        mean = formulas.mean(x, strength * self.share[:, kind], n, strength)
        rest = formulas.mean(n - x, strength * self.rest[:, kind], n, strength)
        # Both parts of the total variance, as shares of mean × rest.
        moved = formulas.prior_weight(n, strength) * self.sd[:, kind]
        between = (moved / mean) * (moved / rest)
        within = (1 - between) / (n + strength + 1)
        concentration = np.maximum(1 / (between + within) - 1, 1e-6)
        zeros = np.zeros(len(cells))
        return Marginal(zeros, zeros, concentration * mean, concentration * rest, self.weight)


@dataclass(frozen=True, eq=False)
class KindSummary:
    mixture: KindMixture
    bins: _Bands
    bands: _Bands
    is_skewed: Array

    @classmethod
    def of(cls, mixture: KindMixture, *, by_strength: bool) -> Self:
        order = np.argsort(mixture.strength)
        mixture = mixture.select(order[systematic(mixture.weight[order], len(mixture))])
        positions, strengths = _strength_bins(mixture.strength, by_strength)
        whole = [_banded(mixture, at, np.ones((1, len(at)))) for at in positions]
        banded = [_banded(mixture, at, _memberships(len(at))) for at in positions]
        bins, bands = _joined(whole, strengths), _joined(banded, strengths)
        minor = np.minimum(bins.weight @ bins.share, bins.weight @ bins.rest)
        is_skewed = total_sd(bins.weight, bins.share, bins.sd) > _ONE_BAND_BELOW * minor
        return cls(mixture, bins, bands, is_skewed)

    def over_cells(
        self, cells: CellCounts, figure: Callable[[Marginal], Array], *, needs_shape: bool
    ) -> Array:
        """A figure of each cell's marginal; `needs_shape` if it takes more than a mean and sd."""
        distinct, codes = self.mixture.distinct_cells(cells)
        kind = self.mixture.pool.kind[distinct.column]
        in_bands = self.is_skewed[kind] & needs_shape
        figures, order = [], []
        for bands, chosen in ((self.bins, ~in_bands), (self.bands, in_bands)):
            positions = np.flatnonzero(chosen)
            order.append(positions)
            for part in chunks(len(positions), len(bands.weight)):
                at = positions[part]
                figures.append(figure(bands.marginal(distinct[at], kind[at])))
        place = np.argsort(np.concatenate(order))
        return np.take(np.concatenate(figures, axis=-1), place[codes], axis=-1)


def _strength_bins(strength: Array, by_strength: bool) -> tuple[list[Array], Array]:
    """The positions in each bin of these ascending strengths, and one strength for the bin."""
    logs = np.log(strength)
    wanted = max(min(logs.std() / _NARROWEST_BIN, _USUAL_BINS), logs.std() / _WIDEST_BIN)
    n_bins = int(np.clip(np.ceil(wanted), 1, len(logs) // _DRAWS_A_BIN)) if by_strength else 1
    scores = np.linspace(-2.3, 2.3, n_bins + 1)[1:-1]
    positions = np.split(np.arange(len(logs)), np.round(ndtr(scores) * len(logs)).astype(int))
    centres = np.array([logs[at].mean() for at in positions]) - logs.mean()
    if n_bins > 1:  # stretched, to make up for the variance within the bins
        weight = np.array([len(at) for at in positions]) / len(logs)
        centres *= logs.std() / np.sqrt(weight @ centres**2)
    return positions, np.exp(logs.mean() + centres)


def _memberships(size: int) -> Array:
    """Band × rank. They cut a normal distribution into narrower normal ones."""
    scores = ndtri((np.arange(size) + 0.5) / size)
    centres = _BAND_CENTRES[:, None]
    log_weight = -(centres**2) / (2 * (1 - _BAND_WIDTH**2))
    return np.asarray(softmax(log_weight - ((scores - centres) / _BAND_WIDTH) ** 2 / 2, axis=0))


def _banded(mixture: KindMixture, positions: Array, memberships: Array) -> list[Array]:
    """The number of draws in each band, and its `share`, `rest` and `sd`."""
    pool, draws = mixture.pool, mixture.draw[positions]
    first = pool.first[draws]
    # The average over a kind's columns is the steadier, and makes the means add up to 1.
    average = pool.each[draws].mean(axis=0)
    is_major = average > 0.5  # then only 1 - share has the digits
    minor = np.where(is_major, pool.others[draws], first * (average / first.mean(axis=0)))
    minor = np.minimum(minor, 1)
    if len(memberships) > 1:
        minor.sort(axis=0)
    n_draws = memberships.sum(axis=1)
    mean = np.clip(memberships @ minor / n_draws[:, None], 1e-250, 1 - 1e-12)
    sd = np.sqrt(np.maximum(memberships @ minor**2 / n_draws[:, None] - mean**2, 0))
    if len(memberships) > 1:
        _match_logs_where_wide(minor, memberships / n_draws[:, None], mean, sd)
    return [n_draws, np.where(is_major, 1 - mean, mean), np.where(is_major, mean, 1 - mean), sd]


def _match_logs_where_wide(shares: Array, weights: Array, mean: Array, sd: Array) -> None:
    """Give a band that spans decades the mean and sd of the gamma with its logs' two moments.

    Its own mean is ruled by its few largest draws, which would misplace a lower bound.
    """
    is_wide = sd > mean
    kinds = np.flatnonzero(is_wide.any(axis=0))
    logs = np.log(np.maximum(shares[:, kinds], 1e-250))
    mean_log = weights @ logs
    log_variance = np.maximum(weights @ logs**2 - mean_log**2, 1e-9)
    gamma_shape = (1 + np.sqrt(1 + 4 * log_variance)) / (2 * log_variance)  # inverts ψ', roughly
    matched = np.minimum(np.exp(mean_log - digamma(gamma_shape)) * gamma_shape, mean[:, kinds])
    mean[is_wide] = matched[is_wide[:, kinds]]
    sd[is_wide] = (matched / np.sqrt(gamma_shape))[is_wide[:, kinds]]


def _joined(by_bin: list[list[Array]], strengths: Array) -> _Bands:
    n_draws, share, rest, sd = map(np.concatenate, zip(*by_bin, strict=True))
    strength = np.repeat(strengths, len(n_draws) // len(strengths))
    return _Bands(n_draws / n_draws.sum(), strength, share, rest, sd)
