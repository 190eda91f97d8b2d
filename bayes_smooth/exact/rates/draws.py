"""From draws of a rate density to draws of the pseudocounts, one column of each kind."""

from dataclasses import dataclass

import numpy as np
import scipy
from scipy.special import softmax

from bayes_smooth.exact.rates import conditional
from bayes_smooth.exact.rates.columns import ColumnKinds
from bayes_smooth.exact.rates.posterior import RatePosterior
from bayes_smooth.exact.rates.stratum import Nodes
from bayes_smooth.numerics.arrays import Array, chunks
from bayes_smooth.numerics.draws import systematic
from bayes_smooth.numerics.rows import TINY

_NODE_BUDGET = 2_000_000  # pairs of a density and a node at which a posterior is worked out


@dataclass(frozen=True, eq=False)
class RateDraws:
    """Shares of the base, draw × kind: of the `first` column of a kind, and of the `rest` together.

    Attributes
    ----------
    strength, log_likelihood
        One for each draw; the second is that of the strength, up to a constant.
    log_density_prior
        For each draw, the log prior of the parameters of its rate density.
    inverse, others_over
        For each entry of the kinds' `repeats`, E[1 / (x - 1 + α)] and E[(A - α) / (x - 1 + α)].
        They give the leave-one-out scores, which need more digits than the draws have.
    """

    first: Array
    rest: Array
    strength: Array
    log_likelihood: Array
    log_density_prior: Array
    inverse: Array
    others_over: Array


def draw_rates(
    posterior: RatePosterior, parameters: Array, size: int, rng: np.random.Generator
) -> RateDraws:
    """`parameters` are draws from the posterior, one a row."""
    strata, columns = posterior.strata, posterior.strata[0].columns
    weights = posterior.density.weights(parameters)
    left_slopes = posterior.density.left_slope(parameters)
    chance = softmax(posterior.by_stratum(weights), axis=1)
    places = np.log([stratum.strength for stratum in strata])
    log_nominal, log_density = _evenly_drawn(places, chance.mean(axis=0), size)
    nearest = np.abs(log_nominal[:, None] - places).argmin(axis=1)

    first, rest = np.empty((size, len(columns))), np.empty((size, len(columns)))
    expected, leave_one_out = np.zeros(len(columns)), np.zeros((2, columns.repeats.nnz))
    density_of_draw = np.empty(size, dtype=np.intp)
    # Stratified: every kind's draws span its whole distribution.
    levels = rng.permuted(np.tile((np.arange(size) + 0.5) / size, (len(columns), 1)), axis=1).T
    used, log_sums = np.unique(nearest), np.zeros(len(strata))
    for i in used:
        own = slice(*np.searchsorted(nearest, [i, i + 1]))
        n_draws = own.stop - own.start
        share, parts = n_draws / size, strata[i].parts()
        n_densities = min(n_draws, int(np.ceil(share * len(parameters))))
        picked = rng.permutation(systematic(chance[:, i], n_densities))
        mean, variance = conditional.moments(parts, weights[picked])
        expected += share * mean.mean(axis=0)
        log_sums[i] = np.log(mean.mean(axis=0) @ columns.size)
        leave_one_out += share * _leave_one_out(
            columns, parts, strata[i].strength, weights[picked], mean
        )

        # With many kinds the densities barely differ, and a few lend their shapes to the others.
        n_nodes = sum(nodes.likelihood.size for nodes in parts)
        lenders = picked[: max(int(share * _NODE_BUDGET / n_nodes), 1)]
        for nodes in parts:
            first[own, nodes.kinds] = conditional.quantiles(
                nodes, weights[lenders], left_slopes[lenders], levels[own][:, nodes.kinds]
            )
        density, lender = np.arange(n_draws) % n_densities, np.arange(n_draws) % len(lenders)
        first[own] *= mean[density] / mean[lender]
        density_of_draw[own] = picked[density]
        rest[own] = _draw_rest(columns.size, mean[density], variance[density], rng)

    # The averages are known without the draws' noise, so the draws are made to have them.
    first *= expected / first.mean(axis=0)
    rest *= expected * (columns.size - 1) / np.maximum(rest.mean(axis=0), TINY)
    total = (first + rest).sum(axis=1)
    # The sum of the rates falls as the nominal strength rises, between the strata too.
    drift = np.interp(log_nominal, places[used], log_sums[used]) - log_sums[nearest]
    if posterior.hyperprior:
        log_density -= posterior.hyperprior.log_density(log_nominal)
    return RateDraws(
        first=first / total[:, None],
        rest=rest / total[:, None],
        strength=posterior.strength(np.exp(log_nominal), total * np.exp(drift), nearest),
        log_likelihood=log_density,
        log_density_prior=posterior.density.log_prior(parameters[density_of_draw])[0],
        inverse=leave_one_out[0],
        others_over=leave_one_out[1],
    )


def _evenly_drawn(places: Array, mass: Array, size: int) -> tuple[Array, Array]:
    """Ascending quantiles of the smooth density with this mass at these places, and its log."""
    if len(places) == 1:
        return np.full(size, places[0]), np.zeros(size)
    log_density = scipy.interpolate.CubicSpline(places, np.log(np.maximum(mass, 1e-9 * mass.max())))
    fine = np.linspace(places[0], places[-1], 40 * len(places))
    density = np.exp(log_density(fine))
    below = np.append(0, np.cumsum(density[1:] + density[:-1]))
    drawn = np.interp((np.arange(size) + 0.5) / size, below / below[-1], fine)
    return drawn, log_density(drawn)


def _draw_rest(size: Array, mean: Array, variance: Array, rng: np.random.Generator) -> Array:
    """The sum over a kind's other columns, as a gamma variable of the same mean and variance."""
    rest, several = np.zeros(mean.shape), size > 1
    scale = variance[:, several] / mean[:, several]
    rest[:, several] = rng.gamma((size[several] - 1) * mean[:, several] / scale, scale)
    return rest


def _leave_one_out(
    columns: ColumnKinds, parts: list[Nodes], strength: float, weights: Array, mean: Array
) -> Array:
    """`inverse` and `others_over` of `RateDraws`, averaged over the densities; 2 × entries."""
    entries = columns.repeats.tocoo()
    others = strength * np.maximum((mean @ columns.size)[:, None] - mean, 0)
    result = np.empty((2, entries.nnz))
    for nodes in parts:
        mass = conditional.integrals(nodes, weights) + TINY
        own_entries = np.flatnonzero(np.isin(entries.row, nodes.kinds))
        for piece in chunks(len(own_entries), max(nodes.likelihood.shape[1], len(weights))):
            at = own_entries[piece]
            rows = np.searchsorted(nodes.kinds, entries.row[at])
            of_entries = nodes.rows(rows)
            x = columns.values[entries.col[at], None]
            without_one = x - 1 + strength * np.exp(of_entries.log_rate)
            inverse = conditional.integrals(of_entries, weights, 1 / without_one) / mass[:, rows]
            result[0, at] = inverse.mean(axis=0)
            result[1, at] = (inverse * others[:, entries.row[at]]).mean(axis=0)
    return result
