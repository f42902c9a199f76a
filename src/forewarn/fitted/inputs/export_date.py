"""The day on which a table was exported, from which its dates count back."""

from collections.abc import Sequence
from datetime import date

import numpy as np
from msgspec import Struct

from forewarn.columns.dates import format_time, parse_time
from forewarn.columns.durations import DAY
from forewarn.columns.tables import TableColumn, table_values
from forewarn.errors import InputError, warn
from forewarn.io.options import FileOptions
from forewarn.io.raw import RawTable

TOP = 5
"""A column's end is marked by its fifth latest day, which placeholders such as 9999-12-31 do not move."""
_FEWEST_DATES, _PLANNED_WITHIN, _PLACEHOLDER_AFTER = 30, 400, 7_300
_SLACK = 21
"""The days by which the mark of a small table may fall short by chance."""


class ExportDate(Struct, frozen=True):
    """Days are counted from 1970. A later export is dated by how far the end of `column` has moved."""

    column: TableColumn
    by_row: bool = False
    """Whether `column` itself gives each row's date. The other fields then do not apply."""
    day: int = 0
    """The day of the training table's export."""
    stated: bool = False
    latest: int = 0
    mark: int = 0
    """The latest real day of `column` in training, and its fifth latest."""
    leeway: int = 0
    """How far `mark` may move by chance."""
    crowded: bool = False
    """Whether the column's dates crowd towards the export, as those of the last login do."""

    def day_of(
        self, raw: RawTable, at: str | date | None, options: FileOptions, force: bool = False
    ) -> int | None:
        """The day on which a table was exported, or None if each row has its own."""
        if self.by_row:
            return None if at is None else parse_time(at, "UTC") // DAY
        if at is not None and (self.stated or force or not raw.frame.height):
            return parse_time(at, "UTC") // DAY
        days = _days(raw, self.column, options)
        moved = _mark(days) - self.mark if len(days) else 0
        day = self.day + (moved if moved > self.leeway else 0)
        if at is not None:
            return self._given(parse_time(at, "UTC") // DAY, day if len(days) >= _FEWEST_DATES else None)
        if not force and len(days):
            self._check_datable(days, raw.source)
        return day

    def _given(self, given: int, inferred: int | None) -> int:
        if inferred is not None and not self.crowded and abs(given - inferred) > _PLANNED_WITHIN:
            raise InputError(
                f"--at {_written(given)} is far from {_written(inferred)}, the date that "
                f"{self.column.source!r} suggests, and the training table was dated by that column. Train "
                "again with --as-of DATE, or use --force."
            )
        return given

    def _check_datable(self, days: np.ndarray, source: str) -> None:
        beyond, few = days - self.latest - self.leeway, len(days) < _FEWEST_DATES
        later = few and ((beyond > 0) & (beyond < _PLACEHOLDER_AFTER)).any()
        earlier = self.crowded and not few and _mark(days) < self.mark - self.leeway - _SLACK
        problem = f"The model counts dates back from the day of the export, which {source} does not show"
        if later or earlier:
            why = "it has too few rows" if few else f"{self.column.source!r} ends before it did in training"
            raise InputError(f"{problem}: {why}. Give that day with --at.")
        if few and self.crowded:
            warn(
                f"{problem}. It is taken to be {_written(self.day)}, as in training. Give another with --at."
            )


def export_date(
    raw: RawTable, dates: Sequence[TableColumn], day: int | None, options: FileOptions
) -> ExportDate:
    """The export of a training table, dated by the column that shows it best unless `day` is stated."""
    found = [_dated_by(column, _days(raw, column, options), day) for column in dates]
    if crowded := [export for export in found if export.crowded]:
        return max(crowded, key=lambda export: export.latest)
    # Planned dates, such as renewals, run on for up to a year after the others have ended.
    last = max(export.latest for export in found)
    return min((e for e in found if e.latest >= last - _PLANNED_WITHIN), key=lambda e: e.latest + e.leeway)


def _dated_by(column: TableColumn, days: np.ndarray, day: int | None) -> ExportDate:
    if not len(days):
        return ExportDate(column, day=day or 0)
    distinct, mark = np.unique(days), _mark(days)
    steps = np.diff(distinct[-3 * TOP : -TOP + 1]) if len(distinct) > TOP else np.diff(distinct)
    reach = 4 * TOP * steps.mean() if len(steps) else 0
    latest = int(distinct[distinct <= mark + reach][-1])
    first, half, most = np.quantile(days[days <= latest], (0.1, 0.5, 0.9))
    crowded = bool(latest - most < (most - first) / 16 and latest - half < (half - first) / 1.5)
    leeway = int(2 * (steps - steps.min()).sum()) if len(steps) else 0
    return ExportDate(
        column, False, latest if day is None else day, day is not None, latest, mark, leeway, crowded
    )


def _days(raw: RawTable, column: TableColumn, options: FileOptions) -> np.ndarray:
    days = table_values(raw, [column], options)[column.name]
    return np.asarray(days[~np.isnan(days)])


def _mark(days: np.ndarray) -> int:
    return int(np.unique(days)[-TOP:][0])


def _written(day: int) -> str:
    return format_time(day * DAY)
