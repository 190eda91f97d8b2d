"""A table of text cells, stored as codes so that each distinct text is examined once."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from bayes_smooth.data.reading import names
from bayes_smooth.numerics.arrays import Array
from bayes_smooth.support.errors import InputError

NUMBER = r"[+-]?(\d[\d.,]*|\.\d+|\d{1,3}([ '’]\d{3})+([.,]\d+)?)([eE][+-]?\d+)?%?"
_SHARE = r"\s*\([\d.,]+\s*%\)$"


class Texts:
    """The distinct cell texts of a file."""

    def __init__(self, raw: Any) -> None:
        original = pd.Series(raw, dtype="str")
        stripped = original.str.strip()
        self.blank: Array = (stripped == "").to_numpy()
        self._labels, self._numerals = stripped.where(~self.blank, original), stripped.copy()
        foreign = ~stripped.str.isascii()
        if foreign.any():
            self._labels[foreign] = stripped[foreign].str.normalize("NFC").str.replace("\xa0", " ")
            numerals = stripped[foreign].str.normalize("NFKC")
            self._numerals[foreign] = numerals.str.replace("\N{MINUS SIGN}", "-")
        with_share = stripped.str.endswith("%)")  # as papers print counts: 31 (63.3%)
        if with_share.any():
            self._numerals[with_share] = stripped[with_share].str.replace(_SHARE, "", regex=True)
        self.is_number: Array = self._numerals.str.fullmatch(NUMBER).to_numpy()

    @cached_property
    def is_like_total(self) -> Array:
        """Whether each text could name a total."""
        found = self._labels.str.contains(names.ROUGHLY_TOTAL).to_numpy(copy=True)
        found[found] = list(map(names.is_total, self._labels[found]))
        return np.asarray(found)

    def labels(self, codes: Array) -> pd.Index:
        return pd.Index(self._labels.array.take(codes))

    def numerals(self, codes: Array) -> pd.Series:
        return pd.Series(self._numerals.array.take(codes))


@dataclass(frozen=True, eq=False)
class Grid:
    """The cells of a file, and what its format says about them.

    Attributes
    ----------
    lines, unit, numbers
        Where each row stands in the file, counted in units; and each column, from 1.
    header
        Whether the first row holds names, if the format says.
    n_labels
        How many of the first columns the format marks as labels.
    levels
        For a categorical column, by its number: all its labels, or how many there are.
    delimiter
        None if every number has a type.
    repeats
        Set where equal rows were counted while reading.
    """

    codes: Array
    texts: Texts
    lines: Array
    numbers: Array
    unit: str = "line"
    header: bool | None = None
    n_labels: int = 0
    levels: Mapping[int, list[str] | int] = field(default_factory=dict)
    delimiter: str | None = None
    repeats: Array | None = None
    may_have_totals: bool = True
    notes: tuple[str, ...] = ()

    @classmethod
    def of_chunks(cls, chunks: Iterable[Array], skipped: int = 0, **facts: Any) -> Self:
        """From 2-d arrays of strings, each holding some rows."""
        parts, vocabularies, size = [], [], 0
        for chunk in chunks:
            codes, texts = pd.factorize(chunk.ravel())
            parts.append((codes + size).astype(np.int32).reshape(chunk.shape))
            vocabularies.append(pd.Series(texts, dtype="str"))
            size += len(texts)
        if not size:
            raise InputError("the file is empty")
        recode, texts = pd.factorize(pd.concat(vocabularies))
        codes = recode.astype(np.int32)[np.concatenate(parts)]
        facts.setdefault("lines", np.arange(len(codes), dtype=np.int32) + skipped + 1)
        facts.setdefault("numbers", np.arange(codes.shape[1]) + 1)
        return cls(codes, Texts(texts), **facts)

    @classmethod
    def of_rows(cls, rows: list[Any], skipped: int = 0, **facts: Any) -> Self:
        """From lists of strings; short ones are padded."""
        chunks = [padded(rows, max(map(len, rows)))] if rows else []
        return cls.of_chunks(chunks, skipped, **facts)

    @classmethod
    def of_counts(cls, pairs: Iterable[tuple[str, Any]], **facts: Any) -> Self:
        rows = [("category", "count"), *((label, str(count)) for label, count in pairs)]
        return cls.of_rows(rows, skipped=-1, header=True, **facts)

    def __len__(self) -> int:
        return len(self.codes)

    @property
    def width(self) -> int:
        return int(self.codes.shape[1])

    @cached_property
    def filled(self) -> Array:
        return np.asarray(~self.texts.blank[self.codes])

    @cached_property
    def numeric(self) -> Array:
        return np.asarray(self.texts.is_number[self.codes])

    def rows(self, kept: Array | slice) -> Self:
        repeats = None if self.repeats is None else self.repeats[kept]
        return replace(self, codes=self.codes[kept], lines=self.lines[kept], repeats=repeats)

    def columns(self, kept: Array) -> Self:
        return replace(self, codes=self.codes[:, kept], numbers=self.numbers[kept])

    def noting(self, *notes: str) -> Self:
        return replace(self, notes=(*self.notes, *notes))

    def row(self, index: int, most: int | None = None) -> list[str]:
        cells: list[str] = self.texts.labels(self.codes[index, :most]).str.strip().tolist()
        return cells

    def column(self, index: int) -> pd.Index:
        return self.texts.labels(self.codes[:, index])

    def place(self, row: int) -> str:
        return f"{self.unit} {self.lines[row]}"


def padded(rows: Sequence[Sequence[str]], width: int) -> Array:
    if all(len(row) == width for row in rows):
        return np.array(rows, dtype=object)
    cells = np.full((len(rows), width), "", dtype=object)
    for cell_row, row in zip(cells, rows, strict=True):
        cell_row[: len(row)] = row
    return cells
