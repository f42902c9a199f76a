"""Key columns, copies and the exports of analytics tools, judged by their contents."""

import json
from datetime import datetime

import numpy as np
import polars as pl
import pytest

from forewarn.errors import InputError
from forewarn.logs.reading import read_events

ROW = pl.int_range(pl.len())


@pytest.fixture
def log(purchases):
    return purchases.select("customer_id", "timestamp", "amount")


@pytest.mark.parametrize(
    ("user_id", "why"),
    [(pl.when(ROW % 5 == 0).then("customer_id"), "is mostly empty"), (ROW, "never repeats")],
)
@pytest.mark.parametrize("memory", [None, "50kB"])
def test_an_unfit_identifier_gives_way_to_a_fit_one(log, user_id, why, memory):
    found = read_events(
        log.with_columns(user_id=user_id).rename({"customer_id": "anonymous_id"}), memory=memory
    )
    assert (found.schema.customer, found.census.events) == ("anonymous_id", 600)
    assert f"'user_id' {why}" in found.census.notes[0]


def test_an_identifier_that_is_mostly_filled_keeps_its_place(log):
    frame = log.with_columns(pl.when(ROW % 4 > 0).then("customer_id"), device_id="customer_id")
    assert read_events(frame).schema.customer == "customer_id"


def test_an_identifier_that_never_repeats_is_a_fault_in_training_only(log):
    once = log.with_columns(customer_id=ROW)
    assert "does not repeat" in read_events(once).census.faults[0]
    assert not read_events(once, like=read_events(log).schema).census.faults


@pytest.mark.parametrize("guest", [0, -1, "0", "Guest"])
def test_one_identifier_for_all_guests_is_nobody(log, guest, contents):
    known = log.with_columns((pl.col("customer_id").cast(int) + 1).cast(type(guest)))
    found = read_events(
        pl.concat([known, known.head(300).with_columns(customer_id=pl.Series([guest] * 300))])
    )
    assert (found.schema.guests, found.census.left_out) == ((str(guest),), {"no customer": 300})
    assert contents(found) == contents(read_events(known))


def test_an_ordinary_customer_may_be_number_0(log):
    assert read_events(log.cast({"customer_id": int})).census.customers == 60


