"""Engines and emulators, each of which loads a frame as a table and runs a query."""

import json
import os
import sqlite3
import subprocess
from pathlib import Path

import duckdb
import polars as pl
import pytest


def setting(variable):
    """The variable that says where an engine or a tool is. Without it a test is skipped, unless required."""
    if variable not in os.environ:
        (pytest.fail if os.environ.get("FOREWARN_ENGINES") == "required" else pytest.skip)(
            f"{variable} is not set"
        )
    return os.environ[variable]


def quote(name, mark='"'):
    return mark + name.replace(mark, mark * 2) + mark


class Engine:
    prefix = ""

    def run(self, query):
        cursor = self.connection.execute(query)
        return frame_from([item[0] for item in cursor.description], cursor.fetchall())

    def export(self, model, frame, customers=None, **options):
        """The result of the model's query over a frame, or over several by their keys."""
        frames = frame if isinstance(frame, dict) else {"events": frame}
        tables = {key: self.table(key.replace(".", "_"), rows) for key, rows in frames.items()}
        people = None if customers is None else self.table("people", customers)
        table = tables if isinstance(frame, dict) else tables["events"]
        return self.run(model.to_sql(self.dialect, table, customers=people, **options))

    def table(self, name, frame):
        self.load(name, frame)
        return self.prefix + name


def frame_from(names, rows):
    return pl.DataFrame(list(map(tuple, rows)), names, orient="row", infer_schema_length=None)


class DuckDB(Engine):
    dialect = "duckdb"

    def __init__(self):
        self.connection = duckdb.connect(config={"threads": 2, "autoinstall_known_extensions": False})
        self.connection.execute("SET TimeZone = 'America/Los_Angeles'")

    def load(self, name, frame):
        self.connection.register("arriving", frame.to_arrow())
        self.connection.execute(f"CREATE OR REPLACE TABLE {quote(name)} AS FROM arriving")


class SQLite(Engine):
    dialect = "sqlite"

    def __init__(self):
        self.connection = sqlite3.connect(":memory:")

    def load(self, name, frame):
        rows = frame.with_columns(pl.selectors.temporal().cast(pl.String)).rows()
        self.connection.execute(f"DROP TABLE IF EXISTS {quote(name)}")
        self.connection.execute(f"CREATE TABLE {quote(name)} ({', '.join(map(quote, frame.columns))})")
        self.connection.executemany(
            f"INSERT INTO {quote(name)} VALUES ({', '.join('?' * frame.width)})", rows
        )


class Postgres(Engine):
    dialect = "postgres"

    def __init__(self, url):
        import psycopg

        self.connection = psycopg.connect(url, autocommit=True, prepare_threshold=None)
        self.connection.execute("SET TimeZone = 'America/Los_Angeles'; SET jit = off")

    def load(self, name, frame):
        table = f"pg_temp.{quote(name)}"
        columns = ", ".join(f"{quote(column)} {self._type(dtype)}" for column, dtype in frame.schema.items())
        self.connection.execute(f"DROP TABLE IF EXISTS {table}; CREATE TABLE {table} ({columns})")
        with self.connection.cursor().copy(f"COPY {table} FROM STDIN (FORMAT CSV)") as copy:
            copy.write(frame.write_csv(include_header=False))
        self.connection.execute(f"ANALYZE {table}")

    def _type(self, dtype):
        if dtype == pl.Datetime:
            return "timestamptz" if dtype.time_zone else "timestamp"
        others = {
            pl.Float64: "float8",
            pl.Float32: "real",
            pl.Decimal: "numeric",
            pl.Date: "date",
            pl.Boolean: "boolean",
        }
        return "bigint" if dtype.is_integer() else others.get(dtype.base_type(), "text")


class Spark(Engine):
    dialect = "spark"

    def __init__(self, session, folders):
        self.session, self.folders = session, folders

    def load(self, name, frame):
        path = self.folders.mktemp("table") / "rows.parquet"
        frame.with_columns(pl.selectors.datetime().dt.cast_time_unit("us")).write_parquet(path)
        self.session.read.parquet(str(path)).createOrReplaceTempView(quote(name, "`"))

    def run(self, query):
        result = self.session.sql(query)
        return frame_from(result.columns, result.collect())


class Emulator(Engine):
    """A process that runs one of the scripts in `emulators/`, with no credentials and a home of its own."""

    prefix = "app."

    def __init__(self, dialect, python, folder):
        self.dialect, self.path = dialect, folder / "rows.parquet"
        script = Path(__file__).parent / "emulators" / f"run_{dialect}.py"
        env = {
            "HOME": str(folder),
            "PATH": os.environ["PATH"],
            "OTEL_SDK_DISABLED": "true",
            "DO_NOT_TRACK": "1",
        }
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self.process = subprocess.Popen(
            [Path(python).absolute(), script], text=True, env=env, cwd=folder, **pipes
        )

    def load(self, name, frame):
        frame.with_columns(pl.selectors.datetime().dt.cast_time_unit("us")).write_parquet(self.path)
        self._ask("load", name)

    def run(self, query):
        self._ask("run", query.split("\n;\n"))
        return pl.read_parquet(self.path)

    def _ask(self, action, subject):
        print(json.dumps([action, subject, str(self.path)]), file=self.process.stdin, flush=True)
        answer = next(line for line in self.process.stdout if line.startswith("answer "))
        if problem := json.loads(answer.removeprefix("answer ")):
            raise RuntimeError(problem[:2000])
