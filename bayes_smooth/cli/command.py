"""Build a verb's options from the fields of `Study`, so that both always say the same."""

import inspect
from collections.abc import Callable
from dataclasses import fields, replace
from typing import Annotated, Any

import typer

from bayes_smooth.cli.study.options import Study
from bayes_smooth.data.reading.options import ReadOptions

_FIELDS = {field.name: field for field in fields(Study)}
_REPEATED = {"group", "category", "count", "ignore", "where", "priors", "claims", "paths"}
_REPEATED |= {"effects", "first", "second", "group_priors", "impossible"}
_TWO_WAY = {"header", "row_labels", "sample"}
_FILE_HELP = "A file of counts, - for standard input, or a study (.toml)."


def _parameter(name: str) -> inspect.Parameter:
    field, flag = _FIELDS[name], name.replace("_", "-")
    kinds = getattr(field.type, "__args__", (field.type,))
    kind: Any = list[str] if name in _REPEATED else str if str in kinds else kinds[0]
    kind = kind if kind in (bool, int, float, list[str]) else str
    flags = field.metadata["flags"] or [
        f"--{flag}/--no-{flag}" if name in _TWO_WAY else f"--{flag}"
    ]
    default = f" [default: {field.default}]" if field.default and kind is not bool else ""
    option = typer.Option(*flags, help=field.metadata["help"] + default, show_default=False)
    # None stands for "not given", so that a study's own value stays in force.
    annotation: Any = Annotated[kind | None, option]
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation
    )


def study_command(app: typer.Typer, options: str) -> Callable[[Callable[[Study], None]], None]:
    """Register a verb that takes a file, these options, and all the options for reading."""

    def register(verb: Callable[[Study], None]) -> None:
        def command(file: str, **given: Any) -> None:
            study = Study(data=file)
            if file.lower().endswith(".toml"):
                from bayes_smooth.cli.study.file import read_study

                study = read_study(file)
                if "output" not in options.split():  # a study's `save` is for its report alone
                    study = replace(study, save=None)
            overrides = {name: value for name, value in given.items() if value not in (None, [])}
            verb(replace(study, **overrides))

        argument: Any = Annotated[str, typer.Argument(help=_FILE_HELP, show_default=False)]
        file = inspect.Parameter(
            "file", inspect.Parameter.POSITIONAL_OR_KEYWORD, annotation=argument
        )
        own = options.replace("priors", "priors group_priors").split()
        names = [*own, *(field.name for field in fields(ReadOptions))]
        parameters = [file, *map(_parameter, names)]
        command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        app.command(verb.__name__.replace("_", "-"), help=verb.__doc__)(command)

    return register
