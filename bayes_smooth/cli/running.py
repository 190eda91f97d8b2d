"""What every verb does around its own work: read the study, then print and save."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import bayes_smooth as bs
from bayes_smooth.cli.progress import note, progress
from bayes_smooth.cli.study.options import Study
from bayes_smooth.support.errors import InputError, require_probability
from bayes_smooth.support.files import DECODED, protect, require_writable

if TYPE_CHECKING:
    from bayes_smooth.cli.study.inputs import Inputs
    from bayes_smooth.data.counts import Counts


SHOWN_ROWS = 60


@contextmanager
def working(study: Study, *outputs: str) -> Iterator["Inputs"]:
    """`outputs` are the files to be written besides the saved results."""
    from bayes_smooth.cli.output import require_format
    from bayes_smooth.cli.study.inputs import Inputs

    require_format(study.format)
    if study.data:
        protect(study.data)
    if study.save:
        require_writable(study.save, ".nc")
    require_probability(study.level, "--level")
    with progress():
        inputs = Inputs(study)
        _say_what_was_read(inputs.counts)
        if study.save or outputs:
            inputs.protect_files()
        for path in filter(None, [study.save, *outputs]):
            require_writable(path)
        yield inputs


def _say_what_was_read(counts: "Counts") -> None:
    decoding = [remark for remark in counts.notes if remark.startswith(DECODED)]
    note(f"Read {', '.join([str(counts), *decoding])}.")
    for remark in counts.notes:
        if remark not in decoding:
            note(f"Note: {remark}.")


def emit(
    study: Study,
    results: dict[str, Any],
    frame: Callable[[Any], Any] = lambda result: result.to_frame(),
    screen: Callable[[Any], dict[str, Any]] | None = None,
) -> None:
    """Print results by prior: `frame` for programs, and the tables of `screen` for people."""
    import pandas as pd

    from bayes_smooth.analysis.result import flat
    from bayes_smooth.cli import output

    if study.save:
        (result,) = results.values()
        bs.save(result, study.save)
        note(f"Wrote {study.save}.")
    if study.format == "json":
        each = [result.to_dict(frame(result)) for result in results.values()]
        output.print_json(each[0] if len(each) == 1 else {"results": each})
    elif study.format == "csv":
        frames = {name: flat(frame(result)) for name, result in results.items()}
        several = len(frames) > 1
        table = pd.concat(frames, names=["prior"]).droplevel(1) if several else frames.popitem()[1]
        output.print_csv(output.columns_of(table))
        for result in results.values():
            note(result.summary)
    else:
        for result in results.values():
            tables = screen(result) if screen else {"": result.preview(SHOWN_ROWS)}
            output.print_sentence(result.summary)
            for heading, table in tables.items():
                if len(table):
                    output.print_table(output.columns_of(table.head(SHOWN_ROWS)), heading)


def note_selection(study: Study, n_rows: int) -> None:
    if study.format == "table" and n_rows > SHOWN_ROWS:
        note("This is a selection; --format csv gives every row.")


def each_prior(inputs: "Inputs", verb: Callable[[Any], Any]) -> dict[str, Any]:
    from bayes_smooth.families import as_priors

    priors = as_priors(inputs.priors or "laplace")
    if inputs.study.save and len(priors) > 1:
        raise InputError("--save takes one prior here; report saves several in one file")
    return {name: verb(prior) for name, prior in priors.items()}
