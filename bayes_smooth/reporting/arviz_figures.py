"""Figures that ArviZ draws."""

import math
import warnings
from typing import Any

import numpy as np
import xarray as xr
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from bayes_smooth.analysis.analyse import Analysis
from bayes_smooth.analysis.fit.datatree import chained
from bayes_smooth.reporting import selection
from bayes_smooth.reporting.style import (
    GREY,
    INK,
    WIDTH,
    legend_on_top,
    prior_styles,
    short,
    shortened,
)

_PANELS = 3
_DRAWS = 4000


def _drawn(plot: str, data: Any, height: float, **settings: Any) -> Figure:
    import arviz_plots
    from matplotlib import pyplot

    layout = {"figsize": (WIDTH, height), "layout": "tight"}
    collection = getattr(arviz_plots, plot)(
        data, backend="matplotlib", figure_kwargs=layout, **settings
    )
    figure: Figure = collection.viz["figure"].item()
    pyplot.close(figure)
    for ax in figure.axes:
        ax.locator_params(nbins=4)
    return figure


def _posterior(draws: Any, names: list[str]) -> xr.DataTree:
    return xr.DataTree.from_dict({"posterior": chained({"θ": (("cell",), draws)}, {"cell": names})})


def _retitled(figure: Figure, titles: list[str]) -> Figure:
    for ax, title in zip(figure.axes, shortened(titles, 30), strict=False):
        ax.set_title(title)
    return figure


def densities(analysis: Analysis) -> Figure:
    cells, rng = (
        selection.featured_counts(analysis.sensitivity)[:_PANELS],
        np.random.default_rng(analysis.seed),
    )
    names = [str(i) for i in range(len(cells))]
    trees = {}
    for name, fit in analysis.fits.items():
        solution = fit.solution.of_groups(np.unique(cells.rows), jointly=False)
        marginal = solution.components(_DRAWS).marginal(cells)
        trees[name] = _posterior(marginal.draw(rng, _DRAWS), names)
    hidden = dict.fromkeys(["credible_interval", "point_estimate", "point_estimate_text"], False)
    colours = [style["color"] for style in prior_styles(analysis.fits).values()]
    figure = _drawn(
        "plot_dist", trees, 2.2, kind="ecdf", visuals=hidden | {"remove_axis": False}, color=colours
    )
    lines = [Line2D([], [], color=colour) for colour in colours]
    legend_on_top(figure, dict(zip(analysis.fits, lines, strict=True)))
    return _retitled(figure, selection.featured_names(analysis.sensitivity)[:_PANELS])


def trace(analysis: Analysis) -> Figure:
    first = {
        name: next(iter(result.traces.items())) for name, result in analysis.verifications.items()
    }
    length = min(250, *(draws.shape[1] for _, draws in first.values()))
    draws = np.stack([draws[:, :length].ravel() for _, draws in first.values()], axis=-1)
    columns = 3 if len(first) in (3, 5, 6, 9) else 2
    with warnings.catch_warnings():
        # ArviZ sees only the plotted draws. The verification checks the ESS of the whole run.
        warnings.filterwarnings("ignore", "At least one parameter has an ESS below")
        figure = _drawn(
            "plot_trace",
            _posterior(draws, [str(i) for i in range(len(first))]),
            0.5 + 1.4 * math.ceil(len(first) / columns),
            col_wrap=columns,
            visuals={"trace": {"lw": 0.5, "alpha": 0.7, "color": GREY}, "xlabel": False},
            aes={},
        )
    for ax, (name, (quantity, _)) in zip(figure.axes, first.items(), strict=False):
        ax.set_title(f"{short(name)}\n{short(quantity)}")
        for line in ax.lines:
            line.set_color(prior_styles(analysis.fits)[name]["color"])
    return figure


def calibration(analysis: Analysis) -> Figure:
    ranks = {
        f"{i} {quantity}": (f"{short(name)[:14]}: {quantity}", values)
        for i, (name, result) in enumerate(analysis.verifications.items())
        if result.calibration
        for quantity, values in result.calibration.to_datatree()["prior_sbc"].items()
    }
    tree = xr.DataTree.from_dict(
        {"prior_sbc": xr.Dataset({key: values for key, (_, values) in ranks.items()})}
    )
    # ArviZ's label for its own test level is also α, which would mislead here.
    visuals = {"p_value_text": False, "ecdf_lines": {"color": INK}}
    figure = _drawn(
        "plot_ecdf_pit", tree, 0.4 + 1.9 * math.ceil(len(ranks) / 3), col_wrap=3, visuals=visuals
    )
    return _retitled(figure, [title for title, _ in ranks.values()])
