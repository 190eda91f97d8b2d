"""Score every training document as if it had been left out, with no refit.

Leaving a document out only subtracts it from the counts of its own class, and from those behind a
learned base. A document of weight w counts as w copies, of which one (or all, below one) is left
out.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from bayes_smooth.exact import formulas
from bayes_smooth.numerics.arrays import Array, chunks, distinct
from bayes_smooth.numerics.special import log_rising
from bayes_smooth.support.errors import MIN_ALPHA

_NEGLIGIBLE = 40  # nats below the best class, past which a class adds nothing to their sum

type Scores = Callable[[float], Array]
"""From α to the log likelihood of each document under each class."""


@dataclass(frozen=True, eq=False)
class Documents:
    features: csr_array
    label: Array
    weight: Array

    @cached_property
    def removed(self) -> Array:
        return np.minimum(self.weight, 1)

    @cached_property
    def row(self) -> Array:
        """The document of each stored feature value."""
        return np.repeat(np.arange(len(self.label)), np.diff(self.features.indptr))

    @cached_property
    def removed_by_entry(self) -> Array:
        return np.asarray(self.removed[self.row])

    def without_own(self, by_class: Array, amount: Array | float = 1.0) -> Array:
        """A figure of each class, less the document's own part in it; documents × classes."""
        result = np.tile(by_class, (len(self.label), 1))
        result[np.arange(len(result)), self.label] -= self.removed * amount
        return np.asarray(np.maximum(result, 0))

    def adder(self, keys: list[Array], weights: Array) -> tuple[Array, csr_array]:
        """One entry of each kind, and a matrix that adds a value for each kind up by document."""
        first, codes = distinct(*keys)
        size = len(self.label), len(first)
        return first, csr_array((weights, codes, self.features.indptr), size)


class _FeatureScores:
    """Σ power × log(count + α × relative) over each document's entries, for every class.

    An entry is one stored feature value of one document. Entries that are alike are scored once.

    Parameters
    ----------
    counts
        Classes × features.
    power, own_part, relative
        For each entry: its power, what it added to its own class's count, and its pseudocount at
        α = 1. `relative` is None if that is always 1.
    rising
        The powers are rising factorials, as in the Dirichlet-multinomial.
    """

    def __init__(
        self,
        documents: Documents,
        counts: Array,
        *,
        power: Array,
        own_part: Array,
        relative: Array | None,
        rising: bool = False,
    ) -> None:
        self.label, self.counts, self.power, self.rising = documents.label, counts, power, rising
        self.column = documents.features.indices
        self.relative = np.ones(len(power)) if relative is None else relative
        own_counts = counts[documents.label[documents.row], self.column]
        self.remaining = np.maximum(own_counts - documents.removed_by_entry * own_part, 0)

        # A plain power multiplies a log, so it can wait until the logs are added up.
        weights = np.ones(len(power)) if rising else power
        keys = [power] if rising else []
        if relative is not None:
            keys.append(relative)
        self.own, self.add_own = documents.adder([self.remaining, *keys], weights)
        self.other, self.add_other = documents.adder([self.column, *keys], weights)

        # With no other key, one table of the logs of distinct counts serves all classes.
        self.lookup: tuple[Array, Array] | None = None
        if not keys:
            by_kind = counts.T[self.column[self.other]]
            first, position = distinct(by_kind.ravel())
            self.lookup = by_kind.ravel()[first], position.reshape(by_kind.shape)

    def __call__(self, alpha: float) -> Array:
        scores = self._under_every_class(alpha)
        smoothed = self.remaining[self.own] + alpha * self.relative[self.own]
        own_class = self.add_own @ self._term(smoothed, self.power[self.own])
        scores[np.arange(len(self.label)), self.label] = own_class
        return scores

    def _term(self, smoothed: Array, power: Array) -> Array:
        return log_rising(smoothed, power) if self.rising else np.log(smoothed)

    def _under_every_class(self, alpha: float) -> Array:
        """With nothing left out, which is right for all classes but the document's own."""
        if self.lookup:
            distinct_counts, position = self.lookup
            return np.asarray(self.add_other @ np.log(distinct_counts + alpha).take(position))
        pseudocount, power = alpha * self.relative[self.other, None], self.power[self.other, None]
        scores = []
        for classes in chunks(len(self.counts), len(self.other)):
            smoothed = self.counts[classes].T[self.column[self.other]] + pseudocount
            scores.append(self.add_other @ self._term(smoothed, power))
        return np.hstack(scores)


def learned_relative(count: Array, total: Array | float, outcomes: Array | int) -> Array:
    """Pseudocounts at α = 1 that follow the add-one rates of all classes together."""
    return np.asarray(outcomes * formulas.mean(np.maximum(count, 0), 1, total, outcomes))


def multinomial(documents: Documents, counts: Array, learned: bool, predictive: bool) -> Scores:
    """Σ x log (count + α) - length × log (class total + αd), or the same in rising factorials."""
    features, d = documents.features, counts.shape[1]
    x, length = features.data, features.sum(axis=1)
    relative = None
    if learned:
        of_word = counts.sum(axis=0)[features.indices] - documents.removed_by_entry * x
        of_all_words = counts.sum() - documents.removed * length
        relative = learned_relative(of_word, of_all_words[documents.row], d)
    numerators = _FeatureScores(
        documents, counts, power=x, own_part=x, relative=relative, rising=predictive
    )
    class_totals = documents.without_own(counts.sum(axis=1), length)

    def scores(alpha: float) -> Array:
        if predictive:
            return np.asarray(
                numerators(alpha) - log_rising(class_totals + alpha * d, length[:, None])
            )
        return np.asarray(numerators(alpha) - length[:, None] * np.log(class_totals + alpha * d))

    return scores


