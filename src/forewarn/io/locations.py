"""The files that a path, folder, glob, zip or cloud URL stands for."""

import fnmatch
import glob
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import unquote

import polars as pl

from forewarn.errors import InputError
from forewarn.io.scratch import Scratch

PARQUET, JSON = (".parquet", ".pq"), (".jsonl", ".ndjson", ".json")
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_TEXT = (".csv", ".tsv", ".tab", ".psv", ".txt", ".dat", ".gz", ".bz2", ".xz", ".zst", ".zip")
_LAKES = {"Delta": ("_delta_log", "*"), "Iceberg": ("metadata", "*.metadata.json"), "Hudi": (".hoodie", "*")}


class _Disk:
    """The local disk, in fsspec's terms. fsspec is slow to import, and its glob skips symbolic links."""

    isdir, isfile = staticmethod(os.path.isdir), staticmethod(os.path.isfile)

    def ls(self, folder: str, _detail: bool) -> list[str]:
        return [path.name for path in Path(folder).iterdir()]

    def glob(self, pattern: str) -> list[str]:
        return [Path(path).as_posix() for path in glob.glob(pattern, recursive=True)]  # noqa: PTH207

    def find(self, folder: str) -> list[str]:
        return [
            f"{folder}/{p.relative_to(folder).as_posix()}" for p in Path(folder).rglob("*") if p.is_file()
        ]


@dataclass
class DataFile:
    """One file, which `name` stands for in messages."""

    system: Any
    """An fsspec file system, or the local disk."""
    key: str
    name: str
    partition: dict[str, str | None] = field(default_factory=dict)
    """The columns that the names of its folders give, as in `date=2024-03-01/`."""

    @cached_property
    def path(self) -> Path:
        """The file on this machine. One in a bucket or a zip is copied here, once."""
        if isinstance(self.system, _Disk):
            return Path(self.key)
        self._scratch = Scratch()

        def fetch(path: Path) -> None:
            with reading(self.name):
                self.system.get_file(self.key, str(path))

        return self._scratch.keep(fetch, self.suffix)

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.key).suffix.lower()

    @cached_property
    def start(self) -> bytes:
        with reading(self.name), self.path.open("rb") as file:
            return file.read(8)


@contextmanager
def reading(name: str, kind: str = "", verb: str = "read") -> Iterator[None]:
    """Report a library's failure on a file as an InputError. The libraries share no type of exception."""
    try:
        yield
    except (InputError, Warning, MemoryError):
        raise
    except UnicodeDecodeError as error:
        raise InputError(
            f"{name} is not all {error.encoding} text. Name its encoding with --encoding."
        ) from None
    except (Exception, pl.exceptions.PanicException) as error:
        reason = str(getattr(error, "strerror", None) or error).partition("\n")[0][:200].rstrip(".")
        remedy = "Export it again." if kind else "Check the file, the access to it and the room on the disk."
        raise InputError(f"Cannot {verb} {name}{kind and f' as {kind}'}: {reason}. {remedy}") from None


def is_url(source: object) -> bool:
    return isinstance(source, str) and re.match(r"(?i)[a-z][a-z0-9]+(\+\w+)?://", source) is not None


def cloud_url(source: object) -> str | None:
    """The source as a URL of S3, Google Cloud Storage or Azure, if it is one. A Path drops one slash."""
    text = os.fspath(source) if isinstance(source, str | os.PathLike) else ""
    match = re.fullmatch(r"(s3a?|gc?s|abfss?|az):/+(.*)", text.replace(os.sep, "/"))
    return match and f"{match[1]}://{match[2]}"


def cloud_system(url: str) -> tuple[Any, str]:
    """The file system of a cloud URL, and the key within it."""
    import fsspec

    try:
        return fsspec.url_to_fs(url, use_listings_cache=False)
    except ImportError:
        raise InputError(f"{url} needs an extra: pip install 'forewarn[cloud]'.") from None


def list_files(source: str | os.PathLike[str]) -> list[DataFile]:
    """The files of one path, folder, glob or cloud URL. None of them is opened."""
    text = (url := cloud_url(source)) or os.fspath(source)
    with reading(text):
        local = Path(os.path.expanduser(text)).as_posix()  # noqa: PTH111 (Path's raises for ~nobody)
        system, key = cloud_system(url) if url else (_Disk(), local)
        if text and system.isdir(key):
            keys = _data_keys(system, key.rstrip("/"), text)
        else:
            keys = [key] if system.isfile(key) else sorted(filter(system.isfile, system.glob(key)))
        if not keys:
            raise InputError(f"There is no file at {text}. Check the path.")
        _refuse_lakes(system, keys if url else [Path(key).absolute().as_posix() for key in keys])
    prefix = url.partition("//")[0] + "//" if url else ""
    return [
        DataFile(system, key if url else str(Path(key).absolute()), prefix + key.removeprefix("./"))
        for key in keys
    ]


def data_files(sources: list[str | os.PathLike[str]]) -> list[DataFile]:
    """The files to read, with zips opened, empty files left out and partition columns found."""
    named = {file.name: file for source in sources for file in list_files(source)}
    files = [member for file in named.values() for member in _members(file)]
    if not files:
        raise InputError(f"{sources[0]} is empty.")
    folders = [re.findall(r"(?<![^/])([^/=]+)=([^/]*)/", file.name) for file in files]
    # A folder that the user spelled out, and that holds every file, is only where the data is kept.
    above = {p for p in set(folders[0]).intersection(*folders) if "=".join(p) in os.fspath(sources[0])}
    for file, pairs in zip(files, folders):
        for column, value in (pair for pair in pairs if pair not in above):
            file.partition[unquote(column)] = (
                None if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value)
            )
    return [file for file in files if file.start] or files


def _members(file: DataFile) -> list[DataFile]:
    if not file.start.startswith(b"PK\x03\x04") or file.suffix in WORKBOOKS:
        return [file]
    import fsspec

    with reading(file.name, "a zip"), file.path.open("rb") as archive:
        system = fsspec.filesystem("zip", fo=archive)
        members = [DataFile(system, key, f"{file.name}/{key}") for key in _data_keys(system, "", file.name)]
        return [member for member in members if member.path.stat().st_size]  # unpacked while the zip is open


def _data_keys(system: Any, folder: str, name: str) -> list[str]:
    hidden = re.compile(r"(?i)(^|/)([._]|~\$|readme(\.\w+)?$)")
    keys = sorted(
        key for key in system.find(folder) if key[-1] != "/" and not hidden.search(key[len(folder) :])
    )
    known = [key for key in keys if key.lower().endswith(_TEXT + PARQUET + JSON + WORKBOOKS)]
    # Athena and BigQuery give their files no suffix.
    if not (keys := known or [key for key in keys if len(keys) == 1 or not PurePosixPath(key).suffix]):
        raise InputError(f"{name} holds no CSV, Parquet, JSON Lines or Excel files.")
    return keys


def _refuse_lakes(system: Any, keys: list[str]) -> None:
    """Such a table keeps the files of its old versions, so reading them all would count rows twice."""
    parents = (PurePosixPath(key).parents[:-1] for key in keys if key.endswith(PARQUET))
    for folder in {str(folder) for above in parents for folder in above if "=" not in folder.name}:
        for kind, (marker, pattern) in _LAKES.items():
            if system.isdir(place := f"{folder}/{marker}") and fnmatch.filter(
                system.ls(place, False), pattern
            ):
                raise InputError(
                    f"{folder} is a table in the {kind} format, whose files keep replaced and deleted rows. "
                    f"Export it to Parquet or, in Python, give the frame that a {kind} library reads."
                )
