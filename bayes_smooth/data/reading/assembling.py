"""The counts that a reading gives, with notes on all that was done to get them."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import sparse

from bayes_smooth.data.counts import Counts
from bayes_smooth.data.reading import names
from bayes_smooth.data.reading.conditions import in_conditions
from bayes_smooth.data.reading.grid import Grid
from bayes_smooth.data.reading.margins import Margins
from bayes_smooth.data.reading.numbers import read_numbers
from bayes_smooth.data.reading.readings import Reading
from bayes_smooth.data.reading.table import row_labels
from bayes_smooth.data.validation import checked_table
from bayes_smooth.numerics.arrays import Array, distinct
from bayes_smooth.support.errors import InputError
from bayes_smooth.support.words import counted, listed, quoted

_FEW_LABELS = 500


def assembled(reading: Reading) -> Counts:
    return _Assembly(reading).counts()


def transposed(counts: Counts) -> Counts:
    if counts.groups is None:
        raise InputError("--transpose needs a table of groups, and this is one vector")
    is_numbered = isinstance(counts.groups, pd.RangeIndex)
    table = counts.matrix.T.tocsr()
    return Counts(table, counts.groups, counts.named, counts.notes, is_ordered=is_numbered)


class _Assembly:
    def __init__(self, reading: Reading) -> None:
        self.kind, self.parts = reading.kind, reading.parts
        self.table, self.options = self.parts.table, self.parts.options
        self.is_long = self.kind in ("long", "observations")
        self.is_turned = self.kind == "transposed" or self.options.transpose
        self.group = [column.position for column in reading.group]
        self.category = [column.position for column in reading.category]
        self.counted = reading.count_positions
        self.labels = self.group + self.category
        is_spare = np.ones(self.table.body.width, dtype=bool)
        is_spare[[*self.labels, *self.counted, *self.parts.set_aside]] = False
        self.spare: list[int] = np.flatnonzero(is_spare).tolist()
        self.samples = self._columns_of_samples()
        self.notes: list[str] = []

    def counts(self) -> Counts:
        if self.parts.conditions:
            self._check_conditions()
        body, values = self._rows_of_counts()
        counts = self._from_long(body, values) if self.is_long else self._from_wide(body, values)
        if self.parts.conditions and self.group:
            rows, samples = row_labels(body, self.group + self.parts.conditions)
            of_sample = pd.Series(body.column(self.parts.conditions[0]), samples[rows])
            counts = in_conditions(counts, of_sample[~of_sample.index.duplicated()])
        notes = [self._parts_played(counts), *self._left_out(), *body.notes, *self.notes]
        return replace(counts, notes=(*notes, *counts.notes))

    def _rows_of_counts(self) -> tuple[Grid, Array]:
        body = self.table.body
        if self.kind == "observations":
            is_labelled = body.filled[:, self.labels].all(axis=1)
            times = np.ones(len(body)) if body.repeats is None else body.repeats
            if not is_labelled.any():
                raise InputError("no row has a label")
            if lost := int(times[~is_labelled].sum()):
                self.notes.append(f"left out {counted(lost, 'row')} with no label")
            return body.rows(is_labelled), times[is_labelled, None]
        values = read_numbers(self.table, self.counted, self.options, self._describe)
        if body.may_have_totals and not self.options.keep_totals:
            labels = self.labels + self.parts.conditions
            is_total = Margins(self.table, labels, self.spare, values, self.options).find(
                self.notes
            )
            if is_total.any():
                body, values = body.rows(~is_total), values[~is_total]
        return body, values

    def _describe(self, row: int, column: int) -> str:
        body = self.table.body
        labels = [label[:60] for label in body.texts.labels(body.codes[row, self.labels])]
        if not self.is_long or not labels:
            labels.append(self.table.names[column])
        return " / ".join(map(repr, labels))

    def _labels(self, body: Grid, columns: list[int], kind: str) -> tuple[Array, pd.Index]:
        positions, labels = row_labels(body, columns)
        if "" in labels:
            row = int((positions == labels.get_loc("")).argmax())
            raise InputError(f"a {kind} has no label on {body.place(row)}")
        return positions, labels

    def _from_wide(self, body: Grid, values: Array) -> Counts:
        headings = pd.Index(self.table.names, dtype="str")[self.counted]
        if self.kind == "trials":
            if (beyond := values[:, 0] > values[:, 1]).any():
                place = body.place(int(beyond.argmax()))
                raise InputError(f"{place}: {headings[0]!r} is more than {headings[1]!r}")
            values = np.column_stack([values[:, 0], values[:, 1] - values[:, 0]])
            headings = pd.Index(["success", "failure"])
        if (headings == "").any():
            unnamed = self.table.title(self.counted[(headings == "").argmax()])
            raise InputError(f"{unnamed} has no label in the header", options=["ignore"])
        # Two conditions may number their samples alike, so the condition is part of the label.
        columns = self.labels + self.parts.conditions
        rows, side = self._labels(body, columns, "category" if self.is_turned else "group")
        table = checked_table(values, lambda _, column: repr(headings[column]))
        is_vector = not columns and len(body) == 1
        counts = Counts(table, headings, None if is_vector else side[rows])
        counts = transposed(counts) if self.is_turned else counts
        if repeated := len(body) - len(side) + int(headings.duplicated().sum()):
            self.notes.append(f"added up {counted(repeated, 'repeated label')}")
            counts = _with_distinct_categories(counts)
            return counts if is_vector else counts.added_up()
        return counts

    def _from_long(self, body: Grid, values: Array) -> Counts:
        columns, categories = self._labels(body, self.category, "category")
        rows, groups = np.zeros(len(body), dtype=np.int32), None
        if grouping := self.group + self.parts.conditions:
            rows, groups = self._labels(body, grouping, "group")

        def summed(rows: Array) -> sparse.csr_array:
            return sparse.csr_array((values[:, 0], (rows, columns)))

        def checked(table: sparse.csr_array) -> sparse.csr_array:
            return checked_table(table, lambda _, column: repr(categories[column]))

        table = summed(rows)
        is_counted = self.kind == "long"
        repeated = len(body) - table.nnz  # zeros are still stored
        is_plain_list = groups is None and not repeated
        if repeated and is_counted:
            self.notes.append(f"added up {counted(repeated, 'repeated label')}")
        if not is_counted:
            self.notes += _missing_values(categories)
        self.notes += _look_alikes(groups) + _look_alikes(categories)
        is_ordered = is_plain_list and is_counted and self.options.shape != "text"
        counts = Counts(checked(table), categories, groups, is_ordered=is_ordered)
        if self.samples and groups is not None:
            # Two groups may number their samples alike.
            first_rows, samples = distinct(rows, *body.codes[:, self.samples].T)
            apart = Counts(checked(summed(samples)), categories, groups[rows[first_rows]])
            counts = replace(counts, replicates=apart)
        return transposed(counts) if self.is_turned else self._with_levels(counts)

    def _with_levels(self, counts: Counts) -> Counts:
        """A categorical column declares its categories, seen or not."""
        body = self.table.body
        levels = (
            body.levels.get(body.numbers[self.category[0]]) if len(self.category) == 1 else None
        )
        if levels is None or self.options.categories is not None:
            return counts
        # Those that were filtered out or dropped as totals are not unseen.
        if isinstance(levels, list):
            dropped = {*body.texts.labels(np.arange(len(body.texts.blank)))} - {*counts.named}
            is_whole = not self.options.where and len(body) == self.parts.n_rows
            levels = [level for level in levels if is_whole or level not in dropped]
        declared = counts.with_categories(levels) if levels != 1 else counts
        if unseen := declared.d - counts.d:
            self.notes.append(f"kept {counted(unseen, 'unused level')} as unseen")
        return declared

    def _columns_of_samples(self) -> list[int]:
        """Of a long table, to keep as replicates within each group."""
        is_regrouped = self.options.transpose or self.options.conditions is not None
        if self.kind != "long" or not self.group or is_regrouped:
            return []
        spare = [i for i in self.spare[:_FEW_LABELS] if i not in self.parts.ignored]
        return [i for i in spare if names.is_sample(self.table.names[i])]

    def _check_conditions(self) -> None:
        if self.is_turned:
            raise InputError(
                "the samples are in columns, so their conditions need a file of their own"
            )
        if not self.is_long or self.group:
            return
        # Samples that are not named would be added up, and their variation lost.
        body = self.table.body
        repeats = len(distinct(*body.codes[:, self.category + self.parts.conditions].T)[0]) < len(
            body
        )
        if repeats and (self.counted or self.spare):
            which = f", such as {self._titles(self.spare)}" if self.spare else ""
            raise InputError(
                f"name the column of samples with --group{which}; if the rows are independent, "
                "give the conditions' column to --group instead"
            )

    def _titles(self, columns: list[int]) -> str:
        if len(columns) > 3 and columns is self.counted:
            first, last = self.table.title(columns[0]), self.table.title(columns[-1])
            return f"{len(columns):,} columns, from {first} to {last},"
        return listed(map(self.table.title, columns[:6]), 6) + " and others" * (len(columns) > 6)

    def _parts_played(self, counts: Counts) -> str:
        """Which column played which part."""
        along_side, along_top = "the groups", "the categories"
        if self.is_turned:
            along_side, along_top = along_top, along_side
        played = []
        if self.is_long:
            sources = {along_side: self.group, along_top: self.category, "the counts": self.counted}
            sources["the samples of each group"] = self.samples
        else:
            sources = {along_side: self.labels} | (
                {} if self.kind == "trials" else {along_top: self.counted}
            )
        played = [
            f"{self._titles(columns)} as {part}" for part, columns in sources.items() if columns
        ]
        if self.kind == "trials":
            successes, trials = map(self.table.title, self.counted)
            played.append(f"{successes} as successes out of {trials}")
        if self.kind == "observations":
            played.append("each row as one observation")
        sentence = f"took {', '.join(played)}"
        is_named_already = self.kind == "wide" and not self.is_turned and len(self.counted) <= 3
        return (
            sentence
            if is_named_already
            else f"{sentence}; the categories are {first_labels(counts)}"
        )

    def _left_out(self) -> list[str]:
        is_named = [
            bool(self.table.names[i]) or self.table.body.filled[:, i].any() for i in self.spare
        ]
        spare = [
            i
            for i, named in zip(self.spare, is_named, strict=True)
            if named and i not in self.samples
        ]
        return [f"ignored {self._titles(spare)}"] if spare else []


def first_labels(counts: Counts) -> str:
    shown = [repr(str(label)[:40]) for label in counts.named[:3]]
    return listed(shown + [f"{counts.d - len(shown):,} more"] * (counts.d > len(shown)))


def _with_distinct_categories(counts: Counts) -> Counts:
    columns, named = pd.factorize(counts.named)
    members = sparse.csr_array((np.ones(counts.d, dtype=np.int64), (np.arange(counts.d), columns)))
    table = checked_table(counts.matrix @ members, lambda _, column: repr(named[column]))
    return replace(counts, table=table, named=named)


def _missing_values(categories: pd.Index) -> list[str]:
    """NA is a word in a text, and no answer in a survey; only the user knows which."""
    missing = categories[
        categories.isin(["NA", "N/A", "NaN", "nan", "NULL", "<NA>", "#N/A", "None"])
    ]
    remark = f"kept {quoted(missing)} as a category; if it marks missing values, filter it out"
    return [f"{remark} with --where 'COLUMN!={missing[0]}'"] if len(missing) else []


def _look_alikes(labels: pd.Index | None) -> list[str]:
    """Among a few labels, those that may be one label typed in two ways."""
    if labels is None or len(labels) > _FEW_LABELS:
        return []
    bare = labels.str.normalize("NFKC").str.casefold().str.strip(" .")
    alike = labels[bare.duplicated(keep=False)]
    remark = f"kept {quoted(alike)} apart, though they differ only in case, width or a full stop"
    return [remark] if len(alike) else []
