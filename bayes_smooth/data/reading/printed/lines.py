"""What all printed tables share: numbered lines, rules, footers and rows of types."""

import re
from typing import NamedTuple

from bayes_smooth.data.reading.grid import NUMBER

_DRAWING = "─-╿"
_RULE = re.compile(rf"(?=.*[-=─━═╌]{{2}})[-=+|: {_DRAWING}]+")
_TYPE = re.compile(
    r"<\w+>|-{3}|str|cat|enum|bool(ean)?|[iuf](8|16|32|64)|varchar|double|(big|huge)int|date|"
    r"(u?int|float|string)\d*\??|symbol|cat…",
    re.IGNORECASE,
)
_FOOTER = re.compile(
    r"(Name: .*, )?(Length: \d+, )?dtype: \w+|\[\d+ rows x \d+ columns\]|\d+ rows? +\d+ columns?"
)
is_number = re.compile(NUMBER).fullmatch


class Line(NamedTuple):
    number: int
    text: str


type Rows = dict[int, list[str]]
"""The cells of each line, by its number."""


class Printed(NamedTuple):
    """`has_header` is False where the print does not show it; `n_labels` is as in `Grid`."""

    rows: Rows
    delimiter: str
    has_header: bool = False
    n_labels: int = 0


def is_rule(text: str) -> bool:
    return bool(_RULE.fullmatch(text))


def is_footer(text: str) -> bool:
    return bool(_FOOTER.fullmatch(text.strip(" │|")))


def are_types(words: list[str]) -> bool:
    return len(words) > 1 and all(map(_TYPE.fullmatch, words))


def has_number(text: str) -> bool:
    return any(map(is_number, text.split()))
