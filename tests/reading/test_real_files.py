from collections import Counter

import pytest

from forewarn.columns.tables import infer_columns, read_classes
from forewarn.io.sources import read_frame
from forewarn.logs.reading import read_events


def test_cdnow_as_distributed_matches_its_parquet_copy(real_data, contents):
    text, parquet = (
        read_events(real_data / "cdnow" / name) for name in ("CDNOW_master.txt", "events.parquet")
    )
    assert [row[:2] + row[3:] for row in contents(text)] == [row[:2] + row[3:] for row in contents(parquet)]


def test_online_retail_by_day(real_data):
    log = read_events(real_data / "online_retail/by-day")
    assert (log.schema.values, log.schema.order) == (("Quantity", "UnitPrice"), "InvoiceNo")
    assert (log.census.events, log.census.left_out) == (26_850, {"no customer": 15_631})


@pytest.mark.parametrize(
    ("folder", "target", "last_class", "roles"),
    [
        ("telco", "Churn", "Yes", {"category": 15, "number": 4, "identifier": 1}),
        ("bank_marketing", "y", "yes", {"category": 10, "number": 10}),
        ("amazon_access", "ACTION", "1", {"integer code": 9, "number": 9}),
        ("fars", "target", "7", {"number": 29}),
    ],
)
def test_tables(folder, target, last_class, roles, real_data):
    raw = read_frame(real_data / folder)
    assert Counter(column.role for column in infer_columns(raw, set(raw.frame.columns) - {target})) == roles
    assert read_classes(raw, target)[1][-1] == last_class
