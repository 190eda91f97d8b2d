"""Check someone's smoothed probabilities, and name the mistake if they are wrong."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from bayes_smooth.analysis.result import Result
from bayes_smooth.data.cells import CellCounts
from bayes_smooth.data.counts import Counts, positions
from bayes_smooth.exact import formulas
from bayes_smooth.exact.solution import Solution
from bayes_smooth.numerics.arrays import Array
from bayes_smooth.support.errors import InputError
from bayes_smooth.support.words import counted, number

type ClaimedLike = ArrayLike | Mapping[Any, Any] | pd.Series | pd.DataFrame
"""Probabilities as numbers or as printed, in the order of the counts or by label."""

_MONTE_CARLO_SLACK = 0.1  # posterior standard deviations
_RELATIVE_SLACK = 5e-7  # single precision


@dataclass(frozen=True, eq=False, repr=False)
class Audit(Result):
    """`cause` is None if the values match, and else "mode", "denominator", "proportions", "raw",
    "d", "alpha", "scale" or "unknown".
    """

    table: pd.DataFrame
    cause: str | None
    explanation: str
    verdict: str

    def to_frame(self) -> pd.DataFrame:
        return self.table.copy()

    def preview(self, rows: int) -> pd.DataFrame:
        return self.table.sort_values("matches", kind="stable").head(rows)

    @property
    def summary(self) -> str:
        claimed = counted(len(self.table), "claimed probability", "claimed probabilities")
        if self.cause is None:
            return f"All {claimed} match, to the digits given.{self.explanation}"
        wrong = int((~self.table["matches"]).sum())
        return f"{wrong:,} of the {claimed} are off by more than their rounding. {self.explanation}"

    def _facts(self) -> dict[str, Any]:
        return self._named("verdict", "cause")


@dataclass(frozen=True, eq=False)
class _Mistake:
    """A wrong formula, and the values that it gives."""

    cause: str
    explanation: str
    values: Array


def audit(solution: Solution, claimed: ClaimedLike) -> Audit:
    counts = solution.counts
    rows, columns, printed = _claimed_cells(claimed, counts)
    values, slack, own_slack = _with_rounding(printed)
    cells = CellCounts.at(counts, rows, columns)
    exact, sd = solution.moments(cells)
    if np.isfinite(solution.effective_draws):
        slack = slack + _MONTE_CARLO_SLACK * sd

    def fits(candidate: Array, within: Array = slack) -> bool:
        return bool((np.abs(values - candidate) <= within).all())

    table = pd.DataFrame(counts.cell_labels(rows, columns)).assign(
        count=cells.count,
        claimed=values,
        exact=exact,
        rounding=slack,
        matches=np.abs(values - exact) <= slack,
    )
    with np.errstate(all="ignore"):
        wrong_formulas = _wrong_formulas(solution, cells)
        if fits(exact):
            unrounded = _RELATIVE_SLACK * values
            for mistake in wrong_formulas:
                if fits(mistake.values, unrounded) and not fits(exact, unrounded):
                    doubt = f"they are also exactly what {mistake.explanation} gives"
                    return Audit(
                        table, None, f" But {doubt}; more digits would tell.", "inconclusive"
                    )
            remark = " So would the raw estimate, at this rounding." if fits(cells.raw) else ""
            return Audit(table, None, remark, "agrees")
        wrong_settings = _wrong_settings(solution, cells, values - slack, values + slack)
        for mistake in [*wrong_formulas, *wrong_settings, *_wrong_scales(exact)]:
            if fits(mistake.values):
                explanation = f"Likely cause: {mistake.explanation}."
                return Audit(table, mistake.cause, explanation, "disagrees")
    if fits(exact, np.maximum(slack, own_slack)):
        doubt = "They match only if some were rounded more coarsely than the others."
        return Audit(table, "unknown", doubt, "inconclusive")
    return Audit(table, "unknown", "No common mistake explains them.", "disagrees")


def _pseudocounts(solution: Solution, cells: CellCounts) -> tuple[Array, Array]:
    """Each cell's own, and the strength in its group."""
    marginal = solution.typical.marginal(cells)
    return marginal.alpha[0], (marginal.alpha + marginal.others)[0]


def _wrong_formulas(solution: Solution, cells: CellCounts) -> list[_Mistake]:
    """The most specific first."""
    x, n, d = cells.count, cells.total, solution.counts.d
    alpha, strength = _pseudocounts(solution, cells)
    mode = formulas.mode(x, alpha, n, strength, d)
    is_mode = "the posterior mode, (x + α - 1) / (N + αd - d), in place of the mean"
    if (alpha == 1).all():
        is_mode += ", which here is the raw x / N"
    return [
        _Mistake("mode", is_mode, mode),
        _Mistake("mode", is_mode, np.maximum(mode, 0)),
        _Mistake(
            "denominator",
            "α in place of αd in the denominator, (x + α) / (N + α)",
            (x + alpha) / (n + alpha),
        ),
        _Mistake(
            "proportions",
            "smoothing applied to proportions, (x/N + α) / (1 + αd)",
            (x / n + alpha) / (1 + strength),
        ),
        _Mistake("raw", "no smoothing, x / N", x / n),
        _Mistake("denominator", "nothing added to the denominator, (x + α) / N", (x + alpha) / n),
    ]


