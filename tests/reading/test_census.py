import numpy as np
import polars as pl
import pytest

from forewarn.columns.dates import format_time
from forewarn.logs.reading import read_events

YEAR = np.arange("2023-01-01", "2024-01-01", dtype="datetime64[D]")


def census(days, each=40, extra=(), **options):
    dates = np.concatenate([np.repeat(days, each), np.array(extra, "datetime64[D]")])
    return read_events(pl.DataFrame({"user": np.arange(len(dates)) % 50, "date": dates}), **options).census


def ends(found):
    return tuple(map(format_time, (found.start, found.labelled_until, found.end)))


def test_a_log_of_dates_ends_at_the_next_midnight():
    assert ends(census(YEAR)) == ("2023-01-01", "2024-01-01", "2024-01-01")
    assert census(YEAR).notes == ()


def test_a_log_of_times_ends_just_after_its_last_event(purchases):
    found = read_events(purchases).census
    assert found.labelled_until == found.end == found.last_event + 1_000_000


@pytest.mark.parametrize("each", [1, 40])
@pytest.mark.parametrize("stray", ["2099-01-01", "1970-01-01", "9999-12-31", "2024-06-01", "2020-05-05"])
def test_a_stray_date_is_named_and_moves_neither_end(stray, each):
    found = census(YEAR, each, [stray])
    assert ends(found) == ends(census(YEAR))
    assert found.left_out == {"stray date": 1}
    assert stray in found.notes[0]
    assert not found.outages


def test_a_placeholder_date_on_many_rows_is_stray():
    assert census(YEAR, extra=["1970-01-01"] * 20_000).left_out == {"stray date": 20_000}


def test_a_slow_start_and_a_tiny_log_have_no_strays():
    assert not census(YEAR, extra=["2022-08-01"]).left_out
    assert not census(YEAR[:2], 1, ["2021-01-01", "2025-01-01"]).left_out


@pytest.mark.parametrize("first", [100, 350])
def test_an_outage_is_named(first):
    found = census(np.delete(YEAR, slice(first, first + 14)))
    assert [tuple(map(format_time, gap)) for gap in found.outages] == [
        (str(YEAR[first]), str(YEAR[first + 14]))
    ]
    assert "14 days" in found.notes[0]
    assert not found.left_out


@pytest.mark.parametrize("days", [YEAR[np.is_busday(YEAR)], YEAR[::7], YEAR[::30]])
def test_a_regular_rhythm_is_no_outage(days):
    assert census(days).notes == ()


def test_a_part_finished_last_day_gives_no_labels():
    found = census(YEAR, extra=["2024-01-01"] * 5)
    assert ends(found)[1:] == ("2024-01-01", "2024-01-02")
    assert "part-finished" in found.notes[0]
    assert ends(census(YEAR, extra=["2024-01-01"] * 5, until="2024-01-02"))[1] == "2024-01-02"


def test_a_sunday_that_is_always_quiet_is_whole():
    assert census(YEAR, np.where(np.is_busday(YEAR), 200, 25)).notes == ()
