"""Data on its way in and out: Spark frames stay in Spark, and pandas gets pandas back."""

import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, TypeAlias

import polars as pl
from msgspec.structs import replace

from forewarn.api.inputs.sections import as_objects
from forewarn.errors import InputError
from forewarn.io.options import NO_OPTIONS
from forewarn.io.outputs import check_output, check_table_suffix, write_frames
from forewarn.io.sources import FileOptions, RawTable, is_pandas, read_frame, source_files
from forewarn.logs.reading import Log, origin_of, read_events
from forewarn.logs.tables import Events, sources_of
from forewarn.progress import announce
from forewarn.spec import groups
from forewarn.spec.checking import part
from forewarn.spec.types import PathName, Table
from forewarn.subscriptions.schema import Subscriptions

Data: TypeAlias = Table | Log | Events | Subscriptions | Mapping[str, Table | Events | Subscriptions]
"""The main input: one table or log, or several tables by name."""

_SIDE_INPUTS = ("test", "labels", "customers", "exclude", "rows", "earlier", "scores")
ROW = "forewarn row"
"""A passing column of each row's place in a pandas table, from which its index is restored."""


def is_spark(data: object) -> bool:
    """Whether it is a Spark frame, or tables with one among them."""
    spark = sys.modules.get("pyspark.sql")
    tables = data.values() if isinstance(data, Mapping) else [data]
    # Subscriptions are collected on the driver, like any table beside a log.
    sources = (
        source for table in tables if not isinstance(table, Subscriptions) for source in _sources(table)
    )
    return spark is not None and any(isinstance(source, spark.DataFrame) for source in sources)


def _sources(data: Any) -> list[Any]:
    """Every path, URL and frame that is read for it."""
    if isinstance(data, Mapping):
        return [source for table in data.values() for source in _sources(table)]
    if isinstance(data, Log):
        return _sources(data.origin.source)
    if isinstance(data, Events):
        return sources_of(data)
    return [data.source if isinstance(data, Subscriptions) else data]


def input_of(spec: Mapping[str, Any]) -> Any:
    if "data" not in spec:
        raise InputError("There is no input. Give a file or a frame, or a project file with 'data' in it.")
    return as_objects(spec["data"])


def file_options(spec: Mapping[str, Any], saved: FileOptions = NO_OPTIONS) -> FileOptions:
    return replace(saved, **part(spec, groups.Files))


def open_log(data: Any, **reading: Any) -> Log:
    if is_spark(data):
        from forewarn.spark.log import SparkLog

        return SparkLog(origin_of(data, **reading))
    return read_events(data, **reading)


def open_table(data: Any, options: FileOptions) -> RawTable:
    announce("Reading the table")
    return read_frame(pl.from_arrow(data.toArrow()) if is_spark(data) else data, options)


def open_beside(data: Any, options: FileOptions) -> RawTable | None:
    """A table that comes with the main input."""
    return None if data is None else open_table(data, options.spellings)


def open_each(sources: Any) -> list[RawTable]:
    """Score files, each read alone, since one night's columns need not be another's."""
    each = sources if isinstance(sources, list | tuple) else [] if sources is None else [sources]
    return [open_table(file, NO_OPTIONS) for source in each for file in source_files(source) or [source]]


def check_out(path: PathName | None, spec: Mapping[str, Any], table: bool = True) -> None:
    """Refuse an output that cannot be written, or that is one of the spec's inputs."""
    if path is None:
        return
    if table and is_spark(spec.get("data")):
        raise InputError(
            "What comes from a Spark frame stays in Spark. Leave out `out`, and use its `write`."
        )
    inputs = (spec.get(name) for name in ("data", *_SIDE_INPUTS))
    check_output(
        Path(path),
        [file for data in inputs for source in _sources(as_objects(data)) for file in source_files(source)],
    )
    if table:
        check_table_suffix(path)


def deliver(frames: Iterable[pl.DataFrame], like: Any, out: PathName | None = None) -> Any:
    """The kind of frame that came in or, with `out`, the shape of what was streamed there."""
    if out is not None:
        return write_frames((frame.drop(ROW, strict=False) for frame in frames), out)
    frame = pl.concat(frames, rechunk=False)
    if ROW in frame.columns:
        # A named index was read as columns, and pandas cannot tell a column from a level of the same name.
        columns = frame.drop(
            ROW, *(name for name in like.index.names if name not in like.columns and name in frame.columns)
        )
        return columns.to_pandas().set_axis(like.index[frame[ROW].to_numpy()])
    return frame.to_pandas() if is_pandas(_sources(like)[0]) else frame
