"""How a model reads a table."""

from collections.abc import Collection
from datetime import date

import numpy as np
import polars as pl
from msgspec import Struct
from msgspec.structs import replace

from forewarn.columns.tables import TableColumn, table_values
from forewarn.errors import InputError
from forewarn.fitted.inputs.export_date import ExportDate
from forewarn.fitted.inputs.usual import Usual
from forewarn.io.sources import FileOptions, RawTable


class TableInputs(Struct, frozen=True, tag="table"):
    options: FileOptions
    columns: tuple[TableColumn, ...]
    target: str
    identifiers: tuple[str, ...]
    """Columns that are passed through to the scores."""
    weight: str | None = None
    group: str | None = None
    time_to_event: str | None = None
    where: str | None = None
    """The SQL condition that a row must meet to be learnt from or scored."""
    export: ExportDate | None = None
    """What the dates of the part "age" count back from."""
    usual: Usual = Usual()
    headers: dict[str, str] = {}
    """For each column whose name was tidied, the name as the source spells it."""

    def trimmed(self, names: Collection[str]) -> "TableInputs":
        wanted = set(names)
        columns = tuple(column for column in self.columns if column.name in wanted)
        return replace(
            self, columns=columns, export=self.export if any(c.part == "age" for c in columns) else None
        )

    def export_day(
        self,
        raw: RawTable,
        names: Collection[str],
        options: FileOptions,
        at: str | date | None = None,
        force: bool = False,
    ) -> int | None:
        """The day of a table's export, if these base columns need one. `at` states it."""
        if at is not None and not isinstance(at, str | date):
            raise InputError(f"--at cannot be {at!r}. For a table, give one date: that of its export.")
        export = self.trimmed(names).export
        return export.day_of(raw, at, options, force) if export else None

    def base(
        self, raw: RawTable, names: Collection[str], options: FileOptions, day: int | None = None
    ) -> dict[str, np.ndarray]:
        """The base columns of a table that was exported on `day`. By default that is told from its dates."""
        used = self.trimmed(names)
        values = table_values(raw, used.columns, options)
        if not (export := used.export):
            return values
        day = export.day_of(raw, None, options) if day is None else day
        now = table_values(raw, [export.column], options)[export.column.name] if day is None else day
        return values | {c.name: now - values[c.name] for c in used.columns if c.part == "age"}


def rows_where(raw: RawTable, where: str | None, options: FileOptions) -> tuple[RawTable, pl.Series]:
    """The rows of a table that meet a condition, and their places in it."""
    if not where:
        return raw, pl.int_range(raw.frame.height, dtype=pl.UInt32, eager=True)
    from forewarn.logs.conditions import holds  # SQLGlot is slow to import

    met = holds(raw, where, options=options)
    return raw.filter(met), met.arg_true()
