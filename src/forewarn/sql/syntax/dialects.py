"""What DuckDB, PostgreSQL, SQLite and Spark each write differently.

A form is parsed and written in its own dialect, never transpiled, so the engine runs what stands here.
Its lower-case words are the holes that `Dialect.fill` fills.
"""

from dataclasses import dataclass

from forewarn.columns.stamps import COUNTS


@dataclass(frozen=True)
class Engine:
    forms: dict[str, str]
    constants: str = "SELECT * FROM (VALUES\n{rows}\n) AS constants({names})"
    """A query that gives the `rows`, in columns that are listed as `names`, `renamed` or `typed`."""
    double: str = "{}"
    """A floating-point literal. Some engines would otherwise work in decimals, which round or are slow."""
    inlines_stages: bool = False
    """Whether it pastes a column's whole expression into each place that reads it, unless told not to."""
    most_columns: int | None = None
    most_name_bytes: int = 255
    most_statement_bytes: int | None = None


def number_in(text: str, otherwise: str) -> str:
    """A form that reads true and false as 1 and 0."""
    return (
        f"CASE WHEN LOWER({text}) IN ('true', 't') THEN 1 WHEN LOWER({text}) IN ('false', 'f') THEN 0 "
        f"ELSE {otherwise} END"
    )


def over_cells(cells: str) -> dict[str, str]:
    """The statistics that need a row's cells in order. `cells` is a table of them, in a column `cell`."""
    filled = f"FROM {cells} WHERE cell IS NOT NULL"
    ranked = f"SELECT cell, ROW_NUMBER() OVER (ORDER BY cell) AS place, COUNT(*) OVER () AS size {filled}"
    return {
        "median": f"(SELECT AVG(cell) FROM ({ranked}) AS ranked WHERE 2 * place BETWEEN size AND size + 2)",
        "mode": f"(SELECT cell {filled} GROUP BY cell ORDER BY COUNT(*) DESC, cell LIMIT 1)",
    }


STANDARD = {
    "clock": "CAST(x AS TIMESTAMP)",
    "zoned clock": "x AT TIME ZONE tz",
    "today": "DATE_TRUNC('DAY', CURRENT_TIMESTAMP AT TIME ZONE tz)",
    "earlier": "x - hours * INTERVAL '1' HOUR",
    "dates between": "CAST(later AS DATE) - CAST(x AS DATE)",
    "month": "EXTRACT(MONTH FROM x)",
    "year": "EXTRACT(YEAR FROM x)",
    "real": "CAST(x AS DOUBLE PRECISION)",
    "whole": "CAST(x AS BIGINT)",
    "text": "TRIM(CAST(x AS TEXT))",
    "canonical": r"REGEXP_REPLACE(x, '^(-?[0-9]+)[.,]0+$', '\1')",
    "by bytes": "x",
    "text by bytes": "x",
    "least": "MIN(x)",
    "distinct": "COUNT(DISTINCT x)",
    "clip": "LEAST(GREATEST(x, low), high)",
    "std": "STDDEV_SAMP(x)",
    "date text": "CAST(CAST('1970-01-01' AS DATE) + CAST(x AS INT) AS TEXT)",
    "without zeros": "RTRIM(x, '0')",
    "hex": "HEX(x)",
    "place in": "INSTR(letters, x)",
    "xor": "(x | y) - (x & y)",
    "shift right": "x >> bits",
    # The engine's error about the cast quotes the message.
    "one or failure": "CAST(CASE WHEN x THEN '1' ELSE message END AS BIGINT)",
}

_OF_TEXT = "CAST(NULLIF(TRIM(CAST(x AS TEXT)), '') AS DOUBLE PRECISION)"
_THROUGH_TEXT = number_in("CAST(x AS TEXT)", _OF_TEXT)
_BY_TYPE = f"CASE WHEN TYPEOF(x) = '{{}}' THEN {_THROUGH_TEXT} ELSE CAST(x AS DOUBLE) END"

DUCKDB = Engine(
    STANDARD
    | over_cells("UNNEST(x) AS cells(cell)")
    | {
        "days between": "(EPOCH_US(later) - EPOCH_US(x)) / 864e8",
        "number": _BY_TYPE.format("VARCHAR"),
        # The cheap test spares nearly every row the pattern.
        "canonical": f"CASE WHEN CONTAINS(x, '.') OR CONTAINS(x, ',') "
        f"THEN {STANDARD['canonical']} ELSE x END",
        "median": "LIST_AGGREGATE(x, 'median')",
    }
)

