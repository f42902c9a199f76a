"""The default model's query on DuckDB, beside `score`, from the same Parquet file."""

from functools import partial
from pathlib import Path

from benchmarks.case import Case, Work
from benchmarks.simulated import event_log

_AT = "2024-12-01"
_EVENTS = 2_600_000
"""With about 20 for each customer, these give a little over 100,000 customers to score."""


def _model(path: Path):
    import forewarn as fw

    saved = path.with_suffix(".forewarn")
    if not saved.exists():
        fw.train(path, fw.Churn("30d", active="all")).save(saved)
    return fw.load(saved)


def _duckdb(path: Path) -> Work:
    import duckdb

    query, connection = _model(path).to_sql("duckdb", "events", at=_AT), duckdb.connect()
    connection.read_parquet(str(path)).create_view("events")
    return lambda: connection.sql(query).pl()


def _score(path: Path) -> Work:
    model = _model(path)
    return lambda: model.score(path, at=_AT)


CASES = [Case("SQL on DuckDB", partial(event_log, per_customer=20), _EVENTS, _duckdb, "score", _score)]
