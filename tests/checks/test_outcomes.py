"""Who is predicted, what, and as of when."""

from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from businesses import CHURN, EXIT, SMALL, TIME, business, notes
from samples import day

import forewarn as fw
from forewarn.columns.durations import DAY
from forewarn.outcomes.cutoffs import schedule, spread_cutoffs

LOG = business()[0]
GONE = LOG.filter(event_type="cancel")


def after_the_exit(event, *days, leavers=GONE):
    later = [leavers.with_columns(TIME + timedelta(n), event_type=pl.lit(event)) for n in days]
    return pl.concat([LOG, *later]).filter(day(400) > TIME)


@pytest.mark.parametrize(
    "log",
    [
        after_the_exit("farewell", 0.04),
        after_the_exit("refund", 9, leavers=GONE[::8]),
        after_the_exit("visit", 2, 11, 25),
    ],
    ids=["farewell", "refund", "notice period"],
)
def test_leavers_stay_gone(log):
    model, honest = (fw.train(events, EXIT, **SMALL) for events in (log, LOG))
    assert set(model.score(log)["customer_id"]) == set(honest.score(LOG)["customer_id"])
    assert model.results.backtest.rows == honest.results.backtest.rows
    assert "is no return" in notes(model)


def test_those_who_truly_come_back_are_scored():
    back = GONE.filter(day(300) > TIME)[::10]
    log = pl.concat([after_the_exit("visit", *range(20, 400, 10), leavers=back), after_the_exit("bye", 0.1)])
    scored = fw.train(log.unique(), EXIT, **SMALL).score(log.unique())["customer_id"]
    assert set(scored) & set(GONE["customer_id"]) == set(back["customer_id"])


def test_a_return_after_a_break_counts_although_it_ends_in_silence():
    back = GONE[::4]
    log = after_the_exit("visit", 30, 35, 40, 45, leavers=back)
    scored = fw.train(log, EXIT, **SMALL).score(log)["customer_id"]
    assert set(back.filter(TIME.is_between(day(300), day(369)))["customer_id"]) <= set(scored)


def test_a_newsletter_that_follows_leavers_for_good_is_named():
    log = after_the_exit("newsletter", *range(3, 400, 14))
    with pytest.raises(fw.InputError, match="seem to come back, most of them with 'newsletter'"):
        fw.train(log, EXIT, **SMALL)
    model = fw.train(log, fw.Exit("cancel", "30d", activity=["order", "visit"]), **SMALL)
    assert not set(model.score(log)["customer_id"]) & set(GONE["customer_id"])


def bills(months_apart):
    rng, rows = np.random.default_rng(0), []
    for customer in range(500):
        first, due, step = rng.integers(12), rng.integers(1, 29), rng.choice(months_apart)
        for month in range(first, min(30, first + rng.geometric(0.04)), step):
            rows.append((customer, date(2022 + month // 12, month % 12 + 1, due)))
    return pl.DataFrame(rows, ["customer_id", "date"], orient="row")


@pytest.mark.parametrize(("plans", "horizon", "period"), [([1], "30d", "31"), ([1, 1, 12], "45d", "36[56]")])
def test_bills_that_are_further_apart_than_the_horizon(plans, horizon, period):
    with pytest.raises(fw.InputError, match=f"on a schedule, after {period} days"):
        fw.train(bills(plans), fw.Churn(horizon), **SMALL)
    assert fw.train(bills(plans), fw.Churn(horizon), force=True, **SMALL).results.auc > 0.5


def test_bills_within_the_horizon_and_weekly_totals_keep_no_schedule():
    assert fw.train(bills([1]), fw.Churn("35d"), **SMALL).results.auc > 0.7
    weekly = business(pace=0.05)[0].select("customer_id", TIME.dt.truncate("1w")).unique()
    assert fw.train(weekly, fw.Churn("14d"), **SMALL).results.auc > 0.55


def test_a_log_shorter_than_the_horizon():
    with pytest.raises(fw.InputError, match="A horizon of 30d needs at least 61 days"):
        fw.train(LOG.filter(day(20) > TIME), CHURN)


def test_a_large_log_is_sampled_and_judged_across_its_length():
    log = business(customers=30_000, days=730, pace=0.03)[0].select("customer_id", "timestamp")
    periods = fw.train(log, fw.Churn("7d", active="all"), **SMALL).results.findings.reading.periods
    assert periods[0].cutoff < "2024-04-01"
    assert [period.use for period in periods].count("backtest") >= 3
    assert len(periods) == 12


@pytest.mark.parametrize("wanted", range(6, 30, 3))
def test_cutoffs_span_the_log_however_many_are_wanted(wanted):
    census = fw.read_events(LOG).census
    cutoffs = spread_cutoffs(census, 30 * DAY, wanted)
    assert (cutoffs[0] - census.start) / DAY < (70 if wanted <= 12 else 200)
    assert len(schedule(cutoffs, 30 * DAY).backtest) >= 3


def test_the_longest_horizon_keeps_a_cutoff_to_learn_from():
    assert schedule(range(8), 1, longest=6).backtest == [6, 7]


def test_labels_of_some_customers_say_whom_the_model_was_tested_on():
    labels = fw.window_features(LOG, outcome=CHURN, measures=["recency"]).select(
        "customer_id", "cutoff", "label"
    )
    everyone = fw.train(LOG, fw.Labels(labels, "30d"), **SMALL)
    some = fw.train(LOG, fw.Labels(labels.filter(pl.col("customer_id") < "c00500"), "30d"), **SMALL)
    assert "labelled customers only" in some.results.summary()
    assert "labelled customers only" not in everyone.results.summary()
    with pytest.warns(fw.InputWarning, match=r"labels covered only 3\d%"):
        some.score(LOG)
