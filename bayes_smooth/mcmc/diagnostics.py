"""ArviZ's convergence diagnostics, and the gate that a run must pass."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from bayes_smooth.numerics.arrays import Array
from bayes_smooth.numerics.arviz_statistics import compute_ess, compute_r_hat

CHAINS = 4
MAX_R_HAT = 1.01
MIN_ESS = 400


@dataclass(frozen=True)
class Attempt:
    """The settings of one run; `draws` is for each chain."""

    draws: int
    seed: int
    target_accept: float = 0.85


@dataclass(frozen=True)
class Diagnostics:
    """The worst values over the sampled quantities."""

    chains: int
    draws: int
    divergences: int
    r_hat: float
    ess_bulk: float

    @classmethod
    def of(cls, draws: Array, divergences: int) -> Self:
        """Diagnose an array of chain × draw × quantity."""
        r_hat = np.nan_to_num(compute_r_hat(draws), nan=np.inf, posinf=np.inf)
        ess = np.nan_to_num(compute_ess(draws, "bulk"))
        return cls(len(draws), draws.shape[1], divergences, float(r_hat.max()), float(ess.min()))

    @property
    def faults(self) -> list[str]:
        """Why the run cannot be relied on; empty if it can."""
        tests = {
            f"{self.divergences} divergences": self.divergences == 0,
            f"R-hat {self.r_hat:.3f} is above {MAX_R_HAT}": self.r_hat <= MAX_R_HAT,
            f"{self.ess_bulk:.0f} effective draws are under {MIN_ESS}": self.ess_bulk >= MIN_ESS,
        }
        return [fault for fault, passed in tests.items() if not passed]


def effective_draws(draws: Array) -> Array:
    """The effective sample size for the mean of each quantity."""
    return np.asarray(np.nan_to_num(compute_ess(draws, "mean"), nan=1.0))


def attempts(draws: int | None, seed: int) -> list[Attempt]:
    """Ever more careful runs, to be made until one is decisive.

    A length that the user chose is kept, and repeated once to rule out bad luck.
    """
    lengths = [draws, draws] if draws else [1000, 3000, 8000]
    seeds = np.random.SeedSequence(seed).generate_state(3).tolist()
    return [Attempt(*run) for run in zip(lengths, seeds, [0.85, 0.95, 0.99], strict=False)]
