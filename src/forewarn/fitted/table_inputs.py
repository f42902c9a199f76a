"""How a model reads a table."""

from collections.abc import Collection

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from forewarn.columns.tables import TableColumn, table_values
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

    def trimmed(self, names: Collection[str]) -> "TableInputs":
        wanted = set(names)
        return replace(self, columns=tuple(column for column in self.columns if column.name in wanted))

    def base(self, raw: RawTable, names: Collection[str], options: FileOptions) -> dict[str, np.ndarray]:
        return table_values(raw, self.trimmed(names).columns, options)
