"""Numbers and lists as they are written in sentences."""

import math
import re
from collections.abc import Iterable
from typing import Any

_LABEL_COLUMNS = ("group", "category")
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ufffe\uffff]")


def number(value: float, digits: int = 3) -> str:
    """A few significant digits, with thousands separators in place of modest exponents."""
    if math.isinf(value):
        return "∞" if value > 0 else "-∞"
    if 10**digits - 0.5 <= abs(value) < 1e12:
        return f"{value:,.0f}"
    return f"{value + 0.0:.{digits}g}"


def against(first: float, second: float) -> str:
    """Two figures, with enough digits to tell them apart."""
    digits = next((n for n in range(4, 9) if number(first, n) != number(second, n)), 4)
    return f"{number(first, digits)} against {number(second, digits)}"


def give_or_take(value: float, error: float) -> str:
    """A figure with its error, unless that is only rounding."""
    return number(value) if error <= 1e-9 * abs(value) else f"{number(value)} ± {number(error, 2)}"


def level_percent(level: float) -> str:
    """A level or threshold that the user chose, with all its digits."""
    return f"{100 * level:.10g}%"


def percent(share: float) -> str:
    """A share as a percentage that is never rounded to all or nothing."""
    if 0.999 < share < 1:
        return "over 99.9%"
    return f"{number(100 * share, 3 if share > 0.99 else 2)}%"


def counted(n: int, singular: str, plural: str = "") -> str:
    return f"{n:,} {singular if n == 1 else plural or singular + 's'}"


def listed(items: Iterable[object], most: int = 5, last: str = "and") -> str:
    names = [str(item) for item in items]
    if len(names) > most:
        names = [*names[:most], f"{len(names) - most:,} more"]
    return f" {last} ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def printable(text: object, most: int = 200) -> str:
    """A label with its control characters spelled out, cut short if it is very long."""
    spelled = _CONTROL.sub(lambda match: repr(match[0])[1:-1], str(text))
    return spelled if len(spelled) <= most else f"{spelled[: most - 1]}…"


def cell(value: object) -> str:
    """A table entry as a reader should see it."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int):
        return f"{value:,}"
    if not isinstance(value, float):
        return printable(value)
    if math.isnan(value):
        return "–"
    if 0.999 < value < 1 - 1e-12:  # keep the digits that tell it from 1
        return f"{value:.{2 - math.floor(math.log10(1 - value))}f}"
    return (
        f"{value:,.1f}" if 1000 <= abs(value) < 1e12 and value != round(value) else number(value, 4)
    )


def column_cells(name: object, values: Any) -> list[str]:
    """The entries of a table's column; a label that is a number stays as it is written."""
    return [cell(str(value) if name in _LABEL_COLUMNS else value) for value in values.tolist()]


def is_numeric_column(name: object, values: Any) -> bool:
    return values.dtype.kind in "iuf" and name not in _LABEL_COLUMNS


def quoted(labels: Iterable[object], most: int = 5) -> str:
    return listed((repr(str(label)) for label in labels), most)
