"""One file of any format as batches of rows."""

import io
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec
import polars as pl

from forewarn.errors import InputError, listing
from forewarn.io.delimited import read_delimited
from forewarn.io.layout import HEAD_ROWS, find_header
from forewarn.io.matching import matching
from forewarn.io.options import FileOptions
from forewarn.io.raw import RawTable, batch_starts, numbered
from forewarn.io.streams import find_encoding, is_packed, open_text, signature

Wanted = Callable[[str], bool]

EXCEL = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
JSON = (".jsonl", ".ndjson", ".json")
SUFFIXES = (".csv", ".tsv", ".tab", ".psv", ".txt", ".dat", ".parquet", ".pq", *JSON, *EXCEL)
PACKED = (".gz", ".bz2", ".xz", ".zst", ".zip")


def read_file(path: Path, options: FileOptions, wanted: Wanted, batch_rows: int | None) -> Iterator[RawTable]:
    """At least one table. Columns not `wanted` may be left unread, as may rows if `batch_rows` is 0."""
    start = signature(path)
    if _is_parquet(path):
        return _read_parquet(path, wanted, batch_rows)
    if start.startswith(b"SQLite f"):
        raise InputError(f"{path} is a SQLite database. Give it as sqlite:///{path}, with --query TABLE.")
    if path.suffix.lower() in EXCEL and start.startswith((b"PK", b"\xd0\xcf")):
        return iter([_read_excel(path, options.sheet)])
    if {suffix.lower() for suffix in path.suffixes[-2:]} & set(JSON):
        return _read_json(path, options, batch_rows)
    return read_delimited(path, options, batch_rows)


def loaded_size(path: Path, wanted: Wanted) -> int:
    """Roughly the bytes that the file takes in memory."""
    if not _is_parquet(path):
        return path.stat().st_size * (12 if is_packed(path) else 2)
    with _parsing(path, "Parquet"):
        scan = pl.scan_parquet(path, glob=False)
        types = [dtype for name, dtype in scan.collect_schema().items() if wanted(name)]
        return scan.select(pl.len()).collect().item() * sum(24 if t == pl.String else 8 for t in types)


def _is_parquet(path: Path) -> bool:
    return signature(path).startswith(b"PAR1") or path.suffix.lower() in (".parquet", ".pq")


@contextmanager
def _parsing(path: Path, kind: str, *errors: type[Exception]) -> Iterator[None]:
    failures: tuple[type[BaseException], ...]
    failures = pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError, *errors
    try:
        yield
    except failures as error:
        reason = str(error).partition("\n")[0][:200]
        raise InputError(f"Cannot read {path} as {kind}: {reason}. Export it again.") from None


def _read_parquet(path: Path, wanted: Wanted, batch_rows: int | None) -> Iterator[RawTable]:
    with _parsing(path, "Parquet"):
        scan = pl.scan_parquet(path, glob=False)
        rows = scan.select(pl.len()).collect().item()
        names = [name for name, dtype in scan.collect_schema().items() if wanted(name) or dtype == pl.Struct]
        for start in batch_starts(rows, batch_rows):
            frame = scan.select(pl.selectors.by_name(names)).slice(start, batch_rows).collect()
            yield numbered(flatten(frame), str(path), start + 1)


def _read_json(path: Path, options: FileOptions, batch_rows: int | None) -> Iterator[RawTable]:
    first, encoding = 1, options.encoding or find_encoding(path)
    with open_text(path, encoding) as text:
        while (block := "".join(islice(text, batch_rows or None))).strip() or first == 1:
            is_array = block.lstrip().startswith("[")
            content = io.BytesIO((block + text.read() if is_array else block).encode())
            with _parsing(path, "JSON Lines", TypeError):
                try:
                    frame = (pl.read_json if is_array else pl.read_ndjson)(content, infer_schema_length=None)
                except pl.exceptions.PolarsError:
                    if not is_array:
                        _check_json_lines(path, encoding)
                    raise
            yield numbered(flatten(frame), str(path), first, "record")
            first += max(frame.height, 1)


def _check_json_lines(path: Path, encoding: str) -> None:
    """Polars does not say which line it could not read."""
    with open_text(path, encoding) as text:
        for number, line in enumerate(map(str.strip, text), 1):
            try:
                msgspec.json.decode(line or "{}")
            except msgspec.DecodeError as error:
                raise InputError(
                    f"Cannot read {path} as JSON Lines: line {number:,}, {line[:60]!r}, is not one record "
                    f"({error}). Correct that line."
                ) from None


def flatten(frame: pl.DataFrame) -> pl.DataFrame:
    """Nested records as columns named like `properties.amount`."""
    while nested := [name for name, dtype in frame.schema.items() if dtype == pl.Struct]:
        frame = frame.unnest(pl.selectors.by_name(nested), separator=".")
    return frame


def _read_excel(path: Path, sheet: str | None) -> RawTable:
    try:
        import fastexcel
    except ImportError:
        raise InputError(f"Reading {path} needs an extra: pip install 'forewarn[excel]'.") from None
    with _parsing(path, "a workbook", fastexcel.FastExcelError):
        book = fastexcel.read_excel(path)
        name = _choose_sheet(book, sheet, path)
        cells = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string").to_polars()
    source = f"{path}, sheet {name!r}"
    header = find_header(cells.head(HEAD_ROWS).fill_null("").rows(), source)
    cells.columns = list(header.names)
    return header.tidy(numbered(cells.slice(header.row + 1), source, header.row + 2))


def _choose_sheet(book: Any, sheet: str | None, path: Path) -> str:
    names: list[str] = book.sheet_names
    if sheet is not None:
        if (found := matching(str(sheet), names)) is None:
            raise InputError(f"{path} has no sheet {sheet!r}. Give --sheet one of {listing(names)}.")
        return found
    sheets = (book.load_sheet(name, n_rows=2) for name in names) if len(names) > 1 else ()
    tables = [
        found.name for found in sheets if found.visible == "visible" and found.height and found.width > 1
    ]
    if len(tables) > 1:
        raise InputError(f"{path} has tables on the sheets {listing(tables)}. Choose one with --sheet.")
    return (tables or names)[0]
