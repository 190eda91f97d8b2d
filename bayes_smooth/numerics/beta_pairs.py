"""Distribution functions of two Beta variables together, by quadrature.

The wider one's distribution function is averaged over the narrower one's quantiles, where it varies
slowly. The quantiles are evenly spaced in normal scores, and cover only the stretch where that
function is neither 0 nor 1, so that its corners lie at the ends.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import expit, log_expit, ndtr

from bayes_smooth.numerics import beta
from bayes_smooth.numerics.arrays import Array, chunks
from bayes_smooth.numerics.beta_terms import IDENTITY, LOGIT, BetaTerm, log_odds_quantile

type Integrand = Callable[[Array, Array], Array]
"""From the positions of some problems, and probabilities (problem × node), to values."""

_FIRST_STEP, _FIRST_NODES = 0.7, 8  # on each side, which leaves out 10⁻⁸ of the mass
_MOST_HALVINGS = 8
_SETTLED = 3e-7
_BELL_SHAPED_FROM = 20  # the first nodes are then enough
_NO_MASS = 1e-10


def _nodes(level: int, only_new: bool = False) -> tuple[Array, Array]:
    """Probabilities and their weights, with the step halved `level` times."""
    reach = _FIRST_NODES * 2**level
    places = np.arange(1 - reach, reach, 2) if only_new else np.arange(-reach, reach + 1)
    scores = places * _FIRST_STEP / 2**level
    return ndtr(scores), np.exp(-(scores**2) / 2)


def integrate(integrand: Integrand, low: Array, high: Array, is_smooth: Any = False) -> Array:
    """For each problem, ∫ integrand(p) dp from `low` to `high`, within (0, 1).

    The step is halved until the result settles, except where it is known to be smooth.
    """
    low, high = np.where(low < _NO_MASS, 0, low), np.where(high > 1 - _NO_MASS, 1, high)
    width = np.maximum(high - low, 0)
    result, is_plain = np.zeros(len(low)), is_smooth & (width == 1)

    def values(problems: Array, p: Array) -> Iterator[tuple[Array, Array]]:
        for part in chunks(len(problems), len(p)):
            if len(some := problems[part]):
                yield some, integrand(some, low[some, None] + width[some, None] * p)

    p, weight = _nodes(0)
    for some, found in values(np.flatnonzero(is_plain), p):
        result[some] = found @ weight / weight.sum()
    p, weight = _nodes(1)
    todo, change = np.flatnonzero(~is_plain & (width > _NO_MASS)), np.zeros(len(low))
    for some, found in values(todo, p):
        result[some] = found @ weight / weight.sum()
        change[some] = result[some] - found[:, ::2] @ weight[::2] / weight[::2].sum()
    weight_sum = weight.sum()
    for level in range(2, _MOST_HALVINGS + 1):
        todo = todo[np.abs(change[todo]) * width[todo] > _SETTLED]
        if not len(todo):
            break
        p, weight = _nodes(level, only_new=True)
        weight_sum += weight.sum()
        for some, found in values(todo, p):
            change[some] = (found - result[some, None]) @ weight / weight_sum
            result[some] += change[some]
    return np.asarray(width * result)


def _below(
    first: BetaTerm, second: BetaTerm, at: Any, undo: Callable[[Any, Any], Array], swap: Array
) -> Array:
    """P(first ≤ undo(at, second)), which must equal P(second ≤ undo(at, first))."""
    at, result = np.broadcast_to(at, len(first)), np.empty(len(first))
    for chosen, wide, narrow in ((~swap, first, second), (swap, second, first)):
        if chosen.any():
            result[chosen] = _over_narrow(wide[chosen], narrow[chosen], at[chosen], undo)
    return np.clip(result, 0, 1)


def _over_narrow(
    wide: BetaTerm, narrow: BetaTerm, at: Array, undo: Callable[[Any, Any], Array]
) -> Array:
    least, greatest = wide.bounds
    certain, possible = narrow.cdf(undo(at, greatest)), narrow.cdf(undo(at, least))

    def chance(some: Array, p: Array) -> Array:
        column = some[:, None]
        return wide[column].cdf(undo(at[column], narrow[column].quantile(p)))

    is_smooth = np.min([wide.a, wide.b, narrow.a, narrow.b], axis=0) >= _BELL_SHAPED_FROM
    return np.asarray(certain + integrate(chance, certain, possible, is_smooth))


def sum_cdf(first: BetaTerm, second: BetaTerm, at: Any) -> Array:
    """P(first + second ≤ at), for independent terms."""
    if _only_order_matters(first, second, at):  # log odds keep the digits of a θ near 0 or 1
        first, second = replace(first, link=LOGIT), replace(second, link=LOGIT)
    swap = second.moments()[1] > first.moments()[1]
    return _below(first, second, at, np.subtract, swap)


def _only_order_matters(first: BetaTerm, second: BetaTerm, at: Any) -> bool:
    is_opposed = first.link is second.link and np.all(first.factor == -second.factor)
    return bool(is_opposed and np.all(at == first.shift + second.shift))


def _quotient(dividend: Any, divisor: Any) -> Array:
    with np.errstate(divide="ignore", over="ignore"):
        return np.asarray(dividend / np.maximum(divisor, 0.0))


def within_group_cdf(first: BetaTerm, second: BetaTerm, rest: Array, at: float) -> Array | None:
    """P(first + second ≤ at), where the two θ and the rest are Dirichlet(first.a, second.a, rest).

    Their sum S is independent of the first one's part R in it, and both are Betas. The result is
    None unless both terms are probabilities, or they make a log odds ratio.
    """
    a, b, factor = first.a, second.a, first.factor
    if _only_order_matters(first, second, at):
        return BetaTerm(a, b, LOGIT, factor).cdf(0.0)
    if first.link is second.link is IDENTITY:
        average = BetaTerm(a, b, IDENTITY, factor - second.factor, shift=second.factor)
        return _product_cdf(BetaTerm(a + b, rest, IDENTITY), average, at)
    if first.link is second.link is LOGIT and factor == -second.factor:
        a, b = (a, b) if factor > 0 else (b, a)
        return _log_odds_ratio_cdf(a, b, rest, at / abs(factor))
    return None


def _product_cdf(share: BetaTerm, other: BetaTerm, at: float) -> Array:
    """P(share × other ≤ at), for a `share` between 0 and 1."""
    if at == 0:
        return other.cdf(0.0)
    if at < 0:
        return 1 - _product_cdf(share, -other, -at)
    (share_mean, share_sd), (other_mean, other_sd) = share.moments(), other.moments()
    swap = other_sd * share_mean > share_sd * np.abs(other_mean)
    return _below(share, other, at, _quotient, swap)


def _log_odds_ratio_cdf(a: Array, b: Array, rest: Array, at: float) -> Array:
    """The odds ratio is o (o + q) / (1 + q o), where o is the odds of R and q = 1 - S."""
    if at < 0:
        return 1 - _log_odds_ratio_cdf(b, a, rest, -at)
    if at == np.inf:
        return np.ones(len(a))

    def chance(some: Array, p: Array) -> Array:
        column = some[:, None]
        log_q = log_expit(log_odds_quantile(rest[column], (a + b)[column], p))
        # The root of o² - 2 h o - exp(at), with h = q (exp(at) - 1) / 2, in logs.
        log_h = log_q + at + np.log(-np.expm1(-at) / 2)
        log_root = np.logaddexp(log_h, np.logaddexp(2 * log_h, at) / 2)
        return beta.cdf(a[column], b[column], log_root)

    return integrate(chance, np.zeros(len(a)), np.ones(len(a)))


def within_group_sd(first: BetaTerm, second: BetaTerm, rest: Array) -> Array | None:
    """The sd of the sums that `within_group_cdf` takes."""
    a, b, factor = first.a, second.a, first.factor
    if first.link is second.link is IDENTITY:
        total = a + b + rest
        shares, values = np.stack([a, b, rest]) / total, np.array([[factor], [second.factor], [0]])
        deviations = values - (shares * values).sum(axis=0)
        return np.asarray(np.sqrt((shares * deviations**2).sum(axis=0) / (total + 1)))
    if first.link is second.link is LOGIT and factor == -second.factor:
        sds = [_log_odds_ratio_sd(*each) for each in zip(a, b, rest, strict=True)]
        return np.asarray(abs(factor) * np.array(sds))
    return None


def _log_odds_ratio_sd(a: Array, b: Array, rest: Array) -> float:
    scores = np.linspace(-7, 7, 113)
    p, weight = ndtr(scores), np.exp(-(scores**2) / 2)
    weight = np.outer(weight, weight) / weight.sum() ** 2
    log_o = log_odds_quantile(a, b, p)[:, None]
    log_q = log_expit(log_odds_quantile(rest, a + b, p))
    values = log_o + np.logaddexp(log_o, log_q) - np.logaddexp(0, log_q + log_o)
    deviations = values - (weight * values).sum()
    widest = np.abs(deviations).max()
    return float(widest * np.sqrt((weight * (deviations / widest) ** 2).sum()))


def shortfall_cdf(a: Array, b: Array, own: int, at: float) -> Array:
    """P(the greatest of some Betas exceeds the one at `own` by at most `at`); problem × Beta."""
    mine = BetaTerm(a[:, own], b[:, own], IDENTITY if at else LOGIT, shift=at)
    others = BetaTerm(np.delete(a, own, axis=1), np.delete(b, own, axis=1), mine.link)
    possible = mine.cdf(others.quantile(np.array(_NO_MASS)).max(axis=1))
    certain = mine.cdf(mine.link.bounds[1])

    def chance(some: Array, p: Array) -> Array:
        points = mine[some[:, None]].quantile(p)
        each = (others[some, k, None].cdf(points) for k in range(others.a.shape[1]))
        return np.asarray(np.prod(list(each), axis=0))

    return np.asarray(np.clip(1 - certain + integrate(chance, possible, certain), 0, 1))


def shortfall_moments(a: Array, b: Array, own: int) -> tuple[Array, Array]:
    """Its mean ∫ F (1 - G) dx and its sd, for F of the one at `own` and G of the others' greatest.

    The panels of the rule end at every Beta's quantiles, so it suits any mix of widths.
    """
    p, _ = _nodes(0)
    edges = log_odds_quantile(a[..., None], b[..., None], p).reshape(len(a), -1)
    fixed = np.tile(np.arange(-36.0, 37, 1.5), (len(a), 1))
    edges = np.sort(np.clip(np.hstack([edges, fixed]), -36, 36), axis=1)
    places, weight = np.polynomial.legendre.leggauss(4)
    half = np.diff(edges, axis=1)[..., None] / 2
    log_odds = (edges[:, :-1, None] + half * (1 + places)).reshape(len(a), -1)
    weight = (half * weight).reshape(len(a), -1) * expit(log_odds) * expit(-log_odds)
    below = [beta.cdf(a[:, [k]], b[:, [k]], log_odds) for k in range(a.shape[1])]
    mine = below.pop(own)
    weight *= 1 - np.prod(below, axis=0)
    own_a, own_b = a[:, [own]], b[:, [own]]
    gap = expit(log_odds) * mine - own_a / (own_a + own_b) * beta.cdf(own_a + 1, own_b, log_odds)
    mean, mean_square = (weight * mine).sum(axis=1), 2 * (weight * gap).sum(axis=1)
    return mean, np.sqrt(np.maximum(mean_square - mean**2, 0))
