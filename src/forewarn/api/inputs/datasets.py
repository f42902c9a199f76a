"""From a spec to the dataset that `train` and `backtest` learn from."""

from collections.abc import Mapping
from typing import Any

import msgspec

from forewarn.api.inputs.data import file_options, open_beside, open_table
from forewarn.api.inputs.tables import Tables
from forewarn.datasets.dataset import Dataset
from forewarn.datasets.descriptions import column_uses
from forewarn.datasets.logs.assembly import Beside, LogChoices, log_dataset
from forewarn.datasets.tables.assembly import TableChoices, table_dataset
from forewarn.errors import InputError, flag
from forewarn.findings.records import ColumnUse
from forewarn.io.matching import matching
from forewarn.logs.log import Log
from forewarn.logs.tables import Events
from forewarn.outcomes.definitions import Cancel, Outcome, outcome_from
from forewarn.spec import groups
from forewarn.spec.checking import check_only, part
from forewarn.spec.commands import Backtest, Fitting, TableDataset, Train
from forewarn.spec.types import keywords_of
from forewarn.subscriptions.attributes import with_attributes
from forewarn.subscriptions.schema import Subscriptions


def dataset_of(data: Any, outcome: Outcome | None, spec: dict[str, Any], seed: int) -> Dataset:
    if "target" in spec and outcome is None:
        check_only(spec, "a table", TableDataset, Fitting, groups.Output)
        return _of_table(data, spec, seed)
    check_only(spec, "a log", Backtest)
    return _of_log(data, outcome_of(outcome, spec), spec)


def outcome_of(outcome: Outcome | None, spec: dict[str, Any]) -> Outcome:
    """The outcome that is given as an object, or else by keywords."""
    described = part(spec, groups.LogOutcome) | ({"labels": spec["labels"]} if "labels" in spec else {})
    if outcome is None:
        return outcome_from(**described)
    if not isinstance(outcome, Outcome):
        raise InputError(f"The outcome cannot be {outcome!r}. Give one such as Churn or Exit, or target=.")
    for name in described:
        raise InputError(f"{flag(name)} does not apply beside an outcome object. Give it to the outcome.")
    return outcome


def saved_keywords(spec: dict[str, Any]) -> dict[str, Any]:
    """What the model file keeps of the spec: no source, query or path, which could hold a password."""
    plain = (name for name, (_, about) in keywords_of(Train).items() if about.placeholder != "FILE")
    kept = {name: spec[name] for name in plain if name in spec and name != "query"}
    return dict(msgspec.json.decode(msgspec.json.encode(kept, enc_hook=_as_json)))


def _as_json(value: Any) -> Any:
    return (
        value.tolist()
        if hasattr(value, "tolist")
        else list(value)
        if hasattr(value, "__iter__")
        else str(value)
    )


def _of_table(data: Any, spec: dict[str, Any], seed: int) -> Dataset:
    if isinstance(data, Log | dict):
        raise InputError("--target is for one table with a row per customer. For a log, give an outcome.")
    if "customer" in spec and "group" in spec:
        raise InputError("On a table, --customer means --group. Give one of them.")
    files = file_options(spec)
    grouped = {"group": spec["customer"]} if "customer" in spec else {}
    raw, test = open_table(data, files), open_table(spec["test"], files) if "test" in spec else None
    return table_dataset(raw, test, TableChoices(**part(spec, TableChoices) | grouped), files, seed)


def _of_log(data: Any, outcome: Outcome, spec: dict[str, Any]) -> Dataset:
    log, beside = open_log_and_beside(data, spec, outcome)
    return log_dataset(log, outcome, LogChoices(**part(spec, LogChoices)), beside)


def open_log_and_beside(data: Any, spec: dict[str, Any], outcome: Outcome | None) -> tuple[Log, Beside]:
    """`drop`, `keep` and `roles` name columns of the log, of the customer table or of the subscriptions."""
    if isinstance(outcome, Cancel) and not isinstance(data, Mapping | Subscriptions | Events | Log):
        data = Subscriptions(data)
    tables, drop = Tables.of(data, spec), spec.get("drop", [])
    customers = open_beside(spec.get("customers"), file_options(spec))
    attributes = [name for name in drop if customers and matching(name, customers.frame.columns)]
    contracts, reading = tables.contracts, part(spec, groups.LogReading, groups.LogColumns)
    elsewhere = [name for name in drop if name in attributes or (contracts and contracts.column(name))]
    others, force = [name for name in drop if name not in elsewhere], spec.get("force", False)
    log = tables.log(force, **reading | {"drop": others})
    if in_both := [name for name in elsewhere if matching(name, log.schema.values + log.schema.labels)]:
        log = tables.log(force, **reading | {"drop": others + in_both})
    if contracts is None:
        return log, Beside(customers, attributes)
    dropped, kept = ([*filter(None, map(contracts.column, names))] for names in (drop, spec.get("keep", [])))
    roles = {
        column: role for name, role in spec.get("roles", {}).items() if (column := contracts.column(name))
    }
    contracts, left_out = with_attributes(contracts, log.census.end, [*tables.dropped, *dropped], kept, roles)
    uses = column_uses(contracts.schema.columns, "subscription's ")
    return log, Beside(
        customers,
        attributes,
        contracts,
        uses + [ColumnUse(name, "not used", why) for name, why in left_out.items()],
    )
