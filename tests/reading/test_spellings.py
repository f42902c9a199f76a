from datetime import UTC, date, datetime

import numpy as np
import polars as pl
import pytest

from forewarn.columns.dates import NO_TIME, format_time, parse_time
from forewarn.columns.identifiers import canonical_keys, stable_hashes
from forewarn.columns.tables import read_keys, read_numbers, read_times
from forewarn.errors import InputError
from forewarn.io.sources import FileOptions, read_frame


def column(*cells):
    return read_frame(pl.DataFrame({"x": cells}))


def times(*cells, timezone=None, **options):
    return [format_time(time) for time in read_times(column(*cells), "x", FileOptions(**options), timezone)]


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("19970101", "1997-01-01"),
        (19970101, "1997-01-01"),
        ("12/13/2010 8:26", "2010-12-13 08:26:00"),
        ("4/15/04 2:56 PM", "2004-04-15 14:56:00"),
        ("4/15/04 12:05 a.m.", "2004-04-15 00:05:00"),
        ("25/03/24", "2024-03-25"),
        ("1 Mar 2024", "2024-03-01"),
        ("01-MAR-24", "2024-03-01"),
        ("March 1st, 2024 at 9:30 pm", "2024-03-01 21:30:00"),
        ("Fri, 01 Mar 2024 10:00:00 +0100", "2024-03-01 09:00:00"),
        ("1. März 2024", "2024-03-01"),
        ("01.03.2024", "2024-03-01"),
        ("2024/3/1", "2024-03-01"),
        (" 2024-03-01 ", "2024-03-01"),
        ("2024-03-01T10:00:00.123Z", "2024-03-01 10:00:00"),
        ("2024-03-01 10:00:00.5+05:30", "2024-03-01 04:30:00"),
        ("2024-03-01 10:00:00-05", "2024-03-01 15:00:00"),
        ("2024-03-01 10:00:00 UTC", "2024-03-01 10:00:00"),
        ("20240301T103000Z", "2024-03-01 10:30:00"),
        ("20240301103000", "2024-03-01 10:30:00"),
        (1709251200, "2024-03-01"),
        (1709251200.0, "2024-03-01"),
        ("1709251200000", "2024-03-01"),
        (1709251200 * 10**9, "2024-03-01"),
        (45352, "2024-03-01"),
        ("45352,75", "2024-03-01 18:00:00"),
        (date(2024, 3, 1), "2024-03-01"),
    ],
)
def test_dates(cell, expected):
    assert times(cell) == [expected]


@pytest.mark.parametrize(
    "cell", ["soon", "2024-13-01", "2024-03-01 25:00", "2024-03-01 10:00 EST", "17", "1.7E+12", True]
)
def test_what_is_not_a_date(cell):
    with pytest.raises(InputError, match=r"Cannot read .* row 1"):
        times(cell)


def test_ambiguous_dates_are_refused_unless_some_value_settles_them():
    with pytest.raises(InputError, match=r"'01/02/2024'.*ambiguous.*date_format="):
        times("01/02/2024", "03/04/2024")
    assert times("01/02/2024", *["03/04/2024"] * 5000, "03/25/2024")[0] == "2024-01-02"
    assert times("12/1/2010 8:26", "12/23/2010 9:00")[0] == "2010-12-01 08:26:00"


@pytest.mark.parametrize("stated", ["%d/%m/%Y", "DD/MM/YYYY", "day-first"])
def test_a_stated_format(stated):
    assert times("01/02/2024", "03/04/24 10:00", date_format=stated) == ["2024-02-01", "2024-04-03 10:00:00"]
    with pytest.raises(InputError, match="'03/25/2024'"):
        times("03/25/2024", date_format=stated)


def test_two_orders_in_one_column_are_refused():
    with pytest.raises(InputError, match=r"'25/03/2024'.*'03/25/2024'"):
        times("25/03/2024", "03/25/2024")


def test_short_years_that_may_come_first():
    assert times("24/03/24", "25/03/24") == ["2024-03-24", "2024-03-25"]
    with pytest.raises(InputError, match="ambiguous"):
        times("24/03/01", "24/03/28")


