"""The migration from format 3, which kept no advice apart from the best prior."""

from bayes_smooth.store.node import Node


def migrate(root: Node) -> Node:
    """The same root in format 4."""
    kind = root.facts["result"]
    result = root.children[kind]
    if kind == "compare":
        _add_advice(result, result.facts["best"])
    if kind == "report":
        result.facts.update(conflicts=[], source="")
        for name in result.children.keys() & {"comparison", "group_comparison"}:
            _add_advice(result.children[name], result.facts["chosen"])
        if effects := result.children.get("effects"):
            effects.facts["rejected"] = []
        kind, result = "sensitivity", result.children["sensitivity"]
    if kind == "sensitivity":
        for claim in result.children["claims"].children.values():
            claim.facts["rejected"] = []
    if kind in ("sensitivity", "claim", "effect"):
        result.facts["rejected"] = []
    return root


def _add_advice(comparison: Node, prior: str) -> None:
    advice = {"status": "recommended", "prior": prior, "reason": "saved earlier"}
    comparison.facts.update(advice=advice | {"rejected": [], "barred": []}, n_unscored=0)
