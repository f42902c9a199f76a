import bz2
import gzip
import io
import lzma
import subprocess
import sys
import zipfile

import pandas as pd
import polars as pl
import pyarrow
import pytest
import xlsxwriter

from forewarn.errors import InputError
from forewarn.io.sources import FileOptions, read_frame
from forewarn.logs.reading import read_events

HEADER = "customer_id,timestamp,amount\n"


def csv(frame, **options):
    return frame.write_csv(**{"datetime_format": "%Y-%m-%d %H:%M:%S", **options})


def european(frame):
    return csv(frame, separator=";", decimal_comma=True, datetime_format="%d.%m.%Y %H:%M")


def zipped(text):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("events.csv", text)
    return buffer.getvalue()


SAVES = {
    "plain": csv,
    "windows": lambda f: csv(f, line_terminator="\r\n").encode("cp1252"),
    "excel utf-8": lambda f: csv(f, datetime_format="%-m/%-d/%Y %-I:%M %p").encode("utf-8-sig"),
    "excel unicode text": lambda f: csv(f, separator="\t", line_terminator="\r\n").encode("utf-16"),
    "european": lambda f: european(f).encode("cp1252"),
    "european with a title": lambda f: "Umsatz, 2024;;;;\nStand:;01.04.2024;;;\n;;;;\n" + european(f),
    "separator hint": lambda f: "sep=;\n" + european(f),
    "old mac": lambda f: csv(f, line_terminator="\r"),
    "pipes": lambda f: csv(f, separator="|"),
    "all quoted": lambda f: csv(f, quote_style="always"),
    "padded quotes": lambda f: csv(f, quote_style="always").replace('","', '", "'),
    "bare quotes": lambda f: csv(f).replace('"5"" nail"', '5" nail'),
    "empty rows": lambda f: "\n\n" + csv(f).replace("\n", "\n\n,,,,\n \n"),
    "trailing separators": lambda f: csv(f).replace("\n", ",,\n"),
    "comments": lambda f: "# from the shop, by day, in euros, with tax, unaudited\n" + csv(f),
    "joined files": lambda f: csv(f.head(300)) + csv(f.tail(-300)),
    "shouting header": lambda f: csv(f.rename(lambda name: name.upper().replace("_", " "))),
    "pandas index": lambda f: f.to_pandas().to_csv(),
    "gzip": lambda f: gzip.compress(csv(f).encode()),
    "bzip2": lambda f: bz2.compress(csv(f).encode()),
    "xz": lambda f: lzma.compress(csv(f).encode()),
    "zstd": lambda f: pyarrow.compress(csv(f).encode(), "zstd", asbytes=True),
    "zip": lambda f: zipped(csv(f)),
}


@pytest.mark.parametrize("save", SAVES.values(), ids=SAVES)
def test_a_log_saved_another_way_is_the_same_log(save, purchases, write, contents):
    log = read_events(write(save(purchases)))
    assert contents(log) == contents(read_events(purchases))
    assert log.census == read_events(purchases).census


@pytest.mark.parametrize("suffix", ["parquet", "ndjson", "json", "xlsx"])
def test_other_formats(suffix, purchases, tmp_path, contents):
    path = tmp_path / f"events[1].{suffix}"
    getattr(purchases, f"write_{suffix.replace('xlsx', 'excel')}")(path)
    assert contents(read_events(path)) == contents(read_events(purchases))


def test_frames(purchases, contents):
    pandas = purchases.to_pandas()
    sources = (
        purchases.lazy(),
        pandas,
        pandas.set_index("timestamp"),
        pandas.astype("category"),
        pandas.astype(object),
    )
    for source in sources:
        assert contents(read_events(source)) == contents(read_events(purchases))
    assert read_events(pandas).from_pandas


def test_mostly_blank_first_rows_do_not_hide_a_header_with_an_unnamed_column(write):
    frame = read_frame(write(",a,b,c,d\n0,1,,,\n1,,,,\n" + "2,3,4,5,6\n" * 9)).frame
    assert (frame.columns, frame.height) == (["Unnamed: 0", *"abcd"], 11)


def test_a_pandas_column_of_mixed_objects():
    frame = pd.DataFrame({"user": [7, "007", None, 7.0], "date": "2024-01-01"})
    assert read_events(frame).customer_keys.to_list() == ["007", "7"]


def test_a_folder_glob_or_list_with_columns_in_any_order(purchases, write, tmp_path, contents):
    first = write(csv(purchases.head(200)), "log/a.csv")
    rest = purchases.tail(-200).select(reversed(purchases.columns)).rename(str.upper)
    rest.write_parquet(second := tmp_path / "log/b.parquet")
    write("Exported nightly", "log/README.txt")
    for source in (tmp_path / "log", f"{tmp_path}/log/?.*", [first, second]):
        assert contents(read_events(source)) == contents(read_events(purchases))


