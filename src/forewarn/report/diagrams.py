"""Positions and labels for the pictures that the page draws itself: time lines, bars and steps."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from forewarn.evaluation.timeliness import Band
from forewarn.findings.figures import local_time
from forewarn.findings.records import Driver, Period, Reading, Search

_MOST_PERIODS = 40
_MOST_WINDOWS = 20
_STEP_SAMPLES = 100


class Stretch(NamedTuple):
    """Its ends are shares of the whole time line."""

    start: float
    end: float


class Calendar(NamedTuple):
    start: str
    end: str
    periods: list[tuple[Period, Stretch]]
    outages: list[Stretch]


class StepPicture(NamedTuple):
    driver: Driver
    low: float
    high: float
    path: str
    """In a box 100 wide and 100 high, with no effect half way up."""


def css_share(part: float | None, whole: float | None = 1.0) -> str:
    return f"{min(1.0, max(0.0, (part or 0) / whole)) if whole else 0:.2%}"


def band_name(band: Band) -> str:
    """Both edges are given, since a time within the band may be a fraction of a day."""
    return f"{band.start:,g}\N{EN DASH}{band.end:,g}"


def calendar(reading: Reading) -> Calendar:
    """With very many cutoffs, an even selection that includes the first and last."""
    periods = sorted(reading.periods, key=lambda period: local_time(period.cutoff))
    times = [reading.start, reading.end, periods[0].cutoff, *(period.outcome_end for period in periods)]
    start, end = (pick(filter(None, times), key=local_time) for pick in (min, max))
    length = (local_time(end) - local_time(start)).total_seconds() or 1.0

    def stretch(*ends: str) -> Stretch:
        return Stretch(*((local_time(each) - local_time(start)).total_seconds() / length for each in ends))

    shown = [
        periods[place]
        for place in np.unique(np.linspace(0, len(periods) - 1, _MOST_PERIODS).round().astype(int))
    ]
    spans = [(period, stretch(period.cutoff, period.outcome_end)) for period in shown]
    return Calendar(start, end, spans, [stretch(*outage) for outage in reading.outages[:_MOST_PERIODS]])


def windows(search: Search) -> tuple[str, list[tuple[Driver, float, float]]]:
    """The smallest model that looks at windows, and its features that do, with their far and near edges."""
    models = {"stepwise": search.stepwise, "additive": search.additive, "boosted": search.boosted}
    for name, found in models.items():
        drivers = found.drivers if found else ()
        edges = [(driver, *driver.window_days) for driver in drivers if driver.window_days]
        if bounded := [each for each in edges if np.isfinite(each[1])]:
            return name, bounded[:_MOST_WINDOWS]
    return "", []


def steps(drivers: Sequence[Driver]) -> tuple[float, list[StepPicture]]:
    """Step functions on one shared scale, and the largest effect on that scale."""
    sampled = [(driver, *found) for driver in drivers if (found := _sample(driver))]
    reach = max((float(abs(effects).max()) for *_, effects in sampled), default=0.0)
    return reach, [
        StepPicture(driver, low, high, _path(effects / (reach or 1.0)))
        for driver, low, high, effects in sampled
    ]


def _sample(driver: Driver) -> tuple[float, float, np.ndarray] | None:
    if driver.step is None:
        return None
    cuts = [cut for cut in driver.step.thresholds if np.isfinite(cut)] or [0.0]
    low, high = driver.span or (0.0, 0.0)
    if not 0 < high - low < np.inf:
        margin = (cuts[-1] - cuts[0]) / 10 or 0.5
        low, high = cuts[0] - margin, cuts[-1] + margin
    values = np.linspace(low, high, _STEP_SAMPLES)
    if low <= cuts[0] < values[1]:
        # A split between 0 and 1 can sit just above 0, where it would be too thin to see.
        values[:4] = low
    return low, high, driver.step.effect(values)


def _path(effects: np.ndarray) -> str:
    heights = (50 - 46 * effects).round(1)
    jumps = "".join(f"H{place}V{heights[place]}" for place in np.flatnonzero(np.diff(heights)) + 1)
    return f"M0 {heights[0]}{jumps}H{_STEP_SAMPLES}"
