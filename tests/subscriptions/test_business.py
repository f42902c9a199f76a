"""A business of six tables, from training to scores."""

from functools import cache

import numpy as np
import polars as pl
import pytest
from samples import day, same_scores
from sklearn.metrics import roc_auc_score

import forewarn as fw

TRAINED, KEY = day(420), "account_id"


@cache
def business():
    return fw.simulate_saas(1500, weeks=84)


def tables(t):
    return {
        "plans": fw.Subscriptions(
            t["subscriptions"], notice="notice_date", amount="mrr", term="billing", where="plan <> 'trial'"
        ),
        "usage": fw.Events(t["usage"], via=fw.Link(t["users"], on="user_id")),
        "invoices": fw.Events(t["invoices"], time="issued_at", event="status"),
        "tickets": fw.Events(t["tickets"], time="opened_at", event="priority", known={"rating": "rated_at"}),
    }


@cache
def model():
    return fw.train(tables(business()), fw.Cancel(["28d", "84d"]), customer=KEY, until=TRAINED, folds=2)


def exported(at):
    """The tables as they stood at a time."""
    t = business()

    def known(*columns):
        return pl.when(pl.col(columns[0]) < at).then(pl.col(*columns))

    return t | {
        "subscriptions": t["subscriptions"]
        .filter(pl.col("start_date") < at)
        .with_columns(known("notice_date"), known("end_date")),
        "usage": t["usage"].filter(pl.col("timestamp") < at),
        "invoices": t["invoices"].filter(pl.col("issued_at") < at),
        "tickets": t["tickets"].filter(pl.col("opened_at") < at).with_columns(known("rated_at", "rating")),
    }


def test_later_months_deliver_at_each_horizon():
    rows, notices = [], business()["subscriptions"].drop_nulls("notice_date")
    for number in (420, 448, 476, 504):
        scores = model().score(tables(business()), at=day(number))
        for days in (28, 84):
            left = notices.filter(pl.col("notice_date").is_between(day(number), day(number + days), "left"))[
                KEY
            ]
            scores = scores.with_columns(pl.col(KEY).is_in(left.implode()).alias(f"left_{days}"))
        rows.append(scores)
    scores = pl.concat(rows)
    assert (scores["probability"] == scores["probability_28d"]).all()
    assert (scores["probability_84d"] >= scores["probability_28d"]).all()
    low, high = model().results.backtest.model().auc_interval
    delivered = roc_auc_score(scores["left_28"], scores["probability"])
    assert delivered > 0.75
    assert delivered == pytest.approx(model().results.auc, abs=(high - low) / 2**0.5)  # both are samples
    assert roc_auc_score(scores["left_84"], scores["probability_84d"]) > 0.7
    assert scores["probability_84d"].mean() == pytest.approx(scores["left_84"].mean(), rel=0.3)


@pytest.mark.parametrize("number", [430, 500.5])
def test_nothing_recorded_from_the_cutoff_on_changes_a_score(number):
    at = day(number)
    later, then = (
        model().score(tables(t), at=at, until=until) for t, until in ((business(), None), (exported(at), at))
    )
    same_scores(later, then, KEY)
    np.testing.assert_allclose(
        later.sort(KEY)["probability_84d"], then.sort(KEY)["probability_84d"], atol=1e-6
    )


def test_a_saved_model_takes_bare_sources_in_parts(tmp_path):
    model().save(tmp_path / "m.forewarn")
    t = business()
    bare = {"plans": t["subscriptions"], "invoices": t["invoices"], "tickets": t["tickets"]}
    found = fw.load(tmp_path / "m.forewarn").score(tables(t) | bare, memory="8MB")
    same_scores(found, model().score(tables(t)), KEY)


@pytest.mark.parametrize("missing", ["plans", "usage"])
def test_a_missing_table_is_named(missing):
    with pytest.raises(fw.InputError, match=missing):
        model().score({name: table for name, table in tables(business()).items() if name != missing})


def test_evaluate_judges_every_horizon():
    results = model().evaluate(tables(business()))
    assert results.auc > 0.72
    assert len(results.horizons) == 2


