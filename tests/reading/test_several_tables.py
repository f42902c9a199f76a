"""Several tables as one log, against rows that can be checked by eye."""

from datetime import date, datetime, timedelta

import msgspec
import numpy as np
import polars as pl
import pytest

from forewarn.columns.dates import format_time
from forewarn.errors import InputError
from forewarn.logs.reading import LogSchema, PartedLog, read_events
from forewarn.logs.tables import Events, Link


def jan(day):
    return day and datetime(2024, 1, day, 12)


USERS = pl.DataFrame(
    {"user_id": ["u1", "u2", "u3"], "account_id": [1, 1, 2], "role": ["boss", "staff", "boss"]}
)
USAGE = pl.DataFrame(
    {
        "user_id": ["u1", "u2", "u3", "gone"],
        "time": map(jan, [1, 2, 9, 3]),
        "event": ["in", "in", "out", "in"],
    }
)
TICKETS = pl.DataFrame(
    {
        "account_id": ["1", "2", "2", "3"],
        "created_at": map(jan, [2, 4, 5, 6]),
        "words": [10, 20, 30, 40],
        "csat": [5, 4, 3, 2],
        "csat_at": map(jan, [7, 3, None, 20]),
        "closed_at": map(jan, [3, 5, 6, 7]),
    }
)
TABLES = {
    "usage": Events(USAGE, via=Link(USERS, on="user_id")),
    "tickets": Events(TICKETS, time="created_at", known={"csat": "csat_at"}),
}


def steady(first, days, customers=40, every=1):
    dates = [date(2024, 1, 1) + timedelta(day) for day in range(first, first + days, every)]
    return pl.DataFrame({"account_id": range(customers)}).join(pl.DataFrame({"date": dates}), how="cross")


def test_the_union_of_linked_rows_and_late_values(contents):
    log = read_events(TABLES)
    assert (log.schema.values, log.schema.texts) == (("tickets.csat", "tickets.words"), ("usage.user_id",))
    assert [(who, format_time(when)[8:10], *rest) for who, when, *rest in contents(log)] == [
        ("1", "01", "usage.in", -1, -1, "u1"),
        ("1", "02", "tickets", -1, 10, ""),
        ("1", "02", "usage.in", -1, -1, "u2"),
        ("1", "07", "tickets:csat", 5, -1, ""),
        ("2", "04", "tickets", -1, 20, ""),
        ("2", "04", "tickets:csat", 4, -1, ""),
        ("2", "05", "tickets", -1, 30, ""),
        ("2", "09", "usage.out", -1, -1, "u3"),
        ("3", "06", "tickets", -1, 40, ""),
    ]
    census = log.census
    assert format_time(census.end) == "2024-01-09 12:00:01"
    assert (census.rows_read, census.customers, census.left_out) == (8, 3, {"not in the link's lookup": 1})
    assert [format_time(time)[8:10] for time in census.spans["tickets"]] == ["02", "06"]
    assert not census.faults


def test_a_saved_schema_reads_bare_sources_and_only_its_columns(contents):
    log = read_events(TABLES)
    saved = msgspec.json.decode(msgspec.json.encode(log.schema), type=LogSchema)
    assert contents(read_events(TABLES | {"tickets": TICKETS, "more": USAGE}, like=saved)) == contents(log)
    trimmed = msgspec.structs.replace(saved, values=("tickets.csat",), texts=())
    again = read_events(TABLES | {"tickets": TICKETS.drop("words")}, like=trimmed)
    assert contents(again) == [row[:4] for row in contents(log)]
    with pytest.raises(InputError, match="'tickets' is missing"):
        read_events({"usage": TABLES["usage"]}, like=saved)
    with pytest.raises(InputError, match=r"table 'usage'.*'account_id' from a lookup"):
        read_events(TABLES | {"usage": USAGE}, like=saved)


def test_a_lone_table_keeps_its_own_names():
    log = read_events(Events(USAGE, via=Link(USERS, on="user_id", columns="role")))
    assert (log.types, log.schema.texts, log.customers.to_list()) == (
        ("in", "out"),
        ("role", "user_id"),
        [1, 2],
    )
    assert read_events(TABLES["tickets"]).types == (":csat", "event")
    assert read_events(Events(USAGE)).schema == read_events(USAGE).schema


