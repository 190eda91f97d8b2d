"""The one place where a kind of prior is tied to its solver and its PyMC model."""

import pkgutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from bayes_smooth import priors
from bayes_smooth.data.counts import Counts
from bayes_smooth.exact.solution import Solution
from bayes_smooth.exact.solvers.complete_pooling import CompletePoolingSolution
from bayes_smooth.exact.solvers.fixed import FixedSolution
from bayes_smooth.exact.solvers.hierarchical import HierarchicalSolution
from bayes_smooth.exact.solvers.hierarchical_with_zeros import HierarchicalWithZeros
from bayes_smooth.exact.solvers.learned_base import LearnedBaseSolution
from bayes_smooth.exact.solvers.separate import SeparateSolution
from bayes_smooth.mcmc.cache import require_cache
from bayes_smooth.priors import Prior
from bayes_smooth.priors._symmetric import NAMED
from bayes_smooth.support.errors import InputError, require_whole

if TYPE_CHECKING:
    from bayes_smooth.mcmc.model import Model


@dataclass(frozen=True, kw_only=True)
class Family:
    """A kind of prior, and the two routes to its posterior.

    Attributes
    ----------
    prior, solution
        The classes that describe it and solve it.
    model
        Its `Model` class, or "module:Class" so that PyMC loads only when it is needed. None if it
        has no PyMC model.
    with_zeros
        The class that solves it where some cells are impossible, if any does.
    names
        For each name that users may write, the function that makes the prior from its settings.
    """

    prior: type[Prior]
    solution: type[Solution]
    model: "type[Model] | str | None"
    with_zeros: type[Solution] | None = None
    names: Mapping[str, Callable[..., Prior]] = field(default_factory=dict)


FAMILIES: dict[str, Family] = {}


def register(family: Family) -> None:
    """Make a family work in every verb, in studies and in saved files.

    Parameters
    ----------
    family
        Its kind and its names must be new.

    Examples
    --------
    >>> from bayes_smooth.families import family_of, register
    >>> register(family_of(bs.priors.laplace()))
    Traceback (most recent call last):
    ValueError: 'symmetric' already names a family of priors
    """
    taken = {*FAMILIES, *builders()}
    for name in (family.prior.kind, *family.names):
        if name in taken:
            raise ValueError(f"{name!r} already names a family of priors")
    FAMILIES[family.prior.kind] = family


def builders() -> dict[str, Callable[..., Prior]]:
    """Every name of a prior, with the function that makes it."""
    return {name: build for family in FAMILIES.values() for name, build in family.names.items()}


def family_of_kind(kind: str) -> Family:
    if kind not in FAMILIES:
        raise InputError(f"no family is registered for priors of the kind {kind!r}")
    return FAMILIES[kind]


def family_of(prior: Prior) -> Family:
    family = family_of_kind(prior.kind)
    if type(prior) is not family.prior:  # a subclass would be solved as if it were its parent
        raise InputError(f"no family is registered for {type(prior).__name__} priors")
    return family


def solve(counts: Counts, prior: Prior, seed: int = 0) -> Solution:
    """The exact route."""
    return solution_class(counts, prior).solve(counts, prior, require_whole(seed, "seed"))


def solution_class(counts: Counts, prior: Prior) -> type[Solution]:
    family = family_of(prior)
    if counts.impossible is None or prior.is_raw:
        return family.solution
    if family.with_zeros is None:
        raise InputError(f"the prior {prior.name!r} cannot leave out impossible cells")
    return family.with_zeros


def model_of(counts: Counts, prior: Prior) -> "Model":
    """The sampled route, which sees only the counts and the description of the prior."""
    model = family_of(prior).model
    if model is None or prior.is_raw:
        raise InputError(f"the prior {prior.name!r} has no PyMC model")
    require_cache()
    model_class: type[Model] = pkgutil.resolve_name(model) if isinstance(model, str) else model
    return model_class(counts, prior)


_MODELS = "bayes_smooth.mcmc.models"

register(
    Family(
        prior=priors.Symmetric,
        solution=FixedSolution,
        with_zeros=SeparateSolution,
        model=f"{_MODELS}.fixed:FixedModel",
        names={
            **NAMED,
            "raw": lambda: priors.symmetric(0),
            "symmetric": priors.symmetric,
        },
    )
)
register(
    Family(
        prior=priors.Informative,
        solution=FixedSolution,
        with_zeros=SeparateSolution,
        model=f"{_MODELS}.fixed:FixedModel",
        names={"informative": priors.informative},
    )
)
register(
    Family(
        prior=priors.Elicited,
        solution=FixedSolution,
        with_zeros=SeparateSolution,
        model=f"{_MODELS}.fixed:FixedModel",
        names={"elicited": priors.elicited},
    )
)
_SEPARATE: dict[type[Prior], dict[str, Callable[..., Prior]]] = {
    priors.Mixed: {"mixture": priors.mixture, "robust": priors.robust},
    priors.Historical: {"historical": priors.historical},
    priors.ByGroup: {"by-group": priors.by_group},
}
for _prior, _names in _SEPARATE.items():
    _model = f"{_MODELS}.separate:SeparateModel"
    register(
        Family(
            prior=_prior,
            solution=SeparateSolution,
            with_zeros=SeparateSolution,
            model=_model,
            names=_names,
        )
    )
register(
    Family(
        prior=priors.Hierarchical,
        solution=HierarchicalSolution,
        with_zeros=HierarchicalWithZeros,
        model=f"{_MODELS}.hierarchical:HierarchicalModel",
        names={"hierarchical": priors.hierarchical, "nsb": priors.nsb},
    )
)
register(
    Family(
        prior=priors.Pooled,
        solution=LearnedBaseSolution,
        model=f"{_MODELS}.learned_base:LearnedBaseModel",
        names={"pooled": priors.pooled},
    )
)
register(
    Family(
        prior=priors.HeavyTailed,
        solution=LearnedBaseSolution,
        model=f"{_MODELS}.learned_base:LearnedBaseModel",
        names={"heavy-tailed": priors.heavy_tailed},
    )
)
register(
    Family(
        prior=priors.CompletePooling,
        solution=CompletePoolingSolution,
        model=None,
        names={"complete-pooling": priors.complete_pooling},
    )
)
