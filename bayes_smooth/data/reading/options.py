"""The options for reading, described once for the command line, study files and `read_counts`.

This module imports nothing heavy, so that `--help` is quick.
"""

from dataclasses import dataclass, field
from typing import Any, ClassVar

type ReadOption = str | int | bool | list[Any] | None

SHAPES = ("counts", "wide", "long", "observations", "text", "trials")


def option(default: Any, text: str, *flags: str) -> Any:
    return field(default=default, metadata={"help": text, "flags": flags})


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """How to read a file of counts. Most files need none of these."""

    __pydantic_config__: ClassVar[dict[str, Any]] = {"extra": "forbid"}

    categories: int | str | list[str] | None = option(
        None, "Declare unseen categories: a file with one label a line, or their number d."
    )
    groups: str | list[str] | None = option(
        None, "Declare unseen groups: a file of labels, or categories for a square table."
    )
    impossible: list[str | list[str]] | None = option(
        None, "A cell that cannot occur, as GROUP:CATEGORY, or a category; may be repeated."
    )
    shape: str | None = option(None, f"The layout: {', '.join(SHAPES)}.")
    transpose: bool = option(False, "The groups are in columns.")
    group: str | list[str] | None = option(None, "Column of group labels; may be repeated.")
    category: str | list[str] | None = option(None, "Column of category labels; may be repeated.")
    count: str | list[str] | None = option(
        None, "Column of counts; for a wide table, repeat it or give FIRST:LAST."
    )
    ignore: str | list[str] | None = option(
        None, "A column, or FIRST:LAST, to leave out; may be repeated."
    )
    successes: str | None = option(None, "Column of successes.")
    trials: str | None = option(None, "Column of trials.")
    where: str | list[str] | None = option(
        None, "Keep rows with COLUMN=VALUE or COLUMN!=VALUE; may be repeated."
    )
    conditions: str | None = option(
        None,
        "Put samples into conditions, as replicates: a column, a file of samples and their "
        "conditions, or FILE:COLUMN.",
    )
    merge: bool = option(False, "Add all groups up into one vector.")
    header: bool | None = option(None, "Whether the first row holds column names.")
    row_labels: bool | None = option(None, "Whether the first column holds labels.")
    skip: int = option(0, "Ignore this many lines at the top.")
    sheet: str | None = option(None, "The worksheet to read.")
    delimiter: str | None = option(None, "The character between cells, or tab or space.")
    encoding: str | None = option(None, "The text's encoding, such as cp1250.")
    thousands: str | None = option(None, "Whether a comma or a point groups digits.")
    empty_as_zero: bool = option(False, "Read an empty cell as a count of zero.")
    round: bool = option(False, "Round fractional weights to whole observations.")
    keep_totals: bool = option(False, "Keep rows and columns that look like totals.")
    keep_case: bool = option(False, "With --shape text, do not lower-case the words.")
