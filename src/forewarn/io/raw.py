"""Rows as a source holds them, before any column is given a meaning."""

from bisect import bisect_right
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate
from typing import Any, TypeVar

import polars as pl

from forewarn.errors import InputError, listing
from forewarn.io.matching import matching

Result = TypeVar("Result")
Mention = Callable[[], str]
"""A cell for a message. Finding its line is slow, so that is put off until it is needed."""


@dataclass(frozen=True)
class RawTable:
    frame: pl.DataFrame
    source: str
    where: Callable[[int], str]
    """A row's place in words, such as "events.csv, line 7". It may reread the file."""
    separator: str | None = None
    _studies: dict[Hashable, Any] = field(default_factory=dict, init=False, repr=False)

    def find(self, name: str) -> str:
        """The actual name of a column, whatever the case and spacing of `name`."""
        found = matching(str(name), self.frame.columns)
        if found is None:
            raise InputError(
                f"{self.source} has no column {name!r}. Its columns are {listing(self.frame.columns, 12)}."
            )
        return found

    def cell(self, name: str, row: int) -> str:
        """A value and its place, for a message."""
        return self.mention(name, row)()

    def mention(self, name: str, row: int) -> Mention:
        value, where = str(as_strings(self.frame[name].slice(row, 1))[0]), self.where
        return lambda: f"{value[:60]!r} in column {name!r} ({where(row)})"

    def study(self, work: Callable[[pl.Series], Result], name: str) -> Result:
        """`work` on a column, done once however many steps need it."""
        return self.remember((work, name), lambda: work(self.frame[name]))

    def remember(self, key: Hashable, work: Callable[[], Result]) -> Result:
        if key not in self._studies:
            self._studies[key] = work()
        return self._studies[key]

    def head(self, rows: int) -> "RawTable":
        return replace(self, frame=self.frame.head(rows))

    def filter(self, keep: pl.Series) -> "RawTable":
        place = self.where
        return replace(self, frame=self.frame.filter(keep), where=lambda row: place(keep.arg_true()[row]))


def numbered(frame: pl.DataFrame, source: str, first: int = 1, unit: str = "row") -> RawTable:
    return RawTable(frame, source, lambda row: f"{source}, {unit} {row + first:,}")


def batch_starts(height: int, rows: int | None) -> range:
    """There is always a first batch, even of no rows."""
    return range(0, max(height, 1), rows) if rows else range(1)


def join_tables(tables: Sequence[RawTable], source: str) -> RawTable:
    """Tables with the same columns, one under another."""
    starts = [0, *accumulate(table.frame.height for table in tables)]
    places = [table.where for table in tables]

    def where(row: int) -> str:
        index = bisect_right(starts, row) - 1
        return places[index](row - starts[index])

    return RawTable(stack([table.frame for table in tables]), source, where, tables[0].separator)


def stack(frames: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """Concatenate. A column whose type varies becomes text, which loses nothing."""
    if len(frames) == 1:
        return frames[0]
    schemas = [frame.schema for frame in frames]
    mixed = [name for name in schemas[0] if len({schema[name] for schema in schemas}) > 1]
    return pl.concat([frame.with_columns(as_strings(frame[name]) for name in mixed) for frame in frames])


def as_strings(column: pl.Series) -> pl.Series:
    if column.dtype.is_nested() or column.dtype in (pl.Object, pl.Duration):
        cells = [None if cell is None else str(cell) for cell in column.to_list()]
        return pl.Series(column.name, cells, pl.String)
    if column.dtype == pl.Binary:
        return column.bin.encode("hex")
    return (column.fill_nan(None) if column.dtype.is_float() else column).cast(pl.String)


def first_true(mask: pl.Series) -> int | None:
    return mask.arg_true()[0] if mask.any() else None
