"""Read one quantity, such as `logit(a[g]) - logit(a[h])`. Nothing is ever evaluated as code.

sum     = product, then any number of (+ or -) product
product = factor, then any number of (* or /) factor
factor  = -factor, or (label, number, name, function(...) or (sum)) with an optional [group]
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import pandas as pd

from bayes_smooth.data.counts import Counts
from bayes_smooth.quantities import algebra
from bayes_smooth.quantities.quantity import GroupQuantity, Quantity
from bayes_smooth.quantities.registry import OF_QUANTITY, OF_TABLE, OF_TWO_GROUPS, QUANTITIES
from bayes_smooth.quantities.scanner import Scanner, Word, written
from bayes_smooth.quantities.shares import Fraction, UnseenMass
from bayes_smooth.quantities.sums import Sum
from bayes_smooth.support.errors import InputError
from bayes_smooth.support.words import listed, quoted

_MAX_DEPTH = 40

type Builder = Callable[[int | None], Quantity]
"""From the group that is meant wherever none is named, to the quantity."""


class NoGroupError(InputError):
    """The table has several groups, and the text does not say which."""


@dataclass(frozen=True, eq=False)
class Names:
    """A table's labels, as text."""

    counts: Counts

    @cached_property
    def categories(self) -> pd.Index:
        return self.counts.named.astype(str)

    @cached_property
    def groups(self) -> pd.Index:
        groups = self.counts.groups
        return pd.Index([], dtype=str) if groups is None else groups.astype(str)


@dataclass
class _Contents:
    """What an expression holds besides numbers, which tells whether those are labels."""

    category: bool = False
    other_quantity: bool = False
    call: bool = False
    signs: str = ""


