from datetime import date, datetime, timedelta

import numpy as np
import polars as pl
import pytest
from samples import FEW, QUICK, day, log_model, same_scores, shop
from sklearn.metrics import roc_auc_score

import forewarn as fw

CHURN = fw.Churn("14d")
TIME = pl.col("timestamp")


def periods(model, use):
    return [period for period in model.results.findings.reading.periods if period.use == use]


def notes(model):
    return " ".join(model.results.findings.reading.notes)


def test_the_backtest_foretells_later_accuracy():
    model, log = log_model(), shop()
    chances, churned = [], []
    for cutoff in (day(190), day(205), day(220)):
        scores = model.score(log, at=cutoff)
        back = log.filter(TIME.is_between(cutoff, cutoff + timedelta(14), "left"))["customer_id"]
        chances += scores["probability"].to_list()
        churned += (~scores["customer_id"].is_in(back.implode())).to_list()
    assert model.results.auc > 0.7
    assert roc_auc_score(churned, chances) == pytest.approx(model.results.auc, abs=0.05)
    assert np.mean(chances) == pytest.approx(np.mean(churned), abs=0.06)


def test_training_outcomes_end_before_the_backtest():
    model = log_model()
    first = periods(model, "backtest")[0].cutoff
    assert max(period.outcome_end for period in periods(model, "training")) <= first
    assert max(period.outcome_end for period in periods(model, "backtest")) <= str(day(180).date())


def test_no_choice_sees_the_backtest_outcomes():
    cutoffs = [day(number) for number in (60, 80, 100, 120, 140, 160)]
    other = shop().filter((day(160) > TIME) | (pl.col("customer_id") < "c0200"))
    first, second = (fw.train(log, CHURN, cutoffs=cutoffs, **QUICK).results for log in (shop(), other))
    assert first.backtest.base_rate != second.backtest.base_rate
    assert first.backtest.mean_probability == second.backtest.mean_probability
    assert first.findings.rule == second.findings.rule
    assert first.findings.search.blend == second.findings.search.blend


def test_row_order_column_order_and_parts_change_nothing():
    early = shop().filter(day(180) > TIME)
    mixed = early.sample(fraction=1, shuffle=True, seed=1).select(reversed(early.columns))
    model = fw.train(mixed, CHURN, until=day(180), **QUICK)
    same_scores(model.score(mixed, memory="600KB"), log_model().score(early))


def test_a_log_in_parts_trains_the_same_model(tmp_path):
    shop().write_parquet(path := tmp_path / "events.parquet")
    parted = fw.read_events(path, memory="600KB")
    assert len(list(parted.parts())) > 3
    same_scores(fw.train(parted, CHURN, **FEW).score(parted), fw.train(path, CHURN, **FEW).score(path))
    whole, pieces = (fw.window_features(log, at=day(100)).sort("customer_id") for log in (path, parted))
    assert whole.equals(pieces)


def test_many_snapshots_are_sampled_by_customer_and_the_run_says_so(monkeypatch):
    whole = fw.train(shop(), CHURN, **FEW).results.backtest.customers
    monkeypatch.setattr("forewarn.datasets.logs.cohort._MOST_CUSTOMERS", 250)
    model = fw.train(shop(), CHURN, **FEW)
    assert "A sample of 50.0% of the customers" in notes(model)
    assert model.results.backtest.customers < 0.7 * whole


@pytest.mark.parametrize("year", [1970, 2099])
def test_a_stray_date_is_named_and_changes_nothing(year):
    log = pl.concat([shop(), shop().head(1).with_columns(timestamp=datetime(year, 6, 1))])
    model = fw.train(log, CHURN, **FEW)
    assert f"{year}-06-01" in notes(model)
    same_scores(model.score(log), fw.train(shop(), CHURN, **FEW).score(shop()))


def test_an_outage_is_named_and_its_cutoffs_dropped():
    log = shop().filter(~TIME.is_between(day(100), day(114), "left"))
    model = fw.train(log, CHURN, cutoffs=[day(n) for n in (60, 80, 93, 94, 100, 106, 107, 150, 200)], **FEW)
    assert "no events at all from 2024-04-10 to 2024-04-23" in notes(model)
    assert [p.cutoff for p in periods(model, "dropped")] == [str(day(n).date()) for n in (94, 100, 106)]


def test_a_short_log_gets_a_horizon_that_fits():
    with pytest.raises(
        fw.InputError, match=r"holds 23\d days.*needs at least 401 days.*horizon='(\d+d)"
    ) as error:
        fw.train(shop(), fw.Churn("200d"))
    horizon = str(error.value).split("horizon='")[1].split("'")[0]
    assert fw.train(shop(), fw.Churn(horizon), **FEW).results.auc > 0.6


def test_one_outcome_only_is_refused():
    daily = pl.DataFrame({"date": pl.date_range(date(2024, 1, 1), date(2024, 6, 1), eager=True)})
    with pytest.raises(fw.InputError, match=r"0 customers had no activity within.*153 days.*horizon='7d'"):
        fw.train(daily.join(pl.DataFrame({"user_id": range(30)}), how="cross"), CHURN)


