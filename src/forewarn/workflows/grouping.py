"""The actual outcome across one column's levels or ranges, and the direction that it takes."""

import math
from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from forewarn.findings.records import Group

Scale = Callable[[float], str] | None
"""How a value is written. None for a measure with no unit that a reader would know."""

_RANGES, _MOST_LEVELS, _FEWEST_ROWS = 5, 6, 20
_PLACES = {2: (0, 4), 3: (0, 2, 4), 4: (0, 1, 3, 4), 5: range(5)}
_PLACE_NAMES = ("the lowest", "a low level", "a middle level", "a high level", "the highest")
_CLEAR, _STEADY = 4, 0.7
"""The standard errors by which a pattern must exceed chance, and the share of it that a trend must span."""


class Grouping(NamedTuple):
    groups: tuple[Group, ...]
    direction: str
    ends: tuple[Group, ...]
    """The two groups that sum it up: the first and last of a trend, or else the highest and lowest."""
    strength: float
    """The share of the outcome's variance that lies between the levels or ranges, if that is clear."""
    of_class: str | None


def by_range(
    values: np.ndarray,
    scale: Scale,
    missing: str,
    labels: np.ndarray,
    weights: np.ndarray,
    classes: tuple[str, ...],
) -> Grouping:
    """In about five ranges of equal size. A value that many rows share is never split."""
    known = np.isfinite(values)
    distinct, counts = np.unique(values[known], return_counts=True)
    starts = _range_starts(counts)
    codes = np.where(known, sum(values >= edge for edge in distinct[starts[1:]]), len(starts))
    spans = list(zip(distinct[starts].tolist(), distinct[np.roll(starts, -1) - 1].tolist()))
    if scale is None:
        names = [_PLACE_NAMES[place] for place in _PLACES.get(len(spans), (2,) * len(spans))]
    else:
        names = [" to ".join(dict.fromkeys(map(scale, span))) for span in spans]
        if len(spans) > 2 and spans[-1][0] < spans[-1][1]:
            names[-1] = f"{scale(spans[-1][0])} or more"
        if len(spans) > 2 and spans[0][0] < spans[0][1] and spans[0][0] % 1:
            names[0] = f"{scale(spans[0][1])} or less"
    return _grouped(codes, [*names, missing], len(spans), labels, weights, classes)


def by_level(
    values: np.ndarray,
    levels: Mapping[int, str],
    missing: str,
    labels: np.ndarray,
    weights: np.ndarray,
    classes: tuple[str, ...],
) -> Grouping:
    """The commonest levels, highest rate first, and then the others together."""
    distinct, places, counts = np.unique(
        np.nan_to_num(values, nan=-1), return_inverse=True, return_counts=True
    )
    shown = np.argsort(-counts, kind="stable")[:_MOST_LEVELS]
    shown = shown[counts[shown] >= min(_FEWEST_ROWS, len(values) / 20)]
    numbers = np.full(len(distinct), len(shown))
    numbers[shown] = np.arange(len(shown))
    names = [levels.get(int(value), missing) for value in distinct[shown]]
    return _grouped(numbers[places], [*names, "all others"], 0, labels, weights, classes)


def _range_starts(counts: np.ndarray) -> np.ndarray:
    """Each range takes about an equal part of the rows that the earlier ones left."""
    below = np.concatenate([[0], np.cumsum(counts)])
    starts = [0] if len(counts) else []
    for left in range(_RANGES, 1, -1) if len(counts) else ():
        wanted = below[starts[-1]] + max(
            (below[-1] - below[starts[-1]]) / left, min(_FEWEST_ROWS, below[-1] / 10)
        )
        start = max(int(np.abs(below - wanted).argmin()), starts[-1] + 1)
        if below[-1] - below[start] < min(_FEWEST_ROWS, below[-1] / 20):
            break
        starts.append(start)
    return np.array(starts, int)


def _grouped(
    codes: np.ndarray,
    names: list[str],
    ordered: int,
    labels: np.ndarray,
    weights: np.ndarray,
    classes: tuple[str, ...],
) -> Grouping:
    """The first `ordered` groups are ranges. With several classes, the one that varies most is shown."""
    sizes = np.bincount(codes, weights, len(names))
    filled = np.flatnonzero(sizes)
    outcomes = [labels == place for place in range(len(classes))] if len(classes) > 2 else [labels]
    rates = np.array([np.bincount(codes, weights * y, len(names))[filled] for y in outcomes]) / sizes[filled]
    shares = sizes[filled] / sizes.sum()
    best = int(np.argmax([_between(each, shares) for each in rates]))
    variance = np.average(np.square(outcomes[best] - rates[best] @ shares), weights=weights) or 1.0
    rows = weights.sum() ** 2 / np.square(weights).sum()
    groups = [Group(names[g], float(s), float(rate)) for g, s, rate in zip(filled, shares, rates[best])]
    ranges = groups[: int((filled < ordered).sum())]

    def strength(some: list[Group]) -> float:
        """Zero unless it is clear. With no pattern, the rows times the share explained are chi-squared."""
        between = _between(np.array([g.rate for g in some]), np.array([g.share for g in some]))
        explained, freedom = between / variance, max(len(some) - 1, 1)
        return float(explained) if explained * rows > freedom + _CLEAR * math.sqrt(2 * freedom) else 0.0

    if not ordered:
        groups.sort(key=lambda group: (group.label == names[-1], -group.rate))
    if not (found := strength(ranges)):
        direction, ends = "by level" if strength(groups) else "unclear", _extremes(groups)
    elif trend := _trend(ranges):
        direction, ends = "raises" if trend > 0 else "lowers", (ranges[0], ranges[-1])
    else:
        direction, ends = "mixed", _extremes(ranges)
    of_class = classes[best] if len(classes) > 2 else None
    return Grouping(tuple(groups), direction, ends, found if ordered else strength(groups), of_class)


def _between(rates: np.ndarray, shares: np.ndarray) -> float:
    """The part of the outcome's variance that lies between these groups."""
    return float(np.square(rates - np.average(rates, weights=shares)) @ shares) if len(rates) else 0.0


def _extremes(groups: list[Group]) -> tuple[Group, Group]:
    return max(groups, key=lambda group: group.rate), min(groups, key=lambda group: group.rate)


def _trend(ranges: list[Group]) -> float:
    """The change from the first range to the last, or zero if the rate mostly goes up and down."""
    rates = np.array([group.rate for group in ranges])
    change = float(rates[-1] - rates[0])
    return change if abs(change) >= _STEADY * np.ptp(rates) else 0.0
