"""Random draws from Dirichlet distributions, made in logs so that a tiny α is safe."""

import numpy as np

from bayes_smooth.numerics.arrays import Array


def log_gamma(rng: np.random.Generator, concentration: Array) -> Array:
    """The logs of gamma variables, from Gamma(a) = Gamma(a + 1) × Uniform^(1/a)."""
    with np.errstate(divide="ignore", over="ignore"):
        logs = np.log(rng.standard_gamma(concentration + 1))
        logs -= rng.standard_exponential(concentration.shape) / concentration
    return np.asarray(logs)


def log_dirichlet(rng: np.random.Generator, concentration: Array) -> Array:
    """log θ along the last axis: gamma variables, divided by their sum."""
    logs = log_gamma(rng, concentration)
    logs -= logs.max(axis=-1, keepdims=True)
    return np.asarray(logs - np.log(np.exp(logs).sum(axis=-1, keepdims=True)))


def multinomial(rng: np.random.Generator, size: Array | int, log_theta: Array) -> Array:
    theta = np.exp(log_theta)
    return rng.multinomial(size, theta / theta.sum(axis=-1, keepdims=True))


def polya_urns(
    rng: np.random.Generator, n_given: Array, n_drawn: Array, strength: float
) -> tuple[Array, Array, Array]:
    """Draw from several Pólya urns at once, each of which starts with `n_given` balls.

    With i balls in its urn, the next is fresh with probability strength / (i + strength), and
    otherwise copies one of the i. For every ball, urn by urn, returns its urn, whether it was
    given, and the position of the given or fresh ball whose colour it has.
    """
    sizes = n_given + n_drawn
    urn = np.repeat(np.arange(len(sizes)), sizes)
    position = np.arange(len(urn))
    first_in_urn = (np.cumsum(sizes) - sizes)[urn]
    n_before = position - first_in_urn
    is_given = n_before < n_given[urn]
    ticket = rng.random(len(urn)) * (n_before + strength)
    is_copy = (ticket < n_before) & ~is_given
    parent = position.copy()
    parent[is_copy] = first_in_urn[is_copy] + ticket[is_copy].astype(np.int64)
    return urn, is_given, _roots(parent)


def _roots(parent: Array) -> Array:
    """Follow each chain of parents to the entry that is its own parent.

    Every pass replaces a parent by the grandparent, which halves the length of every chain.
    """
    while True:
        grandparent = parent[parent]
        if np.array_equal(grandparent, parent):
            return parent
        parent = grandparent


def systematic(mass: Array, size: int) -> Array:
    """Ascending positions, each as often as its share of the mass says, with no randomness."""
    ends = np.cumsum(mass)
    return np.asarray(np.searchsorted(ends, (np.arange(size) + 0.5) / size * ends[-1]))
