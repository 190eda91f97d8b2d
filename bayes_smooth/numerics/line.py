"""Find the stretch of a line where a costly log density has its mass."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

type Height = Callable[[float], float]

_NEGLIGIBLE = 9.0  # nats below the top
_STEP_IN_SD, _LONGEST_STEP = 1.5, 0.8
_BELL_SHAPED_BELOW = 0.15  # a peak with this sd is a parabola to about 0.02 nats


class _Peak(NamedTuple):
    """A place within an sd of the top, and how many nats lower it is."""

    place: float
    sd: float = np.inf
    shortfall: float = 0.0


def places_that_matter(
    height: Height, start: float, stride: float, limits: tuple[float, float], roughly: bool = False
) -> tuple[list[float], float]:
    """Evenly spaced places, out from the peak until no mass is left, and their spacing.

    `height` is asked for the same place many times, so it should remember its answers. `roughly`
    lets one place stand for a narrow peak, with the width that Laplace's method gives it.
    """
    centre, sd, shortfall = _peak(height, start, stride, limits)
    if roughly and sd < _BELL_SHAPED_BELOW:
        return [centre], float(np.sqrt(2 * np.pi) * sd * np.exp(shortfall))
    step = min(_STEP_IN_SD * sd, _LONGEST_STEP)
    places, top = [centre], height(centre)
    for direction in (-step, step):
        at = centre
        while limits[0] < at + direction < limits[1]:
            at += direction
            places.append(at)
            top = max(top, height(at))
            if height(at) < top - _NEGLIGIBLE:
                break
    return sorted(places), step


def _peak(height: Height, start: float, stride: float, limits: tuple[float, float]) -> _Peak:
    places = [start - stride, start, start + stride]
    for _ in range(40):
        places.sort()
        best = int(np.argmax([height(at) for at in places]))
        if best in (0, len(places) - 1):
            stride *= 1.5
            beyond = float(np.clip(places[best] + (stride if best else -stride), *limits))
            if beyond == places[best]:
                return _Peak(beyond)
            places.append(beyond)
            continue
        around = np.array(places[best - 1 : best + 2]) - places[best]
        drops = [height(at) - height(places[best]) for at in places[best - 1 : best + 2]]
        bend, slope, _ = np.polyfit(around, drops, 2)
        if bend >= 0:
            return _Peak(places[best])
        sd, shift = 1 / np.sqrt(-2 * bend), -slope / (2 * bend)
        # A parabola through far places misjudges the curvature at the top.
        if abs(shift) < sd and np.abs(around).max() < max(4 * sd, 0.3):
            return _Peak(places[best], float(sd), float((shift / sd) ** 2 / 2))
        wider_side = around[np.abs(around).argmax()]
        if abs(shift) < sd:
            shift = np.sign(wider_side) * min(max(2 * sd, 0.1), abs(wider_side) / 2)
        places.append(places[best] + float(shift))
    return _Peak(places[best], float(sd))
