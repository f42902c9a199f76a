"""Rows and cells are read as in training: zones, spellings, conditions, and a load that is missing."""

from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest
from features.reference import DAY
from msgspec.structs import replace
from samples import accounts
from sql.engines import SQLite
from sql.made_models import assert_same_scores, linear, log_model, model_of

import forewarn as fw
from forewarn.columns.tables import infer_columns
from forewarn.features.measures import ANY, Feature
from forewarn.fitted.derived import Derived, Tally
from forewarn.fitted.inputs.export_date import export_date
from forewarn.fitted.inputs.table import TableInputs
from forewarn.fitted.precision import in_either_precision
from forewarn.io.options import NO_OPTIONS
from forewarn.io.raw import numbered

AT = "2024-07-10"
FEATURES = [Feature(ANY, "decayed", 9 * DAY, scale=DAY), Feature(ANY, "sum", 3 * DAY, column="amount")]
TIMES = pl.datetime_range(datetime(2024, 6, 10), datetime(2024, 7, 9, 23, 59), "47m", eager=True)
ROWS = pl.DataFrame({"time": TIMES}).with_columns(
    customer=pl.int_range(pl.len()) ** 2 % 41, amount=pl.int_range(pl.len()) % 7 / 10
)
ZONED = ROWS.with_columns(pl.col("time").dt.replace_time_zone("UTC"))


def modelled(frame, features=FEATURES, **options):
    log = fw.read_events(frame, **{"value": "amount"} | options)
    model = log_model(log, fw.Churn("7d"), features)
    return model, model.score(log, at=AT, force=True)


@pytest.mark.parametrize("zone", ["+02:00", "CET"])
@pytest.mark.parametrize("engine", ["duckdb", "postgres", "spark", "bigquery", "snowflake"], indirect=True)
def test_offsets_and_abbreviated_zones(engine, zone):
    model, expected = modelled(ZONED, timezone=zone)
    assert_same_scores(engine.export(model, ZONED, at=AT), expected)


@pytest.mark.parametrize("words", [None, ("True", "false")], ids=["typed", "text"])
def test_a_value_column_of_true_and_false(engine, words):
    frame = ROWS.with_columns(amount=pl.when(pl.col("amount") > 0).then(pl.col("amount") > 0.3))
    if words:
        frame = frame.with_columns(pl.col("amount").replace_strict([True, False], words, default=None))
    model, expected = modelled(frame)
    assert_same_scores(engine.export(model, frame, at=AT), expected)


@pytest.mark.parametrize(
    "written",
    [
        *(pl.col("time").dt.strftime(f"%Y-%m-%d %H:%M{end}") for end in ("", "Z", ":%S+00", ":%S.250 UTC")),
        *(pl.col("time").dt.strftime(f"%Y-%m-%dT%H:%M:%S{end}") for end in ("+0530", ".5-03:00", "+02")),
        *(pl.col("time").dt.epoch(unit) for unit in ("s", "ms", "us", "ns")),
        pl.col("time").dt.epoch("s").cast(pl.String),
        pl.col("time").dt.epoch("s") / 86_400 + 25_569,
        *(pl.col("time").dt.strftime(layout).cast(pl.Int64) for layout in ("%Y%m%d", "%Y%m%d%H%M%S")),
    ],
)
def test_the_times_that_sqlite_holds(written):
    frame = ROWS.with_columns(time=written)
    model, expected = modelled(frame, time="time")
    assert_same_scores(SQLite().export(model, frame, at=AT), expected)


def test_sqlite_fails_on_a_time_that_it_cannot_read():
    frame = ROWS.with_columns(pl.col("time").dt.strftime("%d/%m/%Y"))
    with pytest.raises(Exception, match="must hold ISO 8601 or Unix times, but it has 10/06/2024"):
        SQLite().export(modelled(frame)[0], frame, at=AT, force=True)


@pytest.mark.parametrize("engine", ["duckdb", "sqlite", "postgres"], indirect=True)
def test_a_header_with_a_line_break(engine, tmp_path):
    frame = ROWS.rename({"amount": "net\namount"})
    frame.write_csv(tmp_path / "log.csv")
    features = [Feature(ANY, "sum", 3 * DAY, column="net amount")]
    model, expected = modelled(tmp_path / "log.csv", features, value="net amount")
    assert_same_scores(engine.export(model, frame, at=AT), expected)


