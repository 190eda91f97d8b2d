"""Arithmetic on quantities, which keeps each in the form that has the most exact answers.

Only what is built from probabilities can be a divisor or go into a logarithm, since only there can
it be decided which moments exist.
"""

from collections import Counter, defaultdict
from dataclasses import replace
from itertools import permutations

import numpy as np

from bayes_smooth.quantities.log_ratio import CentredLogRatio
from bayes_smooth.quantities.quantity import Quantity
from bayes_smooth.quantities.shares import Fraction, Share
from bayes_smooth.quantities.sums import Sum
from bayes_smooth.quantities.transforms import Exp, Log, Logit, LogOfShare
from bayes_smooth.support.errors import InputError

MAX_FACTORS = 8  # in a ratio; deciding which moments exist takes 2 to this power

type Factors = dict[Quantity, float]


def as_sum(quantity: Quantity) -> Sum:
    return quantity if isinstance(quantity, Sum) else Sum(quantity.counts, ((1.0, quantity),))


def number_in(quantity: Quantity) -> float | None:
    """Its value, if it does not depend on θ."""
    return quantity.constant if isinstance(quantity, Sum) and not quantity.terms else None


def add(*terms: tuple[float, Quantity], constant: float = 0.0) -> Quantity:
    """constant + Σ factor × quantity."""
    factors: Factors = defaultdict(float)
    for factor, quantity in terms:
        constant += factor * as_sum(quantity).constant
        for inner_factor, term in as_sum(quantity).terms:
            factors[term] += factor * inner_factor
    constant += _merge_probabilities(factors)
    _cancel_centres(factors)
    while _merge_two_logs(factors):
        pass
    kept = tuple((factor, term) for term, factor in factors.items() if factor)
    if not np.isfinite([constant, *factors.values()]).all():
        raise InputError("a number in it is too large")
    if len(kept) == 1 and kept[0][0] == 1 and not constant:
        return kept[0][1]
    return Sum(terms[0][1].counts, kept, constant)


def _merge_probabilities(factors: Factors) -> float:
    """Join a group's categories that have equal factors. Returns the constant that is split off."""
    by_group: dict[int, dict[int, float]] = defaultdict(lambda: defaultdict(float))
    counts, constant = None, 0.0
    for term in list(factors):
        if isinstance(term, Fraction) and term.is_of_whole and not term.part.is_rest:
            counts, factor = term.counts, factors.pop(term)
            for column in term.part.listed:
                by_group[term.row][column] += factor
    for row, by_column in by_group.items():
        assert counts is not None
        common = 0.0
        if len(by_column) == counts.d:  # they add up to 1, so one factor can be taken off them all
            ((common, _),) = Counter(reversed(by_column.values())).most_common(1)
        constant += common
        for factor in dict.fromkeys(by_column.values()):
            alike = [column for column, own in by_column.items() if own == factor]
            factors[Fraction.of(counts, row, *alike)] += factor - common
    return constant


def _cancel_centres(factors: Factors) -> None:
    """clr(a) - clr(b), in one group, is log a - log b."""
    centred = [term for term in factors if isinstance(term, CentredLogRatio)]
    for row in {term.row for term in centred}:
        in_group = [term for term in centred if term.row == row]
        if not sum(factors[term] for term in in_group):
            for term in in_group:
                rate = Fraction.of(term.counts, row, term.column)
                factors[LogOfShare(term.counts, rate)] += factors.pop(term)


def _merge_two_logs(factors: Factors) -> bool:
    """Make log a - log b, in one group, a function of the one Beta a / (a + b), if there is one."""
    logs = [
        (term, term.share)
        for term, factor in factors.items()
        if factor and type(term) is LogOfShare and term.share.is_of_whole
    ]
    for (first, top), (second, bottom) in permutations(logs, 2):
        if top.row != bottom.row or factors[first] != -factors[second]:
            continue
        if not (against := bottom.inside - top.inside):
            continue
        fraction = Fraction(top.counts, top.row, top.inside, against)
        if top.inside <= bottom.inside:
            merged = LogOfShare(top.counts, fraction)
        elif not top.inside & bottom.inside:
            merged = Logit(top.counts, fraction)
        else:
            continue
        factors[merged] += factors.pop(first)
        del factors[second]
        return True
    return False


def _as_share(quantity: Quantity) -> Share | None:
    """Itself, or for 1 - share the opposite share."""
    if isinstance(quantity, Share):
        return quantity
    whole = as_sum(quantity)
    if whole.constant == 1 and len(whole.terms) == 1:
        ((factor, share),) = whole.terms
        if factor == -1 and isinstance(share, Share):
            return Fraction(share.counts, share.row, share.outside, share.inside)
    return None


def log(quantity: Quantity) -> Quantity:
    counts, whole = quantity.counts, as_sum(quantity)
    if share := _as_share(quantity):
        return LogOfShare(counts, share)
    if isinstance(quantity, Exp):
        return add((1.0, quantity.inner))
    if not whole.terms and whole.constant > 0:
        return Sum(counts, (), float(np.log(whole.constant)))
    if len(whole.terms) == 1 and not whole.constant and 0 < whole.terms[0][0] != 1:
        ((factor, term),) = whole.terms
        return add((1.0, log(term)), constant=float(np.log(factor)))
    if 0 < quantity.bounds[0] < quantity.bounds[1] < np.inf:
        return Log(counts, quantity)
    raise InputError(
        "ratios and logarithms take probabilities, their sums and ratios, or Simpson's index, "
        "and nothing else that can be zero or negative"
    )


def logit(quantity: Quantity) -> Quantity:
    if share := _as_share(quantity):
        return Logit(quantity.counts, share)
    raise InputError("odds are those of a probability, such as a, a + b or a[group]")


def exp(quantity: Quantity) -> Quantity:
    whole = as_sum(quantity)
    with np.errstate(over="ignore"):
        scale = float(np.exp(whole.constant))
    if not whole.terms:
        return add((1.0, Sum(whole.counts, (), scale)))
    for _, term in whole.terms:
        if not isinstance(term, LogOfShare) and not np.isfinite(term.bounds).all():
            raise InputError("exp takes logarithms of probabilities, or a bounded quantity")
    if len(whole.terms) > MAX_FACTORS:
        raise InputError(f"a ratio takes up to {MAX_FACTORS} probabilities")
    (factor, first), *others = whole.terms
    if not others and factor == 1 and type(first) is LogOfShare:
        return add((scale, first.share))
    return add((scale, Exp(whole.counts, replace(whole, constant=0.0))))


def multiply(first: Quantity, second: Quantity) -> Quantity:
    for number, other in ((number_in(first), second), (number_in(second), first)):
        if number is not None:
            return add((number, other))
    return exp(add((1.0, log(first)), (1.0, log(second))))


def divide(dividend: Quantity, divisor: Quantity) -> Quantity:
    if (number := number_in(divisor)) is not None:
        if not number:
            raise InputError("it divides by zero")
        return add((1 / number, dividend))
    below = log(divisor)
    whole = as_sum(_as_share(dividend) or dividend)
    quotients = [
        (factor, exp(add((1.0, log(term)), (-1.0, below)))) for factor, term in whole.terms
    ]
    return add(*quotients, (whole.constant, exp(add((-1.0, below)))))
