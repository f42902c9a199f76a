"""The rows of a source, wherever they are: in memory, in files that are read in batches, or in Spark."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cached_property
from typing import Protocol, Self, TypeVar

import polars as pl

from forewarn.io.options import FileOptions
from forewarn.io.raw import RawTable, Wanted, as_strings, join_tables
from forewarn.io.sources import Reader, Source, every

Result = TypeVar("Result")
SAMPLE_ROWS, _SAMPLE_BYTES = 1000, 10**6
_BATCH_SHARE = 0.04
"""Of the memory cap. Conversion needs room beside the rows themselves."""


class Rows(Protocol):
    head: RawTable
    """Every column, and no rows."""
    whole: bool
    """Whether all the rows come in one batch."""

    @property
    def sample(self) -> RawTable:
        """Every column of the first rows."""

    def each(self, work: Callable[[Iterable[RawTable]], Result], wanted: Wanted) -> list[Result]:
        """What `work` makes of the batches of each partition, which have at least the `wanted` columns."""

    def collect(self) -> RawTable:
        """All the rows, in memory."""


class Evidence(Protocol):
    def add(self, raw: RawTable) -> object: ...

    def merge(self, later: Self) -> None: ...


Gathered = TypeVar("Gathered", bound=Evidence)


def gather(
    rows: Rows, blank: Gathered, wanted: Wanted, prepare: Callable[[RawTable], RawTable] = lambda raw: raw
) -> Gathered:
    """The evidence of all the rows. Each partition adds its own to a copy of `blank`."""

    def work(batches: Iterable[RawTable]) -> Gathered:
        for raw in batches:
            blank.add(prepare(raw))
        return blank

    first, *others = rows.each(work, wanted) or [blank]
    for other in others:
        first.merge(other)
    return first


class LocalRows:
    """A source on this machine, which is one partition. It is read once unless it is `split`."""

    def __init__(self, source: Source, options: FileOptions) -> None:
        self._reader = Reader(source, options)
        self.head, self.whole = self._reader.head, True
        self.wanted: Wanted = every
        self._batch_size = 0

    def size(self, count_frames: bool) -> int:
        """Roughly the bytes that the `wanted` columns take in memory."""
        return self._reader.size(self.wanted) if count_frames or not self._reader.in_memory else 0

    def split(self, cap: int) -> None:
        self.whole, self._batch_size = False, int(_BATCH_SHARE * cap)

    @cached_property
    def sample(self) -> RawTable:
        if self.whole:
            return self.collect().head(SAMPLE_ROWS)
        first = list[RawTable]()
        for raw in self._reader.batches(self.wanted, min(self._batch_size, _SAMPLE_BYTES)):
            first.append(raw)
            if sum(raw.frame.height for raw in first) >= SAMPLE_ROWS:
                break
        return join_tables(first, self._reader.name).head(SAMPLE_ROWS)

    def each(self, work: Callable[[Iterable[RawTable]], Result], wanted: Wanted) -> list[Result]:
        if self.whole:
            return [work([self.collect()])]
        return [work(map(self._typed_as_head, self._reader.batches(wanted, self._batch_size)))]

    def _typed_as_head(self, raw: RawTable) -> RawTable:
        """A column that is text in one file is text in every batch, as it would be in memory."""
        texts = [c for c in raw.frame if c.dtype != pl.String and self.head.frame.schema[c.name] == pl.String]
        return replace(raw, frame=raw.frame.with_columns(map(as_strings, texts))) if texts else raw

    def collect(self) -> RawTable:
        return self._all

    @cached_property
    def _all(self) -> RawTable:
        return self._reader.whole(self.wanted)
