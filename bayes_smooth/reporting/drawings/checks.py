"""Checks of fit, of frequentist behaviour, and of the sampler."""

from collections.abc import Mapping

import numpy as np
from matplotlib.figure import Figure

from bayes_smooth.analysis.check import Check
from bayes_smooth.analysis.check.frequentist import Coverage, Risk
from bayes_smooth.analysis.operating import OperatingCharacteristics
from bayes_smooth.analysis.verify import Verification
from bayes_smooth.analysis.verify.calibration import Calibration
from bayes_smooth.reporting.style import (
    GREY,
    INK,
    Styles,
    legend_above,
    log_axis,
    name_rows,
    new_figure,
    short,
    signed_log_axis,
)
from bayes_smooth.support.words import level_percent


def predictive(result: Check, colour: str) -> Figure:
    table = result.table
    figure, ax = new_figure(1.2 + 0.28 * len(table))
    y = np.arange(len(table))
    entries = {
        "95% of simulations": ax.errorbar(
            table["lower"],
            y,
            xerr=[0 * y, table["upper"] - table["lower"]],
            ls="",
            color=colour,
            capsize=5,
            lw=4,
            alpha=0.7,
        ),
        "observed": ax.plot(table["observed"], y, "x", color=INK, zorder=5)[0],
    }
    signed_log_axis(ax, "x", 1, linscale=0.4)
    ax.set_xlim(left=-0.3)
    name_rows(ax, table["predictive"] + ": " + table["statistic"])
    ax.set_xlabel("value of the statistic")
    legend_above(ax, entries)
    return figure


def risk(result: Risk, name: str, colour: str) -> Figure:
    table = result.to_frame()
    figure, ax = new_figure(2.8)
    entries = {
        name: ax.plot(table["n"], table["mse"], color=colour, lw=2)[0],
        "raw x / N": ax.plot(table["n"], table["raw_mse"], ":", color=INK)[0],
        "these data": ax.axvline(result.n, color=GREY, lw=0.8),
    }
    ax.set(xlabel="N", ylabel="mean squared error")
    log_axis(ax, "x")
    log_axis(ax, "y")
    legend_above(ax, entries)
    return figure


def coverage(result: Coverage, styles: Styles) -> Figure:
    figure, axes = new_figure(2.2, len(result.curves.columns), sharey=True)
    for ax, (name, curve) in zip(axes, result.curves.items(), strict=True):
        ax.plot(curve.index, curve, color=styles.get(name, {"color": INK})["color"], lw=0.9)
        ax.axhline(result.prob, color=GREY, lw=0.8)
        ax.set(
            title=name,
            xlabel="true rate",
            xticks=[0, 1],
            ylim=(min(result.curves.mean().min(), 0.88) - 0.03, 1.003),
        )
    axes[0].set_ylabel("coverage")
    return figure


def agreement(results: Mapping[str, Verification], styles: Styles) -> Figure:
    figure, ax = new_figure(1.0 + 0.35 * len(results))
    for y, (name, result) in enumerate(results.items()):
        z = result.table["z"].clip(-10, 10)
        ax.plot(z, y + np.linspace(-0.25, 0.25, len(z)), ls="", ms=3, **styles[name])
        ax.vlines([-result.z_limit, result.z_limit], y - 0.4, y + 0.4, color=INK)
    name_rows(ax, results)
    ax.set_xlabel("sampled minus exact, in Monte Carlo standard errors")
    return figure


def calibration(result: Calibration) -> Figure:
    figure, ax = new_figure(3.0)
    entries = {}
    for name, ranks in result.ranks.items():
        ordered = np.sort(ranks)
        excess = np.arange(1, len(ordered) + 1) / len(ordered) - ordered
        (entries[str(name)],) = ax.step(ordered, excess, where="post")
    ax.axhline(0, color=GREY, lw=0.8)
    ax.set(xlabel="rank of the true value", ylabel="excess over uniform")
    legend_above(ax, entries)
    return figure


def operating(result: OperatingCharacteristics) -> Figure:
    """For two arms, where the claim is just false; for one, at every rate."""
    is_pair = len(result.arms) == 2 and len(result.boundary)
    table = (
        result.boundary
        if is_pair
        else result.table.groupby(result.table.columns[0], as_index=False)["pass_rate"].mean()
    )
    figure, ax = new_figure(3.0)
    ax.plot(table.iloc[:, 0], table["pass_rate"], color=INK)
    nominal = ax.axhline(1 - result.prob, color=GREY, lw=0.8, ls="--")
    legend_above(ax, {f"nominal {level_percent(1 - result.prob)}": nominal})
    ax.set_xlabel(f"true rate of {short(result.arms[0])}")
    ax.set(ylabel="false positive rate" if is_pair else "chance of passing", ylim=(0, None))
    return figure
