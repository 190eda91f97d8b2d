"""Numbers that a user gives for each category, and how they are matched to the counts."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from bayes_smooth.data.counts import Counts, label_index
from bayes_smooth.numerics.arrays import Array, frozen
from bayes_smooth.support.errors import MAX_ALPHA, MIN_ALPHA, InputError
from bayes_smooth.support.words import counted, quoted

type VectorLike = ArrayLike | Mapping[Any, float] | pd.Series
"""One number a category: in order, or by label."""


@dataclass(frozen=True, eq=False)
class Vector:
    """One number a category, matched by label if it has labels and by position if not."""

    values: Array
    labels: pd.Index | None

    @classmethod
    def of(cls, data: Any, what: str) -> "Vector":
        if hasattr(data, "to_pandas") and getattr(data, "indexes", None):
            data = data.to_pandas()
        labels = None
        if isinstance(data, Mapping | pd.Series):
            labels = label_index(data.keys()).astype(str)
            data = list(data.values()) if isinstance(data, Mapping) else data
        try:
            values = np.array(data, dtype=float)
        except (TypeError, ValueError) as error:
            raise InputError(f"{what} must be numbers, one a category ({error})") from None
        if values.ndim != 1 or not values.size:
            raise InputError(f"{what} must be a vector, with one number a category")
        if labels is not None and labels.has_duplicates:
            raise InputError(f"{what} repeats {quoted(labels[labels.duplicated()])}")
        return cls(frozen(values), labels)

    @classmethod
    def positive(cls, data: VectorLike, what: str, *, or_zero: bool = False) -> "Vector":
        """With `or_zero`, some but not all may be 0."""
        vector = cls.of(data, what)
        is_positive = (vector.values >= MIN_ALPHA) & (vector.values <= MAX_ALPHA)
        bad = np.flatnonzero(
            ~is_positive & ~((vector.values == 0) & (or_zero and is_positive.any()))
        )
        if bad.size:
            where = bad[0] if vector.labels is None else repr(vector.labels[bad[0]])
            raise InputError(
                f"{what} is {vector.values[bad[0]]:g} for category {where}; "
                "it must be positive and finite"
            )
        return vector

    def to_json(self) -> list[float] | dict[str, float]:
        values: list[float] = self.values.tolist()
        return values if self.labels is None else dict(zip(self.labels, values, strict=True))

    def aligned(
        self, counts: Counts, what: str = "the prior", lacking: float | None = None
    ) -> Array:
        """The values in the order of the counts' categories; `lacking` stands in for any label."""
        if self.labels is None:
            if len(self.values) != counts.d:
                raise InputError(
                    f"{what} has {counted(len(self.values), 'value')} for {counts.d} categories"
                )
            if not counts.is_ordered and np.ptp(self.values):
                example = ",".join(f"{label}=…" for label in counts.categories[:2])
                raise InputError(
                    f"{what} has no labels, and these categories have no fixed order; "
                    f"give each value its label, as in {example}"
                )
            return self.values
        wanted = counts.categories.astype(str)
        positions = self.labels.get_indexer(wanted)
        if lacking is not None and (positions >= 0).sum() == len(self.labels):
            return np.where(positions < 0, lacking, self.values[positions])
        if len(self.labels) != counts.d or (positions < 0).any():
            missing, extra = wanted[positions < 0], self.labels[~self.labels.isin(wanted)]
            faults = []
            if len(missing) and lacking is None:
                faults.append(f"it lacks {quoted(missing)}")
            if len(extra):
                faults.append(f"the counts lack {quoted(extra)}")
            raise InputError(f"the labels of {what} do not match the counts: {'; '.join(faults)}")
        return np.asarray(self.values[positions])
