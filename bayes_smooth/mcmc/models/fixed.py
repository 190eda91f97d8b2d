"""A fixed Dirichlet prior."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from bayes_smooth.data.partition import Partition
from bayes_smooth.mcmc import ranks, simplex, variables
from bayes_smooth.mcmc.diagnostics import Attempt
from bayes_smooth.mcmc.draws import Draws
from bayes_smooth.mcmc.gamma_poisson import sample_log_gamma
from bayes_smooth.mcmc.model import Model
from bayes_smooth.numerics.arrays import Array
from bayes_smooth.numerics.draws import log_dirichlet, multinomial
from bayes_smooth.numerics.sums import sum_of_others
from bayes_smooth.priors import FixedPrior

_TEXTBOOK_MAX_TOTAL = 10**7
_SIMULATED_OBSERVATIONS, _SIMULATED_CELLS = 20, 4


@dataclass(frozen=True, eq=False)
class FixedModel(Model):
    can_calibrate = True

    prior: FixedPrior

    @property
    def _scale_and_relative(self) -> tuple[float, Array | None]:
        alpha = self.prior.pseudocounts(self.counts)
        return (1.0, alpha) if isinstance(alpha, np.ndarray) else (alpha, None)

    def declare(self, x: Array, form: str) -> None:
        alpha = self.prior.pseudocounts(self.counts) * np.ones(self.counts.d)
        textbook_fails = (x + alpha).min() < 1 or x.sum(axis=-1).max() > _TEXTBOOK_MAX_TOTAL
        if form == "auto" and (textbook_fails or self.counts.impossible is not None):
            simplex.observe(x, simplex.log_dirichlet_of(self.counts, alpha), self.counts.dims)
        else:
            variables.observe_textbook(x, alpha, self.counts.dims)

    def sample(self, partition: Partition, attempt: Attempt) -> Draws:
        scale, relative = self._scale_and_relative
        run = sample_log_gamma(partition.count, scale * partition.add_up(relative), attempt)
        return Draws(
            log_theta=run.draws,
            keeps_masses=True,
            divergences=run.divergences,
            doubt=run.doubt,
            form="gamma-Poisson in logs",
            description=str(partition),
        )

    def calibration_ranks(self, simulations: int, seed: int) -> tuple[pd.DataFrame, str]:
        scale, relative = self._scale_and_relative
        alpha = scale * ranks.few_cells(relative, self.counts.d, _SIMULATED_CELLS)
        rng = np.random.default_rng(seed)
        log_truth = log_dirichlet(rng, np.tile(alpha, (simulations, 1)))
        x = multinomial(rng, _SIMULATED_OBSERVATIONS, log_truth)
        # The gammas are independent, so one run samples every simulation.
        run = sample_log_gamma(x.ravel(), np.tile(alpha, simulations), Attempt(250, seed, 0.9))
        truths = _ranked_quantities(x, log_truth)
        drawn = _ranked_quantities(x, run.draws[:, ::5].reshape(-1, *x.shape))
        table = pd.DataFrame({name: ranks.rank(rng, truths[name], drawn[name]) for name in truths})
        return table, f"{_SIMULATED_OBSERVATIONS} observations in {len(alpha)} blocks of cells"


def _ranked_quantities(x: Array, log_g: Array) -> dict[str, Array]:
    log_theta = log_g - np.logaddexp.reduce(log_g, axis=-1, keepdims=True)
    log_odds = log_g - sum_of_others(log_g, np.logaddexp)
    return {
        "first cell": log_odds[..., 0],
        "last cell": log_odds[..., -1],
        "log likelihood": (x * log_theta).sum(axis=-1).round(10),
    }