def test_a_missing_horizon_is_suggested_from_the_gaps():
    days = shop().select("customer_id", TIME.dt.date()).unique().sort("timestamp")
    usual = days.select(TIME.diff().over("customer_id").dt.total_days()).to_series().quantile(0.9, "higher")
    with pytest.raises(fw.InputError, match=f"try horizon='{usual:.0f}d'"):
        fw.train(shop(), predict="churn")


def test_the_run_says_how_churn_depends_on_each_event_type():
    assert "without 'visit'" in notes(log_model())
    assert "Activity means 'purchase'." in notes(
        fw.train(shop(), fw.Churn("14d", activity="purchase"), **FEW)
    )


def test_own_labels_give_the_model_that_the_same_outcome_does():
    table = fw.window_features(shop(), outcome=CHURN, measures=["recency"])
    labels = table.select("customer_id", "cutoff", label=pl.col("label").replace_strict({0: "no", 1: "yes"}))
    stranger = labels.head(1).with_columns(customer_id=pl.lit("nobody"))
    model = fw.train(shop(), labels=pl.concat([labels, stranger]), horizon="14d", **FEW)
    assert "Left out 1 of the" in notes(model)
    same_scores(model.score(shop()), fw.train(shop(), CHURN, **FEW).score(shop()))
    with pytest.raises(fw.InputError, match="both labels"):
        fw.train(shop(), labels=pl.concat([labels, labels.with_columns(label=pl.lit("no"))]), horizon="14d")


def test_event_types_that_churn_does_not_depend_on_are_not_listed():
    log = shop().with_columns(event_type=(pl.int_range(pl.len()) % 200).cast(pl.String) + "th")
    assert "much the same without any one" in notes(fw.train(log, CHURN, measures=["recency"], **FEW))


def test_a_lone_event_type_names_the_outcome():
    model = fw.train(shop().filter(event_type="purchase"), CHURN, measures=["recency"], **FEW)
    assert "no purchase within the next 14 days" in model.results.summary()


def test_labels_may_each_have_their_own_time():
    labels = shop(1500).group_by("customer_id").agg(cutoff=TIME.min() + timedelta(10), label=TIME.len() < 6)
    model = fw.train(
        shop(1500), fw.Labels(labels.filter(pl.col("cutoff") < day(210)), "20d"), top="10%", **FEW
    )
    assert model.results.auc > 0.6
    assert model.results.backtest.decision.share_flagged == pytest.approx(0.1, abs=0.02)
    spans = model.results.findings.reading.periods
    assert len(spans) < 15
    assert sum(span.rows for span in spans) == (labels["cutoff"] < day(210)).sum() > 1000
    assert (
        max(span.outcome_end for span in periods(model, "training")) <= periods(model, "backtest")[0].cutoff
    )


def test_logs_that_could_not_be_labelled_or_scored_are_refused():
    with pytest.raises(fw.InputError, match=r"dates without times.*12h"):
        fw.train(shop().with_columns(TIME.dt.date()), fw.Churn("12h"))
    with pytest.raises(fw.InputError, match="own column 'cutoff'"):
        fw.train(shop().rename({"customer_id": "cutoff"}), CHURN, customer="cutoff")


def test_windows_that_do_not_fit_in_memory_are_searched_in_blocks():
    options = {"windows": list(range(0, 90, 3)), "measures": ["count", "active_days"], **FEW, "size": 3}
    blocks = fw.train(shop(), CHURN, memory="100MB", **options)
    assert "block by block" in notes(blocks)
    assert blocks.results.auc == pytest.approx(fw.train(shop(), CHURN, **options).results.auc, abs=0.005)


def test_a_text_column_is_learnt_from():
    leaving = (TIME.max().over("customer_id") == TIME) & (day(225) > TIME)
    log = shop().with_columns(device=pl.when(leaving).then(pl.lit("kiosk")).otherwise("device"))
    model = fw.train(log, CHURN, **FEW)
    assert "any_latest_device" in model.features
    assert model.results.auc > fw.train(log, CHURN, drop="device", **FEW).results.auc + 0.01


@pytest.mark.parametrize("size", [2, "all", "elbow", "peak", "aic", "bic", "press"])
def test_size_rules(size):
    model = fw.train(shop(), CHURN, size=size, method="offset" if size == "all" else "exact", **FEW)
    assert len(model.fitted.scorer.additives["stepwise"].terms) in {2: [2], "all": [4]}.get(
        size, [1, 2, 3, 4]
    )
    assert model.results.auc > 0.7


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "Say what to predict"),
        ({"predict": "exit:purchse", "horizon": "7d"}, "Did you mean 'purchase'"),
        ({"predict": "churn", "horizon": "7d", "lead": "1d"}, "lead= needs an outcome with a date"),
        ({"predict": "churn", "horizon": "soon"}, "horizon= cannot be 'soon'"),
        ({"predict": "churn", "horizon": "7d", "modle": "x"}, "Did you mean 'model'"),
        ({"predict": "churn", "horizon": "7d", "weight": "amount"}, "weight= does not apply to a log"),
        ({"predict": "churn", "horizon": "7d", "cutoffs": ["2030-01-01"]}, "2030-01-01 cannot be used"),
        ({"predict": "churn", "horizon": "7d", "windows": list(range(500))}, "limit is 100,000"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(fw.InputError, match=message):
        fw.train(shop(), **options)
