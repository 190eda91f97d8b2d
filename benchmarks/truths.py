"""Settings with a known truth: vectors and groups; flat, skewed and heavy-tailed."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np


def flat(rng, d):
    return rng.dirichlet(np.full(d, 20.0))


def skewed(rng, d):
    return rng.dirichlet(np.full(d, 0.2))


def heavy_tailed(rng, d):
    weights = np.arange(1.0, d + 1) ** -1.1
    return rng.permutation(weights / weights.sum())


class Setting(NamedTuple):
    """Groups vary around one base, as a Dirichlet with this strength for each category."""

    base: Callable
    d: int
    n: int
    groups: int = 1
    strength: float = 0

    def __str__(self):
        shape = (
            f"{self.groups} groups (strength {self.strength:g} d)" if self.groups > 1 else "vector"
        )
        return f"{self.base.__name__.replace('_', '-')} {shape}, d = {self.d:,}, N = {self.n:,}"

    def draw(self, seed):
        """The true rates, one row a group, and counts from them."""
        rng = np.random.default_rng([seed, self.d, self.n, self.groups])
        truth = self.base(rng, self.d)[None]
        if self.groups > 1:
            truth = rng.dirichlet(np.maximum(self.strength * self.d * truth[0], 1e-9), self.groups)
        return truth, rng.multinomial(self.n, truth)


_VECTORS = [(2, 100), (6, 60), (30, 100), (100, 1000), (1000, 500), (10_000, 20_000)]
_GROUPS = [(2, 20, 40, 10), (4, 50, 2, 5), (10, 100, 10, 3), (20, 200, 8, 1000), (200, 500, 6, 2)]
SETTINGS = [
    Setting(base, *sizes) for base in (flat, skewed, heavy_tailed) for sizes in _VECTORS + _GROUPS
]
