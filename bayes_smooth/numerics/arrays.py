"""Array types, and the helpers that let cost follow distinct values."""

import os
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

type Array = NDArray[Any]

THREADS = min(os.cpu_count() or 1, 4)
_CHUNK_VALUES = 250_000


def distinct(*columns: Array) -> tuple[Array, Array]:
    """Find the distinct rows of parallel columns.

    Returns one position of each distinct row, and for every row the number of its distinct row.
    """
    import pandas as pd  # deferred: the n-gram command runs without it

    codes, values = pd.factorize(columns[0])
    for column in columns[1:]:
        more_codes, more_values = pd.factorize(column)
        codes, values = pd.factorize(codes * len(more_values) + more_codes)
    positions = np.empty(len(values), dtype=np.intp)
    positions[codes] = np.arange(len(codes))
    return positions, codes


def merge(weights: Array, *columns: Array) -> tuple[Array, ...]:
    """Add up the weights of equal rows. Returns the sums, then the distinct columns."""
    positions, codes = distinct(*columns)
    sums = np.bincount(codes, weights, minlength=len(positions))
    return sums, *(column[positions] for column in columns)


def chunks(length: int, width: int = 1) -> Iterator[slice]:
    """Cut `length` items of `width` values each into pieces that stay in the processor's cache."""
    step = max(1, _CHUNK_VALUES // max(width, 1))
    return (slice(start, start + step) for start in range(0, max(length, 1), step))


def spread(keys: Array, most: int) -> Array:
    """Positions of up to `most` items, evenly spaced from the smallest key to the largest."""
    ranks = np.linspace(0, len(keys) - 1, min(most, len(keys))).round().astype(np.intp)
    return np.argsort(keys, kind="stable")[ranks]


def frozen(values: Array) -> Array:
    values.flags.writeable = False
    return values
