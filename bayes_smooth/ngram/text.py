"""Sentences to one array of token numbers."""

import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, count, islice, repeat

import numpy as np

from bayes_smooth.numerics.arrays import Array
from bayes_smooth.support.errors import InputError

type Sentence = str | Sequence[str]

MARKERS = ("<unk>", "<s>", "</s>")
UNKNOWN, START, END = range(3)
ALSO_UNKNOWN = "<UNK>"  # KenLM takes it for <unk>, so an exported model must too
_BATCH = 5000
_SPACE = "▁"  # a visible token for the space between words, which ARPA files need


def tokens_of(sentence: Sentence, characters: bool) -> Sequence[str]:
    if not isinstance(sentence, str):
        return [unicodedata.normalize("NFC", str(token)) for token in sentence]
    words = unicodedata.normalize("NFC", sentence).split()
    return _SPACE.join(words) if characters else words


@dataclass(frozen=True, eq=False)
class Vocabulary:
    words: tuple[str, ...]
    characters: bool

    @cached_property
    def numbers(self) -> dict[str, int]:
        return {ALSO_UNKNOWN: UNKNOWN} | {word: number for number, word in enumerate(self.words)}

    def encode(self, sentences: Iterable[Sentence], keep_empty: bool = False) -> Array:
        """Each sentence between <s> and </s>, with <unk> for any token outside the vocabulary."""
        return _encode(
            sentences,
            self.characters,
            lambda tokens: map(self.numbers.get, tokens, repeat(UNKNOWN)),
            keep_empty,
        )


def fixed_vocabulary(tokens: Iterable[str], characters: bool) -> Vocabulary:
    if isinstance(tokens, str):
        raise InputError("the vocabulary must be a list of tokens, not one string")
    words = [
        _SPACE if characters and token == " " else token for token in tokens_of(list(tokens), False)
    ]
    if characters and (
        long := [w for w in words if len(w) > 1 and w not in (*MARKERS, ALSO_UNKNOWN)]
    ):
        raise InputError(f"the vocabulary must hold single characters, not {long[0]!r}")
    distinct = dict.fromkeys([*MARKERS, *words])
    distinct.pop(ALSO_UNKNOWN, None)
    if len(distinct) == len(MARKERS):
        raise InputError("the vocabulary is empty")
    return Vocabulary(tuple(distinct), characters)


def learn_vocabulary(
    sentences: Iterable[Sentence], characters: bool, min_count: int
) -> tuple[Vocabulary, Array]:
    """The tokens seen at least `min_count` times, and the encoded text."""
    markers = {marker: i for i, marker in enumerate(MARKERS)} | {ALSO_UNKNOWN: UNKNOWN}
    numbers = defaultdict(count(len(MARKERS)).__next__, markers)
    text = _encode(sentences, characters, lambda tokens: map(numbers.__getitem__, tokens), False)
    del numbers[ALSO_UNKNOWN]
    kept = np.bincount(text, minlength=len(numbers)) >= min_count
    kept[: len(MARKERS)] = True
    words = tuple(word for word, keep in zip(numbers, kept.tolist(), strict=True) if keep)
    return Vocabulary(words, characters), np.where(kept, np.cumsum(kept) - 1, UNKNOWN)[text]


def _encode(
    sentences: Iterable[Sentence],
    characters: bool,
    number: Callable[[Iterable[str]], Iterable[int]],
    keep_empty: bool,
) -> Array:
    lines = iter(sentences.split("\n") if isinstance(sentences, str) else sentences)
    parts = [np.zeros(0, dtype=np.int64)]
    while batch := [tokens_of(sentence, characters) for sentence in islice(lines, _BATCH)]:
        batch = batch if keep_empty else list(filter(len, batch))
        lengths = np.fromiter(map(len, batch), np.int64)
        words = np.fromiter(number(chain.from_iterable(batch)), np.int64, lengths.sum())
        sentence = np.repeat(np.arange(len(batch)), lengths)
        # Text that already marks its sentences must not be marked twice.
        plain = (words != START) & (words != END)
        words, sentence = words[plain], sentence[plain]
        ends = np.cumsum(np.bincount(sentence, minlength=len(batch)) + 2)
        part = np.full(len(words) + 2 * len(batch), START)
        part[np.arange(len(words)) + 2 * sentence + 1], part[ends - 1] = words, END
        parts.append(part)
    return np.concatenate(parts)
