"""What each customer is worth, from a column of a table or from their own record in the log."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from msgspec.structs import replace

from forewarn.columns.durations import DAY
from forewarn.columns.tables import read_numbers
from forewarn.errors import InputError, listing, warn
from forewarn.features.attributes import Attributes, AttributeSchema
from forewarn.features.compute import feature_columns
from forewarn.features.measures import ANY, Feature
from forewarn.io.matching import matching
from forewarn.io.options import FileOptions
from forewarn.io.outputs import check_distinct
from forewarn.io.raw import RawTable
from forewarn.logs.history import History, Snapshots
from forewarn.logs.reading import Log
from forewarn.outcomes.definitions import Target

_YEAR = 365 * DAY


def table_worth(raw: RawTable, name: str, options: FileOptions) -> np.ndarray:
    """A column as money: missing where it is blank, and zero where it is negative."""
    name = raw.find(name)
    worth = read_numbers(raw, name, options)
    worth = np.where(np.isfinite(worth), worth, np.nan)
    if (negative := worth < 0).any():
        cell = raw.cell(name, int(negative.argmax()))
        if not (worth > 0).any():
            raise InputError(f"--worth has no positive amount, only such as {cell}. Change their sign.")
        warn(f"A negative worth counts as zero. There are {negative.sum():,}, such as {cell}.")
    return np.maximum(worth, 0)


def check_worth(name: str, rows: int, missing: int, total: float) -> None:
    """Stop if nobody has a worth, and warn if some have none."""
    if rows and not total:
        raise InputError(
            f"--worth {name!r} is blank, zero or negative for all {rows:,} customers. Give a column of "
            "positive amounts, in a table whose identifiers match the input's."
        )
    if missing:
        warn(
            f"{missing:,} of {rows:,} customers have no {name!r}. They come last, and add nothing to totals."
        )


def checked_worth(name: str, worth: np.ndarray) -> np.ndarray:
    check_worth(name, len(worth), int(np.isnan(worth).sum()), float(np.nansum(worth)))
    return worth


def with_worth(scores: pl.DataFrame, worth: np.ndarray) -> pl.DataFrame:
    """Add `worth` and `at_risk` after the probabilities."""
    check_distinct([*scores.columns, "worth", "at_risk"])
    place = scores.get_column_index("probability") + 1
    while place < scores.width and scores.columns[place].startswith("probability_"):
        place += 1
    money = pl.Series("worth", worth, nan_to_null=True)
    at_risk = (scores["probability"] * money).alias("at_risk")
    return scores.clone().insert_column(place, money).insert_column(place + 1, at_risk)


@dataclass(frozen=True)
class AttributeWorth:
    """A column of the customer table, as of each cutoff."""

    name: str
    attributes: Attributes

    def at(self, history: History, snapshots: Snapshots) -> np.ndarray:
        return self.attributes.carried(history.keys(snapshots), snapshots.cutoffs)[0].to_numpy()


@dataclass(frozen=True)
class UsualTotal:
    """A value column's total per horizon, over the last year or since the customer came, if that is less."""

    name: str
    target: Target

    @property
    def features(self) -> list[Feature]:
        """The total over the window, and the days since the customer's first event."""
        window = max(_YEAR, self.target.horizon, self.target.active)
        return [Feature(ANY, "sum", window, column=self.name), Feature(ANY, "tenure", 100 * _YEAR)]

    def at(self, history: History, snapshots: Snapshots) -> np.ndarray:
        horizon, window = self.target.horizon, self.features[0].far
        total, tenure = feature_columns(history, snapshots, self.features).values()
        return np.asarray(np.maximum(total, 0) * horizon / np.clip(tenure * DAY, horizon, window))

    def after(self, history: History, snapshots: Snapshots) -> np.ndarray:
        """The actual total in the horizon that follows each cutoff."""
        horizon = self.target.horizon
        total = Feature(ANY, "sum", horizon, column=self.name)
        later = dataclasses.replace(snapshots, cutoffs=snapshots.cutoffs + horizon)
        return feature_columns(history, later, [total])[total.name]


LogWorth = AttributeWorth | UsualTotal


def log_worth(
    name: str,
    log: Log,
    target: Target,
    customers: RawTable | None,
    schema: AttributeSchema | None,
    unread: Sequence[str] = (),
) -> LogWorth:
    """Find `name` in the customer table, which `schema` describes, or else among the log's value columns.

    `unread` are value columns that the log has, although they were not read.
    """
    if customers and (found := matching(name, customers.frame.columns)):
        options = log.origin.options.spellings
        money = pl.Series(found, table_worth(customers, found, options), nan_to_null=True)
        table = dataclasses.replace(customers, frame=customers.frame.with_columns(money))
        schema = schema or AttributeSchema(log.schema.customer, None, (), log.schema.timezone)
        return AttributeWorth(found, Attributes(table, replace(schema, columns=()), options, [found]))
    if found := matching(name, log.schema.values):
        return UsualTotal(found, target)
    known = dict.fromkeys([*log.schema.values, *unread])
    amounts = f"The log's amounts are {listing(known)}" if known else "The log has no amounts"
    raise InputError(
        f"--worth cannot be {name!r}. {amounts}. Name one with --value, or give a column of --customers FILE."
    )
