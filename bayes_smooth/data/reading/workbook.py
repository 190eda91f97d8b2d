"""Excel workbooks."""

import re
import zipfile
from typing import IO, Any
from xml.etree import ElementTree

from bayes_smooth.data.reading.grid import Grid
from bayes_smooth.data.reading.options import ReadOptions
from bayes_smooth.support.errors import InputError
from bayes_smooth.support.words import quoted

# A formula with no value after it. Calamine reads such a cell as empty.
_UNCACHED = re.compile(
    rb'<c r="([A-Z]+)(\d+)"(?![^>]*t="str")[^>]*>'
    rb"<f(?:[^>]*/>|[^>]*>[^<]*</f>)(?:<v ?/>|<v></v>)?</c>"
)


def workbook_grid(stream: IO[bytes], options: ReadOptions) -> Grid:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        book = CalamineWorkbook.from_filelike(stream)
        if options.sheet is not None and options.sheet not in book.sheet_names:
            raise InputError(
                f"there is no sheet {options.sheet!r}, only {quoted(book.sheet_names)}"
            )
        wanted = book.sheet_names if options.sheet is None else [options.sheet]
        sheets = {name: _cells(book, name, stream)[options.skip :] for name in wanted}
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(f"cannot read the workbook: {error}") from None
    grids = {name: _grid(rows, options.skip) for name, rows in sheets.items() if any(rows)}
    tables = {name: grid for name, grid in grids.items() if grid.numeric.sum() > 1} or grids
    if not tables:
        raise InputError("the workbook is empty")
    if len(tables) > 1:
        raise InputError(f"{quoted(tables)} all hold data; choose one with --sheet")
    return next(iter(tables.values()))


def _cells(book: Any, name: str, stream: IO[bytes]) -> list[list[Any]]:
    xml = _sheet_xml(stream, name)
    has_merged_cells = b"<mergeCell " in xml
    sheet = book.get_sheet_by_name(name, load_merged_cells=has_merged_cells)
    rows: list[list[Any]] = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    for letters, number in _UNCACHED.findall(xml) if b"<f" in xml else []:
        column = sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))
        rows += [[] for _ in range(int(number) - len(rows))]
        row = rows[int(number) - 1]
        row += [""] * (column - len(row))
        row[column - 1] = "=…"
    for (top, left), (bottom, _) in sheet.merged_cell_ranges if has_merged_cells else []:
        label = rows[top][left] if top < len(rows) and left < len(rows[top]) else ""
        # A count that spans rows must not be counted in each.
        if isinstance(label, str) or not any(cell != "" for cell in rows[top][:left]):
            for row in rows[top + 1 : bottom + 1]:
                row[left : left + 1] = [label]
    return rows


def _sheet_xml(stream: IO[bytes], name: str) -> bytes:
    """Empty for the formats other than .xlsx."""
    if not zipfile.is_zipfile(stream):
        return b""
    archive = zipfile.ZipFile(stream)
    if "xl/workbook.xml" not in archive.namelist():
        return b""
    sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
    sheet = next(each for each in sheets if each.get("name") == name)
    link = next(value for key, value in sheet.items() if key.endswith("}id"))
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    target = next(each.attrib["Target"] for each in links if each.get("Id") == link)
    return archive.read(target[1:] if target.startswith("/") else f"xl/{target}")


def _text(value: Any) -> str:
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return str(getattr(value, "value", value))  # an error, such as #N/A, has its text there


def _grid(rows: list[list[Any]], skipped: int) -> Grid:
    # The number 1.125 is a fraction; only the text "1.125" could have a point between thousands.
    has_fractions = any(isinstance(cell, float) and cell % 1 for row in rows for cell in row)
    texts = [list(map(_text, row)) for row in rows]
    return Grid.of_rows(texts, skipped, unit="row", delimiter=None if has_fractions else "\t")
