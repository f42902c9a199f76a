"""Whatever comes in, only a result or an InputError comes out."""

import gzip
import io
import os
from contextlib import suppress

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from forewarn.columns.tables import infer_columns, read_classes, table_values
from forewarn.errors import InputError
from forewarn.io.sources import read_frame
from forewarn.logs.reading import read_events

seeded = settings(
    max_examples=int(os.environ.get("FOREWARN_EXAMPLES", "40")),
    derandomize=True,
    deadline=None,
    database=None,
)
SCRAPS = [
    *(bytes([byte]) for byte in b'",;\t\n\r \0\xff-/.:%*^$e'),
    b"",
    b"\xef\xbb\xbf",
    b"9" * 25,
    b"NaN",
    b"^.*$",
]
EDITS = st.lists(st.tuples(st.integers(0, 10**6), st.integers(0, 12), st.sampled_from(SCRAPS)), max_size=5)
CELLS = st.text("0123456789-/.,: TZ+eap$%(", max_size=22) | st.text(max_size=4)
COLUMNS = st.one_of(
    st.lists(st.none() | cells, min_size=3, max_size=3)
    for cells in (
        CELLS,
        st.integers(-(2**63), 2**63 - 1),
        st.floats(),
        st.booleans(),
        st.dates(),
        st.datetimes(),
        st.times(),
        st.binary(max_size=2),
        st.lists(st.integers(0, 3), max_size=2),
    )
)


def read_both_ways(source):
    with suppress(InputError):
        log = read_events(source)
        assert log.census.rows_read == len(log.times) + sum(log.census.left_out.values())
        assert log.census.start == log.times.min() <= log.times.max() < log.census.end
        assert set(log.customer_codes) == set(range(len(log.customer_hashes)))
        assert all(len(log.text(name)[0]) == len(log.times) for name in log.schema.labels)
    with suppress(InputError):
        raw = read_frame(source)
        for values in table_values(raw, infer_columns(raw, raw.frame.columns)).values():
            assert values.shape == (raw.frame.height,)
            assert not np.isinf(values).any()
        for name in raw.frame.columns[-1:]:
            codes, classes = read_classes(raw, name)
            assert codes.max(initial=-1) < len(classes)


@pytest.mark.parametrize("suffix", ["csv", "csv.gz", "ndjson", "parquet", "xlsx"])
def test_mangled_files(suffix, purchases, write):
    writer = suffix.removesuffix(".gz").replace("xlsx", "excel")
    getattr(purchases.head(6), f"write_{writer}")(buffer := io.BytesIO())
    whole = gzip.compress(buffer.getvalue(), mtime=0) if suffix == "csv.gz" else buffer.getvalue()

    @seeded
    @given(EDITS)
    def check(edits):
        content = whole
        for place, length, scrap in edits:
            place %= len(content) + 1
            content = content[:place] + scrap + content[place + length :]
        read_both_ways(write(content, f"log.{suffix}"))

    check()


@seeded
@given(st.sampled_from(["user", "date", "event", "amount", "^a.*$", "*", ""]), COLUMNS)
def test_a_column_of_anything(name, cells):
    read_both_ways(pl.DataFrame({"user": [1, 2, 3], "date": ["2024-01-01"] * 3, name: cells}))
