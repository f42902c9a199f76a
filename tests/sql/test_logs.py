from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import polars as pl
import pytest
from features.reference import DAY, HOUR
from features.small_logs import FEATURES, frame_of, random_rows
from msgspec.structs import replace
from polars.testing import assert_frame_equal
from sql.made_models import assert_same_scores, linear, log_inputs, log_model, model_of

import forewarn as fw
from forewarn.columns.dates import parse_time
from forewarn.features.compute import feature_frame
from forewarn.features.measures import ANY, MEASURES, Feature, stream_of
from forewarn.fitted.derived import Derived
from forewarn.logs.history import History
from forewarn.outcomes.labelling import population

pytestmark = pytest.mark.filterwarnings("ignore:The input looks unlike the training data")

ROWS = frame_of(random_rows(2))
COUNT, TOTAL = Feature(ANY, "count", 7 * DAY), Feature(ANY, "sum", 7 * DAY, column="amount")


def read(frame, **options):
    return fw.read_events(frame, value="amount", **options)


def test_every_measure(engine):
    # Spark takes seconds over each join, so it gets one feature of each measure.
    one_each = {feature.measure: feature for feature in FEATURES if feature.stream.label in ("any", "buy")}
    features = list(one_each.values()) if engine.dialect == "spark" else FEATURES
    assert {feature.measure for feature in features} == set(MEASURES)
    log, at = read(ROWS, order="invoice"), "2024-03-01 06:00"
    model, history = log_model(log, fw.Churn("2d"), features), History(log)
    snapshots = population(history, model.fitted.inputs.target, [parse_time(at)])
    expected = feature_frame(history, snapshots, features).drop("cutoff")
    found = engine.export(model, ROWS, at=at, features_only=True).sort("customer")
    numbers = {name: pl.Float64 if dtype.is_numeric() else dtype for name, dtype in expected.schema.items()}
    assert_frame_equal(found.cast(numbers), expected.cast(numbers), rel_tol=1e-9, abs_tol=1e-9)


@pytest.mark.parametrize(("active", "activity"), [("3d", None), ("all", "buy")])
def test_those_who_have_left_are_not_scored(engine, active, activity):
    log = read(ROWS)
    model = log_model(log, fw.Exit("quit", "1d", active, activity), [COUNT])
    expected = model.score(log, at="2024-03-01")
    assert 3 < len(expected) < 20
    assert_same_scores(engine.export(model, ROWS, at="2024-03-01"), expected)


def test_edges_keys_and_blanks(engine):
    rows = [
        ("edges", "2024-03-01 00:00:00", "buy", 1.0),
        ("edges", "2024-03-08 00:00:00", "buy", 2.0),
        ("edges", "2024-03-14 23:59:59.999999", " buy ", 4.0),
        ("edges", "2024-03-15 00:00:00", "buy", 8.0),
        ("17850", "2024-03-10 00:00:00", "buy", 100.0),
        ("17850.0", "2024-03-10 09:00:00", None, 150.0),
        ("17850", "2024-03-11 00:00:00", "", 200.0),
        ("007", "2024-03-02 00:00:00", "buy", 5.0),
        ("7", "2024-03-12 00:00:00", "buy", float("nan")),
        ("7", "2024-03-12 00:00:00", "buy", float("inf")),
        ("7", None, "buy", 1.0),
        ("NULL", "2024-03-12 00:00:00", "buy", 1.0),
        (None, "2024-03-12 00:00:00", "buy", 1.0),
    ]
    frame = pl.DataFrame(rows, ["customer", "time", "event", "amount"], orient="row")
    frame = frame.with_columns(pl.col("time").str.to_datetime("%Y-%m-%d %H:%M:%S%.f", time_unit="us"))
    features = [
        *(Feature(stream_of(event), "count", 7 * DAY) for event in ("buy", "unknown")),
        Feature(ANY, "count", 14 * DAY, 7 * DAY),
        Feature(ANY, "active_days", 7 * DAY),
        TOTAL,
        replace(TOTAL, measure="mean"),
    ]
    model = log_model(read(frame), fw.Churn("7d"), features)
    assert engine.export(model, frame, at="2024-03-15", features_only=True).sort("customer").rows() == [
        ("007", 0, 0, 1, 0, 0, None),
        ("17850", 1, 2, 0, 2, 450, 150),
        ("7", 2, 0, 0, 1, 0, None),
        ("edges", 2, 0, 1, 2, 6, 3),
    ]


