"""What was read and what is predicted, in words, for the run's summary and report."""

from collections.abc import Iterable, Iterator, Mapping

import numpy as np
from msgspec.structs import replace

from forewarn.columns.dates import format_time
from forewarn.columns.durations import DAY
from forewarn.columns.roles import CONSTANT, IDENTIFIER
from forewarn.columns.tables import TableColumn
from forewarn.datasets.logs.checks import tested_on
from forewarn.datasets.logs.cohort import Cohort
from forewarn.errors import listing
from forewarn.features.measures import Stream, stream_of
from forewarn.findings.figures import counted, percent
from forewarn.findings.figures import file_name as file_name
from forewarn.findings.records import ColumnUse, Reading, Subject, TableRead
from forewarn.io.raw import RawTable
from forewarn.logs.reading import LogSchema
from forewarn.outcomes.labelling import label
from forewarn.subscriptions.contracts import Contracts
from forewarn.subscriptions.schema import SubscriptionSchema

_TYPES_TO_TRY, _NOTABLE_CHANGE = 6, 0.02
_WHY_UNUSED = {
    IDENTIFIER: "not learnt from: it names rows",
    CONSTANT: "not learnt from: it is empty, nested or always the same",
}


def log_subject(cohort: Cohort, held_out: str) -> Subject:
    target, types = cohort.target, cohort.log.types
    if len(types) == 1 and cohort.log.schema.event:
        target = replace(target, activity=stream_of(types[0]))
    population = tested_on(cohort) if cohort.labeller.given else target.population
    days = target.horizon / DAY, target.lead / DAY
    return Subject(target.kind, target.reading, population, held_out, (), *days, target.event)


def table_subject(target: str, classes: tuple[str, ...], source: str, held_out: str) -> Subject:
    outcome = f"{target} = {classes[1]}" if len(classes) == 2 else target
    return Subject("table", outcome, f"rows like those of {file_name(source)}", held_out, classes)


def log_reading(cohort: Cohort, uses: Mapping[int, str], others: Iterable[ColumnUse] = ()) -> Reading:
    log, census = cohort.log, cohort.log.census
    return Reading(
        log.source,
        census.rows_read,
        min(census.events, census.rows_read - sum(census.left_out.values())),  # `known=` adds events
        census.left_out,
        (*_log_columns(log.schema, cohort.labeller.contracts), *others),
        (*census.notes, *cohort.notes),
        format_time(census.start),
        format_time(census.end),
        census.customers,
        census.type_counts,
        cohort.periods(uses),
        tuple((format_time(start), format_time(end)) for start, end in census.outages),
        {
            name: TableRead(*rows, tuple(map(format_time, census.spans.get(name, ()))))
            for name, rows in census.table_rows.items()
        },
    )


def table_reading(whole: RawTable, labelled: int, uses: Iterable[ColumnUse]) -> Reading:
    read = whole.frame.height
    return Reading(
        whole.source, read, labelled, {"no target": read - labelled} if read > labelled else {}, tuple(uses)
    )


def _log_columns(schema: LogSchema, contracts: Contracts | None) -> Iterator[ColumnUse]:
    if contracts:
        yield from _subscription_columns(contracts.schema)
    if not schema.tables:
        yield from _own_columns(schema)
    for table in schema.tables:
        if contracts and table.name == contracts.schema.name:
            continue
        details = {name: f"known from {when}" for name, when in table.known.items()}
        details |= dict.fromkeys(table.link.columns if table.link else (), "from the linked table")
        roles = dict.fromkeys(table.known.values(), "time of an update")
        roles |= dict.fromkeys(table.link.on if table.link else (), "link")
        yield from (ColumnUse(name, role, table=table.name) for name, role in roles.items())
        for use in _own_columns(table.schema):
            if use.name not in roles or use.role != "not used":
                detail = ", ".join(filter(None, [use.detail, details.get(use.name)]))
                yield replace(use, detail=detail, table=table.name)


def _subscription_columns(schema: SubscriptionSchema) -> Iterator[ColumnUse]:
    roles = {part: getattr(schema, part) for part in ("customer", "start", "end", "notice", "amount", "term")}
    roles |= {"rows kept where": schema.where, "cancelled where": schema.cancelled}
    for role, name in roles.items():
        if name:
            yield ColumnUse(name, role, _spelt(schema.spellings.get(name, "")), schema.name)


def _own_columns(schema: LogSchema) -> Iterator[ColumnUse]:
    roles: dict[str, Iterable[str | None]] = {
        "customer": [schema.customer],
        "time": [schema.time],
        "event": [schema.event],
        "order": [schema.order],
        "event identifier": [schema.identifier],
        "value": schema.values,
        "text": schema.texts,
        "not used": schema.ignored,
    }
    for role, names in roles.items():
        for name in filter(None, names):
            zone = f"converted to {schema.timezone}" if role == "time" and schema.zoned else ""
            detail = ", ".join(
                filter(None, [_spelt(schema.spellings.get(name, "")), zone, schema.reasons.get(name)])
            )
            yield ColumnUse(name, role, detail)
    if schema.where:
        yield ColumnUse(schema.where, "rows kept where")


def _spelt(spelling: str) -> str:
    """The usual way to write a number goes without saying."""
    return "" if spelling == "decimal point" else spelling


def column_uses(columns: Iterable[TableColumn], prefix: str = "") -> list[ColumnUse]:
    """One for each source column."""
    uses: dict[str, ColumnUse] = {}
    for column in columns:
        detail = counted(len(column.levels), "level") if column.categorical else _spelt(column.spelling)
        detail = _WHY_UNUSED.get(column.role, detail)
        uses.setdefault(column.source, ColumnUse(column.source, prefix + column.role, detail))
    return list(uses.values())


def activity_note(cohort: Cohort) -> list[str]:
    """Which event types count as activity and, for churn, how much the rate depends on each."""
    counts, target = cohort.log.census.type_counts, cohort.target
    if len(counts) < 2 or target.kind in ("labels", "cancel", "total"):
        return []
    active = sorted(filter(target.activity.holds, counts), key=lambda name: (-counts[name], name))
    note = f"Activity means {listing(active)}."
    if target.kind != "churn" or len(active) < 2:
        return [note]
    cutoffs = cohort.labeller.cutoffs[-3:]

    def rate(types: Iterable[str]) -> float:
        changed = replace(target, activity=Stream("activity", tuple(types)))
        labels = label(cohort.history, changed, cutoffs).labels
        return float(np.mean(labels)) if len(labels) else np.nan

    if np.isnan(overall := rate(active)):
        return [note]
    rates = {name: rate(set(active) - {name}) for name in active[:_TYPES_TO_TRY]}
    moving = [name for name in rates if abs(rates[name] - overall) >= _NOTABLE_CHANGE]
    without = ", ".join(f"{percent(rates[name])} without {name!r}" for name in moving)
    others = "any one of the commonest types" if len(active) > _TYPES_TO_TRY else "any one type"
    change = f"it would be {without}" if moving else f"it would be much the same without {others}"
    return [f"{note} Recent churn is {percent(overall)}; {change}. Choose with --activity."]
