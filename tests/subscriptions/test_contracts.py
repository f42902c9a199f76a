"""Populations, labels and features of subscriptions, beside a slow reference that walks day by day."""

from collections import namedtuple
from datetime import date, datetime, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import forewarn as fw
from forewarn.columns.dates import parse_time
from forewarn.subscriptions.terms import days_to_renewal, parse_term

Row = namedtuple("Row", "customer start end notice mrr plan reason")
FIRST, NEVER, CUTOFFS = date(2024, 1, 1), 10**6, (20, 31, 45)


def day(number):
    return None if number == NEVER else FIRST + timedelta(int(number))


def random_rows(seed):
    """Changes of plan, gaps around the grace, overlaps, trials and scheduled ends."""
    rng, rows = np.random.default_rng(seed), []
    for customer in range(100):
        start = rng.integers(0, 30)
        for _ in range(rng.integers(1, 5)):
            end = NEVER if rng.random() < 0.15 else start + rng.integers(0, 25)
            notice = rng.integers(start, end + 1) if end != NEVER and rng.random() < 0.5 else NEVER
            plan, reason = (
                rng.choice(["trial", "basic", "pro", "pro"]),
                rng.choice(["quit", "quit", "merged"]),
            )
            rows.append(Row(customer, start, end, notice, float(rng.integers(1, 9)), str(plan), str(reason)))
            start = min(end, start + 25) + rng.choice([-3, 0, 0, 1, 2, 9])
    return rows


def frame_of(rows):
    dated = [row._replace(start=day(row.start), end=day(row.end), notice=day(row.notice)) for row in rows]
    return pl.DataFrame(list(map(tuple, dated)), list(Row._fields), orient="row", infer_schema_length=None)


def cancels_on(rows, cutoff, with_notice):
    """None for a customer who is not in the population, and otherwise the day of cancelling, if any."""

    def stop(row):
        return min(row.end, row.notice) if with_notice else row.end

    if not any(row.start < cutoff <= stop(row) for row in rows):
        return None
    for today in range(cutoff, 200):
        if not any(row.start <= today + 1 and stop(row) > today for row in rows):
            closing = [row for row in rows if stop(row) == today and row.reason == "quit"]
            return today if any(row.notice != NEVER or not with_notice for row in closing) else NEVER
    return NEVER


def table(rows, with_notice, outcome, cutoffs=CUTOFFS):
    source = fw.Subscriptions(
        frame_of(rows),
        notice="notice" if with_notice else None,
        amount="mrr",
        where="plan <> 'trial'",
        cancelled="reason = 'quit'",
    )
    found = fw.window_features(
        source, [day(n) for n in cutoffs], measures="recency", outcome=outcome, until=day(150)
    )
    return {
        (row["customer"], (row["cutoff"].date() - FIRST).days): row for row in found.iter_rows(named=True)
    }


@pytest.mark.parametrize("with_notice", [True, False])
@settings(derandomize=True, deadline=None, max_examples=10)
@given(seed=st.integers(0, 1000))
def test_populations_labels_and_features_equal_the_reference(with_notice, seed):
    rows = random_rows(seed)
    found, expected = table(rows, with_notice, fw.Cancel(["7d", "21d"])), {}
    for customer in range(100):
        paid = [row for row in rows if row.customer == customer and row.plan != "trial"]
        for cutoff in CUTOFFS:
            if (when := cancels_on(paid, cutoff, with_notice)) is not None:
                amount = sum(row.mrr for row in paid if row.start < cutoff <= row.end)
                age = cutoff - min(row.start for row in paid)
                expected[customer, cutoff] = when < cutoff + 7, when < cutoff + 21, amount, age
    names = "label", "label_21d", "subscriptions_amount", "subscriptions_age"
    assert {key: tuple(row[name] for name in names) for key, row in found.items()} == expected
    assert 0 < sum(answer[1] for answer in expected.values()) < len(expected)


