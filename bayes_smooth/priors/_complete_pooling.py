"""One distribution for all groups, under a symmetric α."""

from dataclasses import dataclass

from bayes_smooth.data.counts import Counts
from bayes_smooth.priors.prior import FixedPrior
from bayes_smooth.support.errors import MAX_ALPHA, MIN_ALPHA, require_number
from bayes_smooth.support.words import number


@dataclass(frozen=True)
class CompletePooling(FixedPrior):
    kind = "complete-pooling"
    fits_each_group = False

    alpha: float

    def pseudocounts(self, counts: Counts) -> float:
        return self.alpha

    def describe(self, counts: Counts) -> str:
        return f"one distribution for all groups, with α = {number(self.alpha)}"


def complete_pooling(alpha: float = 0.5, *, name: str | None = None) -> CompletePooling:
    """All groups share one distribution: the opposite of fitting each alone. For `compare`.

    Parameters
    ----------
    alpha
        The pseudocount that is added to the summed counts.
    name
        What results call the prior.

    Returns
    -------
    CompletePooling

    Examples
    --------
    >>> alike = [[10, 30], [11, 29], [9, 31], [10, 30]]
    >>> bs.compare(alike, ["jeffreys", bs.priors.complete_pooling()]).best
    'complete-pooling'
    """
    value = require_number(alpha, "α", MIN_ALPHA, MAX_ALPHA)
    return CompletePooling(name or "complete-pooling", value)
