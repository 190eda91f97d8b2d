"""What a family gives the sampled route: a PyMC model, and draws from it."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import nutpie
import pandas as pd
import pymc as pm

from bayes_smooth.data.counts import Counts
from bayes_smooth.data.partition import Partition
from bayes_smooth.mcmc.diagnostics import CHAINS, Attempt
from bayes_smooth.mcmc.draws import Draws
from bayes_smooth.mcmc.nuts import in_double_precision, run_to_the_end
from bayes_smooth.numerics.arrays import Array
from bayes_smooth.priors import Prior


@dataclass(frozen=True, eq=False)
class Model(ABC):
    """A family supplies `declare`. It may add a quicker `sample`, and `calibration_ranks`."""

    can_calibrate: ClassVar[bool] = False

    counts: Counts
    prior: Prior

    @abstractmethod
    def declare(self, x: Array, form: str) -> None:
        """Add `theta`, and `counts` observed as x, on `self.counts.dims` to the current model."""

    def build(self, form: str = "auto") -> pm.Model:
        if form == "textbook":
            self.counts.require_all_possible("the textbook form")
        x = self.counts.on_dims(self.counts.dense())
        with pm.Model(coords=self.counts.coords) as model:
            self.declare(x, form)
        return model

    def sample(self, partition: Partition, attempt: Attempt) -> Draws:
        """Sample the whole model, and add θ up over each part."""
        with in_double_precision():
            compiled = nutpie.compile_pymc_model(self.build())
        trace = run_to_the_end(compiled, attempt, chains=CHAINS)
        theta = trace.posterior["theta"].to_numpy()
        theta = theta.reshape(CHAINS, attempt.draws, self.counts.n_groups, self.counts.d)
        return Draws.of_theta(
            theta,
            partition,
            divergences=int(trace.sample_stats["diverging"].sum()),
            form="the family's PyMC model",
            description=f"the whole model, and compared {partition}",
        )

    def calibration_ranks(self, simulations: int, seed: int) -> tuple[pd.DataFrame, str]:
        """Ranks of simulated truths among their draws, and the design; if `can_calibrate`."""
        raise NotImplementedError
