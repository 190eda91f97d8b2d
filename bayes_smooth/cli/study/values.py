"""Numbers in options: written out as 9:3:3:1 or yes=5,no=3, or in a file."""

import difflib
import re
from typing import Any

import pandas as pd

from bayes_smooth.data.reading.numbers import inline_number
from bayes_smooth.data.reading.side_files import read_values
from bayes_smooth.support.errors import InputError

_RATE = r"\s*(?:\d+\.?\d*|\.\d+)\s*"


def is_inline(key: str, value: str) -> bool:
    """Whether an option that may name a file holds its value itself."""
    if key == "categories":
        return inline_number(value) is not None
    if key == "groups":
        return value == "categories"
    if key not in ("base", "claimed", "truth", "null"):
        return False
    names = ("uniform", "same") if key == "null" else ("learned",)
    return value in names or inline_rates(value) is not None


def inline_rates(text: str) -> list[str] | dict[str, str] | None:
    """From 9:3:3:1 or yes=5,no=3; None if it is neither."""
    if re.fullmatch(rf"{_RATE}([:,]{_RATE})*", text):
        return re.split("[:,]", text)
    if not re.fullmatch(rf"[^=]+={_RATE}([:,][^=]+={_RATE})*", text):
        return None
    pairs = re.findall(rf"([^=]+)=({_RATE})(?:[:,]|$)", text)
    rates = {label.strip(): rate for label, rate in pairs}
    if len(rates) < len(pairs):
        raise InputError(f"{text!r} repeats a label")
    return rates


def values(key: str, given: Any, encoding: str | None) -> Any:
    """As they were written, with all their digits."""
    if not isinstance(given, str):
        return given
    return (inline_rates(given) or given) if is_inline(key, given) else read_values(given, encoding)


def rates(key: str, given: Any, encoding: str | None) -> Any:
    written = values(key, given, encoding)
    if isinstance(written, pd.Series):
        return written.str.replace(",", ".").str.removesuffix("%")
    return written


def unknown_key(key: str, known: list[str]) -> str:
    close = difflib.get_close_matches(key.lower(), known, 1)
    return f"unknown key {key!r}" + (f"; did you mean {close[0]!r}?" if close else "")
