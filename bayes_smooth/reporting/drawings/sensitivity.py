"""Estimates and claims as the prior grows."""

import math
import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from bayes_smooth.analysis.sensitivity import Sensitivity
from bayes_smooth.analysis.sensitivity.tipping import Claim, by_urgency
from bayes_smooth.reporting import selection
from bayes_smooth.reporting.style import (
    GREY,
    INK,
    is_for_phone,
    legend_above,
    legend_on_top,
    log_axis,
    new_figure,
    prior_styles,
    short_formulas,
    shortened,
)
from bayes_smooth.support.words import level_percent

_PATH_PANELS = 6
_DASHES = ["-", "--", "-.", ":"]
MOST_CLAIMS = len(_DASHES)


def _mark_priors(result: Sensitivity, ax: Any) -> dict[str, Any]:
    on_path = result.path_priors.relative is None
    return {
        name: ax.axvline(fit.alpha, color=prior_styles(result.fits)[name]["color"], lw=1.1)
        for name, fit in result.fits.items()
        if on_path and selection.is_symmetric(fit)
    }


def path_label(result: Sensitivity) -> str:
    return "α" if result.path_priors.relative is None else "strength / d"


def paths(result: Sensitivity, level: float) -> Figure:
    alphas = result.alphas[::3]
    mean, lower, upper = selection.featured_paths(result, alphas, level)
    names = shortened(selection.featured_names(result), 26)
    shown = np.arange(len(names)) if len(names) <= _PATH_PANELS else np.r_[:4, -2:0]
    columns = 2 if len(shown) in (2, 4) or is_for_phone() else 3
    rows = math.ceil(len(shown) / columns)
    figure, axes = new_figure(0.6 + 1.7 * rows, columns, rows, sharex=True, squeeze=False)
    for ax, i in zip(axes.flat, shown, strict=False):
        ax.plot(alphas, mean[:, i], color=INK)
        logarithmic = mean[:, i].max() > 30 * mean[:, i].min()
        floor = mean[:, i].min() / 10 if logarithmic else 0
        ax.fill_between(
            alphas, *np.maximum([lower[:, i], upper[:, i]], floor), color="#dddddd", lw=0
        )
        entries = _mark_priors(result, ax)
        ax.set_title(textwrap.fill(names[i], 15) if is_for_phone() else names[i])
        log_axis(ax, "x", 3 if is_for_phone() else 4)
        if logarithmic:
            log_axis(ax, "y", 4)
        else:
            ax.locator_params(axis="y", nbins=3)
    for ax in axes.flat[len(shown) :]:
        ax.set_visible(False)
    for ax in axes[-1]:
        ax.set_xlabel(path_label(result))
    axes[0, 0].set_ylabel("probability")
    legend_on_top(figure, entries)
    return figure


def claims(every_claim: Sequence[Claim], result: Sensitivity | None = None) -> Figure:
    """In the unit that the text uses: α, or the strength of a base."""
    figure, ax = new_figure(3.0)
    drawn, entries = by_urgency(every_claim)[:MOST_CLAIMS], {}
    texts = short_formulas(claim.text for claim in drawn)
    for claim, text, dashes in zip(drawn, texts, _DASHES, strict=False):
        x, tipping = (
            claim.curve["alpha"] * claim.unit,
            np.multiply(claim.tipping_alphas, claim.unit),
        )
        (entries[text],) = ax.plot(x, claim.curve["probability"], dashes, color=INK)
        ax.plot(tipping, np.full(len(tipping), claim.prob), "o", color=INK, mfc="white")
    threshold = ax.axhline(drawn[0].prob, color=GREY, lw=0.8)
    entries[f"{level_percent(drawn[0].prob)} threshold"] = threshold
    ax.set(xlabel=drawn[0].varied, ylabel="probability of the claim")
    ax.ticklabel_format(axis="y", useOffset=False)
    if result is not None:
        entries |= _mark_priors(result, ax)
    log_axis(ax, "x")
    legend_above(ax, entries, longest=80)
    return figure
