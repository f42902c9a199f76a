"""Conditions on typed columns and on their text, against DuckDB."""

from datetime import date, datetime

import duckdb
import polars as pl
import pytest

from forewarn.errors import InputError
from forewarn.io.raw import numbered
from forewarn.logs.conditions import holds
from forewarn.logs.reading import read_events

ROWS = pl.DataFrame(
    {
        "status": ["Paid", "Failed", None, "O'Neil"],
        "Unit Price": [9.5, 10.0, 100.0, None],
        "cost": [10, 9, 20, 1],
        "test": [True, False, None, False],
        "day": [date(2024, 1, 31), date(2024, 2, 1), None, date(2023, 12, 25)],
        "sent": [datetime(2024, 1, 30, 9), datetime(2024, 2, 1, 9), datetime(2024, 1, 1), None],
    }
)
WRITTEN = ROWS.with_columns(pl.col("day").dt.strftime("%d/%m/%Y")).cast(pl.String)


@pytest.mark.parametrize(
    "condition",
    [
        "status = 'Paid'",
        "STATUS <> 'Paid'",
        "status is null or status in ('O''Neil', 'x')",
        "lower(status) like 'pa%'",
        "coalesce(status, 'none') not in ('Failed')",
        '"Unit Price" > 9.75',
        '"Unit Price" > cost',
        "cost * 2 between 18 and 20 and not cost = -1",
        "cost / 2 = 4.5",
        "cost in (9, 20)",
        "not test",
        "test = true",
        "test is not true",
        "day >= '2024-01-31'",
        "day < date '2024-02-01' and day is not null",
        "day between '2024-01-01' and '2024-01-31'",
        "day in ('2024-02-01', '2023-12-25')",
        "sent > day",
        "sent < '2024-01-30 10:00'",
        "cast(sent as date) = '2024-02-01'",
        "extract(year from day) = 2023",
        "sent + interval '12 hours' > day",
    ],
)
def test_a_condition_holds_where_sql_says(condition):
    rows = ROWS.to_arrow()  # noqa: F841
    expected = [met for (met,) in duckdb.sql(f"select coalesce({condition}, false) from rows").fetchall()]
    assert len(set(expected)) == 2
    for frame in (ROWS, WRITTEN):
        assert holds(numbered(frame, "rows"), condition).to_list() == expected


@pytest.mark.parametrize(
    ("condition", "message"),
    [
        ("status = Paid", "no column 'Paid'.*single quotes"),
        ("status = ", "Give a SQL condition"),
        ("cost > 1; cost > 2", "Give a SQL condition"),
        ("cost + 1", "not true or false"),
        ("status > 3", "'Paid' in column 'status'"),
        ("cost > (select 1)", "beyond the row"),
        ("nosuch(cost) = 1", "cannot be applied"),
    ],
)
def test_refusals(condition, message):
    with pytest.raises(InputError, match=message):
        holds(numbered(WRITTEN, "rows"), condition)


def test_a_log_remembers_its_condition(purchases, contents, write):
    where, path = "event_type <> 'login' and amount > 500", write(purchases.write_csv())
    expected = purchases.filter(pl.col("event_type") != "login", pl.col("amount") > 500)
    log = read_events(path, where=where, drop="amount")
    assert log.census.left_out == {"does not meet --where": 600 - len(expected)}
    assert contents(log) == contents(read_events(expected, drop="amount"))
    for again in (read_events(path, like=log.schema), read_events(read_events(path), like=log.schema)):
        assert contents(again) == contents(log)
    assert contents(read_events(path, like=log.schema, memory="50kB")) == contents(log)
