"""The parts of a report, which each output format lays out in its own way."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar

import pandas as pd
from matplotlib.figure import Figure

from bayes_smooth.analysis.analyse import Analysis
from bayes_smooth.analysis.result import flat
from bayes_smooth.support.words import cell, column_cells, is_numeric_column

_HEADINGS = {
    "alpha": "α",
    "elpd_loo": "leave-one-out",
    "elpd_diff": "behind best",
    "dse": "± se",
    "log_bayes_factor": "log Bayes factor",
    "weight": "stacking weight",
    "plug_in": "plug-in",
    "p_value": "adjusted p",
    "geometric_mean_alpha": "typical α",
}


@dataclass(frozen=True)
class Text:
    kind: ClassVar = "text"
    text: str


@dataclass(frozen=True)
class Code:
    kind: ClassVar = "code"
    text: str


@dataclass(frozen=True, eq=False)
class Table:
    """The page hides a specialist's table under its `fold`, and makes the lookup searchable."""

    kind: ClassVar = "table"
    caption: str
    frame: pd.DataFrame
    fold: str = ""
    is_lookup: bool = False

    @property
    def headings(self) -> list[str]:
        names = map(str, flat(self.frame).columns)
        return [
            _HEADINGS.get(name, cell(name) if ": " in name else name.replace("_", " "))
            for name in names
        ]

    @property
    def numeric(self) -> list[bool]:
        return [is_numeric_column(name, column) for name, column in flat(self.frame).items()]

    @property
    def rows(self) -> list[tuple[str, ...]]:
        columns = (column_cells(name, column) for name, column in flat(self.frame).items())
        return list(zip(*columns, strict=True))


@dataclass(frozen=True)
class Picture:
    """One that `fits_phones` is drawn a second time, narrow; the others scroll there."""

    kind: ClassVar = "figure"
    draw: Callable[[Analysis], Figure]
    caption: str
    fits_phones: bool = False

    @property
    def name(self) -> str:
        return self.draw.__name__


@dataclass(frozen=True)
class Slider:
    """The featured cells along the path of α; only the HTML page shows it."""

    kind: ClassVar = "slider"


type Block = Text | Code | Table | Picture | Slider


@dataclass(frozen=True)
class Section:
    name: str
    title: str
    blocks: list[Block]
