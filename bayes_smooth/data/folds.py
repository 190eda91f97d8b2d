"""Training and test parts of counts: seeded splits, or held-out counts of the user's."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array

from bayes_smooth.data.counts import Counts, positions
from bayes_smooth.data.structure import ruling_out
from bayes_smooth.numerics.arrays import Array
from bayes_smooth.support.errors import InputError, require_whole
from bayes_smooth.support.words import quoted


def observation_folds(counts: Counts, folds: int, seed: int) -> Iterator[tuple[Counts, Counts]]:
    """Training and test counts, with each observation put in one fold at random."""
    rng, matrix = np.random.default_rng(require_whole(seed, "seed")), counts.matrix
    left = matrix.data

    def with_values(values: Array) -> Counts:
        table = csr_array((values, matrix.indices, matrix.indptr), matrix.shape, copy=True)
        table.eliminate_zeros()
        return replace(counts, table=table)

    for remaining in range(folds, 0, -1):
        test = rng.binomial(left, 1 / remaining)
        left = left - test
        yield with_values(matrix.data - test), with_values(test)


def group_folds(counts: Counts, folds: int, seed: int) -> Iterator[tuple[Array, Array]]:
    """The rows for training, and those held out."""
    fold = np.random.default_rng(require_whole(seed, "seed")).permutation(counts.n_groups) % folds
    return ((np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in range(folds))


def aligned_to(train: Counts, test: Counts) -> Counts:
    """The held-out counts in the layout of the training counts."""
    if (test.groups is None) != (train.groups is None):
        raise InputError("the held-out counts and the counts must both have groups, or neither")
    cells = test.matrix.tocoo()
    columns = train.named.astype(str).get_indexer(test.named.astype(str))[cells.col]
    new, position = np.unique(cells.col[columns < 0], return_inverse=True)
    if len(new) > train.d - len(train.named):
        raise InputError(
            f"the held-out counts have categories that the counts lack: {quoted(test.named[new])}; "
            "declare them",
            options=["categories"],
        )
    columns[columns < 0] = len(train.named) + position
    rows = cells.row
    if test.groups is not None:
        known = positions(train.groups, test.groups, "the held-out counts have unknown groups:")
        rows = known[rows]
    aligned = replace(train, table=csr_array((cells.data, (rows, columns)), train.table.shape))
    return aligned if train.impossible is None else ruling_out(aligned, train.impossible)
