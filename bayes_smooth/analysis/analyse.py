"""`analyse`: every verb on one set of counts, with what is needed to reproduce it."""

import inspect
import platform
from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from importlib.metadata import version
from typing import Any, TypedDict

import numpy as np
import pandas as pd

from bayes_smooth.analysis.appendix import Appendix, appendix_of
from bayes_smooth.analysis.check import Check, check_fit, conflicts_with_counts
from bayes_smooth.analysis.compare import Comparison, compare_solutions, solve_all
from bayes_smooth.analysis.contrast import Contrast, GroupsLike, only_two_groups
from bayes_smooth.analysis.contrast import contrast as contrast_sides
from bayes_smooth.analysis.effect import Effects, effects_of_fits, usual_priors_for
from bayes_smooth.analysis.fit import Posterior
from bayes_smooth.analysis.result import Result
from bayes_smooth.analysis.sensitivity import Sensitivity, sensitivity_of_fits
from bayes_smooth.analysis.tune import Tuning, tune
from bayes_smooth.analysis.verify import Verification, begin_verification
from bayes_smooth.analysis.verify.calibration import can_calibrate
from bayes_smooth.analysis.verify.claims import Stated
from bayes_smooth.analysis.verify.effects import stated_effects
from bayes_smooth.analysis.verify.result import worst_verdict
from bayes_smooth.data.containers import CountsLike, as_counts
from bayes_smooth.data.counts import Counts
from bayes_smooth.data.vectors import VectorLike
from bayes_smooth.families import PriorLike, PriorsLike, as_prior, as_priors, with_zeros_of
from bayes_smooth.priors import Prior, hierarchical
from bayes_smooth.quantities.grammar import ClaimsLike, EffectsLike, as_inequalities, as_quantities
from bayes_smooth.quantities.inequality import Inequality
from bayes_smooth.quantities.quantity import Quantity
from bayes_smooth.support.errors import InputError, require_probability
from bayes_smooth.support.files import described_file

MAX_PRIORS = 13
_LISTED_CATEGORIES = 1000
_MOST_CONTRASTED_UNASKED = 100_000
_LIBRARIES = ("bayes-smooth", "pymc", "nutpie", "arviz", "numpy", "scipy", "xarray")


def library_versions() -> dict[str, str]:
    return {name: version(name) for name in _LIBRARIES} | {"python": platform.python_version()}


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Analysis(Result):
    """`chosen` names the prior whose estimates are shown first and whose fit is checked.

    `asked_for` names those of `effects` and `contrast` that the user asked for. Unasked, the
    effects are the quantities of exact claims, and the contrast is that of the only two groups.
    `conflicts` names the user's priors that the counts speak against. `source` is the name and
    checksum of the file of counts, if there was one.
    """

    title: str
    note: str
    counts: Counts
    fits: dict[str, Posterior]
    source: str
    chosen: str
    conflicts: tuple[str, ...]
    comparison: Comparison
    group_comparison: Comparison | None
    tuning: Tuning
    sensitivity: Sensitivity
    appendix: Appendix | None
    effects: Effects | None
    contrast: Contrast | None
    asked_for: tuple[str, ...]
    check: Check
    verifications: dict[str, Verification]
    level: float
    seed: int
    command: str
    versions: dict[str, str]

    @property
    def verdict(self) -> str:
        """The worst verdict of the verifications, or "unverified"."""
        verdicts = [verification.verdict for verification in self.verifications.values()]
        return worst_verdict(verdicts) if verdicts else "unverified"

    @property
    def advice(self) -> str:
        """Why `chosen` is shown: it is "primary" or "recommended", "any" would do, or advice is
        "withheld". The grounds are in `comparison.advice`.
        """
        return "primary" if self.appendix else self.comparison.advice.status

    @property
    def summary(self) -> str:
        asked = [getattr(self, name) for name in self.asked_for]
        parts = *asked, self.appendix or self.comparison, self.sensitivity, self.check
        return " ".join([*(part.summary for part in parts), f"Verification: {self.verdict}."])

    def to_frame(self) -> pd.DataFrame:
        return self.comparison.to_frame()

    def _facts(self) -> dict[str, Any]:
        facts = self._named("title", "verdict", "chosen", "comparison", "group_comparison")
        facts |= self._named("tuning", "sensitivity", "check", "verifications")
        facts |= {name: part for name, part in self._named("appendix", "effects").items() if part}
        if self.contrast:
            facts["contrast"] = self.contrast.to_dict(self.contrast.preview(_LISTED_CATEGORIES))
        return facts | self._named("seed", "command", "versions")


