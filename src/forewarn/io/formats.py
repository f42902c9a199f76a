"""One file of any format as batches of rows."""

import io
import re
from collections.abc import Iterator
from functools import partial
from typing import Any, Protocol

import msgspec
import polars as pl

from forewarn.errors import InputError, listing
from forewarn.io.delimited import Delimited
from forewarn.io.layout import HEAD_ROWS, find_header
from forewarn.io.locations import JSON, PARQUET, WORKBOOKS, DataFile, reading
from forewarn.io.matching import matching
from forewarn.io.options import FileOptions
from forewarn.io.raw import RawTable, Wanted, flatten, join_tables, numbered
from forewarn.io.streams import TextFile


class Rows(Protocol):
    head: RawTable
    """Every column, and no rows."""

    def size(self, wanted: Wanted, /) -> int:
        """Roughly the bytes that the rows take in memory."""

    def batches(self, wanted: Wanted, size: int | None, /) -> Iterator[RawTable]:
        """At least one table, of about `size` bytes each. Columns that are not wanted may be left unread."""


def open_file(file: DataFile, options: FileOptions) -> Rows:
    if file.start.startswith(b"PAR1") or file.suffix in PARQUET:
        return Parquet(file)
    if file.start.startswith(b"SQLite f"):
        raise InputError(
            f"{file.name} is a SQLite database. Give it as sqlite:///{file.name}, with --query TABLE."
        )
    if file.suffix in WORKBOOKS and file.start.startswith((b"PK", b"\xd0\xcf")):
        return Loaded(_read_sheet(file, options.sheet))
    text = TextFile(file, options.encoding)
    named = any(f"{suffix}." in f"{file.name.lower().rpartition('/')[2]}." for suffix in JSON)
    if named or text.is_json:
        return Json(text)
    return Delimited(text, options.delimiter)


class Loaded:
    """Rows that are in memory already."""

    def __init__(self, table: RawTable) -> None:
        self._table, self.head = table, table.head(0)

    def size(self, _wanted: Wanted) -> int:
        return int(self._table.frame.estimated_size())

    def batches(self, wanted: Wanted, size: int | None) -> Iterator[RawTable]:
        height = max(self._table.frame.height, 1)
        rows = _batch_rows(self.head, wanted, size) or height
        return (self._table.slice(start, rows) for start in range(0, height, rows))


class Parquet:
    """A Parquet file. Polars is quicker, but Arrow reads those that come in batches or have unusual types.

    Polars rejects intervals and zones such as +05:30, and takes Spark's INT96 instants for local times.
    """

    def __init__(self, file: DataFile) -> None:
        self._file = file
        with reading(file.name, "Parquet"), self._open() as parquet:
            self._height = parquet.metadata.num_rows
            self._instants = {column.path for column in parquet.schema if column.physical_type == "INT96"}
            types = map(str, parquet.schema_arrow.types)
            self._unusual = bool(self._instants) or any(
                re.search("<|fixed|tz=(?!UTC)", name) for name in types
            )
            self.head = self._table(parquet.read_row_groups([]), 0)

    def size(self, wanted: Wanted) -> int:
        types = self.head.frame.schema.items()
        return self._height * sum(24 if dtype == pl.String else 8 for name, dtype in types if wanted(name))

    def batches(self, wanted: Wanted, size: int | None) -> Iterator[RawTable]:
        from pyarrow import Table

        names, start = list(filter(wanted, self.head.frame.columns)), 0
        rows = self._height and _batch_rows(self.head, wanted, size)
        with reading(self._file.name, "Parquet"), self._open() as parquet:
            names = names or self.head.frame.columns[:1]  # the wanted ones may all be partitions
            if not (rows or self._unusual):
                frame = pl.read_parquet(self._file.path, columns=names, glob=False, hive_partitioning=False)
                yield numbered(flatten(frame), self._file.name)
            elif not rows:
                yield self._table(parquet.read(names), 0)
            for batch in parquet.iter_batches(rows, columns=names) if rows else ():
                yield self._table(Table.from_batches([batch]), start)
                start += batch.num_rows

    def _open(self) -> Any:
        from pyarrow import parquet

        return parquet.ParquetFile(self._file.path, coerce_int96_timestamp_unit="us", pre_buffer=False)

    def _table(self, table: Any, start: int) -> RawTable:
        import pyarrow

        while any(map(pyarrow.types.is_struct, table.schema.types)):
            table = table.flatten()
        for place, field in enumerate(table.schema):
            zoned = getattr(field.type, "tz", None) or field.name in self._instants
            plain = (
                pyarrow.timestamp(field.type.unit, "UTC")
                if zoned
                else getattr(field.type, "storage_type", None)
            )
            if plain is not None:
                table = table.set_column(place, field.name, table[place].cast(plain))
        return numbered(
            flatten(pl.DataFrame(pl.from_arrow(table, rechunk=False))), self._file.name, start + 1
        )


