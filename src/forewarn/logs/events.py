"""Raw rows converted by a schema into events, and an account of those left out."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from forewarn.columns.dates import NO_TIME, parse_times
from forewarn.columns.identifiers import Coded, code_column, code_identifiers
from forewarn.columns.numbers import parse_numbers
from forewarn.columns.stamps import EARLIEST, LATEST
from forewarn.io.raw import RawTable
from forewarn.limits import check_limit
from forewarn.logs.census import AFTER_END, NO_CUSTOMER, NO_DATE, Calendar, Extent, Headcount, calendar_of
from forewarn.logs.schema import LogSchema
from forewarn.parallel import in_threads, kernel

ONLY_TYPE, BLANK_TYPE = "event", "unknown"


@dataclass(frozen=True)
class Events:
    customers: Coded
    times: np.ndarray
    type_codes: np.ndarray
    types: tuple[str, ...]
    details: pl.DataFrame
    """Values as Float64, and texts as they came."""

    def take(self, keep: np.ndarray) -> "Events":
        if keep.all():
            return self
        details = self.details.filter(keep) if self.details.width else self.details
        return Events(self.customers.take(keep), self.times[keep], self.type_codes[keep], self.types, details)

    def within(self, extent: Extent) -> "Events":
        return self.take((self.times >= extent.start) & (self.times <= extent.last_event))

    def headcount(self) -> Headcount:
        counts = _count(self.type_codes, len(self.types)).tolist()
        return Headcount(len(self.customers.keys), dict(zip(self.types, counts)))

    def with_types(self, types: tuple[str, ...]) -> "Events":
        """Coded by another list of types, which has every type that occurs here."""
        if types == self.types:
            return self
        places = {name: place for place, name in enumerate(types)}
        codes = np.array([places.get(name, -1) for name in self.types], np.int16)[self.type_codes]
        return Events(self.customers, self.times, codes, types, self.details)


def convert(raw: RawTable, schema: LogSchema, until: int | None) -> tuple[Events, Calendar]:
    """The rows that have a customer and a time before `until`. Stray dates are still among them."""
    readers: list[Callable[[RawTable, LogSchema], Any]] = [_customers, _types, _times, _details]
    customers, (type_codes, types), times, details = in_threads(lambda read: read(raw, schema), readers)
    events = Events(customers, times, type_codes, types, details)
    keep, left_out = customers.codes >= 0, {}
    left_out[NO_CUSTOMER] = len(keep) - int(np.count_nonzero(keep))
    tests = {NO_DATE: times != NO_TIME} | ({} if until is None else {AFTER_END: times < until})
    for reason, passes in tests.items():
        left_out[reason] = int(np.count_nonzero(keep > passes))
        keep &= passes
    events = events.take(keep)
    return events, calendar_of(events.times, left_out)


def check_types(count: int, schema: LogSchema) -> None:
    check_limit("event types", count, f"Check that {schema.event!r} is the right column for --event.")


def _customers(raw: RawTable, schema: LogSchema) -> Coded:
    return code_identifiers(raw, raw.find(schema.customer))


def _times(raw: RawTable, schema: LogSchema) -> np.ndarray:
    times = parse_times(raw, raw.find(schema.time), schema.spellings.get(schema.time, ""), schema.timezone)
    if not EARLIEST <= (times.min() or 0) <= (times.max() or 0) <= LATEST:  # type: ignore[operator]
        times = times.clip(EARLIEST, LATEST)  # a database's "infinity" becomes a stray date
    return times.fill_null(NO_TIME).to_numpy()


def _types(raw: RawTable, schema: LogSchema) -> tuple[np.ndarray, tuple[str, ...]]:
    if schema.event is None:
        return np.zeros(raw.frame.height, np.int16), (ONLY_TYPE,)
    coded = code_column(raw.frame[raw.find(schema.event)])
    check_types(len(coded.keys), schema)
    codes, types = coded.codes.astype(np.int16), coded.keys.to_list()
    if codes.min(initial=0) >= 0:
        return codes, tuple(types)
    named = sorted({*types, BLANK_TYPE})
    return np.searchsorted(named, [*types, BLANK_TYPE]).astype(np.int16)[codes], tuple(named)


def _details(raw: RawTable, schema: LogSchema) -> pl.DataFrame:
    values = {
        name: parse_numbers(raw, raw.find(name), schema.spellings.get(name, "")).rechunk()
        for name in schema.values
    }
    return pl.DataFrame(values | {name: raw.frame[raw.find(name)] for name in schema.labels})


@kernel
def _count(codes: np.ndarray, length: int) -> np.ndarray:
    counts = np.zeros(length, np.int64)
    for code in codes:
        counts[code] += 1
    return counts
