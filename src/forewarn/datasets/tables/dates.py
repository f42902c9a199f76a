"""A training table's dates, counted back from its export so that they keep their meaning in a later one."""

from collections.abc import Iterator, Sequence
from datetime import date

import numpy as np
from msgspec.structs import replace

from forewarn.columns.dates import format_time, parse_time
from forewarn.columns.durations import DAY
from forewarn.columns.roles import DATE
from forewarn.columns.tables import TableColumn, infer_columns, table_values
from forewarn.fitted.inputs.export_date import ExportDate, export_date
from forewarn.io.sources import FileOptions, RawTable

_SHORTEST_SPANS = {"weekday": 120, "month": 700}
"""In days. Over a shorter time these parts stand in for the date's age, which they will not do later."""


def counted_back(
    raw: RawTable, columns: Sequence[TableColumn], as_of: str | date | None, options: FileOptions
) -> tuple[tuple[TableColumn, ...], ExportDate | None, list[str]]:
    """The columns with an age for each date, the export that they count from, and a note that says so.

    `as_of` is the export's date, or the actual name of a column that gives each row its own.
    """
    by_row = as_of in raw.frame.columns
    day = None if as_of is None or by_row else parse_time(as_of, "UTC") // DAY
    dates = [column for column in columns if column.part == "days"]
    if not dates:
        return tuple(columns), None, []
    changed = [column for column in columns if column.role != DATE]
    changed += [part for column in dates for part in _parts(raw, column, options)]
    if by_row:
        given = infer_columns(raw, [str(as_of)], {str(as_of): DATE}, options)
        export, note = ExportDate(given[0], by_row=True), f"each row's {as_of!r}."
    else:
        export = export_date(raw, dates, day, options)
        guessed = f", the latest {export.column.source!r}. If the export was on another day, give --as-of."
        note = format_time(export.day * DAY) + ("." if export.stated else guessed)
    return tuple(sorted(changed, key=lambda column: column.name)), export, [f"Dates count back from {note}"]


def _parts(raw: RawTable, column: TableColumn, options: FileOptions) -> Iterator[TableColumn]:
    days = table_values(raw, [column], options)[column.name]
    known = days[~np.isnan(days)]
    span = np.ptp(np.quantile(known, (0.1, 0.9))) if len(known) else 0
    yield replace(column, part="age")
    for part, shortest in _SHORTEST_SPANS.items():
        if span >= shortest:
            yield replace(column, name=f"{column.source} {part}", part=part)
