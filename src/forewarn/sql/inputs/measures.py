"""Each measure as an aggregate over a customer's events."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from sqlglot.expressions import Select

from forewarn.columns.durations import DAY, HOUR
from forewarn.features.measures import Feature, Stream, derive
from forewarn.sql.syntax.expressions import Dialect, Sql, Value, column, named
from forewarn.sql.syntax.stages import Lookup, Names, Stages, everything, select

CUSTOMER, EVENT, DAYS_AGO, DATES_AGO = "customer_key", "event_type", "days_ago", "dates_ago"

_OF_EVENTS = {
    "count": "COUNT(CASE WHEN inside THEN 1 END)",
    "sum": "COALESCE(SUM(CASE WHEN inside THEN x END), 0)",
    "mean": "AVG(CASE WHEN inside THEN x END)",
    "max": "MAX(CASE WHEN inside THEN x END)",
    "recency": "MIN(CASE WHEN inside THEN days_ago END)",
    "tenure": "MAX(CASE WHEN inside THEN days_ago END)",
    "decayed": "SUM(CASE WHEN inside THEN POWER(0.5e0, days_ago / half_life) ELSE 0 END)",
}
_OF_DAYS = {
    "gap_mean": "AVG(gap)",
    "gap_max": "MAX(gap)",
    "gap_last": "MAX(CASE WHEN place = 1 THEN gap END)",
    "decayed_days": "SUM(POWER(0.5e0, x / half_life))",
}
_LEVEL_ORDERS = {"latest": "MIN(days_ago)", "commonest": "COUNT(*) DESC"}


@dataclass(frozen=True)
class Operand:
    """An expression with the arithmetic that `derive` does."""

    dialect: Dialect
    sql: Sql

    def _apply(self, operator: str, other: "Operand | float") -> "Operand":
        right = other.sql if isinstance(other, Operand) else other
        return Operand(self.dialect, self.dialect.fill(f"x {operator} y", self.sql, y=right))

    def __add__(self, other: "Operand | float") -> "Operand":
        return self._apply("+", other)

    def __sub__(self, other: "Operand | float") -> "Operand":
        return self._apply("-", other)

    def __mul__(self, other: "Operand | float") -> "Operand":
        return self._apply("*", other)

    def __truediv__(self, other: "Operand | float") -> "Operand":
        return Operand(self.dialect, self.dialect.form("real", self.sql))._apply("/", other)


@dataclass
class _Rollup:
    """Aggregates of a stage by customer. `means` are added to its rows first."""

    stage: str
    aggregates: list[Sql] = field(default_factory=list)
    means: list[Sql] = field(default_factory=list)


class Measures:
    """The algebra of SQL. Its values read the stage that `finish` gives.

    The stage `events` has the four columns named above, and `details` for the log's own columns.
    `time_of_day` is the cutoff's, in days.
    """

    def __init__(
        self, stages: Stages, events: str, details: dict[str, str], names: Names, time_of_day: float
    ) -> None:
        self.stages, self.dialect, self.names = stages, stages.dialect, names
        self._details, self._time_of_day = details, time_of_day
        self.sizes: dict[str, Sql] = {}
        """The base columns of the subscriptions, by which some features are divided."""
        self._events = _Rollup(events)
        self._others: dict[object, _Rollup] = {}
        self._dates = stages.fresh("dates")
        """A stage with a row for each customer and day. It is far quicker than counting distinct days."""
        self._day_marks: dict[object, Sql] = {}
        self._after_dates: list[tuple[str, str, Select]] = []
        self._aliases: dict[Feature, str] = {}

    def value(self, feature: Feature) -> Operand:
        if (derived := derive(feature, self)) is not None:
            return derived
        if feature not in self._aliases:
            rollup, aggregate = self._aggregate(feature)
            self._aliases[feature] = self.names.fresh(feature.name)
            rollup.aggregates.append(named(aggregate, self._aliases[feature]))
        value = column(self._aliases[feature])
        absent_is_zero = feature.measure in ("decayed_days", "active_days")
        return Operand(self.dialect, self.dialect.fill("COALESCE(x, 0)", value) if absent_is_zero else value)

    def ratio(self, top: Operand, bottom: Operand) -> Operand:
        real = self.dialect.form("real", top.sql)
        return Operand(self.dialect, self.dialect.fill("x / NULLIF(y, 0)", real, y=bottom.sql))

    def or_zero(self, value: Operand) -> Operand:
        return Operand(self.dialect, self.dialect.fill("COALESCE(x, 0)", value.sql))

    def size(self, name: str) -> Operand:
        return Operand(self.dialect, self.sizes[name].copy())

    def exp(self, value: Operand) -> Operand:
        return Operand(self.dialect, self.dialect.fill("EXP(x)", value.sql))

    def log(self, value: Operand) -> Operand:
        return Operand(self.dialect, self.dialect.fill("LN(x)", value.sql))

    def at_most(self, value: Operand, limit: float) -> Operand:
        capped = self.dialect.fill("CASE WHEN x > most THEN most ELSE x END", value.sql, most=limit)
        return Operand(self.dialect, capped)

    def finish(self, extra: Sql, population: Sequence[Sql]) -> tuple[str, list[Lookup]]:
        """A stage with a row for each customer in the population, and what is still to be joined to it."""
        if self._day_marks:
            by = [CUSTOMER, DATES_AGO]
            body = select([*map(column, by), *self._day_marks.values()], self._events.stage, by=by)
            self.stages.add_as(self._dates, "Each customer's days, and the windows that they count in", body)
        for name, comment, body in self._after_dates:
            self.stages.add_as(name, comment, body)
        self._events.aggregates.insert(0, extra)
        measured = self._roll_up(self._events, "measures", "A row for each customer, with their windows")
        lookups = []
        for rollup in self._others.values():
            stage = self._roll_up(rollup, f"{rollup.stage.removeprefix('fw_')}_by_customer", "")
            lookups.append(Lookup(stage, same_customer(stage), [item.alias for item in rollup.aggregates]))
        body = select([everything()], measured, population)
        return self.stages.add("population", "The customers who are scored", body), lookups

    def _roll_up(self, rollup: _Rollup, name: str, comment: str) -> str:
        stage = rollup.stage
        if rollup.means:
            body = select([everything(), *rollup.means], stage)
            stage = self.stages.add("centred", "Means, to measure spreads from", body)
        return self.stages.add(
            name, comment, select([column(CUSTOMER), *rollup.aggregates], stage, by=[CUSTOMER])
        )

    def _aggregate(self, feature: Feature) -> tuple[_Rollup, Sql]:
        measure, fill, inside = feature.measure, self.dialect.fill, self._inside(feature)
        half_life = feature.scale / DAY
        if measure in _LEVEL_ORDERS:
            return self._levels(feature), fill("MAX(CASE WHEN place = 1 THEN choice END)")
        if measure == "last":
            value = column(self._details[feature.column or ""])
            return self._latest(feature, value), fill(
                "AVG(CASE WHEN place <= y THEN x END)", value, y=feature.events
            )
        if measure == "active_days":
            days = self._others.setdefault("dates", _Rollup(self._dates))
            return days, fill("COUNT(x)", self._on_day(feature))
        if measure == "gap_std":
            return self._spread(self._days(feature), column("gap"))
        if measure in _OF_DAYS:
            age = fill("dates_ago + x", self._time_of_day) if self._time_of_day else fill(DATES_AGO)
            return self._days(feature), fill(_OF_DAYS[measure], age, half_life=half_life)
        value = column(self._details[feature.column] if feature.column else DATES_AGO)
        seen = fill("CASE WHEN inside THEN x END", value, inside=inside)
        if measure == "std":
            return self._spread(self._events, seen)
        if measure == "distinct":
            return self._events, self.dialect.form("distinct", seen)
        return self._events, fill(_OF_EVENTS[measure], value, inside=inside, half_life=half_life)

    def _spread(self, rollup: _Rollup, value: Sql) -> tuple[_Rollup, Sql]:
        if "std" in self.dialect.forms:
            return rollup, self.dialect.form("std", value)
        # In two passes, because a difference of sums of squares loses the digits of a small spread.
        mean = self.names.fresh("mean")
        rollup.means.append(named(self.dialect.fill("AVG(x) OVER (PARTITION BY customer_key)", value), mean))
        spread = "SQRT(SUM(POWER(x - mean, 2)) / NULLIF(COUNT(x) - 1, 0))"
        return rollup, self.dialect.fill(spread, value, mean=column(mean))

    def _on_day(self, feature: Feature) -> Sql:
        """A column of the stage of dates: 1 if the day has an event in the feature's window, or null."""
        key = feature.stream, feature.far, feature.near
        if key not in self._day_marks:
            mark = self.dialect.fill("MAX(CASE WHEN x THEN 1 END)", self._inside(feature))
            self._day_marks[key] = named(mark, self.names.fresh(f"{feature.stream.label} {feature.when}"))
        return column(self._day_marks[key].alias)

    def _days(self, feature: Feature) -> _Rollup:
        key, fill = (feature.stream, feature.far, feature.near), self.dialect.fill
        if key not in self._others:
            latest_first = "OVER (PARTITION BY customer_key ORDER BY dates_ago)"
            gap = self.dialect.form("real", fill(f"LEAD(dates_ago) {latest_first} - dates_ago"))
            columns = [named(gap, "gap"), named(fill(f"ROW_NUMBER() {latest_first}"), "place")]
            body = select(
                [column(CUSTOMER), column(DATES_AGO), *columns], self._dates, [self._on_day(feature).eq(1)]
            )
            comment = f"Days with {feature.stream.nouns} {feature.when}, and the gap before each"
            self._others[key] = _Rollup(self.stages.fresh("days"))
            self._after_dates.append((self._others[key].stage, comment, body))
        return self._others[key]

    def _latest(self, feature: Feature, value: Sql) -> _Rollup:
        key, fill = (feature.stream, feature.far, feature.near, feature.column), self.dialect.fill
        if key not in self._others:
            place = named(fill("RANK() OVER (PARTITION BY customer_key ORDER BY days_ago)"), "place")
            known = [self._inside(feature), fill("x IS NOT NULL", value)]
            body = select([column(CUSTOMER), value.copy(), place], self._events.stage, known)
            comment = f"Each {feature.column} of {feature.stream.nouns}, from the latest back"
            self._others[key] = _Rollup(self.stages.add("latest", comment, body))
        return self._others[key]

    def _levels(self, feature: Feature) -> _Rollup:
        name = self._details[feature.column or ""]
        order = f"x IS NULL, {_LEVEL_ORDERS[feature.measure]}, spelling DESC"
        place = self.dialect.fill(
            f"ROW_NUMBER() OVER (PARTITION BY customer_key ORDER BY {order})",
            column(name),
            spelling=self.dialect.form("by bytes", column(name)),
        )
        columns = [named(column(name), "choice"), named(place, "place")]
        body = select(
            [column(CUSTOMER), *columns], self._events.stage, [self._inside(feature)], [CUSTOMER, name]
        )
        self._others[feature] = _Rollup(self.stages.add("levels", f"Ranked for {feature.reading}", body))
        return self._others[feature]

    def _inside(self, feature: Feature) -> Sql:
        template = "days_ago > near AND days_ago <= far" if feature.near else "days_ago <= far"
        if feature.stream.types or feature.stream.table or not feature.stream.excluding:
            template = f"x AND {template}"
        far, near = self._in_days(feature.far), self._in_days(feature.near)
        return self.dialect.fill(template, self._holds(feature.stream), far=far, near=near)

    def _holds(self, stream: Stream) -> Sql:
        among = self.dialect.among(self.dialect.fill(EVENT), stream.types)
        if not stream.excluding:
            return among
        if stream.table is None:
            return self.dialect.fill("NOT x", among)
        own = "NOT x AND SUBSTR(event_type || '.', 1, size) = y"
        return self.dialect.fill(own, among, size=len(stream.table) + 1, y=f"{stream.table}.")

    def _in_days(self, length: int) -> Value:
        """Hours are divided by the engine, so that an edge rounds just as the age of an event on it does."""
        if length % DAY:
            return self.dialect.fill("x / 24", self.dialect.form("real", length // HOUR))
        return length // DAY


def same_customer(stage: str) -> Sql:
    return column(CUSTOMER, stage).eq(column(CUSTOMER, "source"))
