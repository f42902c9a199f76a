"""A table's cells as Python reads them: canonical text, finite numbers, times and their parts."""

from collections.abc import Mapping
from datetime import datetime, timedelta

import polars as pl

from forewarn.columns.identifiers import NO_VALUE
from forewarn.columns.roles import DATE
from forewarn.columns.tables import TRUTHS, TableColumn
from forewarn.errors import InputError
from forewarn.sql.syntax.expressions import Dialect, Sql, column, named
from forewarn.sql.syntax.stages import Names

_ABBREVIATED_ZONES = {
    "CET": "Europe/Brussels",
    "MET": "Europe/Brussels",
    "EET": "Europe/Athens",
    "WET": "Europe/Lisbon",
}
"""PostgreSQL reads these names as abbreviations, which have no summer time."""


class Cells:
    """Converts each column once, in a stage that selects `converted`. The results read that stage.

    `headers` has the table's own spelling of any name that was tidied in training.
    """

    def __init__(self, dialect: Dialect, headers: Mapping[str, str]) -> None:
        self.dialect, self.headers, self._names = dialect, headers, Names(dialect)
        self.joined: dict[str, Sql] = {}
        """The columns that come from a lookup, and not from the table."""
        self._converted: dict[tuple[str, str], Sql] = {}

    @property
    def converted(self) -> list[Sql]:
        return list(self._converted.values())

    def source(self, name: str) -> Sql:
        """The column in the user's table itself."""
        if name in self.joined:
            return self.joined[name].copy()
        return self.dialect.source(self.headers.get(name, name))

    def key(self, name: str) -> Sql:
        """The identifier in the user's table itself, to join on."""
        return self._identifier(self.dialect.form("text", self.source(name)))

    def identifier(self, name: str) -> Sql:
        """As `text`, but an e-mail address is in lower case."""
        return self._identifier(self._read(name, "text", self.dialect.form("text", self.source(name))))

    def _identifier(self, text: Sql) -> Sql:
        address = "x LIKE '%@%' AND x LIKE '_%@_%._%' AND NOT x LIKE '%@%@%' AND NOT x LIKE '% %'"
        template = f"CASE WHEN {address} THEN LOWER(x) ELSE NULLIF(y, '') END"
        return self.dialect.fill(template, text, y=self.dialect.form("canonical", text))

    def raw(self, name: str) -> Sql:
        return self._read(name, "raw", self.source(name))

    def number(self, name: str) -> Sql:
        """Every engine that has NaN sorts it above infinity."""
        number = self._read(name, "number", self.dialect.form("number", self.source(name)))
        return self.dialect.fill("CASE WHEN ABS(x) < most THEN x END", number, most=1e308)

    def worth(self, name: str) -> Sql:
        return self.dialect.fill("CASE WHEN x < 0 THEN 0 ELSE x END", self.number(name))

    def text(self, name: str) -> Sql:
        """Null where it is blank."""
        text = self._read(name, "text", self.dialect.form("text", self.source(name)))
        return self.dialect.fill("NULLIF(x, '')", self.dialect.form("canonical", text))

    def has_value(self, name: str) -> Sql:
        text = self._read(name, "text", self.dialect.form("text", self.source(name)))
        return self.dialect.fill("NOT x", self.dialect.among(self.dialect.fill("LOWER(x)", text), NO_VALUE))

    def time(self, name: str, zone: str | None = None) -> Sql:
        return self._read(name, "time", self.clock(name, zone))

    def clock(self, name: str, zone: str | None) -> Sql:
        """The table's own column of times as written or, if they have a zone, on the clock of `zone`."""
        dialect, cell = self.dialect, self.source(name)
        if dialect.name != "sqlite":
            return (
                dialect.form("zoned clock", cell, tz=zone_name(zone)) if zone else dialect.form("clock", cell)
            )
        if zone and zone_name(zone) != "UTC":
            raise InputError(
                f"SQLite cannot convert times to {zone}. Train with --timezone UTC, or choose another "
                "--dialect."
            )
        # Other engines fail by themselves on what is not a time.
        blank = dialect.among(dialect.fill("LOWER(TRIM(COALESCE(x, '')))", cell), NO_VALUE)
        problem = f"forewarn: the column {name} must hold ISO 8601 or Unix times, but it has "
        failure = dialect.form("one or failure", blank, message=dialect.fill("y || x", cell, y=problem))
        return dialect.fill("COALESCE(x, NULLIF(y, 1))", dialect.form("clock", cell), y=failure)

    def table_column(self, described: TableColumn) -> Sql:
        """A number, or a level's text."""
        dialect, name = self.dialect, described.source
        if described.role == DATE:
            return _date_part(dialect, self.time(name), described.part)
        if described.boolean:
            word = dialect.fill("LOWER(x)", self.text(name))
            yes, no = (
                dialect.among(word, [k for k in TRUTHS if TRUTHS[k] == one]) for one in ("true", "false")
            )
            truth = "CASE WHEN NOT known THEN NULL WHEN yes THEN 'true' WHEN nay THEN 'false' ELSE x END"
            return dialect.fill(truth, word, known=self.has_value(name), yes=yes, nay=no)
        return self.text(name) if described.categorical else self.number(name)

    def _read(self, name: str, kind: str, value: Sql) -> Sql:
        if (name, kind) not in self._converted:
            self._converted[name, kind] = named(value, self._names.fresh(f"{name} ({kind})"))
        return column(self._converted[name, kind].alias_or_name, "source")


def zone_name(zone: str) -> str:
    """A name that every engine reads alike. Some count an offset such as +02:00 westward."""
    name = pl.Series([0], dtype=pl.Datetime("us", "UTC")).dt.convert_time_zone(zone).dtype.time_zone  # type: ignore[attr-defined]
    return _ABBREVIATED_ZONES.get(name, name)


def instant(dialect: Dialect, microseconds: int) -> Sql:
    if dialect.name == "sqlite":
        return dialect.value(microseconds)
    return dialect.form("clock", (datetime(1970, 1, 1) + timedelta(microseconds=microseconds)).isoformat(" "))


def microseconds(dialect: Dialect, time: Sql) -> Sql:
    """Since 1970, as a double."""
    return dialect.fill("ROUND(x * 864e8)", dialect.form("days between", instant(dialect, 0), later=time))


def _date_part(dialect: Dialect, time: Sql, part: str) -> Sql:
    if part == "month":
        return dialect.form("month", time)
    days = dialect.form("dates between", instant(dialect, 0), later=time)
    # 1 January 1970 was a Thursday, and the remainder of an earlier day is negative.
    return days if part in ("days", "age") else dialect.fill("(x % 7 + 10) % 7 + 1", days)
