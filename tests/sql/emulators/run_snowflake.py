"""Serve requests on fakesnow, which runs in an environment of its own. `engines.Emulator` starts it.

It stands in for the connector within this process, so nothing opens a socket.
"""

import pyarrow as pa
import pyarrow.parquet as pq
from answering import answer_requests
from fakesnow.instance import FakeSnow


def load(name, path):
    """Lower-case names become capitals, as they do when a table is created without quotes."""
    rows = pq.read_table(path)
    rows = rows.rename_columns(
        [n.upper() if n.isidentifier() and n.islower() else n for n in rows.column_names]
    )
    server.duck_conn.register("arriving", rows)
    server.duck_conn.execute(f"CREATE OR REPLACE TABLE TEST.APP.{name.upper()} AS FROM arriving")


def run(statements, path):
    cursor = connection.cursor()
    for statement in statements:
        cursor.execute(statement)
    rows = cursor.fetchall()
    names = [item.name.lower() if item.name.isupper() else item.name for item in cursor.description]
    pq.write_table(pa.table({name: [row[place] for row in rows] for place, name in enumerate(names)}), path)


server = FakeSnow()
server.duck_conn.execute("SET GLOBAL autoinstall_known_extensions = false")
connection = server.connect(database="TEST", schema="APP")
answer_requests(load=load, run=run)
