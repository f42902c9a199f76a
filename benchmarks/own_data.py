"""The training benchmarks on a user's own file, brought to the columns that the peers expect."""

import numpy as np
import polars as pl

import forewarn as fw
from benchmarks import logs, tables
from benchmarks.case import Case
from forewarn.columns.tables import infer_columns, table_values
from forewarn.columns.typed import read_classes
from forewarn.io.sources import read_frame


def log_cases(path: str, horizon_days: int) -> list[Case]:
    """With the log's first value column only. Fewer rows means fewer customers."""
    log = fw.read_events(path)

    def make(rows: int) -> pl.DataFrame:
        part = log.sample(rows / log.census.events)
        return pl.DataFrame(
            {
                "customer_id": part.customers.gather(part.customer_codes),
                "timestamp": part.times.astype("datetime64[us]"),
                "event_type": pl.Series(part.types).gather(part.type_codes),
                "amount": np.nan_to_num(part.value(log.schema.values[0])) if log.schema.values else 1.0,
            }
        )

    return logs.training_cases("your log", make, log.census.events, horizon_days)


def table_cases(path: str, target: str) -> list[Case]:
    """The peer is told which columns forewarn takes for categories."""
    raw = read_frame(path)

    def make(rows: int) -> pl.DataFrame:
        columns = [c for c in infer_columns(raw, set(raw.frame.columns) - {raw.find(target)}) if c.has_values]
        values = pl.DataFrame(table_values(raw, columns), nan_to_null=True)
        levels = (pl.format("level {}", pl.col(c.name)).alias(c.name) for c in columns if c.categorical)
        labels = read_classes(raw, target)[0]
        table = values.with_columns(*levels, target=labels == 1).filter(labels >= 0)
        return table.sample(min(rows, len(table)), shuffle=True, seed=0)

    return [tables.training_case("your table", make, raw.frame.height)]
