"""Go ahead with the reading that stands out, or ask."""

from dataclasses import dataclass

from bayes_smooth.data.reading import names
from bayes_smooth.data.reading.evidence import MARGIN, Clue, weight_of
from bayes_smooth.data.reading.grid import Grid
from bayes_smooth.data.reading.header import header_choices
from bayes_smooth.data.reading.options import ReadOptions
from bayes_smooth.data.reading.parts import Parts
from bayes_smooth.data.reading.readings import Reading, possible_readings
from bayes_smooth.data.reading.table import table_of
from bayes_smooth.data.reading.weighing import clues_for
from bayes_smooth.support.errors import InputError, Offer

_MOST_OFFERS = 3


@dataclass(frozen=True)
class Candidate:
    reading: Reading
    clues: list[Clue]

    @property
    def weight(self) -> int:
        return weight_of(self.clues)


def ranked(parts: Parts) -> list[Candidate]:
    """The best reading, then up to two different ones that are not far behind."""
    candidates = [Candidate(reading, clues_for(reading)) for reading in possible_readings(parts)]
    candidates.sort(key=lambda candidate: -candidate.weight)
    kept: list[Candidate] = []
    for candidate in candidates:
        if len(kept) == _MOST_OFFERS or candidate.weight < candidates[0].weight - 2 * MARGIN:
            break
        if not any(candidate.reading.is_same_as(other.reading) for other in kept):
            kept.append(candidate)
    return kept


def chosen_reading(grid: Grid, options: ReadOptions) -> Reading:
    """Raises an error that offers the candidates, unless one of them stands out."""
    choices = header_choices(grid, options)
    if len(choices) > 1:
        raise _header_question(grid, options, choices)
    candidates = ranked(Parts(table_of(grid, choices[0], options), options))
    if not candidates:
        raise InputError(_why_none(options))
    best, *others = candidates
    _refuse_derived_figures(best.reading)
    doubts = [clue for clue in best.clues if clue.needs_consent]
    if others and best.weight - others[0].weight < MARGIN:
        doubts += _differences(best, others[0])
    elif not doubts:
        return best.reading
    reason = f" ({doubts[0].fact})" if doubts else ""
    # Columns that are picked by number say nothing of the header, and it must not be asked anew.
    header = {"header": True} if choices[0] and grid.numeric[0].any() and not grid.header else {}
    offers = [Offer(header | candidate.reading.options()) for candidate in candidates]
    raise InputError(f"it is not clear how to read this table{reason}", offers=offers)


def _differences(first: Candidate, second: Candidate) -> list[Clue]:
    """The clues that only one of them has: objections first, and the heaviest of those."""
    differing = sorted({*first.clues} ^ {*second.clues})
    return [clue for clue in differing if clue.weight]


def _header_question(grid: Grid, options: ReadOptions, choices: list[bool]) -> InputError:
    offers = []
    for has_header in choices:
        candidates = ranked(Parts(table_of(grid, has_header, options), options))
        close = [each for each in candidates if each.weight > candidates[0].weight - MARGIN]
        is_clear = len(close) == 1 and not any(clue.needs_consent for clue in close[0].clues)
        further = [{}] if is_clear else [each.reading.options() for each in close[:2]]
        offers.append([Offer({"header": has_header} | more) for more in further])
    likelier, other = offers
    in_turn = [*likelier[:1], *other[:1], *likelier[1:], *other[1:]]
    if not in_turn:
        return InputError(_why_none(options))
    place = grid.place(0) if grid.repeats is None else repr(grid.row(0)[0][:60])
    question = f"is {place} data, or the names of the columns?"
    if grid.width == 1:
        question += " For a title give --skip, and to count words --shape text"
    return InputError(question, offers=in_turn[:_MOST_OFFERS])


def _refuse_derived_figures(reading: Reading) -> None:
    are_derived = [names.is_derived(column.name) for column in reading.counts]
    if are_derived and all(are_derived) and not reading.parts.count:
        raise InputError(
            f"{reading.counts[0].title} holds proportions or other derived figures; counts are "
            "needed, as smoothing depends on N"
        )


def _why_none(options: ReadOptions) -> str:
    if options.shape == "trials" or options.successes or options.trials:
        return "name the two columns with --successes and --trials"
    if options.group and options.category and options.count:
        return "with both --group and --category, --count takes one column"
    if options.group or options.ignore:
        return "the other columns do not hold both categories and counts"
    return (
        "no column holds counts; to count the rows give --shape observations, and to count words "
        "--shape text"
    )
