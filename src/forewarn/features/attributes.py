"""A customer table, as each snapshot may know it."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from msgspec import Struct

from forewarn.columns.dates import NO_TIME
from forewarn.columns.durations import DAY
from forewarn.columns.tables import TableColumn, read_keys, read_times, recognise, table_values
from forewarn.errors import InputError, listing
from forewarn.io.matching import matching
from forewarn.io.sources import FileOptions, RawTable


class AttributeSchema(Struct, frozen=True):
    """How a customer table was read. A date column gives the days from that date to the cutoff."""

    customer: str
    as_of: str | None
    columns: tuple[TableColumn, ...]
    timezone: str
    headers: dict[str, str] = {}
    """Each tidied column name, as the source spells it."""


def customer_column(raw: RawTable, usual: str) -> str:
    """In a file that comes with a log: the log's own name for it, another usual one, or the only column."""
    names = raw.frame.columns
    found = matching(usual, names) or recognise(raw, "customer") or (names[0] if len(names) == 1 else None)
    if found is None:
        raise InputError(f"{raw.source} needs a column {usual!r} of customers. It has {listing(names)}.")
    return found


class Attributes:
    """`carried` names columns that are passed through as they came."""

    def __init__(
        self, raw: RawTable, schema: AttributeSchema, options: FileOptions, carried: Sequence[str] = ()
    ) -> None:
        self.raw = raw
        self.columns, self.values = schema.columns, table_values(raw, schema.columns, options)
        self._carried = [raw.frame[raw.find(name)] for name in carried]
        index = pl.DataFrame({"key": read_keys(raw, customer_column(raw, schema.customer))})
        since = pl.lit(NO_TIME, pl.Int64)
        if schema.as_of:
            times = read_times(raw, schema.as_of, options, schema.timezone)
            since = pl.lit(pl.Series(times).replace(NO_TIME, None))
        self._index = index.with_columns(since=since).with_row_index("row").drop_nulls().sort("since")
        self._check_one_row_each(schema)

    def at(self, keys: pl.Series, cutoffs: np.ndarray) -> dict[str, np.ndarray]:
        """From each customer's latest row before the cutoff. With no such row, every value is missing."""
        rows = self.rows(keys, cutoffs).cast(pl.Int64).fill_null(-1).to_numpy()
        columns = {}
        for column in self.columns:
            if column.name in self.values:
                values = np.append(self.values[column.name], missing_value(column))[rows]
                columns[column.name] = cutoffs / DAY - values if column.role == "date" else values
        return columns

    def carried(self, keys: pl.Series, cutoffs: np.ndarray) -> list[pl.Series]:
        if not self._carried:
            return []
        rows = self.rows(keys, cutoffs)
        return [column.gather(rows) for column in self._carried]

    def rows(self, keys: pl.Series, cutoffs: np.ndarray) -> pl.Series:
        asked = pl.DataFrame({"key": keys, "cutoff": cutoffs}).with_row_index("place").sort("cutoff")
        found = asked.join_asof(
            self._index,
            left_on="cutoff",
            right_on="since",
            by="key",
            allow_exact_matches=False,
            check_sortedness=False,
        )
        return found.sort("place")["row"]

    def _check_one_row_each(self, schema: AttributeSchema) -> None:
        columns = [*map(pl.Series, self.values.values()), *self._carried]
        contents = [
            column.gather(self._index["row"]).alias(str(place)) for place, column in enumerate(columns)
        ]
        distinct = self._index.drop("row").hstack(contents).unique().select("key", "since")
        repeated = distinct.filter(distinct.is_duplicated())
        if len(repeated):
            remedy = "Keep one row for each time." if schema.as_of else "Keep one, or date them with --as-of."
            raise InputError(
                f"The customer table has differing rows for customer {repeated['key'].min()!r}. {remedy}"
            )


def missing_value(column: TableColumn) -> float:
    """What a customer who has no row gets."""
    if not column.categorical:
        return np.nan
    return column.levels.index("") if "" in column.levels else -1
