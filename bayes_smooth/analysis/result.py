"""What every result offers: a sentence, a table, and plain data."""

import html
import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from bayes_smooth.numerics.arrays import Array, frozen

if TYPE_CHECKING:
    import xarray as xr
    from matplotlib.figure import Figure

_SHOWN_ROWS = 20


class Result(ABC):
    """Subclasses are frozen dataclasses that supply `summary`, `to_frame` and `_facts`."""

    @property
    @abstractmethod
    def summary(self) -> str:
        """What to conclude, in plain words."""

    @abstractmethod
    def to_frame(self) -> pd.DataFrame:
        """The main table.

        Returns
        -------
        pandas.DataFrame

        Examples
        --------
        >>> bs.compare([9, 2, 4]).to_frame().index.tolist()
        ['laplace', 'jeffreys', 'hierarchical']
        """

    @abstractmethod
    def _facts(self) -> dict[str, Any]:
        """The figures and further tables that `to_dict` gives beside the main table."""

    def _named(self, *names: str) -> dict[str, Any]:
        return {name: getattr(self, name) for name in names}

    def preview(self, rows: int) -> pd.DataFrame:
        """The part of the main table that is worth a screen.

        Parameters
        ----------
        rows
            About how many rows to give.

        Returns
        -------
        pandas.DataFrame

        Examples
        --------
        >>> bs.fit([0, 9, 2, 4]).preview(3)["count"].tolist()
        [9, 4, 0]
        """
        return self.to_frame().head(rows)

    def to_dict(self, table: pd.DataFrame | None = None) -> dict[str, Any]:
        """Everything as plain data that is valid JSON; an infinity is the string "inf".

        Parameters
        ----------
        table
            Replaces the main table.

        Returns
        -------
        dict

        Examples
        --------
        >>> bs.tune([5, 5, 5]).to_dict()["alpha"]
        'inf'
        """
        facts = {"summary": self.summary, **self._facts()}
        facts["table"] = self.to_frame() if table is None else table
        return {key: plain(value) for key, value in facts.items()}

    def plot(self) -> "Figure":
        """The figure that says most about this result.

        Returns
        -------
        matplotlib.figure.Figure

        Examples
        --------
        >>> bs.tune([9, 2, 4, 0]).plot().savefig("alpha.pdf")
        """
        from bayes_smooth.reporting.plots import plot

        return plot(self)

    def _shown(self) -> list[pd.DataFrame]:
        """The tables that a notebook displays."""
        return [flat(self.preview(_SHOWN_ROWS))]

    def __repr__(self) -> str:
        return "\n\n".join([self.summary, *(each.to_string(index=False) for each in self._shown())])

    def _repr_html_(self) -> str:
        tables = "".join(each.to_html(index=False) for each in self._shown())
        return f"<p>{html.escape(self.summary)}</p>{tables}"


def labelled(values: Array, **coords: Any) -> "xr.DataArray":
    """Read-only values, with one keyword for the labels along each axis."""
    import xarray as xr  # deferred: the command line prints tables without it

    return xr.DataArray(frozen(values), dims=list(coords), coords=coords)


def flat(frame: pd.DataFrame) -> pd.DataFrame:
    """The frame with a named index turned into columns."""
    return frame.reset_index(drop=not any(frame.index.names))


def plain(value: Any) -> Any:
    """Convert results, frames and arrays to what `json.dumps` takes."""
    match value:
        case float():
            if math.isnan(value):
                return None
            return float(value) if math.isfinite(value) else str(value)
        case str() | int() | None:
            return value
        case Result():
            return value.to_dict()
        case pd.DataFrame():
            columns = {str(name): _plain_column(column) for name, column in flat(value).items()}
            rows = zip(*columns.values(), strict=True)
            return [dict(zip(columns, row, strict=True)) for row in rows]
        case np.ndarray() | np.generic():
            return plain(value.tolist())
        case Mapping():
            return {str(key): plain(item) for key, item in value.items()}
        case list() | tuple():
            return [plain(item) for item in value]
    return str(value)


def _plain_column(column: pd.Series) -> Any:
    if column.dtype.kind in "iuf" and np.isfinite(column.to_numpy()).all():
        return column.tolist()
    return plain(column.tolist())
