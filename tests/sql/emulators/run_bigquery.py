"""Serve requests on bqemulator, which runs in an environment of its own. `engines.Emulator` starts it."""

import asyncio
import threading
from importlib.resources import files

import duckdb
import pyarrow.parquet as pq
from answering import answer_requests
from bqemulator.config import Settings
from bqemulator.server import EmulatorServer
from google.api_core.client_options import ClientOptions
from google.auth.credentials import AnonymousCredentials
from google.cloud import bigquery

TYPES = {
    "bool": "BOOL",
    "int": "INT64",
    "uint": "INT64",
    "double": "FLOAT64",
    "float": "FLOAT64",
    "date": "DATE",
}


def field(column):
    kind = str(column.type)
    if kind.startswith("timestamp"):
        return bigquery.SchemaField(column.name, "TIMESTAMP" if column.type.tz else "DATETIME")
    return bigquery.SchemaField(column.name, next((TYPES[k] for k in TYPES if kind.startswith(k)), "STRING"))


def load(name, path):
    client.delete_table(f"app.{name}", not_found_ok=True, retry=None)
    client.create_table(
        bigquery.Table(f"test.app.{name}", list(map(field, pq.read_schema(path)))), retry=None
    )
    with open(path, "rb") as file:  # noqa: PTH123
        settings = bigquery.LoadJobConfig(source_format="PARQUET")
        client.load_table_from_file(file, f"app.{name}", job_config=settings, num_retries=0).result()


def run(statements, path):
    for statement in statements:
        rows = client.query(statement, retry=None, job_retry=None).result()
    pq.write_table(rows.to_arrow(create_bqstorage_client=False), path)


# The emulator downloads DuckDB's spatial extension when it starts, unless that is installed already.
(spatial,) = files("duckdb_extension_spatial").glob("extensions/*/spatial.duckdb_extension")
duckdb.connect().install_extension(str(spatial))
local = {"rest_host": "127.0.0.1", "rest_port": 0, "grpc_host": "127.0.0.1", "grpc_port": 0}
quiet = {"metrics_enabled": False, "tracing_enabled": False, "enable_format_extensions": False}
emulator = EmulatorServer(Settings(**local, **quiet, query_cache_ttl_seconds=0, log_level="critical"))
loop = asyncio.new_event_loop()
threading.Thread(target=loop.run_forever, daemon=True).start()
asyncio.run_coroutine_threadsafe(emulator.start(), loop).result()
endpoint = ClientOptions(api_endpoint=f"http://127.0.0.1:{emulator.rest_port}")
client = bigquery.Client("test", AnonymousCredentials(), client_options=endpoint)
client.create_dataset("app")
answer_requests(load=load, run=run)
asyncio.run_coroutine_threadsafe(emulator.stop(), loop).result()
