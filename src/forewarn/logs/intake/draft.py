"""A first account of which column of a table of events is which, before all of its rows are read."""

from collections.abc import Sequence

import msgspec
import polars as pl

from forewarn.columns import names
from forewarn.columns.dates import check_timezone
from forewarn.errors import InputError, listing
from forewarn.io.raw import RawTable
from forewarn.logs.schema import LogSchema, Request


def draft_schema(head: RawTable, request: Request) -> LogSchema:
    return _like(head, request, request.like) if request.like else _draft(head, request)


def _like(head: RawTable, request: Request, like: LogSchema) -> LogSchema:
    """Values and texts keep the model's names for them, which its features use."""
    for name in (*like.values, *like.labels):
        head.find(name)
    time = head.find(request.time or like.time)
    schema = msgspec.structs.replace(
        like,
        customer=head.find(request.customer or like.customer),
        time=time,
        event=like.event and head.find(request.event or like.event),
        timezone=check_timezone(request.timezone or like.timezone),
        ignored=(),
        where=request.where,
        spellings={**like.spellings, time: like.spellings.get(like.time, "")},
    )
    _check_distinct([schema.customer, schema.time, schema.event, *map(head.find, like.values + like.labels)])
    return schema


def _draft(head: RawTable, request: Request) -> LogSchema:
    """A schema from names and types alone, whose `values` are every column that might be one."""
    dropped = [head.find(name) for name in request.drop]
    customer, time, event, order = (
        name and head.find(name) for name in (request.customer, request.time, request.event, request.order)
    )
    values = list(dict.fromkeys(head.find(name) for name in request.values or ()))
    _check_distinct([customer, time, event, order, *values, *set(dropped)])
    _check_distinct([customer, time, event, *request.known])
    dropped += [name for name in dict.fromkeys(request.known.values()) if name not in (time, *dropped)]
    rest = [name for name in head.frame.columns if name not in (*values, *dropped)]
    free = [n for n in rest if n not in (customer, time, event, order, *request.known, *request.link_keys)]
    customer = customer or _required(head, names.usual_column(free, "customer"), "customer")
    time = time or _required(head, names.usual_column(free, "time") or _only_date(head, free), "time")
    event = event or names.usual_column(free, "event")
    order = order or next(iter(sorted(names.usual_columns(free, "order"))), None)
    rest = [name for name in rest if name not in (customer, time, event, order)]
    ignored = [name for name in rest if _is_unusable(head.frame[name])]
    rest = [name for name in rest if name not in ignored]
    values += [name for name in rest if not names.names_a_code(name) and name not in request.link_keys]
    texts = [name for name in rest if name not in values]
    return LogSchema(
        customer,
        time,
        event,
        tuple(sorted(values)),
        tuple(sorted(texts)),
        order,
        check_timezone(request.timezone),
        ignored=tuple(ignored + dropped),
        where=request.where,
    )


def _is_unusable(column: pl.Series) -> bool:
    odd = column.dtype.is_nested() or column.dtype.is_temporal() or column.dtype == pl.Object
    # A week or a year mostly repeats the event's time, and its sums would drift with the calendar.
    timed = names.names_a_date(column.name) or names.names_a_calendar_part(column.name)
    return odd or timed or names.names_nothing(column.name)


def _only_date(head: RawTable, free: Sequence[str]) -> str | None:
    found = [n for n in free if names.names_a_date(n) or head.frame[n].dtype in (pl.Date, pl.Datetime)]
    if len(found) > 1:
        raise InputError(f"The time column could be any of {listing(found)}. Choose one with --time.")
    return found[0] if found else None


def _required(head: RawTable, found: str | None, kind: str) -> str:
    if found is None:
        raise InputError(
            f"Cannot tell which column of {head.source} is the {kind}. "
            f"Give --{kind} one of {listing(head.frame.columns, 12)}."
        )
    return found


def _check_distinct(columns: Sequence[str | None]) -> None:
    for index, name in enumerate(columns):
        if name and name in columns[:index]:
            raise InputError(f"The column {name!r} is given two roles. Name it in one option only.")
