"""A first account of which column of a table of events is which, before all of its rows are read."""

from collections.abc import Sequence

import msgspec
import polars as pl

from forewarn.columns import names
from forewarn.columns.dates import check_timezone
from forewarn.errors import InputError
from forewarn.io.raw import RawTable
from forewarn.logs.schema import LogSchema, Request

ANOTHER_DATE = "another date, which may have been filled in after the event"


def draft_schema(head: RawTable, request: Request) -> LogSchema:
    """`request` names the key columns, unless it has a model's schema to follow."""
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
        reasons={},
        where=request.where,
        spellings={**like.spellings, time: like.spellings.get(like.time, "")},
    )
    _check_distinct([schema.customer, schema.time, schema.event, *map(head.find, like.values + like.labels)])
    return schema


def _draft(head: RawTable, request: Request) -> LogSchema:
    """A schema from names and types alone, whose `values` are every column that might be one."""
    customer, time, event, order = keys = (
        str(request.customer),
        str(request.time),
        request.event,
        request.order,
    )
    dropped = list(dict.fromkeys(map(head.find, request.drop)))
    values = list(dict.fromkeys(map(head.find, request.values or ())))
    _check_distinct([*keys, *values, *dropped])
    _check_distinct([customer, time, event, *request.known])
    rest = [name for name in head.frame.columns if name not in (*keys, *values, *dropped)]
    unused = {name: why for name in rest if (why := _why_unusable(head.frame[name]))}
    unused |= {
        time: f"says when {name!r} was filled in" for name, time in request.known.items() if time in rest
    }
    rest = [name for name in rest if name not in unused]
    texts = [name for name in rest if names.names_a_code(name) or name in request.link_keys]
    return LogSchema(
        customer,
        time,
        event,
        tuple(sorted({*values, *rest} - set(texts))),
        tuple(sorted(texts)),
        order,
        check_timezone(request.timezone),
        reasons=unused | dict.fromkeys(dropped, "left out with --drop"),
        headers=head.headers,
        where=request.where,
    )


def _why_unusable(column: pl.Series) -> str | None:
    if column.dtype.is_nested() or column.dtype == pl.Object:
        return "holds lists or objects"
    if column.dtype.is_temporal() or names.names_a_date(column.name):
        return ANOTHER_DATE
    if names.names_a_calendar_part(column.name):
        return "a part of the calendar, whose sums would drift with it"
    return "the index of a data frame" if names.names_nothing(column.name) else None


def _check_distinct(columns: Sequence[str | None]) -> None:
    for index, name in enumerate(columns):
        if name and name in columns[:index]:
            raise InputError(f"The column {name!r} is given two roles. Name it in one option only.")
