"""The migration from format 1, which held a JSON manifest of version 0.1's objects.

The manifest is read as plain data, with each object as a dictionary of its fields, and laid out as
format 2. The tables of `sensitivity`, which format 1 left out, are worked out again from the saved
posteriors when they are asked for.
"""

import json
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from bayes_smooth.data.counts import Counts
from bayes_smooth.exact.solution import Variables
from bayes_smooth.store.node import Node
from bayes_smooth.store.schema import matrix_node, traces_node
from bayes_smooth.store.subject import counts_node
from bayes_smooth.store.uniform_base import UniformBase

type Old = dict[str, Any]
"""An object of version 0.1: its fields, and its class under the key "class"."""


def migrate(manifest: Node) -> Node:
    """The root of the same file in format 2, from its group `bayes_smooth`."""
    old = _decoded(manifest)
    if old["class"] == "Posterior":
        fits = {old["prior"]["name"]: old}
        priors = {name: _prior(fit["prior"]) for name, fit in fits.items()}
        kind, result = "fit", Node({"prior": old["prior"]["name"]})
    else:
        fits, priors = old["fits"], _compared_priors(old)
        kind, result = "report", _report(old)
    children = {
        "counts": counts_node(Counts(**_pick(old["counts"], "table", "named", "groups", "notes"))),
        "fits": Node.of_members({name: _fit(fit) for name, fit in fits.items()}),
        kind: result,
    }
    return Node({"result": kind, "priors": priors}, children=children)


def _decoded(manifest: Node) -> Old:
    """Each entry is a kind and its parts; a part in a list is the number of an earlier entry."""
    containers: dict[str, Callable[..., Any]] = {
        "array": lambda name, shape: manifest.array(name).reshape(shape),
        "tuple": lambda *items: items,
        "dict": lambda keys, values: dict(zip(keys, values, strict=True)),
        "range": pd.RangeIndex,
        "index": lambda values, name: pd.Index(values, name=name),
        "frame": pd.DataFrame,
        "sparse": lambda data, columns, starts, size: sparse.csr_array(
            (data, columns, starts), size
        ),
    }
    built: list[Any] = []
    for kind, *parts in json.loads(manifest.array("manifest").tobytes()):
        values = [built[part[0]] if isinstance(part, list) else part for part in parts]
        if kind in containers:
            built.append(containers[kind](*values))
        else:
            built.append({"class": kind, **values[0]})
    last: Old = built[-1]
    return last


def _pick(old: Old, *names: str) -> dict[str, Any]:
    return {name: old[name] for name in names}


def _fields(old: Old) -> dict[str, Any]:
    return {name: value for name, value in old.items() if name != "class"}


def _tables(old: Old, *names: str) -> dict[str, Node]:
    return {name: Node.of_table(old[name]) for name in names}


def _vector(old: Old | None) -> list[float] | dict[str, float] | None:
    if old is None:
        return None
    values: list[float] = old["values"].tolist()
    return values if old["labels"] is None else dict(zip(old["labels"], values, strict=True))


def _prior(old: Old) -> dict[str, Any]:
    description = {"kind": old["class"].lower(), **_fields(old)}
    if old["class"] == "Pooled":
        description["kind"] = UniformBase.kind
    if old["class"] == "Informative":
        description["alpha"] = _vector(old["alpha"])
    if old["class"] == "Hierarchical":
        gamma = description.pop("gamma")
        description |= _fields(gamma) if gamma else {}
        description["base"] = _vector(old["base"])
    return description


def _compared_priors(analysis: Old) -> dict[str, Any]:
    """Complete pooling had no fit, and left only its row in the comparison."""
    priors = {}
    for name, alpha in analysis["comparison"]["table"]["alpha"].items():
        if name in analysis["fits"]:
            priors[name] = _prior(analysis["fits"][name]["prior"])
        else:
            priors[name] = {"kind": "complete-pooling", "name": name, "alpha": alpha}
    return priors


def _fit(old: Old) -> Node:
    solution, mixture = old["solution"], old["solution"]["mixture"]
    relative, grid = mixture["shape"], solution["alpha_posterior"]
    is_sampled = relative is not None and len(relative) > 1
    variables: Variables = {
        "draw_weight" if is_sampled else "weight": (("component",), mixture["weight"]),
        "scale": (("component",), mixture["scale"]),
    }
    if is_sampled:
        variables["relative_alpha"] = ("component", "category"), relative
    elif relative is not None:
        variables["relative_alpha"] = ("category",), relative[0]
    if grid:
        variables["log_alpha"] = ("component",), grid["log_alpha"]
        variables["log_alpha_step"] = (), np.array(grid["step"])
    if solution["support"] is not None:
        variables["support"] = ("category",), solution["support"]
    facts = _pick(solution, "method", "log_evidence_counts") | {"seed": old["seed"]}
    facts["diagnostics"] = _fields(old["diagnostics"]) if old["diagnostics"] else None
    return Node(facts, variables)


