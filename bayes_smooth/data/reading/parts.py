"""The parts that the options give to columns, and the columns that are left to place."""

from functools import cached_property

import numpy as np

from bayes_smooth.data.reading import names, picking
from bayes_smooth.data.reading.columns import Column, Survey
from bayes_smooth.data.reading.options import ReadOptions
from bayes_smooth.data.reading.table import Table
from bayes_smooth.numerics.arrays import Array, distinct
from bayes_smooth.support.errors import InputError

type Columns = tuple[Column, ...]

_FEWEST_RESPONDENTS, _LARGEST_CODE = 20, 7
_MOST_EXAMINED = 20  # of the columns that one option names


class Parts:
    """A table's columns, as its readings draw on them.

    Attributes
    ----------
    group, category, count, successes, trials
        The columns that the options of these names pick.
    free
        The examined columns that no option has picked, filtered on or ruled out.
    bulk
        Further columns of counts, too many to examine.
    conditions
        The position of the column of conditions, if the table has one.
    """

    def __init__(self, table: Table, options: ReadOptions, *, of_rates: bool = False) -> None:
        self.table, self.options, self.of_rates = table, options, of_rates
        find_all = table.headings.find_all
        group, category = find_all(options.group), find_all(options.category)
        count = find_all(options.count)
        successes, trials = find_all(options.successes), find_all(options.trials)
        picked = [*group, *category, *count, *successes, *trials]
        if len(set(picked)) < len(picked):
            raise InputError("the options give one column two parts")
        has_conditions = options.conditions and table.headings.matching(str(options.conditions))
        self.conditions = find_all(options.conditions) if table.header and has_conditions else []
        filtered = find_all([each.column for each in picking.filters(options) if each.keeps])
        self.set_aside = [*self.conditions, *filtered]
        self.ignored = find_all(options.ignore)

        is_free = np.ones(table.body.width, dtype=bool)
        is_free[[*self.set_aside, *self.ignored]] = False
        is_free[[*count, *successes, *trials]] = True
        is_free[[*group, *category]] = False
        ends = count[:_MOST_EXAMINED] + count[-1:]
        wanted = [*group, *category, *ends, *successes, *trials]
        survey = Survey(
            table, np.flatnonzero(is_free), wanted, of_rates=of_rates, rounds=options.round
        )
        at = {column.position: column for column in survey.columns}

        def examined(positions: list[int]) -> Columns:
            return tuple(at[position] for position in positions if position in at)

        self.group, self.category, self.count = examined(group), examined(category), examined(count)
        self.successes, self.trials = examined(successes), examined(trials)
        self.count_positions = count
        is_free[picked] = False
        self.free = tuple(column for column in survey.columns if is_free[column.position])
        self.bulk = survey.bulk
        self._rows = survey.rows
        self._partitions: dict[tuple[int, ...], Array] = {}

    @cached_property
    def n_rows(self) -> int:
        repeats = self.table.body.repeats
        return len(self._rows) if repeats is None else int(repeats[self._rows].sum())

    def partition(self, columns: Columns) -> Array:
        """For each row of data, the number of its label in these columns."""
        key = tuple(sorted(column.position for column in columns))
        if key not in self._partitions:
            codes = [self.table.body.codes[self._rows, i] for i in [*key, *self.conditions]]
            zeros = np.zeros(len(self._rows), dtype=np.intp)
            self._partitions[key] = distinct(*codes)[1] if codes else zeros
        return self._partitions[key]

    def n_labels(self, columns: Columns) -> int:
        return int(self.partition(columns).max()) + 1

    def identify_rows(self, columns: Columns) -> bool:
        return self.n_labels(columns) == self.n_rows

    def holds_codes(self, column: Column) -> bool:
        """Whether it has a few small values over many rows, as a survey's answers have."""
        if column.values is None or self.n_rows < _FEWEST_RESPONDENTS:
            return False
        is_small = not (column.values > _LARGEST_CODE).any()
        return is_small and not names.is_count(column.name) and not names.is_plural(column.name)

    @cached_property
    def has_named_rows(self) -> bool:
        """Whether each row has a name of its own, which an id is not."""
        named = [column for column in self.free if not column.is_numeric and not column.is_index]
        return any(self.identify_rows((column,)) for column in named)

    def repeat_often(self, columns: Columns) -> bool:
        return 2 * self.n_labels(columns) <= self.n_rows
