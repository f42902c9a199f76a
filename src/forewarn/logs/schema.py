"""Which column of a log is which, and how each is spelled."""

import msgspec

from forewarn.io.options import NO_OPTIONS, FileOptions

ONLY_TYPE, BLANK_TYPE = "event", "unknown"


class LogSchema(msgspec.Struct, frozen=True):
    """How a log was read. A model saves it, to read the next log the same way."""

    customer: str
    time: str
    event: str | None = None
    values: tuple[str, ...] = ()
    texts: tuple[str, ...] = ()
    order: str | None = None
    timezone: str = "UTC"
    zoned: bool = False
    """Whether the source's times have a zone, and so were converted to `timezone`."""
    ignored: tuple[str, ...] = ()
    spellings: dict[str, str] = {}
    """By column, where it matters: "day first", "Unix seconds", "decimal comma", a date format..."""
    where: str | None = None
    """The SQL condition that a row must meet to be an event."""
    identifier: str | None = None
    """The column that tells events apart. Rows that agree in it, and in customer, time, type and values,
    are one event."""
    guests: tuple[str, ...] = ()
    """Identifiers, such as 0, that stand for everybody who is not known. Their rows are left out."""
    headers: dict[str, str] = {}
    """For each column whose name was tidied, the name as the source spells it."""
    reasons: dict[str, str] = {}
    """Why each of the `ignored` columns is not used."""
    tables: "tuple[TableSchema, ...]" = ()
    """The tables that the log is the union of. Its own columns then have names such as "tickets.csat"."""

    @property
    def labels(self) -> tuple[str, ...]:
        """The columns that `EventLog.text` gives."""
        return tuple(dict.fromkeys(self.texts + ((self.order,) if self.order else ())))


class LinkSchema(msgspec.Struct, frozen=True):
    """How a lookup was joined to a table of events."""

    on: dict[str, str]
    """The key's columns in the events, each with its column in the lookup."""
    columns: tuple[str, ...]
    """The lookup's columns that were brought to the events. The customer's is among them if it was."""


class TableSchema(msgspec.Struct, frozen=True):
    """How one table of a log was read. `schema` has the table's own names for its columns."""

    name: str
    """It is "" for a table that was given alone, whose types and columns keep their own names."""
    schema: LogSchema
    link: LinkSchema | None = None
    known: dict[str, str] = {}
    """For each column that is filled in after its event, the column that says when."""
    options: FileOptions = NO_OPTIONS
    scheduled: bool = False

    @property
    def where(self) -> str | None:
        return self.schema.where

    def column_name(self, column: str) -> str:
        """What the log calls one of the table's columns."""
        return f"{self.name}.{column}" if self.name else column

    def type_name(self, event_type: str) -> str:
        """What the log calls one of the table's event types."""
        return self.column_name(event_type) if self.schema.event else self.name or ONLY_TYPE

    def known_type(self, column: str) -> str:
        """The type of the events at which a column's values become known."""
        return f"{self.name}:{column}"


class Request(msgspec.Struct, frozen=True):
    """What a user said about a table's columns, and the schema of a model's training log."""

    customer: str | None = None
    time: str | None = None
    event: str | None = None
    values: tuple[str, ...] | None = None
    order: str | None = None
    drop: tuple[str, ...] = ()
    timezone: str | None = None
    like: LogSchema | None = None
    where: str | None = None
    known: dict[str, str] = {}
    link_keys: tuple[str, ...] = ()


def united_schema(tables: list[TableSchema]) -> LogSchema:
    """The schema of the log that the tables make together."""
    first = tables[0]
    if not first.name and not first.link and not first.known:
        return first.schema

    def columns(role: str) -> tuple[str, ...]:
        return tuple(table.column_name(name) for table in tables for name in getattr(table.schema, role))

    orders = [table.column_name(table.schema.order) for table in tables if table.schema.order]
    spellings = {t.column_name(name): how for t in tables for name, how in t.schema.spellings.items()}
    return LogSchema(
        first.schema.customer,
        first.column_name(first.schema.time),
        ONLY_TYPE if first.name or first.known else first.schema.event,
        columns("values"),
        (*columns("texts"), *orders[1:]),
        orders[0] if orders else None,
        first.schema.timezone,
        any(table.schema.zoned for table in tables),
        columns("ignored"),
        spellings,
        reasons={t.column_name(name): why for t in tables for name, why in t.schema.reasons.items()},
        tables=tuple(tables),
    )
