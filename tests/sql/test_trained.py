"""Models as `train` leaves them."""

import polars as pl
import pytest
from samples import FEW, QUICK, day, log_model, shop
from sql.engines import DuckDB, SQLite
from sql.made_models import assert_same_scores

import forewarn as fw
from forewarn.simulations.saas import simulate_saas

AT = "2024-02-10"


@pytest.fixture(scope="module")
def app():
    return fw.simulate_app(customers=500, days=50)


@pytest.fixture(scope="module")
def demo(app):
    return fw.train(app, fw.Exit("exit", "7d"), **QUICK)


@pytest.fixture(scope="module")
def retail(real_data):
    events = pl.read_parquet(real_data / "online_retail/events.parquet")
    events = events.filter(pl.col("customer_id").cast(int) % 3 == 0)
    return events, fw.train(events, fw.Churn("30d", active="90d"), model="additive")


@pytest.fixture(scope="module")
def business():
    tables = simulate_saas(300, weeks=60)
    frames = {name: tables[name] for name in ("subscriptions", "usage", "invoices", "tickets")}
    described = {
        "subscriptions": fw.Subscriptions(
            frames["subscriptions"],
            notice="notice_date",
            amount="mrr",
            term="billing",
            where="plan <> 'trial'",
        ),
        "usage": fw.Events(frames["usage"], via=fw.Link(tables["users"], on="user_id")),
        "invoices": fw.Events(frames["invoices"], time="issued_at", event="status"),
        "tickets": fw.Events(
            frames["tickets"], time="opened_at", event="priority", known={"rating": "rated_at"}
        ),
    }
    options = {"customer": "account_id", "customers": tables["accounts"]}
    model = fw.train(described, fw.Cancel(["30d", "90d"]), **options, **QUICK)
    return model, described, frames | {"usage.via": tables["users"]}, tables["accounts"]


def test_the_default_model_of_the_demo(engine, app, demo):
    assert "boosted" in demo.fitted.scorer.blends[demo.fitted.scorer.default].weights
    assert_same_scores(engine.export(demo, app, at=AT), demo.score(app, at=AT))


def test_the_reasons_and_worth_of_a_log(engine):
    options = {"at": day(200), "use": "stepwise", "reasons": 2, "worth": "amount", "top": 30}
    assert_same_scores(engine.export(log_model(), shop(), **options), log_model().score(shop(), **options))


def test_subscriptions_with_several_tables_and_horizons(engine, business):
    model, described, frames, people = business
    expected = model.score(described, customers=people, threshold=0.1)
    found = engine.export(model, frames, people, at=expected["cutoff"][0], threshold=0.1)
    assert_same_scores(found, expected)


def test_a_table_that_is_left_out_is_named(business):
    with pytest.raises(fw.InputError, match=r"reads .*'usage.via'.*usage.via=NAME"):
        business[0].to_sql("duckdb", {"usage": "app.events"})


@pytest.mark.parametrize("engine", ["duckdb", "sqlite", "postgres"], indirect=True)
def test_a_total_over_several_horizons(engine):
    model = fw.train(shop(), fw.Total("amount", ["14d", "28d"]), **FEW)
    assert_same_scores(engine.export(model, shop(), at=day(230)), model.score(shop(), at=day(230)))


def test_a_real_log(engine, retail):
    events, model = retail
    assert_same_scores(engine.export(model, events, at="2011-10-31"), model.score(events, at="2011-10-31"))


def test_the_features_of_a_boosted_model(app, demo):
    found = DuckDB().export(demo, app, at=AT, use="boosted", features_only=True)
    assert set(found.columns) == {"customer_id", *demo.fitted.scorer.base_columns("boosted")}
    assert len(found) == len(demo.score(app, at=AT))


def test_the_query_explains_itself(demo):
    query = demo.to_sql("postgres", 'shop."a.b"', at=AT, use="stepwise")
    assert 'FROM "shop"."a.b"' in query
    assert f"/* Cutoff: {AT}. */" in query
    for name in demo.fitted.scorer.base_columns("stepwise"):
        assert f"/* {demo.fitted.readings[name]} */" in query


@pytest.mark.parametrize(
    ("dialect", "table", "message"),
    [("mysql", "events", "dialect=? cannot be 'mysql'"), ("duckdb", "shop..events", "not a table's name")],
)
def test_mistakes_are_named(demo, dialect, table, message):
    with pytest.raises(fw.InputError, match=message):
        demo.to_sql(dialect, table, use="stepwise")


def test_a_missing_column_is_an_error_in_sqlite(app, demo):
    with pytest.raises(Exception, match=r"no such column.*event_type"):
        SQLite().export(demo, app.drop("event_type"), at=AT, use="stepwise")
