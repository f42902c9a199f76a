import os
from contextlib import closing

import pytest
from sql.engines import DuckDB, Postgres, Spark, SQLite


@pytest.fixture(params=["duckdb", "sqlite", "postgres", "spark"])
def engine(request, tmp_path_factory):
    if request.param == "spark":
        session = request.getfixturevalue("spark").newSession()
        session.conf.set("spark.sql.adaptive.enabled", "false")  # replanning costs more than these few rows
        yield Spark(session, tmp_path_factory)
        return
    if request.param != "postgres":
        opened = DuckDB() if request.param == "duckdb" else SQLite()
    elif url := os.environ.get("FOREWARN_POSTGRES"):
        opened = Postgres(url)
    else:
        stop = pytest.fail if os.environ.get("FOREWARN_ENGINES") == "required" else pytest.skip
        stop("FOREWARN_POSTGRES does not hold a server's URL")
    with closing(opened.connection):
        yield opened
