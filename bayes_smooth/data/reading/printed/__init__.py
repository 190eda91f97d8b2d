"""Tables that were printed or typed for the eye, and then pasted."""

import re
from collections.abc import Callable
from dataclasses import replace
from itertools import islice
from typing import IO

import numpy as np

from bayes_smooth.data.reading.grid import Grid
from bayes_smooth.data.reading.options import ReadOptions
from bayes_smooth.data.reading.printed.lines import Line, Printed
from bayes_smooth.support.errors import InputError
from bayes_smooth.support.words import listed

_GAP = r"(\.\.\.?|…|⋮|·)"
_CUT_SHORT = re.compile(
    rf"(^|[|│┆ ]){_GAP}[|│┆ ]+{_GAP}|^ +{_GAP} *$|^ *--- *$|\d +(\.\.\.|…) +\d|┆ … ┆|"
    r"\d more (rows?|variables?)|only showing top|(rows?|columns?) omitted|\(\d+ shown\)"
)


def printed_grid(text: IO[str], cut: Callable[[list[Line]], Printed], options: ReadOptions) -> Grid:
    """`cut` divides the lines into cells."""
    numbered = enumerate(islice(text, options.skip, None), options.skip + 1)
    lines = [Line(number, line.rstrip("\n")) for number, line in numbered if line.strip()]
    for line in lines:
        if _CUT_SHORT.search(line.text):
            raise InputError(
                f"line {line.number} shows that the table was cut short in printing; save it whole"
            )
    table = cut(lines)
    if not table.rows:
        raise InputError("the table has no rows")
    cells, numbers = list(table.rows.values()), np.array(list(table.rows))
    grid = Grid.of_rows(cells, lines=numbers, delimiter=table.delimiter)
    if table.has_header and options.header is not False:
        grid = replace(grid, header=True, n_labels=table.n_labels)
    left_out = [line for line in lines if line.number not in table.rows]
    skipped = [line.number for line in left_out if re.search(r"\w", line.text)]
    return grid.noting(f"found no data on line {listed(skipped)}") if skipped else grid
