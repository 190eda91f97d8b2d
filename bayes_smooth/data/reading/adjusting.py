"""The options that do not depend on the file: conditions, declared labels, impossible cells."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from bayes_smooth.data.counts import Counts
from bayes_smooth.data.reading.conditions import in_conditions, read_conditions
from bayes_smooth.data.reading.numbers import inline_number
from bayes_smooth.data.reading.options import ReadOptions
from bayes_smooth.data.reading.side_files import read_labels
from bayes_smooth.data.structure import with_groups, with_impossible


def adjusted(counts: Counts, options: ReadOptions) -> Counts:
    """Apply the options that do not depend on the file."""
    if options.conditions:
        source = str(options.conditions)
        counts = in_conditions(counts, read_conditions(source, counts, options.encoding))
    declared = options.categories
    if isinstance(declared, str | Path):
        if (number := inline_number(str(declared))) is not None:
            declared = number
        else:
            declared = read_labels(declared, counts.named, options.encoding)
    counts = counts if declared is None else counts.with_categories(declared)
    if options.groups is not None:
        counts = _with_declared_groups(counts, options.groups, options.encoding)
    if options.impossible:
        given = options.impossible
        listed = [given] if isinstance(given, str) else given
        cells = [_cell(each, counts) for each in listed]
        counts = with_impossible(counts, cells)
    return replace(counts.merged(), notes=counts.notes) if options.merge else counts


def _with_declared_groups(counts: Counts, groups: str | list[str], encoding: str | None) -> Counts:
    if groups == "categories":
        seen = pd.Index([] if counts.groups is None else counts.groups).astype(str)
        states = counts.categories.astype(str).append(seen).unique()
        square = replace(counts.with_categories(states), is_ordered=counts.is_ordered)
        return with_groups(square, states)
    labels = groups if isinstance(groups, list) else read_labels(groups, counts.groups, encoding)
    return with_groups(counts, labels)


def _cell(given: Any, counts: Counts) -> Any:
    """A label may itself hold a colon, so the text is cut where both parts are known."""
    if (
        not isinstance(given, str)
        or counts.groups is None
        or given in counts.categories.astype(str)
    ):
        return given
    cuts = [
        (given[:i].strip(), given[i + 1 :].strip()) for i, sign in enumerate(given) if sign == ":"
    ]
    known = [pair for pair in cuts if pair[0] in counts.groups.astype(str)]
    return next(iter([*known, *cuts]), given)
