"""Tables whose columns are kept in line by spaces, as R, pandas and SAS print them."""

import re

import numpy as np

from bayes_smooth.data.reading.printed.lines import (
    Line,
    Printed,
    Rows,
    are_types,
    has_number,
    is_footer,
    is_number,
    is_rule,
)

type _Spans = list[tuple[int, int]]


def is_aligned(texts: list[str], delimiter: str) -> bool:
    """`delimiter` is the mark that would otherwise divide the cells."""
    rows = list(filter(has_number, texts))
    if any("\t" in row or '"' in row for row in rows):
        return False
    is_divided = re.compile(rf"{re.escape(delimiter)}(?!\d{{3}}\b)").search
    if delimiter != " " and 2 * sum(bool(is_divided(row)) for row in rows) > len(rows):
        return False
    return any("  " in row.rstrip() or row.startswith(" ") for row in rows)


def cut_at_gutters(lines: list[Line]) -> Printed:
    lines = [line for line in lines if not (is_footer(line.text) or is_rule(line.text))]
    if tally := _tally_from_r(lines):
        return Printed(tally, " ", has_header=True)
    by_words = Printed({line.number: line.text.split() for line in lines}, " ")
    above, body = _above_and_body(lines)
    if not body:
        return by_words
    spans = _spans([line.text for line in body])
    if above:
        headings = _headings(above, spans, body)[0] or _under(spans, above[-1].text)
        spans = _without_chance_gutters(spans, headings, body)
    headings, n_labels = _headings(above, spans, body)
    rows = {line.number: [line.text[left:right].strip() for left, right in spans] for line in body}
    if any(map(_has_run_together, rows.values())):
        return by_words
    if headings:
        return Printed({above[-1].number: headings} | rows, " ", True, n_labels)
    # R writes the name of the columns' variable, indented, above a header of numbers.
    is_from_r = bool(above) and above[-1].text.startswith(" ") and len(spans) > 2
    return Printed(rows, " ", has_header=is_from_r, n_labels=1)


def _tally_from_r(lines: list[Line]) -> Rows | None:
    """R prints labels above their counts, wraps them, and ends each line with a space."""
    pairs = lines[len(lines) % 2 :]
    if not pairs or not all(line.text.endswith(" ") for line in pairs):
        return None
    labels, counts = [], []
    for upper, lower in zip(pairs[::2], pairs[1::2], strict=True):
        cells = list(re.finditer(r"\s*(\S+)", lower.text))
        if len(upper.text) != len(lower.text) or not all(cell[1].isdecimal() for cell in cells):
            return None
        labels += [upper.text[cell.start() : cell.end()].strip() for cell in cells]
        counts += [cell[1] for cell in cells]
    return {pairs[0].number: labels, pairs[1].number: counts}


def _above_and_body(lines: list[Line]) -> tuple[list[Line], list[Line]]:
    rows = [index for index, line in enumerate(lines) if _is_a_row(line.text)]
    if not rows:
        return lines, []
    start, stop = rows[0], rows[-1] + 1
    # Below a header of numbers, pandas puts the name of the index on a line of its own.
    if stop - start > 2 and rows[1] == start + 2 and len(lines[start].text.split()) > 2:
        start += 2
    # A last label with no count is a row too, whose count must be reported missing.
    is_next = stop < len(lines) and lines[stop].number == lines[stop - 1].number + 1
    if is_next and re.fullmatch(r"\w*[a-z]\w*", lines[stop].text.strip()):
        stop += 1
    above = [line for line in lines[:start] if not line.text.startswith(("# ", "```"))]
    return [line for line in above if not are_types(line.text.split())], lines[start:stop]


def _is_a_row(text: str) -> bool:
    """Titles and notes hold numbers too, but few, and among words."""
    words = text.split()
    n_numbers = sum(bool(is_number(word)) for word in words)
    if not n_numbers or (text.startswith("# ") and len(words) > 2):
        return False
    return "  " in text or 3 * n_numbers >= len(words)


def _spans(texts: list[str]) -> _Spans:
    """The stretches between the gutters that are blank in every line."""
    is_inked = np.zeros(max(map(len, texts)) + 1, dtype=bool)
    for text in texts:
        is_inked[: len(text)] |= np.frombuffer(text.encode("utf-32-le"), np.uint32) != ord(" ")
    edges = np.flatnonzero(np.diff(is_inked, prepend=False)).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))


def _has_run_together(cells: list[str]) -> bool:
    """Whether a cell holds a number and more, which shows that the columns are not in line."""
    *labels, last = (cell.split() for cell in cells)
    ends_in_two = any(len(words) > 1 and all(map(is_number, words[-2:])) for words in labels)
    return ends_in_two or (len(last) > 1 and bool(is_number(last[-1])))


def _headings(above: list[Line], spans: _Spans, body: list[Line]) -> tuple[list[str], int]:
    """Empty if there is no header; and how many columns the print shows to be labels."""
    if not above:
        return [], 0
    lower = _under(spans, above[-1].text)
    n_named = sum(map(bool, lower))
    left, right = spans[min(n_named, len(spans) - 1)]
    has_numbers_next = has_number(body[0].text[left:right])
    names_the_index = n_named < len(spans) and all(lower[:n_named]) and has_numbers_next
    if names_the_index and len(above) > 1:
        upper = _under(spans, above[-2].text)
        if all(upper[n_named:]):
            return lower[:n_named] + upper[n_named:], n_named
    is_tally = len(body) == 2 and all(is_number(word) for word in body[0].text.split())
    if names_the_index and n_named == len(spans) - 1 and not is_tally:
        return lower, n_named
    is_header = bool(lower[-1]) if len(spans) <= 2 else 2 * n_named >= len(spans)
    return (lower if is_header else []), 0


def _under(spans: _Spans, text: str) -> list[str]:
    """The words of a header, each given to the column that it is nearest to."""
    if len(text.split()) == len(spans) and "  " not in text.strip():
        return text.split()
    lefts, rights = np.transpose(spans)

    def overlaps(start: int, end: int) -> np.ndarray:
        return np.asarray(np.minimum(rights, end) - np.maximum(lefts, start))

    headings = [""] * len(spans)
    for phrase in re.finditer(r"\S+( \S+)*", text):
        is_one_heading = (overlaps(*phrase.span()) > 0).sum() <= 1
        pattern = re.compile(r".+" if is_one_heading else r"\S+")
        for word in pattern.finditer(text, *phrase.span()):
            column = int(overlaps(*word.span()).argmax())
            headings[column] = f"{headings[column]} {word[0]}".strip()
    return headings


def _without_chance_gutters(spans: _Spans, headings: list[str], body: list[Line]) -> _Spans:
    """In "New York" above "San Jose", or "Ward 3" above "Ward 7", spaces line up by chance."""
    merged = spans[:1]
    for index, (left, right) in enumerate(spans[1:], 1):
        start, end = merged[-1]
        follows_words = not all(is_number(line.text[start:end].strip(" :")) for line in body[:20])
        shares_a_heading = not (headings[index] and headings[index - 1])
        is_numbers = all(is_number(line.text[left:right].strip()) for line in body[:20])
        is_counts = is_numbers and (headings[index] or index == len(spans) - 1)
        if left == end + 1 and follows_words and shares_a_heading and not is_counts:
            merged[-1] = start, right
        else:
            merged.append((left, right))
    return merged
