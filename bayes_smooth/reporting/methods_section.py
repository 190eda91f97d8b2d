"""The report's methods paragraph, and how to make the report again."""

from collections.abc import Iterator

from bayes_smooth.analysis.analyse import Analysis
from bayes_smooth.exact.solution import CLOSED_FORM
from bayes_smooth.reporting import effect_sections
from bayes_smooth.reporting.document import Block, Code, Text
from bayes_smooth.rivals.pooled import NAME as POOLED_RIVAL
from bayes_smooth.support.words import counted, level_percent, listed

_WHY_SHOWN = {
    "primary": "the primary prior that the analyst fixed",
    "recommended": "which was chosen from the data",
    "any": "a fixed default, as the data could not choose",
    "withheld": "though no prior could be recommended",
}


def _described(analysis: Analysis, name: str) -> str:
    fit = analysis.fits.get(name)
    description = analysis.comparison.priors[name].describe(analysis.counts)
    if fit and fit.method != CLOSED_FORM:
        description += f", by {fit.method}"
    return name if description == name else f"{name} ({description})"


def methods(analysis: Analysis) -> Iterator[Block]:
    counts, versions = analysis.counts, analysis.versions
    compared = analysis.comparison.priors
    groups = "" if counts.groups is None else f" in each of {counted(counts.n_groups, 'group')}"
    text = (
        f"The counts (N = {counts.total:,}) were modelled as multinomial over {counts.d:,} "
        f"categories{groups}, with a Dirichlet prior. "
        "The priors compared were "
        f"{listed((_described(analysis, name) for name in compared), 20)}. "
        f"Estimates are posterior means under {analysis.chosen}, {_WHY_SHOWN[analysis.advice]}, "
        f"with equal-tailed {level_percent(analysis.level)} intervals. "
        "Priors were compared by marginal likelihood and by leaving out one observation at a time. "
        "Fit was assessed by prior and posterior predictive checks"
    )
    if counts.impossible is None:
        text += (
            ", and by five-fold cross-validation against Good-Turing, Witten-Bell, absolute "
            "discounting, and the Dirichlet and Pitman-Yor processes"
        )
    pooled = POOLED_RIVAL in analysis.check.rivals.index
    text += ", the last also with a base shared by the groups. " if pooled else ". "
    if counts.impossible is not None:
        n_impossible = counted(int(counts.impossible.sum()), "cell was", "cells were")
        text += f"{n_impossible} declared impossible, and given no pseudocount. "
    text += effect_sections.methods(analysis)
    if analysis.verifications:
        draws = min(result.diagnostics.draws for result in analysis.verifications.values())
        text += (
            f"Each posterior was also sampled with NUTS (PyMC {versions['pymc']}, nutpie "
            f"{versions['nutpie']}; four chains of at least "
            f"{draws:,} draws, diagnosed with ArviZ {versions['arviz']}) and tested against the "
            f"computed values; the verdict was “{analysis.verdict}”. "
        )
    yield Text(f"{text}The analysis used bayes-smooth {versions['bayes-smooth']}.")
    source = f"The counts are from {analysis.source}. " if analysis.source else ""
    yield Text(
        f"{source}bayes-smooth is a Python package, installed by running “pip install .” in a copy "
        f"of its repository. To reproduce this report (seed {analysis.seed}), in the folder of "
        "its files:"
    )
    yield Code(analysis.command)
    yield Text(f"Versions: {', '.join(f'{name} {number}' for name, number in versions.items())}.")
