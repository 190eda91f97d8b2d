"""Sample one unknown α, and θ given each draw of it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pymc as pm
import pytensor.tensor as pt

from bayes_smooth.data.containers import as_counts
from bayes_smooth.data.counts import Counts
from bayes_smooth.data.partition import Partition
from bayes_smooth.mcmc import collapsed, gamma_poisson, nuts, ranks, simplex, variables
from bayes_smooth.mcmc.diagnostics import CHAINS, Attempt
from bayes_smooth.mcmc.draws import Draws
from bayes_smooth.mcmc.model import Model
from bayes_smooth.mcmc.variables import Tensor
from bayes_smooth.numerics.arrays import Array, merge
from bayes_smooth.numerics.draws import log_dirichlet, multinomial
from bayes_smooth.numerics.special import log_rising
from bayes_smooth.priors import Hierarchical
from bayes_smooth.priors.hyperpriors import FlatEntropy, Hyperprior

_SIMULATED_OBSERVATIONS, _SIMULATED_CELLS = 100, 50


@dataclass(frozen=True, eq=False)
class HierarchicalModel(Model):
    can_calibrate = True

    prior: Hierarchical

    def declare(self, x: Array, form: str) -> None:
        counts, relative = self.counts, self.prior.relative_alpha(self.counts)
        scale = variables.positive("alpha", self.prior.hyperprior(counts.d))
        alpha = scale * (np.ones(counts.d) if relative is None else relative)
        if counts.impossible is None:
            simplex.observe_learned(x, alpha, counts.dims, form)
        else:
            simplex.observe(x, simplex.log_dirichlet_of(counts, alpha), counts.dims)

    def sample(self, partition: Partition, attempt: Attempt) -> Draws:
        counts, relative = self.counts, self.prior.relative_alpha(self.counts)
        run = sample_log_alpha(counts, relative, self.prior.hyperprior(counts.d), attempt)
        alpha_by_part = np.exp(run.draws) * partition.add_up(relative)
        rng = np.random.default_rng(attempt.seed)
        return Draws(
            log_theta=gamma_poisson.step_log_gamma(partition.count, alpha_by_part, rng),
            keeps_masses=True,
            parameters={"log α": run.draws[..., 0]},
            divergences=run.divergences,
            doubt=run.doubt,
            form="Dirichlet-multinomial for α, and gamma-Poisson for θ",
            description=f"log α, from all the counts, and given each draw θ for {partition}",
        )

    def calibration_ranks(self, simulations: int, seed: int) -> tuple[pd.DataFrame, str]:
        d, hyperprior = self.counts.d, self.prior.hyperprior(self.counts.d)
        relative = ranks.few_cells(self.prior.relative_alpha(self.counts), d, _SIMULATED_CELLS)
        rng, rows = np.random.default_rng(seed), []
        for alpha in hyperprior.draw(rng, simulations):
            x = multinomial(rng, _SIMULATED_OBSERVATIONS, log_dirichlet(rng, alpha * relative))
            attempt = Attempt(400, int(rng.integers(2**31)))
            run = sample_log_alpha(as_counts(x), relative, hyperprior, attempt, chains=1)
            drawn = np.exp(run.draws.ravel()[::8])
            at_truth = _log_likelihood(x, alpha * relative)
            at_draws = _log_likelihood(x, np.outer(drawn, relative))
            rows.append([ranks.rank(rng, alpha, drawn), ranks.rank(rng, at_truth, at_draws)])
        table = pd.DataFrame(np.array(rows), columns=["log α", "log likelihood"])
        return table, f"{_SIMULATED_OBSERVATIONS} observations in {len(relative)} blocks of cells"


def _log_likelihood(x: Array, alpha: Array) -> Array:
    return np.asarray(log_rising(alpha, x).sum(axis=-1) - log_rising(alpha.sum(axis=-1), x.sum()))


def _reduced_model(add_hyperprior: Callable[[Tensor], None] = collapsed.add_hyperprior) -> pm.Model:
    with pm.Model() as model:
        weight, count = nuts.vector("weight"), nuts.vector("count")
        log_alpha = pm.Flat("position", shape=1)[0]
        add_hyperprior(log_alpha)
        alpha = pt.exp(log_alpha) * nuts.vector("relative")
        pm.Potential("likelihood", weight * collapsed.log_rising(alpha, count))
    return model


def _flat_entropy_model() -> pm.Model:
    return _reduced_model(collapsed.add_flat_entropy)


def sample_log_alpha(
    counts: Counts,
    relative: Array | None,
    hyperprior: Hyperprior,
    attempt: Attempt,
    chains: int = CHAINS,
) -> nuts.Run:
    """Draws of log α, where category j has the pseudocount α × relative[j]."""
    table = counts.matrix.tocoo()  # not its tally, which belongs to the exact route
    totals = table.sum(axis=1)
    is_seen = totals > 0
    of_cells = np.ones(table.nnz) if relative is None else relative[table.col]
    of_totals = np.full(len(totals), counts.d if relative is None else relative.sum())
    if counts.impossible is not None:
        of_totals = (counts.possible * (1 if relative is None else relative)).sum(axis=1)
    totals, of_totals = totals[is_seen], of_totals[is_seen]
    weight, count, of_terms = merge(
        np.append(np.ones(table.nnz), -np.ones(len(totals))),
        np.append(table.data, totals),
        np.append(of_cells, of_totals),
    )
    hyper = collapsed.hyperprior_data(hyperprior)
    model = _flat_entropy_model if isinstance(hyperprior, FlatEntropy) else _reduced_model
    density = nuts.log_density(model, weight=weight, count=count, relative=of_terms, hyper=hyper)
    # Chains start on every peak that matters, so that R-hat shows it if they cannot cross over.
    peaks = collapsed.peaks(density, np.ones(1), np.arange(-50.0, 50.0, 0.5))
    jitter = np.random.default_rng(attempt.seed).uniform(-0.1, 0.1, chains)
    run = nuts.sample(density, (np.resize(peaks, chains) + jitter)[:, None], attempt)
    return collapsed.with_rounding_doubt(run, weight, count)
