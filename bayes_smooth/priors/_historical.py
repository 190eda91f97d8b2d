"""Earlier counts as a prior, at a discount: the normalised power prior."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from bayes_smooth.data.containers import CountsLike, labelled_counts
from bayes_smooth.data.counts import Counts
from bayes_smooth.data.vectors import Vector
from bayes_smooth.priors.components import Components
from bayes_smooth.priors.prior import Choice, SeparatePrior
from bayes_smooth.support.errors import MAX_ALPHA, InputError, require_number
from bayes_smooth.support.words import number


@dataclass(frozen=True)
class Historical(SeparatePrior):
    """θ ~ Dirichlet(α + discount × history). A discount of None is learned, for each group."""

    kind = "historical"

    history: Vector = field(repr=False)
    discount: float | None
    alpha: float

    def components(self, counts: Counts) -> Components:
        history = self.history.aligned(counts, "the history", lacking=0.0)
        if self.discount is None:
            return Components.one(self.name, np.full(counts.d, self.alpha), history)
        return Components.one(self.name, self.alpha + self.discount * history)

    def is_informative(self, counts: Counts) -> bool:
        return self.discount != 0

    def describe(self, counts: Counts) -> str:
        discount = "learned" if self.discount is None else number(self.discount)
        size = number(self.history.values.sum())
        noun = "observation" if size == "1" else "observations"
        return f"α = {number(self.alpha)} plus {size} earlier {noun}, discount {discount}"

    def choices(self, counts: Counts) -> Iterator[Choice]:
        yield Choice(
            "weight of the history", self.discount, lambda value: replace(self, discount=value)
        )

    def settings(self) -> dict[str, Any]:
        own = {"name": self.name, "discount": self.discount, "alpha": self.alpha}
        return own | {"history": self.history.to_json()}

    @classmethod
    def from_settings(cls, settings: Mapping[str, Any]) -> Self:
        history = Vector.of(settings["history"], "the history")
        return cls(settings["name"], history, settings["discount"], settings["alpha"])


def historical(
    counts: CountsLike,
    discount: float | None = None,
    alpha: float = 0.5,
    *,
    name: str | None = None,
) -> Historical:
    """Borrow from the counts of one earlier study.

    Parameters
    ----------
    counts
        One vector, matched by label if it has labels. For several studies, fit `pooled` to them
        and use its `as_prior()`.
    discount
        What each earlier observation counts for, from 0 to 1. By default it is learned from how
        well the two agree, under a uniform prior.
    alpha
        The pseudocount that came before the earlier study.
    name
        What results call the prior.

    Returns
    -------
    Historical

    Examples
    --------
    >>> prior = bs.priors.historical([9, 20, 9, 473])
    >>> bs.fit([3, 11, 3, 669], prior).component_frame()["discount"].round(3).tolist()
    [0.217]
    """
    past = labelled_counts(counts)
    if past.n_groups > 1:
        raise InputError(
            "historical takes one study; for several, use fit(studies, 'pooled').as_prior()"
        )
    history = Vector(
        past.dense()[0].astype(float), None if past.is_numbered else past.named.astype(str)
    )
    if history.labels is not None:
        history = replace(history, values=history.values[: len(past.named)])
    if discount is not None:
        discount = require_number(discount, "the discount", 0, 1)
    alpha = require_number(alpha, "α", 1e-12, MAX_ALPHA)
    return Historical(name or "historical", history, discount, alpha)
