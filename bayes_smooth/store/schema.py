"""How each kind of result is laid out in a file, and read back.

The names written here are the format, which docs/saving.md describes. Changing one needs a new
format version and a migration; a field that is renamed keeps its saved name through `write_rest`.
"""

from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from bayes_smooth.analysis.analyse import Analysis
from bayes_smooth.analysis.check import Check
from bayes_smooth.analysis.check.frequentist import Coverage, Risk
from bayes_smooth.analysis.compare import Comparison
from bayes_smooth.analysis.compare.advice import Advice
from bayes_smooth.analysis.fit import Posterior
from bayes_smooth.analysis.sensitivity import Sensitivity
from bayes_smooth.analysis.sensitivity.choices import ChoicePath
from bayes_smooth.analysis.sensitivity.tipping import Claim
from bayes_smooth.analysis.smooth import Smoothing
from bayes_smooth.analysis.tune import Tuning
from bayes_smooth.analysis.verify import Verification
from bayes_smooth.analysis.verify.audit import Audit
from bayes_smooth.analysis.verify.calibration import Calibration
from bayes_smooth.exact.curves import Curve, Evidence, LogScore
from bayes_smooth.exact.mixture import Mixture
from bayes_smooth.exact.optimum import Optimum
from bayes_smooth.exact.risk import SquaredError
from bayes_smooth.mcmc.diagnostics import Diagnostics
from bayes_smooth.numerics.arrays import Array
from bayes_smooth.rivals.pooled import PooledPitmanYor
from bayes_smooth.rivals.separate import Separately
from bayes_smooth.rivals.spectrum import Estimate, Spectrum
from bayes_smooth.store.layout import Schema
from bayes_smooth.store.node import Node
from bayes_smooth.store.subject import Subject


def matrix_node(name: str, dims: tuple[str, ...], labels: Any, values: Array) -> Node:
    """An array whose last dimension has labels that could not be the names of variables."""
    coordinate = (dims[-1],), np.array(list(labels), dtype=object)
    return Node(variables={name: (dims, values), dims[-1]: coordinate})


class FitSchema(Schema[Posterior]):
    kind, result_type = "fit", Posterior

    def subject(self, result: Posterior) -> Subject:
        return Subject.of_fit(result)

    def write_rest(self, result: Posterior) -> Node:
        return Node({"prior": result.prior.name})

    def read_rest(self, node: Node, subject: Subject) -> dict[str, Any]:
        fit = subject.fits[node.facts["prior"]]
        return {"solution": fit.solution, "diagnostics": fit.diagnostics}


class CompareSchema(Schema[Comparison]):
    kind, result_type = "compare", Comparison
    facts = ("unit", "best", "tied", "approximate", "n_unscored")
    tables = ("table",)

    def subject(self, result: Comparison) -> Subject:
        return Subject(result.counts, result.priors)

    def write_rest(self, result: Comparison) -> Node:
        return Node({"advice": vars(result.advice)})

    def read_rest(self, node: Node, subject: Subject) -> dict[str, Any]:
        facts = node.facts["advice"]
        lists = {name: tuple(facts[name]) for name in ("rejected", "barred", "outliers")}
        advice = Advice(**facts | lists)
        return {"counts": subject.given_counts, "priors": dict(subject.priors), "advice": advice}


class TuneSchema(Schema[Tuning]):
    kind, result_type = "tune", Tuning
    facts = ("by", "learned", "add_one_score", "observations", "folds")

    def subject(self, result: Tuning) -> Subject:
        return Subject(result.counts)

    def write_rest(self, result: Tuning) -> Node:
        optimum, curve = result.optimum, result.scores
        terms = {"weight": curve.weight, "count": curve.count, "relative_alpha": curve.relative}
        node = Node(
            facts={"alpha": optimum.alpha, "score": optimum.score, "peaks": optimum.peaks},
            children={
                "curve": Node.of_table(result.to_frame()),
                "terms": Node.of_table(pd.DataFrame(terms)),
            },
        )
        if isinstance(curve, Evidence):
            node.facts["log_orderings"] = curve.log_orderings
        if result.relative is not None:
            node.variables["relative_alpha"] = ("category",), result.relative
        return node

    def read_rest(self, node: Node, subject: Subject) -> dict[str, Any]:
        facts, terms = node.facts, node.children["terms"]
        parts = terms.array("weight"), terms.array("count"), terms.array("relative_alpha")
        curve: Curve = LogScore(*parts)
        if "log_orderings" in facts:
            curve = Evidence(*parts, log_orderings=facts["log_orderings"])
        peaks = tuple(facts["peaks"])
        return {
            "counts": subject.given_counts,
            "optimum": Optimum(facts["verdict"], facts["alpha"], facts["score"], peaks),
            "scores": curve,
            "relative": node.arrays.get("relative_alpha"),
        }


