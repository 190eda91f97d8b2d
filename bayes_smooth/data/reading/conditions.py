"""Put samples into conditions, which become the groups and keep the samples as replicates."""

import io
from dataclasses import replace
from pathlib import Path
from typing import IO

import numpy as np
import pandas as pd

from bayes_smooth.data.counts import Counts
from bayes_smooth.data.reading import names
from bayes_smooth.data.reading.formats import load_grid
from bayes_smooth.data.reading.grid import Grid
from bayes_smooth.data.reading.options import ReadOptions
from bayes_smooth.data.reading.picking import Headings
from bayes_smooth.support.errors import InputError
from bayes_smooth.support.files import reading
from bayes_smooth.support.words import counted, quoted


def in_conditions(counts: Counts, of_sample: pd.Series) -> Counts:
    """`of_sample` has the condition of each label of a group, and may list others too."""
    if counts.groups is None:
        raise InputError("conditions need a table of samples, and this is one vector")
    conditions = of_sample.reindex(counts.groups.astype(str))
    if len(lacking := conditions.index[conditions.fillna("") == ""]):
        raise InputError(f"no condition is given for {quoted(lacking.str.strip())}")
    labels = pd.Index(conditions.to_numpy(), dtype=str)
    note = f"put {counted(len(labels), 'sample')} into the conditions {quoted(labels.unique())}"
    return replace(counts, groups=labels, notes=(*counts.notes, note), replicates=None).added_up()


def read_conditions(source: str, counts: Counts, encoding: str | None) -> pd.Series:
    """From a file with a sample and its condition in each row, or from FILE:COLUMN."""
    path, _, heading = (source, "", "") if Path(source).is_file() else source.rpartition(":")
    if not Path(path).is_file():
        raise InputError(f"the conditions {source!r} are neither a column nor a file")
    with reading(path) as stream:
        grid = _grid(stream, path, encoding)
        samples = pd.Index([] if counts.groups is None else counts.groups).astype(str)
        of_samples = _column_holding(grid, samples)
        if of_samples is None and _column_holding(grid, counts.named.astype(str)) is not None:
            raise InputError("its samples are the columns of the counts", options=["transpose"])
        of_samples = of_samples or 0
        header = _header(grid)
        others = [i for i in range(len(header)) if i != of_samples]
        if not heading and len(others) > 1:
            choices = quoted(filter(None, (header[i] for i in others)))
            raise InputError(f"which of {choices} holds the conditions? Write {path}:COLUMN")
        column = Headings(header, grid.numbers).find(heading) if heading else others[0]
        pairs = pd.DataFrame({"sample": grid.column(of_samples), "condition": grid.column(column)})
        pairs = pairs[pairs["sample"].isin(samples)].drop_duplicates()
        if len(repeated := pairs["sample"][pairs["sample"].duplicated()]):
            raise InputError(f"there are two conditions for {quoted(repeated)}")
    return pairs.set_index("sample")["condition"]


def _grid(stream: IO[bytes], path: str, encoding: str | None) -> Grid:
    """With no numbers to go by, spaces are taken to part the cells only if nothing else does."""
    for delimiter in (None, "space"):
        stream.seek(0)
        options = ReadOptions(encoding=encoding, shape="wide", delimiter=delimiter)
        grid = load_grid(io.BytesIO(stream.read()), path, options)
        grid = grid.rows(grid.filled.any(axis=1)).columns(grid.filled.any(axis=0))
        if grid.codes.shape[1] > 1:
            return grid
    raise InputError("each row needs a sample and its condition")


def _column_holding(grid: Grid, labels: pd.Index) -> int | None:
    """The first of the columns that name the most of them."""
    found = [labels.isin(grid.column(i)).sum() for i in range(grid.codes.shape[1])]
    return int(np.argmax(found)) if max(found) else None


def _header(grid: Grid) -> list[str]:
    """R writes no heading above the names of rows, so its header is one cell short."""
    n_filled = grid.filled.sum(axis=1)
    row = int((n_filled >= min(2, grid.codes.shape[1] - 1)).argmax())
    header = grid.row(row)
    is_short = not header[-1] and grid.filled[row + 1 :, -1].all()
    heads_the_samples = not header[0] or "sample" in header[0].lower() or names.is_index(header[0])
    return ["", *header[:-1]] if is_short and not heads_the_samples else header
