"""A function of θ, with the cells that it needs and whatever is known of it exactly."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
from scipy.special import logsumexp

from bayes_smooth.data.column_sets import ColumnSet
from bayes_smooth.data.counts import Counts
from bayes_smooth.exact.mixture import Mixture
from bayes_smooth.exact.solution import Solution
from bayes_smooth.numerics.arrays import Array, chunks
from bayes_smooth.numerics.draws import log_gamma
from bayes_smooth.support.errors import MAX_DRAWN_VALUES, require_size

type Moments = tuple[Array | None, Array | None]
"""A mean and an sd under each Dirichlet prior; None for one that has no formula."""


@dataclass(frozen=True, eq=False)
class ThetaDraws:
    """Joint draws of some cells: `logs` and `values` are draw × `rows` × `columns`.

    Attributes
    ----------
    log_rest
        Draw × row: the log of the probability of all other categories.
    log_mass
        Draw × row: the log of each group's weight in the table as a whole, up to a constant.
    """

    logs: Array
    rows: Array
    columns: Array
    log_rest: Array
    log_mass: Array

    @classmethod
    def of_weights(cls, logs: Array, rows: Array, columns: Array) -> Self:
        """From log weights of the columns and then of the rest, which need not add up to 1."""
        top = logs.max(axis=-1, keepdims=True)
        log_sum = np.log(np.exp(logs - top).sum(axis=-1, keepdims=True))
        logs = logs - top - log_sum
        return cls(logs[..., :-1], rows, columns, logs[..., -1], (top + log_sum)[..., 0])

    @cached_property
    def values(self) -> Array:
        return np.asarray(np.exp(self.logs))

    def log_group(self, row: int) -> Array:
        return self.logs[:, np.searchsorted(self.rows, row)]

    def group(self, row: int) -> Array:
        """Draw × column, for one group."""
        return self.values[:, np.searchsorted(self.rows, row)]

    def cell(self, row: int, column: int) -> Array:
        return self.group(row)[:, np.searchsorted(self.columns, column)]

    @cached_property
    def known(self) -> dict[object, Array]:
        """For figures that several quantities share."""
        return {}

    def log_total(self, row: int, cells: ColumnSet) -> Array:
        """The log of the probability of some of a group's categories together."""
        logs = self.log_group(row)[:, cells.holds(self.columns)]
        if cells.is_rest:
            logs = np.column_stack([logs, self.log_rest[:, np.searchsorted(self.rows, row)]])
        return logs[:, 0] if logs.shape[1] == 1 else np.asarray(logsumexp(logs, axis=1))


