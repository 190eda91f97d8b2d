"""Forest plots of effects and contrasts."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from bayes_smooth.analysis.analyse import Analysis
from bayes_smooth.analysis.contrast.result import NO_CALL, Contrast
from bayes_smooth.analysis.effect import Effects
from bayes_smooth.numerics.arrays import spread
from bayes_smooth.reporting.style import (
    GREY,
    INK,
    legend_above,
    log_axis,
    name_rows,
    new_figure,
    prior_styles,
    short_formulas,
    wrapped,
)
from bayes_smooth.support.words import level_percent, number, printable

PANELS, FOREST_ROWS = 6, 20
_MOST_POINTS = 500  # of each colour
_ROBUST, _DECIDED = "#0072B2", "#D55E00"
_LONGEST = 6  # times the typical interval; a longer one would squash the others


def effects(analysis: Analysis) -> Figure:
    assert analysis.effects is not None
    return of_effects(analysis.effects)


def of_effects(result: Effects) -> Figure:
    priors = result.table["prior"].unique()
    shown, styles = result.quantities[:PANELS], prior_styles(priors)
    height = 0.5 + len(shown) * (0.75 + 0.21 * len(priors))
    figure, axes = new_figure(height, 1, len(shown), squeeze=False)
    entries: dict[str, Any] = {}
    for quantity, label, ax in zip(shown, short_formulas(shown), axes[:, 0], strict=True):
        rows = result.table[result.table["quantity"] == quantity].set_index("prior")
        null, by_mean = result.kinds.loc[quantity, ["no_effect", "by_mean"]]
        if by_mean:
            _means(ax, rows, styles)
        else:
            entries |= _intervals(ax, rows, styles, null, level_percent(result.level))
        name_rows(ax, rows.index)
        ax.set_xlabel(wrapped(printable(label, 120)))
    if entries:
        legend_above(axes[0, 0], entries)
    return figure


def _means(ax: Any, rows: pd.DataFrame, styles: dict[str, Any]) -> None:
    for y, (prior, mean) in enumerate(rows["mean"].items()):
        ax.plot(mean, y, **styles[prior])
        ax.annotate(f"  mean {number(mean)}", (mean, y), va="center", color=GREY)
    low, high = min(rows["mean"].min(), 0), max(rows["mean"].max(), 0)
    ax.set_xlim(1.05 * low, high + (0.3 * (high - low) or 1))


def _intervals(
    ax: Any, rows: pd.DataFrame, styles: dict[str, Any], null: float, level: str
) -> dict[str, Any]:
    """An interval that runs off the axis ends in an arrow."""
    figures = rows[["lower", "median", "upper", "plug_in"]].clip(-1e100, 1e100)
    is_ratio = null == 1 and (figures >= 0).all(axis=None)
    placed = np.log(figures.clip(lower=1e-100)) if is_ratio else figures
    reach = _LONGEST / 2 * (placed["upper"] - placed["lower"]).quantile(0.5, interpolation="lower")
    limits = placed["median"].min() - reach, placed["median"].max() + reach
    low, high = np.exp(limits) if is_ratio else limits
    for y, (prior, row) in enumerate(figures.iterrows()):
        colour = styles[prior]["color"]
        ax.hlines(y, max(row["lower"], low), min(row["upper"], high), color=colour)
        for end, is_cut, arrow in (
            (low, row["lower"] < low, "<"),
            (high, row["upper"] > high, ">"),
        ):
            if is_cut:
                ax.plot(end, y, arrow, color=colour, ms=5)
        ax.plot(row["median"], y, ms=5.5, **styles[prior])
    (plug_in,) = ax.plot(figures["plug_in"], np.arange(len(rows)), "x", color=INK, ms=5.5)
    (sample,) = ax.plot([], [], "o-", color=GREY, ms=5)
    entries = {f"median and {level} interval": sample, "plug-in value": plug_in}
    if not np.isnan(null):
        entries["no effect"] = ax.axvline(null, color=GREY, lw=0.8, ls="--")
    if is_ratio:
        log_axis(ax, "x")
    return entries


def _kinds_of_call(table: pd.DataFrame) -> dict[str, tuple[Any, str]]:
    is_called = table["call"] != NO_CALL
    return {
        "no call": (table["robust"] & ~is_called, GREY),
        "the pseudocount decides": (~table["robust"], _DECIDED),
        "robust call": (table["robust"] & is_called, _ROBUST),
    }


def contrast(analysis: Analysis) -> Figure:
    assert analysis.contrast is not None
    return of_contrast(analysis.contrast)


def of_contrast(result: Contrast) -> Figure:
    table = result.preview(FOREST_ROWS).sort_values("probability", ascending=False)
    table = table.sort_values("mean", ascending=False, kind="stable").reset_index()
    figure, ax = new_figure(1.3 + 0.2 * len(table))
    entries = {}
    for name, (chosen, colour) in _kinds_of_call(table).items():
        if chosen.any():
            rows = table[chosen]
            ax.hlines(rows.index, rows["lower"], rows["upper"], color=colour)
            (entries[name],) = ax.plot(rows["mean"], rows.index, "o", color=colour, ms=4.5)
    ax.axvline(0, color=GREY, lw=0.8, ls="--")
    name_rows(ax, table["category"])
    ax.set_xlabel(
        wrapped(f"{result.scale_name}; above 0 is higher in {printable(result.sides[0], 40)}")
    )
    legend_above(ax, entries)
    return figure


def calls(analysis: Analysis) -> Figure:
    result = analysis.contrast
    assert result is not None
    table = result.table.assign(count=result.table["first_count"] + result.table["second_count"])
    table = table[table["count"] > 0]
    figure, ax = new_figure(3.4)
    entries = {}
    for name, (chosen, colour) in _kinds_of_call(table).items():
        if chosen.any():
            points = table.loc[chosen, ["count", "mean"]].drop_duplicates()
            points = points.iloc[spread(points["count"].to_numpy(), _MOST_POINTS)]
            label = f"{name} ({chosen.sum():,})"
            (entries[label],) = ax.plot(*points.to_numpy().T, ".", color=colour, ms=4)
    ax.axhline(0, color=GREY, lw=0.8, ls="--")
    ax.set(xlabel="count on both sides together", ylabel=result.scale_name)
    log_axis(ax, "x")
    legend_above(ax, entries)
    return figure
