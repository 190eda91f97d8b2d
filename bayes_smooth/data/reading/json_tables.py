"""JSON: a mapping, a mapping of mappings, pairs or records."""

import ast
import json
import re
from typing import IO, Any

from bayes_smooth.data.reading.grid import Grid
from bayes_smooth.support.errors import InputError

PYTHON_START = re.compile(r"\s*(Counter\(\{|\{'.*':|\[\(['\"\d].*\), *(\(|\n))")


class _Pairs(list[tuple[str, Any]]):
    """A JSON object, with any repeated keys kept."""


def _from_python(source: str) -> str:
    """A Counter, a dict or a list of pairs, as Python prints it."""
    try:
        return json.dumps(ast.literal_eval(source.strip().removeprefix("Counter")))
    except (SyntaxError, ValueError, TypeError, MemoryError):
        raise InputError(
            "this starts like a Python mapping or list, but is not a whole one"
        ) from None


def json_grid(text: IO[str]) -> Grid:
    source = text.read()
    try:
        data = json.loads(
            _from_python(source) if PYTHON_START.match(source) else source,
            object_pairs_hook=_Pairs,
            parse_float=str,
            parse_int=str,
            parse_constant=str,
        )
    except (json.JSONDecodeError, RecursionError) as error:
        raise InputError(f"not valid JSON: {error}") from None

    def cell(value: Any) -> str:
        return "" if value is None else str(value)

    def pairs(container: Any) -> list[tuple[str, Any]]:
        return (
            container
            if isinstance(container, _Pairs)
            else [(str(i), v) for i, v in enumerate(container)]
        )

    if not isinstance(data, list) or not data:
        raise InputError("the JSON must be a non-empty mapping from labels to counts")
    if not isinstance(data, _Pairs) and all(isinstance(record, _Pairs) for record in data):
        keys = list(dict.fromkeys(key for record in data for key, _ in record))
        rows = [keys, *([cell(dict(record).get(key)) for key in keys] for record in data)]
    elif all(type(row) is list and len(row) == 2 and not cell(row[0]).isdecimal() for row in data):
        return Grid.of_counts(((cell(label), cell(value)) for label, value in data), unit="entry")
    elif all(isinstance(row, list) for _, row in pairs(data)):
        if any(
            all(isinstance(v, str) and v[:1].isalpha() for _, v in pairs(row))
            for _, row in pairs(data)
            if row
        ):
            raise InputError(
                "the JSON must map labels to counts or groups to such mappings, or "
                "list records or pairs"
            )
        cells = (
            [group, label, cell(value)] for group, row in pairs(data) for label, value in pairs(row)
        )
        rows = [["group", "category", "count"], *cells]
    else:
        return Grid.of_counts(((label, cell(value)) for label, value in pairs(data)), unit="entry")
    return Grid.of_rows(rows, skipped=-1, header=True, unit="entry")
