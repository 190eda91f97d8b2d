"""List the readings that a table and its options allow."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations, permutations
from typing import Any, Literal

import numpy as np

from bayes_smooth.data.reading import names
from bayes_smooth.data.reading.columns import Column
from bayes_smooth.data.reading.evidence import MARGIN
from bayes_smooth.data.reading.parts import Columns, Parts

type Kind = Literal["long", "observations", "wide", "transposed", "trials"]

_MOST_LABELS, _MOST_COUNTS, _MOST_DOUBTFUL = 5, 6, 3


@dataclass(frozen=True, eq=False)
class Reading:
    """A part for each column.

    A wide table has its categories in the header, and a transposed one its groups. For trials,
    `counts` are the successes and the trials.
    """

    parts: Parts
    kind: Kind
    group: Columns = ()
    category: Columns = ()
    counts: Columns = ()

    @property
    def labels(self) -> Columns:
        return self.group + self.category

    @property
    def count_positions(self) -> list[int]:
        positions = [column.position for column in self.counts]
        if self.kind not in ("wide", "transposed"):
            return positions
        if not self.parts.count:
            return sorted(positions + self.parts.bulk.tolist())
        dropped = {column.position for column in self.parts.count} - {*positions}
        return [position for position in self.parts.count_positions if position not in dropped]

    def options(self) -> dict[str, Any]:
        """The options that select this reading and no other."""
        headings = self.parts.table.headings
        options: dict[str, Any] = {
            "group": [headings.reference(column.position) for column in self.group],
            "category": [headings.reference(column.position) for column in self.category],
        }
        if self.kind == "trials":
            options["successes"], options["trials"] = map(headings.reference, self.count_positions)
        elif self.kind == "observations":
            options["shape"] = "observations"
        else:
            options["count"] = headings.references(self.count_positions)
        return {name: value for name, value in options.items() if value}

    def is_same_as(self, other: "Reading") -> bool:
        """Whether both give one table, though one may label it by ids and the other by names."""
        partition = self.parts.partition
        return (
            (self.kind, self.counts) == (other.kind, other.counts)
            and len(self.category) == len(other.category)
            and np.array_equal(partition(self.group), partition(other.group))
            and np.array_equal(partition(self.category), partition(other.category))
        )


def possible_readings(parts: Parts) -> Iterator[Reading]:
    options, shape = parts.options, parts.options.shape
    if shape == "observations" or parts.table.body.repeats is not None:
        yield from _of_observations(parts, is_told=True)
    elif shape == "trials" or parts.successes or parts.trials:
        yield from _of_trials(parts, is_told=True)
    elif options.count:
        yield from _long(parts) if len(parts.count_positions) == 1 else _wide(parts)
    elif shape == "wide":
        yield from _wide(parts)
    elif shape is not None:
        yield from _long(parts)
    else:
        yield from _long(parts)
        yield from _wide(parts)
        if not parts.of_rates:
            yield from _of_trials(parts, is_told=False)
            yield from _of_observations(parts, is_told=False)


def _numeric(parts: Parts) -> list[Column]:
    """The columns that could be counts."""
    has_row_labels = parts.options.row_labels
    return [c for c in parts.free if c.is_numeric and not (has_row_labels and c.position == 0)]


def _likeliest_counts(parts: Parts) -> list[Column]:
    return sorted(_numeric(parts), key=lambda column: -column.weight)[:_MOST_COUNTS]


def _label_choices(parts: Parts, counts: Columns, *, must_find: bool) -> list[Column]:
    """The columns that could be labels beside these counts, words before numbers."""
    options = parts.options
    first_count = min((column.position for column in counts), default=np.inf)
    others = [column for column in parts.free if column not in counts]
    if options.row_labels is not None and others and others[0].position == 0:
        if options.row_labels and not (parts.group or parts.category):
            return others[:1]
        others = others[1:] if others[0].is_numeric else others

    def is_a_figure(column: Column) -> bool:
        if column.could_be_labels:
            return False
        is_derived = names.is_derived(column.name) or column.is_named_total
        return is_derived or column.position > first_count

    def is_aside(column: Column) -> bool:
        is_empty = not parts.table.body.filled[:, column.position].any()
        is_row_number = column.is_index and column.is_numeric and parts.identify_rows((column,))
        return is_empty or is_row_number or names.is_remark(column.name)

    labels = [column for column in others if not is_a_figure(column)]
    choices = [column for column in labels if not is_aside(column)] or labels
    if must_find and not choices:
        choices = [column for column in others if not names.is_derived(column.name)]
    return sorted(choices, key=lambda column: column.is_numeric)[:_MOST_LABELS]


def _groups_and_categories(parts: Parts, labels: list[Column]) -> Iterator[tuple[Columns, Columns]]:
    if parts.category:
        yield parts.group, parts.category
        return
    yield from ((parts.group, (category,)) for category in labels)
    joined = [pair for pair in combinations(_in_order(labels), 2) if _may_join(parts, pair)]
    if not parts.group:
        yield from (((group,), (category,)) for group, category in permutations(labels, 2))
    for pair in joined:
        yield parts.group, pair
        for other in labels:
            if other not in pair and not parts.group:
                yield from (((other,), pair), (pair, (other,)))


def _in_order(columns: list[Column]) -> list[Column]:
    return sorted(columns, key=lambda column: column.position)


def _may_join(parts: Parts, pair: Columns) -> bool:
    """Whether two columns tell more rows apart than either does alone, or could be a bigram."""
    if parts.table.header is None and not any(column.is_numeric for column in pair):
        return True
    return all(parts.n_labels(pair) > parts.n_labels((column,)) for column in pair)


def _long(parts: Parts) -> Iterator[Reading]:
    for count in parts.count or _likeliest_counts(parts):
        labels = _label_choices(parts, (count,), must_find=True)
        if not labels and not parts.category and not parts.group:
            yield Reading(parts, "long", counts=(count,))
        for group, category in _groups_and_categories(parts, labels):
            yield Reading(parts, "long", group, category, (count,))


def _of_observations(parts: Parts, *, is_told: bool) -> Iterator[Reading]:
    labels = _label_choices(parts, (), must_find=True)
    is_alone = all(column.is_index or column in labels[:1] for column in parts.free)

    def is_coded(column: Column) -> bool:
        return parts.holds_codes(column) and not parts.has_named_rows

    if not is_told:  # a column of counts repeats its values too
        labels = [
            c for c in labels if not c.is_numeric or c.weight < MARGIN or is_alone or is_coded(c)
        ]
        labels = [column for column in labels if not column.holds_fractions]
    for group, category in _groups_and_categories(parts, labels):
        if is_told or not parts.identify_rows(category):
            yield Reading(parts, "observations", group, category)


def _row_label_choices(parts: Parts, counts: Columns) -> list[Columns]:
    """For a table that has a row for each group."""
    if parts.group or parts.category:
        return [parts.group or parts.category]
    labels = _label_choices(parts, counts, must_find=False)
    joined = [pair for pair in combinations(_in_order(labels), 2) if _may_join(parts, pair)]
    return [*((column,) for column in labels), *joined] or [()]


def _sets_of_counts(parts: Parts) -> Iterator[Columns]:
    """All the sure columns, with each choice among the doubtful ones."""
    if parts.count:
        keeps_totals = parts.options.keep_totals
        yield tuple(
            c for c in parts.count if keeps_totals or not (c.is_named_total and len(c.parts))
        )
        return
    numeric = _numeric(parts)

    def is_doubtful(column: Column) -> bool:
        is_unlike_a_category = names.is_trials(column.name) or names.is_count(column.name)
        is_total = column.is_named_total or len(column.parts) > 0
        return -2 * MARGIN <= column.weight < MARGIN or is_unlike_a_category or is_total

    doubtful = sorted(filter(is_doubtful, numeric), key=lambda column: abs(column.weight))
    doubtful.sort(key=lambda column: not (column.is_named_total or len(column.parts)))
    doubtful = doubtful[:_MOST_DOUBTFUL]
    sure = [c for c in numeric if c not in doubtful and c.weight >= 0 and not c.is_named_total]
    for size in range(len(doubtful) + 1):
        for chosen in combinations(doubtful, size):
            yield tuple(_in_order([*sure, *chosen]))


def _wide(parts: Parts) -> Iterator[Reading]:
    options = parts.options
    if parts.group and parts.category:
        return
    is_free_to_turn = not (parts.group or parts.conditions or options.transpose or options.shape)
    for counts in _sets_of_counts(parts):
        if len(counts) + len(parts.bulk) < (1 if options.shape == "wide" else 2):
            continue
        for labels in _row_label_choices(parts, counts):
            if not parts.category:
                yield Reading(parts, "wide", labels, (), counts)
            if parts.category or (labels and is_free_to_turn and not parts.of_rates):
                yield Reading(parts, "transposed", (), labels, counts)


def _of_trials(parts: Parts, *, is_told: bool) -> Iterator[Reading]:
    if parts.category or (len(parts.bulk) and not is_told):
        return
    numeric = [column for column in _likeliest_counts(parts) if column.weight >= 0 or is_told]
    for successes in parts.successes or numeric:
        for trials in parts.trials or numeric:
            if successes is not trials and (is_told or _could_be_trials(successes, trials)):
                for group in _row_label_choices(parts, (successes, trials)):
                    yield Reading(parts, "trials", group, (), (successes, trials))


def _could_be_trials(successes: Column, trials: Column) -> bool:
    """Whether the names, or else the numbers, suggest that one column is out of the other."""
    are_both_named = names.is_successes(successes.name) and names.is_trials(trials.name)
    if len(trials.parts):
        return are_both_named and len(trials.parts) == 2
    if are_both_named:
        return True
    assert trials.values is not None
    if not is_never_below(trials, successes) or names.is_remainder(trials.name):
        return False
    is_constant = len(trials.values) > 2 and np.ptp(trials.values) == 0
    is_out_of_things = names.is_plural(trials.name) and not names.is_plural(successes.name)
    is_named = names.is_trials(trials.name) or names.is_size(trials.name) or trials.title == "'n'"
    return is_named or names.is_successes(successes.name) or is_out_of_things or bool(is_constant)


def is_never_below(larger: Column, smaller: Column) -> bool:
    if larger.values is None or smaller.values is None:
        return False
    return not (larger.values < smaller.values).any()
