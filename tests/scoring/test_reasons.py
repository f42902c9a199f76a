from functools import cache

import numpy as np
import polars as pl
import pytest
from samples import FEW, QUICK, START, day, log_model, shop

import forewarn as fw
from forewarn.evaluation.drift import profile
from forewarn.scoring.reasons.choosing import warning_signs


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
    reasons = told(log_model().score(shop(), at=day(50), reasons=20, force=True))
    assert reasons.str.extract(r"(?:last|from) (\d+) (?:days|to)").cast(int).max() <= 50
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


def test_reasons_leave_the_scores_as_they_are():
    assert log_model().score(shop(), reasons=1).drop("reason_1").equals(log_model().score(shop()))
