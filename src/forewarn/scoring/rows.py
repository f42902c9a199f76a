"""The customers, or customers and cutoffs, that the user asks to have scored."""

import numpy as np
import polars as pl

from forewarn.columns.dates import NO_TIME
from forewarn.columns.identifiers import canonical_keys, code_column
from forewarn.columns.stamps import LATEST
from forewarn.columns.typed import read_keys, read_times, recognise
from forewarn.errors import InputError
from forewarn.features.attributes import customer_column
from forewarn.io.options import FileOptions
from forewarn.io.raw import RawTable
from forewarn.logs.events import Batch
from forewarn.logs.history import History, Snapshots
from forewarn.logs.log import EventLog
from forewarn.logs.schema import LogSchema


class ChosenRows:
    """They are scored whether or not they are in the model's population, and even if they have no events."""

    def __init__(self, raw: RawTable, schema: LogSchema, options: FileOptions) -> None:
        customer, cutoff = customer_column(raw, schema.customer), recognise(raw, "cutoff")
        rows = pl.DataFrame({"key": read_keys(raw, customer), "customer": raw.frame[raw.find(customer)]})
        if cutoff:
            times = read_times(raw, cutoff, options, schema.timezone, schema.spellings.get(schema.time, ""))
            if (times == NO_TIME).any():
                raise InputError(
                    f"The cutoff is blank at {raw.where(int((times == NO_TIME).argmax()))}. Fill it in."
                )
            rows = rows.with_columns(cutoff=times)
        rows = rows.drop_nulls("key")
        if rows.is_empty():
            raise InputError(f"--rows has no customers: {raw.source} is empty.")
        self.customers = rows.unique("key").sort("key")["customer"]
        self.rows = rows.drop("customer").unique()

    @property
    def cutoffs(self) -> list[int]:
        """Empty if the rows name customers alone."""
        return self.rows["cutoff"].unique().sort().to_list() if "cutoff" in self.rows.columns else []

    def within(self, history: History, cutoffs: list[int]) -> Snapshots:
        """The snapshots of the customers in this part of the log."""
        rows = self.rows.join(
            pl.DataFrame({"key": history.log.customer_keys, "rank": history.ranks}), on="key"
        )
        if "cutoff" not in rows.columns:
            rows = rows.join(pl.DataFrame({"cutoff": np.array(cutoffs, np.int64)}), how="cross")
        rows = rows.sort("rank", "cutoff")
        return Snapshots(rows["rank"].to_numpy(writable=True), rows["cutoff"].to_numpy(writable=True))


def without_events(part: EventLog, customers: pl.Series) -> EventLog:
    """A part of the log for customers who are not in it. Each gets one event that lies after any cutoff."""
    schema, count = part.schema, len(customers)
    kinds = dict.fromkeys(schema.values, pl.Float64) | dict.fromkeys(schema.labels, pl.String)
    details = pl.DataFrame(schema=kinds).clear(count)
    coded = code_column(customers.cast(part.customers.dtype, strict=False))
    if (coded.codes < 0).any():
        raise InputError(
            f"--rows has {customers[int(coded.codes.argmin())]!r}, which the log could not hold."
        )
    events = Batch(coded, np.full(count, LATEST), np.zeros(count, np.int16), part.types, details)
    return EventLog(schema, part.census, part.origin, events)


def only_chosen(scores: pl.DataFrame, key: str | None, chosen: RawTable) -> pl.DataFrame:
    """The scores of a table's rows whose identifier is among the chosen."""
    if key is None:
        raise InputError("--rows needs an identifier column, and this table has none. Use --where instead.")
    wanted = read_keys(chosen, customer_column(chosen, key)).drop_nulls()
    return scores.filter(canonical_keys(scores[key]).is_in(wanted.implode()).fill_null(False))
