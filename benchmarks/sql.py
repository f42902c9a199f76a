"""The default model's query on DuckDB, beside `score`, from the same Parquet file."""

from pathlib import Path

from benchmarks.case import Case, Work
from benchmarks.simulated import event_log

_AT = "2024-09-01"


def _model(path: Path):
    import forewarn as fw

    saved = path.with_suffix(".forewarn")
    if not saved.exists():
        fw.train(path, fw.Churn("30d"), until=_AT).save(saved)
    return fw.load(saved)


def _duckdb(path: Path) -> Work:
    import duckdb

    query, connection = _model(path).to_sql("duckdb", "events", at=_AT), duckdb.connect()
    connection.read_parquet(str(path)).create_view("events")
    return lambda: connection.sql(query).pl()


def _score(path: Path) -> Work:
    model = _model(path)
    return lambda: model.score(path, at=_AT)


CASES = [Case("SQL on DuckDB", event_log, 5_000_000, _duckdb, "score", _score)]
