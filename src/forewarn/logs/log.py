"""A log that has been read: in memory, or in parts that are loaded one at a time."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Protocol

import numpy as np
import polars as pl

from forewarn.columns.dates import format_time
from forewarn.columns.identifiers import code_column, stable_hashes
from forewarn.columns.numbers import finite
from forewarn.errors import InputError, listing
from forewarn.io.options import FileOptions
from forewarn.io.sources import Source, is_pandas
from forewarn.logs.census import Census
from forewarn.logs.events import Batch, Part, sampled, unite
from forewarn.logs.schema import LogSchema, Request
from forewarn.logs.tables import describe_tables, sources_of


@dataclass(frozen=True, repr=False)
class Origin:
    """All that is needed to read a log again. It may hold a password, so it is never shown or saved."""

    source: Source
    request: Request
    options: FileOptions
    until: str | date | None = None
    memory: str | int | None = None


class Log(ABC):
    """A part or a sample keeps the schema, census and types of the whole log."""

    def __init__(self, schema: LogSchema, census: Census, origin: Origin) -> None:
        self.schema, self.census, self.origin = schema, census, origin
        self.source, self.from_pandas = (
            describe_tables(origin.source),
            is_pandas(sources_of(origin.source)[0]),
        )
        self.types = tuple(census.type_counts)

    @abstractmethod
    def parts(self) -> Iterator["EventLog"]:
        """The log as disjoint sets of customers, each small enough for memory."""

    @abstractmethod
    def sample(self, share: float) -> "EventLog":
        """The customers whose stable hash is below `share * 2**64`."""

    def __repr__(self) -> str:
        census = self.census
        span = f"{format_time(census.start)} to {format_time(census.last_event)}"
        return (
            f"<log of {census.events:,} events by {census.customers:,} customers, {span}, from {self.source}>"
        )


class EventLog(Log):
    """Events in any order. Customers are sorted by their canonical text. The arrays are not to be changed."""

    def __init__(self, schema: LogSchema, census: Census, origin: Origin, events: Batch) -> None:
        super().__init__(schema, census, origin)
        self._events = events = events.with_types(self.types)
        self.customers: pl.Series = events.customers.originals.alias(schema.customer)
        self.customer_keys: pl.Series = events.customers.keys.alias(schema.customer)
        self.customer_codes: np.ndarray = events.customers.codes
        self.times: np.ndarray = events.times
        self.type_codes: np.ndarray = events.type_codes
        self._values: dict[str, np.ndarray] = {}
        self._texts: dict[str, tuple[np.ndarray, list[str]]] = {}

    @cached_property
    def customer_hashes(self) -> np.ndarray:
        return stable_hashes(self.customers)

    def value(self, name: str) -> np.ndarray:
        """float64 for each event, and NaN where it is missing or infinite."""
        if name not in self._values:
            self._values[name] = finite(self._column(name, self.schema.values, "value"))
        return self._values[name]

    def text(self, name: str) -> tuple[np.ndarray, list[str]]:
        """An int32 code for each event (-1 where it is missing), and the sorted levels."""
        if name not in self._texts:
            coded = code_column(self._column(name, self.schema.labels, "text"))
            self._texts[name] = coded.codes, coded.keys.to_list()
        return self._texts[name]

    def parts(self) -> Iterator["EventLog"]:
        yield self

    def sample(self, share: float) -> "EventLog":
        if share >= 1:
            return self
        return EventLog(self.schema, self.census, self.origin, sampled(self._events, share))

    def _column(self, name: str, known: tuple[str, ...], kind: str) -> pl.Series:
        if name not in known:
            raise InputError(
                f"{self.source} has no {kind} column {name!r}. It has {listing(known) or 'none'}."
            )
        return self._events.details[name]


@dataclass(frozen=True)
class Assembler:
    """Makes a log in memory of the stored events of some customers. It can be sent to another process."""

    schema: LogSchema
    census: Census
    origin: Origin
    bounds: Mapping[str, tuple[int, int]]
    """The first and last times that are kept of each batch of a part."""

    def __call__(self, part: Part, share: float = 1) -> EventLog:
        kept = [
            sampled(batch.without_copies().between(*self.bounds[name]), share) for name, batch in part.items()
        ]
        return EventLog(self.schema, self.census, self.origin, unite(kept, tuple(self.census.type_counts)))


class Parts(Protocol):
    def parts(self) -> Iterator[Part]: ...

    def lowest(self, share: float) -> Part:
        """At least the customers whose stable hash is below `share * 2**64`."""


class PartedLog(Log):
    """A log that is too large to be in memory all at once."""

    def __init__(self, assemble: Assembler, store: Parts) -> None:
        super().__init__(assemble.schema, assemble.census, assemble.origin)
        self._assemble, self._store = assemble, store

    def parts(self) -> Iterator[EventLog]:
        for part in map(self._assemble, self._store.parts()):
            if len(part.times):
                yield part
            del part  # before the next one is loaded

    def sample(self, share: float) -> EventLog:
        return self._assemble(self._store.lowest(share), share)
