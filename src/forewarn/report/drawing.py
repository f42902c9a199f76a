"""Where the marks of a line chart go. The page's template draws them as inline SVG.

Every chart is about as wide as a phone, so its text reads at any page width.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

LEFT, RIGHT, TOP, BOTTOM = 60, 320, 10, 220
_MOST_STEPS = 5


class Series(NamedTuple):
    """A point whose `y` is None is left out."""

    name: str
    x: Sequence[float]
    y: Sequence[float | None]
    colour: str = "main"
    look: str = "line"
    """line, dashed, joined (a line with dots), dots or ring."""


class Axis(NamedTuple):
    label: str
    tick: Callable[[float], str] = "{:z,.6g}".format
    reach: tuple[float, ...] = ()
    """Values that it must show, besides those of the series."""
    ticks: Sequence[float] | None = None
    whole: bool = False


class Ruler(NamedTuple):
    label: str
    ticks: list[tuple[float, str]]
    """The place in the picture and the text of each."""


class Chart(NamedTuple):
    x: Ruler
    y: Ruler
    marks: list[tuple[Series, list[tuple[float, float]]]]
    """Each series with its places in the picture. The first is drawn on top."""


def draw(x: Axis, y: Axis, series: Sequence[Series]) -> Chart:
    points = [
        [(a, b) for a, b in zip(each.x, each.y) if b is not None and math.isfinite(b)] for each in series
    ]
    across, along_x = _ruled(x, [a for each in points for a, _ in each], LEFT, RIGHT)
    upward, along_y = _ruled(y, [b for each in points for _, b in each], BOTTOM, TOP)
    places = ([(across(a), upward(b)) for a, b in each] for each in points)
    return Chart(along_x, along_y, [(each, found) for each, found in zip(series, places) if found])


def _ruled(axis: Axis, values: list[float], start: int, end: int) -> tuple[Callable[[float], float], Ruler]:
    shown = [*values, *axis.reach] or [0.0]
    low, high = min(shown), max(shown)
    if math.isclose(low, high):
        low, high = low - 0.5, high + 0.5

    def place(value: float) -> float:
        return round(start + (end - start) * (value - low) / (high - low), 1)

    ticks = _round_values(low, high, axis.whole) if axis.ticks is None else axis.ticks
    return place, Ruler(axis.label, [(place(tick), axis.tick(tick)) for tick in ticks])


def _round_values(low: float, high: float, whole: bool) -> list[float]:
    """Multiples of 1, 2 or 5 times a power of ten."""
    least = max((high - low) / _MOST_STEPS, whole)
    power = 10.0 ** math.floor(math.log10(least))
    step = next(factor * power for factor in (1, 2, 5, 10) if factor * power >= least * (1 - 1e-9))
    return list(step * np.arange(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1))
