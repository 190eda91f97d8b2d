"""Tables whose rows are told by a pattern: LaTeX, JASPAR motifs, and lists typed by hand."""

import re
from itertools import zip_longest

from bayes_smooth.data.reading.printed.lines import Line, Printed
from bayes_smooth.support.errors import InputError

_MOTIF_ROW = re.compile(r"\s*([ACGTU])\s*\[([\d.\s]*)\]\s*")
_LATEX_ROW = re.compile(r"(.*&.*?)(\\\\.*)?")
_LATEX_MARKUP = re.compile(r"\\[a-z]+|[{}$]|\\,|\\(?=[%&_#])")
_LISTED = re.compile(r"([^\t]*?[^\s,;|])(?:\s*[:=]\s+| [-–] | )(\d[\d.,]*)\s*")


def is_motif(texts: list[str]) -> bool:
    return sum(bool(_MOTIF_ROW.fullmatch(text)) for text in texts[:5]) == 4


def cut_motif(lines: list[Line]) -> Printed:
    matches = {line.number: _MOTIF_ROW.fullmatch(line.text) for line in lines}
    rows = {number: [match[1], *match[2].split()] for number, match in matches.items() if match}
    if len(rows) > 4:
        raise InputError("the file holds several motifs; give one at a time")
    return Printed(rows, " ")


def is_latex(texts: list[str]) -> bool:
    return sum("&" in text and "\\\\" in text for text in texts[:20]) > 1


def cut_latex(lines: list[Line]) -> Printed:
    rows = {}
    for line in lines:
        if match := _LATEX_ROW.fullmatch(line.text):
            cells = re.split(r"(?<!\\)&", match[1])
            rows[line.number] = [_LATEX_MARKUP.sub("", cell).strip() for cell in cells]
    rule = next((line.number for line in lines if "\\midrule" in line.text), 0)
    above = [rows.pop(number) for number in list(rows) if number < rule]
    if not above:
        return Printed(rows, "&")
    # The lowest heading of each column; pandas names the index on a line of its own.
    columns = zip_longest(*reversed(above), fillvalue="")
    headings = [next(filter(None, column), "") for column in columns]
    return Printed({rule - 1: headings} | rows, "&", has_header=True)


def is_typed_list(texts: list[str]) -> bool:
    """Lines such as "Tea: 23", or "hot chocolate 9" among labels of other lengths."""
    labels = [match[1] for match in map(_LISTED.fullmatch, texts) if match]
    if len(labels) < len(texts) or any(
        re.search(r"[\d,;|]\s|\s\d+$|  |[,;|]\d", each) for each in labels
    ):
        return False
    has_colons = all(re.search(r"[:=]\s| [-–] ", text) for text in texts)
    return has_colons or len({label.count(" ") for label in labels}) > 1


def cut_typed_list(lines: list[Line]) -> Printed:
    rows = {}
    for line in lines:
        match = _LISTED.fullmatch(line.text)
        if match is None:
            raise InputError(f"line {line.number} is not a label and a count, as the others are")
        rows[line.number] = [match[1], match[2]]
    return Printed(rows, " ")
