"""Hierarchical Dirichlet (MacKay and Peto 1995) and Pitman-Yor (Teh 2006) language models.

With c tokens of a word at t tables in a context, p(w | u) ∝ c - d t + (θ + d Σt) p(w | shorter u),
and the shorter context sees one token for each table. Two approximations replace Gibbs sampling:
t is its expected value in a Chinese restaurant, and θ and d are fitted to up to a tenth of the
training sentences, held out. The final counts then come from the whole training text.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from bayes_smooth.ngram.smoothers import BackOff, interpolate, kneser_ney
from bayes_smooth.ngram.text import START
from bayes_smooth.ngram.trie import Trie, count_ngrams, locate
from bayes_smooth.numerics.arrays import Array
from bayes_smooth.numerics.special import expected_tables

_HELD_OUT_TOKENS = 100_000


@dataclass(frozen=True, eq=False)
class _Seating:
    """`tokens` and `tables` of each n-gram, and their sums and the `words` of each context."""

    tokens: Array
    tables: Array
    all_tokens: Array
    all_tables: Array
    words: Array

    @property
    def traits(self) -> Array:
        """What a context's θ and d may depend on: its size, and how varied its words are."""
        size = np.log(np.maximum(self.all_tokens, 1))
        return np.stack([np.ones(len(size)), size / 3, np.log(np.maximum(self.words, 1)) - size])


def _seat(trie: Trie, pilot: BackOff, sizes: list[Array]) -> list[_Seating]:
    """From the top order down. `pilot` and its context `sizes` say how readily tables open."""
    seatings, tokens = [], trie.levels[-1].count.astype(float)
    for k, level in reversed(list(enumerate(trie.levels))):
        tables, shared = tokens.copy(), np.flatnonzero(tokens > 1)
        lower = pilot.probability[k - 1][level.suffix[shared]] if k else 1 / trie.size
        opening = (pilot.weight[k] * sizes[k])[level.context[shared]] * lower
        tables[shared] = expected_tables(opening, tokens[shared])
        seatings.append(
            _Seating(tokens, tables, *map(level.by_context, (tokens, tables, tokens > 0)))
        )
        if k:
            below = trie.levels[k - 1]
            tokens = np.where(
                below.initial, below.count, np.bincount(level.suffix, tables, len(below.key))
            )
    return seatings[::-1]


def _first_seating(trie: Trie) -> list[_Seating]:
    sizes = [
        level.by_context(count)
        for level, count in zip(trie.levels, trie.continuation_counts, strict=True)
    ]
    return _seat(trie, kneser_ney(trie), sizes)


def _concentration_and_discount(parameters: Array, traits: Array) -> tuple[Array, Array]:
    """One parameter is the Dirichlet model's log θ; six are Pitman-Yor's log θ and logit d."""
    if len(parameters) == 1:
        return np.exp(parameters[0] * traits[0]), 0 * traits[0]
    return np.exp(np.clip(parameters[:3] @ traits, -20, 20)), expit(
        np.clip(1 + parameters[3:] @ traits, -10, 10)
    )


def _model(trie: Trie, seatings: list[_Seating], parameters: Array) -> BackOff:
    masses = []
    for level, seating, own in zip(trie.levels, seatings, parameters, strict=True):
        concentration, discount = _concentration_and_discount(own, seating.traits)
        masses.append(
            (
                seating.tokens - discount[level.context] * seating.tables,
                concentration + discount * seating.all_tables,
            )
        )
    return interpolate(trie, masses)


def _fit(trie: Trie, seatings: list[_Seating], held: Array, per_order: int) -> Array:
    """Maximise the held-out log probability, with a normal prior that steadies tiny texts."""
    orders = []
    for seating, (context, ngram) in zip(
        seatings, locate([level.key for level in trie.levels], held), strict=True
    ):
        used = np.flatnonzero(context >= 0)
        contexts, which = np.unique(context[used], return_inverse=True)
        tokens, tables = (
            np.append(values, 0)[ngram[used]] for values in (seating.tokens, seating.tables)
        )
        sums = seating.all_tokens[contexts], seating.all_tables[contexts]
        orders.append((used, which, tokens, tables, *sums, seating.traits[:, contexts]))
    n = len(orders[0][0])

    def loss(flat: Array) -> float:
        chance = np.full(n, 1 / (trie.size - 1))
        for own, (used, which, tokens, tables, all_tokens, all_tables, traits) in zip(
            flat.reshape(-1, per_order), orders, strict=True
        ):
            concentration, discount = _concentration_and_discount(own, traits)
            shared = (concentration + discount * all_tables)[which] * chance[used]
            chance[used] = (tokens - discount[which] * tables + shared) / (
                all_tokens + concentration
            )[which]
        return float((flat @ flat / 2 - np.log(chance).sum()) / max(n, 1))

    start = np.zeros(len(orders) * per_order)
    found = minimize(loss, start, bounds=[(-15, 15)] * len(start), options={"ftol": 1e-6})
    return np.asarray(found.x.reshape(-1, per_order))


def _split(trie: Trie, text: Array) -> tuple[Trie, Array]:
    sentence = np.cumsum(text == START)
    held = sentence % max(10, len(text) // _HELD_OUT_TOKENS) == 0
    return count_ngrams(text[~held], trie.size, len(trie.levels)), text[held]


def pitman_yor(trie: Trie, text: Array) -> BackOff:
    part, held = _split(trie, text)
    return _model(trie, _first_seating(trie), _fit(part, _first_seating(part), held, 6))


def dirichlet(trie: Trie, text: Array) -> BackOff:
    """One θ an order. A second round seats the tokens under the model's own θ."""

    def reseated(trie: Trie, seatings: list[_Seating], parameters: Array) -> list[_Seating]:
        sizes = [
            seating.all_tokens + np.exp(own[0])
            for seating, own in zip(seatings, parameters, strict=True)
        ]
        return _seat(trie, _model(trie, seatings, parameters), sizes)

    part, held = _split(trie, text)
    seatings = _first_seating(part)
    first = _fit(part, seatings, held, 1)
    second = _fit(part, reseated(part, seatings, first), held, 1)
    return _model(trie, reseated(trie, _first_seating(trie), first), second)