def _wrong_settings(
    solution: Solution, cells: CellCounts, low: Array, high: Array
) -> Iterator[_Mistake]:
    """The right formula with a d or an α that puts every value between its bounds."""
    x, n, d = cells.count, cells.total, solution.counts.d
    (alpha, strength), is_symmetric = _pseudocounts(solution, cells), solution.column_key is None
    relative = alpha * d / strength
    if is_symmetric:
        for other in _round_solutions(lambda p: (x + alpha - p * n, -p * alpha), low, high):
            if other == round(other):
                explanation = f"the wrong d, {other:,.0f} in place of {d:,}"
                yield _Mistake("d", explanation, formulas.mean(x, alpha, n, alpha * other))
    for other in _round_solutions(lambda p: (x - p * n, relative - p * d), low, high):
        what = f"α = {other:g}" if is_symmetric else f"strength {number(other * d, 4)}"
        values = formulas.mean(x, other * relative, n, other * d)
        yield _Mistake("alpha", f"another α, namely {what}", values)
    if not is_symmetric:
        for other in _round_solutions(lambda p: (x - p * n, 1 - p * d), low, high):
            explanation = f"another α, namely a symmetric α = {other:g}"
            yield _Mistake("alpha", explanation, formulas.mean(x, other, n, other * d))


def _wrong_scales(exact: Array) -> Iterator[_Mistake]:
    yield _Mistake("scale", "they are percentages", 100 * exact)
    for logarithm in (np.log, np.log10, np.log2):
        yield _Mistake("scale", "they are logarithms", logarithm(exact))


def _round_solutions(
    excess: Callable[[Array], tuple[Array, Array]], low: Array, high: Array
) -> Iterator[float]:
    """Values s, roundest first, at which a ratio of linear functions of s is in [low, high].

    `excess(p)` gives the intercept and slope of numerator - p × denominator.
    """
    (above, above_slope), (below, below_slope) = excess(low), excess(high)
    intercept, slope = np.append(above, -below), np.append(above_slope, -below_slope)
    roots = -intercept / slope
    least, most = roots[slope > 0].max(initial=0), roots[slope < 0].min(initial=np.inf)
    if least <= most < np.inf and most > 0:
        yield from (float(f"{(least + most) / 2:.{digits}g}") for digits in range(1, 13))


def _with_rounding(printed: Array) -> tuple[Array, Array, Array]:
    """The values, how far rounding may have moved each, and that going by its own digits alone.

    Writers drop trailing zeros, so the precision is that of the whole column: either a number of
    decimals or a number of significant digits.
    """
    codes, texts = pd.factorize(np.array([str(value) for value in printed], dtype=object))
    numbers = [_decimal(text) for text in texts]
    last = np.array([number.as_tuple().exponent for number in numbers], dtype=float)
    first = np.array([number.adjusted() if number else -np.inf for number in numbers])
    digits = max((first - last).max() + 1, 2)
    values, place = np.array(numbers, dtype=float), np.maximum(last.min(), first - digits + 1)
    common, own = 0.5 * 10 ** np.minimum([place, last], -1) + _RELATIVE_SLACK * np.abs(values)
    return values[codes], common[codes], own[codes]


def _decimal(text: str) -> Decimal:
    try:
        value = Decimal(text.removesuffix("%").strip().replace(",", "."))
    except InvalidOperation:
        value = Decimal("nan")
    if not value.is_finite():
        raise InputError(f"a claimed probability is not a number: {text!r}")
    return value.scaleb(-2) if text.endswith("%") else value


def _claimed_cells(claimed: Any, counts: Counts) -> tuple[Array, Array, Array]:
    """The row, column and value of each claimed probability."""
    if hasattr(claimed, "dims") and set(claimed.dims) == set(counts.dims):
        claimed = claimed.transpose(*counts.dims).to_pandas()
    if isinstance(claimed, Mapping):
        nested = all(isinstance(row, Mapping) for row in claimed.values())
        pairs = (
            {(g, k): p for g, row in claimed.items() for k, p in row.items()} if nested else claimed
        )
        claimed = pd.Series(pairs, dtype=object)
    if isinstance(claimed, pd.DataFrame):
        claimed = claimed.stack()
    if not isinstance(claimed, pd.Series):
        values = np.asarray(claimed, dtype=object)
        shape = (counts.d,) if counts.groups is None else (counts.n_groups, counts.d)
        if values.shape != shape:
            raise InputError(
                f"the claimed probabilities have shape {values.shape}, and the counts {shape}"
            )
        return *counts.all_cells(), values.ravel()
    if claimed.empty or claimed.index.nlevels != len(counts.dims):
        raise InputError(f"the claimed probabilities need labels for {' and '.join(counts.dims)}")

    def find(level: int, known: pd.Index) -> Array:
        return positions(
            known, claimed.index.get_level_values(level), "the counts lack the claimed"
        )

    rows = np.zeros(len(claimed), dtype=int) if counts.groups is None else find(0, counts.groups)
    known = counts.categories if counts.d <= len(counts.named) + len(claimed) else counts.named
    return rows, find(-1, known), claimed.to_numpy()