POSTGRES = Engine(
    STANDARD
    | over_cells("UNNEST(x) AS cells(cell)")
    | {
        "days between": "CAST(EXTRACT(EPOCH FROM later - x) * 1000000 AS DOUBLE PRECISION) / 864e8",
        # A boolean cannot be cast to a number, and a cast that is never reached must still be allowed.
        "number": "CASE WHEN CAST(PG_TYPEOF(x) AS TEXT) = 'real' "
        f"THEN CAST(CAST(CAST(x AS TEXT) AS REAL) AS DOUBLE PRECISION) ELSE {_THROUGH_TEXT} END",
        "by bytes": 'x COLLATE "C"',
        "text by bytes": "CASE WHEN CAST(PG_TYPEOF(x) AS TEXT) IN ('text', 'character varying') "
        'THEN CAST(x AS TEXT) END COLLATE "C"',
        "least": "(ARRAY_AGG(DISTINCT x))[1]",  # there is no MIN of UUIDs
        "hex": "UPPER(ENCODE(CONVERT_TO(x, 'UTF8'), 'hex'))",
        "place in": "STRPOS(letters, x)",
    },
    double="{}::FLOAT8",
    inlines_stages=True,
    most_columns=1_664,
    most_name_bytes=63,
)

# TIMESTAMP_NTZ keeps the session's time zone out of the arithmetic.
_SPARK_ZONED = (
    "CONVERT_TIMEZONE('UTC', tz, "
    "CAST('1970-01-01' AS TIMESTAMP_NTZ) + UNIX_MICROS({}) * INTERVAL '0.000001' SECOND)"
)
_SPARK_MIDDLE = "GET(SORT_ARRAY(ARRAY_COMPACT(x)), CAST((SIZE(ARRAY_COMPACT(x)) - {}) / 2 AS INT))"
SPARK = Engine(
    STANDARD
    | {
        "clock": "CAST(x AS TIMESTAMP_NTZ)",
        "zoned clock": _SPARK_ZONED.format("x"),
        "today": f"CAST(CAST({_SPARK_ZONED.format('CURRENT_TIMESTAMP()')} AS DATE) AS TIMESTAMP_NTZ)",
        "days between": "CAST(CAST(later - x AS DECIMAL(20, 6)) * 1000000 AS DOUBLE) / 864e8",
        "dates between": "UNIX_DATE(CAST(later AS DATE)) - UNIX_DATE(CAST(x AS DATE))",
        "number": _BY_TYPE.format("string"),
        # Spark writes the double 12345678 as 1.2345678E7.
        "text": "CASE WHEN TYPEOF(x) IN ('double', 'float') AND CAST(x AS STRING) RLIKE 'E[0-9]' "
        "THEN CAST(TRY_CAST(CAST(x AS STRING) AS DECIMAL(38, 6)) AS STRING) ELSE TRIM(CAST(x AS STRING)) END",
        "canonical": "REGEXP_REPLACE(x, '^(-?[0-9]+)[.,]0+$', '$1')",
        "distinct": "SIZE(COLLECT_SET(x))",  # each COUNT(DISTINCT) would make another copy of every row
        "without zeros": "TRIM(TRAILING '0' FROM x)",
        "step": "ELEMENT_AT(heights, SIZE(FILTER(thresholds, edge -> edge < x)) + 1)",
        "median": f"({_SPARK_MIDDLE.format(1)} + {_SPARK_MIDDLE.format(0)}) / 2",
        "mode": "ARRAY_MIN(TRANSFORM(ARRAY_COMPACT(x), "
        "cell -> STRUCT(-SIZE(FILTER(x, other -> other = cell)) AS rarity, cell AS held))).held",
        # It stands in for a recursive stage, which Spark limits to a million rows.
        "fold": "AGGREGATE(SEQUENCE(1, x, 2), ARRAY(high, low), (state, place) -> ARRAY(new_high, new_low))",
    }
)

