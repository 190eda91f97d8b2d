"""The kinds of prior, each with its solver and its PyMC model, and how users name them."""

from bayes_smooth.families.parsing import PriorLike, PriorsLike, as_prior, as_priors, with_zeros_of
from bayes_smooth.families.registry import (
    Family,
    family_of,
    model_of,
    register,
    solution_class,
    solve,
)

__all__ = [
    "Family",
    "PriorLike",
    "PriorsLike",
    "as_prior",
    "as_priors",
    "family_of",
    "model_of",
    "register",
    "solution_class",
    "solve",
    "with_zeros_of",
]
