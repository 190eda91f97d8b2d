"""What `sensitivity` returns."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from bayes_smooth.analysis.fit import Posterior
from bayes_smooth.analysis.result import Result
from bayes_smooth.analysis.sensitivity import scaling
from bayes_smooth.analysis.sensitivity.shifts import UNSEEN_COLUMN, Shifts, smallest_move
from bayes_smooth.analysis.sensitivity.tipping import Claim
from bayes_smooth.data.cells import CellCounts
from bayes_smooth.data.counts import Counts, positions
from bayes_smooth.exact import formulas
from bayes_smooth.exact.joint import possible_only
from bayes_smooth.exact.mixture import Mixture
from bayes_smooth.exact.paths import path_values
from bayes_smooth.numerics.arrays import Array, spread
from bayes_smooth.support.errors import InputError, require_size
from bayes_smooth.support.words import number, percent

if TYPE_CHECKING:
    import xarray as xr

_MAX_PATH_VALUES = 10**8
_HYPERPRIOR_GROUPS = 5
_HEAVY_INFORMATIVE_WEIGHT = 0.5  # an informative prior is meant to count, so it is allowed more


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Sensitivity(Result):
    """The main table lists the estimates that move most between the priors.

    Its `shift` is the range of their means in average posterior standard deviations, and `alike`
    the number of cells in the group that behave the same. `rows` are the groups examined.
    Shifts and verdicts pass over the `rejected` priors: usual ones that the counts rule out.
    Tables are worked out on first use, unless they come from a file as `saved_tables`.
    """

    fits: dict[str, Posterior]
    path_priors: Mixture
    rows: Array
    claims: tuple[Claim, ...]
    worst_strength: float
    rejected: tuple[str, ...]
    saved_tables: Mapping[str, pd.DataFrame] = field(default_factory=dict)

    @property
    def counts(self) -> Counts:
        return next(iter(self.fits.values())).counts

    @property
    def alphas(self) -> Array:
        """The average pseudocount at each point of the path."""
        return self.path_priors.scale

    @property
    def tipping_alphas(self) -> list[float]:
        """Where the first claim's probability crosses `prob`."""
        return list(self.claims[0].tipping_alphas) if self.claims else []

    @property
    def tipping_strengths(self) -> list[float]:
        """The same along the strength of a pooled prior, if there is one."""
        return list(self.claims[0].tipping_strengths) if self.claims else []

    @cached_property
    def _shifts(self) -> Shifts:
        solutions = {name: fit.solution for name, fit in self.fits.items()}
        return Shifts(self.counts, solutions, self.rows, self.rejected)

    def _table(self, name: str, work_out: Callable[[], pd.DataFrame]) -> pd.DataFrame:
        return self.saved_tables[name] if name in self.saved_tables else work_out()

    @cached_property
    def movers(self) -> pd.DataFrame:
        """The main table with positions: `row`, and `column`, which is -1 for the unseen mass."""
        return self._table("movers", self._shifts.movers)

    def to_frame(self) -> pd.DataFrame:
        return self.movers.drop(columns=["row", "column"])

    def _shown(self) -> list[pd.DataFrame]:
        return [self.claim_frame(), *super()._shown()] if self.claims else super()._shown()

    def claim_frame(self) -> pd.DataFrame:
        """The probability of each claim under each prior, and its bounds in the worst case.

        Returns
        -------
        pandas.DataFrame

        Examples
        --------
        >>> bs.sensitivity({"a": 6, "b": 1}, "a > b", priors=[1, 3]).claim_frame().round(2)
           claim                       prior  probability  holds
        0  a > b                       α = 1         0.96   True
        1  a > b                       α = 3         0.93  False
        2  a > b  (worst case at strength 2)         0.86  False
        3  a > b   (best case at strength 2)         1.00   True
        """
        rows = []
        for claim in self.claims:
            cases = [
                f"({case} case at strength {self.worst_strength:g})" for case in ("worst", "best")
            ]
            bounds = zip(cases, claim.worst_case or (), strict=False)
            for prior, chance in [*claim.probabilities.items(), *bounds]:
                rows.append([claim.text, prior, chance, chance >= claim.prob])
        return pd.DataFrame(rows, columns=["claim", "prior", "probability", "holds"])

    def path(
        self,
        categories: Hashable | Sequence[Hashable] | None = None,
        group: Hashable | None = None,
        prob: float = 0.95,
    ) -> "xr.Dataset":
        """The exact estimates of one group at each α.

        Parameters
        ----------
        categories
            A label or a list of them; by default all.
        group
            Its label, if there are several.
        prob
            The probability inside each interval.

        Returns
        -------
        xarray.Dataset
            `mean`, `lower` and `upper` over `alpha` and `category`.

        Examples
        --------
        >>> path = bs.sensitivity({"a": 3, "b": 0}).path("b")
        >>> path["mean"].sel(alpha=[0.01, 1, 100], method="nearest").values.ravel().round(1)
        array([0. , 0.2, 0.5])
        """
        import xarray as xr

        counts = self.counts
        if group is None and counts.n_groups > 1:
            raise InputError("name the group whose path you want, as in category[group]")
        row = 0 if group is None else positions(counts.groups, [group], "there is no group")[0]
        labels = np.atleast_1d(np.array(categories))
        size = counts.d if categories is None else len(labels)
        require_size(size * len(self.alphas), _MAX_PATH_VALUES, "The path", "Name some categories.")
        if categories is None:
            columns = np.arange(size)
        else:
            columns = positions(counts.named, labels, "there is no category")
        cells = CellCounts.at(counts, np.full(size, row), columns)
        mean, lower, upper = path_values(possible_only(self.path_priors, counts), cells, prob)
        dims = "alpha", "category"
        variables = {"mean": (dims, mean), "lower": (dims, lower), "upper": (dims, upper)}
        coords = {"alpha": self.alphas, "strength": ("alpha", self.path_priors.strength)}
        return xr.Dataset(variables, coords | {"category": counts.labels(columns)})

    def path_frame(self, cells: list[str]) -> pd.DataFrame:
        """The paths of some cells, one row a point.

        Parameters
        ----------
        cells
            Each written as `category` or `category[group]`.

        Returns
        -------
        pandas.DataFrame

        Examples
        --------
        >>> bs.sensitivity({"a": 3, "b": 0}).path_frame(["a", "b"]).shape
        (400, 5)
        """
        frames = []
        for cell in cells:
            category, _, group = cell.removesuffix("]").rpartition("[")
            grouped = self.counts.n_groups > 1 and cell.endswith("]")
            path = self.path(category, group) if grouped else self.path(cell)
            frames.append(path.isel(category=0, drop=True).to_dataframe().reset_index())
        table = pd.concat(frames, keys=cells, names=["cell"]).droplevel(1)
        return table[["alpha", "strength", "mean", "lower", "upper"]]

    @cached_property
    def distances(self) -> pd.DataFrame:
        """Between each pair of posteriors, in the group where it is largest.

        `total_variation` is the probability mass that moves between the two estimates.
        `hellinger` is between the whole posteriors, with a learned α held at its median.
        """
        return self._table("distances", self._shifts.distances)

    def worst_case(self, everything: bool = True) -> pd.DataFrame:
        """Bounds on each mean over all Dirichlet priors of `worst_strength` (Walley 1996).

        Parameters
        ----------
        everything
            If false, only for the estimates in the main table.

        Returns
        -------
        pandas.DataFrame
            `least` is x / (N + s), and `greatest` is (x + s) / (N + s).

        Examples
        --------
        >>> bs.sensitivity({"a": 3, "b": 0}).worst_case()
          category  count  least  greatest
        0        a      3    0.6       1.0
        1        b      0    0.0       0.4
        """
        counts = self.counts
        if everything:
            rows, columns = counts.all_cells()
            table = pd.DataFrame(counts.cell_labels(rows, columns)).assign(
                count=counts.dense().ravel()
            )
        else:
            rows, columns = self.movers[["row", "column"]].to_numpy().T
            table = self.movers[[*counts.dims, "count"]]
        x, n, strength = table["count"].to_numpy(), counts.totals[rows], self.worst_strength
        least, greatest = formulas.mean(x, 0, n, strength), formulas.mean(x, strength, n, strength)
        if counts.impossible is not None:
            is_possible = counts.possible[rows, columns] | (columns == UNSEEN_COLUMN)
            greatest = greatest * is_possible
            least = np.where(counts.possible.sum(axis=1)[rows] == 1, greatest, least)
        return table.assign(least=least, greatest=greatest)

    @cached_property
    def power_scaling(self) -> pd.DataFrame:
        return self._table("power_scaling", lambda: scaling.power_scaling(self.fits, self.rows))

    @cached_property
    def hyperprior(self) -> pd.DataFrame:
        rows = self.rows[spread(self.counts.totals[self.rows], _HYPERPRIOR_GROUPS)]
        return self._table("hyperprior", lambda: scaling.hyperprior_shifts(self.fits, rows))

    @cached_property
    def _heavy(self) -> dict[str, float]:
        """Fixed priors that hold much of the weight, whether or not the others disagree."""
        heavy = {}
        for name, fit in self.fits.items():
            is_informative = fit.prior.is_informative(self.counts)
            limit = _HEAVY_INFORMATIVE_WEIGHT if is_informative else scaling.HEAVY_WEIGHT
            if fit.solution.is_fixed and fit.typical_weight > limit and name not in self.rejected:
                heavy[name] = fit.typical_weight
        return heavy

    @property
    def _top_means(self) -> pd.Series:
        """Of the estimate that moves most, under each prior that is judged."""
        top = self.movers.iloc[0]
        return pd.Series({n: top[f"mean: {n}"] for n in self.fits if n not in self.rejected})

    @property
    def moves_notably(self) -> bool:
        """Whether some estimate does, whatever becomes of the claims."""
        is_large = np.ptp(self._top_means) >= smallest_move(self.counts)
        return bool(is_large and self.movers["shift"].iloc[0] > scaling.NOTABLE_SHIFT)

    @property
    def verdict(self) -> str:
        """Either "robust" or "sensitive": of the claims if there are any, else of the estimates."""
        if self.claims:
            depends = any(claim.verdict == "sensitive" for claim in self.claims)
        else:
            depends = bool(self._heavy) or self.moves_notably
        return "sensitive" if depends else "robust"

    @property
    def estimates_summary(self) -> str:
        top, counts = self.movers.iloc[0], self.counts
        means = self._top_means
        is_mass = top["column"] == UNSEEN_COLUMN
        what = "the mass on unseen categories" if is_mass else f"“{top['category']}”"
        what += "" if counts.groups is None else f" in “{top['group']}”"
        priors = "the priors that the data allow" if self.rejected else "these priors"
        low = f"{number(means.min())} under {means.idxmin()}"
        high = f"{number(means.max())} under {means.idxmax()}"
        shift = number(top["shift"], 2)
        shift += f" posterior standard deviation{'' if shift == '1' else 's'}"
        if len(means) == 1:
            text = f"The data reject every prior here but {means.index[0]}."
        elif self.moves_notably:
            text = f"The estimates depend on the prior: {what} runs from {low} to {high}, {shift}."
        elif top["shift"] > scaling.NOTABLE_SHIFT:
            text = (
                f"Between {priors}, estimates move little, but enough to matter for their ratios "
                f"and logarithms: {what} runs from {low} to {high}."
            )
        else:
            text = f"No estimate moves by more than {shift} between {priors}."
        if self._heavy:
            name = max(self._heavy, key=self._heavy.__getitem__)
            text += (
                f" The prior {name} is not harmless: it holds {percent(self._heavy[name])} "
                "of the weight."
            )
        if len(self.rows) < counts.n_groups:
            text += (
                f" ({len(self.rows)} of {counts.n_groups:,} groups were examined, from the "
                "smallest to the largest.)"
            )
        return text

    @property
    def summary(self) -> str:
        of_claims = [claim.summary for claim in self.claims]
        return " ".join([*of_claims, self.estimates_summary, f"(d = {self.counts.d:,})"])

    def _facts(self) -> dict[str, Any]:
        facts = self._named("verdict", "tipping_alphas", "claims")
        facts |= self._named("distances", "power_scaling", "hyperprior", "worst_strength")
        return facts | {"d": self.counts.d, "worst_case": self.worst_case(everything=False)}
