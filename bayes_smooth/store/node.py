"""A tree of named facts and arrays, and its form as NetCDF groups."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pandas as pd
import xarray as xr

from bayes_smooth.exact.solution import Variables
from bayes_smooth.numerics.arrays import Array

_NOT_IN_NETCDF = re.compile("[\x00\ud800-\udfff]")
_JSON_ATTRIBUTES = "json_attributes"
_COMPRESSED_FROM = 1000  # values
_UNNAMED_ROWS = "entry"


@dataclass(frozen=True, eq=False)
class Node:
    facts: dict[str, Any] = field(default_factory=dict)
    variables: Variables = field(default_factory=dict)
    children: dict[str, "Node"] = field(default_factory=dict)

    def array(self, name: str) -> Array:
        return self.variables[name][1]

    @property
    def arrays(self) -> dict[str, Array]:
        return {name: values for name, (_, values) in self.variables.items()}

    # Tables

    @classmethod
    def of_table(cls, table: pd.DataFrame) -> Self:
        """One variable a column, along a dimension that is named after the index."""
        dims = (table.index.name or _UNNAMED_ROWS,)
        columns = table.reset_index(drop=table.index.name is None)
        return cls(variables={name: (dims, column.to_numpy()) for name, column in columns.items()})

    def table(self) -> pd.DataFrame:
        ((dim,),) = {dims for dims, _ in self.variables.values()}
        table = pd.DataFrame(self.arrays)
        return table if dim == _UNNAMED_ROWS else table.set_index(dim)

    # Collections, whose members have names of the user's choosing

    @classmethod
    def of_members(cls, members: Mapping[str, "Node"]) -> Self:
        children: dict[str, Node] = {}
        groups = {}
        for name, member in members.items():
            group = re.sub(r"\W+", "_", name.replace("α", "alpha"), flags=re.ASCII)[:60] or "_"
            while group in children:
                group += "_"
            children[group], groups[name] = member, group
        return cls(facts={"members": groups}, children=children)

    def members(self) -> dict[str, "Node"]:
        return {name: self.children[group] for name, group in self.facts["members"].items()}

    # NetCDF

    def datasets(self, path: str = "") -> dict[str, xr.Dataset]:
        """This node and all below it, by path."""
        variables = {name: _variable(*parts) for name, parts in self.variables.items()}
        datasets = {path or "/": xr.Dataset(variables, attrs=_attributes(self.facts))}
        for name, child in self.children.items():
            datasets |= child.datasets(f"{path}/{name}")
        return datasets

    @classmethod
    def read(cls, tree: xr.DataTree) -> Self:
        """From a tree in memory, or one that was opened without decoding."""
        data = tree.to_dataset(inherit=False)
        return cls(
            facts=_facts(data.attrs),
            variables={
                str(name): (tuple(map(str, variable.dims)), _values(variable))
                for name, variable in data.variables.items()
            },
            children={name: cls.read(child) for name, child in tree.children.items()},
        )


def _attributes(facts: Mapping[str, Any]) -> dict[str, Any]:
    """Numbers and plain text stand as they are. The rest is JSON, and is listed as such."""
    attributes, in_json = {}, []
    for name, fact in facts.items():
        value = fact.item() if isinstance(fact, np.generic) else fact
        is_number = isinstance(value, int | float) and not isinstance(value, bool)
        is_plain_text = isinstance(value, str) and value and not _NOT_IN_NETCDF.search(value)
        if is_number or is_plain_text:
            attributes[name] = value
        else:
            attributes[name] = json.dumps(value)
            in_json.append(name)
    if in_json:
        attributes[_JSON_ATTRIBUTES] = " ".join(in_json)
    return attributes


def _facts(attributes: Mapping[str, Any]) -> dict[str, Any]:
    facts = {name: v.item() if isinstance(v, np.generic) else v for name, v in attributes.items()}
    for name in facts.pop(_JSON_ATTRIBUTES, "").split():
        facts[name] = json.loads(facts[name])
    return facts


def _variable(dims: tuple[str, ...], values: Array) -> Any:
    if values.dtype.kind in "biuf":
        compression = {"zlib": True, "complevel": 1} if values.size >= _COMPRESSED_FROM else {}
        return xr.Variable(dims, values, encoding=compression)
    texts, attributes = [str(value) for value in values], {}
    if _NOT_IN_NETCDF.search("".join(texts)):
        texts, attributes = [json.dumps(text) for text in texts], {"text": "json"}
    return xr.Variable(dims, np.array(texts, dtype=object if texts else str), attributes)


def _values(variable: Any) -> Array:
    values: Array = variable.to_numpy()
    if variable.attrs.get("text") == "json":
        return np.array([json.loads(text) for text in values], dtype=object)
    return values.astype(bool) if variable.attrs.get("dtype") == "bool" else values
