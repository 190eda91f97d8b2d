"""Hold sampled averages against exact values, allowing for Monte Carlo error."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import ndtri, rel_entr

from bayes_smooth.mcmc.diagnostics import effective_draws
from bayes_smooth.numerics.arrays import Array

FALSE_ALARM_RATE = 0.005  # for all comparisons of one run together
_AS_GOOD_AS_EXACT = 1e9  # draws


def critical_z(comparisons: int) -> float:
    return float(-ndtri(FALSE_ALARM_RATE / (2 * comparisons)))


def named(names: list[str]) -> pd.DataFrame:
    """Labels for quantities that belong to no group."""
    return pd.DataFrame({"group": "", "category": names})


@dataclass(frozen=True, eq=False)
class Sampled:
    """Draws (chain × draw × quantity), with their labels and their exact mean and sd.

    `exact_draws` is what the exact figures are worth, if they too are from Monte Carlo draws.
    """

    labels: pd.DataFrame
    draws: Array
    mean: Array
    sd: Array
    exact_draws: float

    def only(self, chosen: Array) -> "Sampled":
        return replace(
            self,
            labels=self.labels[chosen],
            draws=self.draws[..., chosen],
            mean=self.mean[chosen],
            sd=self.sd[chosen],
        )

    def compare_means(self, statistic: str) -> pd.DataFrame:
        average, error, z = _test((self.draws - self.mean) / self.sd, self.exact_draws)
        return self._rows(statistic, self.mean, self.mean + self.sd * average, self.sd * error, z)

    def compare_sds(self, statistic: str) -> pd.DataFrame:
        excess, error, z = _test(((self.draws - self.mean) / self.sd) ** 2 - 1, self.exact_draws)
        return self._rows(statistic, self.sd, self.sd * np.sqrt(1 + excess), self.sd * error / 2, z)

    def _rows(
        self, statistic: str, exact: Array, sampled: Array, error: Array, z: Array
    ) -> pd.DataFrame:
        return self.labels.assign(
            statistic=statistic, exact=exact, sampled=sampled, mcse=error, z=z
        )


def _effective_size(draws: Array) -> Array:
    """Antithetic chains can claim more than one effective draw a draw; that is too noisy."""
    if not draws.size:
        return np.zeros(0)
    return np.asarray(np.minimum(effective_draws(draws), draws.shape[0] * draws.shape[1]))


def _test(deviations: Array, exact_draws: float) -> tuple[Array, Array, Array]:
    """The average deviation, its Monte Carlo error, and a z score.

    The averages of skewed quantities have a lopsided t statistic, which would raise false alarms
    in the far tail; Hall's transformation (1992) removes that.
    """
    if not deviations.size:
        return np.zeros(0), np.zeros(0), np.zeros(0)
    average, sd = deviations.mean(axis=(0, 1)), np.maximum(deviations.std(axis=(0, 1)), 1e-300)
    size = _effective_size(deviations)
    error = sd * np.sqrt(1 / size + 1 / exact_draws)
    standard = (deviations - average) / sd
    bend = (standard * standard * standard).mean(axis=(0, 1)) / (3 * np.sqrt(size))
    t = np.clip(average / error, -1e6, 1e6)
    corrected = t + bend * t**2 + bend**2 * t**3 / 3 + bend / 2
    # The correction is for the tail near the threshold, and overshoots far beyond it.
    return average, error, np.where(np.abs(t) < 10, corrected, t)


def compare_chances(
    labels: pd.DataFrame, statistic: str, happens: Array, chance: float, exact_draws: float
) -> pd.DataFrame:
    """How often events happen (chain × draw × event), against their exact probabilities.

    z is the signed root of the likelihood ratio, which stays near normal for rare events.
    """
    share, size = happens.mean(axis=(0, 1)), _effective_size(happens.astype(float))
    exact_size = min(exact_draws, _AS_GOOD_AS_EXACT)
    common = (size * share + exact_size * chance) / (size + exact_size)

    def deviance(observed: Array | float) -> Array:
        return np.asarray(2 * (rel_entr(observed, common) + rel_entr(1 - observed, 1 - common)))

    squared = np.maximum(size * deviance(share) + exact_size * deviance(chance), 0)
    return labels.assign(
        statistic=statistic,
        exact=chance,
        sampled=share,
        mcse=np.sqrt(common * (1 - common) * (1 / size + 1 / exact_size)),
        z=np.sign(share - chance) * np.sqrt(squared),
    )