def test_a_column_that_the_call_names_is_meant_of_the_tables_that_have_it():
    assert read_events(TABLES, drop=["tickets.words"]).schema.values == ("tickets.csat",)
    assert read_events(TABLES, drop="user_id").schema.texts == ()
    assert read_events(TABLES, where="words > 10").census.table_rows == {"usage": (4, 3), "tickets": (4, 3)}
    with pytest.raises(InputError, match=r"'csat'.*future"):
        read_events(TABLES, where="csat > 3")
    with pytest.raises(InputError, match="None of the tables has a column 'nosuch'"):
        read_events(TABLES, drop="nosuch")


@pytest.mark.parametrize(
    ("other", "common"), [(pl.Float64, pl.Int64), (pl.Int16, pl.Int64), (pl.String, pl.String)]
)
def test_identifiers_of_different_types_match(other, common):
    log = read_events({"a": steady(0, 3), "b": steady(0, 3).cast({"account_id": other})})
    assert (log.census.customers, log.customers.dtype) == (40, common)


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        ({"a.b": USAGE}, "cannot be called 'a.b'"),
        ({"use": Events(USAGE, via=Link(USERS.head(1), on="user_id"))}, "3 of the 4 rows of the table 'use'"),
        (
            {"use": Events(USAGE, via=Link(USERS, on={"user_id": "role"}), customer="account_id")},
            "'use'.*not unique",
        ),
        ({"help": Events(TICKETS, time="created_at", known={"csat": "when"})}, "'help'.*no column 'when'"),
    ],
)
def test_errors_name_the_table(tables, message):
    with pytest.raises(InputError, match=message):
        read_events(tables)


def test_a_table_that_stops_early_is_judged_by_its_own_rhythm():
    usage = steady(0, 200)
    (fault,) = read_events({"usage": usage, "mail": steady(0, 180)}).census.faults
    assert "'mail' stops on 2024-06-28" in fault
    assert not read_events({"usage": usage, "bills": steady(0, 180, every=30)}).census.faults
    assert not read_events({"usage": usage, "mail": usage}, until="2024-12-01").census.faults


def test_a_table_of_other_identifiers_is_a_fault():
    users = steady(0, 9).select("date", user_id=pl.col("account_id") + 100)
    assert "Only 0 of the 40 customers" in read_events({"a": steady(0, 9), "b": users}).census.faults[0]


def test_a_scheduled_table_keeps_its_early_rows_and_moves_no_end():
    starts = pl.DataFrame(
        {"account_id": [1, 2, 3], "date": [date(1999, 1, 1), date(2024, 1, 5), date(2024, 9, 1)]}
    )
    census = read_events({"usage": steady(0, 100), "starts": Events(starts, scheduled=True)}).census
    assert (format_time(census.start), format_time(census.end)) == ("1999-01-01", "2024-04-10")
    assert (census.type_counts["starts"], census.notes, census.faults, census.outages) == (2, (), (), ())
    assert format_time(read_events({"starts": Events(starts, scheduled=True)}).census.end) == "2024-09-02"


def test_parts_hold_the_same_union(purchases, contents, tmp_path):
    people = pl.DataFrame({"customer_id": [f"{n:03}" for n in range(60)], "firm": np.arange(60) // 2})
    rated = purchases.select("timestamp", "amount", firm=pl.col("customer_id").cast(int) // 2).with_columns(
        rated_at=pl.col("timestamp") + timedelta(3), stars=pl.col("amount") % 5
    )
    rated.write_csv(tmp_path / "rated.csv")
    tables = {
        "shop": Events(purchases, via=Link(people, on="customer_id"), where="amount > 100"),
        "rated": Events(tmp_path / "rated.csv", known={"stars": "rated_at"}),
    }
    whole, parted = (read_events(tables, customer="firm", memory=cap) for cap in (None, "80kB"))
    assert isinstance(parted, PartedLog)
    assert (parted.schema, parted.census) == (whole.schema, whole.census)
    assert contents(parted) == contents(whole)
    assert contents(parted.sample(0.4)) == contents(whole.sample(0.4))
