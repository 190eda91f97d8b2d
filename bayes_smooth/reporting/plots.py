"""The one figure that says most about each kind of result."""

from collections.abc import Callable
from typing import Any

from matplotlib.figure import Figure

from bayes_smooth.analysis.analyse import Analysis
from bayes_smooth.analysis.appendix import Appendix
from bayes_smooth.analysis.bayes_factor import BayesFactors
from bayes_smooth.analysis.check import Check
from bayes_smooth.analysis.check.frequentist import Coverage, Risk
from bayes_smooth.analysis.compare import Comparison
from bayes_smooth.analysis.contrast import Contrast
from bayes_smooth.analysis.effect import Effects
from bayes_smooth.analysis.fit import Posterior
from bayes_smooth.analysis.operating import OperatingCharacteristics
from bayes_smooth.analysis.result import Result
from bayes_smooth.analysis.sensitivity import Sensitivity
from bayes_smooth.analysis.sensitivity.tipping import Claim
from bayes_smooth.analysis.smooth import Smoothing
from bayes_smooth.analysis.tune import Tuning
from bayes_smooth.analysis.verify import Verification
from bayes_smooth.analysis.verify.audit import Audit
from bayes_smooth.analysis.verify.calibration import Calibration
from bayes_smooth.reporting import effect_figures, figures
from bayes_smooth.reporting.drawings import checks, estimates, priors, sensitivity
from bayes_smooth.reporting.style import BLUE, house_style, prior_styles


def _sensitivity(result: Sensitivity) -> Figure:
    if result.claims:
        return sensitivity.claims(result.claims, result)
    return sensitivity.paths(result, 0.95)


def _verification(result: Verification) -> Figure:
    name = result.posterior.prior.name
    return checks.agreement({name: result}, prior_styles([name]))


DRAWINGS: dict[type[Result], Callable[[Any], Figure]] = {
    Analysis: figures.estimates,
    Appendix: priors.appendix,
    Audit: estimates.audit,
    BayesFactors: priors.bayes_factors,
    Calibration: checks.calibration,
    Check: lambda result: checks.predictive(result, BLUE),
    Claim: lambda result: sensitivity.claims([result]),
    Comparison: lambda result: priors.comparison([result], prior_styles(result.priors)),
    Contrast: effect_figures.of_contrast,
    Coverage: lambda result: checks.coverage(result, {}),
    Effects: effect_figures.of_effects,
    OperatingCharacteristics: checks.operating,
    Posterior: estimates.posterior,
    Risk: lambda result: checks.risk(result, "smoothed", BLUE),
    Sensitivity: _sensitivity,
    Smoothing: estimates.smoothing,
    Tuning: priors.tuning,
    Verification: _verification,
}


def plot(result: Result) -> Figure:
    with house_style():
        return DRAWINGS[type(result)](result)
