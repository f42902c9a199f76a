import os
import secrets
import sqlite3
from contextlib import closing
from urllib.parse import urlsplit

import numpy as np
import pytest

from forewarn.columns.tables import read_keys, read_numbers
from forewarn.errors import InputError
from forewarn.io.sources import FileOptions, describe, read_frame
from forewarn.logs.reading import read_events


@pytest.fixture
def postgres(purchases):
    """A URL, and the name of a table of the purchases."""
    if not (url := os.environ.get("FOREWARN_POSTGRES")):
        pytest.skip("FOREWARN_POSTGRES does not hold a server's URL")
    import psycopg

    name = f"Purchases {secrets.token_hex(4)}"
    columns = (
        "customer_id text, timestamp timestamp, event_type varchar(20), amount numeric(9, 2), product text"
    )
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute(f'CREATE TABLE "{name}" ({columns})')
        connection.cursor().executemany(f'INSERT INTO "{name}" VALUES (%s, %s, %s, %s, %s)', purchases.rows())
        yield url, name
        connection.execute(f'DROP TABLE "{name}"')


def test_postgres(postgres, purchases, contents):
    url, name = postgres
    assert contents(read_events(url, query=name)) == contents(read_events(purchases))
    query = f"SELECT customer_id, timestamp AT TIME ZONE 'UTC' AS time FROM \"{name}\" LIMIT 5;"
    log = read_events(url, query=query)
    assert (log.census.events, log.schema.zoned) == (5, True)


def test_postgres_types(postgres):
    query = """SELECT 12345678901234567890::numeric(20) AS id, md5('a')::uuid AS key, 'NaN'::numeric AS nan,
        interval '1 day 2 hours' AS wait, 1234.5::money AS paid, point(1, 2) AS place, ARRAY[1, 2] AS list
        -- a comment"""
    raw = read_frame(postgres[0], FileOptions(query=query))
    assert read_keys(raw, "id")[0] == "12345678901234567890"
    assert read_keys(raw, "key")[0] == "0cc175b9-c0f1-b6a8-31c3-99e269772661"
    numbers = [read_numbers(raw, name)[0] for name in ("nan", "wait", "paid")]
    np.testing.assert_array_equal(numbers, [np.nan, 26 * 3600, 1234.5])


def test_postgres_takes_its_usual_settings(postgres, monkeypatch):
    """The role called guarded needs a password; .ci/run says so in pg_hba.conf."""
    import psycopg

    with psycopg.connect(postgres[0], autocommit=True) as connection:
        connection.execute("DROP ROLE IF EXISTS guarded; CREATE ROLE guarded LOGIN PASSWORD 'right'")
    parts, one = urlsplit(postgres[0]), FileOptions(query="SELECT 1")
    url = parts._replace(netloc=f"guarded@{parts.netloc.rpartition('@')[2]}").geturl()
    monkeypatch.setenv("PGPASSWORD", "right")
    assert read_frame(url, one).frame.item() == 1
    with pytest.raises(InputError, match=r"SSL|certificate"):
        read_frame(f"{url}?sslmode=verify-full", one)
    monkeypatch.setenv("PGPASSWORD", "wrong")
    with pytest.raises(InputError, match="password authentication failed"):
        read_frame(url, one)


@pytest.mark.parametrize("query", [None, "no_such_table", "SELECT 1 / 0"])
def test_postgres_errors_hold_no_password(query, postgres):
    parts = urlsplit(postgres[0])
    password = parts.password or "hunter2"
    place = f"{parts.username or 'postgres'}:{password}@{parts.netloc.rpartition('@')[2]}"
    with pytest.raises(InputError, match="query=") as caught:
        read_events(parts._replace(netloc=place).geturl(), query=query)
    assert f":{password}@" not in str(caught.value)
    assert caught.value.__context__ is None


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://ann:hunter2@db/shop",
        "postgresql+psycopg://ann:hun@ter2/?@db/shop",
        "postgresql://db/shop?user=ann&password=hunter2@x",
    ],
)
def test_a_description_holds_no_password(url):
    assert describe(url) == "postgresql://db/shop"


def test_sqlite(purchases, tmp_path, contents):
    url = f"sqlite:///{tmp_path}/shop.db"
    with closing(sqlite3.connect(tmp_path / "shop.db")) as connection:
        purchases.to_pandas().to_sql("purchases", connection, index=False)
    for query in (None, "purchases", "select * from purchases;"):
        assert contents(read_events(url, query=query)) == contents(read_events(purchases))
    mixed = FileOptions(query="SELECT 7 AS x UNION ALL SELECT '007'")
    assert read_frame(url, mixed).frame["x"].to_list() == ["7", "007"]
    with pytest.raises(InputError, match="no such table"):
        read_events(url, query="orders")
    with pytest.raises(InputError, match="sqlite:///"):
        read_events(tmp_path / "shop.db")
