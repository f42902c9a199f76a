"""The rows of a source, wherever they are: in memory, in files that are read in batches, or in Spark."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from typing import Protocol, Self, TypeVar

import polars as pl

from forewarn.io.formats import Wanted, loaded_size
from forewarn.io.options import FileOptions
from forewarn.io.raw import RawTable, join_tables
from forewarn.io.sources import Source, describe, load_frame, read_batches, read_head, source_files

Result = TypeVar("Result")
SAMPLE_ROWS = 1000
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
        self._name, self._options = describe(source), options
        self._source = source_files(source) or load_frame(source, options)
        self.head, self.whole = read_head(self._source, options, self._name), True
        self.wanted: Wanted = lambda _column: True
        self._batch_rows: int | None = None

    def size(self, count_frames: bool) -> int:
        """Roughly the bytes that the `wanted` columns take in memory."""
        if isinstance(self._source, pl.DataFrame):
            return int(self._source.estimated_size()) if count_frames else 0
        return sum(loaded_size(path, self.wanted) for path in self._source)

    def split(self, cap: int) -> None:
        width = max(sum(map(self.wanted, self.head.frame.columns)), 1)
        self.whole, self._batch_rows = False, max(int(_BATCH_SHARE * cap / (16 * width)), 100)

    @cached_property
    def sample(self) -> RawTable:
        raw = self.collect() if self.whole else next(self._read(self.wanted, SAMPLE_ROWS))
        return replace(raw.head(SAMPLE_ROWS), source=self._name)

    def each(self, work: Callable[[Iterable[RawTable]], Result], wanted: Wanted) -> list[Result]:
        return [work([self.collect()] if self.whole else self._read(wanted, self._batch_rows))]

    def collect(self) -> RawTable:
        return self._all

    @cached_property
    def _all(self) -> RawTable:
        return join_tables(list(self._read(self.wanted, None)), self._name)

    def _read(self, wanted: Wanted, rows: int | None) -> Iterator[RawTable]:
        return read_batches(self._source, self._options, wanted, rows, self._name)