class ClaimSchema(Schema[Claim]):
    kind, result_type = "claim", Claim
    facts = (
        "text",
        "prob",
        "tipping_alphas",
        "holds_near_zero",
        "worst_case",
        "varied",
        "unit",
        "is_exact",
        "tipping_strengths",
        "holds_unpooled",
        "rejected",
        "threshold",
        "plug_in_alphas",
        "n_draws",
        "shared_priors",
    )
    tables = ("curve",)

    def write_rest(self, result: Claim) -> Node:
        facts = {"choices": [vars(path) for path in result.choices]}
        return Node(facts, children={"table": Node.of_table(result.to_frame())})

    def read_rest(self, node: Node, subject: Subject) -> dict[str, Any]:
        choices = [path | {"tipping": tuple(path["tipping"])} for path in node.facts["choices"]]
        return {
            "probabilities": node.children["table"].table()["probability"].to_dict(),
            "choices": tuple(ChoicePath(**path) for path in choices),
        }


class SensitivitySchema(Schema[Sensitivity]):
    kind, result_type = "sensitivity", Sensitivity
    facts = ("worst_strength", "rejected")
    worked_out = ("distances", "power_scaling", "hyperprior")

    def subject(self, result: Sensitivity) -> Subject:
        return Subject.of_fits(result.fits)

    def write_rest(self, result: Sensitivity) -> Node:
        path = Node(variables={"alpha": (("alpha",), result.alphas)})
        if (relative := result.path_priors.relative) is not None:
            path.variables["relative_alpha"] = ("category",), relative[0]
        means = [f"mean: {name}" for name in result.fits]
        movers = Node.of_table(result.movers.drop(columns=means))
        by_prior = result.movers[means].to_numpy()
        movers.variables.update(
            matrix_node("mean", ("entry", "prior"), result.fits, by_prior).variables
        )
        claims = {f"claim {i}": ClaimSchema().write(c) for i, c in enumerate(result.claims, 1)}
        children = {"path": path, "movers": movers, "claims": Node.of_members(claims)}
        children |= {name: Node.of_table(getattr(result, name)) for name in self.worked_out}
        return Node(variables={"examined_row": (("examined",), result.rows)}, children=children)

    def read_rest(self, node: Node, subject: Subject) -> dict[str, Any]:
        children, path = node.children, node.children["path"].arrays
        tables = {name: children[name].table() for name in self.worked_out if name in children}
        if "movers" in children:
            tables["movers"] = self._movers(children["movers"].arrays)
        claims = children["claims"].members().values()
        d = subject.given_counts.d
        return {
            "fits": dict(subject.fits),
            "path_priors": Mixture.along(d, path["alpha"], path.get("relative_alpha")),
            "rows": node.array("examined_row"),
            "claims": tuple(ClaimSchema().read(claim, subject) for claim in claims),
            "saved_tables": tables,
        }

    @staticmethod
    def _movers(columns: dict[str, Array]) -> pd.DataFrame:
        names, means, shift = columns.pop("prior"), columns.pop("mean"), columns.pop("shift")
        by_prior = {f"mean: {name}": mean for name, mean in zip(names, means.T, strict=True)}
        return pd.DataFrame(columns | by_prior | {"shift": shift})


class RiskSchema(Schema[Risk]):
    kind, result_type = "risk", Risk
    facts = ("n", "truth")

    def write_rest(self, result: Risk) -> Node:
        error = result.error
        facts = {"spread": error.spread, "distance": error.distance, "strength": error.strength}
        return Node(facts, children={"table": Node.of_table(result.to_frame())})

    def read_rest(self, node: Node, subject: Subject) -> dict[str, Any]:
        facts = node.facts
        return {"error": SquaredError(facts["spread"], facts["distance"], facts["strength"])}


class CoverageSchema(Schema[Coverage]):
    kind, result_type = "coverage", Coverage
    facts = ("successes", "n", "prob")
    tables = ("curves",)

    def write_rest(self, result: Coverage) -> Node:
        return Node(children={"table": Node.of_table(result.to_frame())})


class CheckSchema(Schema[Check]):
    kind, result_type = "check", Check
    facts = ("dispersion", "floor", "scope")
    tables = ("table", "rivals")
    parts: ClassVar = {"risk": "risk", "coverage": "coverage"}

    def subject(self, result: Check) -> Subject:
        return Subject.of_fit(result.posterior)

    def write_rest(self, result: Check) -> Node:
        node = Node({"prior": result.prior})
        if result.best_rival:
            node.children["rival_estimates"] = Node.of_table(result.rival_estimates)
        return node

    def read_rest(self, node: Node, subject: Subject) -> dict[str, Any]:
        return {"posterior": subject.fits[node.facts["prior"]]}


class AuditSchema(Schema[Audit]):
    kind, result_type = "audit", Audit
    facts = ("cause", "explanation", "verdict")
    tables = ("table",)


