"""Read an event log, or several tables of events as one log."""

import copy
from collections.abc import Iterable, Mapping
from datetime import date

import msgspec

from forewarn.columns.lookalikes import warn_of_lookalikes
from forewarn.io.options import FileOptions
from forewarn.io.sources import Source
from forewarn.limits import memory_cap
from forewarn.logs.census import Census
from forewarn.logs.intake.pipeline import read_log
from forewarn.logs.intake.requests import overlaid
from forewarn.logs.log import EventLog, Log, Origin, PartedLog
from forewarn.logs.schema import LogSchema, Request
from forewarn.logs.tables import Events, as_names

__all__ = ["Census", "EventLog", "Log", "LogSchema", "PartedLog", "memory_cap", "origin_of", "read_events"]


def read_events(
    source: Source | Events | Mapping[str, Source | Events] | Log,
    *,
    customer: str | None = None,
    time: str | None = None,
    event: str | None = None,
    value: str | Iterable[str] | None = None,
    order: str | None = None,
    drop: str | Iterable[str] = (),
    where: str | None = None,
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
) -> Log:
    """Read a log once, to look at it or to use it many times.

    Columns that are not named are recognised by their names and contents.

    Args:
        source: A path, glob, folder, database URL, or pandas or Polars frame. Several tables are given
            as `{name: source or Events}`, and the keywords are then the defaults for each.
        customer: The column that identifies the customer.
        time: The column that says when the event happened.
        event: The column of event types.
        value: The columns of numbers to use. By default, all are.
        order: The column that groups rows into orders.
        drop: Columns to leave out.
        where: A SQL condition, such as "status = 'Paid'". Rows that do not meet it are left out.
        timezone: The zone that times with a zone are converted to. The default is UTC.
        until: When the log ends. Events from then on are left out.
        memory: The size, such as "4GB", above which the log is kept on disk in parts.
        like: The schema of an earlier log, to read this one the same way.
        separator: The character between the fields of a text file.
        encoding: The encoding of a text file.
        decimal: The decimal mark, "." or ",".
        date_format: How dates are written, such as "%d/%m/%Y".
        sheet: The sheet of a workbook.
        query: The table or query to read from a database.
    """
    origin = origin_of(**locals())
    if isinstance(source, Log):
        return _read_again(source, origin)
    log = read_log(origin)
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
    where: str | None = None,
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
    """The arguments of `read_events` as a record."""
    values = None if value is None else as_names(value)
    request = Request(customer, time, event, values, order, as_names(drop), timezone, like, where)
    options = FileOptions(separator, encoding, decimal, date_format, sheet, query)
    return Origin(source, request, options, until, memory)


def _read_again(log: Log, asked: Origin) -> Log:
    """The log as it is if the new arguments would not change it, and otherwise its source under both sets."""
    known, like = log.origin, asked.request.like
    origin = Origin(
        known.source,
        overlaid(known.request, asked.request),
        overlaid(known.options, asked.options),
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
    return read_log(origin)


def _reads_alike(log: Log, like: LogSchema) -> bool:
    own, stated = log.schema, log.origin.request
    return (
        (stated.customer is not None or own.customer == like.customer)
        and (stated.time is not None or own.time == like.time)
        and (own.event == like.event or bool(stated.event and like.event))
        and (stated.timezone is not None or own.timezone == like.timezone)
        and (stated.where is not None or own.where == like.where)
        and [(t.name, t.known, t.where) for t in own.tables]
        == [(t.name, t.known, t.where) for t in like.tables]
        and set(like.values) <= set(own.values)
        and set(like.labels) <= set(own.labels)
        and all(like.spellings.get(name, spelling) == spelling for name, spelling in own.spellings.items())
    )
