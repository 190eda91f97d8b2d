"""A Bayesian workbench for additive smoothing.

Names are imported on first use, so that the exact route never waits for PyMC.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from bayes_smooth import priors as priors
    from bayes_smooth.analysis.analyse import Analysis as Analysis
    from bayes_smooth.analysis.analyse import analyse as analyse
    from bayes_smooth.analysis.appendix import Appendix as Appendix
    from bayes_smooth.analysis.bayes_factor import BayesFactors as BayesFactors
    from bayes_smooth.analysis.bayes_factor import bayes_factor as bayes_factor
    from bayes_smooth.analysis.check import Check as Check
    from bayes_smooth.analysis.check import check as check
    from bayes_smooth.analysis.check.frequentist import Coverage as Coverage
    from bayes_smooth.analysis.check.frequentist import Risk as Risk
    from bayes_smooth.analysis.check.frequentist import coverage as coverage
    from bayes_smooth.analysis.check.frequentist import risk as risk
    from bayes_smooth.analysis.compare import Comparison as Comparison
    from bayes_smooth.analysis.compare import compare as compare
    from bayes_smooth.analysis.contrast import Contrast as Contrast
    from bayes_smooth.analysis.contrast import contrast as contrast
    from bayes_smooth.analysis.effect import Effects as Effects
    from bayes_smooth.analysis.effect import effect as effect
    from bayes_smooth.analysis.fit import Posterior as Posterior
    from bayes_smooth.analysis.fit import fit as fit
    from bayes_smooth.analysis.operating import OperatingCharacteristics as OperatingCharacteristics
    from bayes_smooth.analysis.operating import (
        operating_characteristics as operating_characteristics,
    )
    from bayes_smooth.analysis.pymc_model import pymc_model as pymc_model
    from bayes_smooth.analysis.result import Result as Result
    from bayes_smooth.analysis.sensitivity import Sensitivity as Sensitivity
    from bayes_smooth.analysis.sensitivity import sensitivity as sensitivity
    from bayes_smooth.analysis.sensitivity.tipping import Claim as Claim
    from bayes_smooth.analysis.smooth import Smoothing as Smoothing
    from bayes_smooth.analysis.smooth import smooth as smooth
    from bayes_smooth.analysis.tune import Tuning as Tuning
    from bayes_smooth.analysis.tune import tune as tune
    from bayes_smooth.analysis.verify import Verification as Verification
    from bayes_smooth.analysis.verify import verify as verify
    from bayes_smooth.analysis.verify.audit import Audit as Audit
    from bayes_smooth.analysis.verify.calibration import Calibration as Calibration
    from bayes_smooth.data.containers import as_counts as as_counts
    from bayes_smooth.data.counts import Counts as Counts
    from bayes_smooth.data.reading.read import read_counts as read_counts
    from bayes_smooth.ngram.model import NgramModel as NgramModel
    from bayes_smooth.reporting.write import figure as figure
    from bayes_smooth.reporting.write import report as report
    from bayes_smooth.store import load as load
    from bayes_smooth.store import save as save
    from bayes_smooth.support.errors import InputError as InputError

__version__ = "0.1.0"

_HOMES = {
    "Analysis": "analysis.analyse",
    "Appendix": "analysis.appendix",
    "Audit": "analysis.verify.audit",
    "BayesFactors": "analysis.bayes_factor",
    "Calibration": "analysis.verify.calibration",
    "Check": "analysis.check",
    "Claim": "analysis.sensitivity.tipping",
    "Comparison": "analysis.compare",
    "Contrast": "analysis.contrast",
    "Counts": "data.counts",
    "Coverage": "analysis.check.frequentist",
    "Effects": "analysis.effect",
    "InputError": "support.errors",
    "NgramModel": "ngram.model",
    "OperatingCharacteristics": "analysis.operating",
    "Posterior": "analysis.fit",
    "Result": "analysis.result",
    "Risk": "analysis.check.frequentist",
    "Sensitivity": "analysis.sensitivity",
    "Smoothing": "analysis.smooth",
    "Tuning": "analysis.tune",
    "Verification": "analysis.verify",
    "analyse": "analysis.analyse",
    "as_counts": "data.containers",
    "bayes_factor": "analysis.bayes_factor",
    "check": "analysis.check",
    "compare": "analysis.compare",
    "contrast": "analysis.contrast",
    "coverage": "analysis.check.frequentist",
    "effect": "analysis.effect",
    "figure": "reporting.write",
    "fit": "analysis.fit",
    "load": "store",
    "operating_characteristics": "analysis.operating",
    "pymc_model": "analysis.pymc_model",
    "read_counts": "data.reading.read",
    "report": "reporting.write",
    "risk": "analysis.check.frequentist",
    "save": "store",
    "sensitivity": "analysis.sensitivity",
    "smooth": "analysis.smooth",
    "tune": "analysis.tune",
    "verify": "analysis.verify",
}
__all__ = ["priors", *_HOMES]


def __getattr__(name: str) -> Any:
    if name == "priors":
        return import_module(f"{__name__}.priors")
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
