"""Raw rows converted by a schema into events, and a count of those left out."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from forewarn.columns.dates import NO_TIME, parse_times
from forewarn.columns.identifiers import Coded, code_column, code_identifiers
from forewarn.columns.numbers import parse_numbers
from forewarn.columns.stamps import EARLIEST, LATEST
from forewarn.columns.variety import value_hashes
from forewarn.io.matching import matching
from forewarn.io.raw import RawTable
from forewarn.limits import check_limit
from forewarn.logs.census import AFTER_END, NO_CUSTOMER, NO_DATE
from forewarn.logs.events import Batch, Part
from forewarn.logs.intake.sieve import Sieve, naming
from forewarn.logs.schema import BLANK_TYPE, ONLY_TYPE, TableSchema
from forewarn.parallel import in_threads, kernel


@dataclass(frozen=True)
class Converter:
    """All that it takes to turn a table's rows into events. It can be sent to another process."""

    table: TableSchema
    sieve: Sieve
    until: int | None
    customer_type: pl.DataType | None = None
    """The type that the identifiers take, where the tables of a log do not agree on one."""

    def __call__(self, raw: RawTable) -> tuple[Part, Counter[str]]:
        """The events before `until`, stray dates and copies included, and the other rows by reason."""
        with naming(self.table.name):
            raw, sifted = self.sieve(raw)
            table, left_out = self.table, Counter(sifted)
            readers: list[Callable[[RawTable], Any]] = [
                self._customers,
                self._types,
                self._times,
                self._details,
            ]
            customers, (type_codes, types), times, details = in_threads(lambda read: read(raw), readers)
            events = Batch(customers, times, type_codes, types, details)
            keep = customers.codes >= 0
            left_out[NO_CUSTOMER] = len(keep) - int(np.count_nonzero(keep))
            tests = {NO_DATE: times != NO_TIME} | (
                {} if self.until is None else {AFTER_END: times < self.until}
            )
            for reason, passes in tests.items():
                left_out[reason] = int(np.count_nonzero(keep > passes))
                keep &= passes
            late = {table.known_type(column): self._known(raw, events, column) for column in table.known}
            if late:
                later = [table.column_name(column) for column in table.known]
                events = replace(events, details=pl.DataFrame([c for c in details if c.name not in later]))
            identifiers = self._identifiers(raw)
            part = {table.name: _fingerprinted(events, identifiers).take(keep)}
            for name, batch in late.items():
                part[name] = _fingerprinted(batch, identifiers).take(keep & (batch.times != NO_TIME))
            return part, left_out

    def _known(self, raw: RawTable, events: Batch, column: str) -> Batch:
        """One column's values as events of their own, at the times when they were filled in."""
        known = self._times(raw, self.table.known[column])
        times = np.where(known == NO_TIME, NO_TIME, np.maximum(known, events.times))
        details = pl.DataFrame([c for c in events.details if c.name == self.table.column_name(column)])
        return Batch(
            events.customers, times, np.zeros(len(times), np.int16), (self.table.known_type(column),), details
        )

    def _customers(self, raw: RawTable) -> Coded:
        schema = self.table.schema
        coded = code_identifiers(raw, raw.find(schema.customer))
        if schema.guests:
            guests = coded.keys.is_in(schema.guests).arg_true().to_numpy()
            coded = replace(coded, codes=np.where(np.isin(coded.codes, guests), np.int32(-1), coded.codes))
        if self.customer_type is None:
            return coded
        return replace(coded, originals=coded.keys.cast(self.customer_type))

    def _times(self, raw: RawTable, name: str | None = None) -> np.ndarray:
        schema = self.table.schema
        name = name or schema.time
        times = parse_times(raw, raw.find(name), schema.spellings.get(name, ""), schema.timezone)
        if not EARLIEST <= (times.min() or 0) <= (times.max() or 0) <= LATEST:  # type: ignore[operator]
            times = times.clip(EARLIEST, LATEST)  # a database's "infinity" becomes a stray date
        return times.fill_null(NO_TIME).to_numpy()

    def _types(self, raw: RawTable) -> tuple[np.ndarray, tuple[str, ...]]:
        event = self.table.schema.event
        if event is None:
            return np.zeros(raw.frame.height, np.int16), (self.table.type_name(ONLY_TYPE),)
        coded = code_column(raw.frame[raw.find(event)])
        check_types(len(coded.keys))
        codes, types = coded.codes.astype(np.int16), coded.keys.to_list()
        if codes.min(initial=0) < 0:
            named = sorted({*types, BLANK_TYPE})
            codes, types = np.searchsorted(named, [*types, BLANK_TYPE]).astype(np.int16)[codes], named
        return codes, tuple(map(self.table.type_name, types))

    def _details(self, raw: RawTable) -> pl.DataFrame:
        schema = self.table.schema
        values = {
            name: parse_numbers(raw, raw.find(name), schema.spellings.get(name, "")).rechunk()
            for name in schema.values
        }
        columns = values | {name: raw.frame[raw.find(name)] for name in schema.labels}
        return pl.DataFrame({self.table.column_name(name): column for name, column in columns.items()})

    def _identifiers(self, raw: RawTable) -> np.ndarray | None:
        """A hash of each row's event identifier, which a later export need not have."""
        name = self.table.schema.identifier and matching(self.table.schema.identifier, raw.frame.columns)
        return raw.study(value_hashes, name) if name else None


def check_types(count: int) -> None:
    check_limit("event types", count, "Check that --event names the right column.")


def _fingerprinted(events: Batch, identifiers: np.ndarray | None) -> Batch:
    if identifiers is None:
        return events
    prints = identifiers ^ pl.Series(events.types, dtype=pl.String).hash().to_numpy()[events.type_codes]
    for facts in (
        events.times,
        *(column.fill_nan(None).to_numpy() for column in events.details if column.dtype == pl.Float64),
    ):
        _mix(prints, facts.view(np.uint64))
    prints[identifiers == 0] = 0
    return replace(events, fingerprints=prints.view(np.int64))


@kernel
def _mix(prints: np.ndarray, facts: np.ndarray) -> None:
    for row in range(len(prints)):
        mixed = (prints[row] ^ facts[row]) * np.uint64(0x9E3779B97F4A7C15)
        prints[row] = mixed ^ (mixed >> np.uint64(32))