def _report(old: Old) -> Node:
    runs = {name: _verification(each) for name, each in old["verifications"].items()}
    children = {
        "comparison": _comparison(old["comparison"]),
        "tuning": _tuning(old["tuning"]),
        "sensitivity": _sensitivity(old["sensitivity"]),
        "check": _check(old["check"]),
        "verifications": Node.of_members(runs),
    }
    if old["group_comparison"]:
        children["group_comparison"] = _comparison(old["group_comparison"])
    facts = _pick(old, "title", "note", "chosen", "level", "seed", "command", "versions")
    return Node(facts, children=children)


def _comparison(old: Old) -> Node:
    methods = old["table"]["method"]
    approximate = methods.index[~methods.isin(["closed form", "quadrature"])].tolist()
    facts = _pick(old, "unit", "best", "tied") | {"approximate": approximate}
    return Node(facts, children=_tables(old, "table"))


def _tuning(old: Old) -> Node:
    """A report tuned only a symmetric α."""
    optimum, curve = old["optimum"], old["scores"]
    facts = _pick(old, "by", "learned", "add_one_score", "observations", "folds")
    facts |= _pick(optimum, "alpha", "score", "peaks") | {"verdict": optimum["kind"]}
    if curve["class"] == "Evidence":
        facts["log_orderings"] = curve["log_orderings"]
    terms = pd.DataFrame(_pick(curve, "weight", "count") | {"relative_alpha": curve["shape"]})
    return Node(facts, children={"terms": Node.of_table(terms)})


def _sensitivity(old: Old) -> Node:
    path = Node(variables={"alpha": (("alpha",), old["path_priors"]["scale"])})
    if (relative := old["path_priors"]["shape"]) is not None:
        path.variables["relative_alpha"] = ("category",), relative[0]
    claims = {f"claim {i}": _claim(claim) for i, claim in enumerate(old["claims"], 1)}
    return Node(
        facts=_pick(old, "worst_strength"),
        variables={"examined_row": (("examined",), old["rows"])},
        children={"path": path, "claims": Node.of_members(claims)},
    )


def _claim(old: Old) -> Node:
    facts = _pick(old, "text", "prob", "tipping_alphas", "holds_near_zero", "worst_case")
    facts |= _pick(old, "varied", "unit") | {"is_exact": old["worst_case"] is not None}
    facts |= {"tipping_strengths": (), "holds_unpooled": None}
    table = pd.DataFrame({"probability": old["probabilities"]}).rename_axis("prior")
    return Node(facts, children=_tables(old, "curve") | {"table": Node.of_table(table)})


def _check(old: Old) -> Node:
    risk, coverage = old["risk"], old["coverage"]
    children = _tables(old, "table", "rivals")
    children["risk"] = Node(_pick(risk, "n", "truth") | _fields(risk["error"]))
    if coverage:
        facts = _pick(coverage, "successes", "n", "prob")
        children["coverage"] = Node(facts, children=_tables(coverage, "curves"))
    return Node(_pick(old, "prior", "dispersion", "floor", "scope"), children=children)


def _verification(old: Old) -> Node:
    """A report never held an audit."""
    facts = _pick(old, "prior", "sampler_verdict", "reason", "form", "sampled", "detectable_error")
    facts["diagnostics"] = _fields(old["diagnostics"])
    facts["unconfirmed"] = []
    if not old["form"].startswith("gamma-Poisson"):
        facts["unconfirmed"] = ["any cell, as version 0.1 sampled only what this prior learns"]
    elif old["sampled"].endswith("empirical Bayes prior as given"):
        facts["unconfirmed"] = ["the fitted prior itself"]
    children = _tables(old, "table") | {"traces": traces_node(old["traces"])}
    if calibration := old["calibration"]:
        ranks = calibration["ranks"]
        node = matrix_node("rank", ("simulation", "quantity"), ranks.columns, ranks.to_numpy())
        node.facts["design"] = calibration["design"]
        children["calibration"] = node
    return Node(facts, children=children)