def complement(documents: Documents, counts: Array, norm: bool) -> Scores:
    """-Σ x w, where w = log (count + α) / (total + αd) in the counts of all other classes.

    With `norm`, w is divided by -Σ w over all features. A document is part of the complement of
    every class but its own.
    """
    features, d = documents.features, counts.shape[1]
    others = counts.sum(axis=0) - counts
    own = np.arange(len(documents.label)), documents.label
    length = features.sum(axis=1)
    totals = others.sum(axis=1) - (documents.removed * length)[:, None]
    totals[own] = others.sum(axis=1)[documents.label]
    taken = documents.removed_by_entry * features.data
    first, add_weighted = documents.adder([features.indices, taken], features.data)
    add_once = csr_array(
        (np.ones(len(taken)), add_weighted.indices, features.indptr), add_weighted.shape
    )
    with_document = others.T[features.indices[first]]
    without_document = np.maximum(with_document - taken[first, None], 0)

    def scores(alpha: float) -> Array:
        before, after = np.log(with_document + alpha), np.log(without_document + alpha)
        log_totals = np.log(np.maximum(totals, 0) + alpha * d)
        numerators = add_weighted @ after
        numerators[own] = (add_weighted @ before)[own]
        result = length[:, None] * log_totals - numerators
        if not norm:
            return np.asarray(result)
        change = add_once @ (after - before)
        change[own] = 0
        sum_of_weights = np.log(others + alpha).sum(axis=1) + change - d * log_totals
        return np.asarray(result / -np.minimum(sum_of_weights, -MIN_ALPHA))

    return scores


def categorical(
    documents: Documents, counts: Array, sizes: Array, class_count: Array, learned: bool
) -> Scores:
    """Σ log (count + α) / (class size + α × size) over features with `sizes` values each.

    `documents` and `counts` have one column for each value of each feature.
    """
    column, ones = documents.features.indices, documents.features.data
    relative = None
    if learned:
        removed = documents.removed_by_entry
        of_value, of_all = counts.sum(axis=0)[column] - removed, class_count.sum() - removed
        relative = learned_relative(of_value, of_all, np.repeat(sizes, sizes)[column])
    numerators = _FeatureScores(documents, counts, power=ones, own_part=ones, relative=relative)
    class_sizes = documents.without_own(class_count)
    distinct_sizes, n_features = np.unique(sizes, return_counts=True)

    def scores(alpha: float) -> Array:
        result = numerators(alpha)
        for size, repeats in zip(distinct_sizes, n_features, strict=True):
            result -= repeats * np.log(class_sizes + alpha * size)
        return result

    return scores


def bernoulli(documents: Documents, present: Array, class_count: Array, learned: bool) -> Scores:
    """Every feature is scored as absent, and those that the document has are then corrected."""
    absent, n_documents = class_count[:, None] - present, class_count.sum()
    value, removed = documents.features.data, documents.removed_by_entry

    def of_entries(counts: Array, power: Array, own_part: Array) -> Scores:
        relative = None
        if learned:
            overall = counts.sum(axis=0)[documents.features.indices] - removed * own_part
            relative = learned_relative(overall, n_documents - removed, 2)
        return _FeatureScores(documents, counts, power=power, own_part=own_part, relative=relative)

    ones = np.ones(len(value))
    terms = [
        _all_absent(documents, absent, n_documents, learned),
        of_entries(absent, power=-ones, own_part=ones),  # takes back what was scored as absent
        of_entries(present, power=value, own_part=value),
    ]
    if (value != 1).any():  # a value that was not made binary is partly absent
        terms.append(of_entries(absent, power=1 - value, own_part=1 - value))
    class_sizes = documents.without_own(class_count)

    def scores(alpha: float) -> Array:
        denominators = present.shape[1] * np.log(class_sizes + 2 * alpha)
        return np.asarray(sum(term(alpha) for term in terms) - denominators)

    return scores


def _all_absent(documents: Documents, absent: Array, n_documents: float, learned: bool) -> Scores:
    """Σ log (absent + α) over all features, for documents that lack every one.

    It depends on a document only through its class and the weight that is removed.
    """
    weights, weight_of_document = np.unique(documents.removed, return_inverse=True)

    def scores(alpha: float) -> Array:
        as_other, as_own = [], []
        for weight in weights:
            pseudocount: Array | float = alpha
            if learned:
                overall = absent.sum(axis=0) - weight
                pseudocount = alpha * learned_relative(overall, n_documents - weight, 2)
            as_other.append(np.log(np.maximum(absent, 0) + pseudocount).sum(axis=1))
            as_own.append(np.log(np.maximum(absent - weight, 0) + pseudocount).sum(axis=1))
        result = np.array(as_other)[weight_of_document]
        own_class = np.array(as_own)[weight_of_document, documents.label]
        result[np.arange(len(result)), documents.label] = own_class
        return np.asarray(result)

    return scores


def loss_and_accuracy(documents: Documents, joint: Array) -> tuple[float, float]:
    """Weighted means over the documents whose class has other members; no α helps the rest."""
    own = joint[np.arange(len(joint)), documents.label]
    usable = np.isfinite(own) & (documents.weight > 0)
    if not usable.any():
        return 0.0, 0.0
    joint = joint if usable.all() else joint[usable]
    weight = documents.weight[usable] / documents.weight[usable].sum()
    predicted = joint.argmax(axis=1)
    best = joint[np.arange(len(joint)), predicted]
    rows, classes = np.nonzero(joint > best[:, None] - _NEGLIGIBLE)
    total = np.bincount(rows, np.exp(joint[rows, classes] - best[rows]))
    loss = np.log(total) + best - own[usable]
    return float(weight @ loss), float(weight @ (predicted == documents.label[usable]))
