"""What each engine writes differently.

A form is parsed and written in its own dialect, never transpiled, so the engine runs what stands here.
Its lower-case words are the holes that `Dialect.fill` fills.
"""

_TYPED = {
    "clock": "CAST(x AS TIMESTAMP)",
    "zoned clock": "x AT TIME ZONE tz",
    "today": "DATE_TRUNC('DAY', CURRENT_TIMESTAMP AT TIME ZONE tz)",
    "earlier": "x - hours * INTERVAL '1' HOUR",
    "dates between": "CAST(later AS DATE) - CAST(x AS DATE)",
    "month": "EXTRACT(MONTH FROM x)",
    "real": "CAST(x AS DOUBLE PRECISION)",
    "number": "CAST(x AS DOUBLE PRECISION)",
    "text": "TRIM(CAST(x AS TEXT))",
    "canonical": r"REGEXP_REPLACE(x, '^(-?[0-9]+)[.,]0+$', '\1')",
    "by bytes": "x",
    "least": "MIN(x)",
    "distinct": "COUNT(DISTINCT x)",
    "clip": "LEAST(GREATEST(x, low), high)",
    "std": "STDDEV_SAMP(x)",
}

_DUCKDB = _TYPED | {"days between": "(EPOCH_US(later) - EPOCH_US(x)) / 864e8"}

_POSTGRES = _TYPED | {
    "days between": "CAST(EXTRACT(EPOCH FROM later - x) * 1000000 AS DOUBLE PRECISION) / 864e8",
    "by bytes": 'x COLLATE "C"',
    "least": "(ARRAY_AGG(DISTINCT x))[1]",  # there is no MIN of UUIDs
}

# TIMESTAMP_NTZ keeps the session's time zone out of the arithmetic.
_SPARK_ZONED = (
    "CONVERT_TIMEZONE('UTC', tz, "
    "CAST('1970-01-01' AS TIMESTAMP_NTZ) + UNIX_MICROS({}) * INTERVAL '0.000001' SECOND)"
)
_SPARK = _TYPED | {
    "clock": "CAST(x AS TIMESTAMP_NTZ)",
    "zoned clock": _SPARK_ZONED.format("x"),
    "today": f"CAST(CAST({_SPARK_ZONED.format('CURRENT_TIMESTAMP()')} AS DATE) AS TIMESTAMP_NTZ)",
    "days between": "CAST(CAST(later - x AS DECIMAL(20, 6)) * 1000000 AS DOUBLE) / 864e8",
    "dates between": "UNIX_DATE(CAST(later AS DATE)) - UNIX_DATE(CAST(x AS DATE))",
    # Spark writes the double 12345678 as 1.2345678E7.
    "text": "CASE WHEN TYPEOF(x) IN ('double', 'float') AND CAST(x AS STRING) RLIKE 'E[0-9]' "
    "THEN CAST(TRY_CAST(CAST(x AS STRING) AS DECIMAL(38, 6)) AS STRING) ELSE TRIM(CAST(x AS STRING)) END",
    "canonical": "REGEXP_REPLACE(x, '^(-?[0-9]+)[.,]0+$', '$1')",
    "distinct": "SIZE(COLLECT_SET(x))",  # each COUNT(DISTINCT) would make another copy of every row
    "step": "ELEMENT_AT(heights, SIZE(FILTER(thresholds, edge -> edge < x)) + 1)",
}

# A time is microseconds since 1970. Date functions round to milliseconds, so the fraction is read apart.
_MICROSECONDS = (
    "STRFTIME('%s', SUBSTR(x, 1, 19) || LTRIM(SUBSTR(x, 20), '.0123456789')) * 1000000"
    " + CAST(ROUND(CAST('0' || SUBSTR(x, 20) AS REAL) * 1000000) AS INTEGER)"
)
_SQLITE = {
    "clock": _MICROSECONDS,
    "zoned clock": _MICROSECONDS,
    "today": "STRFTIME('%s', DATE('now')) * 1000000",
    "earlier": "x - hours * 3600000000",
    "days between": "(later - x) / 864e8",
    "dates between": "FLOOR(later / 864e8) - FLOOR(x / 864e8)",
    "month": "CAST(STRFTIME('%m', DATE(FLOOR(x / 1e6), 'unixepoch')) AS INTEGER)",
    "real": "CAST(x AS REAL)",
    "number": "CASE WHEN x GLOB '*[0-9]*' THEN CAST(x AS REAL) END",  # a cast alone reads a blank as 0
    "text": "TRIM(CAST(x AS TEXT))",
    "canonical": "CASE WHEN x GLOB '*[0-9][.,]*0' AND NOT x GLOB '?*-*' "
    "AND LTRIM(RTRIM(x, '0'), '-0123456789') IN ('.', ',') THEN RTRIM(RTRIM(x, '0'), '.,') ELSE x END",
    "by bytes": "x",
    "least": "MIN(x)",
    "distinct": "COUNT(DISTINCT x)",
    "clip": "MIN(MAX(x, low), high)",
}

FORMS = {"duckdb": _DUCKDB, "postgres": _POSTGRES, "sqlite": _SQLITE, "spark": _SPARK}
MOST_COLUMNS = {"postgres": 1_664, "sqlite": 2_000}
MOST_NAME_BYTES = {"postgres": 63}
