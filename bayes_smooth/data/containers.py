"""Counts from the containers that people have them in."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import replace
from numbers import Real
from typing import Any, Protocol

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse

from bayes_smooth.data.counts import Counts, label_index
from bayes_smooth.data.structure import CellsLike, with_groups, with_impossible
from bayes_smooth.data.validation import checked_table
from bayes_smooth.numerics.arrays import Array
from bayes_smooth.support.errors import InputError
from bayes_smooth.support.words import quoted


class FittedClassifier(Protocol):
    """A Naive Bayes model, of scikit-learn's or ours."""

    class_count_: Array


type CountsLike = (
    Counts | ArrayLike | Mapping[Any, Any] | pd.DataFrame | sparse.sparray | FittedClassifier
)
"""Whatever `as_counts` takes."""


def as_counts(
    data: CountsLike,
    categories: int | Iterable[Hashable] | None = None,
    groups: Iterable[Hashable] | None = None,
    impossible: CellsLike | None = None,
) -> Counts:
    """Validate and label counts.

    Parameters
    ----------
    data
        A `Counts`, list, mapping, NumPy or SciPy array, pandas or xarray object, or a fitted
        Naive Bayes model. In two dimensions, rows are groups. A DataFrame with a column
        that looks like years, ids or totals is refused, unless `categories` lists it.
    categories
        Every category's label, or their number, if `data` leaves out some that were never seen.
    groups
        Every group's label, likewise.
    impossible
        Pairs of a group and a category that cannot occur, or categories that never can. They get
        probability zero and no pseudocount.

    Returns
    -------
    Counts

    Examples
    --------
    >>> bs.as_counts({"heads": 3}, categories=["heads", "tails"])
    1 group, 2 categories, N = 3
    """
    is_declared = categories is not None and not isinstance(categories, Real)
    counts = labelled_counts(data, is_declared=is_declared)
    if categories is not None:
        counts = counts.with_categories(categories)
    if groups is not None:
        counts = with_groups(counts, groups)
    if impossible is not None:
        counts = with_impossible(counts, impossible)
    if counts.d < 2 and isinstance(data, pd.DataFrame) and len(data) > 1:
        raise InputError(
            "rows are groups, so this has one category; for one vector, pass the column"
        )
    if counts.d < 2:
        raise InputError(
            "there is only one category, so its probability is 1; declare the unseen categories",
            options=["categories"],
        )
    return counts


def labelled_counts(data: CountsLike, *, is_declared: bool = False) -> Counts:
    """Like `as_counts`, for counts that need not cover every category.

    Unless the user has declared the categories by label, a DataFrame's columns are checked.
    """
    if isinstance(data, Counts):
        return data
    counts = _validated(*_unpack(data))
    if isinstance(data, pd.DataFrame | pd.Series) and not is_declared:
        from bayes_smooth.data.reading import frames

        is_frame = isinstance(data, pd.DataFrame)
        (frames.require_only_counts if is_frame else frames.require_no_total)(data)
    return replace(counts, is_ordered=False) if _rows_differ_in_order(data) else counts


def _rows_differ_in_order(data: Any) -> bool:
    """Whether groups bring their own labels, and do not all list the same ones in one order."""
    rows = data.values() if isinstance(data, Mapping) else data
    if not isinstance(data, Mapping | list | tuple):
        return False
    if not all(isinstance(row, Mapping | pd.Series) for row in rows):
        return False
    return len({tuple(row.keys()) for row in rows}) > 1


