"""Anything that a user can point at, as one table or as batches of rows."""

import glob
import os
import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

import polars as pl

from forewarn.errors import InputError, listing
from forewarn.io.databases import is_url, public_url, read_database
from forewarn.io.formats import PACKED, SUFFIXES, Wanted, flatten, read_file
from forewarn.io.layout import unique_names, without_trimmings
from forewarn.io.matching import matching
from forewarn.io.options import NO_OPTIONS, FileOptions
from forewarn.io.raw import RawTable, batch_starts, join_tables, numbered
from forewarn.limits import check_limit

__all__ = ["FileOptions", "RawTable", "Source", "describe", "is_pandas", "read_frame", "source_files"]

PathName: TypeAlias = str | os.PathLike[str]
Source: TypeAlias = PathName | Sequence[PathName] | pl.DataFrame | pl.LazyFrame | Any
"""`Any` stands for a pandas frame, so that pandas need not be installed."""


def is_pandas(source: Source) -> bool:
    return "pandas" in sys.modules and isinstance(source, sys.modules["pandas"].DataFrame)


def describe(source: Source) -> str:
    """A source's name for messages and reports, never with a password."""
    if is_url(source):
        return public_url(str(source))
    if isinstance(source, str | os.PathLike):
        return str(source)
    if isinstance(source, list | tuple) and source:
        return describe(source[0]) + (f" and {len(source) - 1:,} more" if len(source) > 1 else "")
    return "the data frame"


def source_files(source: Source) -> list[Path]:
    """The files that a path, glob, folder or list of them stands for."""
    if isinstance(source, list | tuple):
        return list(dict.fromkeys(path for item in source for path in source_files(item)))
    if is_url(source) or not isinstance(source, str | os.PathLike):
        return []
    path = Path(os.path.expanduser(source))  # noqa: PTH111 (Path.expanduser raises for an unknown user)
    if os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises for a name that is too long)
        return [path]
    if os.path.isdir(path):  # noqa: PTH112
        return _folder_files(path)
    matches = sorted(map(Path, glob.glob(str(path), recursive=True)))  # noqa: PTH207
    if not (files := [match for match in matches if match.is_file()]):
        raise InputError(f"There is no file at {source}. Check the path.")
    return files


def read_frame(source: Source, options: FileOptions = NO_OPTIONS) -> RawTable:
    """The whole of a source. The columns of text files stay text."""
    name, files = describe(source), source_files(source)
    tables = read_batches(files or load_frame(source, options), options, _every, None, name)
    return join_tables(list(map(without_trimmings, tables) if files else tables), name)


def read_head(source: list[Path] | pl.DataFrame, options: FileOptions, name: str) -> RawTable:
    """Every column, and no rows."""
    table = next(read_batches(source, options, _every, 0, name))
    return replace(table, frame=table.frame.clear(), source=name)


def read_batches(
    source: list[Path] | pl.DataFrame, options: FileOptions, wanted: Wanted, rows: int | None, name: str
) -> Iterator[RawTable]:
    """At least one table of at most about `rows`, each with the same `wanted` columns in the same order."""
    first = None
    for table in _tables(source, options, wanted, rows, name):
        check_limit("columns", table.frame.width, f"Keep fewer columns in {table.source}.")
        if patterns := [n for n in table.frame.columns if n == "*" or (n[:1], n[-1:]) == ("^", "$")]:
            raise InputError(f"Polars takes the column name {listing(patterns)} for a pattern. Rename it.")
        if unwanted := [column for column in table.frame.columns if not wanted(column)]:
            table = replace(table, frame=table.frame.drop(pl.selectors.by_name(unwanted)))
        first = first or replace(table, frame=table.frame.clear())
        yield _aligned(table, first)


def _every(_column: str) -> bool:
    return True


def _tables(
    source: list[Path] | pl.DataFrame, options: FileOptions, wanted: Wanted, rows: int | None, name: str
) -> Iterator[RawTable]:
    if isinstance(source, pl.DataFrame):
        for start in batch_starts(source.height, rows):
            yield numbered(source.slice(start, rows), name, start + 1)
    else:
        for path in [path for path in source if path.stat().st_size] or source:
            yield from read_file(path, options, wanted, rows)


def load_frame(source: Source, options: FileOptions) -> pl.DataFrame:
    """A source that is not made of files."""
    if is_url(source):
        return read_database(str(source), options.query)
    if is_pandas(source):
        return _from_pandas(source)
    if not isinstance(source, pl.DataFrame | pl.LazyFrame):
        raise InputError(
            f"Cannot read this {type(source).__name__}. Give a path, a URL, or a pandas or Polars frame."
        )
    return flatten(source.collect() if isinstance(source, pl.LazyFrame) else source)


def _from_pandas(frame: Any) -> pl.DataFrame:
    levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    frame = frame.reset_index(levels) if levels else frame
    names = [str(name) for name in frame.columns]
    if len(set(names)) < len(names) or "" in names:
        names = list(unique_names(names))
    return pl.DataFrame(
        [_from_pandas_column(cells).alias(name) for name, (_, cells) in zip(names, frame.items())]
    )


def _from_pandas_column(cells: Any) -> pl.Series:
    if not str(cells.dtype).startswith(("period", "interval", "complex")):
        try:
            return pl.Series(pl.from_pandas(cells.rename("")))
        except (ValueError, TypeError, OverflowError, NotImplementedError, pl.exceptions.PolarsError):
            pass  # objects of several types
    return pl.Series(
        [None if blank else str(cell) for cell, blank in zip(cells, cells.isna())], dtype=pl.String
    )


def _folder_files(folder: Path) -> list[Path]:
    def is_data(path: Path) -> bool:
        hidden = any(part.startswith((".", "_", "~$")) for part in path.relative_to(folder).parts)
        known = path.suffix.lower() in SUFFIXES + PACKED and path.stem.lower() != "readme"
        return known and not hidden and path.is_file()

    if not (files := sorted(filter(is_data, folder.rglob("*")))):
        raise InputError(f"The folder {folder} has no CSV, Parquet, JSON Lines or Excel files.")
    return files


def _aligned(table: RawTable, first: RawTable) -> RawTable:
    names, own = first.frame.columns, table.frame.columns
    if own == names:
        return table
    found = {name: matching(name, own) for name in names}
    odd = [name for name in names if not found[name]] + [name for name in own if name not in found.values()]
    if odd:
        raise InputError(
            f"{first.source} and {table.source} do not both have {listing(odd)}. "
            "Give files with the same columns, or leave those out with --drop."
        )
    return replace(table, frame=pl.DataFrame({name: table.frame[str(found[name])] for name in names}))
