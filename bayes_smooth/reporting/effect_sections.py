"""What the report says of effects and contrasts."""

from collections.abc import Iterator

import pandas as pd

from bayes_smooth.analysis.analyse import Analysis
from bayes_smooth.analysis.contrast import Contrast
from bayes_smooth.reporting import effect_figures
from bayes_smooth.reporting.document import Block, Picture, Table, Text
from bayes_smooth.support.words import level_percent, listed, number

_LISTED_CATEGORIES, _LISTED_DECIDED = 30, 10
_UNFOLDED_EFFECTS = 3


def effects(analysis: Analysis) -> Iterator[Block]:
    if (result := analysis.effects) is None:
        return
    n_effects = len(result.quantities)
    which = "Each effect"
    if n_effects > effect_figures.PANELS:
        which = f"The first {effect_figures.PANELS} of {n_effects} effects"
    yield Picture(
        effect_figures.effects,
        f"{which} under each prior. The plug-in value is the same formula applied to the smoothed "
        "estimates. An arrow marks an interval that runs off the axis.",
        fits_phones=True,
    )
    is_brief = "effects" in analysis.asked_for and n_effects <= _UNFOLDED_EFFECTS
    for quantity, rows in result.table.groupby("quantity", sort=False):
        yield Text(result.describe(quantity, analysis.chosen))
        is_simulated = rows["mcse"].any()
        error = " The largest Monte Carlo error in a row is its mcse." if is_simulated else ""
        hidden = ["quantity", "note"] if is_simulated else ["quantity", "note", "mcse"]
        if result.kinds["by_mean"][quantity]:
            hidden += ["median", "lower", "upper"]
        # What the text quotes comes first, so that a phone shows it.
        rows = rows[list(dict.fromkeys(["prior", "median", "lower", "upper", *rows.columns]))]
        yield Table(
            f"“{quantity}” under each prior.{error}",
            rows.drop(columns=hidden),
            fold="" if is_brief else "Under each prior",
        )


def contrast(analysis: Analysis) -> Iterator[Block]:
    if (result := analysis.contrast) is None:
        return
    table, level = result.table, level_percent(result.level)
    if "contrast" not in analysis.asked_for:  # else it stands among the answers
        yield Text(result.summary)
    is_whole = len(table) <= effect_figures.FOREST_ROWS
    which = (
        "Every category" if is_whole else f"The {effect_figures.FOREST_ROWS} clearest differences"
    )
    yield Picture(effect_figures.contrast, f"{which}, with {level} intervals.", fits_phones=True)
    if not is_whole:
        yield Picture(
            effect_figures.calls,
            "The categories that were seen, by their count. Where there are many, the points are "
            "a selection.",
            fits_phones=True,
        )
    shown = result.preview(_LISTED_CATEGORIES)
    which = "Every category"
    if len(shown) < len(table):
        which = f"The {len(shown)} clearest of {len(table):,} categories; contrast lists them all"
    yield Table(
        f"{which}. The probability is that of being higher in {result.sides[0]}, and q is the "
        "false discovery rate at which the call stands.",
        _readable(result, shown),
    )
    decided = table[~table["robust"]]
    if len(shown) < len(table) and len(decided):
        commonest = (decided["first_count"] + decided["second_count"]).nlargest(_LISTED_DECIDED)
        yield Table(
            f"The commonest of the {len(decided):,} categories whose call the pseudocount decides.",
            _readable(result, decided.loc[commonest.index]),
        )


def _readable(result: Contrast, rows: pd.DataFrame) -> pd.DataFrame:
    counts = ["first_count", "second_count"]
    columns = ["category", "mean", "lower", "upper", *counts, "probability", "robust", "q_value"]
    headings = {name: f"count: {side}" for name, side in zip(counts, result.sides, strict=True)}
    return rows[columns].round({"probability": 5}).rename(columns=headings | {"q_value": "q"})


def methods(analysis: Analysis) -> str:
    """Sentences for the methods paragraph."""
    text = ""
    if analysis.effects is not None:
        how = "formula or quadrature"
        if analysis.effects.table["mcse"].any():
            how += ", or by simulation where the table says so"
        text += f"Effects are posterior medians, found by {how}. "
    if (result := analysis.contrast) is not None:
        low, high = map(number, result.alphas)
        text += (
            f"Categories were compared between {listed(result.first, 20)} and "
            f"{listed(result.second, 20)} by their {result.scale_name}, adding {result.prior}; "
            f"a call is robust if it is the same for α from {low} to {high}. "
        )
        if "dispersion" in result.table:
            text += "Samples were weighted for their overdispersion as by Williams (1982). "
        text += "The false discovery rate is Benjamini and Hochberg's. "
    return text
