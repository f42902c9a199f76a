"""How many events and customers a table has in each hour. The calendars of a log's parts add up."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from forewarn.columns.stamps import DAY
from forewarn.logs.events import Batch, Part
from forewarn.parallel import kernel

HOUR = DAY // 24
_EVENTS, _CUSTOMERS, _FIRST, _LAST = range(4)
_BITS = 512
"""An hour's customers are counted by the bits that they set, which tells up to about 3,000 of them apart."""


@dataclass(frozen=True)
class Calendar:
    """One row for each stretch of time that has events, in order."""

    table: np.ndarray
    copies: int = 0
    """The rows that were not counted, because they repeat another event."""

    @property
    def events(self) -> np.ndarray:
        return self.table[:, _EVENTS]

    @property
    def customers(self) -> np.ndarray:
        return self.table[:, _CUSTOMERS]

    @property
    def firsts(self) -> np.ndarray:
        return self.table[:, _FIRST]

    @property
    def lasts(self) -> np.ndarray:
        return self.table[:, _LAST]

    @cached_property
    def daily(self) -> "Calendar":
        return _grouped(self.table, DAY)

    @property
    def days(self) -> np.ndarray:
        """The day of each row, counted from 1970."""
        return self.firsts // DAY

    @property
    def is_timed(self) -> bool:
        """Whether the events have times of day, and not only dates."""
        return bool((self.lasts % DAY).any())

    def until(self, last: int) -> "Calendar":
        return self[: int(np.searchsorted(self.firsts, last, "right"))]

    def __len__(self) -> int:
        return len(self.table)

    def __getitem__(self, rows: np.ndarray | slice) -> "Calendar":
        return Calendar(self.table[rows])


def calendars_of(tables: Iterable[str], part: Part) -> dict[str, Calendar]:
    return {name: _calendar_of(part[name]) for name in tables}


def merge_calendars(parts: Sequence[Mapping[str, Calendar]]) -> dict[str, Calendar]:
    return {name: pooled([part[name] for part in parts]) for name in parts[0]}


def pooled(calendars: Sequence[Calendar]) -> Calendar:
    if len(calendars) == 1:
        return calendars[0]
    table = np.concatenate([calendar.table for calendar in calendars])
    hours = _grouped(table[np.argsort(table[:, _FIRST], kind="stable")], HOUR)
    return Calendar(hours.table, sum(calendar.copies for calendar in calendars))


def _calendar_of(stored: Batch) -> Calendar:
    events = stored.without_copies()
    if not len(events.times):
        return Calendar(np.empty((0, 4), np.int64))
    first, last = (time // DAY for time in events.span)
    table = _by_hour(events.times, events.customers.codes, first, last - first + 1)
    table = table[table[:, _EVENTS] > 0]
    unset = np.maximum(_BITS - table[:, _CUSTOMERS], 1)
    table[:, _CUSTOMERS] = np.minimum(np.round(_BITS * np.log(_BITS / unset)), table[:, _EVENTS])
    return Calendar(table[np.argsort(table[:, _FIRST], kind="stable")], len(stored.times) - len(events.times))


def _grouped(table: np.ndarray, length: int) -> Calendar:
    if not len(table):
        return Calendar(table)
    periods = table[:, _FIRST] // length
    starts = np.flatnonzero(np.diff(periods, prepend=periods[0] - 1))
    ways = np.add, np.add, np.minimum, np.maximum
    return Calendar(np.column_stack([way.reduceat(column, starts) for way, column in zip(ways, table.T)]))


@kernel
def _by_hour(times: np.ndarray, customers: np.ndarray, first_day: int, days: int) -> np.ndarray:
    """24 rows for each day that has events. Their column of customers holds the number of bits set."""
    places, held = np.full(days, -1, np.int32), 0
    table = np.zeros((24 * min(days, len(times), 2048), 4), np.int64)
    bits = np.zeros((len(table), _BITS // 8), np.uint8)
    row, origin = 0, first_day * DAY
    while row < len(times):  # a run of one hour at a time, since most logs are in time order
        hour = np.int64(np.uint64(times[row] - origin) // np.uint64(HOUR))
        day, start, begins = hour // 24, row, origin + hour * HOUR
        if places[day] < 0:
            places[day], held = held, held + 1
            if 24 * held > len(table):
                table = np.concatenate((table, np.zeros_like(table)))
                bits = np.concatenate((bits, np.zeros_like(bits)))
        place, first, last, new = 24 * places[day] + hour - 24 * day, times[row], times[row], 0
        while row < len(times) and begins <= times[row] < begins + HOUR:
            byte, bit = (customers[row] >> 3) & (_BITS // 8 - 1), customers[row] & 7
            new += 1 - ((bits[place, byte] >> bit) & 1)
            bits[place, byte] |= 1 << bit
            first, last, row = min(first, times[row]), max(last, times[row]), row + 1
        if table[place, _EVENTS]:
            first, last = min(first, table[place, _FIRST]), max(last, table[place, _LAST])
        table[place, _EVENTS] += row - start
        table[place, _CUSTOMERS] += new
        table[place, _FIRST], table[place, _LAST] = first, last
    return table
