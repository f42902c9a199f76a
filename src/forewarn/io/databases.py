"""A table or query in SQLite or PostgreSQL. A URL's password never leaves this module."""

import re
import sqlite3
from contextlib import closing
from pathlib import Path
from urllib.parse import unquote

import polars as pl

from forewarn.errors import InputError, listing
from forewarn.io.layout import unique_names
from forewarn.io.raw import stack

_URL = re.compile(r"([a-z][a-z0-9]+)(?:\+\w+)?://(.*)", re.IGNORECASE | re.DOTALL)


def is_url(source: object) -> bool:
    return isinstance(source, str) and _URL.match(source) is not None


def public_url(url: str) -> str:
    """Without the user, the password, or parameters that might hold one."""
    scheme, rest = _split(url)
    if scheme == "sqlite":
        return url.partition("?")[0]
    rest = re.sub(r"(?is)[?&](ssl)?password=.*", "", rest)
    return f"{scheme}://{rest.rpartition('@')[2].partition('?')[0]}"


def read_database(url: str, query: str | None) -> pl.DataFrame:
    scheme, rest = _split(url)
    if scheme == "sqlite":
        return _read_sqlite(rest.partition("?")[0], query)
    if scheme not in ("postgres", "postgresql"):
        raise InputError(f"Cannot read {public_url(url)}. Give a file, or a sqlite:// or postgresql:// URL.")
    if not query:
        raise InputError(f"Say what to read from {public_url(url)}: give --query a table's name or SQL.")
    return _read_postgres(f"postgresql://{rest}", _as_sql(query))


def _split(url: str) -> tuple[str, str]:
    scheme, _, rest = url.partition("://")
    return scheme.partition("+")[0].lower(), rest


def _as_sql(query: str) -> str:
    query = query.strip().rstrip(";")
    if re.match(r"(?i)(select|with|values|table)\s|\(|--|/\*", query):
        return query
    parts = (part.strip('"').replace('"', '""') for part in query.split("."))
    return "SELECT * FROM " + ".".join(f'"{part}"' for part in parts)


def _read_postgres(url: str, sql: str) -> pl.DataFrame:
    try:
        import connectorx
    except ImportError:
        raise InputError("Reading PostgreSQL needs an extra: pip install 'forewarn[databases]'.") from None
    try:
        return pl.DataFrame(connectorx.read_sql(url, sql, return_type="arrow"))
    except BaseException as error:
        # ConnectorX meets a type that it lacks with a Rust panic, which is no Exception.
        if not isinstance(error, Exception) and type(error).__name__ != "PanicException":
            raise
        reason = _without_secrets(str(error), url)
    raise InputError(f"Cannot read {public_url(url)}: {reason}. Check the URL and --query.")


def _without_secrets(message: str, url: str) -> str:
    secrets = re.findall(r"(?s)://[^:]*:(.+)@", url) + re.findall(r"(?i)password=([^&]+)", url)
    for secret in secrets:
        message = message.replace(secret, "***").replace(unquote(secret), "***")
    return " ".join(message.split())[:300]


def _read_sqlite(place: str, query: str | None) -> pl.DataFrame:
    """The standard library's driver, because a SQLite column may hold values of several types."""
    # Three slashes start a relative path for SQLAlchemy, and an absolute one for ConnectorX.
    path = next((p for p in map(Path, (place.removeprefix("/"), place)) if p.is_file()), None)
    if path is None:
        raise InputError(f"There is no database at sqlite://{place}. Check the path.")
    try:
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as connection:
            cursor = connection.execute(_as_sql(query or _only_table(connection, path)))
            names = unique_names([column[0] for column in cursor.description or ()])
            batches = iter(lambda: cursor.fetchmany(200_000), [])
            frames = [pl.DataFrame(list(map(_sqlite_column, names, zip(*rows)))) for rows in batches]
    except sqlite3.Error as error:
        raise InputError(f"Cannot read {path}: {error}. Check the file and --query.") from None
    return stack(frames) if frames else pl.DataFrame(schema=dict.fromkeys(names, pl.String))


def _sqlite_column(name: str, cells: tuple[object, ...]) -> pl.Series:
    if len(set(map(type, cells)) - {type(None)}) > 1:
        return pl.Series(name, [None if cell is None else str(cell) for cell in cells])
    return pl.Series(name, cells)


def _only_table(connection: sqlite3.Connection, path: Path) -> str:
    names = [
        row[0] for row in connection.execute("SELECT name FROM sqlite_master WHERE type IN ('table', 'view')")
    ]
    if len(names) != 1:
        raise InputError(
            f"Say what to read from {path} with --query. Its tables: {listing(names) or 'none'}."
        )
    return names[0]
