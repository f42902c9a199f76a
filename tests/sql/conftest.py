from contextlib import closing

import pytest
from sql.engines import DuckDB, Emulator, Postgres, Spark, SQLite, setting


def emulated(dialect, folders):
    emulator = Emulator(dialect, setting(f"FOREWARN_{dialect.upper()}"), folders.mktemp(dialect))
    with emulator.process:
        yield emulator


@pytest.fixture(scope="session")
def bigquery(tmp_path_factory):
    yield from emulated("bigquery", tmp_path_factory)


@pytest.fixture(scope="session")
def snowflake(tmp_path_factory):
    yield from emulated("snowflake", tmp_path_factory)


@pytest.fixture(params=["duckdb", "sqlite", "postgres", "spark", "bigquery", "snowflake"])
def engine(request, tmp_path_factory):
    if request.param in ("bigquery", "snowflake"):
        yield request.getfixturevalue(request.param)
    elif request.param == "spark":
        session = request.getfixturevalue("spark").newSession()
        session.conf.set("spark.sql.adaptive.enabled", "false")  # replanning costs more than these few rows
        yield Spark(session, tmp_path_factory)
    else:
        local = {"duckdb": DuckDB, "sqlite": SQLite}.get(request.param)
        opened = local() if local else Postgres(setting("FOREWARN_POSTGRES"))
        with closing(opened.connection):
            yield opened
