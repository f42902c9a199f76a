"""Several horizons, predicted totals, and the rows that a model saw."""

from functools import cache

import numpy as np
import polars as pl
import pytest
from samples import FEW, QUICK, START, accounts, day, log_model, shop, table_model

import forewarn as fw

TIME = pl.col("timestamp")


@cache
def steady_shop(customers=5000, days=900):
    """Customers come and go at a constant rate, and each has their own pace and size of order."""
    rng = np.random.default_rng(0)
    joined = rng.uniform(-600, days, customers)
    start, end = np.maximum(joined, 0), np.minimum(joined + rng.exponential(300, customers), days)
    who = np.repeat(
        np.arange(customers), rng.poisson(rng.gamma(2, 0.03, customers) * np.maximum(end - start, 0))
    )
    seconds = ((start[who] + rng.random(len(who)) * (end - start)[who]) * 86_400).astype(int)
    amounts = rng.gamma(4, rng.lognormal(2, 0.6, customers)[who]) * np.where(
        rng.random(len(who)) < 0.03, -1, 1
    )
    times = np.datetime64(START, "us") + seconds * 1_000_000
    return pl.DataFrame({"customer_id": who, "timestamp": times, "amount": amounts.round(2)})


def with_actual(model, at, days):
    window = steady_shop().filter(TIME.is_between(day(at), day(at + days), "left"))
    spent = window.group_by("customer_id").agg(actual=pl.sum("amount"), visits=pl.len())
    return model.score(steady_shop(), at=day(at)).join(spent, on="customer_id", how="left").fill_null(0)


def test_totals_and_intervals_hold_a_year_after_training():
    model = fw.train(steady_shop(), fw.Total("amount", "30d"), until=day(400))
    scores = pl.concat(with_actual(model, at, 30) for at in (740, 770, 800))
    assert scores["expected"].sum() == pytest.approx(scores["actual"].sum(), rel=0.1)
    assert 0.75 <= scores["actual"].clip(0).is_between(scores["low"], scores["high"]).mean() <= 0.9
    assert scores.select(pl.corr("expected", "actual")).item() > 0.45


def test_a_label_is_the_sum_over_the_horizon_with_refunds():
    times = [day(1), day(10), day(12), day(17), day(30)]
    log = pl.DataFrame({"customer_id": 1, "timestamp": times, "amount": [1.0, 20.0, -5.0, 300.0, 4000.0]})
    found = fw.window_features(
        log, day(10), measures="count", outcome=fw.Total("amount", ["7d", "14d", "28d"])
    )
    assert found.select("label", "label_14d", "label_28d").row(0) == (15, 315, None)


def test_the_total_of_a_column_that_is_no_amount_is_refused():
    with pytest.raises(fw.InputError, match=r"no amount 'device'.*'amount'"):
        fw.train(shop(), fw.Total("device", "14d"))
    with pytest.raises(fw.InputError, match=r"no amount 'amount'.*no columns of numbers"):
        fw.train(shop().drop("amount"), fw.Total("amount", "14d"))


@pytest.mark.parametrize(
    ("outcome", "name", "truth", "direction"),
    [
        (fw.Churn(["14d", "28d", "84d"]), "probability", pl.col("visits") == 0, -1),
        (fw.Event("event", ["14d", "28d", "84d"]), "probability", pl.col("visits") > 0, 1),
        (fw.Total("amount", ["14d", "28d", "84d"]), "expected", pl.col("actual"), 1),
    ],
    ids=["churn", "event", "total"],
)
def test_each_horizon_is_calibrated_and_they_are_in_order(outcome, name, truth, direction):
    model = fw.train(steady_shop(), outcome, until=day(600), **QUICK)
    for days in (14, 28, 84):
        scores = pl.concat(with_actual(model, at, days) for at in (600, 690, 780))
        assert scores[f"{name}_{days}d"].mean() == pytest.approx(scores.select(truth.mean()).item(), rel=0.12)
    assert (scores[name] == scores[f"{name}_14d"]).all()
    assert (direction * np.diff(scores.select(f"^{name}_.*$").to_numpy()) >= 0).all()


def test_a_log_too_short_for_the_longest_horizon_is_told_so():
    with pytest.raises(fw.InputError, match="longest horizon"):
        fw.train(shop(), fw.Churn(["14d", "300d"]), **FEW)


def test_the_training_frame_of_a_log_is_what_was_learnt_from():
    model = log_model()
    frame, periods = model.training_frame(shop()), model.results.findings.reading.periods
    counted = frame.group_by("cutoff", "use", maintain_order=True).agg(pl.len(), pl.sum("label"))
    assert [row[1:] for row in counted.rows()] == [(p.use, p.rows, p.positives) for p in periods]
    last = frame.filter(pl.col("cutoff") == pl.max("cutoff"))
    seen = shop().filter(last["cutoff"][0] > TIME).group_by("customer_id").agg(pl.max("timestamp"))
    last = last.join(seen, on="customer_id")
    np.testing.assert_allclose(
        last["any_recency"], (last["cutoff"] - last["timestamp"]).dt.total_seconds() / 86_400
    )


def test_the_training_frame_of_a_table_has_its_values_and_target():
    frame = table_model().training_frame(accounts())
    assert frame.select("account_id", "plan", "churned").equals(
        accounts().select("account_id", "plan", "churned")
    )


def test_window_features_take_a_customer_table_without_its_later_dates():
    table = (
        shop().group_by("customer_id").agg(joined=TIME.min(), last_seen=TIME.max(), device=pl.first("device"))
    )
    with pytest.warns(fw.InputWarning, match="last_seen"):
        found = fw.window_features(shop(), day(100), measures="count", customers=table)
    found = found.join(table, on="customer_id", suffix=" given")
    assert found["device"].equals(found["device given"])
    assert found["joined days"].to_list() == [
        (day(100).date() - time.date()).days for time in found["joined"]
    ]
    assert "last_seen days" not in found.columns


def test_an_amount_that_the_model_reads_can_be_carried_too():
    scores = log_model().score(shop(), carry=["amount", "device"], worth="amount")
    latest = shop().group_by("customer_id").agg(pl.last("amount", "device"))
    assert scores.select(latest.columns).equals(
        scores.select("customer_id").join(latest, "customer_id", maintain_order="left")
    )


def test_a_long_history_leans_on_its_recent_years():
    rng, who = np.random.default_rng(0), np.repeat(np.arange(600), 40)
    quarter = np.tile(np.arange(40), 600)
    present = rng.random(len(who)) < np.where(quarter < 28, 0.5, 0.8)
    times = np.datetime64(START, "D") + quarter * 91 + rng.integers(0, 91, len(who))
    log = pl.DataFrame({"customer_id": who, "timestamp": times}).filter(present)
    model = fw.train(log, fw.Churn("91d"), until=day(40 * 91), measures="recency", **FEW)
    overall = model.training_frame(log)["label"].mean()
    assert 0.2 < model.score(log, until=day(40 * 91))["probability"].mean() < overall - 0.03
