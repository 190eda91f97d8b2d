"""Tables with bars between their cells: Markdown, psql, MySQL, Stata, Polars and the like."""

import re

from bayes_smooth.data.reading.printed.lines import (
    Line,
    Printed,
    Rows,
    are_types,
    has_number,
    is_footer,
    is_rule,
)
from bayes_smooth.support.errors import InputError

_BAR = re.compile(r"(?<!\\)[|│┃┆┊║]")
_MOST_OTHER_LINES = 4  # titles and footers


def is_ruled(texts: list[str]) -> bool:
    others = [text for text in texts if not is_rule(text)]
    barred = [text for text in others if _BAR.search(text) and "\t" not in text]
    has_rule = len(others) < len(texts)
    return has_rule and len(barred) >= max((len(others) - _MOST_OTHER_LINES) / 2, 2)


def cut_at_bars(lines: list[Line]) -> Printed:
    """The header is the line above the first inner rule."""
    lines = [_with_headings_freed(line) for line in lines if not is_footer(line.text)]
    written = [line for line in lines if not is_rule(line.text)]
    barred = [line for line in written if _BAR.search(line.text)]
    if not barred:
        return Printed({}, "|")
    first, last = barred[0].number, barred[-1].number
    for line in written:
        if first < line.number < last and not _BAR.search(line.text):
            raise InputError(f"line {line.number} is not a row of the table that it stands in")
    types = [line for line in barred[1:3] if are_types(_BAR.sub(" ", line.text).split())]
    barred = [line for line in barred if line not in types]
    rules = [line.number for line in lines if is_rule(line.text) and first < line.number < last]
    above = [line for line in barred if rules and line.number < rules[0]]
    has_header = bool(above) and not any(has_number(line.text) for line in above[:-1])
    if has_header:
        barred = barred[len(above) - 1 :]
    has_borders = all(_BAR.match(line.text.lstrip()) for line in barred)
    rows = {line.number: _cells(line.text)[has_borders:] for line in barred}
    return Printed(_split_at_gaps(rows), "|", has_header)


def _with_headings_freed(line: Line) -> Line:
    """ClickHouse writes its headings into the top rule."""
    if line.text.lstrip().startswith("┌") and re.search(r"\w", line.text):
        return line._replace(text=re.sub("[┌┬┐]", "│", line.text).replace("─", " "))
    return line


def _cells(text: str) -> list[str]:
    cells = [cell.strip().replace("\\|", "|") for cell in _BAR.split(text)]
    return [re.sub(r"^(\*\*|`)(.+)\1$", r"\2", cell) for cell in cells]


def _split_at_gaps(rows: Rows) -> Rows:
    """Stata and Julia put several columns between two bars, with gaps between them."""
    split: Rows = {number: [] for number in rows}
    for column in range(max(map(len, rows.values()))):
        cells = [row[column] if column < len(row) else "" for row in rows.values()]
        pieces = [re.split(" {2,}", cell) for cell in cells]
        has_gaps = 2 * sum(len(own) > 1 for own in pieces) > len(rows)
        width = max(map(len, pieces)) if has_gaps else 1
        for number, cell, own in zip(rows, cells, pieces, strict=True):
            if not has_gaps:
                own = [cell]
            elif len(cell.split()) == width:  # long headings have a single space between them
                own = cell.split()
            split[number] += own + [""] * (width - len(own))
    return split
