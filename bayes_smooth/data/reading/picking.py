"""How options pick columns: by heading, by number, or as a range FIRST:LAST."""

import re
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

import numpy as np
import pandas as pd

from bayes_smooth.data.reading.options import ReadOptions
from bayes_smooth.numerics.arrays import Array
from bayes_smooth.support.errors import InputError
from bayes_smooth.support.words import quoted

_NUMBERED = re.compile(r"(?:column )?(\d{1,9})")
_SHORTEST_RANGE = 3


class Filter(NamedTuple):
    """One `where` option."""

    column: str
    value: str
    keeps: bool


def several(given: str | list[str] | None) -> list[str]:
    if given is None:
        return []
    return [str(each) for each in (given if isinstance(given, list | tuple) else [given])]


def filters(options: ReadOptions) -> list[Filter]:
    found = []
    for text in several(options.where):
        column, sign, value = text.partition("=")
        if not sign:
            raise InputError("--where takes COLUMN=VALUE or COLUMN!=VALUE")
        found.append(Filter(column.removesuffix("!").strip(), value.strip(), column[-1:] != "!"))
    return found


def mentioned(options: ReadOptions) -> list[str]:
    """The columns of labels that the options name."""
    filtered = [each.column for each in filters(options)]
    return [*several(options.group), *several(options.category), *filtered]


def is_by_number(reference: str) -> bool:
    return all(_NUMBERED.fullmatch(end) for end in reference.split(":"))


@dataclass(frozen=True, eq=False)
class Headings:
    """The names of some columns, and their numbers in the file, where empty ones count too."""

    names: list[str]
    numbers: Array

    @cached_property
    def _folded(self) -> pd.Index:
        return _folded(self.names)

    def matching(self, name: str) -> list[int]:
        """The columns that have this name: exactly or, failing that, in any case."""
        if name in self.names:
            return [i for i, own in enumerate(self.names) if own == name]
        found: list[int] = np.flatnonzero(self._folded == _folded([name])[0]).tolist()
        return found

    def _position(self, reference: str) -> int | None:
        found = self.matching(reference)
        if len(found) > 1:
            raise InputError(f"{len(found)} columns are called {reference!r}; give its number")
        if not found and (numbered := _NUMBERED.fullmatch(reference)):
            found = np.flatnonzero(self.numbers == int(numbered[1])).tolist()
        return found[0] if found else None

    def find(self, reference: str) -> int:
        position = self._position(reference)
        if position is None:
            is_empty = reference.isdecimal() and 0 < int(reference) < self.numbers[-1]
            cause = (
                f"column {reference} is empty" if is_empty else f"there is no column {reference!r}"
            )
            raise InputError(f"{cause}; the columns are {quoted(filter(None, self.names), 8)}")
        return position

    def find_all(self, references: str | list[str] | None) -> list[int]:
        found = [position for each in several(references) for position in self._span(each)]
        return list(dict.fromkeys(found))

    def _span(self, reference: str) -> range:
        if ":" in reference and not self.matching(reference):
            for colon in re.finditer(":", reference):
                first = self._position(reference[: colon.start()])
                last = self._position(reference[colon.end() :])
                if first is not None and last is not None and first <= last:
                    return range(first, last + 1)
        position = self.find(reference)
        return range(position, position + 1)

    def of_observations(self, options: ReadOptions) -> list[int]:
        """The columns by which rows must be told apart, while equal ones are counted."""
        if not options.category:
            return list(range(len(self.names)))
        conditions = self.matching(str(options.conditions)) if options.conditions else []
        named = [*mentioned(options), *several(options.ignore)]
        return sorted({*self.find_all(named), *conditions})

    def reference(self, position: int) -> str:
        """What to write in an option to pick this column."""
        name, number = self.names[position], str(self.numbers[position])
        is_usable = name.isprintable() and 0 < len(name) <= 40 and self.names.count(name) == 1
        if is_usable and name != f"column {number}" and not name.startswith("-"):
            return name
        return f"column {number}" if number in self.names else number

    def references(self, positions: list[int]) -> list[str]:
        """The same for several, with neighbours as a range."""
        written: list[str] = []
        for _, pairs in groupby(enumerate(positions), lambda pair: pair[1] - pair[0]):
            run = [position for _, position in pairs]
            if len(run) < _SHORTEST_RANGE:
                written += map(self.reference, run)
            else:
                written.append(f"{self.reference(run[0])}:{self.reference(run[-1])}")
        return written


def _folded(names: list[str]) -> pd.Index:
    spaced = pd.Index(names, dtype="str").str.replace(r"[\s_]+", " ", regex=True)
    return spaced.str.strip().str.lower()
