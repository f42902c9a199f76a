"""What was read and what is predicted, in words, for the run's summary and report."""

from collections.abc import Iterable, Iterator, Mapping

import numpy as np

from forewarn.errors import listing
from forewarn.evaluation.account import ColumnUse, Reading, Subject
from forewarn.evaluation.figures import counted, percent
from forewarn.inputs.dates import format_time
from forewarn.inputs.events import LogSchema
from forewarn.inputs.tables import TableColumn
from forewarn.timeline.durations import DAY
from forewarn.timeline.features import Stream
from forewarn.timeline.labelling import label
from forewarn.timeline.outcomes import Target
from forewarn.training.cohort import Cohort

_TYPES_TO_TRY = 6


def log_subject(target: Target, held_out: str) -> Subject:
    days = target.horizon / DAY, target.lead / DAY
    return Subject(target.kind, target.reading, target.population, held_out, (), *days)


def table_subject(target: str, classes: tuple[str, ...], source: str, held_out: str) -> Subject:
    outcome = f"{target} = {classes[1]}" if len(classes) == 2 else target
    return Subject("table", outcome, f"rows like those of {source}", held_out, classes)


def log_reading(cohort: Cohort, uses: Mapping[int, str], others: Iterable[ColumnUse] = ()) -> Reading:
    log, census = cohort.log, cohort.log.census
    return Reading(
        log.source,
        census.rows_read,
        census.events,
        census.left_out,
        (*_log_columns(log.schema), *others),
        (*census.notes, *cohort.notes),
        format_time(census.start),
        format_time(census.end),
        census.customers,
        census.type_counts,
        cohort.periods(uses),
        tuple((format_time(start), format_time(end)) for start, end in census.outages),
    )


def _log_columns(schema: LogSchema) -> Iterator[ColumnUse]:
    roles: dict[str, Iterable[str | None]] = {
        "customer": [schema.customer],
        "time": [schema.time],
        "event": [schema.event],
        "order": [schema.order],
        "value": schema.values,
        "text": schema.texts,
        "not used": schema.ignored,
    }
    for role, names in roles.items():
        for name in filter(None, names):
            zone = f"converted to {schema.timezone}" if role == "time" and schema.zoned else ""
            yield ColumnUse(name, role, ", ".join(filter(None, [schema.spellings.get(name), zone])))


def column_uses(columns: Iterable[TableColumn], prefix: str = "") -> list[ColumnUse]:
    """One for each source column."""
    uses: dict[str, ColumnUse] = {}
    for column in columns:
        detail = counted(len(column.levels), "level") if column.categorical else column.spelling
        uses.setdefault(column.source, ColumnUse(column.source, prefix + column.role, detail))
    return list(uses.values())


def activity_note(cohort: Cohort) -> list[str]:
    """Which event types count as activity and, for churn, how much the rate depends on each."""
    counts, target = cohort.log.census.type_counts, cohort.target
    if len(counts) < 2 or target.kind == "labels":
        return []
    active = sorted(filter(target.activity.holds, counts), key=lambda name: (-counts[name], name))
    note = f"Activity means {listing(active)}."
    if target.kind != "churn" or len(active) < 2:
        return [note]
    cutoffs = cohort.labeller.cutoffs[-3:]

    def rate(types: Iterable[str]) -> str:
        changed = Target(target.kind, target.horizon, target.active, Stream("activity", tuple(types)))
        labels = label(cohort.history, changed, cutoffs).labels
        return percent(float(np.mean(labels)) if len(labels) else None)

    without = (f"{rate(set(active) - {name})} without {name!r}" for name in active[:_TYPES_TO_TRY])
    return [
        f"{note} Recent churn is {rate(active)}; it would be {', '.join(without)}. Choose with --activity."
    ]
