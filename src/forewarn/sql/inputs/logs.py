"""From a log's tables and a customer table to the population at a cutoff, with its base columns."""

from collections.abc import Collection, Mapping, Sequence

from msgspec.structs import replace
from sqlglot import exp

from forewarn.columns.durations import DAY, LONGEST
from forewarn.errors import InputError
from forewarn.features.attributes import AttributeSchema
from forewarn.features.measures import Feature
from forewarn.fitted.inputs.log import LogInputs
from forewarn.io.matching import matching
from forewarn.logs.schema import TableSchema
from forewarn.outcomes.definitions import Target
from forewarn.outcomes.horizons import INTERVAL
from forewarn.scoring.worth import UsualTotal, value_column
from forewarn.sql.inputs.attributes import attribute_lookup
from forewarn.sql.inputs.cells import instant, zone_name
from forewarn.sql.inputs.events import AS_WRITTEN, EventTable
from forewarn.sql.inputs.load_check import load_checks
from forewarn.sql.inputs.measures import CUSTOMER, DATES_AGO, DAYS_AGO, EVENT, Measures
from forewarn.sql.inputs.sources import keys_of, tables_of
from forewarn.sql.inputs.subscriptions import CurrentSubscriptions, known_columns
from forewarn.sql.syntax.expressions import Dialect, Sql, column, named
from forewarn.sql.syntax.stages import Base, Names, Stages, everything, select
from forewarn.subscriptions.schema import CLOCKS

_RESERVED = (CUSTOMER, AS_WRITTEN, EVENT, DAYS_AGO, DATES_AGO, "gap", "place", "choice")


