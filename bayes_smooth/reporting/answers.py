"""The answers on the report's first screen, for a reader who knows none of the jargon."""

import math
import re
from collections import defaultdict
from dataclasses import dataclass, replace

from bayes_smooth.analysis.analyse import Analysis
from bayes_smooth.analysis.check.rivals import LEARNED_ALPHA
from bayes_smooth.analysis.sensitivity import Sensitivity
from bayes_smooth.analysis.sensitivity.scaling import NOTABLE_SHIFT
from bayes_smooth.analysis.sensitivity.shifts import SMALLEST_MOVE
from bayes_smooth.analysis.sensitivity.tipping import Claim, by_urgency
from bayes_smooth.reporting import prior_answer
from bayes_smooth.support.words import counted, listed, percent

_DESCRIBED_EFFECTS, _DESCRIBED_CLAIMS, _NAMED_CATEGORIES = 2, 3, 3


@dataclass(frozen=True)
class Answer:
    """`tone` is "good", "warn" or "bad"; `section` is where the evidence is."""

    question: str
    headline: str
    detail: str
    tone: str
    section: str


def answers(analysis: Analysis) -> list[Answer]:
    asked = [{"effects": _effects, "contrast": _contrast}[name] for name in analysis.asked_for]
    usual = [_dependence, _fit, _confirmation]
    questions = [_primary, *asked, *usual] if analysis.appendix else [*asked, _which_prior, *usual]
    return [_in_plain_names(answer(analysis)) for answer in questions]


def _in_plain_names(answer: Answer) -> Answer:
    """The prior laplace is add-one; within quotation marks the word is the user's own."""

    def plain(text: str) -> str:
        return re.sub(
            r"(“[^”]*”)|\blaplace\b(?! \(own\))", lambda found: found[1] or "add-one", text
        )

    return replace(answer, headline=plain(answer.headline), detail=plain(answer.detail))


def _primary(analysis: Analysis) -> Answer:
    appendix, fit = analysis.appendix, analysis.fits[analysis.chosen]
    assert appendix is not None
    operating = [each.summary for each in appendix.operating if each.prior == appendix.prior]
    conflicts = analysis.check.table.query("predictive == 'prior'")["flagged"].any()
    conflict = f"The counts conflict with {appendix.prior}." if conflicts else ""
    changes = (appendix.table.groupby("claim")["holds"].nunique() > 1).any()
    return Answer(
        "Which prior is primary?",
        f"The one called {appendix.prior}.",
        " ".join(filter(None, [*appendix.findings, *operating, conflict, fit.prior.remark])),
        "warn" if conflicts or changes else "good",
        "primary",
    )


def _effects(analysis: Analysis) -> Answer:
    result = analysis.effects
    assert result is not None
    sensitive, n_effects = result.sensitive, len(result.quantities)
    headline = "It depends on the prior." if sensitive else "It barely depends on the prior."
    if n_effects > 1:
        how_many = "all" if len(sensitive) == n_effects else len(sensitive) or "none"
        headline = f"The prior moves {how_many} of them."
    if len(result.priors) - len(result.rejected) == 1:
        headline = f"Of these priors, the data allow only {analysis.chosen}."
    leading = list(dict.fromkeys([*sensitive, *result.quantities]))[:_DESCRIBED_EFFECTS]
    return Answer(
        "How large are the effects?" if n_effects > 1 else "How large is the effect?",
        headline,
        " ".join(result.describe(quantity, analysis.chosen) for quantity in leading),
        "warn" if sensitive or result.is_disputed else "good",
        "effects",
    )


def _contrast(analysis: Analysis) -> Answer:
    result = analysis.contrast
    assert result is not None
    found = result.table["discovery"]
    clearest = result.preview(_NAMED_CATEGORIES).query("discovery")["category"]
    headline = "None clearly."
    if found.any():
        led = f"{found.sum():,}, led by " if found.sum() > len(clearest) else ""
        headline = f"{led}{listed(f'“{label}”' for label in clearest)}."
    tone = "good" if result.table["robust"][found].all() else "warn"
    return Answer("Which categories differ?", headline, result.summary, tone, "contrast")


