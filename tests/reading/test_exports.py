"""Files as people save them, through the commands."""

import unicodedata
from functools import cache

import polars as pl
import pytest
from samples import FEW, accounts, same_scores, shop
from typer.testing import CliRunner

import forewarn as fw
from forewarn.cli.main import app

OPTIONS = {"log": "--predict churn --horizon 14d", "table": "--target churned"}
KEYS = {"log": "customer_id", "table": "account_id"}


@cache
def sample(kind):
    if kind == "table":
        return accounts().with_columns(
            (pl.col("spend") * 100).round(2), pl.col("city").str.replace("city", "Zürich,")
        )
    return shop().with_columns(
        pl.col("customer_id").str.slice(1).cast(pl.Int64) + 17_000,
        pl.col("timestamp").dt.truncate("1m"),
        pl.col("event_type").replace({"visit": "café visit"}),
        (pl.col("amount") * 40).round(2),
    )


@cache
def model(kind):
    outcome = {"outcome": fw.Churn("14d")} if kind == "log" else {"target": "churned"}
    return fw.train(sample(kind), **outcome, **FEW)


def with_money(frame, spell):
    return frame.with_columns(pl.col(pl.Float64).map_elements(spell, return_dtype=pl.String))


def windows(frame):
    frame = with_money(frame, "${:,.2f}".format).rename(str.upper)
    text = frame.write_csv(
        line_terminator="\r\n", date_format="%-m/%-d/%Y", datetime_format="%-m/%-d/%Y %-I:%M %p"
    )
    return text.encode("cp1252")


def excel(frame):
    """Its "Unicode text", with a title, a total and dates that have lost their format."""
    days = pl.selectors.temporal().cast(pl.Datetime("ms")).dt.epoch("s") / 86_400 + 25_569
    text = frame.with_columns(days).write_csv(separator="\t", line_terminator="\r\n")
    tabs = "\t" * (frame.width - 1)
    return f"Export{tabs}\r\n{tabs}\r\n{text}Total{tabs}\r\n{tabs}\r\n".encode("utf-16")


def european(frame):
    frame = with_money(frame, lambda amount: f"{amount:,.2f}".translate(str.maketrans(",.", ".,")))
    text = frame.select(reversed(frame.columns)).write_csv(
        separator=";", date_format="%d.%m.%Y", datetime_format="%d.%m.%Y %H:%M"
    )
    return f"sep=;\n{text}".encode("utf-8-sig")


def mac(frame):
    return unicodedata.normalize("NFD", frame.write_csv(line_terminator="\r")).encode()


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(command, status=0):
    result = CliRunner().invoke(app, command, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def scores(kind, content, write, options=""):
    """As the text of the file, and what the command printed."""
    model(kind).save("m.forewarn")
    write(content, "in.csv")
    output = run(f"score m.forewarn in.csv --out out.csv {options}")
    return pl.read_csv("out.csv", infer_schema=False).cast({"probability": pl.Float64}), output


@pytest.mark.parametrize("save", [windows, excel, european, mac])
@pytest.mark.parametrize("kind", OPTIONS)
def test_any_save_scores_and_trains_the_same(kind, save, write):
    expected = model(kind).score(sample(kind))
    found, _ = scores(kind, save(sample(kind)), write)
    same_scores(found.rename(str.lower), expected, KEYS[kind])
    run(f"train in.csv {OPTIONS[kind]} --model stepwise --folds 2 --max-features 4 --out again.forewarn")
    same_scores(fw.load("again.forewarn").score(sample(kind)), expected, KEYS[kind])


@pytest.mark.parametrize("kind", OPTIONS)
def test_identifiers_are_written_back_as_they_came(kind, write):
    key, expected = KEYS[kind], model(kind).score(sample(kind))
    odd = ["007", "7", "9223372036854775806", "9223372036854775807", "9999999999999999999"]
    renamed = pl.col(key).cast(pl.String).replace(expected[key].cast(pl.String).head(5).to_list(), odd)
    found, _ = scores(kind, sample(kind).with_columns(renamed).write_csv(), write)
    same_scores(found, expected.with_columns(renamed), key)


def test_a_float_spelling_and_an_integer_column_are_one_customer(write):
    log, expected = sample("log"), model("log").score(sample("log"))
    write(log.gather_every(2).cast({"customer_id": pl.Float64}).write_csv(), "log/a.csv")
    log.gather_every(2, offset=1).write_parquet("log/b.parquet")
    write(f"Customer ID\n{expected['customer_id'][0]}.0\n", "called.csv")
    found = model("log").score("log")
    same_scores(found.with_columns(pl.col("customer_id").cast(pl.Float64).cast(pl.Int64)), expected)
    flagged = model("log").score(log, top=1, exclude="called.csv").filter("flagged")
    assert flagged["customer_id"].to_list() == [expected["customer_id"][1]]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("a,01/02/2024\nb,03/04/2024", "--date-format"),
        ("a,2024-01-01\nb,2024-01-02,7", "in.csv, line 3 has 3 fields"),
        ("a,2024-01-01\nb,soon", "'soon' in column 'date' (in.csv, line 3)"),
        ("a,2024-01-01\nb\0,2024-01-02", "line 3 has a NUL"),
    ],
)
def test_a_refusal_names_its_cause(rows, message, write):
    write(f"user,date\n{rows}\n", "in.csv")
    assert message in run(f"train in.csv {OPTIONS['log']}", status=2)


def test_the_summary_counts_rows_with_no_customer_and_lists_a_unique_column(write):
    log = sample("log").with_columns(event_id=pl.format("e{}", pl.int_range(pl.len())))
    write(log.write_csv() + ",2024-03-01T00:00:00,purchase,1,phone,x\n" * 37, "in.csv")
    output = " ".join(run(f"train in.csv {OPTIONS['log']} --model stepwise --folds 2 --size 2").split())
    assert "left out 37: no customer" in output
    assert "not used: event_id" in output


def test_units_and_totals_are_no_customers(write):
    header, _, rows = sample("table").write_csv().partition("\n")
    found, output = scores("table", f"{header}\n,,(years),,$,,\n{rows}Total,,19584,,1004929.5,,\n", write)
    same_scores(found, model("table").score(sample("table")), "account_id")
    assert "line 2, which holds units" in output
    assert "line 603, which holds a footer" in output
    found, _ = scores("table", f"{header}\n{rows}Total,pro,40,,,,\n", write)
    assert found["account_id"][-1] == "Total"


@pytest.mark.parametrize(
    ("kind", "usual", "typed"),
    [("table", "basic", "Basic"), ("table", "basic", "basic."), ("log", "café visit", "café\xa0visit")],
)
def test_a_label_typed_another_way_is_named(kind, usual, typed, write):
    _, output = scores(kind, sample(kind).write_csv().replace(usual, typed, 1), write)
    assert f"{typed!r} is not counted as" in output
    assert repr(usual) in output
