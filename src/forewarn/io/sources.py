"""Anything that a user can point at, as one table or as batches of rows."""

import os
import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

import polars as pl

from forewarn.errors import InputError, listing, warn
from forewarn.io.databases import public_url, read_database
from forewarn.io.formats import Json, Loaded, Parquet, Rows, open_file
from forewarn.io.layout import unique_names
from forewarn.io.locations import cloud_url, data_files, is_url, list_files
from forewarn.io.matching import plain
from forewarn.io.options import NO_OPTIONS, FileOptions
from forewarn.io.raw import RawTable, Wanted, flatten, join_tables, numbered
from forewarn.limits import check_limit, machine_memory
from forewarn.parallel import check_not_forked

__all__ = [
    "FileOptions",
    "RawTable",
    "Reader",
    "Source",
    "describe",
    "is_pandas",
    "read_frame",
    "source_files",
]

PathName: TypeAlias = str | os.PathLike[str]
Source: TypeAlias = PathName | Sequence[PathName] | pl.DataFrame | pl.LazyFrame | Any
"""`Any` stands for a pandas frame, so that pandas need not be installed."""


def every(_column: str) -> bool:
    return True


class Reader:
    """The rows of a source, which can be read more than once. The columns of text files stay text."""

    def __init__(self, source: Source, options: FileOptions = NO_OPTIONS) -> None:
        check_not_forked()
        self.name, paths = describe(source), _paths(source)
        self.in_memory = not paths
        self._parts: list[tuple[Rows, dict[str, str | None]]] = (
            [(open_file(file, options), file.partition) for file in data_files(paths)]
            if paths
            else [(Loaded(numbered(_load_frame(source, options), self.name)), {})]
        )
        self._names: dict[str, str] = {}
        heads = [self._named(rows.head, rows, partition) for rows, partition in self._parts]
        self._columns = {head.source: head.frame.columns for head in heads}
        self.head = join_tables(heads, self.name)
        names = self.head.frame.columns
        check_limit("columns", len(names), f"Keep fewer columns in {self.name}.")
        if patterns := [name for name in names if name == "*" or (name[:1], name[-1:]) == ("^", "$")]:
            raise InputError(f"Polars takes the column name {listing(patterns)} for a pattern. Rename it.")

    def size(self, wanted: Wanted = every) -> int:
        """Roughly the bytes that the wanted columns take in memory."""
        return sum(rows.size(wanted) for rows, _ in self._parts)

    def batches(self, wanted: Wanted = every, size: int | None = None) -> Iterator[RawTable]:
        """At least one table of about `size` bytes, each with the wanted columns in the same order."""
        names = list(filter(wanted, self.head.frame.columns))
        self._check_alike(names)
        for rows, partition in self._parts:
            for table in rows.batches(wanted, size):
                frame = (table := self._named(table, rows, partition)).frame
                blank = pl.repeat(None, frame.height, eager=True)
                yield replace(
                    table, frame=pl.DataFrame({n: frame.get_column(n, default=blank) for n in names})
                )

    def whole(self, wanted: Wanted = every) -> RawTable:
        return join_tables(list(self.batches(wanted)), self.name)

    def _named(self, table: RawTable, rows: Rows, partition: dict[str, str | None]) -> RawTable:
        """Add the partition's columns, and spell each name as the first file to have it does."""
        own = list(map(plain, table.frame.columns))
        added = {
            name: pl.lit(value, pl.String) for name, value in partition.items() if plain(name) not in own
        }
        frame = table.frame.with_columns(**added) if added else table.frame.clone()
        if len(set(own)) == len(own) and not isinstance(rows, Json):
            frame.columns = [self._names.setdefault(plain(name), name) for name in frame.columns]
        return replace(table, frame=frame)

    def _check_alike(self, names: list[str]) -> None:
        """JSON keys come and go, and Parquet tables gain columns. Any other difference is a mistake."""
        lacking = {source: sorted(set(names) - set(own)) for source, own in self._columns.items()}
        source, odd = max(lacking.items(), key=lambda item: len(item[1]))
        if not odd or all(isinstance(rows, Json) for rows, _ in self._parts):
            return
        if all(lacking.values()) or not all(isinstance(rows, Parquet) for rows, _ in self._parts):
            other = next(other for other, own in self._columns.items() if odd[0] in own)
            raise InputError(
                f"{other} and {source} do not both have {listing(odd)}. "
                "Give files with the same columns, or leave those out with --drop."
            )
        warn(f"Some files, such as {source}, do not have {listing(odd)}, which is blank in their rows.")


def read_frame(source: Source, options: FileOptions = NO_OPTIONS) -> RawTable:
    """The whole of a source."""
    reader = Reader(source, options)
    if not reader.in_memory and (size := reader.size()) > machine_memory():
        raise InputError(
            f"{reader.name} needs about {size / 1e9:.1f} GB, which is more memory than there is. Split it."
        )
    return reader.whole()


def is_pandas(source: Source) -> bool:
    return "pandas" in sys.modules and isinstance(source, sys.modules["pandas"].DataFrame)


def describe(source: Source) -> str:
    """A source's name for messages and reports, never with a password."""
    if isinstance(source, str | os.PathLike):
        return cloud_url(source) or (public_url(str(source)) if is_url(source) else str(source))
    if isinstance(source, list | tuple) and source:
        return describe(source[0]) + (f" and {len(source) - 1:,} more" if len(source) > 1 else "")
    return "the data frame"


def source_files(source: Source) -> list[Path]:
    """The files that a path, glob, folder, cloud URL or list of them stands for."""
    return [Path(file.name) for path in _paths(source) for file in list_files(path)]


def _paths(source: Source) -> list[PathName]:
    if isinstance(source, list | tuple):
        return [path for item in source for path in _paths(item)]
    return (
        [source]
        if isinstance(source, str | os.PathLike) and (cloud_url(source) or not is_url(source))
        else []
    )


def _load_frame(source: Source, options: FileOptions) -> pl.DataFrame:
    """A source that is not made of files."""
    if is_url(source):
        return read_database(str(source), options.query)
    if is_pandas(source):
        levels = [name for name in source.index.names if name is not None and name not in source.columns]  # type: ignore[union-attr]
        frame: Any = source.reset_index(levels) if levels else source  # type: ignore[union-attr]
        names = unique_names([str(name) for name in frame.columns])
        source = pl.DataFrame({name: _from_pandas(cells) for name, (_, cells) in zip(names, frame.items())})
    if not isinstance(source, pl.DataFrame | pl.LazyFrame):
        raise InputError(
            f"Cannot read this {type(source).__name__}. Give a path, a URL, or a pandas or Polars frame."
        )
    return flatten(source.collect() if isinstance(source, pl.LazyFrame) else source)


def _from_pandas(cells: Any) -> pl.Series:
    if getattr(cells.dtype, "tz", None):  # Polars knows no zone such as +05:30
        cells = cells.dt.tz_convert("UTC")
    if not str(cells.dtype).startswith(("period", "interval", "complex")):
        try:
            return pl.Series(pl.from_pandas(cells.rename("")))
        except (ValueError, TypeError, OverflowError, NotImplementedError, pl.exceptions.PolarsError):
            pass  # objects of several types
    return pl.Series(
        [None if blank else str(cell) for cell, blank in zip(cells, cells.isna())], dtype=pl.String
    )