def test_files_with_different_columns(write):
    paths = [
        write(HEADER + "a,2024-01-01,1\n", "a.csv"),
        write("customer_id,timestamp\nb,2024-01-02\n", "b.csv"),
    ]
    with pytest.raises(InputError, match=r"b\.csv do not both have 'amount'"):
        read_events(paths)
    assert read_events(paths, drop="amount").census.events == 2


def test_a_workbook_with_a_title_and_two_sheets(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "book.xlsx") as book:
        for name, day in (("Good", "2024-01-02"), ("Bad", "soon")):
            sheet = book.add_worksheet(name)
            sheet.write("B2", "Sales")
            for index, row in enumerate([("user", "date", "amount"), (7, "2024-01-01", 1 / 3), (8, day, 2)]):
                sheet.write_row(3 + index, 1, row)
    with pytest.raises(InputError, match=r"'Good', 'Bad'.*sheet="):
        read_events(path)
    assert read_events(path, sheet="good").value("amount") == pytest.approx([1 / 3, 2], rel=1e-8)
    with pytest.raises(InputError, match=r"'soon'.*sheet 'Bad', row 6"):
        read_events(path, sheet="Bad")


def test_nested_json_fields_are_columns(write):
    path = write('{"user": 1, "time": 1709251200, "order": {"total": 2.5}}\n', "log.jsonl")
    assert read_events(path).value("order.total").tolist() == [2.5]


def test_columns_aligned_by_spaces(write):
    log = read_events(
        write(" customer_id  date amount\r\n 00001 19970101   11.77\r\n 00002 19970112  112.00\r\n")
    )
    assert (log.customers.to_list(), log.value("amount").tolist()) == (["00001", "00002"], [11.77, 112])


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        ("Customer ID\n007\n7\n", ["Customer ID"]),
        ("user,tags\n1,a;b\n2,c;d\n", ["user", "tags"]),
        ("user;Amount, EUR\n1;1,5\n2;2,5\n", ["user", "Amount, EUR"]),
        ("a,a,\n1,2,3\n4,5,6\n", ["a", "a_2", "Unnamed: 2"]),
        ("# of visits,b\n1,2\n3,4\n", ["# of visits", "b"]),
    ],
)
def test_headers(text, columns, write):
    frame = read_frame(write(text)).frame
    assert (frame.columns, frame.height) == (columns, 2)


def test_an_accent_far_into_a_windows_file(write):
    text = "user,date,event\n" + "1,2024-01-01,view\n" * 9000 + "2,2024-01-01,café\n"
    for encoding in ("cp1252", "utf-8"):
        assert read_events(write(text.encode(encoding))).types == ("café", "view")


def test_a_stated_encoding_and_separator(write):
    path = write("user~event\n1~вход\n".encode("cp1251"))
    assert read_frame(path, FileOptions("~", "cp1251")).frame.rows() == [("1", "вход")]
    with pytest.raises(InputError, match="encoding="):
        read_frame(path, FileOptions(encoding="utf-8"))


@pytest.mark.parametrize("good_rows", [0, 1, 500])
@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("b,2024-01-02,1,234", r"events\.csv, line {} has 4 fields.*'234'"),
        ("b,2024-02-30,1", r"'2024-02-30' in column 'timestamp' \(.*events\.csv, line {}\)"),
        ('b,2024-01-02,"1', r"events\.csv, line {} has a quote"),
    ],
)
def test_a_bad_row_is_named_by_file_line_and_value(row, message, good_rows, write):
    text = "Title\n\n" + HEADER + '"a\nb",2024-01-01,1\n\n' + "a,2024-01-01,1\n" * good_rows + row
    with pytest.raises(InputError, match=message.format(7 + good_rows)):
        read_events(write(text))


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        (b"", "a.csv", "is empty"),
        (HEADER, "a.csv", "no events"),
        ('{"user": 1}\n\n{"user": NaN}\n', "a.jsonl", "line 3, .*NaN"),
        (b"PAR1 and no more", "a.parquet", "as Parquet"),
        (gzip.compress(HEADER.encode(), mtime=0)[:-9], "a.csv.gz", "Cannot read"),
        (b"PK\x03\x04", "a.xlsx", "as a workbook"),
        (b"{nonsense", "a.jsonl", "as JSON"),
        (bytes(range(256)), "a.bin", "encoding="),
    ],
)
def test_files_that_hold_no_log(content, name, message, write):
    with pytest.raises(InputError, match=message):
        read_events(write(content, name))


@pytest.mark.parametrize("source", ["nowhere.csv", "x" * 5000, "", [], 7, None, pl.DataFrame()])
def test_sources_that_are_not_there(source):
    with pytest.raises(InputError):
        read_events(source)


@pytest.mark.parametrize("form", ["csv", "parquet"])
def test_reading_needs_neither_pandas_nor_scikit_learn(form, purchases, write):
    getattr(purchases, f"write_{form}")(path := write("", f"log.{form}"))
    code = (
        "import sys; from forewarn.logs import reading as events; from forewarn.columns import tables; "
        "events.read_events(sys.argv[1]).customer_hashes;print({'pandas', 'sklearn'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code, path], text=True) == "set()\n"
