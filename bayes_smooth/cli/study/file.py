"""Study files: the options of the command line, written down in TOML."""

import tomllib
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from bayes_smooth.cli.study import priors
from bayes_smooth.cli.study.options import Study
from bayes_smooth.cli.study.values import is_inline, unknown_key
from bayes_smooth.support.errors import InputError
from bayes_smooth.support.files import PathLike, read_text

_PATH_KEYS = (
    "data",
    "categories",
    "base",
    "claimed",
    "trace",
    "heldout",
    "truth",
    "null",
    "conditions",
    "groups",
    "output",
    "save",
)


def read_study(path: PathLike) -> Study:
    """The study, with its paths taken from the folder that it is in."""
    from pydantic import TypeAdapter, ValidationError

    try:
        study = TypeAdapter(Study).validate_python(tomllib.loads(read_text(path)))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path}: not valid TOML: {error}") from None
    except ValidationError as error:
        raise InputError(f"{path}: {_explain(error.errors())}") from None
    if (study.data is None) == (study.counts is None):
        raise InputError(f"{path}: give either data (a file) or counts")

    def located(key: str, value: Any) -> Any:
        if not isinstance(value, str) or is_inline(key, value):
            return value
        files = [folder / name for name in (value, value.rpartition(":")[0])]
        is_column = key == "conditions" and not any(file.is_file() for file in files)
        return value if is_column else str(folder / value)

    folder = Path(path).parent
    described = {key: priors.located(getattr(study, key), folder) for key in ("priors", "primary")}
    if isinstance(study.group_priors, dict):
        described["group_priors"] = priors.located({"priors": study.group_priors}, folder)["priors"]
    paths = {key: located(key, getattr(study, key)) for key in _PATH_KEYS}
    return replace(study, **described, **paths)


def _explain(errors: list[Any]) -> str:
    for error in errors:
        if error["type"] == "unexpected_keyword_argument":
            return unknown_key(str(error["loc"][0]), [field.name for field in fields(Study)])
    return f"{errors[0]['loc'][0]} = {errors[0]['input']!r}: {errors[0]['msg'].lower()}"
