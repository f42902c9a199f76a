"""Rows that are not activity stop a run only when they hide leavers."""

import re

import numpy as np
import polars as pl
import pytest

from forewarn.columns.stamps import DAY
from forewarn.logs.idle_rows import hidden_leavers
from forewarn.logs.reading import read_events

RNG = np.random.default_rng(0)
WHO, WEEK = np.divmod(np.arange(300 * 40), 40)
WEEKS = pl.DataFrame(
    {
        "user": WHO + 1,
        "date": np.datetime64("2024-01-01") + 7 * WEEK,
        "since": WEEK - RNG.integers(5, 60, 300)[WHO],
        "chance": RNG.random(len(WHO)),
    }
)
GONE, NOW_AND_THEN = pl.col("since") > 0, pl.col("chance") < 0.05


def message(rows, where=None, **columns):
    log = read_events(rows.select("user", "date", **columns), where=where)
    return hidden_leavers(log, log.types, 14 * DAY)


def either(wrong, bad, good):
    return pl.when(wrong).then(pl.lit(bad)).otherwise(pl.lit(good))


@pytest.mark.parametrize(
    ("name", "bad", "good"),
    [("Status", "Failed", "Paid"), ("amount", -9.5, 9.5), ("success", False, True), ("minutes", 0, 30)],
)
def test_rows_that_hide_leavers_are_named_with_a_remedy_that_works(name, bad, good):
    rows, columns = WEEKS.filter(pl.col("since") < 4), {name: either(GONE, bad, good)}
    told = message(rows, **columns)
    assert repr(name) in told
    assert message(rows, re.search('--where "(.*)"', told)[1], **columns) is None
    assert message(WEEKS.filter(~GONE), **{name: either(NOW_AND_THEN, bad, good)}) is None


def test_an_event_type_points_to_activity():
    assert "--activity" in message(WEEKS, event=either(GONE, "charge.failed", "charge.succeeded"))


def test_zeros_of_customers_own_events_and_of_flags_are_activity():
    assert (
        message(WEEKS.filter(pl.col("chance") < 0.6), discount=either(pl.col("chance") > 0.1, 0, 5)) is None
    )
    assert message(WEEKS, late=either(NOW_AND_THEN, 1, 0)) is None


def test_the_remedy_keeps_rows_with_no_status():
    rows = WEEKS.filter(pl.col("since") < 4).select("user", "date", status=either(GONE, "failed", None))
    where = re.search('--where "(.*)"', message(rows, status="status"))[1]
    assert read_events(rows, where=where).census.events == rows["status"].null_count()


def test_a_final_cancellation_is_the_customers_own_act():
    assert message(WEEKS.filter(pl.col("since") < 2), event=either(GONE, "cancel", "login")) is None
    assert "'cancel'" in message(WEEKS, event=either(GONE, "cancel", "login"))
