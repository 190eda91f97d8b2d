"""A weighted set of Dirichlet priors. Updated by counts, it is a mixture of Dirichlet(x + α)."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from bayes_smooth.data.cells import CellCounts
from bayes_smooth.data.counts import Counts
from bayes_smooth.data.partition import Partition
from bayes_smooth.exact.marginal import Marginal
from bayes_smooth.numerics.arrays import Array, chunks, distinct
from bayes_smooth.numerics.draws import log_dirichlet
from bayes_smooth.numerics.sums import sum_of_others

_FEWEST_DRAWS = 50
_NO_WEIGHT = 1e-10
_CANCELS_BELOW = 1e-3  # a difference this small against its terms has lost digits


@dataclass(frozen=True, eq=False)
class Mixture:
    """With probability `weight[k]`, category j has the pseudocount `scale[k] * relative[k, j]`.

    A fixed prior has one component, a hierarchical one its quadrature nodes. `relative` has one row
    if the components share it, and is None if it is all ones. `is_sampled` marks components that
    are Monte Carlo draws, which may be thinned.
    """

    d: int
    scale: Array
    weight: Array
    relative: Array | None = None
    is_sampled: bool = False

    @classmethod
    def fixed(cls, d: int, alpha: float | Array) -> Self:
        if isinstance(alpha, np.ndarray):
            return cls(d, np.ones(1), np.ones(1), alpha[None, :])
        return cls(d, np.array([alpha], dtype=float), np.ones(1))

    @classmethod
    def along(cls, d: int, scale: Array, relative: Array | None) -> Self:
        """Equally weighted priors that differ only in their scale."""
        rows = None if relative is None else relative.reshape(1, d)
        return cls(d, scale, np.full(len(scale), 1 / len(scale)), rows)

    @classmethod
    def of_draws(cls, alpha: Array, weight: Array) -> Self:
        strength = alpha.sum(axis=1)
        base = alpha / strength[:, None]
        return cls(alpha.shape[1], strength, weight / weight.sum(), base, is_sampled=True)

    def __len__(self) -> int:
        return len(self.scale)

    @property
    def bases_differ(self) -> bool:
        return self.relative is not None and len(self.relative) > 1

    @cached_property
    def strength(self) -> Array:
        mass = self.d if self.relative is None else self.relative.sum(axis=1)
        return np.asarray(self.scale * mass)

    @cached_property
    def column_key(self) -> Array | None:
        """One value a column, equal where columns are treated alike; None if all are."""
        if self.relative is None:
            return None
        return np.arange(self.d) if self.bases_differ else self.relative[0]

    def alpha(self, columns: Array) -> Array:
        """Pseudocounts, components × columns."""
        relative = np.ones(len(columns)) if self.relative is None else self.relative[:, columns]
        return np.asarray(self.scale[:, None] * relative)

    def split(self, columns: Array) -> tuple[Array, Array]:
        """The pseudocounts of some distinct columns, and the sum of all the others."""
        if self.relative is None:
            return self.alpha(columns), self.scale * (self.d - len(columns))
        return self.alpha(columns), self.scale * np.delete(self.relative, columns, 1).sum(axis=1)

    def of_group(self, row: int) -> "Mixture":
        """The same components, as one group has them."""
        return self

    def alpha_in(self, rows: Array, columns: Array) -> Array:
        """Pseudocounts, components × groups × columns; one group stands for all if they agree."""
        return self.alpha(columns)[:, None]

    def split_in(self, rows: Array, columns: Array) -> tuple[Array, Array]:
        """`split`, with an axis for the groups as in `alpha_in`."""
        each, rest = self.split(columns)
        return each[:, None], rest[:, None]

    # Other sets of priors

    def select(self, components: Array, weight: Array | None = None) -> Self:
        weight = self.weight[components] if weight is None else weight
        relative = self.relative
        if relative is not None and self.bases_differ:
            relative = relative[components]
        return replace(
            self, scale=self.scale[components], weight=weight / weight.sum(), relative=relative
        )

    def equally(self, components: Array) -> Self:
        """These components, with equal weights."""
        return self.select(components, np.ones(len(components)))

    def component(self, k: int) -> Self:
        return self.equally(np.array([k]))

    def pruned(self) -> Self:
        """Without the components that are too light to move a probability."""
        return self.select(np.flatnonzero(self.weight > _NO_WEIGHT))

    def at_strength(self, strength: float) -> Self:
        """The same bases, all worth this many observations."""
        return replace(self, scale=self.scale * (strength / self.strength))

    def resampled(self, rng: np.random.Generator, size: int) -> Self:
        """Independent draws of the components."""
        return self.equally(rng.choice(len(self), size, p=self.weight))

    def typical(self) -> "Mixture":
        """One Dirichlet prior that stands for the mixture: the mean base at the median strength."""
        middle = self.component(self._by_strength(np.array([0.5]))[0])
        if self.relative is None or not self.bases_differ:
            return middle
        base = self.weight @ (self.relative / self.relative.sum(axis=1, keepdims=True))
        return replace(middle, scale=middle.strength, relative=base[None, :])

    def thinned(self, most: int) -> Self:
        """For Monte Carlo draws, about `most` of them that span the strength evenly."""
        most = max(most, _FEWEST_DRAWS)
        if not self.is_sampled or len(self) <= most:
            return self
        return self.spanning(most)

    def of_columns(self, columns: Array) -> "Mixture":
        """Much the same priors for just these categories, with `relative` holding each one's."""
        relative = None if self.relative is None else self.relative[:, columns]
        return replace(self, d=len(columns), relative=relative)

    def spanning(self, most: int) -> Self:
        """That many components, at evenly spaced quantiles of the strength."""
        return self.equally(self._by_strength((np.arange(most) + 0.5) / most))

    def _by_strength(self, probabilities: Array) -> Array:
        order = np.argsort(self.strength)
        ranks = np.searchsorted(np.cumsum(self.weight[order]), probabilities)
        return np.asarray(order[np.minimum(ranks, len(self) - 1)])

    def strength_quantiles(self, probabilities: Array) -> Array:
        return np.asarray(self.strength[self._by_strength(probabilities)])

    def draw_log_theta(self, counts: Counts, rng: np.random.Generator) -> Array:
        """One posterior draw of every cell under each component, on the counts' dimensions."""
        alpha = self.alpha_in(np.arange(counts.n_groups), np.arange(self.d))
        log_theta = log_dirichlet(rng, counts.dense() + alpha)
        return log_theta[:, 0] if counts.groups is None else log_theta

    # Marginals

    @cached_property
    def _relative_of_others(self) -> Array:
        assert self.relative is not None
        return sum_of_others(self.relative)

    def marginal(self, cells: CellCounts) -> Marginal:
        if self.relative is None:
            relative_of_others = np.full(len(cells), self.d - 1)
        else:
            relative_of_others = self._relative_of_others[:, cells.column]
        others = self.scale[:, None] * relative_of_others
        return Marginal(cells.count, cells.total, self.alpha(cells.column), others, self.weight)

    def part_marginal(self, partition: Partition) -> Marginal:
        """The marginal of the cells of each part together."""
        alpha = self.scale[:, None] * partition.add_up(self.relative)
        totals = partition.counts.totals[partition.row]
        return Marginal(partition.count, totals, alpha, partition.of_others(alpha), self.weight)

    def unseen_marginal(self, matrix: csr_array) -> Marginal:
        """For each group, the marginal of all its empty cells together."""
        n_filled = np.diff(matrix.indptr)
        if self.relative is None:
            seen, unseen = n_filled, self.d - n_filled
        else:
            filled = csr_array((np.ones(matrix.nnz), matrix.indices, matrix.indptr), matrix.shape)
            seen = (filled @ self.relative.T).T
            whole = self.relative.sum(axis=1, keepdims=True)
            unseen = np.where(n_filled < self.d, whole - seen, 0)
            cancelled = (n_filled < self.d) & (unseen < _CANCELS_BELOW * whole).any(axis=0)
            for row in np.flatnonzero(cancelled):
                unseen[:, row] = np.delete(self.relative, filled[[row]].indices, axis=1).sum(axis=1)
        totals, scale = matrix.sum(axis=1), self.scale[:, None]
        return Marginal(np.zeros_like(totals), totals, scale * unseen, scale * seen, self.weight)

    def distinct_cells(self, cells: CellCounts) -> tuple[CellCounts, Array]:
        """The cells whose posteriors differ, and for every cell the number of its own."""
        keys = [cells.count]
        if len(cells) and np.ptp(cells.total):
            keys.append(cells.total)
        if self.column_key is not None:
            keys.append(self.column_key[cells.column])
        positions, codes = distinct(*keys)
        return cells[positions], codes

    def over_cells(
        self, cells: CellCounts, figure: Callable[[Marginal], Array], budget: int
    ) -> Array:
        """A figure of each cell's marginal, worked out once for each kind of cell.

        Monte Carlo draws are thinned until there are about `budget` pairs of draw and kind.
        """
        kinds, codes = self.distinct_cells(cells)
        mixture = self.thinned(budget // max(len(kinds), 1))
        parts = [figure(mixture.marginal(kinds[part])) for part in chunks(len(kinds), len(mixture))]
        return np.take(np.concatenate(parts, axis=-1), codes, axis=-1)
