"""How priors, and values of α, compare."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from bayes_smooth.analysis.appendix import Appendix
from bayes_smooth.analysis.bayes_factor import BayesFactors
from bayes_smooth.analysis.compare import Comparison
from bayes_smooth.analysis.tune import Tuning
from bayes_smooth.reporting.drawings.estimates import cell_names
from bayes_smooth.reporting.style import (
    GREY,
    INK,
    Styles,
    is_for_phone,
    legend_above,
    log_axis,
    name_rows,
    new_figure,
    prior_styles,
    side_by_side,
    signed_log_axis,
)


def comparison(comparisons: Sequence[Comparison], styles: Styles) -> Figure:
    """Filled marks are the priors that the text says cannot be told from the best."""
    names = comparisons[0].table.index
    figure, axes = side_by_side(1.3 + 0.3 * len(names), len(comparisons), sharey=True)
    for ax, result in zip(axes, comparisons, strict=True):
        ax.axvline(0, color=GREY, lw=0.8)
        for y, (name, row) in enumerate(result.table.iterrows()):
            face = {} if name in (result.best, *result.tied) else {"mfc": "white"}
            if np.isfinite(row["elpd_diff"]):
                ax.errorbar(row["elpd_diff"], y, xerr=2 * row["dse"], **styles[name], **face)
        ax.set_xlabel(f"nats behind the best\n(leaving out one {result.unit})")
        gaps = -result.table["elpd_diff"][result.table["elpd_diff"].between(-1e300, -10)]
        if gaps.max() > 30 * gaps.min():
            signed_log_axis(ax, "x", 10)
        else:
            ax.locator_params(axis="x", nbins=4)
    name_rows(axes[0], names)
    marks = {"predicts as well": GREY, "predicts worse": "white"}
    legend_above(
        axes[0 if is_for_phone() else -1],
        {name: ax.plot([], [], "o", color=GREY, mfc=face)[0] for name, face in marks.items()},
    )
    return figure


def draw_tuning(ax: Any, tuning: Tuning) -> None:
    curve = tuning.to_frame()
    ax.plot(curve["alpha"], curve["perplexity"], color=INK)
    band = ax.axvspan(
        *np.clip(tuning.good_range, *curve["alpha"].iloc[[0, -1]]), color="#dddddd", zorder=0
    )
    marks = {
        "add-one": ax.plot(
            1, tuning.add_one_perplexity, ls="", **prior_styles(["laplace"])["laplace"]
        )[0]
    }
    if tuning.verdict == "interior":
        (marks["best α"],) = ax.plot(tuning.optimum.alpha, tuning.perplexity, "*", color=INK, ms=10)
    marks["practically as good"] = band
    ax.set(
        xlabel="α" if tuning.relative is None else "strength / d",
        ylabel=f"perplexity, by {tuning.by}",
    )
    ax.ticklabel_format(axis="y", useOffset=False)
    if curve["perplexity"].max() > 5 * curve["perplexity"].min():
        log_axis(ax, "y", 5)
    elif np.ptp(curve["perplexity"]) < 1e-9 * curve["perplexity"].max():  # only rounding
        ax.set_ylim(0, 2 * curve["perplexity"].max())
    log_axis(ax, "x", 5)
    legend_above(ax, marks)


def tuning(result: Tuning) -> Figure:
    figure, ax = new_figure(3.0)
    draw_tuning(ax, result)
    return figure


def bayes_factors(result: BayesFactors) -> Figure:
    figure, ax = new_figure(3.0)
    ax.plot(result.curve["alpha"] * result.unit, result.curve["log_bayes_factor"], color=INK)
    ax.axhline(0, color=GREY, lw=0.8)
    tipping = np.multiply(result.tipping_alphas, result.unit)
    ax.plot(tipping, 0 * tipping, "o", color=INK, mfc="white")
    ax.set(xlabel=result.varied, ylabel="log Bayes factor against the null")
    if np.ptp(result.curve["log_bayes_factor"]) > 100:
        signed_log_axis(ax, "y", 10)
    log_axis(ax, "x")
    return figure


def appendix(result: Appendix) -> Figure:
    """What the primary prior predicted, beside what was observed."""
    table = result.predictions.reset_index()
    figure, ax = new_figure(1.3 + 0.25 * len(table))
    y = np.arange(len(table))
    entries: dict[str, Any] = {
        "observed": ax.plot(table["observed"], y, "x", color=INK, zorder=3)[0]
    }
    if "prior_lower" in table:
        bounds = table["prior_lower"], table["prior_upper"]
        entries[f"predicted by {result.prior}"] = ax.hlines(y, *bounds, color=GREY, lw=4)
    name_rows(ax, cell_names(table))
    ax.set_xlabel("rate")
    legend_above(ax, entries)
    return figure
