"""A table or query in SQLite or PostgreSQL. A URL's password never leaves this module."""

import os
import re
import sqlite3
from contextlib import closing
from datetime import date, datetime, timedelta
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import polars as pl

from forewarn.errors import InputError, listing
from forewarn.io.layout import unique_names
from forewarn.io.raw import flatten, stack

_TYPED = {bool, int, float, str, bytes, date, datetime, timedelta}


def public_url(url: str) -> str:
    """The URL without the user, the password, or parameters that might hold one."""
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
        raise InputError(
            f"Cannot read {public_url(url)}. A URL starts with sqlite, postgresql, s3, gs or abfs."
        )
    if not query:
        raise InputError(f"Say what to read from {public_url(url)}: give --query a table's name or SQL.")
    return _read_postgres(f"postgresql://{rest}", query)


def _split(url: str) -> tuple[str, str]:
    scheme, _, rest = url.partition("://")
    return scheme.partition("+")[0].lower(), rest


def _read_postgres(url: str, query: str) -> pl.DataFrame:
    try:
        import psycopg
        from psycopg.types.string import TextLoader
    except ImportError:
        raise InputError("Reading PostgreSQL needs an extra: pip install 'forewarn[databases]'.") from None
    waiting: Any = (
        {} if "connect_timeout" in url or "PGCONNECT_TIMEOUT" in os.environ else {"connect_timeout": 15}
    )
    try:
        with closing(psycopg.connect(url, **waiting)) as connection:
            connection.read_only = True
            for name in ("numeric", "uuid", "json", "jsonb"):  # as text, which loses no digit
                connection.adapters.register_loader(name, TextLoader)
            return _fetch(connection, query)
    except psycopg.Error as error:
        reason = " ".join(str(error).split())
    # libpq splits a password at an unescaped @ or /, and may quote any of the pieces.
    secrets = re.findall(r"(?s)://[^:]*:(.+)@", url) + re.findall(r"(?i)password=([^&]+)", url)
    for piece in filter(None, secrets + re.split(r"[@/?:\s]", " ".join(secrets))):
        reason = reason.replace(piece, "***").replace(unquote(piece), "***")
    raise InputError(f"Cannot read {public_url(url)}: {reason[:300]}. Check the URL and --query.")


def _read_sqlite(place: str, query: str | None) -> pl.DataFrame:
    # Three slashes start a relative path for SQLAlchemy, and an absolute one for other tools.
    path = next((p for p in map(Path, (place.removeprefix("/"), place)) if p.is_file()), None)
    if path is None:
        raise InputError(f"There is no database at sqlite://{place}. Check the path.")
    try:
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as connection:
            tables = _fetch(connection, "SELECT name FROM sqlite_master WHERE type IN ('table', 'view')")[
                "name"
            ]
            if not query and len(tables) != 1:
                raise InputError(
                    f"Say what to read from {path} with --query. Its tables: {listing(tables) or 'none'}."
                )
            return _fetch(connection, query or tables[0])
    except sqlite3.Error as error:
        raise InputError(f"Cannot read {path}: {error}. Check the file and --query.") from None


def _fetch(connection: Any, query: str) -> pl.DataFrame:
    """The rows of a query, or of the table that `query` names."""
    if not re.match(r"(?i)\s*((select|with|values|table)\s|\(|--|/\*)", query):
        parts = (part.strip('"').replace('"', '""') for part in query.strip().rstrip(";").split("."))
        query = "SELECT * FROM " + ".".join(f'"{part}"' for part in parts)
    cursor = connection.execute(query)
    names = unique_names([column[0] for column in cursor.description or ()])
    frames = [
        pl.DataFrame(list(map(_column, names, zip(*rows))))
        for rows in iter(lambda: cursor.fetchmany(50_000), [])
    ]
    return flatten(stack(frames)) if frames else pl.DataFrame(schema=dict.fromkeys(names, pl.String))


def _column(name: str, cells: tuple[object, ...]) -> pl.Series:
    """A column of an unusual type becomes text, as does one of several types, which SQLite allows."""
    types = set(map(type, cells)) - {type(None)}
    if len(types) > 1 or not types <= _TYPED | {list}:
        return pl.Series(name, [None if cell is None else str(cell) for cell in cells])
    return pl.Series(name, cells, strict=list not in types)
