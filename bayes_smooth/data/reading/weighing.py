"""The evidence for and against a whole reading."""

from collections.abc import Iterator

from bayes_smooth.data.reading import names
from bayes_smooth.data.reading.columns import Column
from bayes_smooth.data.reading.evidence import Clue
from bayes_smooth.data.reading.parts import Columns
from bayes_smooth.data.reading.readings import Reading, is_never_below

_PLAIN_COLUMN = 2  # what a column of numbers weighs when nothing more is known of it


def clues_for(reading: Reading) -> list[Clue]:
    clues = list(_of_the_counts(reading))
    if reading.kind in ("long", "observations"):
        clues += _of_long_labels(reading)
    else:
        clues += _of_row_labels(reading)
        clues += _of_trials(reading) if reading.kind == "trials" else _of_a_wide_table(reading)
    return clues


def _of_the_counts(reading: Reading) -> Iterator[Clue]:
    """A reading gains the weight of each column that it takes as counts."""
    parts = reading.parts
    for column in reading.counts:
        if column in (*parts.count, *parts.successes, *parts.trials):
            continue
        if column.position == 0 and parts.options.row_labels is False:
            yield Clue(6, f"{column.title} was said not to hold labels")
            continue
        for clue in column.clues:
            yield clue._replace(needs_consent=clue.weight < 0 and column.weight < 0)
        if any(label.position in column.parts for label in reading.labels):
            yield Clue(-6, f"{column.title} is a sum of columns, so those are no labels")
        elif reading.kind == "long" and _is_an_unnamed_sum(column, reading):
            # It stands for its parts as well as they do themselves.
            theirs = [other.weight for other in parts.free if other.position in column.parts]
            weight = sum(theirs) + _PLAIN_COLUMN * (len(column.parts) - len(theirs))
            yield Clue(weight - column.weight, f"{column.title} is the sum of other columns")


def _is_an_unnamed_sum(column: Column, reading: Reading) -> bool:
    has_plain_labels = all(label.could_be_labels for label in reading.labels)
    return has_plain_labels and len(column.parts) > 0 and not column.is_named_total


def _of_a_wide_table(reading: Reading) -> Iterator[Clue]:
    parts = reading.parts
    yield from _of_the_orientation(reading)
    if parts.count:
        return
    yield Clue(_PLAIN_COLUMN * len(parts.bulk), "it has many columns of numbers")
    is_told = parts.options.shape == "wide"
    may_be_survey = not (is_told or parts.of_rates or len(parts.bulk) or parts.has_named_rows)
    if may_be_survey and not parts.group and all(map(parts.holds_codes, reading.counts)):
        weight = sum(column.weight for column in reading.counts)
        yield Clue(_PLAIN_COLUMN - weight, "the numbers could be coded answers", needs_consent=True)
    for column in reading.counts:
        others = [other for other in reading.counts if other is not column]
        if parts.of_rates and names.is_probability(column.name):
            yield Clue(-100, f"{column.title} names the rates, not a category")
        elif len(column.parts) or column.is_named_total:
            weight = -6 if column.is_named_total else -column.weight - 1
            yield Clue(0 if parts.options.keep_totals else weight, f"{column.title} may be a total")
        elif is_told:
            continue
        elif names.is_count(column.name) and not names.is_count_of_something(column.name):
            yield Clue(-6, f"{column.title} names the counts, not a category")
        elif names.is_trials(column.name) and all(is_never_below(column, c) for c in others):
            yield Clue(-3, f"{column.title} is named like a denominator")
    for column in parts.free:
        is_left_out = column.is_numeric and column not in reading.counts
        if is_left_out and column.is_named_total and not len(column.parts):
            yield Clue(0, f"{column.title} is not the sum of the others", needs_consent=True)


def _of_the_orientation(reading: Reading) -> Iterator[Clue]:
    parts = reading.parts
    if reading.kind != "transposed" or parts.category:
        return
    side = reading.category[0]
    yield Clue(-2, "rows are usually the groups")
    if _any(names.is_thing_counted, reading.category):
        yield Clue(2, f"{side.title} is named like categories")
    elif all(map(names.is_one_feature, parts.table.body.rows(slice(5)).column(side.position))):
        yield Clue(2, f"the labels in {side.title} are like those of categories")
    headings = [parts.table.names[column.position] for column in reading.counts]
    if all(map(names.is_one_sample, headings)) and not _any(names.is_group, reading.category):
        yield Clue(1, "the columns are named like samples")


def _of_trials(reading: Reading) -> Iterator[Clue]:
    parts = reading.parts
    successes, trials = reading.counts
    are_named = names.is_successes(successes.name), names.is_trials(trials.name)
    if parts.options.shape == "trials" or parts.successes or parts.trials:
        yield Clue(2 * sum(are_named), "the columns are named like successes and trials")
        yield Clue(4 * is_never_below(trials, successes), "successes never exceed trials")
        yield Clue(2 * (successes.position < trials.position), "successes usually come first")
    elif names.is_trials(successes.name):
        yield Clue(-3, f"{successes.title} is named like a denominator too", needs_consent=True)
    elif are_named[1]:
        yield Clue(1 + 2 * are_named[0], f"{trials.title} is named like trials")
    elif are_named[0] and names.is_size(trials.name):
        yield Clue(2, f"{successes.title} is named like successes")
    else:
        is_usual_form = names.is_plural(successes.name) and successes.position < trials.position
        is_plain = names.is_total(trials.name) or (names.is_size(trials.name) and is_usual_form)
        fact = f"{successes.title} never exceeds {trials.title}"
        has_labels = bool(reading.group) or len(parts.table.body) == 1
        yield Clue(-names.is_size(trials.name), fact, needs_consent=not (is_plain and has_labels))


