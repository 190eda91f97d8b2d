"""CSV and its relatives. CleverCSV finds the delimiter, and the text is parsed in chunks."""

import csv
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import batched, chain, islice
from typing import IO, Any

import numpy as np
import pandas as pd

from bayes_smooth.data.reading import picking
from bayes_smooth.data.reading.grid import Grid, padded
from bayes_smooth.data.reading.options import ReadOptions
from bayes_smooth.numerics.arrays import Array
from bayes_smooth.support.errors import InputError

_CHUNK_CELLS = 2_000_000
_BROAD = 300  # from this many columns on, pandas' cost for each outweighs its faster parser
_DECLARED = re.compile(r'"?sep=(.)"?\s*')


def delimiter_of(head: list[str], options: ReadOptions) -> str:
    if declared := _DECLARED.fullmatch(head[0]):
        return declared[1]
    if options.delimiter is not None:
        delimiter = {"tab": "\t", "\\t": "\t", "space": " "}.get(
            options.delimiter, options.delimiter
        )
        if len(delimiter) != 1:
            raise InputError(f"--delimiter must be one character, tab or space, not {delimiter!r}")
        return delimiter
    in_every_line = [mark for mark in ",;\t" if all(mark in line for line in head if line.strip())]
    if options.shape == "observations" and not options.category and not in_every_line:
        return "\0"  # each whole line is a label
    # Titles and comments would mislead the detector, and long lines only slow it down.
    body = [line[:300].rstrip() for line in head if line.strip() and not line.startswith("#")]
    body = body[-min(max(len(body) // 2, 2), 30) :]
    # Labels may hold any other mark, but a tab is never part of one.
    if body and all(re.search(r"[^,;]\t[^,;]", line) for line in body):
        return "\t"
    marks = [mark for mark in ",;\t|" if any(mark in line for line in body)]
    if len(marks) == 1 and all(re.search(rf"\S[{marks[0]}](?!\d{{3}}\b)\S", line) for line in body):
        return marks[0]  # plain enough to save the half second that the detector takes to load
    from clevercsv import Detector

    sample = "\n".join(body).replace("'", "")
    sample = sample.replace('"', "x") if sample.count('"') % 2 else sample
    for choices in ([",", ";", "\t", "|"], [" "]):
        dialect = sample and Detector().detect(sample, delimiters=choices, method="consistency")
        mark = str(dialect.delimiter) if dialect else ""
        in_most_lines = (
            2 * sum(mark in line for line in sample.split("\n")) > sample.count("\n") + 1
        )
        if mark and in_most_lines and (mark != " " or re.search(r"\d$", sample)):
            return mark
    return ","


def delimited_grid(text: IO[str], head: list[str], delimiter: str, options: ReadOptions) -> Grid:
    skip = options.skip + bool(_DECLARED.fullmatch(head[0]))
    # Outside CSV, a lone quotation mark is a token that someone counted.
    is_literal = delimiter in "\t \0" and any(line.count('"') % 2 for line in head)
    dialect: dict[str, Any] = {
        "quoting": csv.QUOTE_NONE if is_literal else csv.QUOTE_MINIMAL,
        "skipinitialspace": True,
    }
    # One column to spare, so that a longer row further down is noticed and never cut short.
    width = max(line.count(delimiter) for line in head) + 2
    parse = _broad_chunks if width > _BROAD else _tall_chunks
    chunks = parse(text, skip, delimiter, width, dialect)
    ends_in_a_word = width == 2 and not re.fullmatch(r"[\d.eE+-]+", "".join(head).split()[-1])
    try:
        if options.shape == "observations" or (ends_in_a_word and options.shape is None):
            return _observation_grid(chunks, skip, options)
        return Grid.of_chunks(chunks, skip, delimiter=delimiter)
    except (pd.errors.ParserError, csv.Error) as error:
        cause = str(error).strip().removeprefix("Error tokenizing data. C error: ")
        raise InputError(
            f"{cause}; check the quotation marks, or give --delimiter or --shape"
        ) from None


def _tall_chunks(
    text: IO[str], skip: int, delimiter: str, width: int, dialect: dict[str, Any]
) -> Iterator[Array]:
    reader = pd.read_csv(
        text,
        sep={" ": r"\s+", "\0": "\x1f"}.get(delimiter, delimiter),
        names=range(width),
        skiprows=skip,
        dtype=object,
        na_filter=False,
        skip_blank_lines=False,
        chunksize=_CHUNK_CELLS // width,
        low_memory=False,
        **dialect,
    )
    yield from (chunk.to_numpy() for chunk in reader)


def _broad_chunks(
    text: IO[str], skip: int, delimiter: str, width: int, dialect: dict[str, Any]
) -> Iterator[Array]:
    lines = islice(text, skip, None)
    trimmed = map(str.strip, lines) if delimiter == " " else lines
    reader = csv.reader(trimmed, delimiter=delimiter, **dialect)
    for rows in batched(reader, max(_CHUNK_CELLS // (4 * width), 1)):
        if max(map(len, rows)) > width:
            raise csv.Error(f"a row up to line {skip + reader.line_num} has too many cells")
        yield padded(rows, width)


def _observation_grid(chunks: Iterator[Array], skip: int, options: ReadOptions) -> Grid:
    """Count equal rows chunk by chunk, keeping apart the first row, which may be a header."""
    first = next(chunks)
    if not len(first):
        raise InputError("the file is empty")
    start = int((first != "").any(axis=1).argmax())
    header = [cell.strip() for cell in first[start]]
    headings = picking.Headings(header, np.arange(len(header)) + 1)
    columns, totals = headings.of_observations(options), None
    for chunk in chain([first[start + 1 :]], chunks):
        part = pd.DataFrame(chunk[:, columns]).value_counts(sort=False)
        totals = (
            part
            if totals is None
            else pd.concat([totals, part])
            .groupby(level=list(range(len(columns))), sort=False)
            .sum()
        )
    assert totals is not None
    rows = np.vstack([first[start, columns], totals.index.to_frame().to_numpy(dtype=object)])
    facts: dict[str, Any] = {"unit": "distinct row", "numbers": headings.numbers[columns]}
    grid = Grid.of_chunks([rows], skip, may_have_totals=False, delimiter=",", **facts)
    return replace(grid, repeats=np.append(1, totals.to_numpy()))
