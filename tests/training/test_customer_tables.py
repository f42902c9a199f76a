import numpy as np
import polars as pl
import pytest
from samples import FEW, day, shop

import forewarn as fw

CHURN = fw.Churn("14d")
TIME = pl.col("timestamp")


def export(**columns):
    """A customer table made at the end of the log."""
    table = shop().group_by("customer_id").agg(signed_up=TIME.min().dt.date(), **columns).sort("customer_id")
    return table.with_columns(region=np.random.default_rng(0).choice(["north", "south"], len(table)))


def test_a_constant_attribute_is_used_and_needed_for_scoring():
    table = export()
    south = table.filter(region="south")["customer_id"].implode()
    log = shop().filter(
        pl.col("customer_id").is_in(south) | (pl.col("event_type") == "visit") | (pl.col("amount") < 15)
    )
    model = fw.train(
        log, fw.Event("purchase", "14d"), customers=table, measures=["tenure"], drop="signed_up", **FEW
    )
    assert "region" in model.features
    assert "assumed constant over time: 'region'" in " ".join(model.results.findings.reading.notes)
    scores = model.score(log, customers=table, carry="region").group_by("region").agg(pl.mean("probability"))
    assert scores.sort("probability")["region"].to_list() == ["north", "south"]
    assert model.score(log, customers=table.head(5), force=True)["probability"].is_finite().all()
    with pytest.raises(fw.InputError, match=r"uses 'region'.*customers="):
        model.score(log)


def test_last_login_is_left_out_and_named():
    model = fw.train(shop(), CHURN, customers=export(last_login=TIME.max()), **FEW)
    assert "Left out 'last_login'" in " ".join(model.results.findings.reading.notes)
    assert model.results.auc == fw.train(shop(), CHURN, customers=export(), **FEW).results.auc


@pytest.mark.parametrize(
    "column",
    [
        {"status": pl.when(TIME.max() < day(225)).then(pl.lit("left")).otherwise(pl.lit("active"))},
        {"total_spend": pl.sum("amount")},
        {"days_inactive": (day(240) - TIME.max()).dt.total_days()},
    ],
)
def test_a_figure_as_of_the_export_stops_the_run(column):
    (name,), table = column, export(**column)
    with pytest.raises(fw.InputError, match=f"Likely leak: '{name}'.*drop='{name}'.*keep="):
        fw.train(shop(), CHURN, customers=table, **FEW)
    honest, leaky = (
        fw.train(shop(), CHURN, customers=table, **{way: name}, **FEW) for way in ("drop", "keep")
    )
    assert leaky.results.auc > honest.results.auc


def test_each_cutoff_uses_the_latest_row_before_it():
    history = (
        shop()
        .select("customer_id", since=TIME, last_login=TIME.dt.date(), plan="device")
        .unique(["customer_id", "since"])
    )
    model = fw.train(shop(), CHURN, customers=history, as_of="since", measures=["tenure"], **FEW)
    assert "last_login days" in model.features
    assert 0.7 < model.results.auc < 0.95
    scores = model.score(shop(), at=day(150), customers=history, carry="plan")
    past = history.filter(pl.col("since") < day(150))
    assert scores.equals(model.score(shop(), at=day(150), customers=past, carry="plan"))
    latest = dict(past.sort("since").select("customer_id", "plan").iter_rows())
    assert scores["plan"].to_list() == [latest[name] for name in scores["customer_id"]]


def test_tables_that_cannot_be_joined():
    with pytest.raises(fw.InputError, match="differing rows for customer 'c0000'"):
        fw.train(shop(), CHURN, customers=pl.concat([export(), export().with_columns(region=pl.lit("x"))]))
    with pytest.raises(fw.InputError, match="No customer of the log has a row"):
        fw.train(shop(), CHURN, customers=export().with_columns(pl.col("customer_id").str.slice(1)))
