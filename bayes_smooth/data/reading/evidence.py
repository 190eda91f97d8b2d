"""Named evidence, and the rule for when it settles a choice."""

from collections.abc import Iterable
from typing import NamedTuple

MARGIN = 2  # the lead that one choice needs over the next


class Clue(NamedTuple):
    """A fact that speaks for a choice, or against it if its weight is negative.

    Weights run from 1, a hint, to 6, nearly a proof. A choice with a clue that `needs_consent` is
    never made without the user, however far it leads.
    """

    weight: int
    fact: str
    needs_consent: bool = False


def weight_of(clues: Iterable[Clue]) -> int:
    return sum(clue.weight for clue in clues)