# In SQLite a time is microseconds since 1970. Date functions round to milliseconds, so the fraction is read
# apart. They also know an offset only as +HH:MM, and not as +HH, +HHMM or a name.
_AFTER = "REPLACE(REPLACE(LTRIM(SUBSTR(x, 17), ':.0123456789'), 'UTC', ''), ' ', '')"
_OFFSET = f"REPLACE({_AFTER}, ':', '')"
_WRITTEN = (
    f"STRFTIME('%s', SUBSTR(x, 1, CASE WHEN SUBSTR(x, 17, 1) = ':' THEN 19 ELSE 16 END) || "
    f"CASE WHEN {_AFTER} GLOB '[-+]*' THEN SUBSTR({_OFFSET}, 1, 3) || ':' || SUBSTR({_OFFSET} || '00', 4, 2) "
    f"ELSE {_AFTER} END) * 1000000 + "
    "CASE WHEN SUBSTR(x, 20, 1) = '.' "
    "THEN CAST(CAST(SUBSTR(x, 20) AS REAL) * 1000000 + 1e-4 AS INTEGER) ELSE 0 END"
)
_PACKED = (
    "STRFTIME('%s', PRINTF('%04d-%02d-%02d %02d:%02d:%02d', {0} / 10000000000, {0} / 100000000 % 100, "
    "{0} / 1000000 % 100, {0} / 10000 % 100, {0} / 100 % 100, {0} % 100)) * 1000000"
)
_COUNTED = {
    "Excel days": "CAST(ROUND((x - 25569) * 86400) AS INTEGER) * 1000000",
    "yyyymmdd": _PACKED.format("(CAST(x AS INTEGER) * 1000000)"),
    "Unix seconds": "CAST(ROUND(x * 1000000) AS INTEGER)",
    "yyyymmddhhmmss": _PACKED.format("CAST(x AS INTEGER)"),
    "Unix milliseconds": "CAST(x AS INTEGER) * 1000",
    "Unix microseconds": "CAST(x AS INTEGER)",
    "Unix nanoseconds": "CAST(x AS INTEGER) / 1000",
}
_SQLITE_CLOCK = (
    f"CASE WHEN x GLOB '[0-9][0-9][0-9][0-9]-*' THEN {_WRITTEN} WHEN x GLOB '*[^0-9.]*' THEN NULL "
    + " ".join(
        f"WHEN x + 0 >= {low} AND x + 0 < {high} THEN {_COUNTED[name]}"
        for name, (low, high) in COUNTS.items()
    )
    + " WHEN x GLOB '0' THEN 0 END"
)
SQLITE = Engine(
    {name: form for name, form in STANDARD.items() if name != "std"}
    | over_cells("(SELECT column1 AS cell FROM x)")
    | {
        "clock": _SQLITE_CLOCK,
        "zoned clock": _SQLITE_CLOCK,
        "today": "STRFTIME('%s', DATE('now')) * 1000000",
        "earlier": "x - hours * 3600000000",
        "days between": "(later - x) / 864e8",
        "dates between": "FLOOR(later / 864e8) - FLOOR(x / 864e8)",
        "month": "CAST(STRFTIME('%m', DATE(FLOOR(x / 1e6), 'unixepoch')) AS INTEGER)",
        "year": "CAST(STRFTIME('%Y', DATE(FLOOR(x / 1e6), 'unixepoch')) AS INTEGER)",
        # A cast alone reads a blank as 0.
        "number": "CASE WHEN TYPEOF(x) <> 'text' OR x GLOB '*[0-9]*' THEN CAST(x AS REAL) "
        f"ELSE CAST({number_in('TRIM(x)', 'NULL')} AS REAL) END",
        "canonical": "CASE WHEN x GLOB '*[0-9][.,]*0' AND NOT x GLOB '?*-*' "
        "AND LTRIM(RTRIM(x, '0'), '-0123456789') IN ('.', ',') THEN RTRIM(RTRIM(x, '0'), '.,') ELSE x END",
        "date text": "DATE(x * 86400, 'unixepoch')",
        "clip": "MIN(MAX(x, low), high)",
        # No cast fails here, but a path that is no path does.
        "one or failure": "JSON_EXTRACT('1', CASE WHEN x THEN '$' ELSE message END)",
    },
    constants="SELECT {renamed} FROM (VALUES\n{rows}\n)",
    inlines_stages=True,
    most_columns=2_000,
)
