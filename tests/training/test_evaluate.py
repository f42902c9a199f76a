from datetime import datetime, timedelta

import polars as pl
import pytest
from samples import FEW, QUICK, accounts, day, log_model, shop, table_model
from sklearn.metrics import roc_auc_score
from typer.testing import CliRunner

import forewarn as fw
from forewarn.cli.main import app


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


def test_a_changed_business_gets_retrain_and_a_harmless_drift_does_not():
    model, newer = fw.train(accounts(3000), target="churned", **FEW), accounts(2000, seed=2)
    assert model.results.verdict is None
    assert model.evaluate(newer).verdict == "keep"
    assert model.evaluate(newer.with_columns(age=97 - pl.col("age"))).verdict == "retrain"
    assert table_model().evaluate(accounts()).verdict == "unclear"
    drifted = fw.train(accounts(3000), target="churned", model="boosted", **QUICK).evaluate(
        newer.with_columns(pl.col("spend") * 4)
    )
    assert "the largest shift is in spend" in drifted.summary()
    assert drifted.to_dict()["verdict"] == "keep"


def test_a_late_change_in_a_log_is_not_hidden_by_the_good_months():
    log = fw.simulate_app(4000, days=200).with_columns(pl.col("event_type").cast(pl.String))
    model = fw.train(log.filter(pl.col("timestamp") < day(90)), fw.Exit("exit", "7d"), **FEW)
    assert model.evaluate(log).verdict == "keep"
    swapped = pl.col("event_type").replace({"free": "paid", "paid": "free"})
    kinds = pl.when(pl.col("timestamp") > day(185)).then(swapped).otherwise("event_type")
    results = model.evaluate(log.with_columns(kinds))
    assert results.verdict == "retrain"
    assert "On the latest" in results.summary()


@pytest.mark.parametrize(("age", "status"), [(pl.col("age"), 0), (97 - pl.col("age"), 3)])
def test_check_gives_cron_a_status(tmp_path, age, status):
    model, newer = tmp_path / "m.forewarn", tmp_path / "newer.csv"
    table_model().save(model)
    accounts(900, seed=2).with_columns(age=age).write_csv(newer)
    assert CliRunner().invoke(app, ["evaluate", str(model), str(newer), "--check"]).exit_code == status


def test_the_flagging_options_and_worth_apply():
    newer = accounts(900, seed=2).drop_nulls()
    scores = table_model().score(newer, top=50, worth="spend").join(newer, on="account_id")
    lost = scores.filter(churned="Yes")
    (listed,) = table_model().evaluate(newer, top=50, worth="spend").lists.filter("of_rule").to_dicts()
    assert (listed["size"], listed["caught"]) == (50, lost["flagged"].sum())
    assert listed["worth_caught"] == pytest.approx(
        lost.filter("flagged")["spend"].sum() / lost["spend"].sum()
    )
    assert "of the worth of all who went quiet" in log_model().evaluate(shop(), worth="amount").summary()


def test_two_models_are_compared_on_the_same_rows():
    weak, newer = fw.train(accounts().drop("age"), target="churned", **FEW), accounts(900, seed=2)
    results = table_model().evaluate(newer, against=weak)
    other = results.backtest.model("other model")
    assert other.auc == pytest.approx(weak.evaluate(newer).auc)
    assert 0 < other.lead_interval[0] < results.auc - other.auc < other.lead_interval[1]
    assert "this model ranks better than the other one" in results.summary()
    with pytest.raises(fw.InputError, match="a model of the same outcome"):
        table_model().evaluate(newer, against=log_model())


def test_two_models_of_a_log_are_compared_where_both_are_new():
    older = fw.train(shop().filter(pl.col("timestamp") < day(120)), fw.Churn("14d"), **FEW)
    results = older.evaluate(shop(), against=log_model())
    assert results.backtest.model("other model").auc == pytest.approx(log_model().evaluate(shop()).auc)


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