def test_an_order_is_a_filled_code(log):
    schema = read_events(log.with_columns(invoice_no=None, order_id=ROW // 3)).schema
    assert (schema.order, schema.ignored) == ("order_id", ("invoice_no",))
    assert read_events(log.with_columns(order_id=pl.when(ROW > 590).then(ROW))).schema.order == "order_id"
    for basket in (pl.col("amount"), pl.col("amount").cast(str)):
        schema = read_events(log.with_columns(basket=basket)).schema
        assert (schema.order, schema.values) == (None, ("amount", "basket"))


def test_a_page_is_the_event_type_only_if_there_are_few(log):
    assert read_events(log.with_columns(page=pl.format("p{}", ROW % 3))).types == ("p0", "p1", "p2")
    assert read_events(log.with_columns(page=pl.format("p{}", ROW % 99))).schema.texts == ("page",)
    assert read_events(log.with_columns(event=None, type=pl.lit("sale"))).types == ("sale",)


def test_a_file_with_no_header_is_named_as_such(log, write):
    with pytest.raises(InputError, match=r"no header.*customer="):
        read_events(write(log.write_csv(include_header=False)))


def test_of_two_times_the_more_exact_wins_only_if_they_agree(log):
    day = pl.col("timestamp").dt.date()
    assert read_events(log.with_columns(date=day.cast(str))).schema.time == "timestamp"
    assert read_events(log.select("customer_id", date=day, time=pl.lit("14:30"))).schema.time == "date"
    with pytest.raises(InputError, match="time="):
        read_events(log.with_columns(date=day.dt.month_start()))


@pytest.mark.parametrize("name", ["event_id", "payment_ref", "order_id"])
@pytest.mark.parametrize("memory", [None, "50kB"])
def test_files_that_overlap_count_once(log, name, memory, tmp_path, contents):
    log = log.with_columns((ROW + 1000).alias(name))
    log.head(400).write_csv(tmp_path / "a.csv")
    log.tail(350).write_csv(tmp_path / "b.csv")
    clean = read_events(log)
    for like in (None, clean.schema):
        found = read_events(tmp_path, like=like, memory=memory)
        assert (found.census.rows_read, found.census.left_out) == (750, {"copy of another event": 150})
        assert contents(found) == contents(clean)
    assert read_events(log.drop(name).with_columns(order_id=1), like=clean.schema).census.events == 600


def test_rows_that_merely_look_alike_are_kept(log):
    twice = pl.concat([log, log])
    lines = twice.with_columns(order_id=ROW % 600, product=pl.format("p{}", ROW // 600 * (ROW % 2)))
    blank = twice.with_columns(event_id=pl.when(ROW % 600 > 99).then(ROW))
    for frame in (twice, lines, blank, twice.with_columns(session_id=ROW % 600)):
        assert read_events(frame).census.events == 1200


def mixpanel(who, second, n):
    properties = {"time": second, "distinct_id": who, "$insert_id": f"i{n}", "$device_id": f"d{who}"}
    more = {"mp_processing_time_ms": second * 1000 + 400, "price": n / 4, "card_last4": 4000 + n % 7}
    return {"event": "Open", "properties": properties | more | {"user_id": who, "type": "web"}}


def amplitude(who, second, n):
    stamp = str(np.datetime64(second, "s")).replace("T", " ")
    keys = {"user_id": who if n % 3 == 0 else None, "amplitude_id": 10**9 + int(who), "device_id": f"d{who}"}
    times = {"event_time": stamp, "server_upload_time": stamp, "session_id": second * 1000}
    return (
        keys
        | times
        | {"event_type": "Open", "event_id": n % 9, "uuid": f"i{n}", "event_properties": {"price": n / 4}}
    )


def ga4(who, second, n):
    day = str(np.datetime64(second, "s"))[:10].replace("-", "")
    times = {"event_date": day, "event_timestamp": second * 10**6, "user_first_touch_timestamp": 17 * 10**14}
    more = {"event_params": [{"key": "a"}], "device": {"category": "web"}, "ecommerce": {"price": n / 4}}
    return times | more | {"event_name": "Open", "user_id": None, "user_pseudo_id": f"{who}.17"}


@pytest.mark.parametrize(
    ("record", "identifier"), [(mixpanel, "properties.$insert_id"), (amplitude, "uuid"), (ga4, None)]
)
def test_an_analytics_export_needs_no_options(log, record, identifier, write):
    rows = enumerate(zip(log["customer_id"], log["timestamp"].dt.epoch("s")))
    found = read_events(write("\n".join(json.dumps(record(*row, n)) for n, row in rows), "export.jsonl"))
    assert (found.census.events, found.census.customers, found.types) == (600, 60, ("Open",))
    assert found.times.tolist() == log["timestamp"].to_physical().to_list()
    assert [name.rpartition(".")[2] for name in found.schema.values] == ["price"]
    assert found.schema.identifier == identifier


def test_large_amounts_are_not_unix_times(log):
    seen = int(datetime(2024, 1, 1).timestamp()) + ROW * 9999
    schema = read_events(log.with_columns(seen=seen, revenue=seen, bytes=ROW * 10**7)).schema
    assert (schema.values, schema.ignored) == (("amount", "bytes", "revenue"), ("seen",))


@pytest.mark.parametrize("memory", [None, "50kB"])
def test_an_address_in_mixed_case_is_one_customer(log, memory):
    address = pl.format(
        "{}@{}", "customer_id", pl.when(ROW % 3 == 0).then(pl.lit("Shop.com")).otherwise(pl.lit("shop.com"))
    )
    log = log.with_columns(customer_id=address, contact=address)
    found = read_events(log, memory=memory).sample(1)
    assert (found.census.customers, len(found.customers)) == (60, 60)
    assert len(found.text("contact")[1]) == log["contact"].n_unique()
