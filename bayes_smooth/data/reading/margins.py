"""Drop the rows that are totals of other rows, and nothing else."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from bayes_smooth.data.reading import names, picking
from bayes_smooth.data.reading.columns import MOST_TEXT_COLUMNS
from bayes_smooth.data.reading.options import ReadOptions
from bayes_smooth.data.reading.table import Table
from bayes_smooth.numerics.arrays import Array, distinct
from bayes_smooth.support.errors import InputError, Offer
from bayes_smooth.support.words import quoted

_COMMON_WORDS = ("all", "sum", "n", "size", "overall")
_BEYOND_CHANCE = 100  # a count this large seldom equals the sum of the others by chance
_KEEP = Offer({"keep_totals": True})


@dataclass(frozen=True)
class Margins:
    """The totals among a table's rows.

    Attributes
    ----------
    labels
        The positions of the columns that label the counts.
    others
        Those of the other columns that could mark a row as a total.
    values
        The counts, as rows × columns.
    """

    table: Table
    labels: list[int]
    others: list[int]
    values: Array
    options: ReadOptions

    def find(self, notes: list[str]) -> Array:
        """Whether each row is a total. Raises where one is named so, but does not add up."""
        body = self.table.body
        is_total = np.zeros(len(body), dtype=bool)
        if not self.labels or len(body) < 2:
            return is_total
        columns = [*self.labels, *self.others[:MOST_TEXT_COLUMNS]]
        is_marked = body.texts.is_like_total[body.codes[:, columns]]
        is_marked[:, is_marked.all(axis=0)] = False
        is_total[self._grand_total(is_marked.any(axis=1))] = True
        is_marked[is_total] = False
        is_part = ~is_total & ~is_marked.any(axis=1)
        if is_part.any():
            for rows, column in self._alike(is_marked, columns):
                is_total[self._subtotals(rows, column, columns, is_part, notes)] = True
        if not is_total.any():
            self._ask_about_an_unnamed_total()
            return is_total
        rows = np.flatnonzero(is_total)
        named = list(dict.fromkeys(self._label(row, columns) for row in rows[:20]))
        which = "is the total of the others" if len(rows) == 1 else "are totals of other rows"
        notes.append(f"dropped {quoted(named)}, which {which}")
        return is_total

    def _label(self, row: int, columns: list[int]) -> str:
        body = self.table.body
        cells = body.texts.labels(body.codes[row, columns]).str.strip().tolist()
        marks = [cell for cell in cells if names.is_total(cell)]
        return str(next(iter(marks), cells[0]) or f"the unlabelled {body.place(row)}")

    def _edges_that_add_up(self) -> Iterator[int]:
        whole = self.values.sum(axis=0)
        for row in (len(self.values) - 1, 0):
            if whole.any() and np.array_equal(2 * self.values[row], whole):
                yield row

    def _grand_total(self, is_marked: Array) -> list[int]:
        """The first or last row, if it is named like a total and is the sum of all the others."""
        for row in self._edges_that_add_up():
            label = self._label(row, self.labels)
            is_blank = not self.table.body.filled[row, self.labels].any()
            if len(self.values) == 2:
                is_named = names.is_bare_total(label) and not label.islower()
            elif label in _COMMON_WORDS:  # in a word list, one of these may equal the rest
                is_named = self.values.shape[1] > 1
            else:
                is_named = is_marked[row] or is_blank or label == "N"
            if is_named:
                return [row]
        return []

    def _alike(self, is_marked: Array, columns: list[int]) -> Iterator[tuple[Array, int]]:
        """Marked rows in sets that share their marked columns and their kind of label."""
        body = self.table.body
        rows = np.flatnonzero(is_marked.any(axis=1))
        if not len(rows):
            return
        first_mark = np.array(columns)[is_marked[rows].argmax(axis=1)]
        texts = body.texts.labels(body.codes[rows, first_mark])
        is_grand = texts.str.contains("(?i)grand|overall")
        is_open = is_marked[rows] | ~body.filled[np.ix_(rows, columns)]
        _, sets = distinct(*is_open.T, np.asarray(texts.str.islower()), np.asarray(is_grand))
        for number in range(sets.max() + 1):
            yield rows[sets == number], int(first_mark[sets == number][0])

    def _subtotals(
        self, rows: Array, column: int, columns: list[int], is_part: Array, notes: list[str]
    ) -> Array:
        """Those of a set of marked rows that are totals."""
        own = self.values[rows]
        adds_up, is_proved = np.zeros(len(rows), dtype=bool), False
        for sums, n_parts in self._sums(rows, columns, is_part):
            is_equal = (sums == own).all(axis=1) & (n_parts > 0)
            adds_up |= is_equal
            is_proved |= bool((is_equal & (n_parts > 1) & own.any(axis=1)).any())
        label = self._label(rows[adds_up.argmin()], [column])
        is_a_word = label.islower() or label.lower() in _COMMON_WORDS
        is_lone_word = label.islower() and own.size == 1 and names.is_bare_total(label)
        if adds_up.all() and (is_proved or (len(rows) > 1 and not is_a_word)):
            is_in_a_list = own.size == 1 and len(self.labels) == 1 and label in _COMMON_WORDS
            if not (is_lone_word or is_in_a_list):
                return rows
        if is_a_word:
            return rows[:0]
        sizes = self.values[is_part].sum(axis=1)
        is_large = own.sum() >= (sizes.max() if len(rows) == 1 else sizes.mean() * len(rows))
        if (
            is_proved
            or label.lower().startswith("grand")
            or (names.is_bare_total(label) and is_large)
        ):
            place = self.table.body.place(rows[adds_up.argmin()])
            raise InputError(
                f"{place}: {label!r} is not the sum of the others; correct it, or choose",
                offers=[self._leaving_out(column, label), _KEEP],
            )
        notes.append(f"kept {label!r}, which is not the total of the others")
        return rows[:0]

    def _sums(
        self, rows: Array, columns: list[int], is_part: Array
    ) -> Iterator[tuple[Array, Array]]:
        """For each way in which these rows could be totals: their sums, and of how many rows."""
        body = self.table.body
        parts = np.column_stack([self.values * is_part[:, None], is_part])
        running = np.vstack([np.zeros(parts.shape[1]), parts.cumsum(axis=0)])
        blocks = np.diff(running[[0, *rows, len(parts)]], axis=0)
        above, below, everything = blocks[:-1], blocks[1:], running[[-1] * len(rows)]
        found = [above, below, everything]
        # Or the rows that have the same labels in the columns that do not say "total".
        codes = body.codes[rows[0]]
        shared = [i for i in columns if not (body.texts.is_like_total | body.texts.blank)[codes[i]]]
        is_text = ~body.numeric[rows[0]]
        by_labels = [i for i in shared if i in self.labels]
        for key in (
            by_labels,
            by_labels + [i for i in shared if i in self.others and is_text[i]],
            shared,
        ):
            if key:
                _, cells = distinct(*body.codes[:, key].T)
                sums = np.zeros((cells.max() + 1, parts.shape[1]))
                np.add.at(sums, cells, parts)
                found.append(sums[cells[rows]])
        return ((sums[:, :-1], sums[:, -1]) for sums in found)

    def _ask_about_an_unnamed_total(self) -> None:
        """A row such as "World" may be the sum of the others."""
        is_invented = not (self.values % 5).any() if self.values.size < 100 else False
        if len(self.values) < 3 or is_invented:
            return
        for row in self._edges_that_add_up():
            if np.log(self.values[row] + 1).sum() > np.log(_BEYOND_CHANCE):
                label = self._label(row, self.labels[:1])
                raise InputError(
                    f"{self.table.body.place(row)}: {label!r} equals the sum of the other rows; "
                    "is it their total?",
                    offers=[self._leaving_out(self.labels[0], label), _KEEP],
                )

    def _leaving_out(self, column: int, label: str) -> Offer:
        rule = f"{self.table.headings.reference(column)}!={label}"
        return Offer({"where": [*picking.several(self.options.where), rule]})
