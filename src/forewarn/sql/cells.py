"""A table's cells as Python reads them: canonical text, finite numbers, times and their parts."""

from collections.abc import Iterable
from datetime import datetime, timedelta

from forewarn.columns.identifiers import NO_VALUE
from forewarn.columns.roles import DATE
from forewarn.columns.tables import TableColumn
from forewarn.errors import InputError
from forewarn.sql.expressions import Dialect, Sql, column, named
from forewarn.sql.stages import Names


class Cells:
    """Converts each column once, in a stage that selects `converted`. The results read that stage."""

    def __init__(self, dialect: Dialect, taken: Iterable[str] = ()) -> None:
        self.dialect, self._names = dialect, Names(dialect, taken)
        self._converted: dict[tuple[str, str], Sql] = {}

    @property
    def converted(self) -> list[Sql]:
        return list(self._converted.values())

    def raw(self, name: str) -> Sql:
        return self._read(name, "raw", self.dialect.source(name))

    def number(self, name: str) -> Sql:
        """Every engine that has NaN sorts it above infinity."""
        number = self._read(name, "number", self.dialect.form("number", self.dialect.source(name)))
        return self.dialect.fill("CASE WHEN ABS(x) < most THEN x END", number, most=1e308)

    def text(self, name: str) -> Sql:
        """Null where it is blank."""
        text = self._read(name, "text", self.dialect.form("text", self.dialect.source(name)))
        return self.dialect.fill("NULLIF(x, '')", self.dialect.form("canonical", text))

    def has_value(self, name: str) -> Sql:
        text = self._read(name, "text", self.dialect.form("text", self.dialect.source(name)))
        return self.dialect.fill("NOT x", self.dialect.among(self.dialect.fill("LOWER(x)", text), NO_VALUE))

    def time(self, name: str, zone: str | None = None) -> Sql:
        return self._read(name, "time", clock(self.dialect, name, zone))

    def table_column(self, described: TableColumn) -> Sql:
        """A number, or a level's text."""
        dialect, name = self.dialect, described.source
        if described.role == DATE:
            return _date_part(dialect, self.time(name), described.part)
        if described.boolean:
            truth = "CASE LOWER(x) WHEN '1' THEN 'true' WHEN '0' THEN 'false' ELSE LOWER(x) END"
            known = self.has_value(name)
            return dialect.fill(f"CASE WHEN known THEN {truth} END", self.text(name), known=known)
        return self.text(name) if described.categorical else self.number(name)

    def _read(self, name: str, kind: str, value: Sql) -> Sql:
        if (name, kind) not in self._converted:
            self._converted[name, kind] = named(value, self._names.fresh(f"{name} ({kind})"))
        return column(self._converted[name, kind].alias_or_name, "source")


def clock(dialect: Dialect, name: str, zone: str | None) -> Sql:
    """A column of times as written or, if they have a zone, on the clock of `zone`."""
    if zone is None:
        return dialect.form("clock", dialect.source(name))
    if dialect.name == "sqlite" and zone != "UTC":
        raise InputError(
            f"SQLite cannot convert times to {zone}. Train with --timezone UTC, or choose another --dialect."
        )
    return dialect.form("zoned clock", dialect.source(name), tz=zone)


def instant(dialect: Dialect, microseconds: int) -> Sql:
    if dialect.name == "sqlite":
        return dialect.value(microseconds)
    return dialect.form("clock", (datetime(1970, 1, 1) + timedelta(microseconds=microseconds)).isoformat(" "))


def _date_part(dialect: Dialect, time: Sql, part: str) -> Sql:
    if part == "month":
        return dialect.form("month", time)
    days = dialect.form("dates between", instant(dialect, 0), later=time)
    # 1 January 1970 was a Thursday, and the remainder of an earlier day is negative.
    return days if part == "days" else dialect.fill("(x % 7 + 10) % 7 + 1", days)
