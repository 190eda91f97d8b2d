"""Find the table in a grid, among blank rows, comments, titles and footnotes."""

import re

import numpy as np

from bayes_smooth.data.reading import names, picking
from bayes_smooth.data.reading.grid import Grid
from bayes_smooth.data.reading.header import TOP_COLUMNS, has_words_above_numbers
from bayes_smooth.data.reading.options import ReadOptions
from bayes_smooth.support.errors import InputError
from bayes_smooth.support.words import counted, listed

_TOP_ROWS = 15


def framed(grid: Grid, options: ReadOptions) -> Grid:
    """The table alone, from its header or its first row of data."""
    grid = _without_blanks(grid)
    if grid.header is not None or grid.repeats is not None:
        return grid
    grid = _without_asides(grid)
    if _has_pandas_levels(grid):
        return _with_one_header_row(grid)
    start = _first_row(grid, options)
    if not start:
        return grid
    grid = grid.noting(f"skipped {grid.unit} {listed(grid.lines[:start])} above the table")
    return _without_blanks(grid.rows(slice(start, None)))


def _without_blanks(grid: Grid) -> Grid:
    rows, columns = grid.filled.any(axis=1), grid.filled.any(axis=0)
    if not rows.any():
        raise InputError("the file is empty")
    if grid.header:  # the row of names stays, even if it has none
        rows[0] = True
    if grid.repeats is not None and (lost := int(grid.repeats[~rows].sum())):
        grid = grid.noting(f"left out {counted(lost, 'row')} with no label")
    grid = grid if rows.all() else grid.rows(rows)
    return grid if columns.all() else grid.columns(columns)


def _without_asides(grid: Grid) -> Grid:
    """Drop comments, rules made of dashes, and a footnote that stands apart."""
    asides = []
    for row in np.flatnonzero(~grid.numeric.any(axis=1))[:1000]:
        cells = grid.row(row, TOP_COLUMNS)
        text = " ".join(cells).strip()
        is_comment = re.match(r"#+( |$)|##", cells[0]) and not any(map(names.is_count, cells[1:]))
        apart = row == len(grid) - 1 > 1 and grid.lines[row] > grid.lines[row - 1] + 1
        is_footnote = apart and grid.filled[row].sum() == 1 < len(cells) and " " in text
        if is_comment or is_footnote or re.fullmatch(r"[-=+ ]{3,}|```\w*", text):
            asides.append(row)
    if not asides:
        return grid
    grid = grid.noting(f"skipped the comment or rule on {grid.unit} {listed(grid.lines[asides])}")
    return _without_blanks(grid.rows(np.delete(np.arange(len(grid)), asides)))


def _has_pandas_levels(grid: Grid) -> bool:
    """A pivot table: one name over every column, then their labels, then the index's name."""
    if len(grid) < 4 or grid.width < 3 or grid.filled[0, 0]:
        return False
    has_one_name = (grid.codes[0, 1:] == grid.codes[0, 1]).all()
    return bool(has_one_name and grid.filled[1].all() and not grid.filled[2, 1:].any())


def _with_one_header_row(grid: Grid) -> Grid:
    table = grid.rows(np.delete(np.arange(len(grid)), [0, 2]))
    table.codes[0, 0] = grid.codes[2, 0]
    return table.noting(f"took the header from {grid.unit}s {listed(grid.lines[1:3])}")


def _first_row(grid: Grid, options: ReadOptions) -> int:
    """Where the table starts."""
    top = range(min(_TOP_ROWS, len(grid) - 1))
    if grid.width == 1 or not top:
        return 0
    filled = grid.filled[:60].sum(axis=1)
    width = filled[grid.numeric[:60].any(axis=1)].max(initial=2)
    wanted = {
        name.casefold() for name in [*picking.mentioned(options), *picking.several(options.count)]
    }

    def has_known_names(row: int) -> bool:
        cells = grid.row(row, TOP_COLUMNS)
        has_wanted = wanted and wanted <= {cell.casefold() for cell in cells}
        is_named = has_wanted or any(map(names.is_plainly_count, cells[1:]))
        return bool(is_named and filled[row] >= width - 1 and not grid.numeric[row].any())

    def has_names_after_a_gap(row: int) -> bool:
        is_after_gap = row > 0 and grid.lines[row] > grid.lines[row - 1] + 1
        data_above = (filled[:row] >= width) & grid.numeric[:row].any(axis=1)
        is_full = filled[row] >= max(width - 1, 2)
        return bool(
            is_after_gap
            and is_full
            and data_above.sum() <= 1
            and has_words_above_numbers(grid, row)
        )

    def is_not_a_title(row: int) -> bool:
        header_follows = filled[row + 1] > filled[row] and not grid.numeric[row + 1, 1:].any()
        if grid.numeric[row, 1:].any() and not (header_follows or filled[row] < min(3, width)):
            return True
        # A lone word above bare counts is a label without its count; a title has several words.
        (first,) = grid.row(row, 1)
        is_lone_word = filled[row] == 1 and " " not in first and grid.numeric[row + 1].any()
        return bool(is_lone_word or (filled[row] >= max(width - 1, 2) and not header_follows))

    for starts_table in (has_known_names, has_names_after_a_gap, is_not_a_title):
        for row in top:
            if starts_table(row):
                return row
    return top.stop if filled[top.stop] > filled[: top.stop].max() else 0