def _unpack(data: Any) -> tuple[Any, Any, Any]:
    """Values, category labels and group labels, where the container has them."""
    if isinstance(data, str | bytes) or hasattr(data, "__fspath__"):
        raise InputError(f"{data!r} is not counts; read a file with read_counts(path)")
    if hasattr(data, "class_count_"):
        return _unpack_classifier(data)
    if isinstance(data, Mapping | list | tuple) and data:
        rows = list(data.values() if isinstance(data, Mapping) else data)
        keys = list(data) if isinstance(data, Mapping) else None
        if all(isinstance(row, Mapping | pd.Series) for row in rows):
            by_label = [dict(row.items()) for row in rows]
            labels = list(dict.fromkeys(label for row in by_label for label in row))
            return [[row.get(label, 0) for label in labels] for row in by_label], labels, keys
        if keys is not None:
            return (rows, None, keys) if np.ndim(rows[0]) else (rows, keys, None)
    if isinstance(data, Mapping):
        return [], None, None
    if isinstance(data, pd.Series) and data.index.nlevels > 1:
        if data.index.names != ["group", "category"]:
            raise InputError(
                "the Series has several index levels; use .unstack(fill_value=0) if the first "
                "holds groups, or .to_dict() if together they make one label"
            )
        data = data.unstack(fill_value=0)
    if isinstance(data, pd.Series):
        return data.to_numpy(), data.index, None
    if isinstance(data, pd.DataFrame):
        is_sparse = data.size and all(
            getattr(kind, "fill_value", None) == 0 for kind in data.dtypes
        )
        return data.sparse.to_coo() if is_sparse else data.to_numpy(), data.columns, data.index
    if hasattr(data, "dims") and hasattr(data, "indexes"):
        if data.ndim == 2 and (data.dims[0] == "category" or data.dims[1] == "group"):
            data = data.T
        labels = [None, None, *(data.indexes.get(dim) for dim in data.dims)]
        return data.data, labels[-1], labels[-2]
    return data, None, None


def _unpack_classifier(model: Any) -> tuple[Any, Any, Any]:
    """Classes are the groups; where each feature has a distribution, class-feature pairs are."""
    if not hasattr(model, "feature_log_prob_"):
        raise InputError(f"a {type(model).__name__} holds no counts")
    features = getattr(model, "feature_names_in_", None)
    if not hasattr(model, "category_count_") and not hasattr(model, "binarize"):
        return model.feature_count_, features, model.classes_
    if hasattr(model, "binarize"):
        present = model.feature_count_
        cube = np.stack([present, model.class_count_[:, None] - present], axis=-1)
        labels = ["present", "absent"]
    elif len(set(model.n_categories_)) == 1:
        cube, labels = np.stack(model.category_count_, axis=1), None
    else:
        raise InputError(
            "the features have different numbers of categories; "
            "pass one feature's table, model.category_count_[feature]"
        )
    names = range(cube.shape[1]) if features is None else features
    pairs = [f"{label}: {name}" for label in model.classes_ for name in names]
    return cube.reshape(len(pairs), -1), labels, pairs


def _validated(values: Any, categories: Any, groups: Any) -> Counts:
    chunked = hasattr(values, "to_delayed")
    if not chunked and not sparse.issparse(values):
        values = _as_array(values)
    if values.ndim not in (1, 2):
        raise InputError(f"counts must be a vector or a table, not {values.ndim}-dimensional")
    if 0 in values.shape:
        raise InputError("the table of counts is empty")
    named = _index(categories, values.shape[-1], "category")
    rows = _index(groups, values.shape[0], "group") if values.ndim == 2 else None
    values = values.reshape((1, -1)) if rows is None else values
    if chunked:
        whole_rows = values.numblocks[1] == 1
        return Counts(values if whole_rows else values.rechunk({0: "auto", 1: -1}), named, rows)

    def place(row: int, column: int) -> str:
        group = "" if rows is None else f" in group {str(rows[row])!r}"
        return f"category {str(named[column])!r}{group}"

    return Counts(checked_table(values, place), named, rows)


def _as_array(values: Any) -> Array:
    if np.ma.is_masked(values):
        return np.asarray(values.astype(float).filled(np.nan))
    try:
        array = np.asarray(values)
    except ValueError:
        raise InputError("the rows of counts differ in length") from None
    # One string in a list would turn its numbers into strings too, and hide the culprit.
    return array if array.dtype.kind in "biuf" else np.asarray(values, dtype=object)


def _index(labels: Any, length: int, kind: str) -> pd.Index:
    if labels is None:
        return pd.RangeIndex(length)
    index = label_index(labels)
    if index.has_duplicates:
        repeated = quoted(index[index.duplicated()].unique())
        raise InputError(f"{kind} labels must differ; repeated: {repeated}")
    return index.rename(None)
