"""Check that a DataFrame holds counts alone, by the evidence that files are read by."""

import math

import numpy as np
import pandas as pd

from bayes_smooth.data.reading import names
from bayes_smooth.data.reading.columns import EDGE, Column, Survey
from bayes_smooth.data.reading.grid import Grid
from bayes_smooth.data.reading.readings import is_never_below
from bayes_smooth.data.reading.table import Table
from bayes_smooth.support.errors import InputError

_ROWS = 200
_SUSPICIOUS = (
    names.labels_numbers,
    names.is_code,
    names.is_derived,
    names.is_measurement,
    names.is_trials,
    names.is_size,
    names.is_total,
    names.is_plainly_count,
)
_IF_COUNTS = "If it is a category, say so with as_counts(frame, categories=frame.columns)"


def require_no_total(table: pd.DataFrame | pd.Series) -> None:
    last = str(table.index[-1])
    if len(table) > 2 and names.is_total(last) and not last.islower():
        sums = table.sum()
        if np.any(sums) and np.all(2 * table.iloc[-1] == sums):
            raise InputError(f"the row {last!r} is the total of the others; drop it")


def require_only_counts(frame: pd.DataFrame) -> None:
    """Refuse a column of years, ids, totals or the like, and a last row of totals.

    The frame has passed as a table of whole numbers.
    """
    require_no_total(frame)
    positions = range(frame.shape[1])
    edges = sorted({*positions[:EDGE], *positions[-EDGE:]})
    headings = [str(frame.columns[position]) for position in edges]
    if not any(test(name) for name in headings if name for test in _SUSPICIOUS):
        return
    sample = frame.iloc[:: math.ceil(len(frame) / _ROWS)]
    cells = sample.iloc[:, edges].to_numpy(dtype=np.int64)
    if len(edges) < len(positions):  # one column stands for all those in the middle
        middle = sample.iloc[:, EDGE:-EDGE].sum(axis=1).to_numpy(dtype=np.int64)
        cells = np.insert(cells, EDGE, middle, axis=1)
        headings.insert(EDGE, "…")
    # The index comes first, as a file's labels would, so that no column is taken for them.
    body = Grid.of_rows([["row", *map(str, row)] for row in cells.tolist()])
    free = np.arange(1, body.width)
    columns = Survey(Table(["", *headings], body), free, [], of_rates=False, rounds=False).columns
    for column in columns:
        if doubt := _doubt_about(column, columns):
            raise InputError(f"{doubt}. {_IF_COUNTS}")


def _doubt_about(column: Column, columns: list[Column]) -> str | None:
    title, name = column.title, column.name
    if column.is_named_total and len(column.parts):
        return f"the column {title} is the total of the others; drop it"
    if column.weight < 0:
        fact = min(column.clues).fact
        return f"the column {fact}; move it to the index with set_index({title}), or drop it"
    if len(columns) < 2:
        return None
    if names.is_plainly_count(name):
        return f"the column {title} is named like the counts of a long table; pivot it first"
    is_named_whole = names.is_trials(name) or names.is_size(name)
    if is_named_whole and all(is_never_below(column, other) for other in columns):
        return f"the column {title} looks like the number of trials; give the failures in its place"
    return None
