"""Subscriptions as each snapshot may know them, and when each customer then cancels.

A row is live at a cutoff T if it started before T and has not ended before T. It is open if it is live and
no notice was given on it before T. Ends and notices are only ever compared with T, or with a later row's
start, so a value that lies in the future changes no feature.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import polars as pl

from forewarn.columns.durations import DAY
from forewarn.columns.tables import table_values
from forewarn.features.attributes import missing_value
from forewarn.io.matching import matching
from forewarn.io.options import FileOptions
from forewarn.io.raw import RawTable
from forewarn.parallel import kernel
from forewarn.subscriptions.schema import SubscriptionSchema
from forewarn.subscriptions.terms import days_to_renewal

NEVER = 2**62


class Contracts:
    """`rows` has the key, start, end, notice, amount, term and whether it cancels, for each row of `raw`."""

    def __init__(
        self, raw: RawTable, rows: pl.DataFrame, schema: SubscriptionSchema, options: FileOptions
    ) -> None:
        self.raw, self.source_rows, self.schema, self.options = raw, rows, schema, options

    def as_events(self, alone: bool) -> pl.DataFrame:
        """The starts, which put their customers in the log.

        Where the table is `alone`, its notices come too, since they also show how recent the export is.
        """
        schema, rows = self.schema, self.source_rows
        events = pl.DataFrame(
            [self.raw.frame[self.raw.find(schema.customer)], rows["start"].alias(schema.start)]
        )
        if alone:
            given = (rows["notice"] != NEVER) & (rows["notice"] > rows["start"])
            events = pl.concat(
                [events, events.with_columns(rows["notice"].alias(schema.start)).filter(given)]
            )
        return events.with_columns(events[schema.start].cast(pl.Datetime("us")))

    def ends_after(self, time: int) -> int:
        """How many rows end at or after a time, with no notice to say that the end is planned."""
        rows = self.source_rows
        return int(((rows["end"] >= time) & (rows["end"] != NEVER) & (rows["notice"] == NEVER)).sum())

    def column(self, name: str) -> str | None:
        """The column that the user means by a name, with or without the table's before it."""
        return matching(name.removeprefix(f"{self.schema.name}."), self.raw.frame.columns)

    def is_open(self, keys: pl.Series, cutoffs: np.ndarray) -> np.ndarray:
        return np.asarray(self._seen(keys, cutoffs)[2] > 0)

    def days_to_cancel(self, keys: pl.Series, cutoffs: np.ndarray) -> np.ndarray:
        """For customers with an open row. Infinite if their subscription goes on, or ends in another way."""
        times = self._rows["cancelled_at"].to_numpy()[self._seen(keys, cutoffs)[0]]
        return np.where(times == NEVER, np.inf, (times - cutoffs) / DAY)

    def at(self, keys: pl.Series, cutoffs: np.ndarray, ahead: int = 0) -> dict[str, np.ndarray]:
        """Every base column. The clocks are read `ahead` of the cutoff, as if nothing changed till then."""
        rows, live, open_rows, amount = self._seen(keys, cutoffs)
        own = {name: self._rows[name].to_numpy()[rows] for name in self._rows.columns[1:]}
        now, known = cutoffs + ahead, live > 0
        amount = np.where(np.isnan(own["amount"]), np.nan, amount)
        with np.errstate(divide="ignore", invalid="ignore"):
            change, growth = (
                np.where(own[name] > 0, own["amount"] / own[name], np.nan)
                for name in ("amount_before", "first_amount")
            )
        of_live = {
            "tenure": (now - own["spell_start"]) / DAY,
            "since_change": (now - own["start"]) / DAY,
            "changes": own["changes"],
            "renewal": days_to_renewal(own["spell_start"], own["months"], own["days"], now),
            "amount": amount,
            "amount_change": change,
            "amount_growth": growth,
        }
        of_any = {"age": (now - own["first_start"]) / DAY, "spells": own["spells"] + ~known}
        measures = {"live": live, "notice": live - open_rows}
        measures |= {name: np.where(known, values, np.nan) for name, values in of_live.items()}
        measures |= {name: np.where(rows >= 0, values, np.nan) for name, values in of_any.items()}
        columns = {self.schema.feature(name): values.astype(np.float64) for name, values in measures.items()}
        return columns | {
            column.name: np.where(known, self._values[column.name][own["row"]], missing_value(column))
            for column in self.schema.columns
        }

    def carried(self, names: Sequence[str], keys: pl.Series, cutoffs: np.ndarray) -> list[pl.Series]:
        """Columns of each customer's current row, as they came."""
        if not names:
            return []
        places = pl.Series(self._seen(keys, cutoffs)[0]).replace(-1, None)
        return [
            self.raw.frame[self.raw.find(name)].gather(self._rows["row"].gather(places)) for name in names
        ]

    def under(self, schema: SubscriptionSchema) -> "Contracts":
        """The same rows, with other attributes."""
        return Contracts(self.raw, self.source_rows, schema, self.options)

    @cached_property
    def _values(self) -> dict[str, np.ndarray]:
        return table_values(self.raw, self.schema.columns, self.options)

    @cached_property
    def _rows(self) -> pl.DataFrame:
        """In order of customer and start, each with what was known of the earlier rows when it started."""
        start, amount, stop = pl.col("start"), pl.col("amount"), pl.min_horizontal("end", "notice")
        # Rows that start together are ordered by what was known then, never by how they end.
        ties = [pl.lit(pl.Series(values)) for values in self._values.values()]
        rows = self.source_rows.with_row_index("row").sort("key", "start", "amount", "months", "days", *ties)
        rows = rows.with_columns(spell=self._chains(pl.col("end")), run=self._chains(stop))
        rows, run_end = rows.with_columns(run_end=stop.max().over("run")), pl.col("run_end")
        cancelled = ((stop == run_end) & pl.col("cancels")).any().over("run")
        return rows.select(
            "key", "row", "start", "end", "notice", "amount", "months", "days",
            spell_start=start.min().over("spell"),
            first_start=start.min().over("key"),
            spells=pl.col("spell") - pl.col("spell").min().over("key"),
            changes=start.rank("dense").over("spell") - 1,
            amount_before=amount.shift().over("spell").fill_null(np.nan),
            first_amount=amount.first().over("spell"),
            cancelled_at=pl.when(cancelled).then(run_end).otherwise(NEVER),
        )  # fmt: skip

    def _chains(self, until: pl.Expr) -> pl.Expr:
        """Number the runs of rows in which each starts within the grace of an earlier one's end."""
        reached = until.cum_max().shift().over("key")
        return (pl.col("start") > reached + self.schema.grace).fill_null(True).cum_sum()

    @cached_property
    def _ranges(self) -> pl.DataFrame:
        place = pl.col("place").cast(pl.Int64)
        return self._rows.with_row_index("place").group_by("key").agg(low=place.min(), high=place.max() + 1)

    def _seen(
        self, keys: pl.Series, cutoffs: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        ranges = keys.alias("key").to_frame().join(self._ranges, on="key", how="left", maintain_order="left")
        arrays = (
            *(ranges[name].fill_null(0).to_numpy(writable=True) for name in ("low", "high")),
            np.array(cutoffs, np.int64),
            *(self._rows[name].to_numpy(writable=True) for name in ("start", "end", "notice", "amount")),
        )
        return _scan(*arrays)


@kernel
def _scan(
    low: np.ndarray,
    high: np.ndarray,
    cutoffs: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    notices: np.ndarray,
    amounts: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Each snapshot's current row (-1 if none), its numbers of live and open rows, and their total amount.

    The current row is the latest open one, or else the latest live one, or else the latest that has started.
    """
    current, live, opened = np.full(len(low), -1), np.zeros(len(low), np.int64), np.zeros(len(low), np.int64)
    total = np.zeros(len(low))
    for snapshot in range(len(low)):
        cutoff, best = cutoffs[snapshot], 0
        for row in range(low[snapshot], high[snapshot]):
            if starts[row] >= cutoff:
                break
            is_live = ends[row] >= cutoff
            is_open = is_live and notices[row] >= cutoff
            if is_live + is_open >= best:
                current[snapshot], best = row, is_live + is_open
            live[snapshot] += is_live
            opened[snapshot] += is_open
            if is_live and amounts[row] == amounts[row]:
                total[snapshot] += amounts[row]
    return current, live, opened, total
