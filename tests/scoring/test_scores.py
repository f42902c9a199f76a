import warnings
from datetime import timedelta

import numpy as np
import pandas as pd
import polars as pl
import pytest
from samples import FEW, accounts, day, log_model, same_scores, shop, table_model

import forewarn as fw
from forewarn.io.sources import read_frame

TIME = pl.col("timestamp")


def test_the_population_comes_highest_first():
    scores = log_model().score(shop(), at=day(200))
    active = shop().filter(TIME.is_between(day(200) - timedelta(42), day(200), "left"))
    assert scores.columns == ["customer_id", "cutoff", "probability", "flagged"]
    assert set(scores["customer_id"]) == set(active["customer_id"])
    assert scores["probability"].is_sorted(descending=True)
    reaching = (scores["probability"] >= log_model().fitted.rule.threshold).sum()
    assert scores["flagged"].is_sorted(descending=True)
    assert scores["flagged"].sum() == min(reaching, len(scores) // 4) > 0


@pytest.mark.filterwarnings("ignore::forewarn.InputWarning")
@pytest.mark.parametrize("use", [None, "stepwise", "additive", "boosted"])
def test_a_score_depends_on_neither_the_future_nor_other_customers(use):
    everyone = log_model().score(shop(), at=day(200), use=use)
    some = shop().filter(pl.col("customer_id") < "c0060", day(200) > TIME)
    few = log_model().score(some, at=day(200), until=day(200), use=use)
    same_scores(few, everyone.filter(pl.col("customer_id") < "c0060"))
    rows = table_model().score(accounts(), use=use)
    assert table_model().score(accounts()[7], use=use).equals(rows[7])


def test_pandas_in_pandas_out():
    for data in (shop().to_pandas(), fw.read_events(shop().to_pandas())):
        scores = log_model().score(data)
        assert isinstance(scores, pd.DataFrame)
        same_scores(pl.from_pandas(scores), log_model().score(shop()))


def test_a_pandas_table_keeps_its_index(tmp_path):
    table = accounts().to_pandas()
    plain, some = table_model().score(table), table.iloc[::-3]
    scores = table_model().score(some, exclude=some[["account_id"]][:5])
    pd.testing.assert_frame_equal(scores, plain.loc[some.index[5:]])
    counts = table_model().score(table, out=tmp_path / "scores.csv")
    assert counts == {"rows": 600, "flagged": plain["flagged"].sum()}
    assert list(pd.read_csv(tmp_path / "scores.csv")) == list(plain)
    pd.testing.assert_frame_equal(
        table_model().score(table.set_index("account_id")), plain.set_index("account_id")
    )


def test_a_cutoff_long_after_the_log_is_refused_with_both_dates():
    with pytest.raises(fw.InputError, match=r"2025-06-01 is long after.*2024-08-27"):
        log_model().score(shop(), at="2025-06-01")


def test_a_missing_or_changed_column_is_named():
    with pytest.raises(fw.InputError, match="no column 'age'"):
        table_model().score(accounts().drop("age"))
    with pytest.raises(fw.InputError, match="'old' in column 'age'"):
        table_model().score(accounts().with_columns(age=pl.lit("old")))
    with pytest.raises(fw.InputError, match="no column 'amount'"):
        log_model().score(shop().drop("amount"), use="boosted")


def test_only_the_columns_in_use_are_needed():
    model = fw.train(shop(), fw.Churn("14d"), measures=["recency"], **FEW)
    same_scores(model.score(shop().drop("amount", "device")), model.score(shop()))


def test_ambiguous_dates_are_read_as_in_training(tmp_path):
    def saved(frame):
        frame.with_columns(TIME.dt.to_string("%d/%m/%Y")).write_csv(tmp_path / "log.csv")
        return tmp_path / "log.csv"

    model, recent = (
        fw.train(saved(shop()), fw.Churn("14d"), **FEW),
        shop().filter(TIME.is_between(day(182), day(190))),
    )
    with pytest.warns(fw.InputWarning, match="starts only"):
        assert model.score(saved(recent))["cutoff"][0] == day(190)


def test_no_rows_give_no_scores():
    assert table_model().score(accounts().clear(), reasons=1).shape == (0, 4)


def test_ordinary_input_draws_no_warning():
    with warnings.catch_warnings(action="error", category=fw.InputWarning):
        log_model().score(shop())
        table_model().score(accounts(seed=3))


def test_unseen_levels_draw_a_warning_only_beyond_their_usual_share():
    def table(seed):
        rare = pl.Series(np.random.default_rng(seed).integers(0, 1500, 600)).cast(pl.String)
        return accounts(seed=seed).select(
            "churned", city=pl.when(pl.col("age") > 40).then("town " + rare).otherwise("city")
        )

    model = fw.train(table(0), target="churned", **FEW)
    with warnings.catch_warnings(action="error", category=fw.InputWarning):
        model.score(table(1))
    with pytest.warns(fw.InputWarning, match="most of all in city"):
        model.score(table(1).with_columns(pl.col("city") + " west"))


def test_a_vanished_event_and_a_shifted_column_are_named():
    renamed = shop().with_columns(pl.col("event_type").replace("visit", "page_view"))
    with pytest.raises(fw.InputError, match="'visit' has all but vanished"):
        log_model().score(renamed)
    with pytest.warns(fw.InputWarning, match="most of all in age"):
        table_model().score(accounts().with_columns(pl.col("age") * 12), force=True)


@pytest.mark.parametrize("use", ["baseline", "stepwise", "additive", "boosted", None])
def test_contributions_sum_to_the_log_odds(use):
    fitted, table = table_model().fitted, accounts(seed=4)
    use = fitted.scorer.resolve(use)
    raw = read_frame(table)
    columns = fitted.scorer.complete(fitted.inputs.base(raw, fitted.readings, fitted.inputs.options), use)
    base, effects = fitted.scorer.contributions(columns, len(table), use)
    chances = table_model().score(table, use=use)["probability"].to_numpy()
    np.testing.assert_allclose(base + sum(effects.values()), np.log(chances / (1 - chances)), atol=1e-9)


def test_reasons_tell_the_values():
    rows = table_model().score(accounts(), reasons=2, carry=["plan", "age"])
    young = rows.filter(pl.col("age") < 22, plan="basic").with_columns(
        both=pl.concat_str("reason_1", "reason_2")
    )
    assert young.select(pl.col("both").str.contains(pl.format("age: {}", "age")).mean()).item() > 0.9
    assert not rows.filter(plan="pro")["reason_1"].str.contains("basic").any()

    model = fw.train(shop(), fw.Churn("14d"), measures=["recency"], drop="event_type", **FEW)
    name, reason = (
        model.score(shop(), at=day(200), reasons=1)
        .filter(pl.col("reason_1").str.contains("usually"))
        .select("customer_id", "reason_1")
        .row(0)
    )
    times = shop().filter(day(200) > TIME, customer_id=name)["timestamp"]
    quiet, gap = (
        (day(200) - times.max()) / timedelta(1),
        times.dt.date().unique().sort().diff().dt.total_days().mean(),
    )
    assert reason == f"no activity for {quiet:.0f} days; usually every {gap:.0f} days"


@pytest.mark.parametrize(
    ("measure", "wording"),
    [
        (
            "decayed",
            r"recent [a-z ]+: (almost none|\d+% of the average|about average|[\d.]+ times the average)",
        ),
        ("share", r"(no \w+ events [\w ]+|\w+ events [\w ]+: \d+ of \d+ in all)"),
        ("count", r"(no [\w ]+|.*: [1-9]\d*) \(average [\d.]+\)"),
    ],
)
def test_reasons_on_a_log_compare_with_the_average(measure, wording):
    # Silence does not foretell a purchase, so no reason gives way to "no activity for...".
    scores = fw.train(shop(), fw.Event("purchase", "14d"), measures=[measure], **FEW).score(shop(), reasons=2)
    assert scores["reason_1"].str.contains(f"^{wording}$").mean() == 1


def test_a_reason_is_never_a_formula():
    table = accounts().rename({"age": "=1+1"})
    reasons = fw.train(table, target="churned", **FEW).score(table, reasons=1)["reason_1"].drop_nulls()
    assert reasons.str.starts_with("'=1+1").any()
    assert not reasons.str.starts_with("=").any()


def test_a_warning_points_at_the_callers_line():
    with pytest.warns(fw.InputWarning) as caught:
        log_model().score(shop(), at=day(20))
    assert {warning.filename for warning in caught} == {__file__}
