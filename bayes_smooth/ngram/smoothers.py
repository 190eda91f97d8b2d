"""Smoothers with closed forms. Each gives a back-off model.

That is, for every order, the probability of each n-gram seen, and for each context the weight on
the next lower order for all other words. Below the unigrams lies the uniform distribution.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from bayes_smooth.ngram.text import START
from bayes_smooth.ngram.trie import Level, Trie
from bayes_smooth.numerics.arrays import Array
from bayes_smooth.support.words import listed, number

_FALLBACK_DISCOUNTS = (0.5, 1.0, 1.5)
_KATZ_LIMIT = 5


@dataclass(frozen=True, eq=False)
class BackOff:
    probability: list[Array]
    weight: list[Array]
    note: str = ""


def interpolate(trie: Trie, masses: Iterable[tuple[Array, Array]], note: str = "") -> BackOff:
    """p(w | u) ∝ own(u, w) + shared(u) p(w | shorter u), from (own, shared) at each order."""
    probabilities, weights = [np.array([1 / (trie.size - 1)])], []
    for level, (own, shared) in zip(trie.levels, masses, strict=True):
        total = level.by_context(own) + shared
        shared, total = np.where(total > 0, shared, 1), np.where(total > 0, total, 1)
        weights.append(shared / total)
        probabilities.append(
            (own + shared[level.context] * probabilities[-1][level.suffix]) / total[level.context]
        )
    probabilities[1][START] = 0
    return BackOff(probabilities[1:], weights, note)


def _longest_counts(trie: Trie) -> list[Array]:
    """Counts of the n-grams that have no longer context: the top order, and sentence starts."""
    return [level.count * (level.initial | (level is trie.levels[-1])) for level in trie.levels]


def add_alpha(trie: Trie, alpha: float) -> BackOff:
    """(c + α) / (N + αV)."""
    strength = alpha * (trie.size - 1)
    masses = (
        (own, np.full(level.n_contexts, strength))
        for level, own in zip(trie.levels, _longest_counts(trie), strict=True)
    )
    return interpolate(trie, masses, f"α = {number(alpha)}")


def tuned_add_alpha(trie: Trie) -> BackOff:
    """Add-α with the α that is best when one training token at a time is left out."""
    from bayes_smooth.exact import formulas
    from bayes_smooth.exact.curves import LogScore
    from bayes_smooth.exact.optimum import maximise

    terms = []
    for level, own in zip(trie.levels, _longest_counts(trie), strict=True):
        totals = level.by_context(own)
        x, n = formulas.without_one(own, totals)
        terms += [(own, x, 1), (-totals, n, trie.size - 1)]
    best = maximise(LogScore.of_terms(*terms))
    # An optimum at zero would give unseen n-grams no chance.
    limits = {
        "zero": 1 / trie.size / trie.levels[0].count.sum(),
        "infinite": 1e6,
        "unidentified": 1.0,
    }
    return add_alpha(trie, limits.get(best.kind, best.alpha))


def witten_bell(trie: Trie) -> BackOff:
    """(c + T p) / (N + T), where T different words follow the context."""
    return interpolate(
        trie, ((level.count, level.by_context(level.count > 0)) for level in trie.levels)
    )


def kneser_ney(trie: Trie) -> BackOff:
    """Interpolated modified Kneser-Ney (Chen and Goodman 1998).

    A count of k loses D_k = k - (k + 1) Y n_(k+1) / n_k, where Y = n_1 / (n_1 + 2 n_2).
    """
    masses, fixed, k = [], [], np.arange(1, 4)
    for order, (level, count) in enumerate(
        zip(trie.levels, trie.continuation_counts, strict=True), 1
    ):
        n = np.bincount(np.minimum(count, 5), minlength=5)
        with np.errstate(all="ignore"):
            discounts = k - (k + 1) * n[1] / (n[1] + 2 * n[2]) * n[2:5] / n[1:4]
        if not ((discounts > 0) & (discounts <= k)).all():
            discounts = np.array(_FALLBACK_DISCOUNTS)
            fixed.append(order)
        taken = np.append(0, discounts)[np.minimum(count, 3)]
        masses.append((count - taken, level.by_context(taken)))
    note = (
        f"too few rare n-grams to estimate discounts at order {listed(fixed, 6)}; used 0.5, "
        "1 and 1.5"
    )
    return interpolate(trie, masses, note if fixed else "")


def _good_turing_counts(level: Level) -> Array:
    """Katz's discounted counts; where they make no sense, each count loses one half."""
    count = level.count
    n = np.bincount(np.minimum(count, _KATZ_LIMIT + 2), minlength=_KATZ_LIMIT + 3)
    for limit in range(_KATZ_LIMIT, 1, -1):
        r = np.arange(1, limit + 1)
        with np.errstate(all="ignore"):
            common = (limit + 1) * n[limit + 1] / n[1]
            ratio = ((r + 1) * n[r + 1] / (r * n[r]) - common) / (1 - common)
        if ((ratio > 0) & (ratio < 1)).all():
            return np.asarray(count * np.r_[1, ratio, 1][np.minimum(count, limit + 1)])
    return np.maximum(count - 0.5, 0)


def katz(trie: Trie) -> BackOff:
    """Good-Turing with Katz back-off: what the seen words give up goes to the unseen ones alone."""
    probabilities, weights = [np.array([1 / (trie.size - 1)])], []
    for level in trie.levels:
        own, total, seen = (
            _good_turing_counts(level),
            level.by_context(level.count),
            level.count > 0,
        )
        lower = probabilities[-1][level.suffix]
        kept, room = level.by_context(own), 1 - level.by_context(lower * seen)
        # A context with only large counts would free nothing, so it is given one more observation.
        total = np.where(
            level.by_context(seen) == trie.size - 1,
            kept,
            np.where(total - kept < 1e-9, total + 1, total),
        )
        weights.append((1 - kept / total) / np.maximum(room, 1e-300))
        probabilities.append(
            np.where(seen, own / total[level.context], weights[-1][level.context] * lower)
        )
    probabilities[1][START] = 0
    return BackOff(probabilities[1:], weights)