class AnalysisOptions(TypedDict, total=False):
    """The keywords of `analyse`, for functions that pass them on."""

    primary: PriorLike | None
    reason: str | None
    claims: ClaimsLike
    effects: EffectsLike | None
    contrast: tuple[GroupsLike, GroupsLike] | None
    scale: str
    fdr: float
    prob: float
    level: float
    sample: bool
    seed: int
    title: str | None
    note: str | None
    command: str | None
    draws: int | None
    sbc: int | bool
    base: VectorLike | None
    worst_strength: float
    truth: VectorLike | None
    by: str | None
    heldout: CountsLike | None
    folds: int
    unit: str


def analyse(
    counts: CountsLike,
    priors: PriorsLike = (),
    primary: PriorLike | None = None,
    effects: EffectsLike | None = None,
    *,
    reason: str | None = None,
    claims: ClaimsLike = None,
    contrast: tuple[GroupsLike, GroupsLike] | None = None,
    scale: str = "log-ratio",
    fdr: float = 0.05,
    prob: float = 0.95,
    level: float = 0.95,
    sample: bool = True,
    seed: int = 0,
    title: str | None = None,
    note: str | None = None,
    command: str | None = None,
    draws: int | None = None,
    sbc: int | bool = False,
    base: VectorLike | None = None,
    worst_strength: float = 2.0,
    truth: VectorLike | None = None,
    by: str | None = None,
    heldout: CountsLike | None = None,
    folds: int = 5,
    unit: str = "observation",
    executor: Executor | None = None,
    meanwhile: Callable[[Analysis], None] | None = None,
) -> Analysis:
    """Compare, tune, vary, check and verify, under the usual priors and the user's own.

    Parameters
    ----------
    counts
        Anything that `as_counts` takes.
    priors
        Priors to add to the usual ones.
    primary, reason
        A prior that was fixed beforehand, or the name of one of `priors`, and why. The others are
        then its sensitivity analysis, and nothing is recommended.
    claims, prob, base, worst_strength
        As in `sensitivity`.
    effects
        Quantities as in `effect`, to give under each prior.
    contrast, scale, fdr
        The first and the second side, to compare in every category as in `contrast`.
    level
        The probability inside each interval that is shown.
    sample
        Confirm each posterior with PyMC.
    seed
        The same seed gives the same analysis.
    title, note, command
        A report's heading, a paragraph about the data, and how to make the report again.
    draws, sbc
        As in `verify`.
    truth
        As in `check`.
    by, heldout, folds, unit
        As in `tune`.
    executor, meanwhile
        A pool of processes that runs the sampler beside the rest of the work, and a function that
        is given the unverified analysis before the sampler is waited for. The results are the same.
        If the pool breaks, the sampling is done in the calling process.

    Returns
    -------
    Analysis

    Examples
    --------
    >>> analysis = bs.analyse({"a": 9, "b": 2, "c": 4}, ["perks"], sample=False)
    >>> list(analysis.fits), analysis.verdict
    (['laplace', 'jeffreys', 'hierarchical', 'perks'], 'unverified')
    """
    command = command or _python_call(dict(locals()))
    counts, level = as_counts(counts), require_probability(level, "level")
    if not counts.total:
        raise InputError("every count is zero, so there is nothing to report; fit gives the prior")
    own = _own_priors(priors, primary)
    if reason and primary is None:
        raise InputError("a reason is that of a primary prior", options=["primary"])
    counts = _with_zeros(counts, [*own.values(), hierarchical(base=base)], primary is not None)
    inequalities = as_inequalities(claims, counts)
    quantities = as_quantities(effects, counts) if effects else _subjects(inequalities)
    compared = _contrast(counts, contrast, scale=scale, level=level, fdr=fdr)
    named, names_given = _with_usual_priors(counts, own, quantities)
    solutions = solve_all(counts, named, seed)
    fits = {name: Posterior(each) for name, each in solutions.items() if each.prior.fits_each_group}
    comparison = compare_solutions(solutions, "observation")
    advice, chosen = comparison.advice, comparison.advice.prior
    # Beside a primary prior, all others are its sensitivity analysis.
    usual = fits.keys() - names_given if primary is None else set()
    rejected = tuple(name for name in advice.rejected if name in usual)
    summaries = None
    if quantities:
        summaries = effects_of_fits(fits, quantities, level, seed, rejected)
    sensitivity = sensitivity_of_fits(
        fits,
        inequalities,
        prob=prob,
        base=base,
        worst_strength=worst_strength,
        seed=seed,
        rejected=rejected,
    )
    pending = {}
    for name, fit in fits.items() if sample else ():
        stated = [
            Stated(inequality, claim.probabilities[name])
            for inequality, claim in zip(inequalities, sensitivity.claims, strict=True)
        ]
        shown = stated_effects(summaries, quantities, name, fit.solution) if summaries else []
        simulations = sbc if sbc and can_calibrate(fit) else False
        pending[name] = begin_verification(
            fit, stated, shown, draws=draws, sbc=simulations, executor=executor
        )
    appendix = None
    if primary is not None:
        chosen = names_given[0]
        if chosen not in fits:
            raise InputError(f"{chosen} gives no group an estimate, so it cannot be primary")
        appendix = appendix_of(
            fits[chosen], fits, reason or "", inequalities, quantities, prob=prob, level=level
        )
    group_comparison = compare_solutions(solutions, "group") if counts.n_groups > 1 else None
    tuned_unit = unit if by == "kfold" else "observation"  # groups are left out above in any case
    tuning = tune(counts, by, heldout=heldout, folds=folds, unit=tuned_unit, seed=seed)
    check = check_fit(fits[chosen], truth)
    asked = {"effects": effects, "contrast": contrast}
    analysis = Analysis(
        title=title or "Additive smoothing report",
        note=note or "",
        counts=counts,
        fits=fits,
        source=described_file(counts.source) if counts.source else "",
        chosen=chosen,
        conflicts=tuple(name for name in advice.barred if conflicts_with_counts(fits[name])),
        comparison=comparison,
        group_comparison=group_comparison,
        tuning=tuning,
        sensitivity=sensitivity,
        appendix=appendix,
        effects=summaries,
        contrast=compared,
        asked_for=tuple(name for name, given in asked.items() if given),
        check=check,
        verifications={},
        level=level,
        seed=seed,
        command=command,
        versions=library_versions(),
    )
    if meanwhile and pending:
        meanwhile(analysis)
    return replace(analysis, verifications={name: finish() for name, finish in pending.items()})


