from functools import cache

import numpy as np
import polars as pl
import pytest
from msgspec.structs import replace
from samples import FEW, QUICK, START, accounts, day, log_model, shop

import forewarn as fw
from forewarn.evaluation.drift import profile
from forewarn.fitted.predictors import Step
from forewarn.scoring.reasons.choosing import warning_signs
from forewarn.scoring.reasons.tellable import tellable_signs


@cache
def billing():
    """Everyone logs in at the same pace, and most of those whose payment fails cancel within ten days."""
    rng, customers = np.random.default_rng(0), 1500
    failed = rng.uniform(0, 500, customers)
    left = np.where(rng.random(customers) < 0.7, failed + rng.uniform(3, 10, customers), 500)
    owners = np.concatenate([np.repeat(np.arange(customers), 40), np.tile(np.arange(customers), 2)])
    days = np.concatenate([rng.uniform(0, 150, 40 * customers), failed, left])
    return pl.DataFrame(
        {
            "customer_id": owners,
            "timestamp": np.datetime64(START, "us") + (days * 86_400).astype(int) * 1_000_000,
            "event": np.repeat(["login", "payment_failed", "cancel"], [40 * customers, customers, customers]),
        }
    ).filter(pl.Series((days <= left[owners]) & (days < 150)))


def told(scores):
    return pl.concat(scores.select("^reason_.*$")).drop_nulls()


def test_a_recent_bad_event_is_told_as_recent_in_the_users_words():
    names = {"payment_failed": "failed payment"}
    model = fw.train(billing(), fw.Exit("cancel", "7d"), measures=["recency"], names=names, **FEW)
    scores = model.score(billing(), top=10, reasons=1, flagged_only=True)
    failures = billing().filter(event="payment_failed").select("customer_id", "timestamp")
    rows = scores.join(failures, "customer_id").with_columns(
        days=((pl.col("cutoff") - pl.col("timestamp")) / pl.duration(days=1))
    )
    assert len(rows) == 10
    for reason, days in rows.select("reason_1", "days").iter_rows():
        when = "within the last day" if days < 1 else "a day ago" if days < 1.5 else f"{days:.0f} days ago"
        assert reason == f"last failed payment {when}"


def test_the_cause_leads_and_is_never_told_as_its_absence():
    scores = fw.train(billing(), fw.Exit("cancel", "7d"), **QUICK).score(billing(), top=10, reasons=3)
    flagged = scores.filter("flagged")
    assert flagged["reason_1"].str.contains("payment_failed").all()
    assert not told(scores).str.contains("^no payment_failed|^no cancel|share of events|recent.*failed").any()


def test_a_share_is_told_as_its_counts():
    model = fw.train(billing(), fw.Exit("cancel", "7d"), measures=["share"], windows=[0, 7], **FEW)
    customer, reason = model.score(billing(), at=day(140), reasons=1).select("customer_id", "reason_1").row(0)
    week = billing().filter(pl.col("timestamp").is_between(day(133), day(140)), customer_id=customer)
    assert reason == f"payment_failed events over the last 7 days: 1 of {len(week)} in all"


@pytest.mark.filterwarnings("ignore::forewarn.InputWarning")
def test_no_window_is_called_longer_than_the_log():
    model = fw.train(shop(), fw.Event("purchase", "14d"), measures=["count"], windows=[0, 90], **FEW)
    assert told(model.score(shop(), reasons=20)).str.contains("over the last 90 days").any()
    reasons = told(model.score(shop(), at=day(50), reasons=20, force=True))
    assert not reasons.str.contains("90 days").any()
    assert reasons.str.contains("so far").any()


def test_only_values_that_go_with_the_outcome_are_warning_signs():
    values = np.append(np.arange(900) / 10, [np.nan] * 100).astype(np.float32)
    labels = ((values < 8) | (values > 85) | np.isnan(values)).astype(int)
    (signs,) = warning_signs({"x": values}, {"x": profile(values)}, labels, np.ones(1000))
    assert signs.effect(np.array([0, 8.9, 9, 50, 89, np.nan])).tolist() == [1, 1, 0, 0, 1, 1]


