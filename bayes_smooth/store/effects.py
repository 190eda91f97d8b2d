"""The layouts of effects, contrasts, Bayes factors, and the appendix on a primary prior."""

from typing import Any

from bayes_smooth.analysis.appendix import Appendix
from bayes_smooth.analysis.bayes_factor import BayesFactors
from bayes_smooth.analysis.contrast import Contrast
from bayes_smooth.analysis.effect import Effects
from bayes_smooth.analysis.operating import OperatingCharacteristics
from bayes_smooth.store.layout import Schema
from bayes_smooth.store.node import Node
from bayes_smooth.store.subject import Subject


class EffectSchema(Schema[Effects]):
    kind, result_type = "effect", Effects
    facts = ("level", "rejected")
    tables = ("table", "kinds")

    def subject(self, result: Effects) -> Subject:
        return Subject(result.counts, result.priors)

    def read_rest(self, node: Node, subject: Subject) -> dict[str, Any]:
        names = dict.fromkeys(node.children["table"].array("prior"))
        priors = {str(name): subject.priors[name] for name in names}
        return {"counts": subject.given_counts, "priors": priors}


class ContrastSchema(Schema[Contrast]):
    kind, result_type = "contrast", Contrast
    facts = ("first", "second", "n_samples", "scale", "prior", "method", "level", "fdr", "alphas")
    tables = ("table",)

    def subject(self, result: Contrast) -> Subject:
        return Subject(result.counts)

    def read_rest(self, node: Node, subject: Subject) -> dict[str, Any]:
        return {"counts": subject.given_counts}


class BayesFactorSchema(Schema[BayesFactors]):
    kind, result_type = "bayes_factor", BayesFactors
    facts = ("null", "tipping_alphas", "rejects_near_zero", "varied", "unit")
    tables = ("table", "curve")

    def subject(self, result: BayesFactors) -> Subject:
        return Subject(result.counts, result.priors)

    def read_rest(self, node: Node, subject: Subject) -> dict[str, Any]:
        return {"counts": subject.given_counts, "priors": dict(subject.priors)}


class OperatingSchema(Schema[OperatingCharacteristics]):
    kind, result_type = "operating_characteristics", OperatingCharacteristics
    facts = ("claim", "prior", "prob", "arms")

    def write_rest(self, result: OperatingCharacteristics) -> Node:
        """The tables name their arms by number, as a label may not be the name of a variable."""
        dims = ("first_count", "second_count")[: len(result.arms)]
        numbered = {f"rate: {arm}": f"rate_{k}" for k, arm in enumerate(result.arms, 1)}
        tables = {"table": result.table, "boundary": result.boundary}
        children = {
            name: Node.of_table(each.rename(columns=numbered)) for name, each in tables.items()
        }
        return Node(variables={"passes": (dims, result.passes)}, children=children)

    def read_rest(self, node: Node, subject: Subject) -> dict[str, Any]:
        named = {f"rate_{k}": f"rate: {arm}" for k, arm in enumerate(node.facts["arms"], 1)}
        tables = {name: each.table().rename(columns=named) for name, each in node.children.items()}
        return {"passes": node.array("passes"), **tables}


class AppendixSchema(Schema[Appendix]):
    kind, result_type = "appendix", Appendix
    facts = ("prior", "reason", "prob", "no_operating")
    tables = ("table", "effects", "predictions")

    def write_rest(self, result: Appendix) -> Node:
        each = {
            f"result {i}": OperatingSchema().write(r) for i, r in enumerate(result.operating, 1)
        }
        return Node(children={"operating": Node.of_members(each)})

    def read_rest(self, node: Node, subject: Subject) -> dict[str, Any]:
        saved = node.children["operating"].members().values()
        return {"operating": tuple(OperatingSchema().read(each, subject) for each in saved)}
