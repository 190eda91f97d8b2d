"""The scores of rival smoothers against add-α, on held-out observations."""

import numpy as np
import pandas as pd

from bayes_smooth import priors
from bayes_smooth.analysis.fit.tables import previewed_cells
from bayes_smooth.analysis.smooth import smooth
from bayes_smooth.data.cells import CellCounts
from bayes_smooth.data.counts import Counts
from bayes_smooth.data.folds import observation_folds
from bayes_smooth.exact.solution import Solution
from bayes_smooth.families import solve
from bayes_smooth.numerics.arrays import Array, spread
from bayes_smooth.numerics.sums import standard_error
from bayes_smooth.numerics.threads import one_thread
from bayes_smooth.rivals import RIVALS
from bayes_smooth.rivals.pooled import NAME as POOLED_RIVAL
from bayes_smooth.rivals.pooled import PooledPitmanYor
from bayes_smooth.rivals.spectrum import NotApplicableError, Spectrum
from bayes_smooth.support.words import percent

LEARNED_ALPHA = "add-α with α learned"
FOLDS = 5
SCORED_GROUPS = 12
_REFITTED_CELLS = 200_000
_SHOWN_CELLS = 15


@one_thread()
def score_rivals(solution: Solution) -> pd.DataFrame:
    """Cross-validated log scores, with the prior in the first row and every rival against it."""
    counts = solution.counts
    affordable = counts.n_groups * _REFITTED_CELLS // max(counts.matrix.nnz, 1)
    counts = counts.take(np.sort(spread(counts.totals, max(SCORED_GROUPS, affordable))))
    has_rivals = counts.impossible is None  # they would give those cells a share
    is_pooled = has_rivals and counts.n_groups > 1
    parts: list[pd.DataFrame] = []
    reasons: dict[str, str] = {}
    for training, test in observation_folds(counts, FOLDS, solution.seed):
        refitted = {"own": solution.refit(training)}
        if solution.alpha_posterior is None:
            refitted[LEARNED_ALPHA] = solve(training, priors.hierarchical())
        pooled = None
        if is_pooled:
            try:
                pooled = PooledPitmanYor.fit(training)
            except NotApplicableError as error:
                reasons[POOLED_RIVAL] = str(error)
        for row in spread(counts.totals, SCORED_GROUPS):
            held = test.matrix[[row]]
            rows = np.full(held.nnz, row)
            before = CellCounts.at(training, rows, held.indices)
            chances = {name: each.means(before) for name, each in refitted.items()}
            for name in RIVALS if has_rivals else ():
                try:
                    chances[name] = _rival_chances(name, training, row, before)
                except NotApplicableError as error:
                    chances[name], reasons[name] = np.full(held.nnz, np.nan), str(error)
            if is_pooled:
                undefined = np.full(held.nnz, np.nan)
                chances[POOLED_RIVAL] = (
                    pooled.probability(rows, held.indices) if pooled else undefined
                )
            parts.append(pd.DataFrame({"weight": held.data} | chances))
    return _scoreboard(pd.concat(parts), reasons, solution.prior.name)


def _rival_chances(name: str, training: Counts, row: int, cells: CellCounts) -> Array:
    known = training.matrix[[row]]
    estimate = RIVALS[name](Spectrum.of(known.data))
    # With every category seen, the mass kept for new ones goes back to them.
    kept = 1 - estimate.new if known.nnz == training.d else 1
    return np.asarray(estimate.probability(cells.count, training.d) / kept)


def estimates_beside(solution: Solution, rival: str) -> pd.DataFrame:
    """The largest counts and an empty cell of the first groups, under the prior and a rival."""
    counts = solution.counts
    rows, columns = previewed_cells(counts, _SHOWN_CELLS)
    cells = CellCounts.at(counts, rows, columns)
    if rival == LEARNED_ALPHA:
        estimates = solve(counts, priors.hierarchical()).means(cells)
    else:
        estimates = smooth(counts, rival).fitted.probability(rows, columns)
    figures = {"count": cells.count, "raw": cells.raw, "prior": solution.means(cells)}
    return pd.DataFrame(counts.cell_labels(rows, columns) | figures | {"rival": estimates})


def _scoreboard(chances: pd.DataFrame, reasons: dict[str, str], own_name: str) -> pd.DataFrame:
    weight, own = chances.pop("weight").to_numpy(dtype=float), np.log(chances["own"].to_numpy())
    n, rows = max(weight.sum(), 1), {}
    for name, chance in chances.items():
        applied = weight @ chance.notna().to_numpy() / n
        if name in reasons and applied < 0.5:
            rows[name] = {
                "wins": False,
                "note": f"does not apply to most training sets: {reasons[name]}",
            }
            continue
        gains = np.nan_to_num(np.log(chance.to_numpy()) - own)
        gain, score = weight @ gains, weight @ (own + gains)
        se = standard_error(gains, weight)
        partly = (
            f"applies to {percent(applied)} of the held-out observations; the prior "
            "stands in elsewhere"
        )
        rows[own_name if name == "own" else name] = {
            "log_score": score,
            "perplexity": np.exp(-score / n),
            "gain": gain,
            "se": se,
            "wins": bool(gain > 3 * se + 2),
            "note": partly if applied < 1 and name in reasons else "",
        }
    columns = ["log_score", "perplexity", "gain", "se", "wins", "note"]
    return (
        pd.DataFrame.from_dict(rows, orient="index")[columns]
        .loc[list(rows)]
        .rename_axis("smoother")
    )
