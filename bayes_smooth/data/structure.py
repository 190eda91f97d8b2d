"""What the user knows of a table beyond its counts: groups never seen, and cells that cannot be."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from pandas.api.types import is_list_like
from scipy.sparse import csr_array

from bayes_smooth.data.counts import Counts, label_index, positions
from bayes_smooth.numerics.arrays import Array, frozen
from bayes_smooth.support.errors import InputError

type CellsLike = Iterable[tuple[Hashable, Hashable] | Hashable]
"""Pairs of a group and a category. A category alone stands for its cell in every group."""


def with_groups(counts: Counts, groups: Iterable[Hashable]) -> Counts:
    """Declare every group, in the order wanted."""
    if counts.groups is None:
        raise InputError("groups can be declared for a table of groups, and this is one vector")
    if not is_list_like(groups):
        raise InputError(f"groups takes every group's label, not {groups!r}")
    declared, cells = label_index(groups).unique(), counts.matrix.tocoo()
    rows = positions(declared, counts.groups, "the declared groups lack")
    table = csr_array((cells.data, (rows[cells.row], cells.col)), (len(declared), counts.d))
    return replace(counts.require_all_possible("declaring groups"), table=table, groups=declared)


def with_impossible(counts: Counts, cells: CellsLike) -> Counts:
    counts.require_listable(counts.n_groups * counts.d)
    listed = _listed(cells)
    pairs = [cell for cell in listed if isinstance(cell, tuple | list)]
    if any(len(pair) != 2 for pair in pairs):
        raise InputError("an impossible cell is a group and a category")

    def columns(labels: list[Hashable]) -> Array:
        return positions(counts.categories, labels, "the counts lack the impossible category")

    mask = np.zeros((counts.n_groups, counts.d), dtype=bool)
    mask[:, columns([cell for cell in listed if not isinstance(cell, tuple | list)])] = True
    if pairs:
        groups, categories = map(list, zip(*pairs, strict=True))
        rows = positions(counts.groups, groups, "the counts lack the impossible cell's group")
        mask[rows, columns(categories)] = True
    return ruling_out(counts, mask)


def _listed(cells: Any) -> list[Any]:
    if isinstance(cells, Mapping):
        return [(group, each) for group, own in cells.items() for each in _listed(own)]
    if not is_list_like(cells):
        return [cells]
    is_bare_pair = (
        isinstance(cells, tuple) and len(cells) == 2 and not any(map(is_list_like, cells))
    )
    if is_bare_pair or getattr(cells, "ndim", 1) != 1:
        raise InputError("give the impossible cells as a list, such as [(group, category)]")
    return list(cells)


def ruling_out(counts: Counts, mask: Array) -> Counts:
    """With these cells impossible too; `mask` broadcasts to group × category."""
    if not mask.any():
        return counts
    mask = mask | ~counts.possible
    cells = counts.matrix.tocoo()
    if (is_seen := mask[cells.row, cells.col]).any():
        at = is_seen.argmax()
        group = "" if counts.groups is None else f" in {str(counts.groups[cells.row[at]])!r}"
        raise InputError(
            f"{str(counts.categories[cells.col[at]])!r}{group} is declared impossible, but has a "
            f"count of {cells.data[at]:,}"
        )
    if (is_barred := mask.all(axis=1)).any():
        group = "" if counts.groups is None else f" in {str(counts.groups[is_barred.argmax()])!r}"
        raise InputError(f"every category is declared impossible{group}")
    if (mask.sum(axis=1) == counts.d - 1).all():
        raise InputError("only one category is left possible, so its probability is 1")
    return replace(counts, impossible=frozen(mask))
