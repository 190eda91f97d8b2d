"""What every kind of prior can say about itself."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from bayes_smooth.data.counts import Counts
from bayes_smooth.numerics.arrays import Array, distinct
from bayes_smooth.priors.components import Components, GroupComponents
from bayes_smooth.priors.hyperpriors import Hyperprior


@dataclass(frozen=True)
class Choice:
    """A setting of the user's, and the same prior `at` any other value of it.

    It lies between 0 and 1 unless it `is_strength`. `value` is None where it is learned.
    """

    name: str
    value: float | None
    at: Callable[[float], "Prior"]
    is_strength: bool = False

    def within(self, whole: Callable[["Prior"], "Prior"], place: str = "") -> "Choice":
        """The same setting, seen from the prior that `whole` builds around this one."""
        return replace(self, name=self.name + place, at=lambda value: whole(self.at(value)))


@dataclass(frozen=True)
class Prior(ABC):
    """An immutable description. How to solve it and to sample it belongs to its family.

    Attributes
    ----------
    kind
        The family's name in studies and saved files.
    fits_each_group
        False for a prior that only `compare` can use, as it gives no group an estimate of its own.
    differs_by_group, keeps_groups_apart
        Whether groups are given different priors, and whether they learn nothing from each other.
    """

    kind: ClassVar[str]
    fits_each_group: ClassVar[bool] = True
    differs_by_group: ClassVar[bool] = False
    keeps_groups_apart: ClassVar[bool] = False

    name: str

    @abstractmethod
    def describe(self, counts: Counts) -> str:
        """A phrase for a methods paragraph, such as "α = 0.5"."""

    @abstractmethod
    def draw_alpha(self, counts: Counts, rng: np.random.Generator, size: int) -> Array | None:
        """Draws of the d pseudocounts before any data are seen; None if the prior is improper."""

    def hyperprior(self, d: int) -> Hyperprior | None:
        """The distribution of an unknown α or strength, if there is one."""
        return None

    def learned(self, counts: Counts, alpha: Array) -> dict[str, Array]:
        """Draws of the unknown parameters by name, from draws of the d pseudocounts."""
        return {}

    @property
    def is_raw(self) -> bool:
        """Whether it adds nothing, which leaves the estimate x / N."""
        return False

    def is_informative(self, counts: Counts) -> bool:
        """Whether it carries rates that came from the user."""
        return False

    def zeros(self, counts: Counts) -> Array:
        """True where it gives a cell no pseudocount; it broadcasts to group × category."""
        return np.zeros(1, dtype=bool)

    def sharing_rows(self, counts: Counts) -> Array:
        """The groups that are all given the same informative prior, if there are several."""
        is_shared = counts.n_groups > 1 and self.is_informative(counts)
        return np.arange(counts.n_groups if is_shared else 0)

    def choices(self, counts: Counts) -> Iterator[Choice]:
        """The user's own settings, along which a claim may tip."""
        return iter(())

    @property
    def remark(self) -> str:
        """Anything that a summary should say of how it was made."""
        return ""

    def current(self) -> "Prior":
        """The prior for a new fit. Only one that is kept for old files gives another."""
        return self

    def for_one_group(self) -> "Prior":
        """The prior of one distribution that all groups share."""
        return self

    def can_stand_for(self, other: "Prior") -> bool:
        """Whether it may take the other's name in a report without misleading."""
        return self.kind == other.kind

    def settings(self) -> dict[str, Any]:
        """The fields as plain data. Override both this and `from_settings` if they are not."""
        return asdict(self)

    @classmethod
    def from_settings(cls, settings: Mapping[str, Any]) -> Self:
        return cls(**settings)

    def to_json(self) -> dict[str, Any]:
        """The whole description, as `json.dumps` takes it."""
        return {"kind": self.kind, **self.settings()}


@dataclass(frozen=True)
class SeparatePrior(Prior):
    """A prior under which groups learn nothing from each other. It can be part of another."""

    keeps_groups_apart = True
    kinds: ClassVar[dict[str, type["SeparatePrior"]]] = {}

    def __init_subclass__(cls) -> None:
        if "kind" in vars(cls):
            SeparatePrior.kinds.setdefault(cls.kind, cls)

    @abstractmethod
    def components(self, counts: Counts) -> Components:
        """The mixture of Dirichlets that it gives a group."""

    def _in_groups(self, counts: Counts) -> GroupComponents:
        return GroupComponents((self.components(counts),), np.zeros(counts.n_groups, dtype=np.intp))

    def in_groups(self, counts: Counts) -> GroupComponents:
        """That of each group, with nothing on its impossible cells."""
        groups = self._in_groups(counts)
        if counts.impossible is None:
            return groups
        rows, kind = distinct(groups.kind, counts.patterns[1])
        possible = counts.possible
        return GroupComponents(
            tuple(groups.of_group(row).only_in(possible[row]) for row in rows), kind
        )

    def for_groups_of(self, counts: Counts) -> "SeparatePrior":
        """The same, for counts that may lack some of the groups that it names."""
        return self

    def draw_alpha(self, counts: Counts, rng: np.random.Generator, size: int) -> Array | None:
        """Draw × group × category."""
        return self.in_groups(counts).draw(rng, size)


@dataclass(frozen=True)
class FixedPrior(SeparatePrior):
    """One Dirichlet distribution, with nothing to learn."""

    @abstractmethod
    def pseudocounts(self, counts: Counts) -> float | Array:
        """One α for all categories, or one for each."""

    def components(self, counts: Counts) -> Components:
        return Components.one(self.name, np.broadcast_to(self.pseudocounts(counts), counts.d))

    def draw_alpha(self, counts: Counts, rng: np.random.Generator, size: int) -> Array | None:
        if self.is_raw:
            return None
        if counts.impossible is not None:
            return super().draw_alpha(counts, rng, size)
        return np.broadcast_to(self.pseudocounts(counts), (size, counts.d))
