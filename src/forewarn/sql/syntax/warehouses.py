"""What BigQuery and Snowflake each write differently, and their limits."""

from forewarn.sql.syntax.dialects import STANDARD, Engine, number_in, over_cells

_MEGABYTE = 1_000_000

BIGQUERY = Engine(
    STANDARD
    | over_cells("UNNEST(x) AS cell")
    | {
        "clock": "CAST(x AS DATETIME)",
        "zoned clock": "DATETIME(x, tz)",
        "today": "CAST(DATE(CURRENT_TIMESTAMP(), tz) AS DATETIME)",
        "earlier": "DATETIME_SUB(x, INTERVAL (hours) HOUR)",
        "days between": "DATETIME_DIFF(later, x, MICROSECOND) / 864e8",
        "dates between": "DATE_DIFF(CAST(later AS DATE), CAST(x AS DATE), DAY)",
        "real": "CAST(x AS FLOAT64)",
        "number": number_in("CAST(x AS STRING)", "CAST(NULLIF(TRIM(CAST(x AS STRING)), '') AS FLOAT64)"),
        "text": "TRIM(CAST(x AS STRING))",
        "canonical": r"REGEXP_REPLACE(x, '^(-?[0-9]+)[.,]0+$', '\\1')",
        "hex": "UPPER(TO_HEX(CAST(x AS BYTES)))",
        "place in": "STRPOS(letters, x)",
        "one or failure": "IF(x, 1, ERROR(message))",
    },
    constants="SELECT * FROM UNNEST(ARRAY<STRUCT<{typed}>>[\n{rows}\n])",
    most_columns=10_000,
    most_statement_bytes=_MEGABYTE,
)

_SORTED = "ARRAY_SORT(ARRAY_COMPACT(x))"
_MIDDLE = f"CAST({_SORTED}[CAST(FLOOR(GREATEST(ARRAY_SIZE({_SORTED}) / 2 - {{}}, 0)) AS INT)] AS DOUBLE)"
_ZONED = "CAST(CONVERT_TIMEZONE(tz, {}) AS TIMESTAMP_NTZ)"

SNOWFLAKE = Engine(
    STANDARD
    | {
        # A plain TIMESTAMP means whatever the session's TIMESTAMP_TYPE_MAPPING says.
        "clock": "CAST(x AS TIMESTAMP_NTZ)",
        "zoned clock": _ZONED.format("x"),
        "today": f"DATE_TRUNC('DAY', {_ZONED.format('CURRENT_TIMESTAMP()')})",
        "earlier": "DATEADD(HOUR, -hours, x)",
        # Dividing whole numbers would keep only six decimal places.
        "days between": "CAST(DATEDIFF(MICROSECOND, x, later) AS DOUBLE) / 864e8",
        "dates between": "DATEDIFF(DAY, x, later)",
        # A boolean cannot be cast to a double, but a variant that holds one can.
        "number": number_in("CAST(x AS TEXT)", "CAST(TO_VARIANT(x) AS DOUBLE)"),
        "canonical": r"REGEXP_REPLACE(x, '^(-?[0-9]+)[.,]0+$', '\\1')",
        "without zeros": "REGEXP_REPLACE(x, '0+$', '')",
        "hex": "HEX_ENCODE(x)",
        "place in": "CHARINDEX(x, letters)",
        "xor": "BITXOR(x, y)",
        "shift right": "BITSHIFTRIGHT(x, bits)",
        "median": f"({_MIDDLE.format(0.5)} + {_MIDDLE.format(0)}) / 2",
    },
    double="{}::DOUBLE",
    most_statement_bytes=_MEGABYTE,
)
