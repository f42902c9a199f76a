"""An account of a log's rows, and of the stretch of time that it can be trusted for.

It is built in two steps, both of which merge over parts of a log. The parts' `Calendar`s give the
`Extent`; their `Headcount`s within that extent complete the `Census`.
"""

from collections import Counter
from collections.abc import Iterable, Mapping

import msgspec
import numpy as np

from forewarn.columns.dates import format_time
from forewarn.columns.stamps import DAY
from forewarn.errors import InputError
from forewarn.logs.gaps import last_day_is_partial, outages, trusted_days
from forewarn.parallel import kernel

NO_CUSTOMER, NO_DATE, STRAY, AFTER_END = "no customer", "no time", "stray date", "at or after --until"


class Census(msgspec.Struct, frozen=True):
    """Times are microseconds on the log's clock."""

    rows_read: int
    left_out: dict[str, int]
    events: int
    customers: int
    type_counts: dict[str, int]
    start: int
    end: int
    """The default time to score at."""
    labelled_until: int
    """No outcome window may run past this."""
    last_event: int
    outages: tuple[tuple[int, int], ...] = ()
    notes: tuple[str, ...] = ()


class Calendar(msgspec.Struct, frozen=True):
    left_out: dict[str, int]
    days: dict[int, tuple[int, int, int]]
    """For each day since 1970 that has events: how many, the first time and the last."""


class Extent(msgspec.Struct, frozen=True):
    """Events in [start, last_event] are kept."""

    left_out: dict[str, int]
    start: int
    end: int
    labelled_until: int
    last_event: int
    outages: tuple[tuple[int, int], ...]
    notes: tuple[str, ...]


class Headcount(msgspec.Struct, frozen=True):
    customers: int
    type_counts: dict[str, int]


def calendar_of(times: np.ndarray, left_out: Mapping[str, int]) -> Calendar:
    if not len(times):
        return Calendar(dict(left_out), {})
    first = int(times.min()) // DAY
    table = _by_day(times, first, int(times.max()) // DAY - first + 1)
    held = np.flatnonzero(table[:, 0])
    return Calendar(dict(left_out), dict(zip((held + first).tolist(), map(tuple, table[held].tolist()))))


def merge_calendars(calendars: Iterable[Calendar]) -> Calendar:
    """The calendar of all the parts, however the rows were split."""
    left_out: Counter[str] = Counter()
    days: dict[int, tuple[int, int, int]] = {}
    for calendar in calendars:
        left_out.update(calendar.left_out)
        for day, (count, first, last) in calendar.days.items():
            known = days.get(day, (0, first, last))
            days[day] = known[0] + count, min(known[1], first), max(known[2], last)
    return Calendar(dict(left_out), days)


def find_extent(calendar: Calendar, until: int | None, source: str) -> Extent:
    """`calendar` holds only events before `until`."""
    if not calendar.days:
        reasons = ", ".join(f"{reason}: {count:,}" for reason, count in calendar.left_out.items() if count)
        raise InputError(
            f"{source} has no events" + (f" that can be used (rows left out, {reasons})." if reasons else ".")
        )
    days = np.array(sorted(calendar.days))
    table = np.array([calendar.days[day] for day in days.tolist()])
    kept = trusted_days(days, table[:, 0], end_is_known=until is not None)
    strays = np.delete(table, kept, axis=0)
    days, (counts, firsts, lasts) = days[kept], table[kept].T
    end, labelled_until = _ends(days, counts, lasts) if until is None else (until, until)
    gaps = tuple((first * DAY, stop * DAY) for first, stop in outages(days, counts, end // DAY))
    notes = [*_stray_notes(strays), *_outage_notes(gaps)]
    if labelled_until < end:
        notes.append(
            f"The last day, {format_time(labelled_until)}, has far fewer events than usual, so it is "
            "taken as part-finished and gives no labels. If it is whole, state the end with --until."
        )
    left_out = {**calendar.left_out, STRAY: int(strays[:, 0].sum())}
    left_out = {reason: count for reason, count in sorted(left_out.items()) if count}
    return Extent(left_out, int(firsts[0]), end, labelled_until, int(lasts[-1]), gaps, tuple(notes))


def take_census(extent: Extent, headcounts: Iterable[Headcount], notes: Iterable[str] = ()) -> Census:
    """`headcounts` are of disjoint sets of customers."""
    customers, types = 0, Counter[str]()
    for headcount in headcounts:
        customers += headcount.customers
        types.update(headcount.type_counts)
    return Census(
        rows_read=types.total() + sum(extent.left_out.values()),
        events=types.total(),
        customers=customers,
        type_counts=dict(sorted((+types).items())),
        **{**msgspec.structs.asdict(extent), "notes": (*notes, *extent.notes)},
    )


def _ends(days: np.ndarray, counts: np.ndarray, lasts: np.ndarray) -> tuple[int, int]:
    last = int(lasts[-1])
    if (lasts % DAY).any():
        next_second = (last // 1_000_000 + 1) * 1_000_000
        return next_second, next_second
    return last + DAY, last if last_day_is_partial(days, counts) else last + DAY


def _stray_notes(strays: np.ndarray) -> list[str]:
    if not len(strays):
        return []
    count = int(strays[:, 0].sum())
    dates = ", ".join(format_time(time // DAY * DAY) for time in strays[:5, 1].tolist())
    events = "1 event" if count == 1 else f"{count:,} events"
    return [f"Left out {events} dated far from the rest of the log: {dates}{', ...' * (len(strays) > 5)}."]


def _outage_notes(gaps: tuple[tuple[int, int], ...]) -> list[str]:
    return [
        f"There are no events at all from {format_time(start)} to {format_time(end - DAY)} "
        f"({(end - start) // DAY} days), which looks like an outage or a closure."
        for start, end in gaps
    ]


@kernel
def _by_day(times: np.ndarray, first_day: int, length: int) -> np.ndarray:
    table, row = np.zeros((length, 3), np.int64), 0
    table[:, 1], table[:, 2] = np.iinfo(np.int64).max, np.iinfo(np.int64).min
    while row < len(times):  # a run of one day at a time, since most logs are in time order
        day, start = times[row] // DAY, row
        first = last = times[row]
        while row < len(times) and day * DAY <= times[row] < (day + 1) * DAY:
            first, last, row = min(first, times[row]), max(last, times[row]), row + 1
        day -= first_day
        table[day, 0] += row - start
        table[day, 1], table[day, 2] = min(table[day, 1], first), max(table[day, 2], last)
    return table