class Json:
    """JSON Lines or an array of records. Each record may have keys of its own."""

    def __init__(self, text: TextFile) -> None:
        self._text = text
        self.head = join_tables([table.head(0) for table in self.batches(bool, 1 << 23)], text.name)

    def size(self, _wanted: Wanted) -> int:
        return 2 * self._text.size

    def batches(self, _wanted: Wanted, size: int | None) -> Iterator[RawTable]:
        line, record, whole = 1, 1, self._text.is_json_array
        with self._text.open() as text, reading(self._text.name, "JSON"):
            while lines := [text.read()] if whole else text.readlines((size or 1 << 27) // 2):
                frame = self._parse(lines, line) if any(map(str.strip, lines)) else pl.DataFrame()
                yield numbered(flatten(frame), self._text.name, record, "record")
                line, record = line + len(lines), record + frame.height
                if whole:
                    return
        if record == 1:
            raise InputError(f"{self._text.name} is empty.")

    def _parse(self, lines: list[str], first: int) -> pl.DataFrame:
        read: Any = pl.read_json if self._text.is_json_array else pl.read_ndjson
        try:
            return read(io.BytesIO("".join(lines).encode()), infer_schema_length=None)
        except pl.exceptions.PolarsError:
            # Polars names no line, and refuses a key that is a number here and a list or `true` there.
            records = [self._decode(line, number) for number, line in enumerate(lines, first) if line.strip()]
        texts = map(_as_texts, records[0] if self._text.is_json_array else records)
        return pl.read_ndjson(msgspec.json.Encoder().encode_lines(texts), infer_schema_length=None)

    def _decode(self, line: str, number: int) -> Any:
        try:
            return msgspec.json.decode(line, type=list[dict] if self._text.is_json_array else dict)
        except msgspec.DecodeError as error:
            raise InputError(
                f"Cannot read {self._text.name} as JSON: line {number:,}, {line.strip()[:60]!r}, is not "
                f"one record ({error}). Correct that line."
            ) from None


def _as_texts(value: object) -> object:
    """A record whose values are all text, but for its lists, which are not used."""
    if isinstance(value, dict):
        return {key: _as_texts(inner) for key, inner in value.items()}
    if isinstance(value, bool | int | float):
        return str(value).lower()
    return None if isinstance(value, list) else value


def _batch_rows(head: RawTable, wanted: Wanted, size: int | None) -> int | None:
    return size and max(size // (16 * max(sum(map(wanted, head.frame.columns)), 1)), 100)


def _read_sheet(file: DataFile, sheet: str | None) -> RawTable:
    try:
        import fastexcel
    except ImportError:
        raise InputError(f"Reading {file.name} needs an extra: pip install 'forewarn[excel]'.") from None
    with reading(file.name, "a workbook"):
        book = fastexcel.read_excel(file.path)
        name = _choose_sheet(book, sheet, file.name)
        load = partial(book.load_sheet, name, header_row=None, skip_rows=0)
        cells = load(dtypes="string").to_polars()
        # A workbook keeps 15 digits of a number. An exponent shows that the rest are lost.
        long = cells.select(pl.all().str.contains(r"^[0-9]{15}(0|[0-9]{2,})$"))
        if any(column.any() for column in long):
            numeric = load(dtypes="boolean").to_polars()  # null where the cell holds text
            lost = (column.filter(a & b).unique() for column, a, b in zip(cells, long, numeric))
            cells = cells.with_columns(
                pl.col(n.name).replace({x: f"{float(x):.15E}" for x in n}) for n in lost
            )
    source = f"{file.name}, sheet {name!r}"
    header = find_header(cells.head(HEAD_ROWS).fill_null("").rows(), source)
    cells.columns = list(header.names)
    return next(
        header.tables([cells.slice(header.row + 1)], source, lambda row: f"{source}, row {row + 1:,}")
    )


def _choose_sheet(book: Any, sheet: str | None, source: str) -> str:
    names: list[str] = book.sheet_names
    if sheet is not None:
        if (found := matching(str(sheet), names)) is None:
            raise InputError(f"{source} has no sheet {sheet!r}. Give --sheet one of {listing(names)}.")
        return found
    sheets = (book.load_sheet(name, n_rows=2) for name in names) if len(names) > 1 else ()
    tables = [
        found.name for found in sheets if found.visible == "visible" and found.height and found.width > 1
    ]
    if len(tables) > 1:
        raise InputError(f"{source} has tables on the sheets {listing(tables)}. Choose one with --sheet.")
    return (tables or names)[0]
