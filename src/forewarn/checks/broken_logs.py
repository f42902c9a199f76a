"""A log that has plainly broken since training. Only a sample is read, so a log in Spark is checked too."""

from collections.abc import Collection

import numpy as np
import polars as pl
from msgspec.structs import replace

from forewarn.checks.broken_columns import Cells, broken, check_cells, check_columns, column_profiles
from forewarn.checks.recent_events import RecentDays
from forewarn.columns.dates import format_time
from forewarn.columns.durations import DAY
from forewarn.columns.roles import NUMBER
from forewarn.columns.tables import TableColumn, read_keys
from forewarn.errors import InputError, warn
from forewarn.features.attributes import Attributes, AttributeSchema, customer_column
from forewarn.findings.figures import counted, percent
from forewarn.fitted.inputs.log import LogInputs
from forewarn.fitted.inputs.usual import Usual, UsualColumn
from forewarn.io.raw import RawTable
from forewarn.logs.log import EventLog, Log
from forewarn.subscriptions.contracts import Contracts
from forewarn.subscriptions.schema import SubscriptionSchema

_MOST_EVENTS, _MOST_CELLS = 2_000_000, 20_000
_LATELY, _IN_TRAINING = 7 * DAY, 91 * DAY
_FEW_CUSTOMERS, _ENOUGH_CUSTOMERS = 5, 30
_MOST_TURNOVER = 0.1
_QUIET_WEEKDAY = 0.7


