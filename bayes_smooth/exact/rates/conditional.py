"""The posterior of each kind of column's rate, given a stratum and a rate density."""

import numpy as np

from bayes_smooth.exact.rates.stratum import Nodes
from bayes_smooth.numerics.arrays import Array
from bayes_smooth.numerics.rows import TINY

_LEAST_LOG_RATE = -400.0


def integrals(nodes: Nodes, weights: Array, values: Array | float = 1.0) -> Array:
    """∫ g × likelihood × values, density × kind; `values` are at the nodes."""
    return np.asarray(nodes.on_grid(nodes.likelihood * values) @ weights.T).T


def moments(parts: list[Nodes], weights: Array) -> tuple[Array, Array]:
    """The mean and variance of each kind's rate, density × kind."""
    size = len(weights), sum(len(nodes.kinds) for nodes in parts)
    means, variances = np.empty(size), np.empty(size)
    for nodes in parts:
        rate = np.exp(nodes.log_rate)
        mass = integrals(nodes, weights) + TINY
        mean = integrals(nodes, weights, rate) / mass
        variance = integrals(nodes, weights, rate**2) / mass - mean**2
        means[:, nodes.kinds] = mean
        variances[:, nodes.kinds] = np.maximum(variance, 1e-14 * mean**2)
    return means, variances


def quantiles(nodes: Nodes, weights: Array, left_slopes: Array, levels: Array) -> Array:
    """Rates at these levels, draw × kind. Draws take the densities in turn.

    Each node's mass is spread over its own stretch, and the variance that this adds is taken out.
    The lowest point of the grid stands for the tail below it, which falls by the density's slope.
    """
    mass = nodes.density_at_nodes(weights) * nodes.likelihood
    mass /= mass.sum(axis=-1, keepdims=True)
    n_densities, n_kinds, n_nodes = mass.shape
    density = np.arange(len(levels)) % n_densities

    # One search serves all, once each distribution function starts where the last one ends.
    starts = np.arange(n_densities * n_kinds).reshape(n_densities, n_kinds)
    ends = (np.cumsum(mass, axis=-1) + starts[..., None]).ravel()
    wanted = levels + starts[density]
    found = np.searchsorted(ends, wanted.T).T
    node = found % n_nodes
    below = np.clip(1 - (ends[found] - wanted) / mass.ravel()[found], 1e-9, 1)

    steps = np.arange(n_nodes)
    centre = mass @ steps
    variance = np.maximum(mass @ steps**2 - centre**2, 0)
    narrowing = np.sqrt(variance / (variance + 1 / 12))
    position = centre[density] + (node - 0.5 + below - centre[density]) * narrowing[density]
    log_rate = nodes.log_rate[:, 0] + nodes.spacing * position
    if nodes.reach_the_tail:
        draws, kinds = np.nonzero(node == 0)
        log_rate[draws, kinds] += np.log(below[draws, kinds]) / left_slopes[density[draws]]
    return np.asarray(np.exp(np.maximum(log_rate, _LEAST_LOG_RATE)))
