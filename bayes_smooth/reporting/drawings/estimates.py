"""Estimates of single cells."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from bayes_smooth.analysis.fit import Posterior
from bayes_smooth.analysis.fit.tables import cell_frame
from bayes_smooth.analysis.sensitivity import Sensitivity
from bayes_smooth.analysis.smooth import Smoothing
from bayes_smooth.analysis.verify.audit import Audit
from bayes_smooth.reporting import selection
from bayes_smooth.reporting.style import (
    INK,
    is_for_phone,
    legend_above,
    log_axis,
    name_rows,
    new_figure,
    prior_styles,
    shortened,
)
from bayes_smooth.support.words import level_percent

_SHOWN_CELLS = 20


def forest(tables: Mapping[str, pd.DataFrame], names: list[str], level: float) -> Figure:
    """Some cells under each prior. On a phone, each name stands above its intervals."""
    is_narrow = is_for_phone()
    row_height = 0.12 + 0.075 * len(tables) + 0.2 * is_narrow
    figure, ax = new_figure(1.2 + len(names) * row_height)
    styles = prior_styles(tables)
    offsets = (
        np.linspace(-0.3 + 0.25 * is_narrow, 0.3 + 0.08 * is_narrow, len(tables))
        if len(tables) > 1
        else [0]
    )
    means = np.concatenate([table["mean"] for table in tables.values()])
    logarithmic, y, entries = means.max() > 30 * means.min() > 0, np.arange(len(names)), {}
    floor = means.min() / 30 if logarithmic else 0
    for offset, (name, table) in zip(offsets, tables.items(), strict=True):
        style = styles[name]
        ax.hlines(
            y + offset, *np.maximum([table["lower"], table["upper"]], floor), color=style["color"]
        )
        (entries[name],) = ax.plot(table["mean"], y + offset, ls="", ms=4.5, **style)
    raw = table["raw"].where(table["raw"] > 0) if logarithmic else table["raw"]
    (entries["raw x / N"],) = ax.plot(
        raw, y + 0.16 * is_narrow, "|", color=INK, ms=min(8 + 3 * len(tables), 20)
    )
    for stripe in y[::2]:
        ax.axhspan(stripe - 0.5, stripe + 0.5, color="#f3f3f3", zorder=0, lw=0)
    if logarithmic:
        log_axis(ax, "x")
        ax.set_xlim(left=max(floor, min(table["lower"].min() for table in tables.values()) / 1.5))
    name_rows(ax, names)
    ax.set_xlabel(f"probability, with its {level_percent(level)} interval")
    if is_narrow:
        ax.set_yticks([])
        for place, name in zip(y, shortened(names), strict=True):
            ax.text(0.01, place - 0.44, name, transform=ax.get_yaxis_transform(), va="top")
    legend_above(ax, entries)
    return figure


def under_each_prior(result: Sensitivity, level: float) -> Figure:
    rows, columns = selection.featured_cells(result)
    tables = {
        name: cell_frame(fit.solution, rows, columns, level, raw=True)
        for name, fit in result.fits.items()
    }
    return forest(tables, selection.featured_names(result), level)


def cell_names(table: pd.DataFrame) -> list[str]:
    labels = table[[name for name in ("group", "category") if name in table]]
    return [": ".join(map(str, parts)) for parts in labels.itertuples(index=False)]


def posterior(result: Posterior) -> Figure:
    counts, table = result.counts, result.preview(_SHOWN_CELLS)
    n_cells = counts.n_groups * counts.d
    if counts.d == 2 and n_cells > _SHOWN_CELLS:  # the second category only mirrors the first
        rows = selection.groups_across_the_range(counts, _SHOWN_CELLS)
        table = cell_frame(result.solution, rows, np.zeros_like(rows), 0.95, raw=True)
    figure = forest({result.prior.name: table}, cell_names(table), 0.95)
    if len(table) < n_cells:
        figure.axes[0].set_title(f"{len(table)} of {n_cells:,} cells", loc="left")
    return figure


def dots(table: pd.DataFrame, columns: list[str]) -> Figure:
    """Probabilities that have no intervals, one row a cell."""
    figure, ax = new_figure(1.2 + 0.22 * len(table))
    y, entries = np.arange(len(table)), {}
    for name, style in prior_styles(columns).items():
        (entries[name],) = ax.plot(table[name].astype(float), y, ls="", mfc="none", **style)
    name_rows(ax, cell_names(table) if "category" in table else table.index)
    ax.set_xlabel("probability")
    legend_above(ax, entries)
    return figure


def smoothing(result: Smoothing) -> Figure:
    table = result.preview(_SHOWN_CELLS).rename(columns={"probability": result.smoother})
    return dots(table, [result.smoother])


def audit(result: Audit) -> Figure:
    return dots(result.preview(_SHOWN_CELLS), ["claimed", "exact"])
