"""An account of a log's rows, and of the stretch of time that it can be trusted for."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

import msgspec
import numpy as np
import polars as pl

from forewarn.logs.events import Part
from forewarn.logs.schema import TableSchema
from forewarn.parallel import kernel

NO_CUSTOMER, NO_DATE, STRAY, AFTER_END = "no customer", "no time", "stray date", "at or after --until"
NOT_WHERE, NOT_LINKED, COPY = "does not meet --where", "not in the link's lookup", "copy of another event"
_FEW_SHARED, _ENOUGH_CUSTOMERS = 0.1, 20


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
    spans: dict[str, tuple[int, int]] = {}
    """The first and last events of each named table that has any."""
    faults: tuple[str, ...] = ()
    """Signs that the input is broken, each with its remedy. They stop a run unless it is forced."""


class Extent(msgspec.Struct, frozen=True):
    """What the times of a log's events show."""

    census: Census
    """It is whole but for its counts of events and customers."""
    bounds: dict[str, tuple[int, int]]
    """The first and last times that are kept of each batch of a part."""


class Headcount(msgspec.Struct, frozen=True):
    customers: int
    type_counts: Counter[str]
    by_table: Counter[str]
    """The customers of each table."""
    shared: Counter[str]
    """How many of those are in another table too."""


def count_heads(bounds: Mapping[str, tuple[int, int]], part: Part) -> Headcount:
    types, keys = Counter[str](), {}
    for name, stored in part.items():
        batch = stored.without_copies().between(*bounds[name])
        types.update(dict(zip(batch.types, _count(batch.type_codes, len(batch.types)).tolist())))
        if ":" not in name:
            keys[name] = batch.customers.keys
    sizes = Counter({name: len(own) for name, own in keys.items()})
    if len(part) == 1:
        return Headcount(sizes.total(), types, sizes, Counter())
    every = pl.concat(keys.values())
    repeated = every.filter(every.is_duplicated()).implode()
    shared = Counter({name: int(own.is_in(repeated).sum()) for name, own in keys.items()})
    customers = pl.concat(b.between(*bounds[name]).customers.keys for name, b in part.items()).n_unique()
    return Headcount(customers, types, sizes, shared)


def take_census(
    tables: Sequence[TableSchema], extent: Extent, headcounts: Sequence[Headcount], notes: Iterable[str]
) -> Census:
    """`headcounts` are of disjoint sets of customers."""
    types, sizes, shared = (
        sum((getattr(count, field) for count in headcounts), Counter[str]())
        for field in ("type_counts", "by_table", "shared")
    )
    customers, faults = sum(count.customers for count in headcounts), []
    for table in sorted(tables, key=lambda table: sizes[table.name]):
        own, both = sizes[table.name], shared[table.name]
        fewer = min(own, customers - own + both)
        if len(sizes) > 1 and fewer >= _ENOUGH_CUSTOMERS and both < _FEW_SHARED * fewer:
            faults.append(
                f"Only {both:,} of the {own:,} customers of the table {table.name!r} are in any other table. "
                f"Check that its column {table.schema.customer!r} has the same identifiers, or link it."
            )
    return msgspec.structs.replace(
        extent.census,
        events=types.total(),
        customers=customers,
        type_counts=dict(sorted(types.items())),
        notes=(*notes, *extent.census.notes),
        faults=(*faults, *extent.census.faults),
    )


@kernel
def _count(codes: np.ndarray, length: int) -> np.ndarray:
    counts = np.zeros(length, np.int64)
    for code in codes:
        counts[code] += 1
    return counts
