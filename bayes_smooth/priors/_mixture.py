"""Mixtures of Dirichlet priors, of which a robust prior is one."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from bayes_smooth.data.counts import Counts
from bayes_smooth.data.vectors import Vector
from bayes_smooth.numerics.arrays import Array
from bayes_smooth.priors._informative import informative
from bayes_smooth.priors._symmetric import symmetric
from bayes_smooth.priors.components import Components
from bayes_smooth.priors.members import MemberLike, as_member, member_from_json
from bayes_smooth.priors.prior import Choice, Prior, SeparatePrior
from bayes_smooth.support.errors import InputError, require_number
from bayes_smooth.support.words import listed, percent

MAX_COMPONENTS = 1000


@dataclass(frozen=True)
class Mixed(SeparatePrior):
    """If `is_robust`, the last member is the vague one."""

    kind = "mixture"

    members: tuple[SeparatePrior, ...] = field(repr=False)
    weights: tuple[float, ...]
    is_robust: bool = False

    def components(self, counts: Counts) -> Components:
        parts = [member.components(counts) for member in self.members]
        if sum(len(set(part.names)) > 1 for part in parts) > 1:  # their own names may be alike
            parts = [
                replace(part, names=tuple(f"{member.name}: {name}" for name in part.names))
                for member, part in zip(self.members, parts, strict=True)
            ]
        return Components.mixed(parts, self.weights)

    def is_informative(self, counts: Counts) -> bool:
        return any(member.is_informative(counts) for member in self.members)

    def zeros(self, counts: Counts) -> Array:
        first, *others = (member.zeros(counts) for member in self.members)
        if not self.is_robust and any((other != first).any() for other in others):
            raise InputError("a category must be zero in every component of a mixture, or in none")
        return first

    @property
    def remark(self) -> str:
        return " ".join(filter(None, (member.remark for member in self.members)))

    def describe(self, counts: Counts) -> str:
        if len(self.members) > 3:
            return f"a mixture of {len(self.members)} Dirichlet priors"
        pairs = zip(self.weights, self.members, strict=True)
        return listed(f"{percent(weight)} of {member.describe(counts)}" for weight, member in pairs)

    def as_one(self) -> Self:
        """The same, with components that tables add up under the mixture's own name."""
        return replace(self, members=tuple(replace(each, name=self.name) for each in self.members))

    def choices(self, counts: Counts) -> Iterator[Choice]:
        if not self.is_robust:
            return
        yield Choice("robust weight", self.weights[1], self._with_weight)
        for choice in self.members[0].choices(counts):
            yield choice.within(self._with_first)

    def _with_weight(self, weight: float) -> Self:
        return replace(self, weights=(1 - weight, weight))

    def _with_first(self, member: Prior) -> Self:
        return replace(self, members=(as_member(member), *self.members[1:]))

    def settings(self) -> dict[str, Any]:
        members = [member.to_json() for member in self.members]
        own = {"name": self.name, "weights": list(self.weights), "is_robust": self.is_robust}
        return own | {"members": members}

    @classmethod
    def from_settings(cls, settings: Mapping[str, Any]) -> Self:
        members = tuple(map(member_from_json, settings["members"]))
        return cls(settings["name"], members, tuple(settings["weights"]), settings["is_robust"])


def mixture(
    components: Sequence[MemberLike] | pd.DataFrame,
    weights: Sequence[float] | None = None,
    *,
    name: str | None = None,
) -> Mixed:
    """One of several Dirichlet priors. The counts of each group weigh them anew.

    Parameters
    ----------
    components
        Priors, values of α or vectors of pseudocounts. In a DataFrame each row is a component and
        each column a category, with the weights in a column called `weight`.
    weights
        In any unit; equal by default.
    name
        What results call the prior.

    Returns
    -------
    Mixed

    Examples
    --------
    >>> prior = bs.priors.mixture([[4, 10], [1, 1]], weights=[0.5, 0.5])
    >>> bs.fit([18, 2], prior).component_frame()["weight"].round(4).tolist()
    [0.0027, 0.9973]
    """
    if isinstance(components, pd.DataFrame):
        is_weight = components.columns.astype(str).str.lower() == "weight"
        if weights is None and is_weight.any():
            weights = components.iloc[:, is_weight.argmax()].tolist()
            components = components.loc[:, ~is_weight]
        is_numbered = isinstance(components.index, pd.RangeIndex)
        components = [
            informative(row, name=None if is_numbered else str(label))
            for label, row in components.iterrows()
        ]
    if not isinstance(components, list | tuple | np.ndarray):
        raise InputError("a mixture takes a list of components")
    if not 1 <= len(components) <= MAX_COMPONENTS:
        raise InputError(f"a mixture takes from 1 to {MAX_COMPONENTS:,} components")
    members = [as_member(component) for component in components]
    shares = np.ones(len(members)) if weights is None else Vector.of(weights, "the weights").values
    if len(shares) != len(members):
        raise InputError(f"give one weight for each of the {len(members)} components")
    if not (np.isfinite(shares).all() and shares.min() >= 0 and shares.sum() > 0):
        raise InputError("the weights must be finite, not negative, and not all zero")
    names = [member.name for member in members]
    members = [
        replace(member, name=f"component {k}") if names.count(member.name) > 1 else member
        for k, member in enumerate(members, 1)
    ]
    return Mixed(name or "mixture", tuple(members), tuple((shares / shares.sum()).tolist()))


def robust(prior: MemberLike, weight: float = 0.2, *, name: str | None = None) -> Mixed:
    """Mix a prior with Dirichlet(1, ..., 1), so that it gives way to counts that conflict with it.

    Parameters
    ----------
    prior
        An informative prior, a mixture or a historical one.
    weight
        That of the vague component: the probability that the prior does not apply.
    name
        What results call the prior.

    Returns
    -------
    Mixed

    Examples
    --------
    >>> float(bs.fit([18, 2], [15, 85]).mean[0].round(2))
    0.28
    >>> float(bs.fit([18, 2], bs.priors.robust([15, 85])).mean[0].round(2))
    0.86
    """
    member, weight = as_member(prior), require_number(weight, "the robust weight", 0, 1)
    members = member, symmetric(1, name="vague")
    return Mixed(name or f"robust {member.name}", members, (1 - weight, weight), is_robust=True)