class LogQuery:
    def __init__(
        self, stages: Stages, inputs: LogInputs, tables: Mapping[str, exp.Table], at: int | None, force: bool
    ) -> None:
        """`tables` has the user's tables, under the keys that `keys_of` gives."""
        self.stages, self.dialect, self.inputs = stages, stages.dialect, inputs
        self._cutoff = (
            _today(self.dialect, inputs.schema.timezone) if at is None else instant(self.dialect, at)
        )
        self._at, self._force, self._names = at, force, Names(self.dialect, _RESERVED)
        self._tables: dict[str, EventTable] = {}
        for saved in map(self._as_read, tables_of(inputs.schema)):
            own, *lookup = (tables[key] for key in keys_of(saved))
            self._tables[saved.name] = EventTable(stages, saved, own, next(iter(lookup), None), self._cutoff)

    def base(
        self, names: Collection[str], extra: Sequence[Feature], customers: exp.Table | None, worth: str | None
    ) -> Base:
        """The base columns with these `names`, and the `extra` features."""
        inputs, target, features = self.inputs, self.inputs.target, [*self.inputs.using(names), *extra]
        subscribed, spent = self._worth_from(worth, customers)
        measures, current = self._measures([*features, *spent]), None
        if schema := inputs.subscriptions:
            table = self._tables[schema.name].table
            current = CurrentSubscriptions(self.stages, schema, table, self._cutoff, self._names, subscribed)
            measures.sizes = current.columns()
        columns = {feature.name: measures.value(feature).sql for feature in features}
        money = _usual_total(measures, target, *spent) if spent else None
        written = named(self.dialect.form("least", column(AS_WRITTEN)), AS_WRITTEN)
        loaded = (
            [] if self._force else load_checks(self.stages, inputs, self._tables.values(), self._at is None)
        )
        stage, lookups = measures.finish(written, [*_population(measures, target), *loaded])
        listed = None if spent or subscribed else worth
        if (attributes := self._attributes(names, listed, customers)) and customers:
            zone = inputs.schema.timezone if inputs.schema.zoned else None
            lookups.append(
                attribute_lookup(self.stages, attributes, customers, self._cutoff, zone, self._names, listed)
            )
            found = list(map(column, lookups[-1].columns))
            columns |= {described.name: value for described, value in zip(attributes.columns, found)}
            money = found[-1] if listed else money
        if current:
            lookups.append(current.lookup)
            columns |= {name: value for name, value in measures.sizes.items() if name in names}
            money = current.worth if subscribed else money
        stage = self.stages.joined(stage, "customers", "All that is known of each customer", lookups)
        if current and target.kind == "cancel":
            body = select([everything()], stage, [current.is_open])
            stage = self.stages.add(
                "subscribers", "Those with a live subscription that is not under notice", body
            )
        first, *later = self._by_interval(current, names) or [{}]
        identifiers = {inputs.schema.customer: column(AS_WRITTEN)}
        return Base(stage, identifiers, columns | first, column(CUSTOMER), money, later)

    def _as_read(self, saved: TableSchema) -> TableSchema:
        """In training, the starts of subscriptions became events only after they had been read."""
        if (own := self.inputs.subscriptions) is None or own.name != saved.name:
            return saved
        others = tuple(known_columns(own))
        return replace(
            saved, schema=replace(saved.schema, where=own.where, zoned=own.start in own.zoned, ignored=others)
        )

    def _measures(self, features: Sequence[Feature]) -> Measures:
        target, numbers, queries = self.inputs.target, self.inputs.schema.values, []
        details = {feature.column: self._names[feature.column] for feature in features if feature.column}
        reach = max([target.active + target.linger, *(feature.far for feature in features)])
        for table in self._tables.values():
            # A subscriber is in the population however long ago they joined.
            own = LONGEST if table.saved.scheduled else reach
            queries += table.events(details, numbers, own, alone=len(self._tables) == 1)
        events = self.stages.add(
            "events", "Each event that has a customer, and its age at the cutoff", *queries
        )
        return Measures(self.stages, events, details, self._names, (self._at or 0) % DAY / DAY)

    def _worth_from(self, worth: str | None, customers: exp.Table | None) -> tuple[str | None, list[Feature]]:
        """The subscriptions' column that `worth` names, or the features that tell it from a value of the log.

        With neither, it is a column of the customer table.
        """
        inputs, own = self.inputs, self.inputs.subscriptions
        if not worth:
            return None, []
        if own and (name := matching(worth.removeprefix(f"{own.name}."), known_columns(own))):
            return name, []
        attributes = inputs.attributes.columns if inputs.attributes and customers else ()
        if matching(worth, [described.source for described in attributes]):
            return None, []
        name = value_column(worth, inputs.schema.values)
        return None, UsualTotal(name, inputs.target).features if name else []

    def _attributes(
        self, names: Collection[str], worth: str | None, customers: exp.Table | None
    ) -> AttributeSchema | None:
        """How the customer table is read, if it is needed."""
        schema = self.inputs.trimmed(names).attributes or AttributeSchema(
            self.inputs.schema.customer, None, (), "UTC"
        )
        if not (needed := schema.columns[0].source if schema.columns else worth):
            return None
        if customers is None:
            raise InputError(
                f"The query reads {needed!r} from a customer table. Give that table's name with --customers."
            )
        return schema

    def _by_interval(
        self, current: CurrentSubscriptions | None, names: Collection[str]
    ) -> list[dict[str, Sql]]:
        """With several horizons, the base columns that differ between their intervals."""
        changes = []
        for place, value in enumerate(self.inputs.intervals):
            changed = {INTERVAL: self.dialect.value(float(value))}
            if current and place:
                later = current.columns(self.inputs.target.intervals[place][0])
                changed |= {name: later[name] for name in map(current.schema.feature, CLOCKS)}
            changes.append({name: value for name, value in changed.items() if name in names})
        return changes


def _usual_total(measures: Measures, target: Target, total: Feature, tenure: Feature) -> Sql:
    dialect, horizon = measures.dialect, target.horizon / DAY
    days = dialect.form("clip", measures.value(tenure).sql, low=horizon, high=total.far / DAY)
    spent = dialect.greatest([measures.value(total).sql, dialect.value(0.0)])
    return dialect.fill("x * horizon / y", spent, horizon=horizon, y=days)


def _today(dialect: Dialect, zone: str) -> Sql:
    if dialect.name == "sqlite" and zone_name(zone) != "UTC":
        raise InputError(f"SQLite cannot tell today's date in {zone}. Give the cutoff with --at.")
    return dialect.form("today", tz=zone_name(zone))


def _population(measures: Measures, target: Target) -> list[Sql]:
    if target.kind == "cancel":
        return []
    fill, quiet = (
        measures.dialect.fill,
        measures.value(Feature(target.activity, "recency", target.active)).sql,
    )
    if target.kind != "exit":
        return [fill("x IS NOT NULL", quiet)]
    gone = measures.value(Feature(target.stream, "recency", min(target.active + target.linger, LONGEST))).sql
    return [fill("x IS NOT NULL AND (gone IS NULL OR gone > x + y)", quiet, gone=gone, y=target.linger / DAY)]
