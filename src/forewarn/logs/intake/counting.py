"""Count a log's rows and customers, and say what is odd about the counts."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from forewarn.errors import InputError
from forewarn.logs.census import COPY, NOT_LINKED, NOT_WHERE, STRAY, Census
from forewarn.logs.events import Part
from forewarn.logs.extent.calendar import Calendar, calendars_of
from forewarn.logs.extent.ends import Extent
from forewarn.logs.schema import TableSchema
from forewarn.parallel import kernel

_MOST_UNLINKED = 0.5
_FEW_SHARED, _ENOUGH_CUSTOMERS = 0.1, 20


class Headcount(NamedTuple):
    """The counts of one part of a log. Those of several parts add up."""

    customers: int
    types: Counter[str]
    by_table: Counter[str]
    """The customers of each table."""
    shared: Counter[str]
    """How many of those are in another table too."""


class FirstCount(NamedTuple):
    """What one part of a log shows before its ends are known."""

    calendars: dict[str, Calendar]
    heads: Headcount
    spans: dict[str, tuple[int, int]]

    @classmethod
    def of(cls, tables: Sequence[str], part: Part) -> "FirstCount":
        spans = {name: batch.without_copies().span for name, batch in part.items() if len(batch.times)}
        return cls(calendars_of(tables, part), count_heads(spans, part), spans)

    def lies_within(self, bounds: Mapping[str, tuple[int, int]]) -> bool:
        """Whether these bounds leave nothing out, so that `heads` stands."""
        return all(
            bounds[name][0] <= first <= last <= bounds[name][1] for name, (first, last) in self.spans.items()
        )


def count_heads(bounds: Mapping[str, tuple[int, int]], part: Part) -> Headcount:
    types, keys = Counter[str](), {}
    for name, stored in part.items():
        batch = stored.without_copies().between(*bounds.get(name, (0, 0)))
        types.update(dict(zip(batch.types, _count(batch.type_codes, len(batch.types)).tolist())))
        keys[name] = batch.customers.keys
    tables = {name: own for name, own in keys.items() if ":" not in name}
    sizes = Counter({name: len(own) for name, own in tables.items()})
    if len(part) == 1:
        return Headcount(sizes.total(), types, sizes, Counter())
    every = pl.concat(tables.values())
    repeated = every.filter(every.is_duplicated()).implode()
    shared = Counter({name: int(own.is_in(repeated).sum()) for name, own in tables.items()})
    return Headcount(pl.concat(keys.values()).n_unique(), types, sizes, shared)


class Tally:
    """The rows of a log's tables that did not become events."""

    def __init__(self, notes: Sequence[str]) -> None:
        self._notes, self._faults, self._left_out = list(notes), list[str](), Counter[str]()
        self._rows: dict[str, tuple[int, int]] = {}

    def add(self, table: TableSchema, calendar: Calendar, others: Counter[str]) -> None:
        """`others` counts the table's rows that are not in its calendar, by reason."""
        events, left_out = int(calendar.events.sum()), others + Counter({COPY: calendar.copies})
        of = f" of the table {table.name!r}" * bool(table.name)
        if calendar.copies:
            column = table.schema.identifier
            self._notes.append(
                f"Left out {calendar.copies:,} rows{of} that repeat an event and its {column!r}."
            )
        if table.link and (unlinked := left_out[NOT_LINKED]):
            if table.schema.customer not in table.link.columns:
                del left_out[NOT_LINKED]  # they had a customer, so they were kept
            rows, key = events + left_out.total() - left_out[NOT_WHERE], next(iter(table.link.on))
            lacking = f"{unlinked:,} of the {rows:,} rows{of} have a {key!r} that the link's lookup lacks."
            if unlinked > _MOST_UNLINKED * rows:
                raise InputError(
                    f"{lacking} Check the link's `on`, and that both tables spell the key alike."
                )
            self._notes.append(lacking)
        if not events and not table.scheduled:
            self._faults.append(f"The table {table.name!r} has no events that can be used. Check its export.")
        self._left_out += left_out
        self._rows[table.name] = events + left_out.total(), events

    def check_some(self, source: str) -> None:
        if not any(events for _, events in self._rows.values()):
            counts = ", ".join(f"{reason}: {count:,}" for reason, count in self._left_out.items())
            why = f" that can be used (rows left out, {counts})" * bool(counts)
            raise InputError(f"There are no events in {source}{why}.")

    def census(
        self, tables: Sequence[TableSchema], extent: Extent, parts: Sequence[Headcount], training: bool
    ) -> Census:
        customers, *counters = zip(*parts)
        heads = Headcount(sum(customers), *(sum(counts, Counter[str]()) for counts in counters))
        strays = Counter({name: int(hours.events.sum()) for name, hours in extent.strays.items()})
        return Census(
            rows_read=sum(read for read, _ in self._rows.values()),
            left_out=dict(sorted((self._left_out + Counter({STRAY: strays.total()})).items())),
            events=heads.types.total(),
            customers=heads.customers,
            type_counts=dict(sorted(heads.types.items())),
            start=extent.start,
            end=extent.end,
            labelled_until=extent.labelled_until,
            last_event=max(last for _, last in extent.spans.values()),
            outages=extent.outages,
            notes=(*self._notes, *extent.notes),
            spans={name: span for name, span in extent.spans.items() if name},
            table_rows={n: (read, used - strays[n]) for n, (read, used) in self._rows.items() if n},
            faults=(*self._faults, *_identifier_faults(tables, heads, training), *extent.faults),
        )


def _identifier_faults(tables: Sequence[TableSchema], heads: Headcount, training: bool) -> Iterator[str]:
    for table in sorted(tables, key=lambda table: heads.by_table[table.name]):
        own, shared = heads.by_table[table.name], heads.shared[table.name]
        fewer = min(own, heads.customers - own + shared)
        if len(tables) > 1 and fewer >= _ENOUGH_CUSTOMERS and shared < _FEW_SHARED * fewer:
            yield (
                f"Only {shared:,} of the {own:,} customers of the table {table.name!r} are in another table. "
                f"Check that its column {table.schema.customer!r} has the same identifiers, or link it."
            )
    once_each = heads.customers >= max(0.995 * heads.types.total(), 100)
    if training and once_each and not any(table.scheduled for table in tables):
        yield (
            f"The column {tables[0].schema.customer!r} does not repeat: each customer has one event. "
            "Choose the customer with --customer or, for a table of one row each, give --target."
        )


@kernel
def _count(codes: np.ndarray, length: int) -> np.ndarray:
    counts = np.zeros(length, np.int64)
    for code in codes:
        counts[code] += 1
    return counts
