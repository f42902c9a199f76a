"""Rows as a source holds them, before any column is given a meaning."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate
from typing import Any, TypeVar

import polars as pl

from forewarn.errors import InputError, listing
from forewarn.io.matching import matching

Result = TypeVar("Result")
Wanted = Callable[[str], bool]
"""Whether a column, by its name, is worth reading."""
Mention = Callable[[], str]
"""A cell for a message. Finding its line is slow, so that is put off until it is needed."""


@dataclass(frozen=True)
class RawTable:
    frame: pl.DataFrame
    source: str
    where: Callable[[int], str]
    """A row's place in words, such as "events.csv, line 7". It may reread the file."""
    separator: str | None = None
    headers: dict[str, str] = field(default_factory=dict)
    """For each column whose name was tidied, the name as the source spells it."""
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
        return self.slice(0, rows)

    def slice(self, start: int, rows: int) -> "RawTable":
        place = self.where
        # An empty slice would keep all of the rows in memory.
        frame = self.frame.slice(start, rows) if rows else self.frame.clear()
        return replace(self, frame=frame, where=lambda row: place(start + row))

    def filter(self, keep: pl.Series) -> "RawTable":
        place = self.where
        return replace(self, frame=self.frame.filter(keep), where=lambda row: place(keep.arg_true()[row]))


def numbered(frame: pl.DataFrame, source: str, first: int = 1, unit: str = "row") -> RawTable:
    return RawTable(frame, source, lambda row: f"{source}, {unit} {row + first:,}")


def join_tables(tables: Sequence[RawTable], source: str) -> RawTable:
    """Put tables one under another."""
    starts = [0, *accumulate(table.frame.height for table in tables)]
    places = [table.where for table in tables]

    def where(row: int) -> str:
        index = bisect_right(starts, row) - 1
        return places[index](row - starts[index])

    return replace(tables[0], frame=stack([table.frame for table in tables]), source=source, where=where)


def stack(frames: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """Concatenate by name. A column whose type varies becomes text, which loses nothing."""
    if len(frames) == 1:
        return frames[0]
    types = {(name, dtype) for frame in frames for name, dtype in frame.schema.items() if dtype != pl.Null}
    # Lists are not used, and must stay lists to be known as such.
    lists = {name for name, dtype in types if dtype.is_nested()} - {n for n, d in types if not d.is_nested()}
    mixed = {name for name, count in Counter(name for name, _ in types).items() if count > 1}

    def unified(column: pl.Series) -> pl.Series:
        return (
            pl.Series(column.name, [], pl.List(pl.Null)).clear(len(column))
            if column.name in lists
            else as_strings(column)
        )

    alike = [
        frame.with_columns(unified(frame[n]) for n in mixed.intersection(frame.columns)) for frame in frames
    ]
    return pl.concat(alike, how="diagonal_relaxed")


def flatten(frame: pl.DataFrame) -> pl.DataFrame:
    """Turn nested records into columns named like `properties.amount`, and 16-byte values into UUIDs."""
    while nested := [name for name, dtype in frame.schema.items() if dtype == pl.Struct]:
        frame = frame.unnest(pl.selectors.by_name(nested), separator=".")
    uuids = [
        frame[n]
        for n, dtype in frame.schema.items()
        if dtype == pl.Binary and (frame[n].bin.size() == 16).all()
    ]
    groups = "(.{8})(.{4})(.{4})(.{4})"
    return (
        frame.with_columns(as_strings(cells).str.replace(groups, "$1-$2-$3-$4-") for cells in uuids)
        if uuids
        else frame
    )


def as_strings(column: pl.Series) -> pl.Series:
    if column.dtype.is_nested() or column.dtype in (pl.Object, pl.Duration):
        cells = [None if cell is None else str(cell) for cell in column.to_list()]
        return pl.Series(column.name, cells, pl.String)
    if column.dtype == pl.Binary:
        return column.bin.encode("hex")
    return (column.fill_nan(None) if column.dtype.is_float() else column).cast(pl.String)


def first_true(mask: pl.Series) -> int | None:
    return mask.arg_true()[0] if mask.any() else None
