"""What the report says after its first screen."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from bayes_smooth.analysis.analyse import Analysis
from bayes_smooth.analysis.check.rivals import LEARNED_ALPHA, SCORED_GROUPS
from bayes_smooth.analysis.fit.tables import cell_frame
from bayes_smooth.analysis.sensitivity.tipping import by_urgency
from bayes_smooth.data.cells import leading_columns
from bayes_smooth.exact.optimum import PRACTICAL_NATS
from bayes_smooth.reporting import appendix, effect_sections, figures, selection
from bayes_smooth.reporting.document import Block, Picture, Section, Slider, Table, Text
from bayes_smooth.reporting.drawings.sensitivity import MOST_CLAIMS
from bayes_smooth.reporting.methods_section import methods
from bayes_smooth.reporting.verification_section import verification
from bayes_smooth.support.words import counted, level_percent, listed, number, percent

_LISTED_CELLS, _LISTED_OUTLIERS = 40, 10
_MANY_CATEGORIES = 20


def sections(analysis: Analysis) -> list[Section]:
    parts = {
        "estimates": ("Estimates", _estimates),
        "priors": ("Comparing priors" if analysis.appendix else "Choosing the prior", _priors),
        "groups": ("Groups", _groups),
        "primary": ("The primary prior", appendix.primary),
        "effects": ("Effects", effect_sections.effects),
        "contrast": ("Contrast", effect_sections.contrast),
        "sensitivity": ("Sensitivity to the prior", _sensitivity),
        "checks": ("Does add-α fit?", _checks),
        "verification": ("Verification with PyMC", verification),
        "methods": ("Methods", methods),
    }
    parts = {name: parts[name] for name in ("primary", *analysis.asked_for)} | parts
    built = [
        Section(name, title, list(blocks(analysis))) for name, (title, blocks) in parts.items()
    ]
    return [section for section in built if section.blocks]


def _outliers(analysis: Analysis) -> Iterator[Block]:
    advice, counts = analysis.comparison.advice, analysis.counts
    if analysis.appendix or not advice.outliers:
        return
    assert counts.groups is not None
    yield Text(advice.exception)
    is_listed = counts.groups.map(str).isin(advice.outliers[:_LISTED_OUTLIERS])
    cells = [
        (row, column)
        for row in np.flatnonzero(is_listed).tolist()
        for column in ([0] if counts.d == 2 else leading_columns(counts, row, 3))
    ]
    rows, columns = np.transpose(cells)
    yield Table(
        f"Under jeffreys, with {level_percent(analysis.level)} intervals: the main estimates of "
        f"{counted(int(is_listed.sum()), 'such group')}. Use these in place of the pooled ones.",
        cell_frame(analysis.fits["jeffreys"].solution, rows, columns, analysis.level, raw=True),
    )


def _estimates(analysis: Analysis) -> Iterator[Block]:
    fit, counts = analysis.fits[analysis.chosen], analysis.counts
    size, level = counts.n_groups * counts.d, level_percent(analysis.level)
    yield Text(fit.summary)
    yield from _outliers(analysis)
    if fit.solution.is_fixed and counts.matrix.nnz < size and counts.impossible is None:
        yield Text("Where a count is zero, the prior sets the lower bound; the rate could be less.")
    which = (
        "The estimates"
        if selection.features_every_rate(counts)
        else "The estimates that the prior affects most, and the extremes,"
    )
    rejected = analysis.sensitivity.rejected
    remark = f" The data reject {listed(rejected)}." if rejected else ""
    yield Picture(
        figures.estimates,
        f"{which} under each prior; laplace is add-one.{remark}",
        fits_phones=True,
    )
    of_groups = "" if counts.groups is None else " in each of the first groups"
    extent = (
        ""
        if size <= _LISTED_CELLS
        else f" A selection of the {size:,} cells: the largest{of_groups}; fit lists them all."
    )
    table = fit.preview(_LISTED_CELLS if size <= _LISTED_CELLS else 15, analysis.level)
    if counts.d == 2 and counts.n_groups > 1:  # the second category only mirrors the first
        table = table[table["category"] == counts.categories[0]]
    yield Table(
        f"Estimates under {analysis.chosen}, with {level} intervals.{extent}", table, is_lookup=True
    )
    components = fit.component_frame(range(min(counts.n_groups, _LISTED_CELLS)))
    if (components["prior_weight"] < 1 - 1e-9).any() or "discount" in components:
        yield Table(
            "The weight of each component of the prior, before and after the counts.",
            components.head(_LISTED_CELLS).rename(columns={"weight": "posterior_weight"}),
        )
    if not fit.solution.has_strength:
        yield Table(
            f"What {analysis.chosen} in effect adds to the smallest counts: each estimate is "
            "(count + pseudocount) / N.",
            fit.pseudocounts().head(8),
            fold="Effective pseudocounts",
        )
    yield from _whole_distribution(analysis)


def _whole_distribution(analysis: Analysis) -> Iterator[Block]:
    counts, row = analysis.counts, analysis.counts.median_row
    where = "" if counts.groups is None else f" in “{counts.groups[row]}”, a group of median size"
    wholes = pd.concat(
        {name: each.group_frame([row]) for name, each in analysis.fits.items()}, names=["prior"]
    ).droplevel(1)
    unseen = counts.d - int(wholes["seen"].iloc[0])
    if counts.impossible is not None:
        unseen -= int(counts.impossible[row].sum())
    mass = (
        f", the mass on {counted(unseen, 'unseen category', 'unseen categories')},"
        if unseen
        else ""
    )
    hidden = ["group", "total", "seen"] if unseen else ["group", "total", "seen", "unseen_mass"]
    if counts.d > _MANY_CATEGORIES:
        masses = [
            percent(wholes["unseen_mass"][name]) + f" under {name}"
            for name in dict.fromkeys(["laplace", analysis.chosen])
        ]
        tail = f" The {unseen:,} unseen ones together get {listed(masses)}." if unseen else ""
        yield Picture(
            figures.ranks,
            f"All {counts.d:,} categories{where}, from the commonest to the rarest.{tail}",
            fits_phones=True,
        )
    yield Table(
        f"The whole distribution{where}: the prior's share of the weight{mass} and the expected "
        "entropy in nats.",
        wholes.drop(columns=hidden, errors="ignore"),
        fold="Prior weight, unseen mass and entropy",
    )


def _priors(analysis: Analysis) -> Iterator[Block]:
    comparison, table = analysis.comparison, analysis.comparison.table
    columns = [
        "alpha",
        "log_evidence",
        "log_bayes_factor",
        "elpd_loo",
        "elpd_diff",
        "dse",
        "weight",
        "perplexity",
    ]
    yield Text(comparison.ranking if analysis.appendix else comparison.summary)
    yield Table(
        "Each prior's evidence, and its score when one observation at a time is left out. Scores "
        "are in nats, and higher is better. Bayes factors are against the best evidence among "
        "the priors that have one. Stacking weights give the best blend, which can pass "
        "over the best single prior.",
        table[columns],
        fold="Scores of each prior",
    )
    unless = ", unless it recurs in most groups" if analysis.group_comparison else ""
    yield Picture(
        figures.comparison,
        f"How far each prior is behind {table['elpd_diff'].idxmax()}, with two standard errors. A "
        f"gap within those, or under {PRACTICAL_NATS:g} nats, is no clear loss{unless}.",
        fits_phones=True,
    )
    yield Text(analysis.tuning.finding)
    learned = analysis.fits["hierarchical"]
    lower, upper = np.array(learned.strength_interval(analysis.level)) / learned.d
    deciding = (
        " The data barely move it: the hyperprior is deciding."
        if learned.hyperprior_decides
        else ""
    )
    yield Picture(
        figures.alpha,
        "First, the posterior of α (solid) and its hyperprior (dashed); α is "
        f"{number(learned.alpha)}, with a {level_percent(analysis.level)} interval "
        f"from {number(lower)} to {number(upper)}.{deciding} Then the score of each α, "
        "shaded where it is practically as good as the best.",
        fits_phones=True,
    )


def _groups(analysis: Analysis) -> Iterator[Block]:
    if pooled := selection.pooling_fit(analysis):
        table, base = selection.shrinkage(pooled, analysis.level)
        yield Text(pooled.summary)
        is_whole = len(table) == analysis.counts.n_groups
        sample = "" if is_whole else f" The {len(table)} groups shown span the range of rates."
        least, most = percent(table["prior_weight"].min()), percent(table["prior_weight"].max())
        yield Picture(
            figures.shrinkage,
            f"Pooling pulls “{table['category'].iloc[0]}” in each group "
            f"{least if least == most else f'from {least} to {most}'} of the way "
            f"from its raw rate to the base of {number(base)}, which is also the prediction "
            f"for a new group.{sample}",
            fits_phones=True,
        )
    if by_group := analysis.group_comparison:
        yield Text(by_group.ranking)
        yield Table(
            "Predicting a whole group from the others: with no pooling, partial pooling and "
            "complete pooling.",
            by_group.table[["elpd_loo", "elpd_diff", "dse", "weight", "perplexity"]],
            fold="Scores for a whole group",
        )


def _claims(analysis: Analysis) -> Iterator[Block]:
    result = analysis.sensitivity
    if result.claims:
        claims = by_urgency(result.claims)
        yield from (Text(claim.summary) for claim in claims)
        drawn = claims[:MOST_CLAIMS]
        extents = "; ".join(f"“{claim.text}” {claim.extent}" for claim in drawn)
        which = (
            "each claim"
            if len(drawn) == len(claims)
            else f"{len(drawn)} of the {len(claims)} claims"
        )
        yield Picture(
            figures.claims,
            f"The probability of {which} as the prior grows, with circles where it tips: "
            f"{extents}.",
            fits_phones=True,
        )
        yield Table(
            "Each claim under each prior, and over all Dirichlet priors of strength "
            f"{result.worst_strength:g}.",
            result.claim_frame(),
            fold="Each claim under each prior" if len(claims) > MOST_CLAIMS else "",
        )


def _sensitivity(analysis: Analysis) -> Iterator[Block]:
    result = analysis.sensitivity
    yield from _claims(analysis)
    yield Text(result.estimates_summary)
    yield Slider()
    middle = analysis.counts.totals[analysis.counts.median_row] / analysis.counts.d
    yield Picture(
        figures.paths,
        f"Estimates and {level_percent(analysis.level)} intervals as the prior grows. It outweighs "
        f"the data once the average pseudocount passes {number(middle)}.",
        fits_phones=True,
    )
    bounds = result.worst_case(everything=False)[["least", "greatest"]]
    yield Table(
        "The estimates that move most. Alike counts the cells that behave the same, shift is in "
        "posterior standard deviations, and "
        "least and greatest bound the mean over all Dirichlet priors of strength "
        f"{result.worst_strength:g}.",
        result.to_frame().join(bounds).head(8),
        fold="Estimates that move most",
    )
    yield Table(
        "Distances between posteriors: the probability mass that moves, and "
        "Hellinger's distance, which reaches 1 when the joint posteriors no longer overlap.",
        result.distances.nlargest(10, "total_variation"),
        fold="Distances between posteriors",
    )
    yield Table(
        "Power-scaling: the response to a slightly stronger prior or likelihood. For a fixed "
        "prior it is the largest move of a mean, in posterior standard deviations for each "
        "doubling of the power. For a learned one it is ArviZ's psense index of log α, which is "
        "notable above 0.05.",
        result.power_scaling.drop(columns="measure"),
        fold="Power-scaling",
    )
    yield Table(
        "Moving each hyperprior tenfold; the shift is in posterior standard deviations.",
        result.hyperprior,
        fold="Moving the hyperprior",
    )


def _checks(analysis: Analysis) -> Iterator[Block]:
    check = analysis.check
    yield Text(check.fit_summary)
    misses = check.table.query("flagged")["statistic"].unique()
    verdict = (
        f"Clearly off: {listed(misses)}."
        if len(misses)
        else "None is far enough out to raise a flag."
    )
    yield Picture(
        figures.predictive,
        f"The observed counts against counts simulated under {analysis.chosen}. {verdict}",
    )
    yield Table(
        "Predictive checks. The prior rows test for conflict between prior and data; p is "
        "adjusted for the number of statistics.",
        check.table,
        fold="Predictive checks",
    )
    if check.dispersion is not None:
        yield Text(
            f"Groups vary {number(check.dispersion)} times as much as they would if they shared "
            "one distribution."
        )
    yield Text(check.rival_summary)
    many = analysis.counts.n_groups > SCORED_GROUPS
    scored = f" of {SCORED_GROUPS} groups, from the smallest to the largest" if many else ""
    yield Table(
        f"Rival smoothers on the same five folds{scored}, with their gain "
        f"over {analysis.chosen} in nats.",
        check.rivals,
        fold="Rival smoothers",
    )
    if rival := check.best_rival:
        how = (
            "It is the prior hierarchical."
            if rival == LEARNED_ALPHA
            else f"For every cell, run fit with --smoother {rival}, or call smooth in Python."
        )
        yield Table(
            f"Some estimates under the prior, {analysis.chosen}, and the rival, {rival}. {how}",
            check.rival_estimates,
        )
    if check.risk:
        yield Picture(figures.risk, check.risk.summary)
    if check.coverage:
        yield Picture(figures.coverage, check.coverage.summary)
        yield Table(
            f"Intervals for “{analysis.counts.named[0]}”, and their exact coverage over "
            "all true rates.",
            check.coverage.to_frame(),
            fold="Coverage of intervals",
        )
