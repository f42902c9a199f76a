"""The same features and scores on two executor processes as in memory."""

import polars as pl
import pytest
from polars.testing import assert_frame_equal
from samples import FEW, accounts, day, log_model, same_scores, shop, table_model

import forewarn as fw
from forewarn.api.inputs.data import open_log
from forewarn.logs.reading import origin_of
from forewarn.logs.tables import Events, Link


@pytest.fixture(scope="module")
def events(spark, tmp_path_factory):
    path = tmp_path_factory.mktemp("spark") / "events.parquet"
    nobody = shop().head(3).with_columns(customer_id=None)
    pl.concat([shop(), nobody]).write_parquet(path)
    return spark.read.parquet(str(path)).repartition(3)


def collected(frame):
    return pl.from_arrow(frame.toArrow())


def test_features(events):
    options = {"at": [day(100), day(200)], "outcome": fw.Event("purchase", "7d"), "windows": [0, 7, 30]}
    ours = collected(fw.window_features(events, **options)).sort("customer_id", "cutoff")
    assert_frame_equal(ours, fw.window_features(shop(), **options), rel_tol=0, abs_tol=1e-6)


def test_train_and_score(events):
    model = fw.train(events, fw.Churn("14d"), **FEW)
    assert model.results.findings.reading.left_out == {"no customer": 3}
    same_scores(model.score(shop()), fw.train(shop(), fw.Churn("14d"), **FEW).score(shop()))
    options = {"top": "10%", "reasons": 2, "control": 0.2, "carry": "device", "use": "boosted"}
    ours, local = collected(log_model().score(events, **options)), log_model().score(shop(), **options)
    assert_frame_equal(ours.sort("customer_id"), local.sort("customer_id"), rel_tol=0, abs_tol=1e-6)


def test_lists_by_worth_and_the_default_cap(events):
    for options in ({}, {"top": 5, "per": "device", "worth": "amount", "flagged_only": True}):
        ours, local = collected(log_model().score(events, **options)), log_model().score(shop(), **options)
        assert_frame_equal(ours.sort("customer_id"), local.sort("customer_id"), rel_tol=0, abs_tol=1e-6)


def test_columns_are_judged_by_every_partition(spark):
    row = pl.int_range(12_000)
    log = pl.select(
        customer_id=row % 50,
        date=pl.when(row < 11_000)
        .then(pl.format("0{}/02/2024", row % 9 + 1))
        .otherwise(pl.lit("13/02/2024")),
        amount=pl.when(row < 11_000).then(pl.lit("1,234")).otherwise(pl.lit("1,5")),
        shelf=pl.format("b{}", row.clip(0, 10_000)),
        token=pl.format("r{}", row),
    )
    frame = spark.createDataFrame(log.to_arrow())
    schema = open_log(frame).schema
    assert schema == fw.read_events(log).schema
    assert (schema.texts, schema.ignored) == (("shelf",), ("token",))
    assert schema.spellings == {"date": "day first", "amount": "decimal comma"}


def test_a_table(spark):
    scores = table_model().score(spark.createDataFrame(accounts().to_arrow()).repartition(2), top=20)
    assert_frame_equal(collected(scores).sort("account_id"), table_model().score(accounts(), top=20))


def test_spark_and_local_tables_together(spark):
    # Imported here so that the file is collected, and skipped, without PySpark.
    from forewarn.spark.frames import spark_schema
    from forewarn.spark.log import SparkLog

    rows = shop().with_row_index("event_id").with_columns(user=pl.format("u{}", "customer_id"))
    usage, users = pl.concat([rows, rows.head(50)]).drop("customer_id"), rows.select("user", "customer_id")
    tickets = shop().gather_every(9).select("customer_id", "timestamp", stars=pl.int_range(pl.len()) % 5)
    tickets = tickets.with_columns(rated_at=pl.col("timestamp").dt.offset_by("3d"))

    def tables(place):
        return {
            "usage": Events(place(usage), via=Link(place(users), on="user"), where="event_id > 9"),
            "tickets": Events(tickets, known={"stars": "rated_at"}),
        }

    def in_spark(frame):
        frame = frame.cast({pl.UInt32: pl.Int64})
        return spark.createDataFrame(frame.to_arrow(), spark_schema(frame))

    ours, local = SparkLog(origin_of(tables(in_spark))), fw.read_events(tables(lambda frame: frame))
    assert (ours.schema, ours.census) == (local.schema, local.census)
    assert ours.census.left_out == {"copy of another event": 40, "does not meet --where": 20}

    def totals(part):
        customers = part.customers.gather(part.customer_codes)
        frame = pl.DataFrame(
            {"who": customers, "type": part.type_codes, "stars": part.value("tickets.stars")}
        )
        yield frame.group_by("who", "type").agg(pl.len().cast(int), pl.col("stars").fill_nan(None).sum())

    (expected,) = totals(local)
    assert_frame_equal(collected(ours.map_parts(totals)), expected, check_row_order=False)
    assert sum(len(part.times) for part in ours.parts()) == local.census.events
    with pytest.raises(fw.InputError, match=r"table 'usage'.*not a number"):
        SparkLog(origin_of({"usage": Events(in_spark(shop()), where="device > 1")}))


def test_a_list_to_exclude_that_matches_nobody_stops(spark):
    table, nobody = spark.createDataFrame(accounts().to_arrow()), pl.DataFrame({"account_id": ["nobody"]})
    with pytest.raises(fw.InputError, match="matches nobody"):
        table_model().score(table, exclude=nobody)