@settings(derandomize=True, deadline=None, max_examples=10)
@given(seed=st.integers(0, 1000))
def test_what_happens_from_the_cutoff_on_changes_no_feature(seed):
    rows = random_rows(seed)
    exported = [
        row._replace(end=row.end if row.end < 31 else NEVER, notice=row.notice if row.notice < 31 else NEVER)
        for row in rows
        if row.start < 31
    ]
    later, then = (table(each, True, fw.Cancel("7d"), [31]) for each in (rows, exported))
    for row in (*later.values(), *then.values()):
        del row["label"], row["days_to_outcome"]
    assert later == then
    assert len({row["subscriptions_tenure"] for row in later.values()}) > 2


def test_a_change_of_plan_continues_the_spell_and_a_return_starts_another():
    rows = [
        Row(1, 0, 5, NEVER, 10.0, "basic", "quit"),
        Row(1, 12, 20, NEVER, 10.0, "basic", "quit"),
        Row(1, 21, NEVER, NEVER, 25.0, "pro", None),
    ]
    row = table(rows, False, fw.Cancel("7d"), [31])[1, 31]
    measures = "tenure", "age", "spells", "changes", "since_change", "amount_change"
    assert [row[f"subscriptions_{name}"] for name in measures] == [19, 31, 1, 1, 10, 2.5]
    assert row["subscriptions.plan"] == "pro"


@pytest.mark.parametrize(
    ("text", "term"),
    {"Monthly": (1, 0), "year": (12, 0), "Two year": (24, 0), "P3M": (3, 0), "30d": (0, 30), "12": (12, 0),
     "4 weeks": (0, 28), "Month-to-month": (1, 0), "365": (0, 365), "trial": None}.items(),
)  # fmt: skip
def test_terms_are_read_as_people_write_them(text, term):
    assert parse_term(text) == term


@settings(derandomize=True, deadline=None, max_examples=100)
@given(
    start=st.dates(date(2019, 12, 25), date(2020, 3, 5)),
    months=st.sampled_from([1, 3, 12]),
    age=st.integers(1, 900),
)
def test_renewals_follow_the_calendar(start, months, age):
    now = pd.Timestamp(start) + pd.Timedelta(days=age)
    renewals = (pd.Timestamp(start) + pd.DateOffset(months=months * n) for n in range(1, 40))
    arrays = (np.array([value]) for value in (parse_time(start), months, 0, parse_time(now)))
    assert days_to_renewal(*arrays)[0] == next((renewal - now).days for renewal in renewals if renewal >= now)


def test_an_end_before_its_start_is_named():
    rows = frame_of([Row(1, 9, 4, NEVER, 1.0, "pro", None)])
    with pytest.raises(fw.InputError, match=r"'plans'.*row 1 ends on 2024-01-05, before its start"):
        fw.train({"plans": fw.Subscriptions(rows)}, fw.Cancel("7d"))


def test_cancelling_needs_subscriptions():
    log = pl.DataFrame({"customer_id": [1, 1], "timestamp": [datetime(2024, 1, 1), datetime(2024, 5, 1)]})
    for data in (log, fw.Events(log)):
        with pytest.raises(fw.InputError, match="exit:NAME"):
            fw.train(data, fw.Cancel("7d"))


def test_a_lone_table_is_the_subscriptions_and_takes_the_calls_condition():
    rows, options = (
        frame_of(random_rows(0)),
        {"measures": "recency", "until": day(150), "outcome": fw.Cancel("7d")},
    )
    bare = fw.window_features(rows, day(31), where="plan <> 'trial'", **options)
    assert bare.equals(
        fw.window_features(fw.Subscriptions(rows, where="plan <> 'trial'"), day(31), **options)
    )
    assert len(bare) < len(fw.window_features(rows, day(31), **options))


def test_a_table_alone_ends_at_its_last_start_or_notice_and_never_at_a_planned_end():
    rows = [Row(n, n, 400, NEVER, 1.0, "pro", None) for n in range(30)] + [
        Row(30, 0, 90, 40, 1.0, "pro", None)
    ]
    with pytest.warns(fw.InputWarning, match="30 later ends"):
        found = fw.window_features(fw.Subscriptions(frame_of(rows), notice="notice"), measures="recency")
    assert found["cutoff"].dt.date().unique().to_list() == [day(41)]
