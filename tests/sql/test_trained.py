"""Models as `train` leaves them."""

import polars as pl
import pytest
from msgspec.structs import replace
from sql.engines import DuckDB, SQLite
from sql.made_models import assert_same_scores

import forewarn as fw
from forewarn.fitted.predictors import Blend

AT = "2024-02-10"


@pytest.fixture(scope="module")
def app():
    return fw.simulate_app(customers=500, days=50)


@pytest.fixture(scope="module")
def demo(app):
    return fw.train(app, fw.Exit("exit", "7d"), trials=1)


@pytest.fixture(scope="module")
def retail(real_data):
    events = pl.read_parquet(real_data / "online_retail/events.parquet")
    events = events.filter(pl.col("customer_id").cast(int) % 3 == 0)
    return events, fw.train(events, fw.Churn("30d", active="90d"), model="additive")


@pytest.mark.parametrize("use", ["stepwise", "additive"])
def test_the_demo(engine, app, demo, use):
    assert_same_scores(engine.export(demo, app, at=AT, use=use), demo.score(app, at=AT, use=use))


def test_a_real_log(engine, retail):
    events, model = retail
    assert_same_scores(engine.export(model, events, at="2011-10-31"), model.score(events, at="2011-10-31"))


def test_the_features_of_a_boosted_model(app, demo):
    found = DuckDB().export(demo, app, at=AT, use="boosted", features_only=True)
    assert set(found.columns) == {"customer_id", *demo.fitted.scorer.base_columns("boosted")}
    assert len(found) == len(demo.score(app, at=AT))


@pytest.mark.parametrize(
    ("weights", "kind"),
    [
        ({"boosted": 1.0}, "boosted"),
        ({"stepwise": 0.5, "boosted": 0.5}, "a blend of stepwise and boosted"),
        ({"stepwise": 0.2, "additive": 0.3, "boosted": 0.5}, "a blend of stepwise, additive and boosted"),
    ],
)
def test_no_other_model_is_exported_in_silence(demo, weights, kind):
    scorer, default = demo.fitted.scorer, "blend" if len(weights) > 1 else "boosted"
    scorer = replace(scorer, blends=scorer.blends | {default: Blend(weights)}, default=default)
    with pytest.raises(fw.InputError, match=f"The default model is {kind}") as caught:
        fw.Model(replace(demo.fitted, scorer=scorer)).to_sql("duckdb", "events")
    aucs = {result["name"]: result["auc"] for result in demo.fitted.findings["backtest"]["models"]}
    for use in ("stepwise", "additive"):
        assert f"--use {use} (backtest AUC {aucs[use]:.3f})" in str(caught.value)


def test_the_query_explains_itself(demo):
    query = demo.to_sql("postgres", 'shop."a.b"', at=AT, use="stepwise")
    assert 'FROM "shop"."a.b"' in query
    assert f"/* Cutoff: {AT}. */" in query
    for name in demo.fitted.scorer.base_columns("stepwise"):
        assert f"/* {demo.fitted.readings[name]} */" in query


@pytest.mark.parametrize(
    ("dialect", "table", "message"),
    [("mysql", "events", "--dialect cannot be 'mysql'"), ("duckdb", "shop..events", "not a table's name")],
)
def test_mistakes_are_named(demo, dialect, table, message):
    with pytest.raises(fw.InputError, match=message):
        demo.to_sql(dialect, table, use="stepwise")


def test_a_missing_column_is_an_error_in_sqlite(app, demo):
    with pytest.raises(Exception, match=r"no such column.*event_type"):
        SQLite().export(demo, app.drop("event_type"), at=AT, use="stepwise")
