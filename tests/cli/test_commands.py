import contextlib
import json
import os
import select
import signal
import subprocess
import sys

import polars as pl
import pytest
from samples import accounts, log_model, same_scores, shop, table_model
from typer.testing import CliRunner

import forewarn as fw
from forewarn.cli.main import app

TRAIN = "train log.csv --predict churn --horizon 14d --model stepwise --size 3 --out m.forewarn"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shop().write_csv("log.csv")
    accounts().write_csv("table.csv")


def run(command, status=0):
    result = CliRunner().invoke(app, command, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def python(code, **environment):
    result = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, env=os.environ | environment
    )
    assert result.returncode == 0, result.stderr
    return result


def test_train_and_score_as_python_does(tmp_path):
    printed = run(TRAIN).stdout
    model = fw.train(shop(), fw.Churn("14d"), model="stepwise", size=3)
    for text in ("customer: customer_id", "baseline", "Deviance", f"{model.results.auc:.3f}", "m.html"):
        assert text in printed
    assert model.results.drivers["topic"][0] in printed
    assert "<svg" in (tmp_path / "m.html").read_text()
    figures = json.loads(run("score m.forewarn log.csv --out s.parquet --top 5 --json").stdout)
    assert (figures["rows"], figures["flagged"]) == (len(model.score(shop())), 5)
    same_scores(pl.read_parquet("s.parquet"), model.score(shop()))


def test_evaluate_prints_one_json_object(tmp_path):
    log_model().save("m.forewarn")
    figures = json.loads(run("evaluate m.forewarn log.csv --by device --json").stdout)
    assert figures["auc"] == pytest.approx(log_model().evaluate(shop()).auc)
    assert "tablet" in (tmp_path / figures["files"]["report"]).read_text()
    assert "tablet" in run("evaluate m.forewarn log.csv --by device").stdout


def test_features_encode_and_sql(tmp_path):
    shop().with_columns(pl.col("event_type").replace("visit", "=1+1")).write_csv("log.csv")
    run("features log.csv --at 2024-03-01 --at 2024-04-01 --windows 0,7 --measures count --out f.csv")
    assert pl.read_csv("f.csv").columns == [
        "customer_id",
        "cutoff",
        "any_count_7d_0d",
        "purchase_count_7d_0d",
        "'=1+1_count_7d_0d",
    ]
    run("features log.csv --predict event:purchase --horizon 7d --measures recency --out f.parquet")
    assert pl.read_parquet("f.parquet").columns[-2:] == ["label", "days_to_outcome"]
    run("encode table.csv --target churned --test table.csv --out coded.csv")
    assert pl.read_csv("coded_test.csv")["plan_r"].n_unique() == 3
    table_model().save("m.forewarn")
    query = run("sql m.forewarn --dialect sqlite --table t --use stepwise").stdout
    assert query.strip() == table_model().to_sql("sqlite", "t", use="stepwise").strip()


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("train nowhere.csv --target y", "no file at nowhere.csv"),
        ("train table.csv --target churned --out table.csv", "is also an input"),
        ("train table.csv --target churned --out missing/m.forewarn", "does not exist"),
        ("train table.csv --target churned --out m.html", "would overwrite the model"),
        ("train table.csv --target churned --role age=colour", "cannot be 'colour'"),
        ("train log.csv --predict churn", "try --horizon"),
        ("score log.csv log.csv --out s.csv", "is not a forewarn model"),
        ("features log.csv --out f.txt", "End --out with .csv or .parquet"),
        ("features log.csv --out log.csv", "is also an input"),
    ],
)
def test_bad_input_exits_with_2_and_writes_nothing(command, message, tmp_path):
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    result = run(command, 2)
    assert message in result.stderr
    assert not result.stdout
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_warning_goes_to_standard_error():
    table_model().save("m.forewarn")
    accounts().with_columns(pl.col("age") * 12).write_csv("table.csv")
    assert "Warning: The input looks unlike" in run("score m.forewarn table.csv --out s.csv").stderr


def test_help_and_stepwise_scoring_import_nothing_heavy():
    log_model().save("m.forewarn")
    code = (
        "import sys; from forewarn.cli.main import app; app({!r}.split(), standalone_mode=False);"
        "assert not {{name.split('.')[0] for name in sys.modules}} & {!r}"
    )
    python(code.format("--help", {"numpy", "polars", "numba"}))
    python(
        code.format("score m.forewarn log.csv --use stepwise --out s.csv", {"sklearn", "lightgbm", "pandas"})
    )


def test_another_process_with_one_thread_gives_the_same_scores_quietly():
    code = (
        "import forewarn as fw; model = fw.train('log.csv', fw.Churn('14d'), trials=2, folds=2);"
        "model.score('log.csv', out='s.parquet')"
    )
    result = python(code, NUMBA_NUM_THREADS="1", POLARS_MAX_THREADS="1", OMP_NUM_THREADS="1")
    assert result.stdout + result.stderr == ""
    same_scores(
        pl.read_parquet("s.parquet"), fw.train("log.csv", fw.Churn("14d"), trials=2, folds=2).score("log.csv")
    )


@pytest.mark.skipif(os.name != "posix", reason="needs a terminal and signals")
def test_a_terminal_shows_progress_and_ctrl_c_finishes_with_the_best_so_far():
    import pty

    screen, terminal = pty.openpty()
    command = "-m forewarn train table.csv --target churned --model boosted --budget 1h --json"
    with subprocess.Popen(
        [sys.executable, *command.split()],
        stdout=subprocess.PIPE,
        stderr=terminal,
        env=os.environ | {"TERM": "xterm"},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        os.close(terminal)
        shown = b""
        while b"Tuning LightGBM" not in shown:
            shown += os.read(screen, 4096)
        process.send_signal(signal.SIGINT)
        with contextlib.suppress(OSError):
            while select.select([screen, process.stdout], [], [])[0] == [screen]:
                os.read(screen, 4096)
        figures = json.loads(process.stdout.read())
    assert process.returncode == 0
    assert figures["search"]["boosted"]["interrupted"]
    assert fw.load("model.forewarn").results.auc == figures["auc"]


def test_ctrl_c_elsewhere_stops_and_keeps_the_old_model(monkeypatch, tmp_path):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    (tmp_path / "m.forewarn").write_text("old")
    monkeypatch.setattr("zipfile.ZipFile.writestr", interrupt)
    run(TRAIN, 130)
    assert (tmp_path / "m.forewarn").read_text() == "old"
    assert len(list(tmp_path.iterdir())) == 3
