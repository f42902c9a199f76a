"""From a log's tables to one stage of events, each with its age at the cutoff."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from sqlglot import exp

from forewarn.columns.durations import HOUR, LONGEST
from forewarn.logs.schema import BLANK_TYPE, ONLY_TYPE, TableSchema
from forewarn.sql.inputs.cells import Cells
from forewarn.sql.inputs.conditions import condition
from forewarn.sql.inputs.measures import CUSTOMER, DATES_AGO, DAYS_AGO, EVENT
from forewarn.sql.syntax.expressions import Sql, column, named
from forewarn.sql.syntax.stages import Names, Stages, select

AS_WRITTEN = "customer"


@dataclass
class EventTable:
    """One table of a log, with the lookup of its link if it has one."""

    stages: Stages
    saved: TableSchema
    table: exp.Table
    lookup: exp.Table | None
    cutoff: Sql

    @cached_property
    def _cells(self) -> Cells:
        return Cells(self.stages.dialect, self.saved.schema.headers)

    @property
    def _zone(self) -> str | None:
        return self.saved.schema.timezone if self.saved.schema.zoned else None

    @property
    def time(self) -> Sql:
        """The table's own column of times, on the model's clock."""
        return self._cells.clock(self.saved.schema.time, self._zone)

    def events(
        self, details: Mapping[str, str], numbers: tuple[str, ...], reach: int, alone: bool
    ) -> list[exp.Select]:
        """Queries whose rows together are the table's events within `reach` of the cutoff.

        `details` has the aliases of the log's columns that are wanted, of which `numbers` are values.
        A table that is `alone` keeps its customers as they are written, and any other gives their text.
        """
        dialect, saved, schema, cells = self.stages.dialect, self.saved, self.saved.schema, self._cells
        joins = self._link()
        own = {saved.column_name(name): name for name in (*schema.values, *schema.labels)}
        values = {
            name: cells.number(own[name]) if name in numbers else cells.text(own[name])
            for name in details
            if name in own
        }
        key, time, event = (
            cells.identifier(schema.customer),
            cells.time(schema.time, self._zone),
            self._type(),
        )
        written = cells.raw(schema.customer) if alone else key
        late = {name: cells.time(when, self._zone) for name, when in saved.known.items()}
        kept = [cells.has_value(schema.customer)]
        if schema.guests:
            kept.append(dialect.fill("NOT x", dialect.among(key, schema.guests)))
        identifier = cells.text(schema.identifier) if schema.identifier else None
        rows = self._read(joins, LONGEST if late else reach)
        if identifier is not None:
            facts = [
                key,
                time,
                event,
                identifier,
                *(dialect.form("text", values[n]) for n in values if n in numbers),
            ]
            rows = self._numbered(rows, [fact for fact in facts if fact.find(exp.Column)])
            kept.append(dialect.fill("y = 1 OR x IS NULL", identifier, y=column("copy")))

        def query(time: Sql, event: Sql, filled: Mapping[str, Sql], *conditions: Sql) -> exp.Select:
            blanks = {True: dialect.form("real", exp.null()), False: dialect.fill("NULLIF('', '')")}
            columns = [
                named(written.copy(), AS_WRITTEN),
                named(key.copy(), CUSTOMER, "17850.0 is 17850"),
                named(event, EVENT),
                named(
                    dialect.form("days between", time, later=self.cutoff), DAYS_AGO, "with their fractions"
                ),
                named(
                    dialect.form("dates between", time, later=self.cutoff), DATES_AGO, "whole calendar days"
                ),
                *(named(filled.get(n, blanks[n in numbers]).copy(), alias) for n, alias in details.items()),
            ]
            return select(columns, rows, [one.copy() for one in (*kept, *conditions)])

        hidden = set(map(saved.column_name, late))
        queries = [query(time, event, {name: value for name, value in values.items() if name not in hidden})]
        for name, when in late.items():
            then = dialect.fill("CASE WHEN x < y THEN y ELSE x END", when, y=time)
            filled = {held: value for held, value in values.items() if held == saved.column_name(name)}
            seen = dialect.fill("x < y", then, y=self.cutoff)
            queries.append(query(then, dialect.value(saved.known_type(name)), filled, seen))
        return queries

    def _type(self) -> Sql:
        dialect, saved = self.stages.dialect, self.saved
        if not saved.schema.event:
            return dialect.value(saved.type_name(ONLY_TYPE))
        event = dialect.fill("COALESCE(x, blank)", self._cells.text(saved.schema.event), blank=BLANK_TYPE)
        return dialect.fill("y || x", event, y=saved.type_name("")) if saved.name else event

    def _read(self, joins: list[exp.Join], reach: int) -> str:
        """The conditions are on the table's own columns, so that the engine can skip partitions."""
        dialect, schema = self.stages.dialect, self.saved.schema
        seen = [dialect.fill("x < y", self.time, y=self.cutoff)]
        if reach < LONGEST:
            seen.append(
                dialect.fill("x >= y", self.time, y=dialect.form("earlier", self.cutoff, hours=reach // HOUR))
            )
        if schema.where:
            roles = (
                schema.customer,
                schema.time,
                schema.event,
                *schema.values,
                *schema.labels,
                *schema.ignored,
            )
            zoned = [schema.time, *self.saved.known.values()] * schema.zoned
            seen.append(
                condition(
                    self._cells, schema.where, [*dict.fromkeys(filter(None, roles))], schema.timezone, zoned
                )
            )
        body = select(self._cells.converted, self.table.copy(), seen)
        body.set("joins", joins)
        return self.stages.add(
            "log", "The events that are read. One at the cutoff itself is the future", body
        )

    def _numbered(self, rows: str, facts: list[Sql]) -> str:
        place = exp.Window(
            this=exp.RowNumber(),
            partition_by=[fact.copy() for fact in facts],
            order=exp.Order(expressions=[facts[0].copy()]),
        )
        columns = [column(item.alias_or_name) for item in self._cells.converted]
        return self.stages.add(
            "copies",
            "An event that is listed twice counts once",
            select([*columns, named(place, "copy")], rows),
        )

    def _link(self) -> list[exp.Join]:
        """Join the lookup, and have its columns read from there."""
        if (link := self.saved.link) is None or self.lookup is None:
            return []
        theirs, names = (
            Cells(self.stages.dialect, {}),
            Names(self.stages.dialect),
        )
        keys = {
            own: named(theirs.key(other), names.fresh(f"{other} (key)")) for own, other in link.on.items()
        }
        brought = {name: named(theirs.source(name), names.fresh(name)) for name in link.columns}
        body = select([*keys.values(), *brought.values()], self.lookup).distinct()
        stage = self.stages.add("link", "The lookup. It must have one row for each key", body)
        self._cells.joined |= {name: column(item.alias_or_name, stage) for name, item in brought.items()}
        on = exp.and_(*(column(item.alias, stage).eq(self._cells.key(own)) for own, item in keys.items()))
        return [exp.Join(this=exp.table_(stage), side="LEFT", on=on)]
