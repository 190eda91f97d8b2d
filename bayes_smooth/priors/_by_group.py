"""A prior for each group."""

from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd

from bayes_smooth.data.counts import Counts, label_index, positions
from bayes_smooth.numerics.arrays import Array
from bayes_smooth.priors._informative import informative
from bayes_smooth.priors.components import Components, GroupComponents
from bayes_smooth.priors.members import MemberLike, as_member, member_from_json
from bayes_smooth.priors.prior import Choice, Prior, SeparatePrior
from bayes_smooth.support.errors import InputError
from bayes_smooth.support.words import listed

_MOST_VARIED = 4  # groups whose own choices are followed


@dataclass(frozen=True)
class ByGroup(SeparatePrior):
    kind = "by-group"
    differs_by_group = True

    groups: tuple[str, ...]
    members: tuple[SeparatePrior, ...] = field(repr=False)
    default: SeparatePrior

    def components(self, counts: Counts) -> Components:
        raise InputError("by_group cannot be part of another prior; put that prior inside it")

    def _rows(self, counts: Counts) -> Array:
        return positions(counts.groups, list(self.groups), "the counts lack the prior's group")

    def _in_groups(self, counts: Counts) -> GroupComponents:
        kind = np.full(counts.n_groups, len(self.members))
        kind[self._rows(counts)] = np.arange(len(self.members))
        used, kind = np.unique(kind, return_inverse=True)
        priors = *self.members, self.default
        return GroupComponents(tuple(priors[k].components(counts) for k in used), kind)

    def for_groups_of(self, counts: Counts) -> SeparatePrior:
        known = set() if counts.groups is None else set(counts.groups.astype(str))
        kept = {g: m for g, m in zip(self.groups, self.members, strict=True) if g in known}
        return replace(self, groups=tuple(kept), members=tuple(kept.values()))

    def for_one_group(self) -> Prior:
        raise InputError("by_group has no one prior that all groups could share")

    def is_informative(self, counts: Counts) -> bool:
        return any(member.is_informative(counts) for member in (*self.members, self.default))

    def zeros(self, counts: Counts) -> Array:
        counts.require_listable(counts.n_groups * counts.d)
        zeros = np.broadcast_to(self.default.zeros(counts), counts.table.shape).copy()
        for row, member in zip(self._rows(counts), self.members, strict=True):
            zeros[row] = member.zeros(counts)
        return zeros

    def sharing_rows(self, counts: Counts) -> Array:
        others = np.setdiff1d(np.arange(counts.n_groups), self._rows(counts))
        return others if len(others) > 1 and self.default.is_informative(counts) else others[:0]

    def describe(self, counts: Counts) -> str:
        pairs = zip(self.groups[:3], self.members, strict=False)
        each = [f"for {group}, {member.describe(counts)}" for group, member in pairs]
        if len(self.groups) > len(each):
            each.append(f"their own for {len(self.groups) - len(each):,} more")
        if len(self.groups) < counts.n_groups:
            each.append(f"otherwise {self.default.describe(counts)}")
        return "; ".join(each)

    @property
    def remark(self) -> str:
        remarks = (member.remark for member in (*self.members, self.default))
        return " ".join(dict.fromkeys(filter(None, remarks)))

    def choices(self, counts: Counts) -> Iterator[Choice]:
        """Of the first groups of these counts, by label, that have any."""
        present = set() if counts.groups is None else set(counts.groups.astype(str))
        places = sorted((group, k) for k, group in enumerate(self.groups) if group in present)
        with_choices = [(g, k) for g, k in places if any(self.members[k].choices(counts))]
        for group, position in with_choices[:_MOST_VARIED]:
            for choice in self.members[position].choices(counts):
                yield choice.within(partial(self._with, position), f" for {group}")
        if present - set(self.groups):
            for choice in self.default.choices(counts):
                yield choice.within(self._with_default, " for the other groups")

    def _with(self, position: int, member: Prior) -> Self:
        members = list(self.members)
        members[position] = as_member(member)
        return replace(self, members=tuple(members))

    def _with_default(self, member: Prior) -> Self:
        return replace(self, default=as_member(member))

    def settings(self) -> dict[str, Any]:
        members = {g: member.to_json() for g, member in zip(self.groups, self.members, strict=True)}
        return {"name": self.name, "members": members, "default": self.default.to_json()}

    @classmethod
    def from_settings(cls, settings: Mapping[str, Any]) -> Self:
        members = tuple(map(member_from_json, settings["members"].values()))
        default = member_from_json(settings["default"])
        return cls(settings["name"], tuple(settings["members"]), members, default)


def by_group(
    priors: Mapping[Hashable, MemberLike] | pd.DataFrame,
    default: MemberLike = "jeffreys",
    *,
    name: str | None = None,
) -> ByGroup:
    """Give some groups a prior of their own, such as a historical one for the control arm alone.

    Parameters
    ----------
    priors
        From a group to its prior: a fixed one, a mixture or a historical one. Or a table of
        pseudocounts, with a row a group.
    default
        The prior of every other group.
    name
        What results call the prior.

    Returns
    -------
    ByGroup

    Examples
    --------
    >>> trial = {"control": [7, 33], "drug": [0, 40]}
    >>> bs.fit(trial, bs.priors.by_group({"control": [15, 85]})).mean.values[:, 0].round(3)
    array([0.157, 0.012])
    """
    if isinstance(priors, pd.DataFrame):
        labels, members = priors.index, [informative(row) for _, row in priors.iterrows()]
    elif isinstance(priors, Mapping):
        labels, members = list(priors), [as_member(prior) for prior in priors.values()]  # type: ignore[misc]
    else:
        raise InputError("by_group takes a mapping from groups to priors, or a table")
    groups = label_index(labels).astype(str)
    if groups.has_duplicates:
        raise InputError(f"by_group repeats the group {listed(groups[groups.duplicated()])}")
    return ByGroup(name or "by group", tuple(groups), tuple(members), as_member(default))