class CalibrationSchema(Schema[Calibration]):
    kind, result_type = "calibration", Calibration
    facts = ("design",)

    def write_rest(self, result: Calibration) -> Node:
        ranks = result.ranks
        return matrix_node("rank", ("simulation", "quantity"), ranks.columns, ranks.to_numpy())

    def read_rest(self, node: Node, subject: Subject) -> dict[str, Any]:
        return {"ranks": pd.DataFrame(node.array("rank"), columns=node.array("quantity"))}


class VerifySchema(Schema[Verification]):
    kind, result_type = "verify", Verification
    facts = ("sampler_verdict", "reason", "unconfirmed", "form", "sampled", "detectable_error")
    tables = ("table",)
    parts: ClassVar = {"audit": "audit", "calibration": "calibration"}

    def subject(self, result: Verification) -> Subject:
        return Subject.of_fit(result.posterior)

    def write_rest(self, result: Verification) -> Node:
        facts = {"prior": result.prior, "diagnostics": vars(result.diagnostics)}
        return Node(facts, children={"traces": traces_node(result.traces)})

    def read_rest(self, node: Node, subject: Subject) -> dict[str, Any]:
        traces = node.children["traces"]
        by_quantity = np.moveaxis(traces.array("value"), -1, 0)
        return {
            "posterior": subject.fits[node.facts["prior"]],
            "diagnostics": Diagnostics(**node.facts["diagnostics"]),
            "traces": dict(zip(traces.array("quantity"), by_quantity, strict=True)),
        }


def traces_node(traces: dict[str, Array]) -> Node:
    values = np.stack(list(traces.values()), axis=-1)
    return matrix_node("value", ("chain", "draw", "quantity"), traces, values)


class SmoothSchema(Schema[Smoothing]):
    kind, result_type = "smooth", Smoothing
    facts = ("smoother",)

    def subject(self, result: Smoothing) -> Subject:
        return Subject(result.counts)

    def write_rest(self, result: Smoothing) -> Node:
        fitted = result.fitted
        if isinstance(fitted, PooledPitmanYor):
            return Node(dict(fitted.parameters), {"tables": (("cell",), fitted.tables)})
        estimates = fitted.estimates
        by_group = [{"unseen_mass": each.new, **each.parameters} for each in estimates]
        by_count = {
            "row": [np.full(len(each.seen), row) for row, each in enumerate(estimates)],
            "count": [each.spectrum.r for each in estimates],
            "categories": [each.spectrum.n for each in estimates],
            "probability": [each.seen for each in estimates],
        }
        seen = pd.DataFrame({name: np.concatenate(parts) for name, parts in by_count.items()})
        tables = {"groups": Node.of_table(pd.DataFrame(by_group)), "seen": Node.of_table(seen)}
        return Node({"stand_ins": fitted.n_stand_ins}, children=tables)

    def read_rest(self, node: Node, subject: Subject) -> dict[str, Any]:
        counts, facts = subject.given_counts, node.facts
        if "tables" in node.variables:
            parameters = facts["concentration"], facts["discount"], facts["base_discount"]
            return {"fitted": PooledPitmanYor(counts, node.array("tables"), *parameters)}
        by_count = node.children["seen"].table().groupby("row")
        estimates = []
        for row, of_group in node.children["groups"].table().iterrows():
            seen, own = by_count.get_group(row), of_group.dropna().to_dict()
            spectrum = Spectrum(seen["count"].to_numpy(), seen["categories"].to_numpy())
            new = own.pop("unseen_mass")
            estimates.append(Estimate(spectrum, seen["probability"].to_numpy(), new, own))
        return {"fitted": Separately(counts, tuple(estimates), facts["stand_ins"])}


class ReportSchema(Schema[Analysis]):
    kind, result_type = "report", Analysis
    facts = (
        "title",
        "note",
        "chosen",
        "level",
        "seed",
        "command",
        "versions",
        "asked_for",
        "source",
        "conflicts",
    )
    parts: ClassVar = {
        "comparison": "compare",
        "group_comparison": "compare",
        "tuning": "tune",
        "sensitivity": "sensitivity",
        "appendix": "appendix",
        "effects": "effect",
        "contrast": "contrast",
        "check": "check",
    }

    def subject(self, result: Analysis) -> Subject:
        return replace(Subject.of_fits(result.fits), priors=result.comparison.priors)

    def write_rest(self, result: Analysis) -> Node:
        runs = {name: VerifySchema().write(each) for name, each in result.verifications.items()}
        return Node(children={"verifications": Node.of_members(runs)})

    def read_rest(self, node: Node, subject: Subject) -> dict[str, Any]:
        runs = node.children["verifications"].members()
        return {
            "counts": subject.given_counts,
            "fits": dict(subject.fits),
            "verifications": {name: VerifySchema().read(n, subject) for name, n in runs.items()},
        }
