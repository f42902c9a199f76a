"""What is asked of each table: its own keywords, then the call's, then what a model remembers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import msgspec

from forewarn.errors import InputError, listing
from forewarn.io.matching import matching
from forewarn.io.options import FileOptions
from forewarn.logs.log import Origin
from forewarn.logs.schema import LogSchema, Request, TableSchema
from forewarn.logs.tables import Events, as_names, tables_of


@dataclass(frozen=True, repr=False)
class TableRequest:
    name: str
    events: Events
    request: Request
    options: FileOptions
    saved: TableSchema | None


def shared_settings(origin: Origin) -> Origin:
    """The origin with the time zone, end and memory cap that its tables state, on which they must agree."""
    found = {"timezone": origin.request.timezone, "until": origin.until, "memory": origin.memory}
    for name, table in tables_of(origin.source).items():
        for key, known in found.items():
            if (own := getattr(table, key)) is not None and known not in (None, own):
                raise InputError(f"All tables share one --{key}, but {name!r} has {own!r}, not {known!r}.")
            found[key] = known if own is None else own
    settings: dict[str, Any] = found
    return replace(
        origin, request=msgspec.structs.replace(origin.request, timezone=settings.pop("timezone")), **settings
    )


def table_requests(origin: Origin) -> list[TableRequest]:
    given, like = tables_of(origin.source), origin.request.like
    saved = {table.name: table for table in (like.tables or (TableSchema("", like),))} if like else {}
    if len(given) == len(saved) == 1 and "" in (*given, *saved):
        given = dict(zip(saved, given.values()))
    if missing := [name for name in saved if name not in given]:
        if "" in saved:
            raise InputError(
                f"The model was trained on one log, not on the tables {listing(given)}. Give that log."
            )
        raise InputError(f"The table {missing[0]!r} is missing. The model reads {listing(saved)}. Give each.")
    trimmed = _trimmed(saved, like) if like else {}
    return [_request(name, given[name], origin, trimmed.get(name)) for name in saved or given]


def with_defaults(
    tables: Sequence[TableRequest], columns: Sequence[Sequence[str]], call: Request
) -> list[Request]:
    """The tables' requests, completed by the call's.

    A column that the call names, as "amount" or "invoices.amount", is meant of the tables that have it.
    So is its condition.
    """
    unmet = {call.time, call.event, call.order, *(call.values or ()), *call.drop} - {None}
    conditioned, requests = condition_columns(call.where), []
    unmet.update(conditioned)
    for table, own in zip(tables, columns):
        default = _for_table(call, f"{table.name}.", own, conditioned, unmet) if table.name else call
        request = overlaid(default, table.request)
        where = request.where or (table.saved.where if table.saved else None)
        drop = (*default.drop, *table.request.drop)
        requests.append(msgspec.structs.replace(request, where=where, drop=drop, like=table.request.like))
    if unmet and tables[0].name:
        raise InputError(f"None of the tables has a column {min(map(str, unmet))!r}. Check its spelling.")
    return requests


def condition_columns(where: str | None) -> list[str]:
    if not where:
        return []
    from forewarn.logs.conditions import columns_in  # SQLGlot is slow to import

    return columns_in(where)


def _for_table(
    call: Request, prefix: str, columns: Sequence[str], conditioned: Sequence[str], unmet: set[str | None]
) -> Request:
    """The part of a call that bears on a table with these columns. The names that it finds leave `unmet`."""

    def held(*names: str | None) -> tuple[str, ...]:
        found = {name: matching(name.removeprefix(prefix), columns) for name in names if name}
        unmet.difference_update(name for name, column in found.items() if column)
        return tuple(filter(None, found.values()))

    time, event, order = (next(iter(held(name)), None) for name in (call.time, call.event, call.order))
    values = None if call.values is None else held(*call.values)
    applies = all(matching(name, columns) for name in conditioned) and held(*conditioned)
    return Request(None, time, event, values, order, held(*call.drop), where=call.where if applies else None)


def overlaid(known: Any, asked: Any) -> Any:
    """A record with the fields that `asked` states, and otherwise those of `known`."""
    blank = type(asked)()
    stated = {
        name: value for name, value in msgspec.structs.asdict(asked).items() if value != getattr(blank, name)
    }
    return msgspec.structs.replace(known, **stated)


def _request(name: str, events: Events, origin: Origin, saved: TableSchema | None) -> TableRequest:
    call = origin.request
    request = Request(
        events.customer or call.customer,
        events.time,
        events.event,
        None if events.value is None else as_names(events.value),
        events.order,
        as_names(events.drop),
        call.timezone,
        saved.schema if saved else None,
        events.where,
        saved.known | dict(events.known or {}) if saved else dict(events.known or {}),
    )
    own = FileOptions(
        **{field: getattr(events, field) for field in FileOptions.__struct_fields__ if hasattr(events, field)}
    )
    options = overlaid(overlaid(saved.options, origin.options) if saved else origin.options, own)
    return TableRequest(name, events, request, options, saved)


def _trimmed(tables: Mapping[str, TableSchema], like: LogSchema) -> dict[str, TableSchema]:
    """Each table's schema with just the columns that `like` has."""
    prefixes = tuple(table.column_name("") for table in tables.values())
    if strangers := [name for name in like.labels if not name.startswith(prefixes)]:
        raise InputError(f"Say which table {strangers[0]!r} is in, as in {prefixes[0] + strangers[0]!r}.")
    trimmed = {}
    for table, prefix in zip(tables.values(), prefixes):
        values, texts, order = (
            tuple(name.removeprefix(prefix) for name in names if name and name.startswith(prefix))
            for names in (like.values, like.texts, [like.order])
        )
        schema = msgspec.structs.replace(
            table.schema, values=values, texts=texts, order=next(iter(order), None), timezone=like.timezone
        )
        trimmed[table.name] = msgspec.structs.replace(table, schema=schema)
    return trimmed
