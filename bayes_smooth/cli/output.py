"""Print tables as aligned text or as CSV."""

import json
import re
import shutil
import sys
import textwrap
from functools import cache
from typing import Any

import numpy as np

from bayes_smooth.numerics.arrays import Array, chunks
from bayes_smooth.support.errors import require_choice
from bayes_smooth.support.words import column_cells, is_numeric_column, printable

type Columns = dict[str, Array]

FORMATS = ("table", "csv", "json")
_FORMULA = re.compile(r"\s*[=+@-]|[\t\r]")
_SIGNED_NUMBER = re.compile(r"[+-]\d*\.?\d+")
_SPECIAL = re.compile(r'[",;\t\r\n]')


def require_format(name: str) -> None:
    require_choice(name, "--format", FORMATS)


def columns_of(frame: Any) -> Columns:
    from bayes_smooth.analysis.result import flat

    return {str(name): column.to_numpy() for name, column in flat(frame).items()}


def print_json(data: Any) -> None:
    print(json.dumps(data, ensure_ascii=False, allow_nan=False))


def print_sentence(text: str) -> None:
    width = min(shutil.get_terminal_size().columns, 100) if sys.stdout.isatty() else 10**9
    print(textwrap.fill(printable(text, 10**6), width), end="\n\n")


def print_table(columns: Columns, heading: str = "") -> None:
    from rich.cells import cell_len

    padded = []
    for name, values in columns.items():
        texts = [name, *column_cells(name, values)]
        width = max(map(cell_len, texts))
        gaps = [" " * (width - cell_len(text)) for text in texts]
        numeric = is_numeric_column(name, values)
        padded.append(
            [gap + text if numeric else text + gap for gap, text in zip(gaps, texts, strict=True)]
        )
    lines = ["  ".join(row).rstrip() for row in zip(*padded, strict=True)]
    print(*([heading] if heading else []), *lines, "", sep="\n")


def _csv_text(value: Any) -> str:
    """A leading apostrophe keeps a spreadsheet from running a label as a formula."""
    text = str(value)
    if _FORMULA.match(text) and not _SIGNED_NUMBER.fullmatch(text):
        text = f"'{text}"
    return '"' + text.replace('"', '""') + '"' if _SPECIAL.search(text) else text


def _csv_column(values: Array) -> list[str]:
    if values.dtype.kind not in "iufb":
        return list(map(cache(_csv_text), map(str, values.tolist())))  # labels repeat
    kinds, codes = np.unique(values, return_inverse=True)  # most cells share their figures
    texts: list[str] = np.array(["" if v != v else repr(v) for v in kinds.tolist()], dtype=object)[
        codes
    ].tolist()
    return texts


def print_csv(columns: Columns) -> None:
    print(",".join(map(_csv_text, columns)))
    for part in chunks(len(next(iter(columns.values())))):
        rows = zip(*(_csv_column(values[part]) for values in columns.values()), strict=True)
        sys.stdout.write("\n".join([*map(",".join, rows), ""]))
