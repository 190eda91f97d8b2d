"""Priors as studies and the command line describe them: text, tables in tables, and files."""

import inspect
import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd

import bayes_smooth as bs
from bayes_smooth import priors as prior_types
from bayes_smooth.cli.study.values import inline_rates, is_inline, rates, unknown_key
from bayes_smooth.data.reading.side_files import read_number_table
from bayes_smooth.families import as_prior
from bayes_smooth.families.parsing import split_settings
from bayes_smooth.families.registry import builders
from bayes_smooth.priors import Prior
from bayes_smooth.support.errors import InputError

_FILE_KEYS = ("base", "components", "counts", "priors")


def as_table(description: Any) -> Any:
    """Text with settings, as in `robust:prior=15:85` or `{kind = "robust", ...}`, as a table."""
    if not isinstance(description, str):
        return description
    if description.lstrip().startswith("{"):
        try:
            return tomllib.loads(f"prior = {description}")["prior"]
        except tomllib.TOMLDecodeError as error:
            raise InputError(f"the prior {description!r} is not valid TOML: {error}") from None
    if ":" not in description and "=" not in description:
        return description
    kind, settings = split_settings(description)
    pseudocounts = None if kind in builders() else inline_rates(description)
    return {"kind": kind, **settings} if pseudocounts is None else {"base": pseudocounts}


def located(description: Any, folder: Path) -> Any:
    """With every file that it names taken from this folder."""
    table = as_table(description)
    if isinstance(table, list):
        return [located(each, folder) for each in table]
    if not isinstance(table, dict):
        return table
    moved = dict(table)
    for key, value in table.items():
        if key in _FILE_KEYS and isinstance(value, str):
            moved[key] = value if is_inline("base", value) else str(folder / value)
        elif key == "priors" and isinstance(value, dict):
            moved[key] = {group: located(each, folder) for group, each in value.items()}
        elif key in ("components", "prior", "default"):
            moved[key] = located(value, folder)
    return moved


def build(description: Any, encoding: str | None = None, seed: int = 0) -> Prior:
    table = as_table(description)
    if not isinstance(table, dict):
        return as_prior(table)
    settings = dict(table)
    kind = str(settings.pop("kind", "symmetric" if "alpha" in settings else "informative"))
    make = _builder(kind, settings)

    def inner(each: Any) -> Prior:
        return build(each, encoding, seed)

    readers: dict[str, Callable[[Any], Any]] = {
        "name": str,
        "base": lambda given: rates("base", given, encoding),
        "prior": inner,
        "default": inner,
        "components": lambda given: _several(given, inner, encoding),
        "priors": lambda given: _several(given, inner, encoding),
        "counts": lambda given: _history(given, encoding),
        "quantiles": _by_probability,
    }
    settings = {
        key: readers.get(key, lambda given: given)(value) for key, value in settings.items()
    }
    if make is prior_types.historical and settings["counts"].n_groups > 1:
        return _past_studies(settings, seed)
    return make(**settings)


def _builder(kind: str, settings: dict[str, Any]) -> Callable[..., Prior]:
    make = builders().get(kind.replace("_", "-"))
    if make is None:
        raise InputError(f"unknown kind of prior {kind!r}; give one of {', '.join(builders())}")
    parameters = inspect.signature(make).parameters
    if unknown := [key for key in settings if key not in parameters]:
        known = [*parameters, "kind", "alpha"]
        raise InputError(f"a prior of the kind {kind} has the {unknown_key(unknown[0], known)}")
    for key, parameter in parameters.items():
        if parameter.default is parameter.empty and key not in settings:
            raise InputError(f"a prior of the kind {kind} needs the key {key!r}")
    return make


def _several(given: Any, inner: Callable[[Any], Prior], encoding: str | None) -> Any:
    if isinstance(given, str):
        return read_number_table(given, encoding)
    if isinstance(given, dict):
        return {group: inner(each) for group, each in given.items()}
    return [inner(each) for each in given] if isinstance(given, list) else given


def _history(given: Any, encoding: str | None) -> Any:
    if not isinstance(given, str):
        return bs.as_counts(given)
    if (inline := inline_rates(given)) is None:
        return bs.read_counts(given, encoding=encoding)
    return bs.as_counts(pd.Series(inline).astype(float))


def _by_probability(given: Any) -> Any:
    try:
        return {float(chance): rate for chance, rate in given.items()}
    except (AttributeError, ValueError):
        raise InputError('quantiles are written as in { "0.5" = 0.3, "0.9" = 0.5 }') from None


def _past_studies(settings: dict[str, Any], seed: int) -> Prior:
    if settings.keys() & {"discount", "alpha"}:
        raise InputError("several past studies take no discount or α: their spread sets the weight")
    pooled = bs.fit(settings["counts"], "pooled", seed=seed)
    return pooled.as_prior(settings.get("name", "past studies"))
