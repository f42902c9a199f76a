import msgspec
import numpy as np
import pandas as pd
import polars as pl
import pytest

from forewarn.columns.dates import format_time
from forewarn.columns.tables import (
    TableColumn,
    infer_columns,
    read_classes,
    read_times,
    recognise,
    table_values,
)
from forewarn.errors import InputError, InputWarning
from forewarn.io.sources import FileOptions, read_frame

ROWS = 3000
RNG = np.random.default_rng(0)


def table(**columns):
    return read_frame(pl.DataFrame(columns))


def described(raw):
    return infer_columns(raw, raw.frame.columns)


@pytest.mark.parametrize(
    ("name", "cells", "role"),
    [
        ("x", RNG.normal(size=ROWS), "number"),
        ("x", RNG.integers(18, 90, ROWS), "number"),
        ("x", RNG.integers(1950, 2020, ROWS), "number"),
        ("x", RNG.lognormal(7.5, 0.3, ROWS).astype(int), "number"),
        ("x", RNG.integers(1, 50, ROWS) * 10_000, "number"),
        ("x", RNG.integers(0, 10**9, ROWS), "number"),
        ("x", RNG.choice(RNG.integers(10**4, 10**6, 200), ROWS), "integer code"),
        ("store_id", RNG.integers(1, 30, ROWS), "integer code"),
        ("uid", np.arange(ROWS) // 3, "integer code"),
        ("x", RNG.permutation(ROWS), "identifier"),
        ("CustomerId", RNG.integers(0, 10**9, ROWS), "identifier"),
        ("x", [f"user {row}" for row in range(ROWS)], "identifier"),
        ("x", ["01234", "90210"], "category"),
        ("x", ["1", "2", "3+"], "category"),
        ("x", pl.Series(["1", "2"], dtype=pl.Categorical), "category"),
        ("industry_code", ["A", *(f"{code}.11" for code in range(10, 40))] * 2, "category"),
        ("x", ["May", "June"], "category"),
        ("x", ["1.5", " ", "NA"], "number"),
        ("x", ["2024-01-01", None], "date"),
        ("signup_date", [20240101, 20240315], "date"),
        ("x", ["a", "a "], "constant"),
        ("x", [None, None], "constant"),
        ("x", [1.5, 1.5], "constant"),
    ],
)
def test_roles(name, cells, role):
    assert described(table(**{name: cells}))[0].role == role


@pytest.mark.parametrize(
    ("name", "cells"), [("tenure", list(map(str, range(30)))), ("signup_date", ["2024-01-01", "2024-02-01"])]
)
def test_a_word_that_turns_a_column_to_text_is_named(name, cells):
    with pytest.warns(InputWarning, match=f"read as text: 'unknown' in column '{name}'"):
        assert described(table(**{name: [*cells, "unknown"] * 2}))[0].role == "category"


@pytest.mark.parametrize("date_format", [None, "%d/%m/%y"])
def test_two_digit_years(date_format):
    times = read_times(
        table(born=["25/03/50", "14/07/68", "01/02/49"]), "born", FileOptions(date_format=date_format)
    )
    assert list(map(format_time, times)) == ["1950-03-25", "1968-07-14", "2049-02-01"]


def test_a_role_can_be_stated():
    assert infer_columns(table(x=[1, 2]), ["X"], {"x": "category"})[0].levels == ("1", "2")


def test_a_code_has_a_numeric_twin_and_reads_alike_in_any_type():
    columns = described(table(shop_id=[10, 2, 33, 2]))
    values = table_values(table(shop_id=["2.0", "7", None]), columns)
    np.testing.assert_array_equal(values["shop_id"], [1, -1, -1])
    np.testing.assert_array_equal(values["shop_id as number"], [2, 7, np.nan])


@pytest.mark.parametrize("dtype", [object, "string", "category"])
def test_one_missing_level_and_na_as_a_country(dtype):
    raw = read_frame(pd.DataFrame({"country": pd.Series([None, np.nan, pd.NA, "NA", "FR"], dtype=dtype)}))
    assert described(raw)[0].levels == ("", "FR", "NA")
    assert table_values(raw, described(raw))["country"].tolist() == [0, 0, 0, 2, 1]


def test_booleans_read_alike_in_any_spelling():
    columns = described(table(x=["TRUE", "FALSE"]))
    assert columns == described(table(x=[True, False]))
    for cells in ([True, False], ["True", "false"], [1, 0]):
        assert table_values(table(x=cells), columns)["x"].tolist() == [1, 0]


def test_date_parts_and_their_saved_order():
    columns = described(table(joined=["25/12/2023", "01/01/2024"], left=["01/02/2024", "03/04/2024"]))
    values = table_values(table(joined=["01/03/2024"], left=[None]), columns)
    assert [values[f"joined {part}"][0] for part in ("days", "weekday", "month")] == [19783, 5, 3]
    assert np.isnan(values["left days"][0])
    assert msgspec.json.decode(msgspec.json.encode(columns), type=tuple[TableColumn, ...]) == columns


def test_a_european_save_with_other_column_order_gives_the_same_values(purchases, write):
    text = purchases[:, ::-1].write_csv(separator=";", decimal_comma=True, datetime_format="%d.%m.%Y %H:%M")
    clean, saved = read_frame(purchases), read_frame(write(text.encode("cp1252")))
    expected = table_values(clean, described(clean))
    np.testing.assert_equal(table_values(saved, described(saved)), expected)
    np.testing.assert_equal(table_values(saved, described(clean)), expected)


def test_a_column_that_is_missing_or_has_turned_to_text():
    columns = described(table(spend=[1.5, 2]))
    with pytest.raises(InputError, match="no column 'spend'"):
        table_values(table(other=[1]), columns)
    with pytest.raises(InputError, match="'high' in column 'spend'"):
        table_values(table(spend=["1", "high"]), columns)


@pytest.mark.parametrize(
    ("cells", "expected", "classes"),
    [
        (["Yes", "yes ", "No", ""], [1, 1, 0, -1], ("No", "Yes")),
        (["TRUE", "FALSE", "NA"], [1, 0, -1], ("FALSE", "TRUE")),
        ([1.0, 0.0, np.nan], [1, 0, -1], ("0", "1")),
        (["Y", "yes", "yes", "no"], [1, 1, 1, 0], ("no", "yes")),
        (["Churned", "Stayed"], [1, 0], ("Stayed", "Churned")),
        (["ja", "nein"], [1, 0], ("nein", "ja")),
        ([10, 2, 1], [2, 1, 0], ("1", "2", "10")),
        ([-1, 0, 1], [0, 1, 2], ("-1", "0", "1")),
    ],
)
def test_classes(cells, expected, classes):
    codes, found = read_classes(table(y=cells), "y")
    assert (codes.tolist(), found) == (expected, classes)


def test_a_stated_positive_class_and_a_test_file():
    assert read_classes(table(y=["Yes", "No"]), "y", positive="no")[1] == ("Yes", "No")
    assert read_classes(table(y=[True, True]), "y", classes=("No", "Yes"))[0].tolist() == [1, 1]
    with pytest.raises(InputError, match="positive='maybe'"):
        read_classes(table(y=["Yes", "No"]), "y", positive="maybe")
    with pytest.raises(InputError, match=r"'Perhaps'.*row 2"):
        read_classes(table(y=["Yes", "Perhaps"]), "y", classes=("No", "Yes"))
    with pytest.raises(InputError, match="200 classes"):
        read_classes(table(y=range(200)), "y")


def test_usual_names():
    raw = table(**{"Customer ID": [1], "cutoff": [1], "Label": [1]})
    found = [recognise(raw, kind) for kind in ("customer", "cutoff", "label", "event")]
    assert found == ["Customer ID", "cutoff", "Label", None]
