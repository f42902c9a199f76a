"""The end of simulated businesses, with and without events that are dated ahead."""

from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest

from forewarn.logs.reading import read_events

START = datetime(2023, 1, 2)
PACES = {
    "steady": lambda day: np.ones(len(day)),
    "growing": lambda day: np.exp((day - day[-1]) / 100),
    "shrinking": lambda day: np.exp(-day / 90),
    "weekdays": lambda day: np.where(day % 7 < 5, 1, 0.01),
    "weekly": lambda day: 7.0 * (day % 7 == 2),
    "monthly": lambda day: np.where(day % 30 == 0, 20, 0.02),
    "seasonal": lambda day: np.where(day % 364 < 40, 1, 0.01),
}


def business(pace="steady", daily=200, days=420, seed=0, timed=True):
    rng = np.random.default_rng(seed)
    day = np.repeat(np.arange(days), rng.poisson(daily * PACES[pace](np.arange(days))))
    seconds = day * 86_400 + timed * rng.integers(8 * 3600, 20 * 3600, len(day))
    times = np.datetime64(START, "us") + seconds * 10**6
    return pl.DataFrame({"user": rng.integers(1, 10 * daily, len(day)), "time": times})


def ahead(log, days, users):
    last = log["time"].max()
    return pl.DataFrame({"user": users, "time": [last + timedelta(day) for day in days]})


@pytest.mark.parametrize("pace", PACES)
@pytest.mark.parametrize("timed", [False, True])
def test_a_real_end_is_kept(pace, timed):
    for seed, daily in enumerate([1, 3, 10, 30, 100, 30, 10]):
        log = business(pace, daily, 420 + seed, seed, timed)
        for share in (1, 0.998):  # the second is exported in the middle of a day
            census = read_events(log.sort("time").head(int(share * len(log)))).census
            assert not census.left_out, (seed, census.notes)


@pytest.mark.parametrize("timed", [False, True])
@pytest.mark.parametrize("daily", [30, 400])
@pytest.mark.parametrize(
    ("days", "users"),
    [
        ([2], 7),
        (range(-100, 25), 7),
        ([day for day in range(1, 9) for _ in range(300)], 7),
        ([1, 3, 3, 4, 9, 12, 30, 31], range(8)),
    ],
    ids=["one event", "a fast clock", "a busy fast clock", "plans"],
)
def test_events_dated_ahead_are_named_and_move_no_end(days, users, daily, timed):
    log = business(daily=daily, days=120, timed=timed)
    both, count = (
        pl.concat([log, ahead(log, days, users)], how="vertical_relaxed"),
        sum(day > 0 for day in days),
    )
    for memory in (None, "3MB" if daily > 100 else "300kB"):
        census = read_events(both, memory=memory).census
        assert (census.end, census.left_out) == (read_events(log).census.end, {"stray date": count})
        assert f"Left out {count:,} event" in census.notes[0]
    assert not read_events(both, until="2024-01-01").census.left_out


def test_a_business_that_comes_back_after_a_long_outage_keeps_its_end():
    log = business(days=420).filter(
        ~pl.col("time").is_between(START + timedelta(300), START + timedelta(419))
    )
    assert not read_events(log).census.left_out


def test_a_small_table_that_runs_ahead_does_not_move_the_end():
    usage = business(days=120)
    census = read_events({"usage": usage, "bills": business(daily=20, days=123)}).census
    assert (census.end, census.faults) == (read_events(usage).census.end, ())
    assert "of the table 'bills'" in census.notes[0]


def test_gaps_that_are_many_or_yearly_are_told_briefly():
    day = pl.col("time").dt.ordinal_day()
    many = read_events(business(daily=20, days=300).filter(day % 50 < 44)).census
    assert (len(many.outages), len(many.notes)) == (6, 4)
    assert "3 more" in many.notes[-1]
    (note,) = read_events(business(daily=20, days=1000).filter(~day.is_between(200, 230))).census.notes
    assert "3 stretches that recur yearly" in note
