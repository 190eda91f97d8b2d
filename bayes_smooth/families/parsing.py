"""Priors from what users write: a number, a vector, a name with settings, or JSON."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from bayes_smooth.data.counts import Counts
from bayes_smooth.data.structure import ruling_out
from bayes_smooth.data.vectors import VectorLike
from bayes_smooth.families.registry import builders, family_of_kind
from bayes_smooth.priors import Prior, by_group, symmetric
from bayes_smooth.priors.members import from_numbers
from bayes_smooth.support.errors import InputError

type PriorLike = Prior | str | float | VectorLike
"""A prior, an α, a vector or table of pseudocounts, or text such as "hierarchical:median=1"."""

type PriorsLike = PriorLike | Sequence[PriorLike] | Mapping[str, PriorLike]
"""One prior, a list of them, or a mapping from the names to give them."""


def as_prior(prior: PriorLike) -> Prior:
    if isinstance(prior, Prior):
        return prior.current()
    if isinstance(prior, str):
        return _parse(prior)
    return by_group(prior) if isinstance(prior, pd.DataFrame) else from_numbers(prior)


def as_priors(priors: PriorsLike) -> dict[str, Prior]:
    """Several priors by name: a mapping keeps its keys, and repeated names are numbered."""
    if isinstance(priors, Mapping):
        named = {str(name): as_prior(prior) for name, prior in priors.items()}
    else:
        named = {}
        listed: Any = priors if isinstance(priors, list | tuple | range | np.ndarray) else [priors]
        for prior in map(as_prior, listed):
            name, copy = prior.name, 1
            while name in named:
                copy += 1
                name = f"{prior.name} ({copy})"
            named[name] = prior
    if not named:
        raise InputError("give at least one prior")
    return named


def with_zeros_of(counts: Counts, priors: PriorsLike | None) -> Counts:
    """The counts, with every cell impossible to which one of the priors gives no pseudocount."""
    if priors is None or (isinstance(priors, list | tuple) and not priors):
        return counts
    for prior in as_priors(priors).values():
        counts = ruling_out(counts, prior.zeros(counts))
    return counts


def prior_from_json(description: Mapping[str, Any]) -> Prior:
    """The inverse of `Prior.to_json`."""
    settings = dict(description)
    return family_of_kind(settings.pop("kind")).prior.from_settings(settings)


def _parse(text: str) -> Prior:
    if isinstance(alpha := _number_or_text(text), float):
        return symmetric(alpha)
    name, settings = split_settings(text)
    known = builders()
    build = known.get(name)
    if build is None:
        raise InputError(f"unknown prior {text!r}; give a number or one of {', '.join(known)}")
    try:
        return build(**settings)
    except TypeError as error:
        raise InputError(f"prior {text!r} has a wrong setting: {error}") from None


def split_settings(text: str) -> tuple[str, dict[str, float | str]]:
    """From a name with any settings, as in "hierarchical:median=1,log_sd=2"."""
    name, _, settings = text.partition(":")
    pairs = [setting.partition("=") for setting in settings.split(",") if setting.strip()]
    values = {key.strip(): _number_or_text(value) for key, _, value in pairs}
    return name.strip().lower().replace("_", "-"), values


def _number_or_text(text: str) -> float | str:
    try:
        return float(text)
    except ValueError:
        return text.strip()