@pytest.mark.parametrize("dated", [False, True], ids=["zoned", "dates"])
def test_the_cutoff_is_today_on_the_models_clock(engine, dated):
    # The zone that is furthest from its next midnight, so that the date holds during the test.
    zones = (
        ["UTC"] if engine.dialect == "sqlite" else ["Pacific/Kiritimati", "Pacific/Honolulu", "Asia/Kolkata"]
    )
    now = min((datetime.now(ZoneInfo(zone)) for zone in zones), key=lambda time: time.hour)
    times = [now.astimezone(UTC) - timedelta(hours=5 * step) for step in range(60)]
    frame = pl.DataFrame({"customer": [step % 7 for step in range(60)], "time": times, "amount": range(60)})
    frame = frame.cast({"time": pl.Date}) if dated else frame
    log = read(frame, timezone=str(now.tzinfo))
    features = [TOTAL, Feature(ANY, "recency", 9 * DAY), Feature(ANY, "active_days", 9 * DAY)]
    model = log_model(log, fw.Churn("7d"), features)
    assert_same_scores(engine.export(model, frame), model.score(log, at=now.date()))


def test_a_change_of_the_clocks(engine):
    times = pl.datetime_range(
        datetime(2024, 10, 25), datetime(2024, 11, 5), "50m", time_zone="UTC", eager=True
    )
    frame = pl.DataFrame({"time": times}).with_columns(customer=pl.int_range(pl.len()) % 23, amount=1.5)
    log = read(frame, timezone="Europe/Paris")
    features = [Feature(ANY, "decayed", 12 * DAY, scale=DAY), Feature(ANY, "count", 25 * HOUR, HOUR)]
    model = log_model(log, fw.Churn("7d"), features)
    if engine.dialect == "sqlite":
        with pytest.raises(fw.InputError, match="SQLite cannot convert times to Europe/Paris"):
            engine.export(model, frame, at="2024-11-04")
    else:
        assert_same_scores(engine.export(model, frame, at="2024-11-04"), model.score(log, at="2024-11-04"))


def test_awkward_names_and_values_are_plain_text(engine):
    events = [
        "O'Brien",
        "<script>x</script>",
        "=1+1",
        "a\\",
        "\\'; --",
        "*/ x /*",
        "two\nlines",
        "${spark.app.name}",
    ]
    events += ['say "`hi`"', "Buy", "buy", "é" * 40 + "1", "é" * 40 + "2", "100%s :x ?"]
    names = {
        "customer": 'Who\'s "it"',
        "time": "select",
        "event": "a.b `c`",
        "amount": "days_ago",
        "product": "x",
    }
    if engine.dialect == "bigquery":  # which allows no punctuation in a column's name
        names |= {"customer": "who", "event": "what"}
    spelled = pl.Series([events[step**2 % 97 % len(events)] for step in range(len(ROWS))])
    frame = ROWS.drop("invoice").with_columns(event=spelled, product=spelled.reverse()).rename(names)
    log = fw.read_events(
        frame, customer=names["customer"], time="select", event=names["event"], value="days_ago"
    )
    latest = Feature(ANY, "latest", 9 * DAY, column="x")
    features = [Feature(stream_of(event), "sum", 14 * DAY, column="days_ago") for event in events]
    levels = [
        Derived(f"x={level}", level, "is", (latest.name,), place)
        for place, level in enumerate(sorted(events))
    ]
    terms = linear(one.name for one in [*features, *levels])
    model = model_of(log_inputs(log, fw.Churn("7d"), [*features, latest]), terms, derived=levels)
    found = engine.run(model.to_sql(engine.dialect, engine.table("fw_events", frame), at="2024-03-01"))
    assert_same_scores(found, model.score(log, at="2024-03-01"))
