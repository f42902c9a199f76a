"""Files as warehouses, analytics tools, R and spreadsheets write them."""

import gzip
import json
import tracemalloc
import uuid
import warnings
import zipfile
from datetime import UTC, datetime

import duckdb
import polars as pl
import pyarrow
import pytest
import xlsxwriter
from pyarrow import parquet

import forewarn as fw
from forewarn.columns.dates import format_time
from forewarn.columns.tables import read_keys
from forewarn.io import sources
from forewarn.io.outputs import write_frames
from forewarn.io.sources import Reader, read_frame
from forewarn.limits import LIMITS

TABLE = "id,plan,seats,left\n" + "".join(f"A{n},pro,{n},{n % 2}\n" for n in range(40))


@pytest.mark.parametrize("memory", [None, "20kB"])
@pytest.mark.parametrize("form", ["parquet", "csv"])
def test_partition_folders_are_columns(form, memory, purchases, tmp_path, contents):
    duckdb.sql(f"COPY purchases TO '{tmp_path}/run=7' (FORMAT {form}, PARTITION_BY (event_type, product))")
    folder = tmp_path / "run=7"
    for source in (folder, f"{folder}/**/*.{form}", sorted(folder.rglob(f"*.{form}"))):
        assert contents(fw.read_events(source, memory=memory)) == contents(fw.read_events(purchases))


def test_a_glob_follows_symbolic_links(write, tmp_path):
    write("user\n1\n", "log/a/0.csv")
    (tmp_path / "log/a/1.csv").symlink_to(other := write("user\n2\n", "other/0.csv"))
    (tmp_path / "log/b").symlink_to(other.parent)
    assert read_frame(tmp_path / "log/*/*.csv").frame["user"].to_list() == ["1", "2", "2"]


def test_a_partition_may_be_the_time_or_blank(write):
    write("user\n1\n", "log/date=2024-01-02/0.csv")
    folder = write("user\n2\n", "log/date=__HIVE_DEFAULT_PARTITION__/0.csv").parents[1]
    assert read_frame(folder).frame.rows() == [("1", "2024-01-02"), ("2", None)]


@pytest.mark.parametrize(
    ("marker", "kind"),
    [("_delta_log/0.json", "Delta"), ("metadata/v1.metadata.json", "Iceberg"), (".hoodie/0.commit", "Hudi")],
)
def test_a_lake_table_is_refused(marker, kind, purchases, write, tmp_path):
    write("{}", f"lake/{marker}")
    for name in ("old", "new"):
        purchases.write_parquet(write("", f"lake/data/day=1/{name}.parquet"))
    for source in ("lake", "lake/data", "lake/**/*.parquet"):
        with pytest.raises(fw.InputError, match=kind):
            fw.read_events(tmp_path / source)


def test_a_parquet_table_may_gain_a_column(write, tmp_path):
    pl.DataFrame({"id": [1]}).write_parquet(write("", "t/a.parquet"))
    pl.DataFrame({"plan": "pro", "id": [2]}).write_parquet(tmp_path / "t/b.parquet")
    with pytest.warns(fw.InputWarning, match="'plan'"):
        assert read_frame(tmp_path / "t").frame.rows() == [(1, None), (2, "pro")]
    pl.DataFrame({"other": [2]}).write_parquet(tmp_path / "t/c.parquet")
    with pytest.raises(fw.InputError, match="do not both have"):
        read_frame(tmp_path / "t")


def json_lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


