"""What each column of a table is like, and the evidence that it holds counts."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import filterfalse

import numpy as np

from bayes_smooth.data.reading import names
from bayes_smooth.data.reading.evidence import Clue, weight_of
from bayes_smooth.data.reading.header import YEARS
from bayes_smooth.data.reading.numbers import rough_numbers
from bayes_smooth.data.reading.table import Table
from bayes_smooth.numerics.arrays import Array

_BROAD = 12  # among more columns of numbers than this, one called "age" may be just the word
EDGE = 10  # labels and totals stand within this many columns of either end
MOST_TEXT_COLUMNS = 40
_CHANCE = 30  # a column of small numbers may be the sum of others more often than once in this many
_SAMPLE_ROWS, _SAMPLE_CELLS = 2000, 1_000_000
_WITH_UNITS = re.compile(r"[-(<>~$€£]?\d[\d.,]*\)?(\s*\D{0,12}|(/\d+)?\s*\(.*\))")


@dataclass(frozen=True, eq=False)
class Column:
    """One column.

    Attributes
    ----------
    name
        Its heading, where that can be taken at its word; otherwise empty.
    values
        Its numbers in a sample of the rows, with NaN for other cells; None for a column of text.
    clues
        For and against its holding counts.
    parts
        The positions of the columns of which it is the sum.
    """

    position: int
    title: str
    name: str
    values: Array | None = None
    is_index: bool = False
    clues: tuple[Clue, ...] = ()
    parts: Array = field(default_factory=lambda: np.zeros(0, dtype=int))

    @property
    def is_numeric(self) -> bool:
        return self.values is not None

    @cached_property
    def weight(self) -> int:
        return weight_of(self.clues)

    @property
    def could_be_labels(self) -> bool:
        """Whether it holds words, or numbers under a heading for labels."""
        return not self.is_numeric or (bool(self.name) and names.labels_numbers(self.name))

    @property
    def is_named_total(self) -> bool:
        return names.is_total(self.name) or (names.is_size(self.name) and len(self.parts) > 0)

    @property
    def holds_fractions(self) -> bool:
        return self.values is not None and bool((self.values % 1 > 0).any())

    @property
    def holds_years(self) -> bool:
        return self.values is not None and _are_years(self.values)


class Survey:
    """Looks a table over, once, for all the readings of it.

    Attributes
    ----------
    columns
        Those that were examined one by one.
    bulk
        The positions of the other columns of numbers, in the middle of a broad table.
    """

    def __init__(
        self, table: Table, free: Array, wanted: list[int], *, of_rates: bool, rounds: bool
    ) -> None:
        """`free` are the positions that no option has given a part; `wanted` are examined too."""
        self.table, self.of_rates, self.rounds = table, of_rates, rounds
        self.rows = _rows_of_data(table)
        n_rows = max(min(_SAMPLE_ROWS, _SAMPLE_CELLS // table.body.width), 10)
        self.stride = math.ceil(len(self.rows) / n_rows)
        self.sample = table.body.rows(self.rows[:: self.stride])
        self.is_numeric = self._numeric_columns()
        self.numeric = free[self.is_numeric[free]]
        self.values = rough_numbers(self.sample)
        self.is_broad = len(self.numeric) > _BROAD
        text = free[~self.is_numeric[free]][:MOST_TEXT_COLUMNS]
        examined = sorted({*text.tolist(), *self._numeric_to_examine(), *wanted})
        self.columns = [self._column(position) for position in examined]
        self.bulk = self.numeric[~np.isin(self.numeric, examined)]

    def _numeric_columns(self) -> Array:
        """A column of spoilt counts is one too, so that reading it will name the bad cell."""
        body, table = self.table.body, self.table
        is_numeric = 2 * body.numeric.sum(axis=0) >= body.filled.sum(axis=0)
        has_no_numbers = not is_numeric.any()
        for position in np.flatnonzero(~is_numeric)[:MOST_TEXT_COLUMNS]:
            name, has_some_numbers = table.names[position], body.numeric[:, position].any()
            cells = filterfalse(names.is_missing, self.sample.column(position)[:20])
            has_units = all(map(_WITH_UNITS.fullmatch, cells))
            is_spoilt = (
                position > 0 and (has_units or has_some_numbers) and not names.is_label(name)
            )
            is_named = names.is_plainly_count(name) and (has_some_numbers or has_no_numbers)
            is_numeric[position] = is_spoilt or is_named
        for position in np.flatnonzero(~body.filled.any(axis=0))[:MOST_TEXT_COLUMNS]:
            name = table.names[position]
            is_numeric[position] = bool(name) and not names.is_remark(name)
        return np.asarray(is_numeric)

    def _numeric_to_examine(self) -> list[int]:
        first_row = self.values[0, self.numeric]
        maybe_years = self.numeric[(first_row >= YEARS.start) & (first_row < YEARS.stop)][:100]
        years = [int(i) for i in maybe_years if self.table.names[i].lower() == "year"]
        return [*self.numeric[:EDGE].tolist(), *self.numeric[-EDGE:].tolist(), *years]

    def _column(self, position: int) -> Column:
        table = self.table
        name, title = self._name(position), table.title(position)
        is_unheaded = position == 0 and table.header is not None and not table.header[0]
        is_index = bool(self.is_numeric[position] and is_unheaded) or names.is_index(name)
        if not self.is_numeric[position]:
            return Column(position, title, name, is_index=is_index)
        values, parts = self.values[:, position], self._parts(position, name)
        clues = [
            *self._clues_of_the_cells(position, title),
            *self._clues_of_the_place(position, title, name),
        ]
        if is_index:
            # Among words, "rank" and "index" are words too, whose counts may be zero.
            may_be_a_word = position > 0 and name.isalpha() and not values.all()
            clues.append(Clue(-3 if may_be_a_word else -6, f"{title} is named like an index"))
        elif not len(parts):
            clues += self._clues_of_the_name(name, title)
        return Column(position, title, name, values, is_index, tuple(clues), parts)

    def _name(self, position: int) -> str:
        if self.table.header is None:
            return ""
        name = self.table.header[position]
        if position not in self.numeric:
            return name
        if self._has_lettered_headings and len(name) == 1:
            return ""
        if name.lower() == "treatment" and {"control", "placebo"} & {*self._edge_names}:
            return ""
        is_inner = self.is_broad and position not in self.numeric[[0, -1]]
        return "" if is_inner and (self.values[:, position] == 0).any() else name

    @cached_property
    def _edge_names(self) -> list[str]:
        return [self.table.names[position].lower() for position in self.numeric[:EDGE]]

    @cached_property
    def _has_lettered_headings(self) -> bool:
        """Among A, C, G and T, or beside Y, N does not stand for a number of observations."""
        letters = {name for name in self._edge_names if len(name) == 1}
        return len(letters) > 2 or sorted(self._edge_names) == ["n", "y"]

    def _clues_of_the_name(self, name: str, title: str) -> Iterator[Clue]:
        if not name:
            return
        if self.of_rates:
            if names.is_probability(name) or names.is_derived(name):
                yield Clue(6, f"{title} is named like rates")
            elif names.labels_numbers(name):
                yield Clue(-6, f"{title} is named like labels")
        elif names.is_derived(name):
            yield Clue(-6, f"{title} is named like a derived figure")
        elif names.is_code(name):
            yield Clue(-6, f"{title} is named like a code")
        elif names.is_count_of_something(name) or name.lower() == "number":
            yield Clue(2, f"{title} is named like counts")
        elif names.is_count(name):
            yield Clue(3, f"{title} is named like counts")
        elif names.is_measurement(name):
            yield Clue(-3, f"{title} is named like a measurement")
        elif names.labels_numbers(name) and not names.is_trials(name):
            yield Clue(-3, f"{title} is named like labels")
        elif names.is_plural(name):
            yield Clue(1, f"{title} is a plural, as things counted are")

    def _clues_of_the_cells(self, position: int, title: str) -> Iterator[Clue]:
        values, sample = self.values[:, position], self.sample
        known = values[~np.isnan(values)]
        yield Clue(2, f"{title} holds numbers")
        if position < self.table.body.n_labels:
            yield Clue(-12, f"{title} is stored as an index")
        if sample.column(position).str.fullmatch(r"0\d+").any():
            yield Clue(-4, f"{title} has leading zeros")
        if not self.table.body.filled[:, position].any():
            yield Clue(-2, f"{title} is empty")
        elif 0 < 2 * len(known) < sample.filled[:, position].sum():
            yield Clue(-2, f"{title} is mostly text")
        is_fractional = 2 * (known != known.round()).sum() > len(known) / 2
        if self.of_rates:
            yield Clue(2 * bool(is_fractional), f"{title} holds fractions")
        elif sample.column(position).str.endswith("%").any():
            yield Clue(-6, f"{title} holds percentages")
        elif is_fractional and not self.rounds:
            is_share = min(abs(known.sum() - 1) * 100, abs(known.sum() - 100)) < 1
            yield Clue(-5 if is_share else -3, f"{title} holds fractions")

    def _clues_of_the_place(self, position: int, title: str, name: str) -> Iterator[Clue]:
        """What the column looks like beside the others."""
        values = self.values[:, position]
        if len(values) < 2 or names.is_plainly_count(name) or position not in self.numeric:
            return
        steps = np.diff(values) / self.stride
        is_run = bool((steps == 1).all() or (steps == -1).all())
        if len(self.numeric) == 1:
            if (
                position == 0
                and self.table.body.width > 1
                and len(values) > 4
                and (steps == 1).all()
            ):
                yield Clue(-4, f"{title} numbers the rows")
            return
        if _are_years(values) and not (names.is_trials(name) or names.is_count(name)):
            if not _are_large(
                np.delete(self.values[:, self.numeric[:EDGE]], self._rank(position), 1)
            ):
                yield Clue(-2, f"{title} could be years")
        elif self._dwarfs_the_rest(position) and not names.is_trials(name):
            yield Clue(-2, f"{title} is far larger than the other columns")
        if position == 0:
            yield from self._clues_of_a_first_column(title, is_run)
        elif position == self.numeric[0] and is_run and len(values) > 3:
            yield Clue(-2, f"{title} numbers the rows")

    def _rank(self, position: int) -> list[int]:
        found: list[int] = np.flatnonzero(self.numeric[:EDGE] == position).tolist()
        return found

    def _dwarfs_the_rest(self, position: int) -> bool:
        """As ids and lengths do, which stand before the counts."""
        if position != self.numeric[0] or len(self.numeric) < 3:
            return False
        rest = np.nan_to_num(self.values[:, self.numeric[1:]]).max()
        return bool(np.nan_to_num(self.values[:, position]).min() > max(20 * rest, 999))

    def _clues_of_a_first_column(self, title: str, is_run: bool) -> Iterator[Clue]:
        values, steps = self.values[:, 0], np.diff(self.values[:, 0])
        if (np.isnan(values) & self.sample.filled[:, 0]).any():
            yield Clue(-4, f"{title} has words among its numbers")
        is_in_order = len(values) > 2 and ((steps >= 0).all() or (steps <= 0).all()) and steps.any()
        if is_in_order or len(np.unique(values)) == len(values) or not self.is_numeric[1]:
            yield Clue(-2, f"{title} stands first, as labels do")
        if is_run and len(values) > 2:
            is_telling = len(values) > 4 or self.table.header is None
            yield Clue(-4 if is_telling else -1, f"{title} numbers the rows")
        elif is_in_order:
            yield Clue(-1, f"{title} is in order")
        first, *others = self._edge_names
        if not first.isdecimal() and all(map(str.isdecimal, others)) and len(others) > 1:
            yield Clue(-4, f"{title} is the only heading that is not a number")
        if self._is_headed_like_its_neighbours:
            yield Clue(2, f"{title} is headed like its neighbours")

    @property
    def _is_headed_like_its_neighbours(self) -> bool:
        if self.table.header is None or len(self.numeric) < 2 or not self.table.header[0]:
            return False
        stems = {re.sub(r"\d+$", "0", name) for name in self._edge_names}
        return len(stems) == 1 or (self._has_lettered_headings and len(self._edge_names[0]) == 1)

    def _parts(self, position: int, name: str) -> Array:
        """The run of columns beside this one, if any, that add up to it in every row."""
        none = np.zeros(0, dtype=int)
        is_named = names.is_total(name) or names.is_size(name)
        own = np.nan_to_num(self.values[:, position])
        is_at_an_end = position in (*self.numeric[:2], *self.numeric[-1:])
        is_worth_a_look = is_named or is_at_an_end or not self.is_broad
        is_beyond_chance = np.count_nonzero(own) > 1 and np.log1p(abs(own)).sum() > np.log(_CHANCE)
        if (
            self.of_rates
            or not is_worth_a_look
            or not (own.any() if is_named else is_beyond_chance)
        ):
            return none
        addends = self._addends
        for side in (addends[addends < position][::-1], addends[addends > position]):
            values = np.nan_to_num(self.values[:, side])
            n_used = np.cumsum(values.any(axis=0))
            is_equal = (values.cumsum(axis=1) == own[:, None]).all(axis=0)
            (ends,) = np.nonzero(is_equal & (n_used >= (1 if is_named else 2)))
            if len(ends) and ends[-1] > 0:
                return np.sort(side[: ends[-1] + 1])
        return none

    @cached_property
    def _addends(self) -> Array:
        edges = {*self.numeric[:EDGE].tolist(), *self.numeric[-EDGE:].tolist()}
        derived = [position for position in edges if names.is_derived(self._name(position))]
        return np.asarray(self.numeric[~np.isin(self.numeric, derived)])


def _rows_of_data(table: Table) -> Array:
    """All but those that may be totals, which would blur what a column is like."""
    body = table.body
    is_data = ~body.texts.is_like_total[body.codes[:, :EDGE]].any(axis=1)
    return np.flatnonzero(is_data) if is_data.any() else np.arange(len(body))


def _are_years(values: Array) -> bool:
    return bool(((values >= YEARS.start) & (values < YEARS.stop)).all())


def _are_large(values: Array) -> bool:
    """Whether other columns are in the thousands too, so that 2019 is an ordinary count."""
    return bool(values.size and np.median(np.nan_to_num(values)) > 1000)
