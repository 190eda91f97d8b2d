"""The rows of data that were asked for, under their headings."""

import re
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from bayes_smooth.data.reading import names, picking
from bayes_smooth.data.reading.grid import Grid
from bayes_smooth.data.reading.options import ReadOptions
from bayes_smooth.numerics.arrays import Array, distinct
from bayes_smooth.support.errors import InputError
from bayes_smooth.support.words import counted, quoted


@dataclass(frozen=True, eq=False)
class Table:
    """`header` is None where the file has no row of names."""

    header: list[str] | None
    body: Grid

    @cached_property
    def names(self) -> list[str]:
        return self.header or [f"column {number}" for number in self.body.numbers]

    @cached_property
    def headings(self) -> picking.Headings:
        return picking.Headings(self.names, self.body.numbers)

    def title(self, column: int) -> str:
        """A column as a sentence names it."""
        name = self.header[column] if self.header else ""
        return repr(name[:60]) if name else f"column {self.body.numbers[column]}"


def table_of(grid: Grid, has_header: bool, options: ReadOptions) -> Table:
    table = _under_header(grid) if has_header else Table(None, grid)
    return _filtered(replace(table, body=_filled_down(table.body)), options)


def _under_header(grid: Grid) -> Table:
    header, body = grid.row(0), grid.rows(slice(1, None))
    if not len(body):
        raise InputError("the table has a header but no rows")
    is_one_short = header[0] and not header[-1]
    if not is_one_short or grid.header is not None or grid.repeats is not None:
        return Table(header, body)
    # R leaves out the name of the column of row labels.
    numeric = np.flatnonzero(body.numeric[0])[:200]
    is_in_place = any(names.is_plainly_count(header[column]) for column in numeric)
    is_full = body.filled[:, -1].all()
    is_in_place |= body.width > 2 and bool(body.column(1).str.endswith("%").all())
    if is_full and not is_in_place:
        return Table(["", *header[:-1]], body)
    if len(header) > 2 and not is_full:
        longer = body.place(int(body.filled[:, -1].argmax()))
        raise InputError(
            f"{longer} has more cells than the header; is a comma or a quotation mark astray?"
        )
    return Table(header, body)


def _filled_down(body: Grid) -> Grid:
    """Pivot tables write a group's label once, beside the first of its categories."""
    if body.width < 3 or body.repeats is not None:
        return body
    is_written = body.filled[:, 0]
    if is_written.all() or not is_written[0]:
        return body
    written = body.codes[is_written, 0]
    has_inner_label = body.filled[:, 1] & ~body.texts.is_like_total[body.codes[:, 1]]
    codes = body.codes.copy()
    codes[:, 0] = written[np.cumsum(is_written) - 1]
    inner = codes[has_inner_label]
    is_outline = (
        len(np.unique(written)) == len(written)
        and (has_inner_label & ~is_written).any()
        and len(np.unique(inner[:, 1])) < len(inner) == len(distinct(inner[:, 0], inner[:, 1])[0])
    )
    if not is_outline:
        return body
    blanks = counted(int((~is_written).sum()), "empty cell")
    return replace(body, codes=codes).noting(f"gave {blanks} of the first column the label above")


def _filtered(table: Table, options: ReadOptions) -> Table:
    filters = picking.filters(options)
    for name, keeps in dict.fromkeys((each.column, each.keeps) for each in filters):
        column = table.body.column(table.headings.find(name))
        values = [each.value for each in filters if (each.column, each.keeps) == (name, keeps)]
        if lacking := [value for value in values if value not in column]:
            raise InputError(
                f"no row has {name}={lacking[0]}; the values are {quoted(column.unique())}"
            )
        table = replace(table, body=table.body.rows(column.isin(values) == keeps))
    if not len(table.body):
        raise InputError("--where leaves no rows")
    return table


def row_labels(body: Grid, columns: list[int]) -> tuple[Array, pd.Index]:
    """Each row's position among the distinct labels. Several columns make one label together."""
    if not columns:
        return np.arange(len(body)), pd.RangeIndex(1, len(body) + 1).astype(str)
    positions, codes = distinct(*body.codes[:, columns].T)
    labels, *more = (body.texts.labels(body.codes[positions, column]) for column in columns)
    for part in more:
        labels = labels + " " + part
    merged, labels = pd.factorize(labels)
    # An unclosed quotation mark turns the following lines into one label.
    swallowed = labels.str.contains(rf"\d\n.*{re.escape(body.delimiter or ',')}")
    if body.delimiter and swallowed.any():
        row = int(swallowed[merged[codes]].argmax())
        raise InputError(f"a quotation mark is not closed on {body.place(row)}")
    return merged[codes], labels
