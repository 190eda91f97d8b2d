"""The priors that can be part of another, as users write them and as they are saved."""

from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np

from bayes_smooth.data.vectors import VectorLike
from bayes_smooth.priors._informative import informative
from bayes_smooth.priors._symmetric import NAMED, symmetric
from bayes_smooth.priors.prior import Prior, SeparatePrior
from bayes_smooth.support.errors import InputError

type MemberLike = Prior | str | float | VectorLike
"""A prior, the name of a fixed one, an α, or a vector of pseudocounts."""


def from_numbers(prior: float | VectorLike) -> SeparatePrior:
    if isinstance(prior, Real | None) or getattr(prior, "ndim", None) == 0:
        return symmetric(np.asarray(prior).item())
    return informative(prior)


def as_member(prior: MemberLike) -> SeparatePrior:
    if isinstance(prior, str):
        build = NAMED.get(prior.strip().lower().replace("_", "-"))
        member: object = build() if build else prior
    else:
        member = prior if isinstance(prior, Prior) else from_numbers(prior)
    if not isinstance(member, SeparatePrior) or member.is_raw:
        raise InputError(
            f"{getattr(member, 'name', member)!r} cannot be part of another prior; give a positive "
            f"α, pseudocounts, a mixture, a historical prior, or one of {', '.join(NAMED)}"
        )
    return member


def member_from_json(description: Mapping[str, Any]) -> SeparatePrior:
    settings = dict(description)
    return SeparatePrior.kinds[settings.pop("kind")].from_settings(settings)