def _of_row_labels(reading: Reading) -> Iterator[Clue]:
    """For a table that has a row for each group, or for each category."""
    parts, labels = reading.parts, reading.labels
    if parts.group or parts.category or not labels:
        return
    yield from _of_joining(labels)
    if not parts.identify_rows(labels):
        yield Clue(-2, f"the labels in {labels[0].title} repeat")
        # Rows may be replicates, with a column of their own labels; or be another factor's levels.
        factors = [c for c in _telling_columns(reading) if not parts.identify_rows((c,))]
        factors = [column for column in factors if not names.is_sample(column.name)]
        if factors:
            yield Clue(-2, f"rows that differ in {factors[0].title} would be added up", True)
    earlier = [c for c in parts.free if c.position < labels[0].position and not c.is_numeric]
    if earlier:
        yield Clue(-1, f"{earlier[0].title} could hold the labels")


def _of_joining(columns: Columns) -> Iterator[Clue]:
    if len(columns) > 1:
        fact = f"{columns[0].title} and {columns[1].title} could make one label"
        yield Clue(-3, fact, needs_consent=True)


def _of_long_labels(reading: Reading) -> Iterator[Clue]:
    parts = reading.parts
    if reading.kind == "long":
        yield from _of_repeats(reading)
    else:
        yield from _of_observations(reading)
    if parts.category:
        return
    yield from _of_joining(reading.category)
    if reading.group and not parts.group:
        yield from _of_joining(reading.group)
        yield from _of_the_grouping(reading)
    for column in reading.labels:
        if column.is_numeric and column.weight > 0 and column not in parts.group:
            yield _of_numbers_as_labels(reading, column)
    unused = [c for c in parts.free if c not in reading.labels and c not in reading.counts]
    for column in unused:
        is_a_grouping = 1 < parts.n_labels((column,)) < parts.n_rows
        if names.is_group(column.name) and is_a_grouping and not reading.group:
            yield Clue(-2, f"{column.title} is named like groups")
        elif names.is_category(column.name) and not _any(names.is_category, reading.category):
            weight = -3 if _any(names.is_group, reading.category) else -1
            yield Clue(weight, f"{column.title} is named like categories")
        elif parts.table.header is None and not column.is_numeric and not parts.of_rates:
            yield Clue(-2, f"{column.title} could be part of the labels", needs_consent=True)


def _telling_columns(reading: Reading) -> list[Column]:
    """The unused columns of labels that tell apart rows which this reading adds up."""
    parts, labels = reading.parts, reading.labels
    return [
        column
        for column in parts.free
        if column.could_be_labels
        and column not in reading.counts
        and not (column.is_index or names.is_remark(column.name))
        and parts.n_labels((*labels, column)) > parts.n_labels(labels)
    ]


def _of_repeats(reading: Reading) -> Iterator[Clue]:
    """A table of counts has each cell once."""
    parts, labels = reading.parts, reading.labels
    if not labels or parts.identify_rows(labels):
        return
    telling = _telling_columns(reading)
    if telling and not parts.category:
        yield Clue(-3, f"rows that differ in {telling[0].title} would be added up", True)
    elif parts.repeat_often(labels):
        yield Clue(-3, "the labels repeat, as those of observations do")
    else:
        yield Clue(-1, "some labels repeat")


def _of_observations(reading: Reading) -> Iterator[Clue]:
    parts = reading.parts
    if parts.identify_rows(reading.category) and not parts.category:
        yield Clue(-4, f"no label in {reading.category[0].title} repeats")
    elif not parts.repeat_often(reading.labels) and any(c.weight > 0 for c in parts.free):
        yield Clue(-1, "few labels repeat")


def _of_numbers_as_labels(reading: Reading, column: Column) -> Clue:
    parts = reading.parts
    if reading.kind == "observations":
        is_told = parts.options.shape == "observations" or parts.table.body.repeats is not None
        return Clue(2, f"the numbers in {column.title} could be codes", needs_consent=not is_told)
    recurs = 3 * parts.n_labels((column,)) <= 2 * parts.n_rows
    if (
        reading.group
        and recurs
        and parts.identify_rows(reading.labels)
        and not parts.has_named_rows
    ):
        return Clue(2, f"the numbers in {column.title} recur as labels do, once in each cell")
    return Clue(-min(column.weight, 2), f"{column.title} could hold counts")


def _of_the_grouping(reading: Reading) -> Iterator[Clue]:
    parts, group, category = reading.parts, reading.group, reading.category
    is_named = _any(names.is_group, group) or any(column.holds_years for column in group)
    if group[0].position > category[0].position:
        yield Clue(-3 if parts.options.shape == "long" else -1, "groups usually come first")
    if _any(names.is_category, group):
        yield Clue(-3, f"{group[0].title} is named like categories")
    if _any(names.is_group, category) or any(column.holds_years for column in category):
        yield Clue(-3, f"{category[0].title} is named like groups")
    if group[0].name.lower() == "group" or parts.options.shape == "long":
        yield Clue(2, "the table is said to have groups")
    elif parts.identify_rows(group) or parts.n_labels(group) == parts.n_labels(category) == (
        parts.n_labels(reading.labels)
    ):
        yield Clue(-4, f"each group of {group[0].title} would have one category")
    elif parts.n_labels(category) == parts.n_labels(reading.labels) and not is_named:
        yield Clue(-2, f"no category of {category[0].title} is in two groups")


def _any(test: names.Test, columns: Columns) -> bool:
    return any(test(column.name) for column in columns)