def _subjects(claims: list[Inequality]) -> dict[str, Quantity]:
    return {claim.subject: claim.quantity for claim in claims if claim.subject and claim.is_exact}


def _contrast(
    counts: Counts, sides: tuple[GroupsLike, GroupsLike] | None, **settings: Any
) -> Contrast | None:
    if sides is not None:
        if not isinstance(sides, list | tuple) or len(sides) != 2:
            raise InputError("contrast takes a pair: the first side and the second")
        return contrast_sides(counts, *sides, **settings)
    is_pair = counts.n_groups == 2 and counts.totals.all() and counts.impossible is None
    if is_pair and 2 < counts.d <= _MOST_CONTRASTED_UNASKED:
        return contrast_sides(counts, *only_two_groups(counts), **settings)
    return None


def _is_empty(priors: object) -> bool:
    return isinstance(priors, list | tuple) and not priors


def _with_zeros(counts: Counts, priors: list[Prior], first_is_primary: bool) -> Counts:
    under_all = with_zeros_of(counts, priors)
    if first_is_primary and under_all.impossible is not None:
        under_primary = with_zeros_of(counts, priors[:1])
        if not np.array_equal(under_primary.possible, under_all.possible):
            raise InputError(
                "a zero in another prior would rule a cell out under the primary one too; "
                "declare it impossible, or make it positive",
                options=["impossible"],
            )
    return under_all


def _own_priors(priors: PriorsLike, primary: PriorLike | None) -> dict[str, Prior]:
    """The primary one first."""
    own = {} if _is_empty(priors) else as_priors(priors)
    if primary is None:
        return own
    is_named = isinstance(primary, str) and primary in own
    first = replace(own[str(primary)], name=str(primary)) if is_named else as_prior(primary)
    if first.is_raw:
        raise InputError("α = 0 is not a proper prior, so it cannot be primary")
    renamed = [replace(each, name=name) for name, each in own.items()]
    return as_priors([first, *(each for each in renamed if each.to_json() != first.to_json())])


def _with_usual_priors(
    counts: Counts, own: dict[str, Prior], quantities: dict[str, Quantity]
) -> tuple[dict[str, Prior], list[str]]:
    """Also the names that the user's own end up with."""
    named, names_given = as_priors(usual_priors_for(counts, quantities)), []
    for name, prior in own.items():
        if prior.is_raw:  # the raw estimate is always shown
            continue
        if name in named and not prior.can_stand_for(named[name]):
            name = f"{name} (own)"
        named[name] = replace(prior, name=name)
        names_given.append(name)
    if len(named) > MAX_PRIORS:
        raise InputError(
            f"a report takes up to {MAX_PRIORS} priors, the usual ones included; compare takes more"
        )
    return named, names_given


def _python_call(arguments: dict[str, Any]) -> str:
    """The call, with a variable's name in place of any value that is not short plain data."""
    written = ["counts", "path"]
    if not _is_empty(arguments["priors"]):
        written.append("priors")
    for name, parameter in inspect.signature(analyse).parameters.items():
        if name in ("counts", "priors", "title", "note", "reason", "executor", "meanwhile"):
            continue
        value = arguments[name]
        items = value if isinstance(value, list | tuple) else [value]
        if len(items) >= 20 or not all(isinstance(v, str | int | float | None) for v in items):
            written.append(f"{name}={name}")
        elif value != parameter.default or name == "seed":
            written.append(f"{name}={value!r}")
    return f"bayes_smooth.report({', '.join(written)})"
