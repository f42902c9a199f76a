"""A customer table, as each snapshot may know it."""

from collections.abc import Collection

import numpy as np
import polars as pl
from msgspec import Struct

from forewarn.errors import InputError
from forewarn.inputs.sources import FileOptions, RawTable
from forewarn.inputs.tables import TableColumn, read_keys, read_times, table_values
from forewarn.timeline.durations import DAY

_ALWAYS = np.iinfo(np.int64).min


class AttributeSchema(Struct, frozen=True):
    """How a customer table was read. A date column gives the days from that date to the cutoff."""

    customer: str
    as_of: str | None
    columns: tuple[TableColumn, ...]
    options: FileOptions
    timezone: str


class Attributes:
    def __init__(self, raw: RawTable, schema: AttributeSchema, names: Collection[str] | None = None) -> None:
        self.columns = [column for column in schema.columns if names is None or column.name in names]
        self.values = table_values(raw, self.columns, schema.options)
        since = read_times(raw, schema.as_of, schema.options, schema.timezone) if schema.as_of else _ALWAYS
        index = pl.DataFrame({"key": read_keys(raw, schema.customer)}).with_columns(
            since=pl.lit(since, pl.Int64)
        )
        if schema.as_of:
            index = index.with_columns(pl.col("since").replace(_ALWAYS, None))
        self.index = index.with_row_index("row").drop_nulls().sort("since")
        self._check_one_row_each(schema)

    def _check_one_row_each(self, schema: AttributeSchema) -> None:
        contents = [
            pl.Series(f"value {place}", v).gather(self.index["row"])
            for place, v in enumerate(self.values.values())
        ]
        distinct = self.index.drop("row").hstack(contents).unique().select("key", "since")
        repeated = distinct.filter(distinct.is_duplicated())
        if len(repeated):
            remedy = (
                "Keep one row for each time."
                if schema.as_of
                else "Keep one, or name their dates with --as-of."
            )
            raise InputError(
                f"The customer table has differing rows for customer {repeated['key'].min()!r}. {remedy}"
            )

    def at(self, keys: pl.Series, cutoffs: np.ndarray) -> dict[str, np.ndarray]:
        """From each customer's latest row before the cutoff. With no such row, every value is missing."""
        asked = pl.DataFrame({"key": keys, "cutoff": cutoffs}).with_row_index("place").sort("cutoff")
        found = asked.join_asof(
            self.index,
            left_on="cutoff",
            right_on="since",
            by="key",
            allow_exact_matches=False,
            check_sortedness=False,
        )
        rows = found.sort("place")["row"].cast(pl.Int64).fill_null(-1).to_numpy()
        columns = {}
        for column in self.columns:
            if column.name in self.values:
                values = np.append(self.values[column.name], _missing(column))[rows]
                columns[column.name] = cutoffs / DAY - values if column.role == "date" else values
        return columns


def _missing(column: TableColumn) -> float:
    if not column.categorical:
        return np.nan
    return column.levels.index("") if "" in column.levels else -1
