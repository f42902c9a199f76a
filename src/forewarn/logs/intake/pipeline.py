"""The one way in which a log is read, whether it is then kept in memory, on disk or in Spark."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Protocol, TypeVar

import polars as pl

from forewarn.columns.dates import parse_time
from forewarn.io.options import FileOptions
from forewarn.io.raw import Wanted
from forewarn.io.sources import Source
from forewarn.limits import memory_cap
from forewarn.logs.events import Part
from forewarn.logs.extent.calendar import merge_calendars
from forewarn.logs.extent.ends import Extent
from forewarn.logs.intake.conversion import Converter, check_types
from forewarn.logs.intake.counting import FirstCount, Tally, count_heads
from forewarn.logs.intake.requests import shared_settings, table_requests, with_defaults
from forewarn.logs.intake.rows import LocalRows, Rows
from forewarn.logs.intake.sieve import naming
from forewarn.logs.intake.spill import Spill
from forewarn.logs.intake.table_reader import TableReader
from forewarn.logs.log import Assembler, Log, Origin, PartedLog, Parts
from forewarn.logs.schema import united_schema
from forewarn.logs.tables import describe_tables
from forewarn.progress import announce

Result = TypeVar("Result")
# Shares of the memory cap. Conversion, and then the features, need room beside the rows themselves.
_WHOLE, _PART = 0.35, 0.1


class Store(Parts, Protocol):
    """Converted events, kept in parts that share no customer."""

    def add(self, rows: Rows, wanted: Wanted, convert: Converter) -> Counter[str]:
        """Keep a table's events, and count its other rows by reason."""

    def each(self, work: Callable[[Part], Result]) -> list[Result]:
        """What `work` makes of each part, which may come without its details."""


class InMemory:
    def __init__(self) -> None:
        self._part: Part = {}

    def add(self, rows: Rows, wanted: Wanted, convert: Converter) -> Counter[str]:
        part, left_out = convert(rows.collect())
        self._part = {**self._part, **part}
        return left_out

    def each(self, work: Callable[[Part], Result]) -> list[Result]:
        return [work(self._part)]

    def parts(self) -> Iterator[Part]:
        yield self._part

    def lowest(self, share: float) -> Part:
        return self._part


class ThisMachine:
    """Where a log is read and kept. Spark is the other such place."""

    def open(self, source: Source, options: FileOptions) -> Rows:
        return LocalRows(source, options)

    def store(self, tables: Sequence[Rows], origin: Origin) -> Store:
        """Memory if the tables fit in it. A frame is there already, so only a stated cap splits it."""
        local, cap = [rows for rows in tables if isinstance(rows, LocalRows)], memory_cap(origin.memory)
        size = sum(rows.size(count_frames=bool(origin.memory)) for rows in local)
        if size <= _WHOLE * cap:
            return InMemory()
        announce("Splitting the log by customer")
        for rows in local:
            rows.split(cap)
        return Spill(math.ceil(size / (_PART * cap)))


def read_log(origin: Origin) -> Log:
    assemble, store = take_in(origin, ThisMachine())
    return assemble(store.lowest(1)) if isinstance(store, InMemory) else PartedLog(assemble, store)


def take_in(origin: Origin, place: ThisMachine) -> tuple[Assembler, Store]:
    """Judge each table's columns, convert and store its rows, and then find the log's ends."""
    announce("Reading the log")
    origin = shared_settings(origin)
    readers = _open_tables(origin, place)
    store = place.store([reader.rows for reader in readers], origin)
    surveyed = []
    for reader in readers:
        with naming(reader.name):
            surveyed.append(reader.survey())
    tables = [table for table, _ in surveyed]
    schema = united_schema(tables)
    until = None if origin.until is None else parse_time(origin.until, schema.timezone)
    customer_type = _common_type([reader.customer_type for reader in readers])
    left_out, tally = {}, Tally([note for reader in readers for note in reader.notes])
    for table, sieve in surveyed:
        reader = readers.pop(0)  # so that each table's raw rows go once they are converted
        with naming(table.name):
            convert = Converter(table, sieve, until, customer_type)
            left_out[table.name] = store.add(reader.rows, reader.wanted(), convert)
    counts = store.each(partial(FirstCount.of, list(left_out)))
    calendars = merge_calendars([count.calendars for count in counts])
    for table in tables:
        tally.add(table, calendars[table.name], left_out[table.name])
    tally.check_some(describe_tables(origin.source))
    extent = Extent(tables, calendars, until)
    heads = [count.heads for count in counts]
    if not all(count.lies_within(extent.bounds) for count in counts):
        heads = store.each(partial(count_heads, extent.bounds))
    census = tally.census(tables, extent, heads, training=not origin.request.like)
    check_types(len(census.type_counts))
    return Assembler(schema, census, origin, extent.bounds), store


def _open_tables(origin: Origin, place: ThisMachine) -> list[TableReader]:
    asked, readers = table_requests(origin), []
    for table in asked:
        with naming(table.name):
            readers.append(TableReader(table, place.open))
    for reader, request in zip(readers, with_defaults(asked, [r.columns for r in readers], origin.request)):
        reader.request = request
        if isinstance(reader.rows, LocalRows):
            with naming(reader.name):
                reader.rows.wanted = reader.wanted()
    return readers


def _common_type(types: Sequence[pl.DataType]) -> pl.DataType | None:
    """The type that can hold every table's identifiers, or None if they have one already."""
    if len(set(types)) == 1:
        return None
    whole = all(t.is_numeric() and t not in (pl.UInt64, pl.Int128) and not t.is_decimal() for t in types)
    return pl.Int64() if whole else pl.String()
