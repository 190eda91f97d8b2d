"""What a saved result is about: the counts, the priors and their posteriors."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import pandas as pd
from scipy import sparse

from bayes_smooth.analysis.fit import Posterior
from bayes_smooth.data.counts import Counts
from bayes_smooth.families import solution_class
from bayes_smooth.families.parsing import prior_from_json
from bayes_smooth.mcmc.diagnostics import Diagnostics
from bayes_smooth.priors import Prior
from bayes_smooth.store.node import Node

MAX_LISTED_CELLS = 5000


@dataclass(frozen=True, eq=False)
class Subject:
    """`priors` has those of `fits`, and any that were only compared."""

    counts: Counts | None = None
    priors: Mapping[str, Prior] = field(default_factory=dict)
    fits: Mapping[str, Posterior] = field(default_factory=dict)

    @classmethod
    def of_fits(cls, fits: Mapping[str, Posterior]) -> Self:
        counts = next(iter(fits.values())).counts
        return cls(counts, {name: fit.prior for name, fit in fits.items()}, fits)

    @classmethod
    def of_fit(cls, fit: Posterior) -> Self:
        return cls.of_fits({fit.prior.name: fit})

    @property
    def given_counts(self) -> Counts:
        if self.counts is None:
            raise KeyError("counts")
        return self.counts

    def node(self) -> Node:
        """The parts of a file's root."""
        children = {}
        if self.counts is not None:
            children["counts"] = counts_node(self.counts)
            if self.counts.replicates is not None:
                children["replicates"] = counts_node(self.counts.replicates)
        if self.fits:
            fits = {name: _fit_node(fit) for name, fit in self.fits.items()}
            children["fits"] = Node.of_members(fits)
        priors = {name: prior.to_json() for name, prior in self.priors.items()}
        return Node(facts={"priors": priors}, children=children)

    @classmethod
    def read(cls, root: Node) -> Self:
        if "counts" not in root.children:
            return cls()
        counts = _read_counts(root.children["counts"])
        if "replicates" in root.children:
            counts = replace(counts, replicates=_read_counts(root.children["replicates"]))
        priors = {name: prior_from_json(each) for name, each in root.facts["priors"].items()}
        saved = root.children["fits"].members() if "fits" in root.children else {}
        fits = {name: _read_fit(node, counts, priors[name]) for name, node in saved.items()}
        return cls(counts, priors, fits)


def counts_node(counts: Counts) -> Node:
    """The filled cells. Labels that merely number the rows or columns are kept as a range."""
    table = counts.matrix.tocoo()
    filled = {"count": table.data, "row": table.row, "column": table.col}
    node = Node(
        facts={"n_groups": counts.n_groups, "d": counts.d, "notes": counts.notes},
        variables={name: (("cell",), values) for name, values in filled.items()},
    )
    for dim, labels in (("category", counts.named), ("group", counts.groups)):
        if isinstance(labels, pd.RangeIndex):
            node.facts[f"{dim}_range"] = [labels.start, labels.stop, labels.step]
        elif labels is not None:
            node.variables[dim] = (dim,), labels.to_numpy()
    node.facts["is_ordered"] = counts.is_ordered
    if counts.impossible is not None:
        node.variables["impossible"] = ("table_row", "table_column"), counts.impossible
    return node


def _read_counts(node: Node) -> Counts:
    def labels(dim: str) -> pd.Index | None:
        if f"{dim}_range" in node.facts:
            return pd.RangeIndex(*node.facts[f"{dim}_range"])
        return pd.Index(node.array(dim)) if dim in node.variables else None

    entries = node.array("count"), (node.array("row"), node.array("column"))
    table = sparse.csr_array(entries, (node.facts["n_groups"], node.facts["d"]))
    notes, is_ordered = tuple(node.facts["notes"]), node.facts["is_ordered"]
    return Counts(
        table,
        labels("category"),
        labels("group"),
        notes,
        is_ordered,
        impossible=node.arrays.get("impossible"),
    )


def _fit_node(fit: Posterior) -> Node:
    node = Node(
        facts={
            "summary": fit.summary,
            "method": fit.method,
            "seed": fit.seed,
            "log_evidence_counts": fit.log_evidence_counts,
            "diagnostics": vars(fit.diagnostics) if fit.diagnostics else None,
        },
        variables=fit.solution.variables(),
    )
    if fit.counts.n_groups * fit.d <= MAX_LISTED_CELLS:
        node.children["estimates"] = Node.of_table(fit.to_frame())
    return node


def _read_fit(node: Node, counts: Counts, prior: Prior) -> Posterior:
    fields: dict[str, Any] = {
        name: node.facts[name] for name in ("method", "seed", "log_evidence_counts")
    }
    solution = solution_class(counts, prior).restore(
        node.arrays, counts=counts, prior=prior, **fields
    )
    diagnostics = node.facts["diagnostics"]
    return Posterior(solution, Diagnostics(**diagnostics) if diagnostics else None)