@dataclass(frozen=True)
class Quantity(ABC):
    """A subclass supplies `rows` and `value`. It is simulated unless it also supplies `cdf`.

    Attributes
    ----------
    is_event
        Whether it is 1 or 0, so that its mean is a probability.
    """

    is_event: ClassVar[bool] = False

    counts: Counts

    @property
    def bounds(self) -> tuple[float, float]:
        """The values that it can take lie between these."""
        return -np.inf, np.inf

    @property
    def no_effect(self) -> float | None:
        """For a comparison, its value when the two sides are equal."""
        return None

    @property
    @abstractmethod
    def rows(self) -> Array:
        """The groups that it needs, ascending."""

    @property
    def columns(self) -> Array | None:
        """The categories that it needs, ascending; None for all."""
        return None

    @property
    def single_columns(self) -> Array | None:
        """Those that it needs one by one. Other cells may come merged, the empty with the empty."""
        return self.columns

    @property
    def parts(self) -> tuple["Quantity", ...]:
        """The quantities that it is computed from."""
        return ()

    def of_counts(self, counts: Counts) -> "Quantity":
        """The same function of θ, for other counts of the same table."""

        def moved(value: Any) -> Any:
            if isinstance(value, tuple):
                return tuple(map(moved, value))
            return value.of_counts(counts) if isinstance(value, Quantity) else value

        own = {field.name: moved(getattr(self, field.name)) for field in fields(self)}
        return replace(self, **own | {"counts": counts})

    @property
    def needs_masses(self) -> bool:
        """Whether it depends on the groups' weights too."""
        return any(part.needs_masses for part in self.parts)

    @property
    def is_read_by_mean(self) -> bool:
        """Whether it has mass on single values, so that its median and interval say little."""
        return bool(self.parts) and all(part.is_read_by_mean for part in self.parts)

    @property
    def is_of_entropy(self) -> bool:
        return any(part.is_of_entropy for part in self.parts)

    @abstractmethod
    def value(self, theta: ThetaDraws) -> Array:
        """One value for each draw."""

    def log_value(self, theta: ThetaDraws) -> Array | None:
        """For a positive quantity that can underflow, its logarithm; else None."""
        return None

    def excess(self, theta: ThetaDraws, threshold: float) -> Array:
        """For each draw, something with the sign of the quantity less the threshold."""
        return self.value(theta) - threshold

    def cdf(self, priors: Mixture, at: float) -> Array | None:
        """The exact P(quantity ≤ at) under each Dirichlet prior; None if it is not known."""
        return None

    @cached_property
    def has_cdf(self) -> bool:
        somewhere = float(np.clip(0.5, *self.bounds))
        return self.cdf(Mixture.fixed(self.counts.d, 1.0), somewhere) is not None

    def cdf_bounds(self, strength: float, at: float) -> tuple[float, float] | None:
        """The least and greatest `cdf` over all Dirichlet priors of this strength, if known."""
        return None

    def moments(self, priors: Mixture) -> Moments:
        """Its exact mean and sd under each Dirichlet prior, where they are finite."""
        return None, None

    def has_moment(self, solution: Solution, order: int) -> bool:
        """Whether E[|quantity|^order] is finite."""
        return True

    def plug_in(self, priors: Mixture) -> Array:
        """Its value at the smoothed estimates (x + α) / (N + A), under each Dirichlet prior."""
        return self._over_priors(priors, np.log, self.value)

    @property
    def n_cells(self) -> int:
        return len(self.rows) * (self.counts.d if self.columns is None else len(self.columns))

    def simulate(
        self, priors: Mixture, rng: np.random.Generator, figure: Callable[[ThetaDraws], Array]
    ) -> Array:
        """A figure of one posterior draw under each of the priors."""
        return self._over_priors(priors, lambda shape: log_gamma(rng, shape), figure)

    def _over_priors(
        self,
        priors: Mixture,
        log_weights: Callable[[Array], Array],
        figure: Callable[[ThetaDraws], Array],
    ) -> Array:
        """`log_weights` takes x + α of the cells that it needs, and of the others as one."""
        advice = "Name a quantity of fewer cells."
        require_size(len(priors) * self.n_cells, MAX_DRAWN_VALUES, "The draws", advice)
        columns = np.arange(self.counts.d) if self.columns is None else self.columns
        x = self.counts.matrix[self.rows][:, columns].toarray()
        x = np.column_stack([x, self.counts.totals[self.rows] - x.sum(axis=1)])
        figures, positions = [], np.arange(len(priors))
        for part in chunks(len(priors), x.size // 4):
            each, rest = priors.equally(positions[part]).split_in(self.rows, columns)
            with np.errstate(divide="ignore"):  # there may be no other categories
                logs = log_weights(x + np.dstack([each, rest]))
            figures.append(figure(ThetaDraws.of_weights(logs, self.rows, columns)))
        return np.concatenate(figures)


@dataclass(frozen=True)
class GroupQuantity(Quantity):
    """A function of one group's θ. Once registered, it is written `name` or `name[group]`.

    Attributes
    ----------
    heading
        If set, `means` is exact, and tables with one row a group gain this column.
    """

    name: ClassVar[str]
    heading: ClassVar[str | None] = None

    row: int

    @property
    def rows(self) -> Array:
        return np.array([self.row])

    @classmethod
    def means(cls, solution: Solution, counts: Counts) -> Array:
        """Its posterior mean in each of these groups, if it has a `heading`."""
        raise NotImplementedError
