"""The section on a primary prior, and its figure."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from bayes_smooth.analysis.analyse import Analysis
from bayes_smooth.analysis.operating import OperatingCharacteristics
from bayes_smooth.reporting.document import Block, Picture, Table, Text
from bayes_smooth.reporting.style import GREY, legend_above, new_figure, prior_styles, short
from bayes_smooth.support.words import level_percent, listed, number

_LISTED_GROUPS = 10
_RATES = np.linspace(0, 1, 201)


def primary(analysis: Analysis) -> Iterator[Block]:
    if (appendix := analysis.appendix) is None:
        return
    fit = analysis.fits[analysis.chosen]
    rows = range(min(analysis.counts.n_groups, _LISTED_GROUPS))
    reason = appendix.reason or "No reason for it was given."
    yield Text(f"The primary prior is {appendix.prior}: {fit.prior.describe(fit.counts)}. {reason}")
    yield Table(
        "Its effective sample size: the observations that it is worth, by its moments and, where "
        "that is defined, by the expected local information ratio (ELIR).",
        fit.size_frame(rows),
    )
    yield Table(
        f"The rates it predicts, with {level_percent(analysis.level)} intervals, and those "
        "observed.",
        appendix.predictions,
    )
    conflicts = analysis.check.table.query("predictive == 'prior' and flagged")["statistic"]
    if len(conflicts):
        yield Text(f"The counts conflict with it, as their {listed(conflicts)} shows.")
    elif fit.solution.has_strength:
        yield Text("Counts simulated from it show no conflict with the observed ones.")
    if len(appendix.table):
        yield Table(
            "Each claim's probability before and after the counts: under the primary prior, under "
            f"the others, and with its settings varied. It holds from "
            f"{level_percent(appendix.prob)}.",
            appendix.table,
        )
    if len(appendix.effects):
        yield Table("The effects under the same priors.", appendix.effects)
    yield from _operating(analysis)


def _operating(analysis: Analysis) -> Iterator[Block]:
    assert analysis.appendix is not None
    results = analysis.appendix.operating
    if reason := analysis.appendix.no_operating:
        yield Text(f"There are no operating characteristics: {reason}.")
    if not results:
        return
    yield Text(" ".join(result.summary for result in results))
    caption = f"How often “{results[0].claim}” would pass, summed over every possible outcome."
    if len(results[0].arms) == 2:
        caption += (
            " Left: where it is just false, so that a pass is a false positive. Right: with the "
            f"true rate of {results[0].arms[0]} at its estimate."
        )
    yield Picture(operating, f"{caption} The claim is true where the plot is shaded.")


def operating(analysis: Analysis) -> Figure:
    assert analysis.appendix is not None
    first = analysis.appendix.operating[0]
    results = [each for each in analysis.appendix.operating if each.claim == first.claim]
    styles, n_arms = prior_styles(analysis.fits), len(first.arms)
    figure, axes = new_figure(3.0, n_arms, squeeze=False)
    left, right = axes[0, 0], axes[0, -1]
    fixed, entries = _estimated_rates(analysis, first), {}
    for result in results:
        colour = styles[result.prior]["color"]
        (entries[result.prior],) = right.plot(_RATES, result.at(*fixed, _RATES), color=colour)
        if n_arms == 2:
            left.plot(result.boundary.iloc[:, 0], result.boundary["pass_rate"], color=colour)
    if n_arms == 2:
        left.axhline(1 - first.prob, color=GREY, lw=0.8, ls="--")
        left.set(xlabel=f"true rate of {short(first.arms[0])}", ylabel="false positive rate")
        left.set_ylim(bottom=0)
    _shade_truth(right, first, fixed)
    given = "".join(f", with {short(first.arms[0])} at {number(rate, 2)}" for rate in fixed)
    right.set(xlabel=f"true rate of {short(first.arms[-1])}{given}", ylabel="chance of passing")
    legend_above(right, entries)
    return figure


def _estimated_rates(analysis: Analysis, result: OperatingCharacteristics) -> list[float]:
    """Of every arm but the last, on the grid of the boundary."""
    if len(result.arms) == 1 or not len(result.boundary):
        return [0.5] * (len(result.arms) - 1)
    means = analysis.fits[analysis.chosen].mean.to_numpy()[:, 0]
    assert analysis.counts.groups is not None
    estimate = means[analysis.counts.groups.astype(str) == result.arms[0]].item()
    rates = result.boundary.iloc[:, 0]
    return [float(rates.iloc[int((rates - estimate).abs().argmin())])]


def _shade_truth(ax: Any, result: OperatingCharacteristics, fixed: list[float]) -> None:
    boundary = result.boundary
    if fixed:
        boundary = boundary[boundary.iloc[:, 0] == fixed[0]]
    if len(boundary):
        by_last_rate = result.table.groupby(result.table.columns[len(fixed)])["is_true"].mean()
        is_true_above = by_last_rate.iloc[-1] > by_last_rate.iloc[0]
        ax.axvspan(boundary.iloc[0, len(fixed)], float(is_true_above), color="#f0f0f0", zorder=0)