def _which_prior(analysis: Analysis) -> Answer:
    advice = analysis.comparison.advice
    is_in_doubt = advice.status == "withheld" or analysis.check.flagged
    is_in_doubt = is_in_doubt or bool(analysis.conflicts or advice.outliers)
    matters = prior_answer.moved_by_add_one(analysis) >= SMALLEST_MOVE
    tone = "warn" if is_in_doubt or (matters and "laplace" in advice.rejected) else "good"
    if advice.status == "any" and analysis.sensitivity.claims:
        tone = "warn" if analysis.sensitivity.verdict == "sensitive" else tone
    headline, detail = prior_answer.headline(analysis), " ".join(prior_answer.details(analysis))
    return Answer("Which prior should I use?", headline, detail, tone, "priors")


def _dependence(analysis: Analysis) -> Answer:
    result = analysis.sensitivity
    claims = by_urgency(result.claims)
    headline, tone = _dependence_headline(analysis)
    described = [claim.describe(analysis.chosen) for claim in claims[:_DESCRIBED_CLAIMS]]
    sentences = [*described, _other_claims(claims[_DESCRIBED_CLAIMS:])]
    if not _has_one_prior_left(result):
        sentences.append(result.estimates_summary)
    elif all(claim.rejected == result.rejected for claim in claims):
        sentences += [result.estimates_summary, _own_settings(analysis)]
    detail = " ".join(filter(None, sentences))
    return Answer("Do the conclusions depend on the prior?", headline, detail, tone, "sensitivity")


def _has_one_prior_left(result: Sensitivity) -> bool:
    return len(result.fits) - len(result.rejected) == 1


def _own_shift(analysis: Analysis) -> float:
    """With no other prior to compare, the one that is left is compared with itself; else NaN."""
    table = analysis.sensitivity.hyperprior
    return float(table["largest_shift"][table["prior"] == analysis.chosen].max())


def _own_settings(analysis: Analysis) -> str:
    shift = _own_shift(analysis)
    if math.isnan(shift):
        return ""
    how = "would move" if shift > NOTABLE_SHIFT else "would hardly move"
    return (
        "That prior learns how much to smooth; from a starting guess ten times higher or lower, "
        f"the estimates {how}."
    )


def _dependence_headline(analysis: Analysis) -> tuple[str, str]:
    result, claims = analysis.sensitivity, analysis.sensitivity.claims
    effects = analysis.effects if "effects" in analysis.asked_for else None

    def some(n: int, verb: str) -> str:
        subject = f"{n} of the {len(claims)} claims"
        if n == len(claims):
            subject = {1: "the claim", 2: "both claims"}.get(n, f"all {n} claims")
        return f"{subject} {verb}{'s' if n == 1 else ''}"

    if n_sensitive := sum(claim.verdict == "sensitive" for claim in claims):
        return f"Yes: {some(n_sensitive, 'turn')} on the prior.", "warn"
    if effects and effects.sensitive:
        return "Yes, the effects do.", "warn"
    aside = " Some estimates do move." if result.moves_notably else ""
    if n_failing := sum(not claim.holding for claim in claims):
        allowed = " that the data allow" if result.rejected else ""
        return f"No, but {some(n_failing, 'fall')} short under every prior{allowed}.{aside}", "warn"
    if not claims and result.verdict == "sensitive":
        return ("Somewhat." if result.movers["shift"].iloc[0] < 1 else "Yes."), "warn"
    if not claims and _has_one_prior_left(result) and _own_shift(analysis) > NOTABLE_SHIFT:
        return "Somewhat.", "warn"
    if _has_one_prior_left(result) and analysis.check.flagged:
        return "Hard to say: the one prior that the data allow fails a check of fit.", "warn"
    if not claims:
        return "No.", "good"
    headline = f"No: {'the claim holds' if len(claims) == 1 else 'every claim holds'}.{aside}"
    return headline, "warn" if any(claim.dissenting for claim in claims) else "good"


