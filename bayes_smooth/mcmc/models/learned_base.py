"""The pooled and heavy-tailed priors, whose base has rates from a learned distribution."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pymc as pm
import pytensor.tensor as pt

from bayes_smooth.data.partition import Partition
from bayes_smooth.mcmc import gamma_poisson, rate_prior, simplex, variables
from bayes_smooth.mcmc.diagnostics import CHAINS, Attempt
from bayes_smooth.mcmc.draws import Draws
from bayes_smooth.mcmc.model import Model
from bayes_smooth.mcmc.rate_sampler import RateSampler
from bayes_smooth.numerics.arrays import Array
from bayes_smooth.numerics.threads import one_thread
from bayes_smooth.priors import LearnedBase


@dataclass(frozen=True, eq=False)
class LearnedBaseModel(Model):
    prior: LearnedBase

    def declare(self, x: Array, form: str) -> None:
        """Every rate is a variable."""
        self.prior.require_learnable(self.counts)
        log_rate = rate_prior.log_rates(np.atleast_2d(x))
        log_base, dims = log_rate - pt.logsumexp(log_rate), self.counts.dims
        hyperprior = self.prior.strength_prior(self.counts)
        if hyperprior is None:
            simplex.observe(x, log_base.reshape(x.shape), dims)
            return
        base = pm.Deterministic("base", pt.exp(pt.maximum(log_base, -300)), dims="category")
        simplex.observe_learned(x, variables.positive("strength", hyperprior) * base, dims, form)

    @cached_property
    def _sampler(self) -> RateSampler:
        return RateSampler(self.counts, self.prior.strength_prior(self.counts))

    @one_thread()
    def sample(self, partition: Partition, attempt: Attempt) -> Draws:
        sampler, rng = self._sampler, np.random.default_rng(attempt.seed)
        run = sampler.sample_density(attempt)
        drawn = sampler.draw_parts(run.draws.reshape(-1, run.draws.shape[-1]), partition, rng)
        log_theta, learned, what, assumed = np.log(drawn.rates), {}, "the distribution of rates", ""
        if sampler.hyperprior:
            alpha = np.empty_like(drawn.rates)
            for row in np.unique(partition.row):  # merged parts give each group its own sum
                rates = drawn.rates[:, partition.row == row]
                strength = sampler.strength(drawn.level, rates.sum(axis=1))
                alpha[:, partition.row == row] = rates * (strength / rates.sum(axis=1))[:, None]
            log_theta = gamma_poisson.step_log_gamma(partition.count, alpha, rng)
            learned["log strength"] = np.log(strength).reshape(CHAINS, -1)
            what += " and the strength"
            assumed = "the saddle-point approximation, which both routes use for pooling"
        return Draws(
            log_theta=log_theta.reshape(CHAINS, -1, len(partition)),
            keeps_masses=sampler.hyperprior is not None,
            is_comparable=drawn.is_close,
            parameters=learned,
            divergences=run.divergences,
            doubt=run.doubt,
            form="the other categories' rates integrated out",
            description=f"{what}, from all the counts, and given each draw θ for {partition}",
            assumed=assumed,
        )
