from datetime import datetime, timedelta

import numpy as np
import polars as pl

from forewarn.columns.dates import format_time, parse_time
from forewarn.columns.durations import DAY
from forewarn.features.candidates import every_feature, likeliest_features, menus_for
from forewarn.features.compute import feature_columns, feature_frame
from forewarn.features.measures import ANY, Feature
from forewarn.fitted.predictors import Additive, Term, Transform
from forewarn.logs.history import History
from forewarn.logs.reading import read_events
from forewarn.outcomes.cutoffs import has_label, schedule
from forewarn.outcomes.definitions import Churn, Event, Exit
from forewarn.outcomes.labelling import label


def log_of(*rows, until=None):
    return read_events(pl.DataFrame(rows, ["customer", "time", "event", "amount"], orient="row"), until=until)


def features(log, at, windows):
    events, wanted = History(log), every_feature(menus_for(log, None, windows), None)
    return feature_frame(events, events.everyone([parse_time(at)]), wanted).row(0, named=True)


def labels(log, outcome, at):
    events = History(log)
    found = label(events, outcome.target(outcome.horizon, log), [parse_time(at)])
    return dict(zip(events.customers(found.snapshots), found.labels))


def test_an_event_at_the_cutoff_is_the_future():
    log = log_of(("A", "2024-02-29 00:00", "buy", 10), ("A", "2024-03-01 00:00", "buy", 5))
    assert features(log, "2024-03-01", [0, 7])["buy_sum_amount_7d_0d"] == 10
    assert labels(log, Event("buy", "7d"), "2024-03-01") == {"A": 1}


def test_a_window_holds_its_far_edge():
    times = "2024-03-01 00:00:00", "2024-03-08 00:00:00", "2024-03-14 23:59:59"
    found = features(log_of(*(("A", time, "buy", 1) for time in times)), "2024-03-15", [0, 7, 14])
    assert [found[f"any_count_{window}"] for window in ("7d_0d", "14d_7d", "14d_0d")] == [2, 1, 3]


def test_times_with_a_zone_are_converted():
    log = log_of(("A", "2024-01-01T23:30-05:00", "buy", 1), ("A", "2024-01-02T01:00+02:00", "buy", 2))
    found = features(log, "2024-01-02", [0, 7])
    assert (found["any_count_7d_0d"], found["any_sum_amount_7d_0d"]) == (1, 2)


def test_an_empty_window():
    log = log_of(("A", "2024-01-01", "buy", 10))
    found = features(log, "2024-01-10", [0, 7])
    assert [found[f"any_{name}_7d_0d"] for name in ("count", "sum_amount", "mean_amount")] == [0, 0, None]
    mean, events = Feature(ANY, "mean", 7 * DAY, column="amount"), History(log)
    columns = feature_columns(events, events.everyone([parse_time("2024-01-10")]), [mean])
    model = Additive(0.5, (Term(mean.name, Transform(3.0, 0.0, 9.0), weight=2.0),))
    assert model.log_odds(columns, 1).tolist() == [6.5]


def test_churn_and_the_end_of_the_log():
    buys = ("A", "2024-01-01"), ("A", "2024-01-10"), ("B", "2024-01-01")
    log = log_of(*((*buy, "buy", 1) for buy in buys), until="2024-01-31")
    assert labels(log, Churn("7d"), "2024-01-08") == {"A": 0, "B": 1}
    assert has_label(log.census, 7 * DAY, parse_time("2024-01-08"))
    assert not has_label(log.census, 7 * DAY, parse_time("2024-01-28"))


def test_a_return_after_the_horizon_is_churn():
    log = log_of(("A", "2024-01-01", "buy", 1), ("A", "2024-01-10", "buy", 1))
    assert labels(log, Churn("7d"), "2024-01-02") == {"A": 1}


def test_two_events_on_one_day():
    buys = ("2024-01-01", 100), ("2024-01-01", 150), ("2024-01-02", 200)
    found = features(log_of(*(("A", day, "buy", amount) for day, amount in buys)), "2024-01-03", [0, 7])
    assert [found[f"any_{name}_7d_0d"] for name in ("count", "active_days", "mean_amount")] == [3, 2, 150]


def test_training_outcomes_end_before_the_backtest():
    last = parse_time("2024-03-08")
    plan = schedule(range(last - 77 * DAY, last + 1, 7 * DAY), 14 * DAY)
    assert (format_time(plan.training[-1]), format_time(plan.backtest[0])) == ("2024-02-09", "2024-02-23")


def test_only_later_activity_undoes_an_exit():
    stories = {"back": ("quit", "buy"), "gone": ("buy", "quit")}
    rows = [
        (who, f"2024-01-0{day}", event, 1) for who in stories for day, event in enumerate(stories[who], 1)
    ]
    log = log_of(*rows, ("same day", "2024-01-02", "buy", 1), ("same day", "2024-01-02", "quit", 1))
    assert labels(log, Exit("quit", "7d"), "2024-01-03") == {"back": 0}


def test_twelve_edges_give_66_windows_for_each_type():
    log = log_of(("A", "2024-01-01", "free", 1), ("A", "2024-01-02", "paid", 1))
    names = [feature.name for feature in every_feature(menus_for(log, None, range(12)), ["rate"])]
    for event in ("free", "paid"):
        expected = {f"{event}_rate_{far}d_{near}d" for far in range(12) for near in range(far)}
        assert {name for name in names if name.startswith(event)} == expected
    assert len(names) == 3 * 66


def test_candidates_stay_bounded_with_hundreds_of_types():
    events = [f"e{number}" for number in range(400)] + ["common"] * 100
    frame = pl.DataFrame(
        {"customer": "A", "event": events} | {f"amount {n}": np.arange(500) / 3 for n in range(50)}
    ).with_columns(time=pl.Series([datetime(2024, 1, 1) + timedelta(hours=9 * n) for n in range(500)]))
    chosen = likeliest_features(menus_for(read_events(frame), 7 * DAY, None), 600)
    assert len(chosen) == 600
    assert {"any_recency", "common_recency", "any_count_7d_0d"} <= {feature.name for feature in chosen}
