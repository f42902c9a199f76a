"""What was not known at the cutoff."""

from datetime import timedelta

import numpy as np
import polars as pl
import pytest
from businesses import CHURN, EXIT, SMALL, TIME, accounts, business, notes, times
from samples import FEW, day

import forewarn as fw

LOG, TABLE = business()
LAST = TIME.max().over("customer_id")
CANCELLED = LOG.filter(event_type="cancel").select("customer_id", ended=TIME)


@pytest.mark.parametrize(
    "leak",
    [
        pl.when(day(360) > LAST).then(pl.lit("x")).otherwise(pl.lit("y")),
        pl.col("amount").sum().over("customer_id"),
        (day(400) - LAST).dt.total_days(),
        pl.len().over("customer_id").log(2).cast(int).replace_strict(dict(enumerate("abcdefghijk"))),
    ],
    ids=["status", "lifetime total", "days idle", "tier"],
)
def test_a_figure_of_today_on_every_event(leak):
    log = LOG.filter(pl.col("event_type") != "cancel").with_columns(extra=leak)
    with pytest.raises(fw.InputError, match="Likely leak: 'extra'"):
        fw.train(log, CHURN, **SMALL)
    assert fw.train(log, CHURN, keep="extra", **SMALL).results.auc > 0.5


def todays_fee():
    """It is 0 once the paid month has run out, unless the customer has signed up again."""
    back = pl.Series(np.random.default_rng(0).random(len(TABLE)) < 0.2)
    table = TABLE.join(CANCELLED, on="customer_id", how="left", maintain_order="left")
    fee = pl.when((pl.col("ended") < day(385)) & ~back).then(0.0).otherwise(pl.col("seats") * 10)
    return table.select("customer_id", "plan", "signed_up", fee=fee)


def test_todays_fee_in_a_customer_table():
    with pytest.raises(fw.InputError, match="Likely leak: 'fee' looks different for today's customers"):
        fw.train(LOG, EXIT, customers=todays_fee(), **SMALL)


def test_todays_fee_in_rows_that_claim_an_earlier_date():
    with pytest.raises(fw.InputError, match="Likely leak: 'fee'"):
        fw.train(LOG, EXIT, customers=todays_fee(), as_of="signed_up", **SMALL)


def test_a_later_cancel_date_in_a_history_is_left_out_and_a_planned_date_can_be_kept():
    plain = TABLE.select("customer_id", "plan", "signed_up")
    rows = plain.join(CANCELLED, on="customer_id", how="left")
    rows = rows.with_columns(renews=pl.col("signed_up") + timedelta(365))
    model, honest = (fw.train(LOG, EXIT, customers=t, as_of="signed_up", **SMALL) for t in (rows, plain))
    assert model.results.auc == honest.results.auc
    assert all(f"Left out {name!r}" in notes(model) for name in ("ended", "renews"))
    kept = notes(fw.train(LOG, EXIT, customers=rows, as_of="signed_up", keep="renews", **SMALL))
    assert "Left out 'ended'" in kept
    assert "Left out 'renews'" not in kept


def test_a_backfilled_history():
    rows = TABLE.with_columns(written=pl.max_horizontal("signed_up", pl.lit(day(300).date())))
    with pytest.raises(fw.InputError, match=r"'written'.*later than 'signed_up' says"):
        fw.train(LOG, EXIT, customers=rows, as_of="signed_up", **SMALL)


def test_an_event_that_announces_the_exit_is_named():
    warning = CANCELLED.select(
        "customer_id", timestamp=pl.col("ended") - timedelta(7), event_type=pl.lit("form")
    )
    log, outcome = pl.concat([LOG, warning.filter(day(0) < TIME)], how="diagonal"), fw.Exit("cancel", "7d")
    with pytest.raises(fw.InputError, match=r"form.*close to perfect.*force"):
        fw.train(log, outcome, **SMALL)
    assert fw.train(log, outcome, force=True, **SMALL).results.auc > 0.98


def test_silence_may_honestly_be_certain():
    log, _ = business(customers=300, pace=4)
    assert fw.train(log, fw.Churn("30d", active="all"), **SMALL).results.auc > 0.985


RANDOM, LEFT = pl.Series(np.random.default_rng(5).random(2000)), pl.col("left") == 1
SOME = pl.Series(np.random.default_rng(6).random(2000)) < 0.6


@pytest.mark.parametrize(
    "leak",
    [
        pl.when(LEFT & SOME).then(pl.lit("price")),
        pl.when(LEFT & SOME).then(RANDOM),
        pl.when(LEFT & SOME).then(RANDOM).otherwise(0),
        pl.when(LEFT & SOME).then(pl.Series(times(-300 * RANDOM))).otherwise(pl.Series(times(30 * RANDOM))),
    ],
    ids=["reason", "refund", "refund or 0", "end of the period"],
)
def test_a_tables_column_that_only_leavers_have(leak):
    with pytest.raises(fw.InputError, match="Likely leak: 'extra' has values that occur with one outcome"):
        fw.train(accounts().with_columns(extra=leak), target="left", **FEW)


def test_a_near_perfect_backtest_names_a_column():
    table = accounts().with_columns(after=pl.col("size") + 0.5 * pl.col("left") + RANDOM / 10)
    with pytest.raises(fw.InputError, match=r"'(after|size)' is the main reason .* close to perfect"):
        fw.train(table, target="left", **FEW)
    assert fw.train(table, target="left", keep=["after", "size"], **FEW).results.auc > 0.99


def contracts():
    rows = TABLE.join(CANCELLED, on="customer_id", how="left", maintain_order="left")
    return rows.select("customer_id", "plan", "channel", start="signed_up", end="ended")


def test_a_subscriptions_figure_that_is_recorded_when_it_ends():
    index = pl.when(pl.col("end").is_null()).then(0.3).otherwise((pl.col("end").dt.epoch("d") / 9).sin())
    honest, leaky = (
        {"plans": fw.Subscriptions(t)} for t in (contracts(), contracts().with_columns(index=index))
    )
    with pytest.raises(fw.InputError, match=r"Likely leak: 'index'[^;]*$"):
        fw.train(leaky, fw.Cancel("30d"), **FEW)
    model = fw.train(honest, fw.Cancel("30d"), **FEW)
    renamed = contracts().with_columns(pl.col("plan").replace("monthly", "flex"))
    with pytest.raises(fw.InputError, match="'monthly' seems to have been renamed"):
        model.score({"plans": fw.Subscriptions(renamed)})
