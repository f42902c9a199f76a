"""The user's own rows of customer, cutoff and label."""

import numpy as np
import polars as pl

from forewarn.columns.dates import NO_TIME, format_time
from forewarn.columns.tables import read_classes, read_keys, read_times, recognise
from forewarn.errors import InputError, listing
from forewarn.features.attributes import customer_column
from forewarn.io.sources import FileOptions, RawTable
from forewarn.logs.history import History, Snapshots
from forewarn.logs.reading import LogSchema
from forewarn.outcomes.labelling import Labelled


class GivenLabels:
    def __init__(
        self, raw: RawTable, schema: LogSchema, options: FileOptions, positive: object = None
    ) -> None:
        customer = customer_column(raw, schema.customer)
        cutoff = recognise(raw, "cutoff") or recognise(raw, "time")
        rest = [name for name in raw.frame.columns if name not in (customer, cutoff)]
        label = rest[0] if len(rest) == 1 else recognise(raw, "label")
        if cutoff is None or label is None:
            raise InputError(
                f"{raw.source} needs the columns {schema.customer!r}, 'cutoff' and 'label'. "
                f"It has {listing(raw.frame.columns)}."
            )
        labels, classes = read_classes(raw, label, positive)
        if len(classes) != 2:
            raise InputError(f"The labels in {raw.source} must be of two kinds, not {listing(classes)}.")
        cutoffs = read_times(raw, cutoff, options, schema.timezone, schema.spellings.get(schema.time, ""))
        rows = pl.DataFrame({"key": read_keys(raw, customer), "cutoff": cutoffs, "label": labels})
        self.source, self.rows_read = raw.source, len(rows)
        self.rows = rows.filter(pl.col("cutoff") != NO_TIME, pl.col("label") >= 0).drop_nulls().unique()
        clashes = self.rows.filter(pl.struct("key", "cutoff").is_duplicated()).sort("key", "cutoff")
        if len(clashes):
            key, time, _ = clashes.row(0)
            raise InputError(
                f"{raw.source} gives customer {key!r} both labels at {format_time(time)}. Keep one."
            )

    @property
    def cutoffs(self) -> list[int]:
        return self.rows["cutoff"].unique().sort().to_list()

    def within(self, history: History, cutoffs: list[int]) -> Labelled:
        """The rows at these cutoffs whose customer has an earlier event in this part of the log."""
        known = pl.DataFrame({"key": history.log.customer_keys, "rank": history.ranks})
        rows = self.rows.filter(pl.col("cutoff").is_in(cutoffs)).join(known, on="key").sort("rank", "cutoff")
        snapshots = Snapshots(rows["rank"].to_numpy(writable=True), rows["cutoff"].to_numpy(writable=True))
        labelled = Labelled(snapshots, rows["label"].to_numpy(), np.full(len(rows), np.nan))
        return labelled[history.times[history.starts[snapshots.customers]] < snapshots.cutoffs]
