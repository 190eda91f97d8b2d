"""Read numbers as people write them, and refuse those that could mean two things."""

import re
from collections.abc import Callable
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd

from bayes_smooth.data.reading import names
from bayes_smooth.data.reading.grid import Grid
from bayes_smooth.data.reading.options import ReadOptions
from bayes_smooth.data.reading.table import Table
from bayes_smooth.data.validation import fraction_fault
from bayes_smooth.numerics.arrays import Array
from bayes_smooth.support.errors import InputError, Offer

_GROUPED = {
    ",": r"[+-]?[1-9]\d{0,2}(,\d{2,3})*,\d{3}(\.\d+)?",
    ".": r"[+-]?[1-9]\d{0,2}(\.\d{3})+(,\d+)?",
}


def rough_numbers(grid: Grid) -> Array:
    """Each cell's likeliest value, or NaN. They serve as evidence, and never as counts."""
    used = np.flatnonzero(np.bincount(grid.codes.ravel()))
    lookup = np.full(used.max() + 1, np.nan)
    used = used[grid.texts.is_number[used]]
    texts = grid.texts.numerals(used).str.replace(r"[ '’%]", "", regex=True)
    for mark, pattern in _GROUPED.items():
        if mark == "," or grid.delimiter is not None:
            texts = texts.where(~texts.str.fullmatch(pattern), texts.str.replace(mark, ""))
    lookup[used] = _parsed(texts)
    lookup[np.abs(lookup) > 1e300] = np.nan
    return np.asarray(lookup[grid.codes])


def _parsed(texts: pd.Series) -> Array:
    return np.asarray(pd.to_numeric(texts.str.replace(",", "."), errors="coerce"), dtype=float)


def read_numbers(
    table: Table, columns: list[int], options: ReadOptions, describe: Callable[[int, int], str]
) -> Array:
    """The counts in these columns, as rows × columns. `describe` names a cell for an error."""
    grid = table.body
    cells = grid.codes[:, columns]
    used = np.flatnonzero(np.bincount(cells.ravel()))
    texts, blank = grid.texts.numerals(used), grid.texts.blank[used]

    def refuse(is_bad: Array, cause: str, *remedies: dict[str, Any]) -> None:
        if is_bad.any():
            row, nth = divmod(int(np.isin(cells, used[is_bad]).argmax()), len(columns))
            text = grid.row(row)[columns[nth]]
            shown = f" ({text[:40]!r})" if text else ""
            raise InputError(
                f"{grid.place(row)}: the count of {describe(row, columns[nth])}{shown} is {cause}",
                offers=list(map(Offer, remedies)),
            )

    if blank.any() and not options.empty_as_zero:
        if _blanks_may_be_zeros(grid, columns, texts):
            refuse(blank, "missing; if empty cells mean zero", {"empty_as_zero": True})
        refuse(blank, "missing")
    words = ~blank & ~grid.texts.is_number[used]
    if words.any():
        refuse(words & texts.str.fullmatch(r"(?i)[+-]?(inf(inity)?|∞)").to_numpy(), "infinite")
        refuse(words & texts.map(names.is_missing).to_numpy(), "missing")
        refuse(words & texts.str.startswith("=").to_numpy(), "a formula with no saved value")
        refuse(words, "not a number")
    refuse(texts.str.endswith("%").to_numpy(), f"a percentage, {fraction_fault(np.zeros(1))}")

    texts = texts.where(~blank, "0").str.replace(r"[ '’]", "", regex=True)
    grouped = {mark: texts.str.fullmatch(pattern).to_numpy() for mark, pattern in _GROUPED.items()}
    thousands = options.thousands or _thousands_mark(texts, grouped, grid.delimiter)
    if thousands:
        texts = texts.where(~grouped[thousands], texts.str.replace(thousands, ""))
    values = _parsed(texts)
    lookup = np.zeros(used.max() + 1)
    lookup[used] = values
    numbers = lookup[cells]
    if thousands is None and not options.round:
        mark = "," if grouped[","].any() else "."
        if not _are_shares(numbers):
            cause = f"ambiguous: does {mark!r} group digits, or start the decimals?"
            refuse(grouped[mark], cause, {"thousands": mark}, {"round": True})
    refuse(np.isnan(values), "not a number")
    refuse(np.isinf(values), "infinite")
    refuse(values < 0, "negative")
    fractional = values != values.round()
    if fractional.any() and not (options.round and numbers.max() > 1):
        if _are_shares(numbers):
            refuse(fractional, fraction_fault(np.zeros(1)))
        if _may_be_weights(table, columns, numbers):
            refuse(
                fractional, "not whole; if each weight is that many observations", {"round": True}
            )
        refuse(fractional, fraction_fault(numbers))
    return np.asarray(numbers.round(out=numbers))


def _blanks_may_be_zeros(grid: Grid, columns: list[int], texts: pd.Series) -> bool:
    """Not where zeros are written out, a row has no counts at all, or cells may have shifted."""
    if texts.str.fullmatch(r"0+([.,]0+)?").any() or grid.delimiter == " ":
        return False
    has_counts = grid.filled[:, columns].any(axis=1)
    if len(columns) > 1:
        return bool(has_counts.all() and grid.filled[:, columns].any(axis=0).all())
    return bool(has_counts[0])  # a first row with no count is a title


def _are_shares(numbers: Array) -> bool:
    """Whether rows, columns or all cells add up to 1, 100 or a million, a margin or not."""
    if not np.isfinite(numbers).all():
        return False
    wholes = np.array([1, 100, 1e6, 2, 200])
    for axis in (None, 0, 1):
        sums = numbers.sum(axis=axis).reshape(-1, 1)
        if (np.abs(sums / wholes - 1) < 0.005).all(axis=0).any():
            return True
    return bool(numbers.max() <= 1)


def _may_be_weights(table: Table, columns: list[int], numbers: Array) -> bool:
    """Not a measurement, nor one among columns of whole counts."""
    if len(columns) == 1:
        return table.header is None or names.is_weight(table.names[columns[0]])
    has_fractions = (numbers != numbers.round()).any(axis=0)
    return bool(2 * has_fractions.sum() > len(columns))


def _thousands_mark(
    texts: pd.Series, grouped: dict[str, Array], delimiter: str | None
) -> str | None:
    """The mark that groups digits: "" if there is none, and None if the file does not tell."""
    for mark, matches in grouped.items():
        has_mark = texts.str.contains(mark, regex=False).to_numpy()
        if not matches.any() or (has_mark & ~matches).any() or (mark == "." and delimiter is None):
            continue
        if mark == "." and texts[~has_mark].str.fullmatch(r"\d{4,}").any():
            continue  # a file that writes 1200 does not also write 1.200
        certain = texts[matches].str.count("[.,]").max() > 1
        # Semicolons come with decimal commas, and so with points between the thousands.
        usual = mark == ("." if delimiter == ";" else ",")
        all_marked = has_mark.all() and delimiter != ","
        return mark if certain or (usual and not all_marked) else None
    return ""


def inline_number(text: str) -> int | None:
    """A number of categories, typed as 10000, 10,000 or 1e4."""
    is_number = re.fullmatch(r"\d+|\d{1,3}([,_]\d{3})+|\d+(\.\d+)?[eE]\+?\d\d?", text)
    return int(Decimal(text.replace(",", ""))) if is_number else None
