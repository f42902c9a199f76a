"""Which cutoffs a log can label, and which of them are held out."""

from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass
from math import ceil
from typing import Any

import numpy as np

from forewarn.columns.dates import format_time, parse_time
from forewarn.columns.durations import DAY, HOUR, format_duration, grain, in_words
from forewarn.errors import InputError
from forewarn.features.kernels import active_days
from forewarn.limits import check_limit
from forewarn.logs.history import History
from forewarn.logs.reading import Census

_MOST_PER_HORIZON = 3
"""Closer cutoffs repeat the same outcomes, and cost time for nothing."""
_ROWS_WANTED, _FEWEST_CUTOFFS, _ENOUGH_TO_SPAN, MOST_CUTOFFS = 60_000, 6, 12, 48
_FEWEST_HELD_OUT = 3


@dataclass(frozen=True)
class Schedule:
    """The outcome windows of `training` end by the first of `backtest`; those of `between` overlap it."""

    training: list[int]
    between: list[int]
    backtest: list[int]


def parse_cutoffs(given: Any, timezone: str) -> list[int]:
    """One time or several, in order."""
    several = isinstance(given, Iterable) and not isinstance(given, str)
    cutoffs = sorted({parse_time(time, timezone) for time in (given if several else [given])})
    if not cutoffs:
        raise InputError("The list of cutoffs is empty. Give a time such as 2024-03-01.")
    check_limit("cutoffs", len(cutoffs), "Give fewer.")
    return cutoffs


def cutoffs_wanted(customers: float) -> int:
    """How many cutoffs to take of a population of this size."""
    return int(np.clip(_ROWS_WANTED / max(customers, 1), _FEWEST_CUTOFFS, MOST_CUTOFFS))


def rows_wanted(customers: float) -> int:
    """How many snapshots to keep of a population of this size, so that more cutoffs cost no more time."""
    return int(1.25 * max(_ROWS_WANTED, _FEWEST_CUTOFFS * customers))


def spread_cutoffs(census: Census, horizon: int, wanted: int, after: int | None = None) -> list[int]:
    """About `wanted` cutoffs, back from the last one that has a label.

    The latest are a horizon apart if the log allows. A long log gets a dozen where six or more are wanted,
    with the earlier ones ever further apart, so that they span all but its first tenth.
    """
    unit = grain(horizon)
    last = (census.labelled_until - horizon) // unit * unit
    stride = ceil(horizon / unit) * unit
    first = (
        after if after is not None else census.start + _history_needed(horizon, last - stride - census.start)
    )
    if wanted >= _FEWEST_CUTOFFS:
        wanted = max(wanted, min(_ENOUGH_TO_SPAN, (last - first) // stride + 1))
    steps = max(wanted - 1, 1)
    per_horizon = min(ceil(steps * stride / max(last - first, 1)), _MOST_PER_HORIZON, stride // unit)
    # A short log has none to spare: its first weeks, when everyone is new, are the least like the present.
    spare = max((last - first) * 9 // 10 - steps * stride, 0)
    ages = (step * stride // per_horizon + spare * step**2 // steps**2 for step in range(wanted))
    cutoffs = (last - age // unit * unit for age in ages)
    return sorted(cutoff for cutoff in cutoffs if cutoff >= first)


def _history_needed(horizon: int, room: int) -> int:
    """A horizon of history before the first cutoff, or less where the log has no `room` for that."""
    return max(min(horizon, room // 2), min(horizon, grain(horizon)) // 2)


def has_label(census: Census, horizon: int, cutoff: int) -> bool:
    return cutoff > census.start and cutoff + horizon <= census.labelled_until


def in_outage(census: Census, horizon: int, cutoff: int) -> bool:
    """Whether gaps in the log cover over half of the outcome window."""
    covered = sum(max(0, min(end, cutoff + horizon) - max(start, cutoff)) for start, end in census.outages)
    return 2 * covered > horizon


def schedule(cutoffs: Iterable[int], horizon: int, longest: int = 0) -> Schedule | None:
    """Hold out a sixth of the cutoffs, and at least three.

    Fewer are held out if under half would be left to train on, or none that teaches the `longest` horizon.
    """
    ordered = sorted(set(cutoffs))
    for held in range(min(max(_FEWEST_HELD_OUT, round(len(ordered) / 6)), len(ordered)), 0, -1):
        training = bisect_right(ordered, ordered[-held] - horizon)
        enough = 2 * training >= len(ordered) and ordered[0] + longest <= ordered[-held]
        if training and (held == 1 or enough):
            return Schedule(ordered[:training], ordered[training:-held], ordered[-held:])
    return None


def too_short(census: Census, horizon: int, problem: str, longer: bool = False) -> InputError:
    """Says how much history there is, how much is needed, and a horizon that would fit."""
    span = census.labelled_until - census.start
    unit = DAY if span >= 4 * DAY else HOUR
    fitting = min(span // 4, horizon // 2) // unit * unit or min(span // 4, horizon // 2) // HOUR * HOUR
    if longer:
        fitting = min(span // 4, 2 * horizon) // unit * unit if span // 4 >= horizon + unit else 0
    return InputError(
        f"{problem} The log holds {in_words(max(span, 0) // unit * unit)}, from {format_time(census.start)} "
        f"to {format_time(census.labelled_until)}. A horizon of {format_duration(horizon)} needs at least "
        f"{in_words(2 * horizon + grain(horizon))}, and does well from {in_words(4 * horizon)}. "
        + (f"Try --horizon {format_duration(fitting)}, or a longer log." if fitting else "Use a longer log.")
    )


def missing_horizon(history: History, census: Census) -> InputError:
    """Suggests the wait within which nine in ten returns happen."""
    starts, midnights, _ = active_days(history.starts, history.times)
    gaps = np.delete(np.diff(midnights), starts[1:-1] - 1)
    if not len(gaps):
        return InputError("Give --horizon, such as 30d. No customer in the log returns on a later day.")
    usual = int(np.quantile(gaps, 0.9, method="higher"))
    fitting = max(DAY, min(usual, (census.end - census.start) // 4 // DAY * DAY))
    return InputError(
        f"Give --horizon, the time ahead to predict. Nine in ten returns in this log come within "
        f"{in_words(usual)}, so try --horizon {format_duration(fitting)}"
        + (", the longest that it backtests well." if fitting < usual else ".")
    )


def check_scorable(census: Census, horizon: int, cutoff: int) -> None:
    """Refuse a cutoff before the log, or so long after it that silence would be read into missing data."""
    if cutoff <= census.start:
        raise InputError(
            f"The cutoff {format_time(cutoff)} is not after the log's first event, at "
            f"{format_time(census.start)}, so there is no one to describe. Give a later one."
        )
    gap = cutoff - census.end
    expected_events = census.events * gap / max(census.end - census.start, DAY)
    if gap > max(3 * DAY, horizon // 4) and (expected_events > 20 or gap > 2 * horizon):
        raise InputError(
            f"The cutoff {format_time(cutoff)} is long after the log's last event, at "
            f"{format_time(census.last_event)}, so everyone would look silent. Use a newer log or an earlier "
            "cutoff, or say that the log is complete with --until."
        )
