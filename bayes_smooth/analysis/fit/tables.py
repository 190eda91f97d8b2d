"""A solution's estimates as tables."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from bayes_smooth.data.cells import CellCounts, kinds_in_group, leading_columns
from bayes_smooth.data.counts import Counts
from bayes_smooth.exact import formulas
from bayes_smooth.exact.solution import Solution
from bayes_smooth.numerics.arrays import Array
from bayes_smooth.quantities.registry import QUANTITIES
from bayes_smooth.support.errors import require_probability

BOUNDS = ["lower", "upper"]
_PREVIEW_GROUPS = 5
_RANK_DRAWS = 200


def cell_frame(
    solution: Solution, rows: Array, columns: Array, prob: float, *, raw: bool
) -> pd.DataFrame:
    """Estimates for the cells at these positions."""
    prob = require_probability(prob, "prob")
    cells = CellCounts.at(solution.counts, rows, columns)
    kinds, codes = solution.distinct_cells(cells)
    mean, sd = solution.moments(kinds)
    lower, upper = expit(solution.log_odds_interval(kinds, prob))
    table: dict[str, Any] = solution.counts.cell_labels(rows, columns) | {"count": cells.count}
    if raw:
        table["raw"] = cells.raw
    table |= {"mean": mean[codes], "sd": sd[codes], "lower": lower[codes], "upper": upper[codes]}
    return pd.DataFrame(table, copy=False)


def group_frame(solution: Solution, counts: Counts) -> pd.DataFrame:
    """One row for each of these groups."""
    table: dict[str, Any] = {} if counts.groups is None else {"group": counts.groups}
    table |= {
        "total": counts.totals,
        "seen": np.diff(counts.matrix.indptr),
        "prior_weight": solution.prior_weight(counts),
    }
    for quantity in QUANTITIES.values():
        if quantity.heading:
            table[quantity.heading] = quantity.means(solution, counts)
    return pd.DataFrame(table)


def _with_groups(table: pd.DataFrame, counts: Counts, rows: Array) -> pd.DataFrame:
    if counts.groups is not None:
        table.insert(0, "group", counts.groups[rows])
    return table


def component_frame(solution: Solution, rows: Array) -> pd.DataFrame:
    table = solution.component_frame(rows)
    return _with_groups(table, solution.counts, table.pop("row").to_numpy())


def size_frame(solution: Solution, rows: Array) -> pd.DataFrame:
    if solution.before is None:
        table = pd.DataFrame({"moments": [solution.strength_in(row) for row in rows]})
    else:
        before = solution.before.take(rows)
        sizes = np.array([[own.size_by_moments, own.size_by_elir] for own in before.kinds])
        table = pd.DataFrame(sizes[before.kind], columns=["moments", "elir"])
    return _with_groups(table.dropna(axis=1, how="all"), solution.counts, rows)


def previewed_cells(counts: Counts, most: int) -> tuple[Array, Array]:
    """Every cell if they fit; if not, the first groups' largest cells and an empty one each."""
    if counts.n_groups * counts.d <= most:
        return counts.all_cells()
    n_groups = min(counts.n_groups, max(_PREVIEW_GROUPS, most // counts.d))
    columns = [leading_columns(counts, row, max(most // n_groups, 2)) for row in range(n_groups)]
    rows = np.repeat(np.arange(n_groups), [len(part) for part in columns])
    return rows, np.concatenate(columns)


def by_count(solutions: Mapping[str, Solution], row: int) -> pd.DataFrame:
    """One group's counts, largest first, each with its number of cells and their mean estimate."""
    counts = next(iter(solutions.values())).counts
    kinds, size = kinds_in_group(counts, row, [each.column_key for each in solutions.values()])
    values, position = np.unique(kinds.count, return_inverse=True)
    categories = np.bincount(position, size)
    table = {"count": values, "categories": categories, "raw": values / max(counts.totals[row], 1)}
    for name, solution in solutions.items():
        means = solution.means(kinds, budget=_RANK_DRAWS * len(kinds))
        table[f"mean: {name}"] = np.bincount(position, size * means) / categories
    return pd.DataFrame(table)[::-1].reset_index(drop=True)


def pseudocount_frame(solution: Solution, row: int) -> pd.DataFrame:
    table = by_count({"": solution}, row)[::-1].reset_index(drop=True)
    x, mean = table["count"].to_numpy(), table["mean: "].to_numpy()
    strength = solution.strength_in(row) if solution.has_strength else 0.0
    added = formulas.pseudocount(x, mean, solution.counts.totals[row], strength)
    categories = table["categories"].astype(np.int64)
    return pd.DataFrame({"count": x, "categories": categories, "pseudocount": added, "mean": mean})
