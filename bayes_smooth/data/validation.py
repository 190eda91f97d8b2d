"""What makes a table of numbers a table of counts."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse import csr_array

from bayes_smooth.numerics.arrays import Array
from bayes_smooth.support.errors import MAX_OBSERVATIONS, InputError


def checked_table(values: Any, place: Callable[[int, int], str]) -> csr_array:
    """A fresh sparse table of whole numbers, or an error that names the first bad cell."""
    if values.dtype == object:
        for (row, column), value in np.ndenumerate(values):
            if not isinstance(value, int | float | np.integer | np.floating):
                cause = "missing" if value is None or value is pd.NA else f"not a number: {value!r}"
                raise InputError(f"the count of {place(row, column)} is {cause}")
        values = values.astype(float)
    table = csr_array(values, copy=True) if sparse.issparse(values) else _to_sparse(values)
    table.sum_duplicates()
    data = table.data
    faults = {"negative": data < 0}
    if data.dtype.kind == "f":
        faults = {"missing": np.isnan(data), "infinite": np.isinf(data)} | faults
        faults[fraction_fault(data)] = data != np.round(data)
    for cause, is_bad in faults.items():
        if is_bad.any():
            at = int(is_bad.argmax())
            where = place(int(np.searchsorted(table.indptr, at, "right")) - 1, table.indices[at])
            value = "" if cause == "missing" else f" ({data[at]:g})"
            raise InputError(f"the count of {where}{value} is {cause}")
    if data.sum(dtype=float) > MAX_OBSERVATIONS:
        raise InputError(f"the counts add up to more than the limit of {MAX_OBSERVATIONS:,}")
    table.data = data.astype(np.int64, copy=False)
    table.eliminate_zeros()
    return table


def look_like_proportions(values: Array) -> bool:
    return bool(values.max(initial=0) <= 1 or abs(values.sum() - 100) < 0.5)


def fraction_fault(values: Array) -> str:
    """Why these values, some of them fractional, cannot be counts."""
    if look_like_proportions(values):
        return (
            "not whole: these look like proportions; counts are needed, as smoothing depends on N"
        )
    return "not whole: counts are needed, not weights or proportions, as smoothing depends on N"


def _to_sparse(values: Array) -> csr_array:
    # Several times faster than SciPy's own conversion, which goes through coordinates.
    filled = values != 0
    starts = np.append(0, np.cumsum(np.count_nonzero(filled, axis=1)))
    columns = np.flatnonzero(filled)
    data = values.ravel()[columns].astype(float if values.dtype.kind == "f" else values.dtype)
    columns = columns if len(values) == 1 else columns % values.shape[1]
    return csr_array((data, columns, starts), shape=values.shape)