class Expression:
    """What the scanner reads next, as far as it makes one sum.

    Attributes
    ----------
    text
        As it was written, with any group that stands for its first category spelled out.
    number, is_label
        Its value, if it is one number and nothing else, and whether that is a label too.
    is_compound
        Whether it has signs outside any parentheses.
    prefers_labels
        Whether `0 / 1` and the like, where those are labels, can only mean the categories.
    """

    def __init__(self, scanner: Scanner, names: Names) -> None:
        self._scanner, self._names, self._counts = scanner, names, names.counts
        self.prefers_labels = True
        self._words: list[Word] = []
        self._shorthands: list[Word] = []
        self._holds, self._open_calls = _Contents(), 0
        self.is_compound = False
        start = len(scanner.text) - len(scanner.rest)
        self._builder = self._sum(depth=0)
        text = scanner.text[: scanner.at].rstrip()
        is_one_word = len(self._words) == 1 and self._words[0].text == text[start:]
        self.number = self._words[0].number if is_one_word else None
        self.is_label = is_one_word and self._words[0].position is not None
        for word in reversed(self._shorthands):
            text = text[: word.start] + self._in_full(word) + text[word.end :]
        self.text = text[start:]

    @property
    def text_as_quantity(self) -> str:
        """A number may also stand for a group's first category, once it is no threshold."""
        if self.is_label and self._words[0].is_group:
            return self._in_full(self._words[0])
        return self.text

    def _in_full(self, group: Word) -> str:
        return f"{written(self._counts.categories[0])}[{written(group.text)}]"

    @property
    def could_be_fraction(self) -> bool:
        return "/" in self._holds.signs and not self._holds.call

    def quantity(self, row: int | None = None) -> Quantity:
        """`row` is the group meant wherever none is named."""
        return self._builder(0 if self._counts.n_groups == 1 else row)

    def _sum(self, depth: int) -> Builder:
        terms = [(1.0, self._product(depth))]
        while sign := self._scanner.take("+-"):
            self.is_compound |= not depth
            terms.append((1.0 if sign == "+" else -1.0, self._product(depth)))
        return lambda row: algebra.add(*((factor, build(row)) for factor, build in terms))

    def _product(self, depth: int) -> Builder:
        first, others = self._factor(depth), []
        while sign := self._scanner.take("*/"):
            self.is_compound |= not depth
            self._holds.signs += sign
            operation = algebra.multiply if sign == "*" else algebra.divide
            others.append((operation, self._factor(depth)))

        def product(row: int | None) -> Quantity:
            result = first(row)
            for operation, build in others:
                result = operation(result, build(row))
            return result

        return product

    def _factor(self, depth: int) -> Builder:
        if depth > _MAX_DEPTH:
            raise InputError("it is nested too deeply")
        build = self._atom(depth + 1)
        if not self._scanner.take("["):
            return build
        own_row = self._group()
        self._scanner.expect("]")
        return lambda _: build(own_row)

    def _atom(self, depth: int) -> Builder:
        scanner = self._scanner
        if word := self._next_word():
            return self._of_word(scanner.skip(word))
        if scanner.take("-"):
            negated = self._factor(depth)
            return lambda row: algebra.add((-1.0, negated(row)))
        if call := scanner.call():
            return self._of_call(scanner.skip(call).text, depth)
        if scanner.take("("):
            # In parentheses, a name is the quantity's even if a category has it too.
            name = scanner.unknown()
            is_alone = scanner.rest[len(name.text) :].lstrip().startswith(")")
            is_name = is_alone and name.text in QUANTITIES | OF_TABLE
            build = self._of_name(scanner.skip(name)) if is_name else self._sum(depth)
            scanner.expect(")")
            return build
        return self._of_name(scanner.skip(scanner.unknown()))

    def _next_word(self) -> Word | None:
        """A category, a number or, of two categories, a group: whichever is longest."""
        word = self._scanner.known(self._names.categories)
        group = self._scanner.known(self._names.groups) if self._counts.d == 2 else None
        if group is None or group.position is None:
            return word
        if word and (word.end > group.end or (word.end == group.end and word.position is not None)):
            return word
        is_category = self._scanner.text[group.end :].lstrip().startswith("[")
        return word if is_category else replace(group, is_group=True)

    def _of_word(self, word: Word) -> Builder:
        self._words.append(word)
        is_argument = self._open_calls > 0
        position, number = word.position, word.number
        if self._scanner.rest.startswith("["):
            number = None
        if position is None:
            if number is None:
                raise self._unknown(word)
            return lambda _: Sum(self._counts, (), number)
        if word.text == UnseenMass.name and not word.is_quoted and not word.is_group:
            raise InputError(
                "a category is called unseen: quote it, or write (unseen) for the unseen mass"
            )
        self._holds.category |= number is None
        if word.is_group and number is None:
            self._shorthands.append(word)

        def build(row: int | None) -> Quantity:
            if number is not None and not self._is_label(word, row, is_argument):
                return Sum(self._counts, (), number)
            if word.is_group:
                return self._first_category(word, position)
            return Fraction.of(self._counts, _required(row, word), position)

        return build

    def _is_label(self, word: Word, row: int | None, is_argument: bool) -> bool:
        """For a number that is also a label, which of the two is meant."""
        if self.is_label:
            return True
        holds = self._holds
        if holds.other_quantity or word.is_group:
            return False
        is_beside_more = holds.category or "*" in holds.signs or (holds.call and not is_argument)
        if self.prefers_labels and not is_beside_more:
            return True
        if row is None:
            return False
        raise InputError(
            f"{word.text} could be a number or a category; write {word.number} for the number, "
            f"or '{word.text}' for the category"
        )

    def _first_category(self, word: Word, row: int) -> Quantity:
        outcomes = self._counts.categories
        first, second = (f"{written(label)}[{written(word.text)}]" for label in outcomes)
        if not self._counts.is_ordered:
            raise InputError(
                f"{word.text!r} is a group, and these counts have no first outcome; "
                f"write {first} or {second}"
            )
        return Fraction.of(self._counts, row, 0)

    def _of_name(self, word: Word) -> Builder:
        self._holds.category |= word.text == UnseenMass.name
        self._holds.other_quantity |= word.text != UnseenMass.name
        if word.text in OF_TABLE:
            return lambda _: OF_TABLE[word.text](self._counts)
        if word.text not in QUANTITIES:
            raise self._unknown(word)
        kind: type[GroupQuantity] = QUANTITIES[word.text]
        return lambda row: kind(self._counts, _required(row, word))

    def _of_call(self, name: str, depth: int) -> Builder:
        scanner = self._scanner
        if name in OF_TWO_GROUPS:
            first = self._group()
            scanner.expect(",")
            second = self._group()
            scanner.expect(")")
            self._holds.other_quantity = True
            return lambda _: OF_TWO_GROUPS[name](self._counts, first, second)
        if name not in OF_QUANTITY:
            known = listed([*OF_QUANTITY, *OF_TWO_GROUPS], 30)
            raise InputError(f"there is no function {name!r}; there are {known}")
        self._holds.call = True
        self._open_calls += 1
        argument = self._sum(depth)
        self._open_calls -= 1
        scanner.expect(")")
        return lambda row: OF_QUANTITY[name](argument(row))

    def _group(self) -> int:
        scanner, groups = self._scanner, self._names.groups
        word = scanner.skip(scanner.known(groups) or scanner.unknown())
        if word.position is None:
            known = f"the groups are {quoted(groups)}" if len(groups) else "the counts have none"
            is_category = word.text in self._names.categories
            message = f"there is no group {word.text!r}; {known}"
            raise InputError(message, options=["transpose"] if is_category else [])
        return word.position

    def _unknown(self, word: Word) -> InputError:
        if not word.text and not word.is_quoted:
            return InputError(f"a category or a number is missing {self._scanner.place}")
        if word.text in self._names.groups:
            if self._scanner.rest.startswith("["):
                message = f"{word.text!r} is a group, not a category"
                return InputError(message, options=["transpose"])
            return InputError(f"{word.text!r} is a group; write category[{written(word.text)}]")
        return InputError(
            f"{word.text!r} is not a category, a number, or one of "
            f"{listed([*QUANTITIES, *OF_TABLE], 30)}; the categories are "
            f"{quoted(self._names.categories[:6])}"
        )


def _required(row: int | None, word: Word) -> int:
    if row is None:
        raise NoGroupError(f"it names no group; write {written(word.text)}[group]")
    return row
