"""A solution with labels on it: what `fit` returns."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy.special import expit, log_expit

from bayes_smooth.analysis.fit import tables
from bayes_smooth.analysis.fit.prediction import prediction
from bayes_smooth.analysis.fit.summary import describe
from bayes_smooth.analysis.fit.tables import BOUNDS
from bayes_smooth.analysis.result import Result, labelled
from bayes_smooth.data.cells import CellCounts
from bayes_smooth.data.counts import Counts
from bayes_smooth.exact import formulas
from bayes_smooth.exact.alpha_grid import AlphaPosterior
from bayes_smooth.exact.solution import Solution, left_out_cells
from bayes_smooth.mcmc.diagnostics import Diagnostics
from bayes_smooth.numerics.arrays import Array
from bayes_smooth.numerics.draws import multinomial
from bayes_smooth.priors import Prior
from bayes_smooth.quantities.entropy import Entropy
from bayes_smooth.quantities.shares import UnseenMass
from bayes_smooth.support.errors import (
    MAX_DRAWN_VALUES,
    MAX_OUTPUT_CELLS,
    InputError,
    require_probability,
    require_size,
    require_whole,
)

if TYPE_CHECKING:
    import xarray as xr


@dataclass(frozen=True, eq=False, repr=False)
class Posterior(Result):
    """Estimates are computed on request, once for each kind of cell.

    `diagnostics` are those of a sampled fit that version 0.1 saved.
    """

    solution: Solution
    diagnostics: Diagnostics | None = None

    @property
    def counts(self) -> Counts:
        return self.solution.counts

    @property
    def prior(self) -> Prior:
        return self.solution.prior

    @property
    def seed(self) -> int:
        return self.solution.seed

    @property
    def d(self) -> int:
        return self.counts.d

    @property
    def method(self) -> str:
        return self.solution.method

    @property
    def log_evidence(self) -> float | None:
        """log p(ordered observations); None where the prior has no evidence."""
        return self.solution.log_evidence

    @property
    def log_evidence_counts(self) -> float | None:
        """log p(counts): the evidence with the multinomial coefficient."""
        return self.solution.log_evidence_counts

    @cached_property
    def elpd_loo(self) -> float:
        """The summed log probability of each observation given all the others."""
        cells, repeats = left_out_cells([self.solution], self.counts)
        return float(repeats @ self.solution.observation_scores(cells))

    # The prior, or what was learned of it

    @property
    def alpha_posterior(self) -> AlphaPosterior | None:
        """The posterior of a hierarchical α: `median`, `mean`, `interval()`, `density()`."""
        return self.solution.alpha_posterior

    @property
    def strength(self) -> float:
        """The sum of the pseudocounts; its posterior median where it is learned."""
        return self.solution.strength

    def strength_interval(self, prob: float = 0.95) -> tuple[float, float]:
        """Equal-tailed bounds of a learned strength.

        Parameters
        ----------
        prob
            The probability between the bounds.

        Returns
        -------
        tuple of float

        Examples
        --------
        >>> lower, upper = bs.fit([18, 11, 2, 1, 0, 0], "hierarchical").strength_interval()
        >>> round(lower, 1), round(upper, 1)
        (0.4, 6.8)
        """
        return self.solution.strength_interval(require_probability(prob, "prob"))

    @property
    def alpha(self) -> float:
        """The average pseudocount, strength / d."""
        return self.strength / self.d

    @property
    def base(self) -> "xr.DataArray":
        """The prior's mean: the prediction for a new group."""
        self.counts.require_listable(self.d)
        return labelled(self.solution.base, category=self.counts.categories)

    @property
    def overdispersion(self) -> float:
        """ρ = 1 / (1 + strength): the correlation of two observations from one new group."""
        return self.solution.overdispersion

    @property
    def hyperprior_decides(self) -> bool:
        """Whether the data leave more than half of the hyperprior's variance of log α."""
        hyperprior = self.prior.hyperprior(self.d)
        if hyperprior is None:
            return False
        _, sd = self.solution.log_strength_moments()
        return sd**2 > hyperprior.log_variance / 2

    # One value a cell

    @cached_property
    def _kinds_and_codes(self) -> tuple[CellCounts, Array]:
        kinds, codes = self.solution.distinct_cells(CellCounts.every(self.counts))
        return kinds, self.counts.on_dims(codes.reshape(-1, self.d))

    @property
    def _kinds(self) -> CellCounts:
        """One cell of each kind."""
        return self._kinds_and_codes[0]

    def _per_cell(self, by_kind: Array, **more_coords: Any) -> "xr.DataArray":
        values = np.take(by_kind, self._kinds_and_codes[1], axis=0)
        return labelled(values, **self.counts.coords, **more_coords)

    @cached_property
    def mean(self) -> "xr.DataArray":
        """The add-α estimate (x + α) / (N + strength)."""
        return self._per_cell(self.solution.means(self._kinds))

    @cached_property
    def sd(self) -> "xr.DataArray":
        _, sd = self.solution.moments(self._kinds)
        return self._per_cell(sd)

    @property
    def raw(self) -> "xr.DataArray":
        """x / N, which is undefined (NaN) for a group with no observations."""
        return self._per_cell(self._kinds.raw)

    @property
    def mean_log(self) -> "xr.DataArray":
        return self._per_cell(self.solution.mean_log(self._kinds))

    @property
    def mode(self) -> "xr.DataArray | None":
        """(x + α - 1) / (N + strength - d); None if α is unknown or there is no single mode."""
        mode = self.solution.mode(self._kinds)
        return None if mode is None else self._per_cell(mode)

    def interval(self, prob: float = 0.95, *, log: bool = False) -> "xr.DataArray":
        """Equal-tailed bounds of each probability.

        Parameters
        ----------
        prob
            The probability between the bounds.
        log
            Give their logarithms, which do not underflow.

        Returns
        -------
        xarray.DataArray
            With the further dimension `bound`.

        Examples
        --------
        >>> bs.fit({"a": 9, "b": 2}).interval().sel(category="a").values.round(2)
        array([0.52, 0.95])
        """
        log_odds = self.solution.log_odds_interval(self._kinds, require_probability(prob, "prob")).T
        return self._per_cell(log_expit(log_odds) if log else expit(log_odds), bound=BOUNDS)

    def covariance(self) -> "xr.DataArray":
        """Covariances of the probabilities within each group.

        Returns
        -------
        xarray.DataArray
            With the further dimension `other_category`.

        Examples
        --------
        >>> bs.fit([1, 1]).covariance().values
        array([[ 0.05, -0.05],
               [-0.05,  0.05]])
        """
        counts = self.counts
        size = counts.n_groups * self.d**2
        require_size(size, MAX_OUTPUT_CELLS, "The covariance", "Use draws, or fewer categories.")
        values = counts.on_dims(
            np.array([self.solution.covariance(row) for row in range(counts.n_groups)])
        )
        return labelled(values, **counts.coords, other_category=counts.categories)

    # One value a group

    def _per_group(self, values: Array) -> "xr.DataArray":
        labels = self.counts.groups
        return labelled(values.reshape(())) if labels is None else labelled(values, group=labels)

    @property
    def prior_weight(self) -> "xr.DataArray":
        """strength / (N + strength): how far each estimate is shrunk towards the base."""
        return self._per_group(self.solution.prior_weight(self.counts))

    @property
    def typical_weight(self) -> float:
        """The prior's weight in a group of median size; the greatest, if their priors differ."""
        return self.solution.typical_weight

    @property
    def unseen_mass(self) -> "xr.DataArray":
        """The probability of all categories with no count, together."""
        return self._per_group(UnseenMass.means(self.solution, self.counts))

    def unseen_interval(self, prob: float = 0.95) -> "xr.DataArray":
        """Equal-tailed bounds of the unseen mass.

        Parameters
        ----------
        prob
            The probability between the bounds.

        Returns
        -------
        xarray.DataArray
            With the dimension `bound`, after `group` if there are groups.

        Examples
        --------
        >>> bs.fit([6, 2, 0, 0]).unseen_interval().values.round(2)
        array([0.02, 0.41])
        """
        counts = self.counts
        bounds = expit(self.solution.unseen_interval(counts, require_probability(prob, "prob"))).T
        groups = {} if counts.groups is None else {"group": counts.groups}
        return labelled(counts.on_dims(bounds), **groups, bound=BOUNDS)

    @property
    def entropy(self) -> "xr.DataArray":
        """The posterior mean of the entropy, in nats."""
        return self._per_group(Entropy.means(self.solution, self.counts))

    # Draws and predictions

    def _draw_log_theta(self, draws: int, rng: np.random.Generator) -> Array:
        require_drawable(self.counts, draws)
        return self.solution.draw_priors(rng, draws).draw_log_theta(self.counts, rng)

    def _per_draw(self, values: Array) -> "xr.DataArray":
        return labelled(values, draw=np.arange(len(values)), **self.counts.coords)

    def draws(self, draws: int = 1000, *, seed: int = 0, log: bool = False) -> "xr.DataArray":
        """Independent draws of θ.

        Parameters
        ----------
        draws
            How many.
        seed
            The same seed gives the same draws.
        log
            Give log θ, which does not underflow at a tiny α.

        Returns
        -------
        xarray.DataArray
            With the first dimension `draw`.

        Examples
        --------
        >>> bs.fit([9, 2, 4]).draws(500).shape
        (500, 3)
        """
        log_theta = self._draw_log_theta(draws, np.random.default_rng(require_whole(seed, "seed")))
        return self._per_draw(log_theta if log else np.exp(log_theta))

    def predictive_draws(self, m: int, draws: int = 1000, *, seed: int = 0) -> "xr.DataArray":
        """Simulated counts of further observations.

        Parameters
        ----------
        m
            The number of observations in each group.
        draws
            How many tables.
        seed
            The same seed gives the same tables.

        Returns
        -------
        xarray.DataArray
            With the first dimension `draw`.

        Examples
        --------
        >>> bs.fit([9, 2, 4]).predictive_draws(10, draws=3).sum("category").values
        array([10, 10, 10])
        """
        m, rng = require_whole(m, "m"), np.random.default_rng(require_whole(seed, "seed"))
        return self._per_draw(multinomial(rng, m, self._draw_log_theta(draws, rng)))

    def predictive(self, m: int) -> "xr.Dataset":
        """What each count will be among further observations.

        Parameters
        ----------
        m
            The number of observations in each group.

        Returns
        -------
        xarray.Dataset
            The `mean`, the `sd`, and `seen`: the chance of at least one.

        Examples
        --------
        >>> bs.fit([3, 0]).predictive(4)["seen"].values.round(2)
        array([0.99, 0.5 ])
        """
        m = require_whole(m, "m", 1)
        mean, sd = self.solution.moments(self._kinds)
        result = self._per_cell(m * mean).to_dataset(name="mean")
        return result.assign(
            sd=self._per_cell(formulas.predictive_sd(mean, sd, m)),
            seen=self._per_cell(self.solution.presence(self._kinds, m)),
        )

    def new_group(self) -> "Posterior":
        """The distribution of a group that has not been observed, given what was learned of α.

        Returns
        -------
        Posterior

        Examples
        --------
        >>> bs.fit([[3, 1], [0, 2]], [1, 3]).new_group().mean.values
        array([0.25, 0.75])
        """
        require_proper(self, "the prior of a new group")
        if not self.solution.has_strength:
            raise InputError("one vector cannot show how groups differ; fit two or more")
        return replace(self, solution=self.solution.for_new_group())

    def as_prior(self, name: str = "past studies") -> Prior:
        """What these groups predict for a new one, as a mixture of Dirichlet priors.

        Under `pooled` it is the meta-analytic predictive prior.

        Parameters
        ----------
        name
            What results call the prior.

        Returns
        -------
        Prior

        Examples
        --------
        >>> past = bs.fit([[23, 84], [12, 32], [19, 32], [9, 30], [39, 100]], "pooled")
        >>> float(bs.fit([0, 0], past.as_prior()).mean[0].round(1))
        0.3
        """
        return prediction(self.new_group().solution, name)

    def to_datatree(
        self, draws: int = 1000, seed: int = 0, *, log_likelihood: bool = True
    ) -> "xr.DataTree":
        """Independent draws from the prior and the posterior, laid out for ArviZ.

        Parameters
        ----------
        draws
            How many in each of four chains.
        seed
            The same seed gives the same draws.
        log_likelihood
            Include one log likelihood for each observation. The data and the predictions are then
            given as `observations` too, with `counts` as a coordinate.

        Returns
        -------
        xarray.DataTree

        Examples
        --------
        >>> bs.fit([9, 2, 4]).to_datatree(100).posterior["theta"].dims
        ('chain', 'draw', 'category')
        """
        from bayes_smooth.analysis.fit.datatree import posterior_tree

        return posterior_tree(self.solution, draws, seed, log_likelihood)

    # Tables

    def to_frame(
        self, prob: float = 0.95, *, seen: bool = False, raw: bool = False
    ) -> pd.DataFrame:
        """The estimates, one row a cell.

        Parameters
        ----------
        prob
            The probability inside each interval.
        seen
            List only the cells with a count.
        raw
            Add the column x / N.

        Returns
        -------
        pandas.DataFrame

        Examples
        --------
        >>> bs.fit({"a": 3, "b": 0}).to_frame().round(2)
          category  count  mean    sd  lower  upper
        0        a      3   0.8  0.16   0.40   0.99
        1        b      0   0.2  0.16   0.01   0.60
        """
        rows, columns = self.counts.matrix.tocoo().coords if seen else self.counts.all_cells()
        return tables.cell_frame(self.solution, rows, columns, prob, raw=raw)

    def group_frame(self, rows: Sequence[int] | None = None) -> pd.DataFrame:
        """The estimates for whole groups, whatever the number of categories.

        Parameters
        ----------
        rows
            The positions of the groups; by default all.

        Returns
        -------
        pandas.DataFrame

        Examples
        --------
        >>> bs.fit(bs.as_counts({"a": 3, "b": 1}, 6)).group_frame().round(2)
           total  seen  prior_weight  unseen_mass  entropy
        0      4     2           0.6          0.4      1.4
        """
        counts = self.counts if rows is None else self.counts.take(np.asarray(rows))
        return tables.group_frame(self.solution, counts)

    def component_frame(self, rows: Sequence[int] | None = None) -> pd.DataFrame:
        """The weight of each component of a mixture, before and after each group's counts.

        Parameters
        ----------
        rows
            The positions of some groups; by default all.

        Returns
        -------
        pandas.DataFrame
            With the posterior mean of any `discount` that is learned.

        Examples
        --------
        >>> bs.fit([9, 11], bs.priors.robust([15, 85])).component_frame().round(2)
             component  prior_weight  weight
        0  informative           0.8    0.18
        1        vague           0.2    0.82
        """
        return tables.component_frame(self.solution, self._rows(rows))

    def size_frame(self, rows: Sequence[int] | None = None) -> pd.DataFrame:
        """The effective sample size of each group's prior: how many observations it is worth.

        Parameters
        ----------
        rows
            The positions of some groups; by default all.

        Returns
        -------
        pandas.DataFrame
            By `moments` and, where it is defined, by `elir`. A learned strength is its median.

        Examples
        --------
        >>> bs.fit([3, 1], bs.priors.robust([10, 2])).size_frame().round(2)
           moments  elir
        0     3.16  7.65
        """
        return tables.size_frame(self.solution, self._rows(rows))

    def _rows(self, rows: Sequence[int] | None) -> Array:
        if rows is None:
            return np.arange(self.counts.n_groups)
        if not np.size(rows) or np.ndim(rows) != 1:
            raise InputError("rows must list the positions of some groups")
        return np.array([require_whole(row, "a row", 0, self.counts.n_groups - 1) for row in rows])

    def pseudocounts(self, row: int = 0) -> pd.DataFrame:
        """What the prior in effect adds to each count of one group.

        It is the α at which (x + α) / (N + strength) is the mean of the cells with that count.
        The heavy-tailed prior has no strength: what it gives to some counts it takes from others.

        Parameters
        ----------
        row
            The position of the group.

        Returns
        -------
        pandas.DataFrame
            Each `count`, its number of `categories`, their `pseudocount` and their `mean`.

        Examples
        --------
        >>> bs.fit([3, 0, 0], "jeffreys").pseudocounts().round(2)
           count  categories  pseudocount  mean
        0      0           2          0.5  0.11
        1      3           1          0.5  0.78
        """
        row = require_whole(row, "row", 0, self.counts.n_groups - 1)
        return tables.pseudocount_frame(self.solution, row)

    def preview(self, rows: int, prob: float = 0.95) -> pd.DataFrame:
        return tables.cell_frame(
            self.solution, *tables.previewed_cells(self.counts, rows), prob, raw=True
        )

    @property
    def summary(self) -> str:
        return describe(self)

    def _facts(self) -> dict[str, Any]:
        figures = self._named("d", "method", "alpha", "strength", "log_evidence", "elpd_loo")
        facts = {"prior": self.prior.name, **figures, "groups": self.group_frame()}
        if not self.solution.has_strength:
            facts["pseudocounts"] = self.pseudocounts()
        if self.solution.before is not None:
            facts |= {"components": self.component_frame(), "sizes": self.size_frame()}
        return facts


def require_proper(posterior: Posterior, purpose: str) -> None:
    if posterior.prior.is_raw:
        raise InputError(f"α = 0 is not a proper prior, so it cannot be {purpose}; use a small α")


def require_drawable(counts: Counts, draws: int) -> None:
    size = require_whole(draws, "draws", 1) * counts.n_groups * counts.d
    require_size(size, MAX_DRAWN_VALUES, "The draws", "Ask for fewer draws.")
