"""What a user says about each of several tables of events."""

from collections.abc import Iterable, Mapping
from dataclasses import KW_ONLY, dataclass
from datetime import date

from forewarn.errors import InputError, listing
from forewarn.io.sources import Source, describe


@dataclass(frozen=True, repr=False, eq=False)
class Link:
    """A lookup that says whose each event is, such as a table of users and their accounts.

    Args:
        source: A path, database URL or frame, with one row for each key.
        on: The key's column in both tables, or `{column of the events: column of the lookup}`.
        columns: Columns to bring to each event besides the customer's. They must not change over time.
        query: The table or query to read, where `source` is a database.
    """

    source: Source
    on: str | Mapping[str, str]
    columns: str | Iterable[str] = ()
    query: str | None = None

    def __post_init__(self) -> None:
        if not self.on or not isinstance(self.on, str | Mapping):
            raise InputError(f"A link's `on` cannot be {self.on!r}. Give a column, or {{column: column}}.")


@dataclass(frozen=True, repr=False, eq=False)
class Events:
    """One table of events, and how to read it. What is not stated here is taken from the call it is given to.

    Args:
        source: A path, glob, folder, database URL or frame.
        via: The lookup that gives each event its customer, where the table has no such column.
        known: `{column: time column}` for values that are filled in after the event, such as a ticket's
            rating. Such a value counts only from that time.
        where: A SQL condition. Rows that do not meet it are left out.
        scheduled: Whether the rows are few and may be dated ahead, as the starts of subscriptions are.
            Such a table has no stray dates or outages, and does not decide where the log ends.

    The other keywords are those of `read_events`. All tables share one `timezone`, `until` and `memory`.
    """

    source: Source
    _: KW_ONLY
    via: Link | None = None
    known: Mapping[str, str] | None = None
    where: str | None = None
    customer: str | None = None
    time: str | None = None
    event: str | None = None
    value: str | Iterable[str] | None = None
    order: str | None = None
    drop: str | Iterable[str] = ()
    timezone: str | None = None
    until: str | date | None = None
    memory: str | int | None = None
    separator: str | None = None
    encoding: str | None = None
    decimal: str | None = None
    date_format: str | None = None
    sheet: str | None = None
    query: str | None = None
    scheduled: bool = False

    def __post_init__(self) -> None:
        if not isinstance(self.via, Link | None):
            raise InputError("`via` takes a link, such as Link(users, on='user_id').")
        if not isinstance(self.known, Mapping | None):
            raise InputError(f"`known` cannot be {self.known!r}. Give {{column: its time column}}.")


def tables_of(source: Source | Events | Mapping[str, Source | Events]) -> dict[str, Events]:
    """The tables by name. A log that is given alone has the name ""."""
    if not isinstance(source, Mapping):
        return {"": source if isinstance(source, Events) else Events(source)}
    if not source:
        raise InputError("There are no tables. Give at least one, as {name: source}.")
    for name in source:
        if not isinstance(name, str) or not name or "." in name or ":" in name:
            raise InputError(f"A table cannot be called {name!r}. Give it a name without '.' or ':'.")
    return {name: table if isinstance(table, Events) else Events(table) for name, table in source.items()}


def sources_of(source: Source | Events | Mapping[str, Source | Events]) -> list[Source]:
    """Every path, URL and frame that is read, lookups last."""
    tables = tables_of(source).values()
    return [table.source for table in tables] + [table.via.source for table in tables if table.via]


def describe_tables(source: Source | Events | Mapping[str, Source | Events]) -> str:
    tables = tables_of(source)
    return (
        describe(tables[""].source)
        if "" in tables
        else f"the table{'s' * (len(tables) > 1)} {listing(tables)}"
    )


def as_names(names: str | Iterable[str] | None) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(map(str, names or ()))
