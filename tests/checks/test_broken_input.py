"""Input that has broken since training."""

from functools import cache

import numpy as np
import polars as pl
import pytest
from businesses import EXIT, TIME, accounts, business
from samples import FEW, QUICK, day
from scipy.special import expit

import forewarn as fw

LOG, TABLE = business(customers=6000, pace=0.3)
TABLE = TABLE.select("customer_id", "plan")
LATELY, ODD = day(390) < TIME, pl.col("customer_id").str.tail(1).cast(int) % 2 == 1

pytestmark = pytest.mark.filterwarnings("ignore::forewarn.InputWarning")


@cache
def log_model():
    """Its baseline reads the amounts, and its stepwise model the plan."""
    return fw.train(LOG.filter(day(300) > TIME), EXIT, customers=TABLE, measures=["recency"], **FEW)


@cache
def table_model():
    return fw.train(accounts(), target="left", **FEW)


def lately(column, value):
    return LOG.with_columns(pl.when(LATELY).then(value).otherwise(column).alias(column))


@pytest.mark.parametrize(
    ("log", "table", "use", "message"),
    [
        (
            lately("event_type", pl.col("event_type").replace("cancel", "quit")),
            TABLE,
            None,
            "'cancel'.*'quit'",
        ),
        (LOG.with_columns(pl.col("event_type").replace("cancel", "quit")), TABLE, None, "'cancel'.*'quit'"),
        (LOG.filter(~LATELY | (pl.col("event_type") != "cancel")), TABLE, None, "'cancel' has all but"),
        (LOG.filter(~LATELY | (pl.col("event_type") != "visit")), TABLE, None, "'visit' has all but"),
        (LOG.filter(~LATELY | ODD), TABLE, None, r"Some [345]\d% of the regular customers have no events"),
        (lately("amount", None), TABLE, "baseline", "'amount'.* is empty"),
        (lately("amount", pl.col("amount") * 100), TABLE, "baseline", "'amount'.* other units"),
        (LOG, TABLE.with_columns(pl.col("customer_id").str.to_uppercase()), None, "Only 0% of the log's"),
        (
            LOG,
            TABLE.with_columns(pl.col("plan").replace("monthly", "flex")),
            None,
            "'monthly'.*renamed.*'flex'",
        ),
    ],
)
def test_a_broken_log_stops_and_the_last_scores_stay(log, table, use, message, tmp_path):
    (out := tmp_path / "scores.csv").write_text("last night's")
    with pytest.raises(fw.InputError, match=f"{message}.*force"):
        log_model().score(log, customers=table, use=use, out=out)
    assert out.read_text() == "last night's"
    assert len(log_model().score(log, customers=table, use=use, force=True))


def test_a_holiday_only_warns():
    thinned = LOG.filter(~LATELY | pl.Series(np.random.default_rng(0).random(len(LOG)) < 0.35))
    with pytest.warns(fw.InputWarning, match="Unless that is a holiday"):
        log_model().score(thinned, customers=TABLE)


def test_one_customers_rows_need_a_time():
    everyone = log_model().score(LOG, at=day(400), customers=TABLE)
    (name,) = everyone["customer_id"].head(1)
    rows = LOG.filter(customer_id=name)
    with pytest.raises(fw.InputError, match=r"only 1 customer.*need not be the present"):
        log_model().score(rows, customers=TABLE)
    alone = log_model().score(rows, at=day(400), customers=TABLE)
    assert alone["probability"][0] == pytest.approx(everyone["probability"][0])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (pl.col("plan").replace("Monthly", "Rolling"), "'Monthly' seems to have been renamed.*'Rolling'"),
        (pl.col("plan").str.to_lowercase(), "seems to have been renamed"),
        (pl.lit(None, pl.Float64).alias("usage"), "'usage'.* is empty in 100%"),
        (pl.col("usage") * 100, "'usage'.* other units"),
        (pl.lit(None, pl.String).alias("account_id"), "lost its identifier 'account_id'"),
    ],
)
def test_a_broken_table_stops(change, message):
    table = accounts(seed=1).with_columns(change)
    with pytest.raises(fw.InputError, match=message):
        table_model().score(table)
    assert len(table_model().score(table, force=True)) == len(table)


def test_a_table_without_its_identifier_or_its_dates_stops():
    with pytest.raises(fw.InputError, match="lost its identifier"):
        table_model().score(accounts().drop("account_id"))
    dated = accounts().with_columns(usage=(19_000 + 30 * pl.col("usage")).cast(pl.Int32).cast(pl.Date))
    with pytest.raises(fw.InputError, match=r"'usage'.* is empty"):
        fw.train(dated, target="left", **FEW).score(dated.with_columns(usage=pl.lit(None, pl.Date)))


def test_a_new_level_and_slow_drift_do_not_stop():
    plan = pl.when(pl.col("size") > 0.5).then(pl.lit("Weekly")).otherwise("plan")
    with pytest.warns(fw.InputWarning, match="looks unlike the training data"):
        table_model().score(accounts(seed=1).with_columns(plan=plan, usage=pl.col("usage") + 1.5))


@pytest.mark.parametrize("types", [(pl.Float64, pl.Float32), (pl.Float32, pl.Float64)])
def test_either_precision_gives_the_same_scores(types):
    rng = np.random.default_rng(0)
    prices, effects, pick = (
        rng.uniform(5, 90, 200).round(2),
        rng.normal(0, 1.5, 200),
        rng.integers(0, 200, 6000),
    )
    table = pl.DataFrame({"price": prices[pick], "y": (rng.random(6000) < expit(effects[pick])).astype(int)})
    trained, scored = (table.cast({"price": dtype}) for dtype in types)
    model = fw.train(trained, target="y", **QUICK)
    assert model.results.auc > 0.7
    np.testing.assert_allclose(
        model.score(scored)["probability"], model.score(trained)["probability"], atol=1e-4
    )


@pytest.mark.parametrize("spellings", [[("True", "False"), ("t", "f")], [("t", "f"), (True, False)]])
def test_true_and_false_in_any_spelling(spellings):
    monthly = pl.col("plan") == "Monthly"
    trained, scored = (
        accounts().with_columns(monthly.replace_strict({True: t, False: f})) for t, f in spellings
    )
    model = fw.train(trained, target="left", **FEW)
    assert "plan" in model.features
    assert model.score(scored).equals(model.score(trained))
