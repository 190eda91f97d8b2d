"""Effects such as `a[g] - a[h]`, and claims such as `a > b` or `psi(g, h) < 0.1`, from text."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from bayes_smooth.data.counts import Counts
from bayes_smooth.data.replicates import require_plain_sums
from bayes_smooth.quantities import algebra
from bayes_smooth.quantities.expression import Expression, Names, NoGroupError
from bayes_smooth.quantities.inequality import Inequality
from bayes_smooth.quantities.predicate import ClaimFunction, Predicate
from bayes_smooth.quantities.quantity import GroupQuantity, Quantity
from bayes_smooth.quantities.scanner import Scanner, written
from bayes_smooth.quantities.shares import Share
from bayes_smooth.support.errors import InputError
from bayes_smooth.support.words import number, printable

type ClaimsLike = str | ClaimFunction | Sequence[str | ClaimFunction] | None
type EffectsLike = str | Sequence[str]

MAX_EFFECTS = 100


@contextmanager
def _reading(kind: str, text: str) -> Iterator[Scanner]:
    try:
        scanner = Scanner(text)
        yield scanner
        if scanner.rest:
            advice = "quote a label that holds < > [ or ]"
            raise InputError(f"{scanner.rest!r} is left over; {advice}")
    except InputError as error:
        message = f"cannot read the {kind} {printable(text)!r}: {error}"
        raise InputError(message, options=error.options) from None


def as_quantities(effects: EffectsLike, counts: Counts) -> dict[str, Quantity]:
    """By their text in full. One that names no group stands for one effect in each group."""
    names = Names(counts)
    quantities: dict[str, Quantity] = {}
    for text in map(str, effects if isinstance(effects, list | tuple) else [effects]):
        with _reading("effect", text) as scanner:
            expression = Expression(scanner, names)
            if scanner.take("<>"):
                raise InputError("it is a claim, which sensitivity takes; leave out the comparison")
            quantities |= _in_each_group(expression, names)
    if not 1 <= len(quantities) <= MAX_EFFECTS:
        raise InputError(f"give from 1 to {MAX_EFFECTS} effects")
    for quantity in quantities.values():
        require_plain_sums(counts, quantity.rows, quantity.columns)
    return quantities


def _in_each_group(expression: Expression, names: Names) -> dict[str, Quantity]:
    try:
        quantity = _varying(expression.quantity())
        return {expression.text_as_quantity: quantity}
    except NoGroupError:
        if len(names.groups) > MAX_EFFECTS:
            raise
    text = expression.text
    whole = f"({text})" if expression.is_compound else text
    return {
        f"{whole}[{written(group)}]": _varying(expression.quantity(row))
        for row, group in enumerate(names.groups)
    }


def _varying(quantity: Quantity) -> Quantity:
    if (value := algebra.number_in(quantity)) is not None:
        raise InputError(f"it is always {number(value)}, whatever the counts")
    return quantity


def as_inequalities(claims: ClaimsLike, counts: Counts) -> list[Inequality]:
    if claims is None:
        return []
    names = Names(counts)
    inequalities = [
        _from_function(claim, counts) if callable(claim) else _from_text(str(claim), names)
        for claim in (claims if isinstance(claims, list | tuple) else [claims])
    ]
    for claim in inequalities:
        require_plain_sums(counts, claim.quantity.rows, claim.quantity.columns)
    return inequalities


def _from_function(function: ClaimFunction, counts: Counts) -> Inequality:
    text = getattr(function, "__name__", "the claim")
    return Inequality(text=text, quantity=Predicate(counts, function), threshold=0.5, above=True)


def _from_text(text: str, names: Names) -> Inequality:
    with _reading("claim", text) as scanner:
        left = Expression(scanner, names)
        if not (sign := scanner.take("<>")):
            raise InputError(
                "write a > b, a < 0.1, unseen < 0.05 or a[group] - a[other] > 0.1, and quote "
                "labels that hold < > [ or ]"
            )
        comparison = sign + (scanner.take("=") if text.startswith("=", scanner.at) else "")
        right = Expression(scanner, names)
        right.prefers_labels = False
        if left.could_be_fraction and (right.number is None or right.is_label):
            left.prefers_labels = False
        quantity, threshold, number_side = _compared(left, right)
    first, second = (s.text if s is number_side else s.text_as_quantity for s in (left, right))
    if number_side is None:
        subject = f"{first} - ({second})" if right.is_compound else f"{first} - {second}"
    else:
        subject = second if number_side is left else first
    above = (sign == ">") != (number_side is left)
    if quantity.is_read_by_mean:  # it may equal the threshold, which is moved to leave no tie
        hair = 1e-12 * max(abs(threshold), abs(algebra.as_sum(quantity).constant)) or 1e-300
        threshold += -hair if above == comparison.endswith("=") else hair
    return Inequality(
        text=text.strip() if first in text and second in text else f"{first} {comparison} {second}",
        quantity=quantity,
        threshold=threshold,
        above=above,
        subject=subject,
    )


def _compared(left: Expression, right: Expression) -> tuple[Quantity, float, Expression | None]:
    """A quantity, its threshold, and the side that gave that threshold if one did."""
    for side, other in ((right, left), (left, right)):
        if (threshold := _threshold(other, side)) is not None:
            quantity = _varying(side.quantity())
            low, high = quantity.bounds
            has_own_bounds = isinstance(quantity, GroupQuantity) and not isinstance(quantity, Share)
            if not low <= threshold <= high and not has_own_bounds:
                raise InputError(f"{side.text} lies between {number(low)} and {number(high)}")
            return quantity, threshold, other
    difference = _varying(algebra.add((1.0, left.quantity()), (-1.0, right.quantity())))
    low, high = difference.bounds
    if not low < 0 < high:
        raise InputError("one side is part of the other, so the counts cannot change the answer")
    return difference, 0.0, None


def _threshold(side: Expression, other: Expression) -> float | None:
    """The number that a side stands for. Beside a probability, 0, 1, 2 and so on are labels."""
    if side.number is None:
        return algebra.number_in(side.quantity())
    is_beside_probability = other.number is not None or isinstance(other.quantity(), Share)
    if not is_beside_probability or 0 < side.number < 1:
        return side.number
    if not side.is_label:
        raise InputError(f"{side.text} is neither a category nor a probability")
    return None
