"""A log too large for memory, kept on disk in buckets of customers."""

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from forewarn.columns.identifiers import code_column, stable_hashes
from forewarn.io.raw import RawTable, stack
from forewarn.io.scratch import Scratch
from forewarn.io.sources import describe
from forewarn.logs.census import Calendar, Extent, find_extent, merge_calendars, take_census
from forewarn.logs.events import Events, check_types, convert
from forewarn.logs.log import EventLog, Log, Origin, sampled
from forewarn.logs.schema import LogSchema
from forewarn.parallel import in_threads

_KEYS = ["customer", "time", "type"]
_BUCKETS_PER_PART = 3


class Spill:
    """Events on disk. A bucket is a range of customer hashes, so a sample reads only the first few."""

    def __init__(self, schema: LogSchema, parts: int) -> None:
        self._schema, self._scratch = schema, Scratch()
        self._types: dict[str, None] = {}
        self._details = {name: f"detail {place}" for place, name in enumerate(schema.values + schema.labels)}
        self.files: list[list[Path]] = [[] for _ in range(min(parts * _BUCKETS_PER_PART, 4096))]
        self.rows = [0] * len(self.files)

    def add(self, raw: RawTable, until: int | None) -> Calendar:
        events, calendar = convert(raw, self._schema, until)
        self._types.update(dict.fromkeys(events.types))
        check_types(len(self._types), self._schema)
        events = events.with_types(tuple(self._types))
        customers = events.customers
        buckets = ((stable_hashes(customers.originals) >> 32) * len(self.files) >> 32).astype(np.uint16)
        keys = customers.originals.gather(customers.codes), events.times, events.type_codes
        details = {stored: events.details[name] for name, stored in self._details.items()}
        frame = pl.DataFrame({**dict(zip(_KEYS, keys)), **details, "bucket": buckets[customers.codes]})
        in_threads(self._write, frame.partition_by("bucket", as_dict=True, include_key=False).items())
        return calendar

    def load(self, buckets: Iterable[int], details: bool = True) -> Events:
        paths = [path for bucket in buckets for path in self.files[bucket]]
        frame = stack([pl.read_ipc(path, columns=None if details else _KEYS) for path in paths])
        rest = pl.DataFrame({name: frame[stored] for name, stored in self._details.items() if details})
        times, type_codes = frame["time"].to_numpy(), frame["type"].to_numpy(writable=True)
        return Events(code_column(frame["customer"]), times, type_codes, tuple(self._types), rest)

    def held(self) -> list[int]:
        return [bucket for bucket, rows in enumerate(self.rows) if rows]

    def _write(self, piece: tuple[tuple[int, ...], pl.DataFrame]) -> None:
        (bucket,), frame = piece
        self.files[bucket].append(self._scratch.keep(partial(frame.write_ipc, compression="lz4")))
        self.rows[bucket] += frame.height


class PartedLog(Log):
    """Its files go when it does."""

    def __init__(
        self,
        schema: LogSchema,
        origin: Origin,
        batches: Iterable[RawTable],
        parts: int,
        until: int | None,
        notes: Sequence[str] = (),
    ) -> None:
        self._spill = spill = Spill(schema, parts)
        calendar = merge_calendars(spill.add(raw, until) for raw in batches)
        self._extent: Extent = find_extent(calendar, until, describe(origin.source))
        self._part_rows = sum(spill.rows) / parts
        headcounts = (spill.load([b], details=False).within(self._extent).headcount() for b in spill.held())
        super().__init__(schema, take_census(self._extent, headcounts, notes), origin)

    def parts(self) -> Iterator[EventLog]:
        for buckets in self._groups():
            part = self._part(self._spill.load(buckets))
            if len(part.times):
                yield part
            del part  # before the next one is loaded

    def sample(self, share: float) -> EventLog:
        held, stop = self._spill.held(), math.floor(share * len(self._spill.rows)) + 1
        return self._part(sampled(self._spill.load([b for b in held if b < stop] or held[:1]), share))

    def _part(self, events: Events) -> EventLog:
        return EventLog(self.schema, self.census, self.origin, events.within(self._extent))

    def _groups(self) -> Iterator[list[int]]:
        """Neighbouring buckets up to a part's size. One with a very busy customer stands alone."""
        group, rows = list[int](), 0
        for bucket in self._spill.held():
            if group and rows + self._spill.rows[bucket] > 1.1 * self._part_rows:
                yield group
                group, rows = [], 0
            group.append(bucket)
            rows += self._spill.rows[bucket]
        yield group
