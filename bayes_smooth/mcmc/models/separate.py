"""Sample groups that each have a mixture of Dirichlets, with any discounts that are learned."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from scipy.special import expit, softmax

from bayes_smooth.data.partition import Partition
from bayes_smooth.mcmc import collapsed, gamma_poisson, nuts, simplex
from bayes_smooth.mcmc.diagnostics import CHAINS, Attempt
from bayes_smooth.mcmc.draws import Draws
from bayes_smooth.mcmc.model import Model
from bayes_smooth.mcmc.variables import Tensor
from bayes_smooth.numerics.arrays import Array, chunks
from bayes_smooth.numerics.special import log_rising
from bayes_smooth.priors import SeparatePrior
from bayes_smooth.priors.components import Components, GroupComponents


@dataclass(frozen=True, eq=False)
class SeparateModel(Model):
    prior: SeparatePrior

    @cached_property
    def _groups(self) -> GroupComponents:
        return self.prior.in_groups(self.counts)

    def declare(self, x: Array, form: str) -> None:
        """Groups with fewer components repeat their last, with no weight."""
        counts, groups = self.counts, self._groups
        width = max(map(len, groups.kinds))
        padded = [(own, np.minimum(np.arange(width), len(own) - 1)) for own in groups.kinds]
        fixed = np.array([own.fixed[at] for own, at in padded])[groups.kind]
        history = np.array([own.history[at] for own, at in padded])[groups.kind]
        weight = np.array([np.pad(own.weight, (0, width - len(own))) for own in groups.kinds])[
            groups.kind
        ]
        alpha, table = pt.as_tensor(fixed), counts.dense()
        if history.any():
            discount = pm.Uniform("discount", 0, 1, dims=counts.dims[:-1] or None)
            alpha = alpha + discount.reshape((-1, 1, 1)) * history

        def log_theta_of(rows: Array, columns: Array, name: str) -> Tensor:
            own = alpha[rows[..., None], np.arange(width)[:, None], columns[:, None]]
            return simplex.log_mixture(table[rows, columns], own, weight[rows[:, 0]], name)

        if counts.impossible is not None:
            log_theta = simplex.over_possible(counts, log_theta_of)
        else:
            log_theta = simplex.log_mixture(table, alpha, weight).reshape(x.shape)
        simplex.observe(x, log_theta, counts.dims)

    def sample(self, partition: Partition, attempt: Attempt) -> Draws:
        """Any discount by NUTS, then the component given it, and θ given both."""
        rng, size = np.random.default_rng(attempt.seed), CHAINS * attempt.draws
        alpha, divergences = np.empty((size, len(partition))), 0
        for row in np.unique(partition.row):
            own, group = self._groups.of_group(row), self.counts.matrix[[row]]
            terms = _Terms.of(own, group.indices, group.data)
            discount = np.zeros(size)
            if own.learns.any():
                run = terms.sample_log_odds(Attempt(attempt.draws, int(rng.integers(2**31))))
                discount, divergences = expit(run.draws.ravel()), divergences + run.divergences
            member = terms.draw_members(discount, rng)
            in_row = partition.row == row
            fixed, history = (
                partition.add_up(each)[:, in_row] for each in (own.fixed, own.history)
            )
            alpha[:, in_row] = fixed[member] + discount[:, None] * history[member]
        log_theta = gamma_poisson.step_log_gamma(partition.count, alpha, rng)
        is_fixed = all(own.is_one_dirichlet for own in self._groups.kinds)
        return Draws(
            log_theta=log_theta.reshape(CHAINS, attempt.draws, -1),
            keeps_masses=True,
            divergences=divergences,
            form="gamma-Poisson for θ, given each group's pseudocounts",
            description=str(partition),
            assumed=""
            if is_fixed
            else "the weights of components and any discount, except as they shape θ",
        )


@dataclass(frozen=True, eq=False)
class _Terms:
    """One group's likelihood under component k is Σ sign × log (fixed[k] + δ history[k])_count."""

    log_weight: Array
    fixed: Array
    history: Array
    count: Array
    sign: Array

    @classmethod
    def of(cls, own: Components, columns: Array, x: Array) -> "_Terms":
        fixed, history = (
            np.column_stack([each[:, columns], each.sum(axis=1)])
            for each in (own.fixed, own.history)
        )
        count, sign = np.append(x, x.sum()), np.append(np.ones(len(x)), -1)
        return cls(np.log(own.weight), fixed, history, count, sign)

    def sample_log_odds(self, attempt: Attempt) -> nuts.Run:
        density = nuts.log_density(_discount_model, **vars(self))
        peaks = collapsed.peaks(density, np.ones(1), np.arange(-45.0, 15.0, 0.5))
        jitter = np.random.default_rng(attempt.seed).uniform(-0.1, 0.1, CHAINS)
        return nuts.sample(density, (np.resize(peaks, CHAINS) + jitter)[:, None], attempt)

    def draw_members(self, discount: Array, rng: np.random.Generator) -> Array:
        levels, place = np.unique(discount, return_inverse=True)
        likelihood = [
            log_rising(self.fixed + levels[part, None, None] * self.history, self.count) @ self.sign
            for part in chunks(len(levels), self.fixed.size)
        ]
        ends = softmax(np.concatenate(likelihood) + self.log_weight, axis=1).cumsum(axis=1)[place]
        return np.asarray((ends[:, :-1] < rng.random((len(ends), 1))).sum(axis=1))


def _discount_model() -> pm.Model:
    with pm.Model() as model:
        log_odds = pm.Flat("position", shape=1)[0]
        pm.Potential("uniform_prior", -pt.softplus(log_odds) - pt.softplus(-log_odds))
        alpha = nuts.matrix("fixed") + pt.sigmoid(log_odds) * nuts.matrix("history")
        terms = nuts.vector("sign") * collapsed.log_rising(alpha, nuts.vector("count"))
        pm.Potential("likelihood", pt.logsumexp(nuts.vector("log_weight") + terms.sum(axis=1)))
    return model
