"""The report's account of what PyMC confirmed."""

from collections.abc import Iterator

import pandas as pd

from bayes_smooth.analysis.analyse import Analysis
from bayes_smooth.analysis.verify import Verification
from bayes_smooth.reporting import arviz_figures, figures, selection
from bayes_smooth.reporting.document import Block, Picture, Table, Text
from bayes_smooth.support.words import listed, percent

_BEYOND_NOTICE = 1000


def verification(analysis: Analysis) -> Iterator[Block]:
    results = analysis.verifications
    if not results:
        yield Text("Sampling was skipped, so these figures are unverified.")
        return
    shown = results[analysis.chosen]
    yield Text(
        f"{shown.summary} The evidence and the leave-one-out scores are not sampled; the reduced "
        "counts that they rest on are checked against the table."
    )
    if analysis.contrast:
        yield Text("The contrast is not sampled.")
    rows = {name: _diagnostics(result) for name, result in results.items()}
    table = pd.DataFrame.from_dict(rows, orient="index").rename_axis("prior")
    yield Table("Each prior's run, with its worst diagnostics.", table, fold="Diagnostics")
    yield Picture(
        figures.agreement,
        "Every comparison of a sampled with an exact value. The bars are the limits; the "
        f"farthest point is {table['largest |z|'].max():.1f} from zero.",
    )
    yield Table(
        f"Sampled and exact values under {analysis.chosen}: the first {min(8, len(shown.table))} "
        f"of {len(shown.table)}.",
        shown.table.head(8),
        fold="Sampled and exact values",
    )
    yield Picture(
        arviz_figures.trace,
        "ArviZ traces of the first draws of four chains under each prior. Chains that mix "
        f"overlap, and the largest R-hat is {table['R-hat'].max():.3f}.",
    )
    names = selection.featured_names(analysis.sensitivity)[:3]
    yield Picture(
        arviz_figures.densities,
        "ArviZ's plot of the posterior distribution functions of "
        f"{listed(f'“{name}”' for name in names)}, under each prior. Where curves coincide, "
        "the prior does not matter.",
    )
    if calibrations := [
        f"{name}: {r.calibration.summary}" for name, r in results.items() if r.calibration
    ]:
        yield Picture(
            arviz_figures.calibration,
            f"ArviZ's rank plots, which stay near zero for a sound model. {' '.join(calibrations)}",
        )


def _diagnostics(result: Verification) -> dict[str, object]:
    noticed = "no amount" if result.posterior.solution.has_strength else "–"
    if result.detectable_error < _BEYOND_NOTICE:
        noticed = percent(result.detectable_error)
    return {
        "verdict": result.verdict,
        "comparisons": len(result.table),
        "largest |z|": result.table["z"].abs().max(),
        "R-hat": result.diagnostics.r_hat,
        "effective draws": round(result.diagnostics.ess_bulk),
        "divergences": result.diagnostics.divergences,
        "would notice α off by": noticed,
    }