def stripe_export():
    rows = business()["subscriptions"].filter(pl.col("plan") != "trial")
    ended = pl.col("end_date") < day(588)
    return rows.select(
        id=pl.format("sub_{}", pl.int_range(pl.len())),
        customer=pl.format("cus_{}", KEY),
        status=pl.when(ended).then(pl.lit("canceled")).otherwise(pl.lit("active")),
        start_date=pl.col("start_date").dt.epoch("s"),
        canceled_at=pl.col("notice_date").dt.epoch("s"),
        ended_at=pl.when(ended).then(pl.col("end_date").dt.epoch("s")),
        current_period_end=pl.col("end_date").fill_null(day(600)).dt.epoch("s"),
        cancel_at_period_end=pl.col("notice_date").is_not_null(),
        feedback=pl.when(pl.col("notice_date").is_not_null() & (pl.col(KEY) % 2 == 0)).then(
            pl.lit("too_expensive")
        ),
        interval=pl.col("billing").replace({"4 weeks": "month", "52 weeks": "year"}),
        amount="mrr",
    )


def test_a_stripe_export_needs_only_its_column_names(tmp_path):
    stripe_export().write_csv(tmp_path / "stripe.csv")
    source = fw.Subscriptions(tmp_path / "stripe.csv", notice="canceled_at", amount="amount", term="interval")
    results = fw.train(source, fw.Cancel("28d"), model="stepwise", folds=2).results
    unused = {use.name for use in results.findings.reading.columns if use.role == "not used"}
    assert unused >= {"status", "cancel_at_period_end", "feedback", "current_period_end"}
    assert 0.55 < results.auc < 0.8


def test_a_figure_recorded_at_the_end_stops_the_run():
    rows = stripe_export().with_columns(index=(pl.col("ended_at") // 5e6 % 17).fill_null(4.5))
    source = fw.Subscriptions(rows, notice="canceled_at")
    with pytest.raises(fw.InputError, match="'index'"):
        fw.train(source, fw.Cancel("28d"), model="stepwise")
    assert fw.train(source, fw.Cancel("28d"), model="stepwise", folds=2, drop="index").results.auc < 0.8


def test_usage_is_also_measured_per_seat():
    frame = model().training_frame(tables(business())).filter(pl.col("cutoff") == pl.max("cutoff"))
    name = next(name for name in frame.columns if name.startswith("usage_decayed") and name.endswith("seats"))
    row, half_life = frame.row(0, named=True), int(name.split("_")[2].removesuffix("d"))
    t = exported(row["cutoff"])
    times = t["usage"].join(t["users"], on="user_id").filter(account_id=row[KEY])["timestamp"]
    seats = t["subscriptions"].filter(account_id=row[KEY]).sort("start_date")["seats"][-1]
    ages = (row["cutoff"] - times).dt.total_seconds() / 86_400
    assert row[name] == pytest.approx((0.5 ** (ages / half_life)).sum() / seats, rel=1e-4)


def test_spark_scores_as_one_machine_does(spark):
    t = business()
    usage = spark.createDataFrame(
        t["usage"].to_arrow(), "user_id long, timestamp timestamp_ntz, action string"
    )
    found = pl.from_arrow(model().score(tables(t | {"usage": usage})).toArrow())
    same_scores(found, model().score(tables(t)), KEY)


def test_users_are_counted_and_never_named():
    names = fw.window_features(tables(business()), TRAINED, customer=KEY).columns
    assert {name.split("_user_id")[0] for name in names if "user_id" in name} == {
        "usage_distinct",
        "usage_per_distinct",
    }


def test_the_planted_causes_lead_the_drivers_in_their_directions():
    directions = dict(model().results.drivers.select("topic", "direction").iter_rows())
    assert list(directions.items())[:2] == [
        ("usage events", "lowers"),
        ("renewal and billing cycle", "lowers"),
    ]
    assert directions["urgent tickets"] == directions["failed invoices"] == "raises"


def test_a_near_renewal_is_told_as_such_and_never_by_the_bills():
    scores = model().score(tables(business()), reasons=3, carry="billing")
    reasons = pl.concat(scores.filter(billing="52 weeks").select("^reason_.*$")).drop_nulls()
    days = reasons.str.extract(r"^next renewal in (\d+) days$").cast(int)
    assert days.min() <= 14 < 50 <= days.max() < 150
    assert not reasons.filter(~reasons.str.contains("failed|amount")).str.contains("invoice").any()