@pytest.mark.parametrize("memory", [None, "20kB"])
@pytest.mark.parametrize("packing", ["one file", "folder", "zip"])
def test_json_keys_that_come_and_go(packing, memory, write, tmp_path):
    records = [{"user": n % 9, "time": 1709251200 + 3600 * n, "extra": {}, "tags": []} for n in range(400)]
    for record in records[300:]:
        record |= {"extra": {"price": 2.5}, "tags": [{"key": "a"}]}
    parts = {
        f"7/{n}.json.gz": gzip.compress(json_lines(records[n : n + 100]).encode()) for n in range(0, 400, 100)
    }
    with zipfile.ZipFile(tmp_path / "zip", "w") as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
            write(content, f"folder/{name}")
    write(json_lines(records), "one file")
    log = fw.read_events(tmp_path / packing, memory=memory)
    assert (log.census.events, log.schema.values, log.schema.texts) == (400, ("extra.price",), ())
    assert sum(pl.Series(part.value("extra.price")).fill_nan(0).sum() for part in log.parts()) == 250


def test_a_json_key_whose_type_varies(write):
    path = write(json_lines({"a": {"b": value}} for value in (True, 2, [1], "x")), "log.jsonl")
    assert read_frame(path).frame["a.b"].to_list() == ["true", "2", None, "x"]


def test_uuids_are_spelled_as_in_a_csv(tmp_path):
    key = uuid.UUID(int=2**127 + 12345)
    duckdb.sql(f"COPY (SELECT '{key}'::UUID AS id, 12::DECIMAL(38) AS n) TO '{tmp_path}/t.parquet'")
    for source in (tmp_path / "t.parquet", pl.read_parquet(tmp_path / "t.parquet")):
        assert [read_keys(read_frame(source), name)[0] for name in ("id", "n")] == [str(key), "12"]


def test_parquet_columns_of_json_and_intervals_do_not_stop_the_reading(tmp_path):
    duckdb.sql(f"COPY (SELECT '[1]'::JSON AS extra, INTERVAL 1 DAY AS wait) TO '{tmp_path}/t.parquet'")
    assert read_keys(read_frame(tmp_path / "t.parquet"), "extra").to_list() == ["[1]"]


@pytest.mark.parametrize("zone", [None, "+05:30", "GMT+8", "Z"])
def test_parquet_instants_are_converted(zone, tmp_path):
    times = pyarrow.array([datetime(2024, 7, 1, tzinfo=UTC)]).cast(pyarrow.timestamp("us", zone))
    table = pyarrow.table({"user": [1], "time": times})
    parquet.write_table(table, tmp_path / "t.parquet", use_deprecated_int96_timestamps=zone is None)
    log = fw.read_events(tmp_path / "t.parquet", timezone="Europe/Paris")
    assert (format_time(log.times[0]), log.schema.zoned) == ("2024-07-01 02:00:00", True)


