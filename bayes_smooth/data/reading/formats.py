"""Turn each file format into a `Grid`. Libraries do the decoding, dialects and parsing."""

import re
from collections import Counter
from itertools import islice
from pathlib import Path
from typing import IO

import numpy as np
import pandas as pd

from bayes_smooth.data.reading.delimited import delimited_grid, delimiter_of
from bayes_smooth.data.reading.grid import Grid
from bayes_smooth.data.reading.json_tables import PYTHON_START, json_grid
from bayes_smooth.data.reading.options import ReadOptions
from bayes_smooth.data.reading.printed import aligned, patterned, printed_grid, ruled
from bayes_smooth.data.reading.workbook import workbook_grid
from bayes_smooth.support.errors import InputError
from bayes_smooth.support.files import PathLike, as_text, decoding_notes, peek

_HEAD_LINES, _HEAD_CHARACTERS = 200, 4_000_000
_PRINTED_WIDTH = 2000  # enough of a line to tell how it was printed
_UNIQ_LINE = re.compile(r" *(\d+) (.*)")
_SPACED_NUMBERS = re.compile(r"(?=.*\s)(?=.*\d)[\d\s.]+")
_JSON_START = re.compile(r'\s*(\{\s*"|\[\s*[\d\[{].*(\]|,)\s*$)')
_PRINTED = [
    (patterned.is_motif, patterned.cut_motif),
    (patterned.is_latex, patterned.cut_latex),
    (ruled.is_ruled, ruled.cut_at_bars),
]


def load_grid(stream: IO[bytes], path: PathLike, options: ReadOptions) -> Grid:
    magic = peek(stream, 4)
    if magic == b"PAR1":
        from bayes_smooth.data.reading.parquet import parquet_grid

        return parquet_grid(stream, options)
    if magic in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
        return workbook_grid(stream, options)
    with as_text(stream, options.encoding) as text:
        is_json = ".json" in Path(str(path).lower()).suffixes
        grid = _text_grid(text, is_json, options)
        return grid.noting(*decoding_notes(text))


def _text_grid(text: IO[str], is_json: bool, options: ReadOptions) -> Grid:
    if options.shape == "text":
        return _word_grid(text, options.keep_case)
    head = _head(text, options.skip)
    if any("\0" in line for line in head):
        raise InputError("this is not a text file (it holds NUL bytes)", options=["encoding"])
    start = "".join(head[:2])
    if is_json or _JSON_START.match(start) or PYTHON_START.match(start):
        return json_grid(text)
    lines = [line.rstrip("\n") for line in head if line.strip()]
    if not lines:
        raise InputError("the file is empty")
    starts = [line[:_PRINTED_WIDTH] for line in lines]
    may_be_printed = options.delimiter is None
    for recognises, cut in _PRINTED if may_be_printed else ():
        if recognises(starts):
            return printed_grid(text, cut, options)
    if _is_from_uniq(lines, options):
        return _uniq_grid(text, options.skip)
    delimiter = delimiter_of(head, options)
    if may_be_printed and options.shape != "observations" and patterned.is_typed_list(starts):
        return printed_grid(text, patterned.cut_typed_list, options)
    if may_be_printed and delimiter != "\0" and aligned.is_aligned(starts, delimiter):
        return printed_grid(text, aligned.cut_at_gutters, options)
    return delimited_grid(text, head, delimiter, options)


def _head(text: IO[str], skip: int) -> list[str]:
    """The first lines, which the format is told by. The text is then rewound."""
    head, size = [], 0
    for line in islice(text, skip, skip + _HEAD_LINES):
        head.append(line)
        size += len(line)
        if size > _HEAD_CHARACTERS and len(head) > 3:
            break
    text.seek(0)
    return head


def _is_from_uniq(lines: list[str], options: ReadOptions) -> bool:
    if options.header or options.shape is not None or options.delimiter is not None:
        return False
    matches = map(_UNIQ_LINE.fullmatch, lines)
    if not all(match and not _SPACED_NUMBERS.fullmatch(match[2]) for match in matches):
        return False
    is_padded = any(line.startswith(" ") for line in lines)
    return is_padded or not any(re.search(r"[,;\t ]\s*\d+\s*$", line) for line in lines)


def _uniq_grid(text: IO[str], skip: int) -> Grid:
    rows = []
    for number, line in enumerate(islice(text, skip, None), skip + 1):
        if match := _UNIQ_LINE.fullmatch(line.rstrip("\n")):
            rows.append((match[2] or "(empty line)", match[1]))
        elif line.strip():
            raise InputError(
                f"line {number} is not a count and a label, as the lines before it are"
            )
    return Grid.of_counts(rows, may_have_totals=rows[-1][0] == "total")  # as wc ends


def _word_grid(text: IO[str], keep_case: bool) -> Grid:
    """A word is a run of letters, marks and digits, with any apostrophes inside it."""
    import pyarrow as pa
    import pyarrow.compute as pc

    pieces: Counter[str] = Counter()
    while lines := text.readlines(1 << 22):
        pieces.update("".join(lines).split())
    spelled = pc.replace_substring(pa.array(list(pieces), pa.string()), "’", "'")
    split = pc.split_pattern_regex(
        spelled if keep_case else pc.utf8_lower(spelled), r"[^\pL\pM\pN']+"
    )
    times = np.fromiter(pieces.values(), np.int64)[pc.list_parent_indices(split).to_numpy()]
    words = pd.Series(times, pc.utf8_trim(split.flatten(), "'").to_pylist()).drop(
        "", errors="ignore"
    )
    if words.empty:
        raise InputError("the text has no words")
    totals = (
        words.groupby(words.index.str.normalize("NFC"))
        .sum()
        .sort_values(ascending=False, kind="stable")
    )
    return Grid.of_counts(totals.items(), may_have_totals=False)
