from datetime import timedelta

import numpy as np
import polars as pl
import pytest
from samples import FEW, accounts, day, log_model, shop, table_model

import forewarn as fw

FEE = 10 + pl.col("customer_id").str.tail(2).cast(int) ** 2


def fees():
    return shop().select("customer_id", fee=FEE).unique().sort("customer_id")


def test_lists_go_by_the_money_at_risk():
    scores = log_model().score(shop(), customers=fees(), worth="fee", top=20)
    assert scores.columns[2:] == ["probability", "flagged", "worth", "at_risk"]
    np.testing.assert_allclose(scores["at_risk"], scores.select(FEE * pl.col("probability")).to_series())
    assert scores["at_risk"].is_sorted(descending=True)
    assert scores["flagged"].arg_true().to_list() == list(range(20))
    profitable = log_model().score(shop(), customers=fees(), worth="fee", save_rate="10%", cost=50)
    assert (profitable["flagged"] == (scores["at_risk"] > 500)).all()
    with pytest.raises(fw.InputError, match="gain"):
        log_model().score(shop(), save_rate="10%", cost=50)


def test_a_value_of_the_log_gives_the_usual_total_per_horizon():
    scores = log_model().score(shop(), at=day(200), worth="amount").sort("customer_id")
    horizons = ((day(200) - pl.min("timestamp")) / timedelta(14)).clip(1)
    usual = (
        shop().filter(pl.col("timestamp") < day(200)).group_by("customer_id").agg(pl.sum("amount") / horizons)
    )
    np.testing.assert_allclose(
        scores["worth"], scores.join(usual, "customer_id", maintain_order="left")["amount"]
    )


def test_text_blank_and_negative_worths():
    fee = ["$1,200.50", None, "-$5.00", *["$10.00"] * 597]
    with pytest.warns(fw.InputWarning) as caught:
        scores = table_model().score(accounts().with_columns(fee=pl.Series(fee)), worth="fee", top=599)
    assert scores["worth"][:4].to_list() == [1200.5, None, 0, 10]
    assert (~scores["flagged"]).arg_true().to_list() == [1]
    assert [str(each.message)[:22] for each in caught] == ["A negative worth count", "1 of 600 customers hav"]


@pytest.mark.parametrize(
    ("fee", "cause"), [("gold", "'gold' in column 'fee'"), (-3, "no positive"), (0, "zero"), (None, "blank")]
)
def test_a_worth_that_is_no_money_is_refused(fee, cause):
    with pytest.raises(fw.InputError, match=cause):
        log_model().score(shop(), customers=fees().with_columns(fee=pl.lit(fee)), worth="fee")


def test_an_unknown_worth_names_the_amounts():
    with pytest.raises(fw.InputError, match="amounts are 'amount'"):
        log_model().score(shop(), worth="device")
    with pytest.raises(fw.InputError, match="no amounts"):
        fw.train(shop().drop("amount"), fw.Churn("14d"), worth="amount", **FEW)


def test_trainings_worth_is_saved_and_backtested():
    plain, model = (
        fw.train(shop(), fw.Churn("14d"), customers=fees(), top=20, worth=worth, **FEW)
        for worth in (None, "fee")
    )
    assert model.results.backtest.decision.caught < plain.results.backtest.decision.caught
    assert model.score(shop(), customers=fees()).equals(plain.score(shop(), customers=fees(), worth="fee"))


@pytest.mark.filterwarnings("ignore::forewarn.InputWarning")
def test_a_subscriptions_amount_is_the_default_for_scores_forecasts_and_effects():
    rows = fw.simulate_saas(1500, weeks=60)["subscriptions"].filter(pl.col("plan") != "trial")
    rows = rows.with_columns(yearly=12 * pl.col("mrr"))
    tables = {"plans": fw.Subscriptions(rows, notice="notice_date", amount="mrr", term="billing")}
    model = fw.train(tables, fw.Cancel(["28d", "56d"]), customer="account_id", until=day(350), **FEW)
    scores = model.score(tables, at=day(350), top="100%", control="50%", carry="mrr", reasons=3)
    assert scores.columns[5:8] == ["flagged", "worth", "at_risk"]
    np.testing.assert_allclose(scores["worth"], scores["mrr"])
    np.testing.assert_allclose(model.score(tables, at=day(350), worth="yearly")["worth"], 12 * scores["mrr"])
    assert not scores["reason_1"].str.contains("horizon").any()
    forecast = model.forecast(tables, at=day(350), horizon="8w")
    assert forecast.expected == pytest.approx((scores["probability_56d"] * scores["mrr"]).sum())
    cancelled = rows.filter(pl.col("notice_date").cast(pl.Datetime).is_between(day(350), day(378), "left"))
    lost = scores.join(cancelled, "account_id", "semi")["mrr"].sum()
    arms = model.effect(tables, scores).arms
    assert (arms["money"] * arms["rows"]).sum() == pytest.approx(lost)


def test_only_a_csv_file_rounds_money(tmp_path):
    options = {"worth": "amount", "carry": "device"}
    exact = log_model().score(shop(), **options)
    for name in ("s.csv", "s.parquet"):
        log_model().score(shop(), out=tmp_path / name, **options)
    assert pl.read_parquet(tmp_path / "s.parquet").equals(exact)
    written = pl.read_csv(tmp_path / "s.csv")
    assert written["probability", "device"].equals(exact["probability", "device"])
    np.testing.assert_allclose(written["worth", "at_risk"], exact["worth", "at_risk"], rtol=1e-4)
    assert (written["worth"].cast(pl.String).str.len_chars() <= 8).all()


def test_with_a_worth_the_default_list_is_as_long_but_goes_by_money():
    plain, by_money = (
        fw.train(accounts(), target="churned", **FEW, **worth).score(accounts())
        for worth in ({}, {"worth": "age"})
    )
    assert by_money["flagged"].mean() == pytest.approx(plain["flagged"].mean(), abs=0.04)
    assert by_money.filter("flagged")["at_risk"].min() >= by_money.filter(~pl.col("flagged"))["at_risk"].max()
