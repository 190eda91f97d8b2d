"""Rates from a distribution whose shape is learned, as words, species and taxa need."""

from dataclasses import dataclass

from bayes_smooth.data.counts import Counts
from bayes_smooth.priors._pooled import pooled
from bayes_smooth.priors.hyperpriors import Hyperprior
from bayes_smooth.priors.learned_base import LearnedBase


@dataclass(frozen=True)
class HeavyTailed(LearnedBase):
    kind = "heavy-tailed"

    def strength_prior(self, counts: Counts) -> Hyperprior | None:
        return pooled().hyperprior(counts.d) if counts.n_groups > 1 else None

    def describe(self, counts: Counts) -> str:
        if counts.n_groups > 1:
            return pooled().describe(counts)
        return "each category's rate drawn from a distribution whose shape is learned"


def heavy_tailed(*, name: str | None = None) -> HeavyTailed:
    """Learn how common and rare categories are spread, and smooth each count accordingly.

    With several groups it is the same model as `pooled()`.

    Parameters
    ----------
    name
        What results call the prior.

    Returns
    -------
    HeavyTailed

    Examples
    --------
    >>> words = bs.as_counts([120, 55, 30, 14, 9, 6, 4, 3] + [2] * 10 + [1] * 60, categories=2000)
    >>> round(bs.fit(words, bs.priors.heavy_tailed()).unseen_mass.item(), 1)
    0.2
    """
    return HeavyTailed(name or "heavy-tailed")
