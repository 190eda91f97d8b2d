"""The evidence on whether a table's first row holds names or data."""

import re
from collections.abc import Iterator

import numpy as np

from bayes_smooth.data.reading import names, picking
from bayes_smooth.data.reading.evidence import MARGIN, Clue, weight_of
from bayes_smooth.data.reading.grid import Grid
from bayes_smooth.data.reading.options import ReadOptions

YEARS = range(1800, 2101)
TOP_COLUMNS = 200
_SPOILT_COUNT = re.compile(r"[-+(<>~$€£]?\d[\d.,]*\)?(\s|[a-z?*+%-]?$)")


def header_choices(grid: Grid, options: ReadOptions) -> list[bool]:
    """Whether the first row is a header: one answer, or both with the likelier first."""
    if grid.header is not None:
        return [grid.header]
    if options.header is not None:
        return [options.header]
    if _columns_are_named(options):
        return [True]
    if len(grid) == 1:
        return [not grid.numeric.any()]
    is_all_labels = grid.repeats is not None or not grid.numeric[1:].any()
    weight = weight_of(_clues_among_labels(grid) if is_all_labels else _clues_above_counts(grid))
    likelier = weight >= 0
    return [likelier] if abs(weight) >= MARGIN else [likelier, not likelier]


def _columns_are_named(options: ReadOptions) -> bool:
    others = options.count, options.successes, options.trials, options.ignore
    picked = picking.mentioned(options) + [
        name for each in others for name in picking.several(each)
    ]
    return not all(map(picking.is_by_number, picked))


def has_words_above_numbers(grid: Grid, row: int) -> bool:
    """Whether the cells above numbers are words, and not spoilt or missing counts."""
    below = grid.numeric[row + 1 : row + 50, :TOP_COLUMNS].any(axis=0)
    below[0] &= not below[1:].any()
    columns = np.flatnonzero(below)
    texts = grid.row(row, TOP_COLUMNS)
    cells = [texts[column] for column in columns]
    if len(cells) > 1 and not cells[-1]:  # a header may be one cell short
        cells.pop()
    spoilt = [names.is_missing(cell) or bool(_SPOILT_COUNT.match(cell)) for cell in cells]
    return 2 * sum(spoilt) < len(cells) and not grid.numeric[row, columns].all()


def _clues_among_labels(grid: Grid) -> Iterator[Clue]:
    """For a table whose rows are observations, with no column of counts to tell by."""
    first = grid.row(0, TOP_COLUMNS)
    if first == ["0"] and not grid.numeric[1:].any():
        yield Clue(6, "0 is pandas' name for an unnamed column")
    elif (grid.codes[1:] == grid.codes[0]).all(axis=1).any():
        yield Clue(-6, "the row occurs again")
    elif grid.numeric[0].all():
        yield Clue(-4, "it holds numbers")
    elif any(names.is_label(name) or names.is_count(name) for name in first):
        yield Clue(4, "it holds a usual heading")
    elif grid.numeric[1:].all():
        yield Clue(4, "it has words above numbers")
    elif grid.width > 1:
        recurs = (grid.codes[1:] == grid.codes[0]).any()
        yield Clue(-2, "its labels occur again") if recurs else Clue(1, "none of its cells recurs")


def _clues_above_counts(grid: Grid) -> Iterator[Clue]:
    first = grid.row(0, TOP_COLUMNS)
    if has_words_above_numbers(grid, 0):
        yield Clue(6, "it has words above numbers")
    elif grid.width > 1 and not first[0]:
        yield Clue(6, "its corner is empty")
    elif _is_one_short_as_in_r(grid, first):
        yield Clue(6, "it is one cell short, as R writes names")
    else:
        yield Clue(-2, "it holds numbers")
        yield from _clues_of_the_corner(grid, first[0])
        yield from _clues_of_the_numbers(grid, first)


def _is_one_short_as_in_r(grid: Grid, first: list[str]) -> bool:
    is_one_short = not grid.filled[0, -1] and grid.filled[1:, -1].all()
    if not is_one_short or grid.numeric[0].any():
        return False
    has_a_column_of_words = grid.width > 2 and not grid.numeric[1, 1]
    return has_a_column_of_words or first[0] == "x"  # x is R's name for a bare vector


def _clues_of_the_corner(grid: Grid, corner: str) -> Iterator[Clue]:
    # Beside a single number, even "word" is as likely a word that was counted.
    has_several_numbers = grid.width > 2
    if grid.numeric[0, 0]:
        return
    if grid.numeric[1:, 0].all() and (has_several_numbers or len(grid) > 2):
        yield Clue(4 if has_several_numbers else 1, "its first cell is a word above numbers")
    elif has_several_numbers and names.is_label(corner):
        yield Clue(4, "its first cell is a usual heading")
    elif len({re.sub(r"\d+", "0", label) for label in grid.rows(slice(3)).column(0)}) == 1:
        yield Clue(-2, "its first cell is in series with the labels below")


def _clues_of_the_numbers(grid: Grid, first: list[str]) -> Iterator[Clue]:
    """Counts come in any order, but numbers that head columns form a sequence."""
    cells = [cell for cell, is_number in zip(first, grid.numeric[0], strict=False) if is_number]
    if not cells or not all(re.fullmatch(r"\d{1,15}(\.\d+)?", cell) for cell in cells):
        return
    numbers = np.array(cells, dtype=float)
    steps = np.diff(numbers)
    has_corner = not grid.numeric[0, 0]
    if len(numbers) == 1:
        yield from _clues_of_one_number(grid, first, numbers[0])
    elif not ((steps > 0).all() or (steps < 0).all()):
        return
    elif all(number in YEARS for number in numbers) and abs(steps).max() <= 10:
        yield Clue(4 if has_corner else 2, "its numbers are years")
    elif first == [str(i) for i in range(len(first))]:
        is_telling = len(first) > 2 or not grid.numeric[1:, 0].all()
        yield Clue(4 if is_telling else 2, "it runs from 0, as pandas numbers columns")
    elif (abs(steps) == 1).all() and (has_corner or len(numbers) > 2):
        yield Clue(4 if len(numbers) > 4 else 2, "its numbers are consecutive")
    elif (steps > 0).all() and len(grid) == 2 and grid.delimiter == " " and not has_corner:
        yield Clue(2, "it rises above a single row, as R prints a tally")
    elif has_corner and len(numbers) > 2:
        yield Clue(1, "its numbers are in order")


def _clues_of_one_number(grid: Grid, first: list[str], number: float) -> Iterator[Clue]:
    if grid.width == 1:
        return
    if number in YEARS and names.is_label(first[0]):
        yield Clue(2, "it is a usual heading and a year")
    # pandas heads a column of group sizes 0, and lists no group of size 0.
    is_only_zero = first[-1] == "0" and not (grid.codes[1:, -1] == grid.codes[0, -1]).any()
    if is_only_zero and grid.delimiter == "," and len(grid) > 3:
        yield Clue(4 if names.is_label(first[0]) else 2, "it ends in 0, as pandas heads sizes")
