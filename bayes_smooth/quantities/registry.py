"""The names that effects and claims can use."""

import math
from collections.abc import Callable

from bayes_smooth.data.counts import Counts
from bayes_smooth.quantities import algebra, divergences
from bayes_smooth.quantities.arms import Best, Loss
from bayes_smooth.quantities.entropy import Entropy, Simpson
from bayes_smooth.quantities.log_ratio import CentredLogRatio
from bayes_smooth.quantities.quantity import GroupQuantity, Quantity
from bayes_smooth.quantities.shares import Fraction, UnseenMass
from bayes_smooth.support.errors import InputError

QUANTITIES: dict[str, type[GroupQuantity]] = {}


def register(quantity: type[GroupQuantity]) -> None:
    """Let effects and claims name a quantity, and tables of groups list it if it has a `heading`.

    Parameters
    ----------
    quantity
        Its `name` must be new.

    Examples
    --------
    >>> from bayes_smooth.quantities import register
    >>> from bayes_smooth.quantities.entropy import Entropy
    >>> register(Entropy)
    Traceback (most recent call last):
    ValueError: 'entropy' already names a quantity
    """
    if quantity.name in QUANTITIES:
        raise ValueError(f"{quantity.name!r} already names a quantity")
    QUANTITIES[quantity.name] = quantity


register(UnseenMass)
register(Entropy)
register(Simpson)


def _rate(quantity: Quantity) -> Fraction:
    if not isinstance(quantity, Fraction):
        raise InputError("best and loss take a category or a sum of them, as in best(a[group])")
    return quantity


def _centred_log_ratio(quantity: Quantity) -> Quantity:
    is_rate = isinstance(quantity, Fraction) and quantity.against.is_rest
    if not isinstance(quantity, Fraction) or not is_rate or len(quantity.columns) != 1:
        raise InputError("clr takes one category, as in clr(a) or clr(a[group])")
    return CentredLogRatio(quantity.counts, quantity.row, int(quantity.columns[0]))


OF_QUANTITY: dict[str, Callable[[Quantity], Quantity]] = {
    "log": algebra.log,
    "log2": lambda quantity: algebra.add((1 / math.log(2), algebra.log(quantity))),
    "log10": lambda quantity: algebra.add((1 / math.log(10), algebra.log(quantity))),
    "exp": algebra.exp,
    "logit": algebra.logit,
    "odds": lambda quantity: algebra.exp(algebra.logit(quantity)),
    "clr": _centred_log_ratio,
    "best": lambda quantity: Best(quantity.counts, _rate(quantity)),
    "loss": lambda quantity: Loss(quantity.counts, _rate(quantity)),
}

OF_TWO_GROUPS: dict[str, Callable[[Counts, int, int], Quantity]] = {
    "kl": divergences.KullbackLeibler,
    "js": divergences.JensenShannon,
    "psi": divergences.PopulationStability,
}

OF_TABLE: dict[str, Callable[[Counts], Quantity]] = {
    "mutual_information": divergences.MutualInformation,
    "mi": divergences.MutualInformation,
}
