"""The n-grams of a text, one sorted array an order."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bayes_smooth.ngram.text import START
from bayes_smooth.numerics.arrays import Array


@dataclass(frozen=True, eq=False)
class Level:
    """The n-grams of one order. Each is `key = context × vocabulary size + word`.

    `context` and `suffix` are the positions, one level down, of the n-gram without its last and
    without its first word. `initial` marks those that begin with <s>.
    """

    key: Array
    context: Array
    suffix: Array
    count: Array
    initial: Array
    n_contexts: int

    def by_context(self, values: Array) -> Array:
        return np.bincount(self.context, values, self.n_contexts)


@dataclass(frozen=True, eq=False)
class Trie:
    levels: tuple[Level, ...]

    @property
    def size(self) -> int:
        """The size of the vocabulary, <s> included."""
        return len(self.levels[0].key)

    @cached_property
    def continuation_counts(self) -> list[Array]:
        """Below the top order, the number of different words seen before each n-gram."""
        adjusted = [
            np.where(
                level.initial, level.count, np.bincount(above.suffix, minlength=len(level.key))
            )
            for level, above in zip(self.levels, self.levels[1:], strict=False)
        ]
        return [*adjusted, self.levels[-1].count]


def count_ngrams(text: Array, size: int, order: int) -> Trie:
    words, nothing = np.arange(size), np.zeros(size, dtype=np.int64)
    unigrams = np.bincount(text, minlength=size)
    unigrams[START] = 0  # it is never predicted
    levels = [Level(words, nothing, nothing, unigrams, words == START, 1)]
    ending_at = text  # the n-gram that ends at each position, or -1
    for _ in range(1, order):
        ends = np.flatnonzero((ending_at[:-1] >= 0) & (text[1:] != START)) + 1
        keys, ends = _sorted_with(ending_at[ends - 1] * size + text[ends], ends, len(text))
        is_first = np.diff(keys, prepend=-1) > 0
        firsts, below = np.flatnonzero(is_first), levels[-1]
        context, count = keys[firsts] // size, np.diff(firsts, append=len(keys))
        levels.append(
            Level(
                keys[firsts],
                context,
                ending_at[ends[firsts]],
                count,
                below.initial[context],
                len(below.key),
            )
        )
        ending_at = np.full(len(text), -1)
        ending_at[ends] = np.cumsum(is_first) - 1
    return Trie(tuple(levels))


def _sorted_with(keys: Array, positions: Array, length: int) -> tuple[Array, Array]:
    """Sort keys with their positions; packed into one integer that is several times faster."""
    bits = length.bit_length()
    if int(keys.max(initial=0)).bit_length() + bits > 63:
        order = np.argsort(keys)
        return keys[order], positions[order]
    packed = np.sort(keys << bits | positions)
    return packed >> bits, packed & (1 << bits) - 1


def locate(keys: list[Array], text: Array) -> list[tuple[Array, Array]]:
    """For each order and predicted token, the positions of its context and n-gram, or -1."""
    size, predicted = len(keys[0]), text != START
    found, ending_at = [(0 * text[predicted], text[predicted])], text
    for known in keys[1:]:
        context = np.where(predicted, np.roll(ending_at, 1), -1)
        ends = np.flatnonzero(context >= 0)
        wanted, ends = _sorted_with(context[ends] * size + text[ends], ends, len(text))
        position = np.searchsorted(known, wanted)
        ending_at = np.full(len(text), -1)
        ending_at[ends] = np.where(np.append(known, -1)[position] == wanted, position, -1)
        found.append((context[predicted], ending_at[predicted]))
    return found
