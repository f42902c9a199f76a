"""What each customer is worth, from a column of a table or from their own record in the log."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile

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
from forewarn.subscriptions.contracts import Contracts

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


def after_predictions(scores: pl.DataFrame, first: str) -> int:
    """The place that follows the column `first`, its interval and its further horizons."""
    start = scores.get_column_index(first) + 1
    own = takewhile(
        lambda name: name in ("low", "high") or name.startswith(f"{first}_"), scores.columns[start:]
    )
    return start + len(list(own))


def with_worth(scores: pl.DataFrame, worth: np.ndarray) -> pl.DataFrame:
    """Add `worth` and `at_risk` after the probabilities."""
    check_distinct([*scores.columns, "worth", "at_risk"])
    place = after_predictions(scores, "probability")
    money = pl.Series("worth", worth, nan_to_null=True)
    at_risk = (scores["probability"] * money).alias("at_risk")
    return scores.clone().insert_column(place, money).insert_column(place + 1, at_risk)


def to_cents(scores: pl.DataFrame, first: str, has_worth: bool) -> pl.DataFrame:
    """Money as a person reads it: two decimals, or five significant digits if that is more.

    `first` is the column at which the predictions start.
    """
    amounts = scores.columns[scores.get_column_index(first) : after_predictions(scores, first)]
    money = pl.col(["worth", "at_risk"] if has_worth else amounts if first == "expected" else [])
    return scores.with_columns(
        pl.when(money.abs() < 100).then(money.round_sig_figs(5)).otherwise(money.round(2))
    )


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
        return np.asarray(
            np.maximum(total, 0) * horizon / np.clip(np.nan_to_num(tenure) * DAY, horizon, window)
        )

    def after(self, history: History, snapshots: Snapshots) -> np.ndarray:
        """The actual total in the horizon that follows each cutoff."""
        horizon = self.target.horizon
        total = Feature(ANY, "sum", horizon, column=self.name)
        later = dataclasses.replace(snapshots, cutoffs=snapshots.cutoffs + horizon)
        return feature_columns(history, later, [total])[total.name]


@dataclass(frozen=True)
class SubscriptionWorth:
    """The total amount of a customer's live subscriptions or, given `values`, a column of the current one."""

    name: str
    contracts: Contracts
    values: np.ndarray | None = None

    def at(self, history: History, snapshots: Snapshots) -> np.ndarray:
        contracts, keys = self.contracts, history.keys(snapshots)
        if self.values is None:
            return np.maximum(contracts.at(keys, snapshots.cutoffs)[contracts.schema.feature("amount")], 0)
        raw = _with_column(contracts.raw, self.name, self.values)
        priced = Contracts(raw, contracts.source_rows, contracts.schema, contracts.options)
        return priced.carried([self.name], keys, snapshots.cutoffs)[0].to_numpy()


LogWorth = AttributeWorth | SubscriptionWorth | UsualTotal


def default_worth(target: Target, contracts: Contracts | None) -> str | None:
    """The subscriptions' amount, if they have one and the outcome is not itself an amount."""
    if contracts is None or contracts.schema.amount is None or target.kind == "total":
        return None
    return contracts.schema.amount if (contracts.source_rows["amount"].to_numpy() > 0).any() else None


def log_worth(
    name: str,
    log: Log,
    target: Target,
    customers: RawTable | None,
    schema: AttributeSchema | None,
    contracts: Contracts | None,
    unread: Sequence[str] = (),
) -> LogWorth:
    """Find `name` in the subscriptions, in the customer table that `schema` describes, or in the log.

    `unread` are value columns that the log has, although they were not read.
    """
    options = log.origin.options.spellings
    if contracts and (found := contracts.column(name)):
        if found == contracts.column(contracts.schema.amount or ""):
            return SubscriptionWorth(found, contracts)
        return SubscriptionWorth(found, contracts, table_worth(contracts.raw, found, contracts.options))
    if customers and (found := matching(name, customers.frame.columns)):
        table = _with_column(customers, found, table_worth(customers, found, options))
        schema = schema or AttributeSchema(log.schema.customer, None, (), log.schema.timezone)
        return AttributeWorth(found, Attributes(table, replace(schema, columns=()), options, [found]))
    if found := value_column(name, log.schema.values):
        return UsualTotal(found, target)
    known = dict.fromkeys([*log.schema.values, *unread])
    amounts = f"The log's amounts are {listing(known)}" if known else "The log has no amounts"
    raise InputError(
        f"--worth cannot be {name!r}. {amounts}. Give one of its amounts, or a column of --customers FILE."
    )


def value_column(name: str, values: Sequence[str]) -> str | None:
    """The value column that is meant. A table's name is needed before it only to tell two apart."""
    alike = [value for value in values if matching(name, [value.partition(".")[2]])]
    return matching(name, values) or (alike[0] if len(alike) == 1 else None)


def held_out_worth(worth: LogWorth | None, history: History, snapshots: Snapshots) -> np.ndarray | None:
    if worth is None:
        return None
    values = worth.at(history, snapshots)
    check_worth(worth.name, len(values), int(np.isnan(values).sum()), float(np.nansum(values)))
    return values


def _with_column(raw: RawTable, name: str, values: np.ndarray) -> RawTable:
    return dataclasses.replace(raw, frame=raw.frame.with_columns(pl.Series(name, values, nan_to_null=True)))
