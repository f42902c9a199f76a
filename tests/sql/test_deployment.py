"""The examples of docs/deployment.md that need dbt or MLflow. Neither may send anything anywhere."""

import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import duckdb
import polars as pl
import pytest
from samples import FEW, day, shop
from sql.engines import setting
from sql.made_models import assert_same_scores
from typer.testing import CliRunner

import forewarn as fw
from forewarn.cli.main import app

PAGE = (Path(__file__).parents[2] / "docs/deployment.md").read_text(encoding="utf-8")
SILENT = {"DO_NOT_TRACK": "1", "DBT_SEND_ANONYMOUS_USAGE_STATS": "false", "MLFLOW_DISABLE_TELEMETRY": "true"}
EVENTS = shop().with_columns(pl.col("event_type").replace("visit", "{{ visit }} {% raw %}"))


def example(language):
    return re.search(rf"^```{language}\n(.*?)^```", PAGE, re.DOTALL | re.MULTILINE)[1]


@pytest.fixture(scope="module")
def model():
    return fw.train(EVENTS, fw.Churn("14d", activity=EVENTS["event_type"].min()), **FEW)


@pytest.fixture
def folder(tmp_path, monkeypatch, model):
    monkeypatch.chdir(tmp_path)
    model.save("m.forewarn")
    return tmp_path


def test_dbt_builds_and_tests_the_scores(model, folder):
    dbt, events = Path(setting("FOREWARN_DBT")), EVENTS.to_arrow()
    with duckdb.connect("shop.duckdb") as connection:
        connection.execute("CREATE SCHEMA app")
        connection.from_arrow(events).create("app.events")
    Path("models").mkdir()
    files = {
        "dbt_project.yml": {
            "name": "shop",
            "profile": "shop",
            "flags": {"send_anonymous_usage_stats": False},
        },
        "profiles.yml": {
            "shop": {"target": "t", "outputs": {"t": {"type": "duckdb", "path": "shop.duckdb"}}}
        },
        "models/sources.yml": {"version": 2, "sources": [{"name": "app", "tables": [{"name": "events"}]}]},
    }
    for name, content in files.items():
        Path(name).write_text(json.dumps(content))
    export, build = (shlex.split(line)[2:] for line in example("console").splitlines())
    assert CliRunner().invoke(app, [*export, "--at", str(day(230))], catch_exceptions=False).exit_code == 0
    env = SILENT | {"HOME": str(folder), "PATH": os.environ["PATH"]}
    built = subprocess.run([dbt, *build], env=env, capture_output=True, text=True)
    assert re.search(r"PASS=5 WARN=0 ERROR=0", built.stdout), built.stdout
    with duckdb.connect("shop.duckdb") as connection:
        assert_same_scores(connection.sql("FROM churn_scores").pl(), model.score(EVENTS, at=day(230)))


def test_a_dbt_model_refers_to_another_and_holds_no_other_template(model, folder):
    text = model.to_sql("snowflake", "stg_events", dbt="scores.sql")
    assert Path("scores.sql").read_text(encoding="utf-8") == text
    assert set(re.findall(r"\{[{%#].*?[}%#]\}", text)) <= {
        "{{ config(materialized='table') }}",
        "{{ ref('stg_events') }}",
        "{{ '{' }}",
    }
    assert "{{ ref('stg_events') }}" in text
    assert '- name: "PROBABILITY"' in Path("scores.yml").read_text(encoding="utf-8")
    with pytest.raises(fw.InputError, match="dbt cannot refer to"):
        model.to_sql("duckdb", "a.b.c", dbt="scores.sql")


def test_mlflow_keeps_the_model_and_its_metrics(model, folder):
    if os.environ.get("FOREWARN_ENGINES") != "required":
        pytest.skip("MLflow runs only with FOREWARN_ENGINES=required")
    report = "\nprint(mlflow.get_run(run.info.run_id).data.metrics['auc'], restored.results.auc)"
    env = os.environ | SILENT | {"MLFLOW_TRACKING_URI": f"sqlite:///{folder}/runs.db"}
    printed = subprocess.check_output([sys.executable, "-c", example("py") + report], env=env, text=True)
    assert list(map(float, printed.split()[-2:])) == pytest.approx([model.results.auc] * 2)
