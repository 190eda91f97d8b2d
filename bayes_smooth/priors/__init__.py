"""Immutable descriptions of priors, one module a family.

`alpha` is the pseudocount of one category, `strength` the sum over categories, and `base` their
ratio.
"""

from bayes_smooth.priors._by_group import ByGroup, by_group
from bayes_smooth.priors._complete_pooling import CompletePooling, complete_pooling
from bayes_smooth.priors._elicited import Elicited, elicited
from bayes_smooth.priors._heavy_tailed import HeavyTailed, heavy_tailed
from bayes_smooth.priors._hierarchical import Hierarchical, hierarchical, nsb
from bayes_smooth.priors._historical import Historical, historical
from bayes_smooth.priors._informative import Informative, informative
from bayes_smooth.priors._mixture import Mixed, mixture, robust
from bayes_smooth.priors._pooled import Pooled, pooled
from bayes_smooth.priors._symmetric import (
    Symmetric,
    jeffreys,
    laplace,
    minimax,
    perks,
    plus_four,
    symmetric,
)
from bayes_smooth.priors.learned_base import LearnedBase
from bayes_smooth.priors.prior import FixedPrior, Prior, SeparatePrior

__all__ = [
    "ByGroup",
    "CompletePooling",
    "Elicited",
    "FixedPrior",
    "HeavyTailed",
    "Hierarchical",
    "Historical",
    "Informative",
    "LearnedBase",
    "Mixed",
    "Pooled",
    "Prior",
    "SeparatePrior",
    "Symmetric",
    "by_group",
    "complete_pooling",
    "elicited",
    "heavy_tailed",
    "hierarchical",
    "historical",
    "informative",
    "jeffreys",
    "laplace",
    "minimax",
    "mixture",
    "nsb",
    "perks",
    "plus_four",
    "pooled",
    "robust",
    "symmetric",
]
