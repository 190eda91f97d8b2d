"""The data behind the page's table of every estimate."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from bayes_smooth.analysis.fit import Posterior
from bayes_smooth.analysis.fit.tables import cell_frame
from bayes_smooth.data.counts import Counts
from bayes_smooth.numerics.arrays import Array, distinct
from bayes_smooth.support.words import printable

MOST_CELLS = 30_000
_MOST_LABEL_BYTES = 800_000  # with the figures, this keeps a page within 3 MB
_FIGURES = ["count", "mean", "lower", "upper"]


@dataclass(frozen=True)
class Listing:
    """`data` goes to the page's script; `omission` says what it leaves out, if anything."""

    data: dict[str, Any]
    omission: str


def listing(fit: Posterior, level: float) -> Listing:
    counts = fit.counts
    rows, columns = _within_label_budget(counts, *_largest_cells(counts))
    table = cell_frame(fit.solution, rows, columns, level, raw=False)
    # Most cells share their figures and labels, so each is written once.
    first, kind = distinct(*(table[name].to_numpy() for name in _FIGURES))
    kinds = [
        [count, *map(_rounded, figures)]
        for count, *figures in table[_FIGURES].iloc[first].itertuples(index=False)
    ]
    data: dict[str, Any] = {"kinds": kinds, "kind": kind.tolist(), "labels": {}, "codes": {}}
    for name in counts.dims:
        codes, labels = pd.factorize(table[name])
        data["labels"][name] = list(map(printable, labels))
        data["codes"][name] = codes.tolist()
    n_cells = counts.n_groups * counts.d
    if len(table) == n_cells:
        return Listing(data, "")
    has_every_count = np.count_nonzero(table["count"]) == counts.matrix.nnz
    rest = (
        "have no count" if has_every_count else f"have counts of {table['count'].min():,} or less"
    )
    omission = (
        f"It lists {len(table):,} of the {n_cells:,} cells. The others {rest}; "
        "bayes-smooth fit gives them all."
    )
    return Listing(data, omission)


def _rounded(probability: float) -> float:
    """To five digits, of the probability or of what it lacks to 1."""
    if probability > 0.999:
        return round(1 - float(f"{1 - probability:.5g}"), 15)
    return float(f"{probability:.5g}")


def _largest_cells(counts: Counts) -> tuple[Array, Array]:
    """Every cell if they fit; if not, the largest, and then the first group's empty ones."""
    if counts.n_groups * counts.d <= MOST_CELLS:
        return counts.all_cells()
    filled = counts.matrix.tocoo()
    largest = np.argsort(-filled.data, kind="stable")[:MOST_CELLS]
    first_columns = np.arange(min(counts.d, len(counts.named) + 1, MOST_CELLS))
    empty = np.setdiff1d(first_columns, counts.matrix[[0]].indices)[: MOST_CELLS - len(largest)]
    rows = np.append(filled.row[largest], np.zeros(len(empty), dtype=int))
    return rows, np.append(filled.col[largest], empty)


def _within_label_budget(counts: Counts, rows: Array, columns: Array) -> tuple[Array, Array]:
    def cost(rows: Array, columns: Array) -> Array:
        """Of each cell's labels that no earlier cell has. JSON spells out what is not ASCII."""
        total = np.zeros(len(rows))
        for labels in counts.cell_labels(rows, columns).values():
            texts = pd.Index(labels).astype(str).str.slice(0, 200)
            sizes = texts.str.len() + 11 * texts.str.count(r"[^ -%(-;?-~]")
            total += np.where(texts.duplicated(), 0, sizes)
        return total

    if cost(rows, columns).sum() <= _MOST_LABEL_BYTES:
        return rows, columns
    order = np.argsort(-counts.matrix[rows, columns], kind="stable")
    kept = order[cost(rows[order], columns[order]).cumsum() <= _MOST_LABEL_BYTES]
    return rows[kept], columns[kept]
