"""An account of a log's rows, and of the stretch of time that it can be trusted for."""

import msgspec

NO_CUSTOMER, NO_DATE, STRAY, AFTER_END = "no customer", "no time", "stray date", "at or after --until"
NOT_WHERE, NOT_LINKED, COPY = "does not meet --where", "not in the link's lookup", "copy of another event"


class Census(msgspec.Struct, frozen=True):
    """Times are microseconds on the log's clock."""

    rows_read: int
    left_out: dict[str, int]
    events: int
    customers: int
    type_counts: dict[str, int]
    start: int
    end: int
    """The default time to score at."""
    labelled_until: int
    """No outcome window may run past this."""
    last_event: int
    outages: tuple[tuple[int, int], ...] = ()
    notes: tuple[str, ...] = ()
    spans: dict[str, tuple[int, int]] = {}
    """The first and last events of each named table that has any."""
    table_rows: dict[str, tuple[int, int]] = {}
    """The rows that were read of each named table, and how many of them are events."""
    faults: tuple[str, ...] = ()
    """Signs that the input is broken, each with its remedy. They stop a run unless it is forced."""
