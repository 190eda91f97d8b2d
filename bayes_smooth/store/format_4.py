"""The migration from format 4, whose advice named no outlying groups."""

from bayes_smooth.store.node import Node


def migrate(root: Node) -> Node:
    """The same root in format 5."""
    result = root.children[root.facts["result"]]
    for node in (result, *result.children.values()):
        if "advice" in node.facts:
            node.facts["advice"]["outliers"] = []
    return root
