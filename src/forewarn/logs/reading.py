"""Read an event log: into memory, or into parts when it is large."""

import copy
import math
import re
from collections.abc import Iterable, Iterator
from datetime import date
from typing import Any

import msgspec
import polars as pl
import psutil

from forewarn.columns.dates import parse_time
from forewarn.columns.lookalikes import warn_of_lookalikes
from forewarn.errors import InputError
from forewarn.io.formats import Wanted, loaded_size
from forewarn.io.matching import matching
from forewarn.io.options import FileOptions
from forewarn.io.raw import RawTable, join_tables
from forewarn.io.sources import Source, describe, load_frame, read_batches, read_head, source_files
from forewarn.logs.census import STRAY, Census, find_extent, take_census
from forewarn.logs.events import convert
from forewarn.logs.log import EventLog, Log, Origin
from forewarn.logs.parted import PartedLog
from forewarn.logs.schema import LogSchema, Request, Survey
from forewarn.progress import announce

__all__ = ["Census", "EventLog", "Log", "LogSchema", "PartedLog", "memory_cap", "origin_of", "read_events"]

_DEFAULT_CAP = 4 * 10**9
# Shares of the cap. Conversion, and then the features, need room beside the rows themselves.
_WHOLE, _PART, _BATCH = 0.35, 0.1, 0.04


def read_events(source: Source | Log, **keywords: Any) -> Log:
    """Read a log from a path, glob, folder, database URL, or pandas or Polars frame.

    Columns that are not named are recognised by their usual names. `until` states when the log ends,
    `memory` (such as "4GB") when to work in parts, and `like` the schema of a model's training log.
    The keywords are those of `origin_of`.
    """
    origin = origin_of(source, **keywords)
    if isinstance(source, Log):
        return _read_again(source, origin)
    log = _read(origin)
    warn_of_lookalikes(str(log.schema.event), log.types)
    return log


def origin_of(
    source: Source | Log,
    *,
    customer: str | None = None,
    time: str | None = None,
    event: str | None = None,
    value: str | Iterable[str] | None = None,
    order: str | None = None,
    drop: str | Iterable[str] = (),
    timezone: str | None = None,
    until: str | date | None = None,
    memory: str | int | None = None,
    like: LogSchema | None = None,
    separator: str | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    date_format: str | None = None,
    sheet: str | None = None,
    query: str | None = None,
) -> Origin:
    values = None if value is None else _as_tuple(value)
    request = Request(customer, time, event, values, order, _as_tuple(drop), timezone, like)
    options = FileOptions(separator, encoding, decimal, date_format, sheet, query)
    return Origin(source, request, options, until, memory)


def memory_cap(memory: str | int | None) -> int:
    """In bytes. The default is 4 GB, or half of a small machine's memory."""
    if memory is None:
        return min(_DEFAULT_CAP, psutil.virtual_memory().total // 2)
    match = re.fullmatch(r"(?i)(\d+\.?\d*) *([kmgt]?)(i?)b?", str(memory).strip())
    cap = match and float(match[1]) * (1024 if match[3] else 1000) ** " kmgt".index(match[2].lower() or " ")
    if not cap or cap < 10_000:
        raise InputError(f"--memory cannot be {memory!r}. Give a size such as 4GB or 500MB.")
    return int(cap)


def _as_tuple(names: str | Iterable[str] | None) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(map(str, names or ()))


def _read(origin: Origin) -> Log:
    announce("Reading the log")
    cap, request, name = memory_cap(origin.memory), origin.request, describe(origin.source)
    files = source_files(origin.source)
    source = files or load_frame(origin.source, origin.options)

    def batches(rows: int | None, wanted: Wanted = request.wants) -> Iterator[RawTable]:
        return read_batches(source, origin.options, wanted, rows, name)

    head = read_head(source, origin.options, name)
    survey = Survey(head, request, origin.options)
    until = None if origin.until is None else parse_time(origin.until, survey.draft.timezone)
    if isinstance(source, pl.DataFrame):  # it is in memory already, so only a stated cap splits it
        size = source.estimated_size() if origin.memory else 0
    else:
        size = sum(loaded_size(path, request.wants) for path in files)
    if size <= _WHOLE * cap:
        return _in_memory(join_tables(list(batches(None)), name), survey, origin, until)
    rows = max(int(_BATCH * cap / (16 * sum(map(request.wants, head.frame.columns)))), 100)
    for raw in batches(rows, lambda column: matching(column, survey.judged) is not None):
        survey.add(raw)
    announce("Splitting the log by customer")
    parts = math.ceil(size / (_PART * cap))
    return PartedLog(survey.schema(), origin, batches(rows), parts, until, survey.notes)


def _in_memory(raw: RawTable, survey: Survey, origin: Origin, until: int | None) -> EventLog:
    survey.add(raw, whole=True)
    schema = survey.schema()
    events, calendar = convert(raw, schema, until)
    extent = find_extent(calendar, until, raw.source)
    if STRAY in extent.left_out:
        events = events.within(extent)
    return EventLog(schema, take_census(extent, [events.headcount()], survey.notes), origin, events)


def _read_again(log: Log, asked: Origin) -> Log:
    """The log as it is if the new arguments would not change it, and otherwise its source under both sets."""
    known, like = log.origin, asked.request.like
    origin = Origin(
        known.source,
        _overlaid(known.request, asked.request),
        _overlaid(known.options, asked.options),
        known.until if asked.until is None else asked.until,
        asked.memory or known.memory,
    )
    settings = msgspec.structs.replace(origin.request, like=known.request.like), origin.options
    same = settings == (known.request, known.options) and (origin.until, origin.memory) == (
        known.until,
        known.memory,
    )
    if same and like is None:
        return log
    if same and like is not None and _reads_alike(log, like):
        adapted = copy.copy(log)
        adapted.schema = msgspec.structs.replace(
            log.schema, values=like.values, texts=like.texts, order=like.order
        )
        return adapted
    return _read(origin)


def _overlaid(known: Any, asked: Any) -> Any:
    stated = {name: value for name, value in msgspec.structs.asdict(asked).items() if value not in (None, ())}
    return msgspec.structs.replace(known, **stated)


def _reads_alike(log: Log, like: LogSchema) -> bool:
    own, stated = log.schema, log.origin.request
    return (
        (stated.customer is not None or own.customer == like.customer)
        and (stated.time is not None or own.time == like.time)
        and (own.event == like.event or bool(stated.event and like.event))
        and (stated.timezone is not None or own.timezone == like.timezone)
        and set(like.values) <= set(own.values)
        and set(like.labels) <= set(own.labels)
        and all(like.spellings.get(name, spelling) == spelling for name, spelling in own.spellings.items())
    )