def test_zones_are_converted_and_other_times_are_taken_as_written():
    cells = "2024-01-01T23:30-05:00", "2024-01-02T01:00+02:00", "2024-01-02T01:00"
    assert times(*cells) == ["2024-01-02 04:30:00", "2024-01-01 23:00:00", "2024-01-02 01:00:00"]
    assert times(*cells, timezone="America/New_York") == [
        "2024-01-01 23:30:00",
        "2024-01-01 18:00:00",
        "2024-01-02 01:00:00",
    ]
    assert times(datetime(2024, 7, 1, tzinfo=UTC), timezone="Europe/Paris") == ["2024-07-01 02:00:00"]


def test_blank_times():
    assert read_times(column("2024-01-01", None, " ", "NULL"), "x")[1:].tolist() == [NO_TIME] * 3


def test_one_time_from_a_user():
    for value in ("2024-03-01", date(2024, 3, 1), datetime(2024, 3, 1), np.datetime64("2024-03-01")):
        assert parse_time(value, "Asia/Tokyo") == 1709251200 * 10**6
    assert parse_time("2024-03-01T00:00:00.000001Z", "Asia/Tokyo") == (1709251200 + 9 * 3600) * 10**6 + 1
    for value in ("01/02/2024", "tomorrow", ""):
        with pytest.raises(InputError, match="2024-03-01"):
            parse_time(value, None)
    with pytest.raises(InputError, match="timezone="):
        parse_time("2024-03-01", "Mars/Olympus")


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("1.234,50", 1234.5),
        ("$1,234.50", 1234.5),
        ("1\u00a0234,50 €", 1234.5),
        ("1'234.50", 1234.5),
        ("1,23,456.5", 123456.5),
        ("($12.50)", -12.5),
        ("-£3", -3),
        ("12,5-", -12.5),
        ("12.5%", 0.125),
        ("1,5E+3", 1500),
        ("Inf", np.inf),
        (" ", np.nan),
        ("N/A", np.nan),
    ],
)
def test_numbers(cell, expected):
    np.testing.assert_array_equal(read_numbers(column(cell, "2"), "x"), [expected, 2])


def test_a_mark_before_three_digits(write):
    def read(text, **options):
        return read_numbers(read_frame(write(text)), "a", FileOptions(**options))[0]

    assert read("a;b\n1.234;1,5\n") == 1234
    assert read("a;b\n1.234;1.5\n") == 1.234
    assert read("a;b\n1.234;1\n2,5;1\n") == 1234
    assert read("a,b\n1.234,1\n") == 1.234
    assert read('a,b\n"1,234",1\n') == 1234
    assert read("a;b\n1.234;1\n", decimal=",") == 1234
    with pytest.raises(InputError, match=r"'1\.234'.*line 2.*decimal="):
        read("a;b\n1.234;1\n")
    with pytest.raises(InputError, match=r"'2,5'.*decimal point"):
        read("a;b\n1.5;1\n2,5;1\n")


def test_canonical_keys():
    keys = canonical_keys(pl.Series(["007", "7", "17850.0", " 17850", "1.50", ""]))
    assert keys.to_list() == ["007", "7", "17850", "17850", "1.50", None]


def test_hashes_depend_on_the_key_alone_and_never_change():
    for cells in ([17850], [17850.0], ["17850.0"], pl.Series(["17850"], dtype=pl.Categorical)):
        assert stable_hashes(pl.Series(cells)).tolist() == [464510840512452674]


def test_hashes_of_consecutive_numbers_are_uniform():
    hashes = stable_hashes(pl.Series(range(32_000)))
    for buckets in (hashes >> 60, hashes % 16):
        assert np.bincount(buckets.astype(int)) == pytest.approx(2000, rel=0.08)


@pytest.mark.parametrize("cell", ["1.23457E+18", 1.2345678901234568e18])
def test_identifiers_that_a_spreadsheet_rounded_are_refused(cell):
    with pytest.raises(InputError, match="rounded"):
        read_keys(column(cell), "x")