def usual_log(
    sample: EventLog,
    customers: RawTable | None,
    schema: AttributeSchema | None,
    labelled: float = 1.0,
    contracts: Contracts | None = None,
) -> Usual:
    """What a training log was like towards its end, with the tables beside it."""
    end, options = sample.census.end, sample.origin.options.spellings
    rows = _rows_before(sample, end, _IN_TRAINING)
    weekdays = np.bincount(sample.times[rows] // DAY % 7, minlength=7)
    columns = {
        name: _usual_column(sample, name, rows) for name in (*sample.schema.values, *sample.schema.texts)
    }
    weekly = bool(weekdays.min() < _QUIET_WEEKDAY * weekdays.max())
    usual = Usual(columns, labelled=labelled, weekly=weekly)
    if contracts:
        own = _subscription_columns(contracts.schema, contracts.schema.readings)
        usual = replace(usual, subscriptions=column_profiles(contracts.raw, own, contracts.options))
    if customers and schema:
        matched = _matched(sample, customers, schema, end)
        usual = replace(
            usual,
            attributes=column_profiles(customers, schema.columns, options),
            matched=matched.sum().item() / max(len(matched), 1),
        )
    return usual


def check_log(
    log: Log,
    inputs: LogInputs,
    names: Collection[str],
    attributes: Attributes | None,
    cutoff: int,
    timed: bool,
    everyone: bool = True,
    contracts: Contracts | None = None,
) -> None:
    """Stop if what the base columns `names` are made from is broken at the cutoff.

    `timed` says that the user gave the cutoff, and `everyone` that they did not choose the customers.
    """
    usual, features = inputs.usual, inputs.using(names)
    if not timed and log.origin.until is None:
        _check_end_is_now(log, inputs)
    if everyone and usual.labelled < 1:
        warn(
            f"This model's labels covered only {percent(usual.labelled)} of the customers, so it was not "
            "tested on the others. To score only customers like those, list them with --rows."
        )
    if log.census.customers < _ENOUGH_CUSTOMERS:  # the habits of so few say nothing about the export
        return
    sample = log.sample(min(1.0, _MOST_EVENTS / max(log.census.events, 1)))
    recent, streams = RecentDays(sample, cutoff), {inputs.target.stream, inputs.target.activity}
    streams |= {feature.stream for feature in features}
    recent.check_types(inputs, {name for stream in streams for name in stream.types})
    recent.check_customers()
    rows = _rows_before(sample, cutoff, _LATELY)
    for name in sorted({f.column for f in features if f.column} & set(usual.columns)):
        column = usual.columns[name]
        cells = _cells(sample, name, rows[np.isin(sample.types, column.types)[sample.type_codes[rows]]])
        # Only the latest and the commonest level are looked up by name.
        known = (
            inputs.levels[name] if any(f.is_level and f.column == name for f in features) else cells.levels
        )
        check_cells(f"{name!r}, over the last week of {log.source},", cells, column, known or ())
    if contracts and inputs.subscriptions:
        own = _subscription_columns(inputs.subscriptions, names)
        check_columns(contracts.raw, own, usual.subscriptions, contracts.options)
    if attributes and inputs.attributes and (columns := inputs.attributes_in(names)):
        customers = attributes.raw
        _check_matched(
            _matched(sample, customers, inputs.attributes, cutoff), usual.matched, customers.source
        )
        check_columns(customers, columns, usual.attributes, log.origin.options.spellings)


def _subscription_columns(schema: SubscriptionSchema, names: Collection[str]) -> list[TableColumn]:
    """The attributes and the amount, as far as these base columns read them."""
    columns = [column for column in schema.columns if column.name in names]
    if schema.amount and (name := schema.feature("amount")) in names:
        columns.append(TableColumn(name, schema.amount, NUMBER, schema.spellings.get(schema.amount, "")))
    return columns


def _check_end_is_now(log: Log, inputs: LogInputs) -> None:
    """The last event of a busy log is close to the present. That of a few customers may be long past."""
    census = log.census
    rate = census.events / max((census.end - census.start) / DAY, 1)
    sparse = rate * inputs.target.horizon / DAY < 10 and rate < sum(inputs.recent_rates.values()) / 10
    if sparse or census.customers < _FEW_CUSTOMERS:
        raise InputError(
            f"{log.source} has only {counted(census.customers, 'customer')}, so its last event, at "
            f"{format_time(census.last_event)}, need not be the present, and a silence since then would go "
            "unseen. Give the time to score at with --at."
        )


def _check_matched(matched: np.ndarray, usual: float, source: str) -> None:
    expected = usual * len(matched)
    if (len(matched) >= 5 and usual >= 0.5 and not matched.any()) or matched.sum() + 10 < expected / 2:
        raise broken(
            f"Only {percent(float(matched.mean()))} of the log's latest customers have a row in {source}, "
            f"against {percent(usual)} in training, so their identifiers seem to differ."
        )


def _matched(sample: EventLog, customers: RawTable, schema: AttributeSchema, cutoff: int) -> np.ndarray:
    """Whether each customer with a recent event has a row in the customer table."""
    rows = _rows_before(sample, cutoff, 2 * _LATELY)
    keys: pl.Series = sample.customer_keys.gather(np.unique(sample.customer_codes[rows]))
    return keys.is_in(read_keys(customers, customer_column(customers, schema.customer)).implode()).to_numpy()


def _rows_before(sample: EventLog, cutoff: int, span: int) -> np.ndarray:
    rows = np.flatnonzero((sample.times >= cutoff - span) & (sample.times < cutoff))
    return rows[:: len(rows) // _MOST_CELLS + 1]


def _cells(sample: EventLog, name: str, rows: np.ndarray) -> Cells:
    if name in sample.schema.values:
        return Cells(sample.value(name)[rows])
    codes, levels = sample.text(name)
    return Cells(np.where(codes[rows] < 0, np.nan, codes[rows]), levels)


def _usual_column(sample: EventLog, name: str, rows: np.ndarray) -> UsualColumn:
    """Only the types of event that mostly have the column count, so that the mix of types does not matter."""
    types, filled = sample.type_codes[rows], ~np.isnan(_cells(sample, name, rows).values)
    having = np.bincount(types, filled, len(sample.types)) > np.bincount(types, None, len(sample.types)) / 2
    cells = _cells(sample, name, rows[having[types]])
    usual = cells.profile(tuple(np.array(sample.types)[having].tolist()))
    if not usual.levels:
        return usual
    # Where levels succeed one another, as versions and campaigns do, a new one is no renaming.
    third = (sample.census.end - sample.census.start) // 3
    early = _cells(sample, name, _rows_before(sample, sample.census.start + third, third)).shares()
    later = sum(share for level, share in cells.shares().items() if level not in early)
    return replace(usual, levels={}) if later > _MOST_TURNOVER else usual
