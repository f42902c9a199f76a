from collections import defaultdict

import pytest
from features import reference
from features.reference import DAY, HOUR, Row
from features.small_logs import AMOUNTS, FEATURES, PRODUCTS, STEPS, TYPES, T, log_of, random_rows
from hypothesis import example, given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from forewarn.columns.durations import LONGEST
from forewarn.features import compute
from forewarn.features.compute import feature_frame
from forewarn.features.measures import MEASURES
from forewarn.logs import history
from forewarn.logs.history import History
from forewarn.outcomes.definitions import Churn, Event, Exit
from forewarn.outcomes.labelling import label

CUTOFFS = [T - 3 * DAY, T, T + 6 * HOUR]
seeded = settings(derandomize=True, deadline=None, database=None, max_examples=20)


def logs(first_day=-18, steps=STEPS):
    times = st.builds(
        lambda day, step: T + day * DAY + step, st.integers(first_day, 5), st.sampled_from(steps)
    )
    cells = map(st.sampled_from, (TYPES, AMOUNTS, PRODUCTS, (None, "i1", "i2")))
    return st.lists(
        st.builds(Row, st.sampled_from(["c0", "c1", "c2"]), times, *cells), min_size=3, max_size=40
    )


def table(rows, cutoffs=CUTOFFS, features=FEATURES, by_hash=False):
    events = History(log_of(rows), by_hash)
    found = feature_frame(events, events.everyone(cutoffs), features)
    return found.cast({"cutoff": int}).filter(found["customer"] != "steady").sort("customer", "cutoff")


def by_customer(rows):
    grouped = defaultdict(list)
    for row in rows:
        grouped[row.customer].append(row)
    return grouped


@seeded
@given(logs())
@example(random_rows(0))
def test_features_equal_the_reference(rows):
    found, grouped = table(rows), by_customer(rows)
    snapshots = sorted({(row.customer, cutoff) for row in rows for cutoff in CUTOFFS if row.time < cutoff})
    assert found.select("customer", "cutoff").rows() == snapshots
    for feature in FEATURES:
        expected = [reference.measure(feature, grouped[customer], cutoff) for customer, cutoff in snapshots]
        close = [pytest.approx(v, rel=1e-9, abs=1e-9) if isinstance(v, float) else v for v in expected]
        assert found[feature.name].to_list() == close, feature.name


def test_every_measure_varies_on_the_compared_log():
    found = table(random_rows(0))
    varied = {feature.measure for feature in FEATURES if found[feature.name].drop_nulls().n_unique() > 2}
    assert varied == set(MEASURES)


@seeded
@given(logs(), logs(first_day=0, steps=(0, 1, 6 * HOUR)))
def test_events_at_or_after_a_cutoff_change_no_feature(rows, future):
    past = [row for row in rows if row.time < T]
    assert_frame_equal(table(past + future, [T]), table(rows, [T]), check_exact=True)


@seeded
@given(logs(), st.randoms(use_true_random=True))
def test_the_order_of_rows_and_customers_changes_nothing(rows, random):
    assert_frame_equal(table(random.sample(rows, len(rows)), by_hash=True), table(rows), check_exact=True)


@seeded
@given(logs(), st.lists(st.sampled_from(FEATURES), min_size=1, max_size=30, unique=True))
def test_a_value_does_not_depend_on_other_features_customers_or_cutoffs(rows, features):
    alone = table([row for row in rows if row.customer == "c1"], [T], features)
    together = table(rows).filter(customer="c1", cutoff=T).select(alone.columns)
    assert_frame_equal(alone, together, rel_tol=1e-9, abs_tol=1e-9)


def test_the_size_of_batches_changes_nothing(monkeypatch):
    rows = random_rows(1)
    whole = table(rows)
    monkeypatch.setattr(compute, "_SNAPSHOTS_PER_BATCH", 7)
    monkeypatch.setattr(compute, "_EVENTS_PER_BATCH", 50)
    monkeypatch.setattr(history, "_EVENTS_PER_PIECE", 20)
    assert_frame_equal(table(rows), whole, check_exact=True)


@pytest.mark.parametrize("kind", ["churn", "exit", "event"])
@settings(seeded, max_examples=30)
@given(
    seed=st.integers(0, 1000),
    active=st.sampled_from([None, 1.5, 4, "all"]),
    activity=st.sampled_from([(), ("buy",), ("buy", "view"), ("quit", "view")]),
    lead=st.sampled_from([0, 0.25, 1]),
)
def test_labels_equal_the_reference(kind, seed, active, activity, lead):
    rows, lead = random_rows(seed), 0 if kind == "churn" else lead
    outcome = {
        "churn": Churn(2, active, activity),
        "exit": Exit("quit", 2, active, activity, lead),
        "event": Event("quit", 2, active, activity, lead),
    }[kind]
    events = History(log_of(rows))
    labelled = label(events, outcome.target(2 * DAY, events.log), CUTOFFS)
    keys = zip(events.customers(labelled.snapshots), labelled.snapshots.cutoffs.tolist())
    days = [day if day == day else None for day in labelled.days_to_outcome.tolist()]
    found = {key: answer for key, answer in zip(keys, zip(labelled.labels, days)) if key[0] != "steady"}
    window = LONGEST if active == "all" else (active or 6) * DAY
    rules = {"kind": kind, "event": "quit", "activity": activity}
    expected = {
        (customer, cutoff): answer
        for customer, own in by_customer(rows).items()
        for cutoff in CUTOFFS
        if (
            answer := reference.outcome(own, cutoff, horizon=2 * DAY, active=window, lead=lead * DAY, **rules)
        )
    }
    assert found == expected
    assert {answer[0] for answer in expected.values()} == {0, 1}
