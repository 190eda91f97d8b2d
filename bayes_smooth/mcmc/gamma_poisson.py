"""Sample θ from prior times likelihood, in a form that holds at any α and N.

g ~ Gamma(α, 1), x ~ Poisson(g) and θ = g / Σg is the multinomial-Dirichlet model, with cells that
are independent. The samplers move in a standardised log g. An empty cell with α < 1 would have a
log g with a cliff on one side and a tail of length 1/α on the other, so its prior is written as
Gamma(α + 1) × Φ(u)^(1/α), with u standard normal.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pymc as pm
import pytensor
import pytensor.tensor as pt
from scipy.special import log_ndtr

from bayes_smooth.mcmc import nuts
from bayes_smooth.mcmc.diagnostics import CHAINS, Attempt
from bayes_smooth.mcmc.variables import Tensor
from bayes_smooth.numerics.arrays import Array, chunks

_METROPOLIS_STEPS = 16  # each forgets the start with a chance of 0.4 or more
_U_SCALE = 0.6  # of the logistic distribution that is nearest to the standard normal


@dataclass(frozen=True, eq=False)
class _Cells:
    """log g = log centre + width × t, and for the first few cells also + lift × log Φ(u)."""

    count: Array
    gamma_shape: Array
    centre: Array
    width: Array
    lift: Array

    @classmethod
    def lifted_first(cls, count: Array, alpha: Array) -> tuple[Self, Array]:
        """Also the positions that put them back in their order."""
        order = np.argsort(count + alpha >= 1, kind="stable")
        count, alpha = count[order].astype(float), alpha[order]
        lifted = count + alpha < 1
        gamma_shape = alpha + lifted
        size = count + gamma_shape
        return cls(count, gamma_shape, size / 2, size**-0.5, 1 / alpha[lifted]), np.argsort(order)

    def log_g(self, t: Array, u: Array) -> Array:
        log_g = np.log(self.centre) + self.width * t
        log_g[..., : len(self.lift)] += self.lift * log_ndtr(u)
        return np.asarray(log_g)

    def log_prior_and_likelihood(self, t: Tensor, u: Tensor) -> tuple[Tensor, Tensor]:
        """Of each cell; in log (g / centre), less constants, which keeps them small at any N."""
        n_lifted = self.lift.size
        log_gamma = self.width * t
        log_g = log_gamma[:n_lifted].inc(self.lift * pt.log(pt.erfc(-u / np.sqrt(2)) / 2))
        gamma_prior = self.gamma_shape * log_gamma - self.centre * pt.expm1(log_gamma)
        poisson = self.count * log_g - self.centre * pt.expm1(log_g)
        return gamma_prior[:n_lifted].inc(-(u**2) / 2), poisson


_FIELDS = tuple(_Cells.__annotations__)


def _standardised_model() -> pm.Model:
    with pm.Model() as model:
        cells = _Cells(*map(nuts.vector, _FIELDS))
        n_cells = cells.count.size
        position = pm.Flat("position", shape=(n_cells + cells.lift.size,))
        prior, likelihood = cells.log_prior_and_likelihood(position[:n_cells], position[n_cells:])
        pm.Potential("gamma_prior", prior)
        pm.Potential("poisson_likelihood", likelihood)
    return model


def sample_log_gamma(count: Array, alpha: Array, attempt: Attempt) -> nuts.Run:
    """NUTS draws of log g for each cell, where α is fixed."""
    cells, places = _Cells.lifted_first(count, alpha)
    density = nuts.log_density(_standardised_model, **vars(cells))
    size = len(count) + len(cells.lift)
    starts = np.random.default_rng(attempt.seed).uniform(-1.5, 1.5, (CHAINS, size))
    run = nuts.sample(density, starts, attempt)
    t, u = np.split(run.draws, [len(count)], axis=-1)
    return replace(run, draws=cells.log_g(t, u)[..., places])


def _density_of_each() -> Callable[..., Array]:
    data, t, u = pt.dvectors(*_FIELDS), pt.dvector("t"), pt.dvector("u")
    with nuts.in_double_precision():
        prior, likelihood = _Cells(*data).log_prior_and_likelihood(t, u)
        # On long vectors NumPy is as quick as compiled code, which would take a second to load.
        plain = pytensor.compile.Mode(linker="py", optimizer=None)
        function: Callable[..., Array]
        function = pytensor.function([*data, t, u], prior + likelihood, mode=plain)
    return function


def step_log_gamma(count: Array, alpha: Array, rng: np.random.Generator) -> Array:
    """One draw of log g for each draw of α, from the same density, by Metropolis-Hastings.

    Every α has a posterior of its own, which would cost NUTS one run each. The proposals are
    logistic, whose tails are the heavier, so each chain is soon independent of its start.
    """
    counts, alphas = np.broadcast_to(count, alpha.shape).ravel(), alpha.ravel()
    pieces = [_metropolis(counts[part], alphas[part], rng) for part in chunks(alpha.size, 8)]
    return np.concatenate(pieces).reshape(alpha.shape)


def _metropolis(count: Array, alpha: Array, rng: np.random.Generator) -> Array:
    cells, places = _Cells.lifted_first(count, alpha)
    n_cells, n_lifted = len(count), len(cells.lift)
    density = _density_of_each()
    t, u, log_weight = np.zeros(n_cells), np.zeros(n_lifted), np.full(n_cells, -np.inf)
    for _ in range(_METROPOLIS_STEPS):
        new_t, of_t = _logistic(rng, n_cells)
        new_u, of_u = _logistic(rng, n_lifted)
        new_u *= _U_SCALE
        with np.errstate(all="ignore"):  # a proposal far out has no density, and is refused
            new_weight = density(*vars(cells).values(), new_t, new_u) - of_t
            new_weight[:n_lifted] -= of_u
            moves = new_weight + rng.standard_exponential(n_cells) > log_weight
        t, log_weight = np.where(moves, new_t, t), np.where(moves, new_weight, log_weight)
        u = np.where(moves[:n_lifted], new_u, u)
    return np.asarray(cells.log_g(t, u)[places])


def _logistic(rng: np.random.Generator, size: int) -> tuple[Array, Array]:
    """Standard logistic draws, and the log density of each."""
    level = rng.uniform(1e-12, 1 - 1e-12, size)
    return np.log(level / (1 - level)), np.log(level * (1 - level))
