"""From an event table and a customer table to the population at a cutoff, with its features."""

from collections.abc import Collection

from sqlglot import exp

from forewarn.columns.durations import DAY, HOUR, LONGEST
from forewarn.columns.roles import DATE
from forewarn.errors import InputError
from forewarn.features.attributes import AttributeSchema
from forewarn.features.measures import Feature
from forewarn.fitted.log_inputs import LogInputs
from forewarn.logs.events import BLANK_TYPE, ONLY_TYPE
from forewarn.outcomes.definitions import Target
from forewarn.sql.cells import Cells, clock, instant
from forewarn.sql.expressions import Dialect, Sql, column, named
from forewarn.sql.measures import CUSTOMER, DATES_AGO, DAYS_AGO, EVENT, Measures, same_customer
from forewarn.sql.stages import Base, Lookup, Names, Stages, select

_AS_WRITTEN = "customer"
_RESERVED = (CUSTOMER, _AS_WRITTEN, EVENT, DAYS_AGO, DATES_AGO, "gap", "place", "choice")


class LogQuery:
    def __init__(self, stages: Stages, inputs: LogInputs, at: int | None) -> None:
        self.stages, self.dialect, self.inputs = stages, stages.dialect, inputs
        schema = inputs.schema
        self._zone = schema.timezone if schema.zoned else None
        self._cutoff = _today(self.dialect, schema.timezone) if at is None else instant(self.dialect, at)
        self._time_of_day = (at or 0) % DAY / DAY
        self._names = Names(self.dialect, _RESERVED)

    def base(self, names: Collection[str], table: exp.Table, customers: exp.Table | None) -> Base:
        inputs, features = self.inputs, self.inputs.using(names)
        details = {f.column: self._names[f.column] for f in features if f.column}
        events = self._events(table, details, max([inputs.target.active, *(f.far for f in features)]))
        measures = Measures(self.stages, events, details, self._names, self._time_of_day)
        columns = {feature.name: measures.value(feature).sql for feature in features}
        written = named(self.dialect.form("least", column(_AS_WRITTEN)), _AS_WRITTEN)
        stage, lookups = measures.finish(written, _population(measures, inputs.target))
        if (attributes := inputs.trimmed(names).attributes) and attributes.columns:
            if customers is None:
                raise InputError(
                    f"The model reads {attributes.columns[0].source!r} from a customer table. "
                    "Give that table's name with --customers."
                )
            lookups.append(self._attributes(attributes, customers))
            columns |= {c.name: column(alias) for c, alias in zip(attributes.columns, lookups[-1].columns)}
        stage = self.stages.joined(stage, "customers", "All that is known of each customer", lookups)
        return Base(stage, {inputs.schema.customer: column(_AS_WRITTEN)}, columns)

    def _events(self, table: exp.Table, details: dict[str, str], reach: int) -> str:
        dialect, schema, cells = self.dialect, self.inputs.schema, Cells(self.dialect)
        time = cells.time(schema.time, self._zone)
        event = (
            dialect.fill("COALESCE(x, blank)", cells.text(schema.event), blank=BLANK_TYPE)
            if schema.event
            else dialect.value(ONLY_TYPE)
        )
        columns = [
            named(cells.raw(schema.customer), _AS_WRITTEN),
            named(cells.text(schema.customer), CUSTOMER, "17850.0 is 17850"),
            named(event, EVENT),
            named(dialect.form("days between", time, later=self._cutoff), DAYS_AGO, "with their fractions"),
            named(dialect.form("dates between", time, later=self._cutoff), DATES_AGO, "whole calendar days"),
            *(
                named(cells.number(name) if name in schema.values else cells.text(name), alias)
                for name, alias in details.items()
            ),
        ]
        # On the table's own column, so that the engine can skip partitions.
        stamp = clock(dialect, schema.time, self._zone)
        seen = [dialect.fill("x < cutoff", stamp, cutoff=self._cutoff)]
        if reach < LONGEST:
            start = dialect.form("earlier", self._cutoff, hours=reach // HOUR)
            seen.append(dialect.fill("x >= earliest", stamp, earliest=start))
        comment = "The events that are read. One at the cutoff itself is the future"
        rows = self.stages.add("log", comment, select(cells.converted, table, seen))
        body = select(columns, rows, [cells.has_value(schema.customer)])
        return self.stages.add("events", "Each event that has a customer, and its age at the cutoff", body)

    def _attributes(self, schema: AttributeSchema, table: exp.Table) -> Lookup:
        dialect, cells = self.dialect, Cells(self.dialect)
        key, columns = cells.text(schema.customer), []
        for described in schema.columns:
            value = cells.table_column(described)
            if described.role == DATE:
                today = dialect.form("days between", instant(dialect, 0), later=self._cutoff)
                value = dialect.fill("today - x", value, today=today)
            columns.append(named(value, self._names.fresh(described.name)))
        since = cells.time(schema.as_of, self._zone) if schema.as_of else key
        known = [dialect.fill("x < cutoff", since, cutoff=self._cutoff)] if schema.as_of else []
        place = dialect.fill("ROW_NUMBER() OVER (PARTITION BY x ORDER BY since DESC)", key, since=since)
        rows = self.stages.add("customer_table", "", select(cells.converted, table))
        body = select([named(key, CUSTOMER), named(place, "place"), *columns], rows, known)
        stage = self.stages.add("attributes", "Place 1 is a customer's latest row before the cutoff", body)
        on = same_customer(stage).and_(column("place", stage).eq(1))
        return Lookup(stage, on, [item.alias_or_name for item in columns])


def _today(dialect: Dialect, zone: str) -> Sql:
    if dialect.name == "sqlite" and zone != "UTC":
        raise InputError(f"SQLite cannot tell today's date in {zone}. Give the cutoff with --at.")
    return dialect.form("today", tz=zone)


def _population(measures: Measures, target: Target) -> Sql:
    quiet = measures.value(Feature(target.activity, "recency", target.active)).sql
    if target.kind != "exit":
        return measures.dialect.fill("x IS NOT NULL", quiet)
    gone = measures.value(Feature(target.stream, "recency", target.active)).sql
    return measures.dialect.fill("x IS NOT NULL AND (gone IS NULL OR gone > x)", quiet, gone=gone)