def test_a_row_with_nothing_against_it_has_no_reason():
    table = pl.select(row=pl.int_range(400)).select(plan=pl.col("row") % 2 == 0, left=pl.col("row") % 6 == 0)
    scores = fw.train(table, target="left", **FEW).score(table[:2], reasons=2)
    assert scores.select("reason_1", "reason_2").rows() == [("plan: true", None), (None, None)]


def test_a_silence_is_told_once_in_place_of_the_empty_windows_that_it_implies():
    scores = log_model().score(shop(), reasons=5)
    last = shop().group_by("customer_id").agg(pl.max("timestamp"))
    silent = scores.join(last, "customer_id").with_columns(
        days=(pl.col("cutoff") - pl.col("timestamp")) / pl.duration(days=1)
    )
    silent = silent.filter(pl.col("days") > 20)
    silences = 0
    for *reasons, days in silent.select("^reason_.*$", "days").iter_rows():
        found = [reason for reason in reasons if reason and reason.startswith("no activity for")]
        assert [reason.split()[3] for reason in found] in ([], [f"{days:.0f}"])
        silences += len(found)
    assert silences > 0.8 * len(silent) > 20
    assert not told(silent).str.contains(r"^no .* over the last (day|(\d|1\d) days)").any()


def test_a_column_of_noise_is_no_reason():
    table = accounts(3000).with_columns(town="town " + (pl.int_range(3000) * 7 % 5).cast(pl.String))
    model = fw.train(table, target="churned", model="boosted", **QUICK)
    reasons = told(model.score(table, reasons=6))
    assert "town" in model.results.drivers["topic"]
    assert reasons.str.starts_with("plan: basic").any()
    assert not reasons.str.starts_with("town").any()


def test_reasons_leave_the_scores_as_they_are():
    assert log_model().score(shop(), reasons=1).drop("reason_1").equals(log_model().score(shop()))


def test_subscriptions_with_no_log_are_told_by_their_start_and_not_as_activity():
    rng = np.random.default_rng(0)
    start = rng.integers(0, 700, 3000)
    end = start + np.where(rng.random(3000) < 0.4, rng.integers(5, 90, 3000), rng.integers(90, 3000, 3000))
    first = np.datetime64(START, "D")
    rows = pl.DataFrame({"customer_id": range(3000), "start_date": first + start, "end_date": first + end})
    rows = rows.with_columns(pl.when(pl.col("end_date") < day(700)).then("end_date"))
    tables = {"policies": fw.Subscriptions(rows)}
    model = fw.train(tables, fw.Cancel("30d"), **FEW)
    assert model.results.drivers["topic"][0] == "time subscribed"
    reasons = told(model.score(tables, reasons=3))
    assert len(reasons) > 50
    assert reasons.str.contains("subscri|anniversary").all()


def test_a_number_that_is_about_average_is_no_reason():
    rng = np.random.default_rng(0)
    size = rng.uniform(0, 200, 3000)
    table = pl.DataFrame({"size": size, "left": rng.random(3000) < np.where(size > 80, 0.6, 0.1)})
    scores = fw.train(table, target="left", model="additive", folds=2).score(table, reasons=1)
    has_reason = scores["reason_1"].is_not_null().to_numpy()
    assert has_reason[size > 130].all()
    assert not has_reason[abs(size - 100) < 15].any()


def test_an_event_that_harms_by_being_recent_is_no_reason_long_after():
    fitted = fw.train(billing(), fw.Exit("cancel", "7d"), measures=["recency"], **FEW).fitted
    name = "payment_failed_recency"
    every_age = Step(name, (10.0, 30.0, 60.0), (1.0,) * 4, 0.0)
    signs = tellable_signs(replace(fitted, warning_signs=(every_age,)), {name: []})[name]
    assert signs.effect(np.array([1, 20, 40, 90])).tolist() == [1, 1, 0, 0]
