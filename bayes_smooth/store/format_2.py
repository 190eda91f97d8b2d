"""The migration from format 2, which knew no effects, replicates or unordered categories."""

from bayes_smooth.store.node import Node


def migrate(root: Node) -> Node:
    """The same root in format 3."""
    if counts := root.children.get("counts"):
        counts.facts["is_ordered"] = True  # any unlabelled base was matched by position
    result = root.children[root.facts["result"]]
    if root.facts["result"] == "report":
        result.facts["asked_for"] = []
        result = result.children["sensitivity"]
    claims = result.children["claims"].children.values() if "claims" in result.children else []
    for claim in [result] if root.facts["result"] == "claim" else claims:
        claim.facts.update(plug_in_alphas=[], threshold=None, n_draws=None)
        claim.facts.update(choices=[], shared_priors=[])
    return root
