import msgspec
import numpy as np
import polars as pl
import pytest

from forewarn.columns.dates import format_time
from forewarn.errors import InputError
from forewarn.logs.intake.draft import ANOTHER_DATE
from forewarn.logs.reading import LogSchema, read_events


def log_of(**columns):
    return pl.DataFrame({"user": ["a", "b"], "date": ["2024-01-01", "2024-01-02"], **columns})


def test_identifiers_are_kept_apart_and_as_they_came(write):
    names = ["007", "1234567890123456788", "1234567890123456789", "7"]
    log = read_events(write("user,date\n" + "".join(f"{name},2024-01-01\n" for name in names)))
    assert log.customers.to_list() == names


def test_one_customer_spelled_two_ways(write):
    paths = [write(f"user,date\n{name},2024-01-01\n", f"{name}.csv") for name in ("17850.0", "17850")]
    log, later = read_events(paths), read_events(log_of(user=[17850, 17850]))
    assert log.customer_keys.to_list() == later.customer_keys.to_list() == ["17850"]
    assert log.customer_hashes == later.customer_hashes
    assert later.customers.dtype == pl.Int64


@pytest.mark.parametrize(
    "dtype", [pl.Int8, pl.UInt64, pl.Float32, pl.Decimal(9, 2), pl.Int128, pl.Enum(["9", "5", "3"])]
)
def test_customers_of_any_type(dtype):
    log = read_events(log_of(user=pl.Series(["5", "3"]).cast(dtype)))
    assert (log.customer_keys.to_list(), log.customer_codes.tolist()) == (["3", "5"], [1, 0])
    assert log.customers.dtype == dtype


def test_every_row_is_accounted_for(write):
    rows = "a,2024-01-01\n,2024-01-01\nNULL,\nb,\nc,2024-02-01\n"
    census = read_events(write("user,date\n" + rows), until="2024-02-01").census
    assert census.left_out == {"no customer": 2, "no time": 1, "at or after --until": 1}
    assert (census.rows_read, census.events, census.customers) == (5, 1, 1)
    assert format_time(census.end) == format_time(census.labelled_until) == "2024-02-01"


def test_columns_are_sorted_into_values_texts_and_the_rest():
    frame = log_of(
        amount=["1.5", None],
        refunded=["TRUE", "false"],
        InvoiceNo=[1, 2],
        productId=[5, 6],
        branch=["01", "02"],
        country=["NA", "FR"],
        shipped=["2024-02-01", None],
        secret=[1, 2],
    )
    log = read_events(frame, drop=["Secret"])
    assert log.schema == LogSchema(
        "user",
        "date",
        values=("amount", "refunded"),
        texts=("branch", "country", "productId"),
        order="InvoiceNo",
        ignored=("secret", "shipped"),
        spellings={"amount": "decimal point"},
        reasons={"secret": "left out with --drop", "shipped": ANOTHER_DATE},
    )
    np.testing.assert_array_equal(log.value("amount"), [1.5, np.nan])
    assert log.text("country")[1] == ["FR", "NA"]
    assert read_events(frame, value="Refunded").schema.values == ("refunded",)
    for record in (log.schema, log.census):
        assert msgspec.json.decode(msgspec.json.encode(record), type=type(record)) == record


def test_calendar_parts_counted_dates_and_row_names_are_not_summed():
    unused = ["WEEK_NO", "day_of_week", "order_month", "rownames", "year"]
    values = ("created_items", "minutes", "price_per_day", "watch_time")
    times = {"date_shipped": [20240105, None], "ship_time": [1704412800, 1704499200]}
    frame = log_of(**{name: [1, 2] for name in (*unused, *values)}, **times, upc=[5, 6])
    schema = read_events(frame).schema
    assert (schema.values, schema.texts) == (values, ("upc",))
    assert set(schema.ignored) == {*unused, *times}
    assert read_events(frame, value="year").schema.values == ("year",)


def test_a_household_is_the_customer_only_if_no_other_column_is():
    frame = log_of(household_id=[1, 2])
    assert read_events(frame).schema.customer == "user"
    assert read_events(frame.drop("user")).schema.customer == "household_id"


def test_a_word_among_amounts_is_refused():
    frame = pl.DataFrame({"user": "a", "date": "2024-01-01", "paid": ["1.5", "2", "free"]})
    with pytest.raises(InputError, match=r"'free' in column 'paid'.*row 3"):
        read_events(frame)


@pytest.mark.parametrize(
    ("frame", "options", "message"),
    [
        (log_of(customer=[1, 2]), {}, "'user', 'customer'.*customer="),
        (log_of(timestamp=[1, 2]), {}, "'date', 'timestamp'.*time="),
        (log_of().rename({"user": "who"}), {}, "customer= one of 'who'"),
        (log_of(), {"event": "kind"}, "no column 'kind'"),
        (log_of(), {"customer": "user", "value": "user"}, "two roles"),
        (log_of(), {"memory": "lots"}, "memory="),
        (log_of(), {"decimal": "x"}, "decimal="),
        (log_of(), {"separator": "::"}, "separator="),
        (log_of(), {"encoding": "rot13"}, "encoding="),
        (log_of(), {"date_format": "%Q"}, "date_format="),
        (log_of(), {"until": "2020-01-01"}, "no events.*until=: 2"),
        (pl.DataFrame({"user": 1, "date": 20240101, "event": range(10_001)}), {}, "10,001 event types"),
    ],
)
def test_refusals(frame, options, message):
    with pytest.raises(InputError, match=message):
        read_events(frame, **options)


def test_event_types_are_plain_text():
    names = ["<script>x</script>", "=1+1", "O'Brien", None]
    log = read_events(pl.DataFrame({"user": 1, "date": "2024-01-01", "event": names}))
    assert [log.types[code] for code in log.type_codes] == [*names[:3], "unknown"]


def test_the_next_file_is_read_like_the_training_log():
    like = read_events(log_of(date=["01/02/2024", "25/02/2024"], amount=["1,5", "2"])).schema
    log = read_events(
        log_of(date=["01/03/2024", "02/03/2024"], AMOUNT=["1.234", "2"], extra=["x", "1"]), like=like
    )
    assert format_time(log.census.start) == "2024-03-01"
    assert (log.value("amount")[0], log.schema.texts) == (1234, ())
    assert (
        format_time(read_events(log_of(date=["03/25/2024"] * 2, amount=[1, 2]), like=like).times[0])
        == "2024-03-25"
    )
    with pytest.raises(InputError, match="no column 'amount'"):
        read_events(log_of(), like=like)
    with pytest.raises(InputError, match="'high' in column 'amount'"):
        read_events(log_of(amount=["high", "low"]), like=like)


def test_a_log_is_read_again_only_if_that_would_change_it():
    log = read_events(log_of(date=["2024-01-01T23:00Z"] * 2, amount=[1, 2], quantity=[3, 4]))
    assert read_events(log) is log
    trimmed = read_events(log, like=msgspec.structs.replace(log.schema, values=("amount",)))
    assert trimmed.times is log.times
    assert trimmed.schema.values == ("amount",)
    moved = read_events(log, like=msgspec.structs.replace(log.schema, timezone="Asia/Tokyo"))
    assert moved.schema.zoned
    assert format_time(moved.times[0]) == "2024-01-02 08:00:00"