@pytest.mark.parametrize("first", [1234567890123456789, 4000123412341230])
def test_long_identifiers_in_a_workbook_must_be_text(first, tmp_path):
    keys = [first, first + 7770]
    with xlsxwriter.Workbook(path := tmp_path / "book.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column("A1", ["numbers", *keys])
        sheet.write_column("B1", ["texts", *(str(key + 3) for key in keys)])
    assert read_keys(read_frame(path), "texts").to_list() == [str(key + 3) for key in keys]
    with pytest.raises(fw.InputError, match="rounded"):
        read_keys(read_frame(path), "numbers")


def test_round_identifiers_as_r_writes_them(write):
    assert read_keys(read_frame(write("id\n99999\n1e+05\n1.2e+07\n")), "id").to_list() == [
        "99999",
        "100000",
        "12000000",
    ]
    with pytest.raises(fw.InputError, match="rounded"):
        read_keys(read_frame(write("id\n1.23457e+11\n")), "id")


@pytest.mark.parametrize(
    "footer",
    [
        "\n\nRenewals\nConfidential\nGenerated 5/3/2024 9:12 AM\n",
        "(40 rows)\n\n",
        "\nTotal,,780,20\n\n© 2024 Acme, Inc.\n",
    ],
)
def test_a_footer_is_left_out(footer, write):
    with pytest.warns(fw.InputWarning, match="a footer"):
        assert read_frame(write(TABLE + footer)).frame.equals(read_frame(write(TABLE)).frame)


@pytest.mark.parametrize(
    "text", [TABLE + "A40,,,\n\n77\n", TABLE.replace("A", "Ann Lee ") + "Bo Li,,,\nAl,,,\n"]
)
def test_customers_with_only_an_identifier_are_no_footer(text, write):
    with warnings.catch_warnings(action="error"):
        assert read_frame(write(text)).frame.height == 42


def test_a_footer_under_a_log(write):
    path = write("date,user,event\n" + "2024-01-01,a,view\n" * 900 + "\nExported by Ann\n")
    with pytest.warns(fw.InputWarning, match="line 903"):
        assert [fw.read_events(path, memory=cap).census.events for cap in (None, "20kB")] == [900, 900]


@pytest.mark.parametrize("stray", ["", 'c,5" nail\n'])
def test_a_very_long_field(stray, write):
    assert (
        read_frame(write(f'id,note\na,"{"x, " * 100_000}"\nb,y\n{stray}')).frame["note"][0] == "x, " * 100_000
    )


def test_a_table_of_text_with_an_unnamed_index(write):
    frame = read_frame(write(",plan,left\n" + "".join(f"{name},pro,no\n" for name in "abcdefgh"))).frame
    assert (frame.columns, frame.height) == (["Unnamed: 0", "plan", "left"], 8)


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("cp1250", "płatność zamówienie"),
        ("cp1250", "nákup přihlášení"),
        ("cp1251", "покупка просмотр"),
        ("cp1251", "вход"),
        ("shift_jis", "購入 閲覧"),
        ("shift_jis", "ログイン"),
        ("gbk", "购买 浏览"),
        ("cp1252", "£5"),
        ("cp1252", "España"),
        ("cp1252", "Città Genève Tromsø"),
        ("utf-16-le", "view"),
        ("utf-32", "вход"),
    ],
)
def test_encodings(encoding, words, write):
    rows = ["1,2024-01-01,view\n" * 300, *(f"2,2024-01-02,{word}\n" for word in words.split())]
    path = write("".join(["user,date,event\n", *rows]).encode(encoding))
    assert set(read_frame(path).frame["event"]) == {"view", *words.split()}


def test_a_file_that_unpacks_a_thousandfold_comes_in_small_batches(write, monkeypatch):
    path = write(
        gzip.compress(b"user,date,note\n" + (b"1,2024-01-01," + b"x" * 9999 + b"\n") * 3000), "log.csv.gz"
    )
    reader = Reader(path)
    assert reader.size() > 1000 * path.stat().st_size
    assert max(raw.frame.height for raw in reader.batches(size=10**6)) < 150
    monkeypatch.setattr(sources, "machine_memory", lambda: 10**7)
    with pytest.raises(fw.InputError, match="more memory"):
        read_frame(path)


@pytest.mark.parametrize("name", ["log.csv.gz", "log.jsonl.gz"])
def test_an_endless_line_is_refused_without_being_held(name, write):
    path = write(gzip.compress(b"x" * 10**7, 1) * 60, name)
    tracemalloc.start()
    with pytest.raises(fw.InputError, match="has a line of over"):
        Reader(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < LIMITS["bytes in a line"]


def test_written_text_is_no_formula_and_reads_back(tmp_path):
    keys = ["-Nx3", "=1+1", "@SUM(A1)", "+4915"]
    frame = pl.DataFrame({"@user": keys, "-plan": ["-pro", "+1+1", "-12.5", None]})
    write_frames([frame], path := tmp_path / "out.csv")
    assert path.read_text().split() == [
        "'@user,'-plan",
        "-Nx3,'-pro",
        "'=1+1,'+1+1",
        "'@SUM(A1),-12.5",
        "+4915,",
    ]
    assert {name: read_keys(read_frame(path), name).to_list() for name in frame.columns} == frame.to_dict(
        as_series=False
    )


def test_a_header_keeps_its_own_spelling_beside_the_tidy_one(write):
    assert read_frame(write('id,"Total\nspend"\na,1\n')).headers == {"Total spend": "Total\nspend"}