def test_single_precision_and_letters_for_true_and_false(engine):
    table = pl.DataFrame(
        {"id": range(60), "price": np.arange(60) % 20 + 0.99, "member": np.arange(60) % 3 == 0}
    )
    columns = infer_columns(numbered(table, "table"), ["price", "member"])
    keys, codes = np.arange(20) + 0.99, np.random.default_rng(0).random((1, 21), np.float32)
    derived = [Derived("price code", "", "code", ("price",)), Derived("is member", "", "is", ("member",), 1)]
    tallies = [Tally(("price",), keys, np.ones(21, np.int32), codes)]
    inputs = TableInputs(NO_OPTIONS, columns, "y", ("id",))
    fitted = model_of(inputs, linear(["price code", "is member"], 1), derived=derived, tallies=tallies).fitted
    model = fw.Model(replace(fitted, scorer=in_either_precision(fitted.scorer, ["member"])))
    letters = pl.col("member").replace_strict([True, False], ["t", "f"])
    found = engine.export(model, table.with_columns(letters, pl.col("price").cast(pl.Float32)))
    assert_same_scores(found, model.score(table))


def test_a_condition_and_copies(engine):
    frame = ROWS.with_columns(
        status=pl.Series(["Paid", "paid", "Part", "", None]).gather(np.arange(len(ROWS)) % 5),
        tested=pl.int_range(pl.len()) % 11 == 0,
        units=pl.int_range(pl.len()) % 4,
        event_id=pl.format("e{}", pl.int_range(pl.len())),
    )
    frame = pl.concat([frame, frame.tail(50)])
    where = (
        "(Status LIKE 'P%' OR status IS NULL) AND NOT tested AND units / 2 <> 1 AND time < '2024-07-09 20:00'"
    )
    model, expected = modelled(frame, where=where)
    assert model.fitted.inputs.schema.identifier == "event_id"
    assert_same_scores(engine.export(model, frame, at=AT, force=True), expected)


def test_addresses_in_any_case_and_guests(engine):
    addresses = [f"{'Aa'[row % 2]}nn{number}@shop.com" for row, number in enumerate(ROWS["customer"])]
    frame = ROWS.with_columns(customer=pl.Series(addresses))
    model, expected = modelled(frame)
    inputs = model.fitted.inputs
    inputs = replace(inputs, schema=replace(inputs.schema, guests=("ann0@shop.com",)))
    found = engine.export(fw.Model(replace(model.fitted, inputs=inputs)), frame, at=AT)
    found, expected = (rows.with_columns(pl.col("customer").str.to_lowercase()) for rows in (found, expected))
    assert len(found) == 20
    assert_same_scores(found, expected.filter(pl.col("customer") != "ann0@shop.com"))


@pytest.mark.parametrize("days", [1, 30])
def test_a_missing_load_is_an_error(engine, days):
    log = fw.read_events(ROWS, value="amount")
    model = log_model(log, fw.Churn("7d", active="all"), FEATURES)
    with pytest.raises(Exception, match="no events just before the cutoff"):
        engine.export(model, ROWS, at=datetime(2024, 7, 10) + timedelta(days))


def test_a_day_that_is_always_quiet_is_no_missing_load():
    weekdays = ROWS.filter(pl.col("time").dt.weekday() < 6, pl.col("time") < datetime(2024, 7, 8))
    model, _ = modelled(weekdays, [Feature(ANY, "count", 9 * DAY)], until=AT)
    assert len(SQLite().export(model, weekdays, at="2024-07-08")) == 21


@pytest.mark.parametrize("at", [None, "2023-08-01"])
def test_a_tables_dates_count_back_from_its_export(engine, at):
    rows = accounts(300, seed=5).with_columns(pl.col("joined") + pl.duration(days=300))
    raw = numbered(accounts(), "accounts")
    columns = [
        replace(c, part="age") if c.part == "days" else c for c in infer_columns(raw, ["joined", "age"])
    ]
    export = export_date(raw, [c for c in columns if c.part == "age"], None, NO_OPTIONS)
    inputs = TableInputs(NO_OPTIONS, tuple(columns), "y", ("account_id",), where="age < 70", export=export)
    model = model_of(inputs, linear(["joined days", "age"], 0.5))
    assert_same_scores(engine.export(model, rows, at=at), model.score(rows, at=at, force=True))
