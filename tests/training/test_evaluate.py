from datetime import datetime, timedelta

import polars as pl
import pytest
from samples import FEW, QUICK, accounts, day, log_model, shop, table_model
from sklearn.metrics import roc_auc_score

import forewarn as fw


def test_only_cutoffs_since_training_are_judged():
    results = log_model().evaluate(shop(), by="device")
    cutoffs = [datetime.fromisoformat(period.cutoff) for period in results.findings.reading.periods]
    assert min(cutoffs) >= day(180)
    scores = log_model().score(shop(), at=cutoffs)
    times = {name: rows["timestamp"] for (name,), rows in shop().group_by("customer_id")}
    churned = [
        not times[name].is_between(cutoff, cutoff + timedelta(14), "left").any()
        for name, cutoff in scores.select("customer_id", "cutoff").iter_rows()
    ]
    assert results.auc == pytest.approx(roc_auc_score(churned, scores["probability"]))
    assert {segment.name for segment in results.backtest.by_segment} == {"phone", "laptop", "tablet"}


def test_a_steady_process_has_not_drifted():
    log = fw.simulate_app(3000, days=150)
    early = log.filter(pl.col("timestamp") < day(90))
    model = fw.train(early, fw.Exit("exit", "7d"), model="boosted", **QUICK)
    assert "No feature has drifted" in model.evaluate(log).summary()
    assert not any("tenure" in shift.name for shift in log_model().evaluate(shop()).findings.drift.shifts)


def test_the_training_log_has_nothing_new():
    with pytest.raises(fw.InputError, match=r"ended at 2024-06-29.*must run to 2024-07-13"):
        log_model().evaluate(shop().filter(pl.col("timestamp") < day(185)))


def test_drift_and_segments_of_a_table():
    newer = accounts(900, seed=2)
    assert not any(shift.drifted for shift in table_model().evaluate(newer).findings.drift.shifts)
    results = table_model().evaluate(newer.with_columns(pl.col("age") + 30), by="plan")
    assert [shift.name for shift in results.findings.drift.shifts if shift.drifted] == ["age"]
    means = {shift.name: shift.mean_now for shift in results.findings.drift.shifts}
    assert (means["plan"], means["age"]) == (None, pytest.approx(newer["age"].mean() + 30))
    basic = next(segment for segment in results.backtest.by_segment if segment.name == "basic")
    assert basic.base_rate == pytest.approx((newer.filter(plan="basic")["churned"] == "Yes").mean())


def test_figures_on_the_training_rows_are_called_optimistic():
    assert "all of which it was trained on" in table_model().evaluate(accounts().reverse()[:200]).summary()
    assert "optimistic" not in table_model().evaluate(accounts(900, seed=2)).summary()
    assert "optimistic" in fw.train(accounts(), target="churned", test=accounts(), **FEW).results.summary()
    # New rows of a few categories equal old ones by chance.
    few = fw.train(accounts().select("plan", "churned"), target="churned", **FEW)
    assert "optimistic" not in few.evaluate(accounts(900, seed=2)).summary()
