"""Customers who seem to leave and come back, when they do neither."""

from math import ceil

import numpy as np
from msgspec.structs import replace

from forewarn.columns.durations import DAY, format_duration, in_words
from forewarn.errors import InputError
from forewarn.features.kernels import active_days
from forewarn.features.measures import Stream
from forewarn.findings.figures import percent
from forewarn.logs.history import History
from forewarn.outcomes.definitions import Target

_EVENTS_TO_READ = 2_000_000
_FEWEST_CUSTOMERS = 10
_LEAST_TRAILING, _MOST_RETURNING = 0.03, 0.8
_BREAK, _EVENTS_OF_A_RETURN = 14 * DAY, 3
_LEAST_SCHEDULED, _LEAST_OF_CHURN = 0.6, 0.02
_SHORTEST_SCHEDULE, _LEEWAY = 6, 0.11
"""In days, and as a share of the period: a month may have 28 days or 31."""


def with_linger(history: History, target: Target, notes: list[str]) -> Target:
    """The target, with the time after an exit within which activity is no return.

    That is how long it takes for the activity of leavers to die away: a farewell, a refund, or the use of
    what is left of a paid term. Customers who exit again, start afresh after a break, or are still active
    did come back.
    """
    if target.kind != "exit":
        return target
    exits = _Exits(history, target)
    died_away = (exits.trails > 0) & (exits.silences > np.maximum(exits.trails, target.horizon))
    trails = exits.trails[died_away & ~exits.started_afresh]
    if len(trails) < max(_FEWEST_CUSTOMERS, _LEAST_TRAILING * exits.count):
        return target
    linger = ceil(1.1 * np.quantile(trails, 0.99, method="higher") / DAY) * DAY
    notes.append(
        f"{percent(len(trails) / len(exits.trails))} of leavers have some activity after their "
        f"{target.event!r} that then dies away, so activity within {in_words(linger)} of it is no return."
    )
    return replace(target, linger=linger)


def check_leavers_stay_gone(history: History, target: Target) -> None:
    """Stop if some event, such as a newsletter, keeps nearly every leaver in the population."""
    exits = _Exits(history, target)
    watched = exits.trails + exits.silences > target.linger + target.active
    back = watched & (exits.trails > target.linger)
    if back.sum() < max(_FEWEST_CUSTOMERS, _MOST_RETURNING * watched.sum()) or 2 * len(back) < exits.count:
        return
    event = history.log.types[np.bincount(exits.last_types[back]).argmax()]
    raise InputError(
        f"{percent(back.sum() / watched.sum())} of the customers with {target.event!r} seem to come back, "
        f"most of them with {event!r}. If that is not their own doing, name what is with --activity. If "
        f"{target.event!r} ends nothing, use --predict event:{target.event}. If they do come back, use "
        "--force."
    )


def check_schedule(history: History, target: Target) -> None:
    """Stop if most of the churners who return were only waiting for their next regular payment."""
    owners, times, _ = _events(history, target.activity)
    if not len(times):
        return
    starts = np.append(np.flatnonzero(np.diff(owners, prepend=-1)), len(owners))
    starts, midnights, _ = active_days(starts, times)
    owners = np.repeat(np.arange(len(starts) - 1), np.diff(starts))
    again, horizon, active = owners[1:] == owners[:-1], target.horizon / DAY, target.active / DAY
    owners, gaps = owners[1:][again], np.diff(midnights)[again] // DAY
    # A silence counts as churn on as many days as it exceeds the horizon.
    weights = np.clip(gaps - horizon, 0, active)
    final = np.clip((history.log.census.end - midnights[starts[1:] - 1]) / DAY - horizon, 0, active).sum()
    scheduled = _on_schedule(owners, gaps, weights)
    returning = weights[scheduled].sum()
    least = max(_LEAST_SCHEDULED * weights.sum(), _LEAST_OF_CHURN * (weights.sum() + final))
    if returning < least or len(np.unique(owners[scheduled])) < _FEWEST_CUSTOMERS:
        return
    period = int(np.bincount(gaps[scheduled], weights[scheduled]).argmax())
    enough = format_duration(ceil((1 + _LEEWAY) * gaps[scheduled].max()) * DAY)
    raise InputError(
        f"Most customers who come back after {in_words(target.horizon)} of silence do so on a schedule, "
        f"after {period} days, as with monthly or yearly bills. They are paid up, yet would count as churn. "
        f"Give --horizon {enough} or more, or predict cancellations from a table of subscriptions. To go on "
        "regardless, use --force."
    )


def _on_schedule(owners: np.ndarray, gaps: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Which gaps are the customer's usual one, and of a length far commoner than those on either side."""
    counted = np.cumsum(np.bincount(gaps, minlength=1))
    lengths = np.arange(len(counted))

    def within(share: float) -> np.ndarray:
        reach = np.ceil(share * lengths).astype(int)
        return np.asarray(
            counted.take(lengths + reach, mode="clip") - counted.take(lengths - reach - 1, mode="clip")
        )

    near, wide = within(_LEEWAY), within(3 * _LEEWAY)
    peaked = (near >= 2 * (wide - near)) & (near >= _FEWEST_CUSTOMERS) & (lengths >= _SHORTEST_SCHEDULE)
    usual = np.bincount(owners, gaps)[owners] / np.bincount(owners)[owners]
    return np.asarray((weights > 0) & peaked[gaps] & (gaps <= (1 + _LEEWAY) * usual))


def _events(history: History, stream: Stream) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The customers, times and types of a stream's events, for as many customers as a check needs."""
    starts = history.starts[: np.searchsorted(history.starts, _EVENTS_TO_READ) + 1]
    owners = np.repeat(np.arange(len(starts) - 1, dtype=np.int32), np.diff(starts))
    wanted = np.array([stream.holds(name) for name in history.log.types])
    rows = np.flatnonzero(wanted[history.types[: starts[-1]]])
    return owners[rows], history.times[rows], history.types[rows]


class _Exits:
    """For each customer's last exit: how long activity went on after it, and the silence since."""

    def __init__(self, history: History, target: Target) -> None:
        leavers, left, _ = _events(history, target.stream)
        owners, times, types = _events(history, target.activity)
        last = np.flatnonzero(np.diff(leavers, append=-1))
        self.count, leavers, left = len(leavers), leavers[last], left[last]
        # A first place that is nobody's serves the leavers who have no activity at all.
        latest = np.searchsorted(owners, leavers, "right")
        theirs = np.append(-1, owners)[latest] == leavers
        self.trails = np.where(theirs, np.maximum(np.append(0, times)[latest] - left, 0), 0)
        self.silences = history.log.census.end - left - self.trails
        self.last_types = np.append(0, types)[latest]
        places = np.searchsorted(leavers, owners).clip(max=max(len(leavers) - 1, 0))
        after = np.flatnonzero((leavers[places] == owners) & (times > left[places])) if len(leavers) else last
        places, previous = places[after], np.append(0, times)[after]
        previous = np.where(np.diff(places, prepend=-1) > 0, left[places], previous)
        resumed = (times[after] - previous > _BREAK) & (latest[places] - after >= _EVENTS_OF_A_RETURN)
        self.started_afresh = np.bincount(places[resumed], minlength=len(leavers)) > 0
