"""The error for bad input, and the limits past which a request is refused."""

import math
from collections.abc import Iterable, Sequence
from numbers import Integral, Real
from typing import Any, NamedTuple

MAX_OBSERVATIONS = 2**53  # doubles hold every whole number up to here
MAX_CATEGORIES = 10**15
MAX_OUTPUT_CELLS = 5 * 10**7
MAX_DRAWN_VALUES = 2 * 10**8
MIN_ALPHA, MAX_ALPHA = 1e-300, 1e100


class Offer(NamedTuple):
    """Options that would settle a doubt, and what comes of giving them."""

    options: dict[str, Any]
    outcome: str = ""

    @property
    def keywords(self) -> str:
        """The options as Python writes them."""
        pairs = []
        for name, value in self.options.items():
            is_single = isinstance(value, list) and len(value) == 1
            pairs.append(f"{name}={(value[0] if is_single else value)!r}")
        return ", ".join(pairs)


class InputError(ValueError):
    """The counts, a prior or an option cannot be used. The message says why, and where.

    `options` names those that would mend it, for the command line to point to. `offers` are the
    ways to read a file that could mean several things.
    """

    def __init__(
        self, message: str, *, options: Sequence[str] = (), offers: Sequence[Offer] = ()
    ) -> None:
        super().__init__(message)
        self.message, self.options, self.offers = message, tuple(options), tuple(offers)

    def __str__(self) -> str:
        lines = [f"  {offer.keywords}\n      {offer.outcome}" for offer in self.offers]
        return "\n".join([self.message, *lines])


def require_size(
    size: int, limit: int, what: str, advice: str, options: Sequence[str] = ()
) -> None:
    """Refuse a request before anything is allocated for it."""
    if size > limit:
        message = f"{what} would hold {size:,} values; the limit is {limit:,}. {advice}"
        raise InputError(message, options=options)


def require_number(value: object, name: str, low: float, high: float) -> float:
    """Return `value` as a float in [low, high]."""
    if isinstance(value, bool) or not isinstance(value, Real) or math.isnan(value):
        raise InputError(f"{name} must be a number, not {value!r}")
    if not low <= float(value) <= high:
        raise InputError(f"{name} must lie between {low:g} and {high:g}, not {float(value):g}")
    return float(value)


def require_probability(value: object, name: str) -> float:
    return require_number(value, name, 1e-5, 1 - 1e-5)


def require_whole(value: object, name: str, low: int = 0, high: int = MAX_OBSERVATIONS) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        raise InputError(f"{name} must be a whole number from {low:,} to {high:,}, not {value!r}")
    return int(value)


def require_choice(value: object, name: str, choices: Iterable[str]) -> None:
    options = list(choices)
    if value not in options:
        raise InputError(f"{name} must be one of {', '.join(options)}, not {value!r}")
