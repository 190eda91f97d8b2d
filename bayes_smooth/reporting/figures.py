"""The report's figures of estimates, priors and checks, each drawn from an `Analysis`."""

import numpy as np
from matplotlib.figure import Figure

from bayes_smooth.analysis.analyse import Analysis
from bayes_smooth.analysis.fit.tables import by_count
from bayes_smooth.reporting import selection
from bayes_smooth.reporting.drawings import checks, priors, sensitivity
from bayes_smooth.reporting.drawings import estimates as cells
from bayes_smooth.reporting.style import (
    GREY,
    INK,
    legend_above,
    log_axis,
    name_rows,
    new_figure,
    prior_styles,
    short,
    side_by_side,
)


def _styles(analysis: Analysis) -> dict[str, dict[str, str]]:
    return prior_styles(dict.fromkeys([*analysis.fits, *analysis.comparison.table.index]))


def estimates(analysis: Analysis) -> Figure:
    return cells.under_each_prior(analysis.sensitivity, analysis.level)


def ranks(analysis: Analysis) -> Figure:
    solutions = {name: fit.solution for name, fit in analysis.fits.items()}
    table = by_count(solutions, analysis.counts.median_row)
    edges = np.append(0, table["categories"].cumsum()) + 1
    figure, ax = new_figure(3.4)
    entries = {}
    for name in analysis.fits:
        entries[name] = ax.stairs(
            table[f"mean: {name}"],
            edges,
            baseline=None,
            color=_styles(analysis)[name]["color"],
            lw=1.6,
        )
    seen = int((table["count"] > 0).sum())
    entries["raw x / N"] = ax.stairs(
        table["raw"][:seen], edges[: seen + 1], baseline=None, color=INK, ls=":"
    )
    if seen < len(table):
        entries["unseen"] = ax.axvspan(edges[-2], edges[-1], color="#eeeeee", zorder=0)
    ax.set(xlabel="rank of the category, by its count", ylabel="probability")
    log_axis(ax, "x")
    log_axis(ax, "y")
    legend_above(ax, entries)
    return figure


def comparison(analysis: Analysis) -> Figure:
    both = analysis.comparison, analysis.group_comparison
    return priors.comparison([each for each in both if each], _styles(analysis))


def alpha(analysis: Analysis) -> Figure:
    figure, (left, right) = side_by_side(3.0, 2)
    styles, entries = _styles(analysis), {}
    for name, fit in analysis.fits.items():
        grid, hyperprior = fit.alpha_posterior, fit.prior.hyperprior(fit.d)
        if grid and hyperprior:
            low, high = np.log(grid.interval(0.9998))
            x = np.linspace(low, high, 150)
            colour = styles[name]["color"]
            (entries[name],) = left.plot(np.exp(x), grid.density(x), color=colour, lw=2)
            before = hyperprior.log_density(x)
            left.plot(np.exp(x), np.exp(before), color=colour, ls="--", lw=1)
    left.set(xlabel="α", ylabel="density of log α", ylim=(0, None))
    log_axis(left, "x", 5)
    legend_above(left, entries)

    priors.draw_tuning(right, analysis.tuning)
    return figure


def paths(analysis: Analysis) -> Figure:
    return sensitivity.paths(analysis.sensitivity, analysis.level)


def claims(analysis: Analysis) -> Figure:
    return sensitivity.claims(analysis.sensitivity.claims, analysis.sensitivity)


def shrinkage(analysis: Analysis) -> Figure:
    pooled = selection.pooling_fit(analysis)
    assert pooled is not None
    table, base = selection.shrinkage(pooled, analysis.level)
    figure, ax = new_figure(1.2 + 0.2 * len(table))
    style, y = _styles(analysis)[pooled.prior.name], np.arange(len(table))
    ax.hlines(y, table["lower"], table["upper"], color=style["color"])
    ax.hlines(y, table["raw"], table["mean"], color=GREY, ls=":", lw=0.8)
    entries = {
        "raw x / N": ax.plot(table["raw"], y, "x", color=INK, ms=5)[0],
        pooled.prior.name: ax.plot(table["mean"], y, ls="", **style)[0],
        "base": ax.axvline(base, color=GREY, lw=0.8),
    }
    name_rows(ax, table["group"])
    ax.set_xlabel(f"probability of {short(table['category'].iloc[0])}")
    legend_above(ax, entries)
    return figure


def predictive(analysis: Analysis) -> Figure:
    return checks.predictive(analysis.check, _styles(analysis)[analysis.chosen]["color"])


def risk(analysis: Analysis) -> Figure:
    assert analysis.check.risk is not None
    colour = _styles(analysis)[analysis.chosen]["color"]
    return checks.risk(analysis.check.risk, analysis.chosen, colour)


def coverage(analysis: Analysis) -> Figure:
    assert analysis.check.coverage is not None
    return checks.coverage(analysis.check.coverage, _styles(analysis))


def agreement(analysis: Analysis) -> Figure:
    return checks.agreement(analysis.verifications, _styles(analysis))
