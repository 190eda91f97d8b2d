"""The smaller files that go with counts: labels, rates, probabilities and pseudocounts."""

import csv
from typing import IO, Any

import numpy as np
import pandas as pd

from bayes_smooth.data.reading import names
from bayes_smooth.data.reading.choosing import ranked
from bayes_smooth.data.reading.formats import load_grid
from bayes_smooth.data.reading.framing import framed
from bayes_smooth.data.reading.grid import Texts
from bayes_smooth.data.reading.header import header_choices
from bayes_smooth.data.reading.options import ReadOptions
from bayes_smooth.data.reading.parts import Columns, Parts
from bayes_smooth.data.reading.table import Table, row_labels, table_of
from bayes_smooth.support.errors import InputError
from bayes_smooth.support.files import PathLike, read_text, reading


def read_labels(path: PathLike, seen: pd.Index | None, encoding: str | None = None) -> list[str]:
    """One label a line, quoted or not, with or without a heading such as "word"."""
    lines = [line for line in read_text(path, encoding).split("\n") if line.strip()]
    unquoted = [
        next(csv.reader([line]))[0] if len(line) > 2 and line[0] == line[-1] == '"' else line
        for line in lines
    ]
    labels: list[str] = Texts(unquoted).labels(np.arange(len(lines))).tolist()
    first = labels[0] if labels else ""
    is_heading = (
        names.is_category(first) or names.is_group(first) or lines[:1] == ['"x"']
    )  # as R writes it
    return labels[1:] if is_heading and (seen is None or first not in seen) else labels


def _load_table(stream: IO[bytes], path: PathLike, options: ReadOptions) -> Table:
    grid = framed(load_grid(stream, path, options), options)
    return table_of(grid, header_choices(grid, options)[0], options)


def read_values(path: PathLike, encoding: str | None = None) -> Any:
    """Rates or probabilities as they were printed: a Series by label, or a list if unlabelled.

    The likeliest reading is taken unasked, since a wrong one fails to match the counts.
    """
    options = ReadOptions(encoding=encoding)
    with reading(path) as stream:
        table = _load_table(stream, path, options)
        candidates = ranked(Parts(table, options, of_rates=True))
    if not candidates:
        raise InputError(f"{path} holds no numbers")
    chosen, body = candidates[0].reading, table.body

    def labels(columns: Columns) -> pd.Index:
        codes, distinct_labels = row_labels(body, [column.position for column in columns])
        # Undo the apostrophe that guards our own CSV against spreadsheets.
        return distinct_labels[codes].str.replace(r"^'([=+@-])", r"\1", regex=True)

    cells = {table.names[column]: body.column(column).tolist() for column in chosen.count_positions}
    if chosen.kind == "wide":
        frame = pd.DataFrame(cells, labels(chosen.group))
        return frame.stack() if chosen.group or len(body) > 1 else frame.iloc[0]
    (values,) = cells.values()
    index = [labels(columns) for columns in (chosen.group, chosen.category) if columns]
    return pd.Series(values, index[0] if len(index) == 1 else index) if index else values


def read_number_table(path: PathLike, encoding: str | None = None) -> pd.DataFrame:
    """Numbers under headings. The first column of text, or one with no heading, labels the rows."""
    options = ReadOptions(encoding=encoding, header=True)
    with reading(path) as stream:
        table = _load_table(stream, path, options)
        body, headings = table.body, table.names
        texts = [
            column
            for column, heading in enumerate(headings)
            if not body.numeric[:, column].any() and heading.lower() != "weight"
        ]
        if not headings[0] or names.is_label(headings[0]):
            texts.insert(0, 0)
        columns = [column for column in range(len(headings)) if column not in texts]
        for column in columns:
            if not body.numeric[:, column].all():
                row = int(body.numeric[:, column].argmin())
                raise InputError(f"{headings[column]!r} is not a number on {body.place(row)}")
        cells = [
            body.column(column).str.normalize("NFKC").str.replace(",", ".") for column in columns
        ]
        try:
            values = np.array(cells, dtype=float).T
        except ValueError as error:
            raise InputError(f"cannot read its numbers: {error}") from None
    index = body.column(texts[0]) if texts else None
    return pd.DataFrame(
        values.reshape(len(body), -1), index, [headings[column] for column in columns]
    )
