import gc
import tempfile

import polars as pl
import pytest

from forewarn.errors import InputError
from forewarn.logs.reading import EventLog, PartedLog, read_events

SMALL = "50kB"


@pytest.fixture
def messy(purchases):
    """One customer has a fifth of the events, and the oddities come last."""
    row, customer = pl.int_range(pl.len()), pl.col("customer_id")
    return purchases.with_columns(
        customer_id=pl.when(row == 599)
        .then(pl.lit("stray"))
        .when(row % 5 == 0)
        .then(pl.lit("busy"))
        .when(row != 7)
        .then(customer),
        timestamp=pl.when(row == 599).then(pl.datetime(2099, 1, 1)).otherwise("timestamp"),
        event_type=pl.when(row < 598).then("event_type").otherwise(pl.format("a rare {}", row)),
        amount=pl.when(row != 9).then("amount"),
    )


@pytest.mark.parametrize("form", ["frame", "parquet", "csv", "ndjson"])
def test_parts_hold_the_same_log(form, messy, tmp_path, contents):
    source = messy if form == "frame" else tmp_path / f"log.{form}"
    if form == "csv":  # the first batches fit both orders
        messy.write_csv(source, separator=";", decimal_comma=True, datetime_format="%d/%m/%Y %H:%M")
    elif form != "frame":
        getattr(messy, f"write_{form}")(source)
    whole, parted = read_events(source), read_events(source, memory=SMALL)
    assert (type(whole), type(parted)) == (EventLog, PartedLog)
    assert (parted.schema, parted.census) == (whole.schema, whole.census)
    assert contents(parted) == contents(whole)
    customers = [part.customers for part in parted.parts()]
    assert len(customers) > 2
    assert pl.concat(customers).sort().equals(whole.customers)
    for share in (0, 0.3, 1):
        assert contents(parted.sample(share)) == contents(whole.sample(share))


def test_a_sample_is_the_lowest_hashes(purchases):
    log = read_events(purchases)
    expected = log.customers.filter(log.customer_hashes < 2**62)
    assert 0 < len(expected) < len(log.customers)
    assert log.sample(0.25).customers.equals(expected)


def test_a_bad_row_in_a_late_batch_is_named(purchases, write):
    with pytest.raises(InputError, match="line 602"):
        read_events(write(purchases.write_csv() + "a,never,login,1,x\n"), memory=SMALL)


def test_a_late_stray_quote_neither_loses_nor_repeats_rows(write):
    path = write("user,date,note\n" + "1,2024-01-01,x\n" * 50_000 + '2,2024-01-01,5" nail\n3,2024-01-01,x\n')
    census = read_events(path, memory="4MB").census
    assert (census.events, census.customers) == (50_002, 3)


def test_the_files_go_with_the_log(purchases, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    log = read_events(purchases, memory=SMALL)
    assert list(tmp_path.iterdir())
    del log
    gc.collect()
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("rows", [600, 30_000])
def test_a_column_unique_to_each_row_is_not_used_however_the_log_is_read(rows):
    row = pl.int_range(rows)
    log = pl.select(
        user=row % 50,
        date=pl.date(2024, 1, 1) + pl.duration(days=row % 90),
        event_id=row,
        token=pl.format("t{}", row % (rows * 97 // 100)),
        late_text=pl.when(row < rows // 3).then(row.cast(pl.String)).otherwise(pl.format("x{}", row)),
        session_id=pl.format("s{}", row % (rows // 2)),  # no batch has a repeat
        order_id=row,
        amount=row,
    )
    for frame in (log, log.sample(fraction=1, shuffle=True, seed=0)):
        for memory in (None, rows * 100):
            schema = read_events(frame, memory=memory).schema
            assert schema.ignored == ("event_id", "late_text", "token")
            assert (schema.texts, schema.order, schema.values) == (("session_id",), "order_id", ("amount",))
