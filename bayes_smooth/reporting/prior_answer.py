"""The advice on the prior, in words, with what it changes for the reader."""

from collections.abc import Iterator

from bayes_smooth.analysis.analyse import Analysis
from bayes_smooth.analysis.compare.advice import DECISIVE, decisive_lead
from bayes_smooth.analysis.fit import Posterior
from bayes_smooth.analysis.sensitivity.shifts import smallest_move
from bayes_smooth.reporting.selection import is_symmetric
from bayes_smooth.support.words import number, percent


def meaning(fit: Posterior) -> str:
    """What a prior does, as a clause that can follow its name."""
    if fit.solution.pools:
        return "which pulls each group towards what the groups have in common"
    if not fit.solution.has_strength:
        return "which learns a different pseudocount for each count"
    if not is_symmetric(fit):
        return f"which is worth {number(fit.strength)} observations"
    learned = "" if fit.solution.is_fixed else "learns its pseudocount from the data, and "
    return f"which {learned}adds {number(fit.alpha)} to each count"


def headline(analysis: Analysis) -> str:
    advice, _ = analysis.comparison.advice.sentences(analysis.counts)
    if analysis.advice == "recommended":
        return f"{advice.removesuffix('.')}, {meaning(analysis.fits[analysis.chosen])}."
    return advice


def details(analysis: Analysis) -> Iterator[str]:
    advice, chosen = analysis.comparison.advice, analysis.chosen
    _, grounds = advice.sentences(analysis.counts)
    shown = f"{chosen}, {meaning(analysis.fits[chosen])}"
    if advice.status == "any":
        yield f"The estimates here use a fixed default: {shown}."
    elif advice.status == "withheld":
        yield f"{grounds} The estimates here use {shown}."
    if chosen != "laplace":
        yield _against_add_one(analysis)
    if advice.status == "recommended":
        yield grounds
        if moved_by_add_one(analysis) < smallest_move(analysis.counts):
            yield "With counts this large, the choice matters only for the rarest categories."
    if advice.reason != "suppressed" and analysis.check.flagged:
        rival = analysis.check.best_rival
        fault = f"{rival} predicts better" if rival else "it fails a check of fit"
        start = "It is the best of these, but" if advice.status == "recommended" else "Even so,"
        yield f"{start} {fault}; see below."
        if advice.status == "any" and decisive_lead(analysis.counts) > DECISIVE:
            yield "A table of so few rates is too small to choose by, so keep the default."
    if advice.outliers:
        yield advice.exception
    n_sensitive = sum(claim.verdict == "sensitive" for claim in analysis.sensitivity.claims)
    if advice.status == "any" and n_sensitive == 1:
        yield "A claim turns on the prior, so these data do not settle it."
    elif advice.status == "any" and n_sensitive:
        yield f"{n_sensitive} claims turn on the prior, so these data do not settle them."
    for name in advice.barred:
        verb = "conflicts" if name in analysis.conflicts else "does not conflict"
        weight = percent(analysis.fits[name].typical_weight)
        yield f"Your prior “{name}” {verb} with the data, and holds {weight} of the weight."
    if {*advice.barred} - {*analysis.conflicts}:
        yield "Fitting well is no reason to use your own prior; if it was preset, make it primary."


def _share(value: float) -> str:
    return "under 0.01%" if value < 1e-4 else percent(value)


def moved_by_add_one(analysis: Analysis) -> float:
    """The probability that changes category, in the group where it is most."""
    distances = analysis.sensitivity.distances
    is_pair = distances[["prior", "other"]].isin(["laplace", analysis.chosen]).all(axis=1)
    return float(distances["total_variation"][is_pair].sum())


def _against_add_one(analysis: Analysis) -> str:
    moved = _share(moved_by_add_one(analysis))
    weight = _share(analysis.fits["laplace"].typical_weight)
    if analysis.counts.n_groups > 1:
        moved = moved if moved.startswith("under") else f"up to {moved}"
        moved, weight = f"{moved} of a group's", f"{weight} of a typical group's"
    else:
        moved, weight = f"{moved} of the", f"{weight} of the"
    return (
        f"Adding one to each count instead would move {moved} probability, and give the prior "
        f"{weight} weight."
    )
