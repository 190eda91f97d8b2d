"""`read_counts`: a file as a table of counts."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from bayes_smooth.data.counts import Counts
from bayes_smooth.data.reading import matrices
from bayes_smooth.data.reading.adjusting import adjusted
from bayes_smooth.data.reading.assembling import assembled, first_labels
from bayes_smooth.data.reading.choosing import chosen_reading
from bayes_smooth.data.reading.formats import load_grid
from bayes_smooth.data.reading.framing import framed
from bayes_smooth.data.reading.grid import Grid
from bayes_smooth.data.reading.options import SHAPES, ReadOption, ReadOptions
from bayes_smooth.data.reading.tools import as_its_tool_means
from bayes_smooth.support.errors import InputError, Offer, require_choice, require_whole
from bayes_smooth.support.files import PathLike, naming, reading


def read_counts(path: PathLike, **options: ReadOption) -> Counts:
    """Read counts from a file.

    Parameters
    ----------
    path
        The file, "-" for standard input, or a folder of Parquet or 10x files.
    options
        Those of the command line, such as `transpose=True` or `categories=5000`.

    Returns
    -------
    Counts
        Its `notes` say which column played which part, and whatever was skipped or added up.

    Raises
    ------
    InputError
        If no reading stands out, its `offers` are the candidates, each with its `options`.

    Examples
    --------
    >>> from pathlib import Path
    >>> _ = Path("counts.csv").write_text("word,count\\na,9\\nb,2\\n")
    >>> bs.read_counts("counts.csv", categories=10)
    1 group, 10 categories, N = 11
    """
    given: dict[str, Any] = options
    return read_with(path, ReadOptions(**given))


def read_with(path: PathLike, options: ReadOptions) -> Counts:
    require_whole(options.skip, "--skip")
    if options.shape is not None:
        require_choice(options.shape, "--shape", SHAPES)
    if options.thousands not in (None, ",", "."):
        raise InputError("--thousands takes a comma or a point")
    source = matrices.file_in(path)
    counts, left = (
        _from_folder(source, options) if Path(source).is_dir() else _from_file(source, options)
    )
    return replace(adjusted(counts, left), source=None if source == "-" else Path(source).resolve())


def _from_file(path: PathLike, options: ReadOptions) -> tuple[Counts, ReadOptions]:
    with reading(path) as stream:
        if matrix := matrices.read_matrix(stream, path, options):
            return matrix, options
        return _from_grid(load_grid(stream, path, options), options)


def _from_folder(path: PathLike, options: ReadOptions) -> tuple[Counts, ReadOptions]:
    from bayes_smooth.data.reading.parquet import folder_grid

    with naming(path):
        return _from_grid(folder_grid(path, options), options)


def _from_grid(grid: Grid, options: ReadOptions) -> tuple[Counts, ReadOptions]:
    """The counts, and the options that are still to be applied to them."""
    grid = framed(grid, options)
    try:
        return _read_table(grid, options)
    except InputError as error:
        raise _with_outcomes(error, grid, options) from None


def _read_table(grid: Grid, options: ReadOptions) -> tuple[Counts, ReadOptions]:
    chosen = chosen_reading(*as_its_tool_means(grid, options))
    left = replace(options, conditions=None) if chosen.parts.conditions else options
    return assembled(chosen), left


def _with_outcomes(question: InputError, grid: Grid, options: ReadOptions) -> InputError:
    """Follow each offer, so that it shows what the user will really get."""
    tried, failures = [], []
    for offer in question.offers:
        added = {
            name: value
            for name, value in offer.options.items()
            if name == "where" or getattr(options, name) in (None, False)
        }
        try:
            counts, _ = _read_table(grid, replace(options, **added))
            tried.append(Offer(added, f"{counts}: {first_labels(counts)}"))
        except InputError as error:
            tried.append(Offer(added, f"would stop at {error.message}"))
            failures.append((added, error))
    if not failures or len(failures) < len(tried):
        return InputError(question.message, options=question.options, offers=tried)
    # No choice helps until the cause that stops the likeliest is mended.
    added, cause = failures[0]
    offers = [Offer(added | offer.options) for offer in cause.offers]
    further = InputError(cause.message, options=cause.options, offers=offers)
    is_new = any(offer.options.keys() > added.keys() for offer in offers)
    return (
        _with_outcomes(further, grid, options)
        if is_new
        else InputError(cause.message, options=cause.options)
    )
