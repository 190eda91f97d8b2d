"""`smooth`: the probabilities that a rival of add-α gives."""

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from bayes_smooth.analysis.fit.tables import previewed_cells
from bayes_smooth.analysis.result import Result, labelled
from bayes_smooth.data.cells import CellCounts
from bayes_smooth.data.containers import CountsLike, labelled_counts
from bayes_smooth.data.counts import Counts
from bayes_smooth.numerics.arrays import Array
from bayes_smooth.rivals import RIVALS, pooled, processes
from bayes_smooth.rivals.pooled import PooledPitmanYor
from bayes_smooth.rivals.separate import Separately
from bayes_smooth.rivals.spectrum import NotApplicableError
from bayes_smooth.support.errors import InputError, require_choice, require_whole
from bayes_smooth.support.words import counted, number, percent

if TYPE_CHECKING:
    import xarray as xr


@dataclass(frozen=True, eq=False, repr=False)
class Smoothing(Result):
    """A rival's estimates.

    Under a rival that is fitted to each group alone, empty cells share the unseen mass equally.
    Where there are none, that mass belongs to categories outside the table, and the probabilities
    add up to the rest.
    """

    smoother: str
    fitted: Separately | PooledPitmanYor

    @property
    def counts(self) -> Counts:
        return self.fitted.counts

    def _each_group(self, values: Array) -> float | pd.Series:
        groups = self.counts.groups
        return float(values[0]) if groups is None else pd.Series(values, groups)

    @property
    def probabilities(self) -> "xr.DataArray":
        counts = self.counts
        values = self.fitted.probability(*counts.all_cells()).reshape(-1, counts.d)
        return labelled(counts.on_dims(values), **counts.coords)

    @property
    def unseen_mass(self) -> float | pd.Series:
        """The chance that the next observation is of a new category."""
        return self._each_group(self.fitted.unseen_mass)

    @property
    def parameters(self) -> dict[str, float] | pd.DataFrame:
        """A dictionary, or where groups have their own a table with one row each."""
        if isinstance(self.fitted, PooledPitmanYor):
            return self.fitted.parameters
        rows = [estimate.parameters for estimate in self.fitted.estimates]
        return (
            dict(rows[0]) if self.counts.groups is None else pd.DataFrame(rows, self.counts.groups)
        )

    def expected_new(self, m: int) -> float | pd.Series:
        """The number of new categories expected in further observations.

        Parameters
        ----------
        m
            The number of observations.

        Returns
        -------
        float, or a pandas.Series over groups

        Examples
        --------
        >>> round(bs.smooth([9, 4, 2, 1, 1], "dirichlet-process").expected_new(100), 1)
        3.7
        """
        estimates = self.fitted.estimates if isinstance(self.fitted, Separately) else ()
        if not estimates or not all("concentration" in each.parameters for each in estimates):
            raise InputError(
                "only dirichlet-process and pitman-yor predict new categories, and only if they "
                "apply to every group"
            )
        m = require_whole(m, "m")
        return self._each_group(np.array([processes.expected_new(each, m) for each in estimates]))

    def _cell_frame(self, rows: Array, columns: Array) -> pd.DataFrame:
        return pd.DataFrame(self.counts.cell_labels(rows, columns)).assign(
            count=CellCounts.at(self.counts, rows, columns).count,
            probability=self.fitted.probability(rows, columns),
        )

    def to_frame(self, *, seen: bool = False) -> pd.DataFrame:
        """The probabilities, one row a cell.

        Parameters
        ----------
        seen
            List only the cells with a count.

        Returns
        -------
        pandas.DataFrame

        Examples
        --------
        >>> bs.smooth({"a": 3, "b": 0}, "witten-bell").to_frame(seen=True)
          category  count  probability
        0        a      3         0.75
        """
        rows, columns = self.counts.matrix.tocoo().coords if seen else self.counts.all_cells()
        return self._cell_frame(rows, columns)

    def preview(self, rows: int) -> pd.DataFrame:
        return self._cell_frame(*previewed_cells(self.counts, rows))

    @property
    def summary(self) -> str:
        typical = float(np.median(self.unseen_mass))
        where = "" if self.counts.groups is None else " in the median group"
        text = (
            f"{self.smoother} on {self.counts} gives a new category a chance of "
            f"{percent(typical)}{where}."
        )
        if self.counts.groups is None and "concentration" in self.parameters:
            more = self.counts.total
            text += (
                f" It expects {number(self.expected_new(more))} new ones in "
                f"{more:,} more observations."
            )
        if isinstance(self.fitted, Separately) and self.fitted.n_stand_ins:
            undefined = counted(self.fitted.n_stand_ins, "group")
            text += f" It is undefined for {undefined}, where Witten-Bell stands in."
        return text

    def _facts(self) -> dict[str, Any]:
        masses = self.fitted.unseen_mass
        unseen = masses[0] if self.counts.groups is None else masses
        return {
            "smoother": self.smoother,
            "d": self.counts.d,
            "unseen_mass": unseen,
            "parameters": self.parameters,
        }


def smooth(counts: CountsLike, smoother: str = "good-turing", **options: float) -> Smoothing:
    """Probabilities from a rival of add-α.

    Parameters
    ----------
    counts
        Anything that `as_counts` takes.
    smoother
        "good-turing", "witten-bell", "absolute-discounting", "dirichlet-process" or "pitman-yor",
        fitted to each group alone; or "pooled-pitman-yor", in which groups share a base.
    options
        For "good-turing", the `threshold` in sd at which it switches to its fitted line.

    Returns
    -------
    Smoothing

    Examples
    --------
    >>> bs.smooth([4, 2, 1, 0], "witten-bell").probabilities.values
    array([0.4, 0.2, 0.1, 0.3])
    """
    counts = labelled_counts(counts).require_all_possible("a rival smoother")
    require_choice(smoother, "smoother", [*RIVALS, pooled.NAME])
    if unknown := options.keys() - ({"threshold"} if smoother == "good-turing" else set()):
        raise InputError(f"{smoother} has no option {unknown.pop()!r}")
    try:
        if smoother == pooled.NAME:
            return Smoothing(smoother, PooledPitmanYor.fit(counts))
        return Smoothing(smoother, Separately.fit(counts, partial(RIVALS[smoother], **options)))
    except NotApplicableError as error:
        raise NotApplicableError(f"{smoother} does not apply: {error}") from None