def _other_claims(claims: list[Claim]) -> str:
    outcomes = {
        ("turn", " on the prior"): sum(claim.verdict == "sensitive" for claim in claims),
        ("fall", " short"): sum(not claim.holding for claim in claims),
        ("hold", ""): sum(not claim.failing for claim in claims),
    }
    tally = listed(counted(n, f"{verb}s", verb) + rest for (verb, rest), n in outcomes.items() if n)
    return f"Of the other claims, {tally}." if claims else ""


def _fit(analysis: Analysis) -> Answer:
    check, solution = analysis.check, analysis.fits[analysis.chosen].solution
    rejects_one_alpha = "hierarchical" in analysis.comparison.advice.rejected
    headline, tone = "Yes.", "good"
    rivals = check.rival_summary
    if check.floor:
        headline, tone, rivals = "Not as they stand.", "bad", ""
    elif rival := check.best_rival:
        headline, tone = "No: another kind of smoothing does better.", "bad"
        if rival == LEARNED_ALPHA:
            headline, tone = "Yes, but another α does better.", "warn"
        perplexity = check.rivals["perplexity"]
        gain = percent(perplexity.iloc[0] / perplexity[rival] - 1)
        rivals = f"On average, {rival} gives held-out observations {gain} more probability."
    elif check.flagged:
        headline, tone = "Not entirely.", "warn"
    elif solution.pools and rejects_one_alpha:
        headline, tone = "Only with pooling.", "warn"
    elif not solution.has_strength and rejects_one_alpha:
        headline, tone = "Only with a pseudocount that varies with the count.", "warn"
    advice = analysis.comparison.advice
    hint = "" if "pooled" in advice.rejected or advice.status == "any" else check.pooling_hint
    detail = " ".join(filter(None, [check.fit_summary, hint, rivals]))
    return Answer("Does additive smoothing fit these data?", headline, detail, tone, "checks")


def _gaps(analysis: Analysis) -> list[str]:
    """What went unconfirmed, with the priors concerned unless it is all of them."""
    priors_of: dict[str, list[str]] = defaultdict(list)
    for name, result in analysis.verifications.items():
        for gap in result.unconfirmed:
            priors_of[gap].append(name)
    return [
        gap if len(names) == len(analysis.verifications) else f"under {listed(names)}, {gap}"
        for gap, names in priors_of.items()
    ]


def _confirmation(analysis: Analysis) -> Answer:
    results, verdict = analysis.verifications, analysis.verdict
    if verdict == "unverified":
        headline, tone = "No: this report is unverified.", "warn"
        detail = "Sampling was skipped, so the figures come from one route alone."
    elif verdict == "agrees":
        headline, tone = "Yes.", "good"
        comparisons = sum(len(result.table) for result in results.values())
        detail = (
            f"Under each of the {len(results)} priors, an independent simulation agrees with them "
            f"({comparisons:,} comparisons)."
        )
        gaps = _gaps(analysis)
        if "contrast" in analysis.asked_for:
            gaps.append("the contrast")
        if gaps:
            headline = "Yes, as far as it sampled."
            detail += f" Not confirmed: {'; '.join(gaps)}."
        if rough := [name for name, fit in analysis.fits.items() if not fit.solution.is_exact]:
            detail += f" The {listed(rough)} figures are approximate; the others are exact."
    else:
        headline, tone = (
            ("No: PyMC disagrees.", "bad") if verdict == "disagrees" else ("Inconclusive.", "warn")
        )
        detail = " ".join(
            result.summary for result in results.values() if result.verdict == verdict
        )
    return Answer("Did PyMC confirm the numbers?", headline, detail, tone, "verification")
