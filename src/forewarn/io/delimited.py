"""Delimited text as columns of text.

Polars reads a well-formed file. The csv module takes over for one that it rejects, because it accepts
stray quotes and padding, and can name the line at fault.
"""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path

import polars as pl

from forewarn.errors import InputError
from forewarn.io.layout import HEAD_ROWS, Header, find_header
from forewarn.io.options import FileOptions
from forewarn.io.raw import RawTable
from forewarn.io.streams import find_encoding, open_text, plain_file

_MARKS = "\t;,|"
_CAREFUL_CELLS = 1_000_000


@dataclass(frozen=True)
class _TextFile:
    path: Path
    encoding: str
    separator: str

    def records(self) -> Iterator[tuple[int, list[str]]]:
        """Each record with the line that it starts on."""
        with open_text(self.path, self.encoding) as text:
            lines = map(str.strip, text) if self.separator == " " else text
            reader = csv.reader(lines, delimiter=self.separator, skipinitialspace=True, strict=True)
            line = 1
            try:
                for cells in reader:
                    yield line, cells
                    line = reader.line_num + 1
            except csv.Error as error:
                raise InputError(
                    f"{self.path}, line {line:,} has a quote that is out of place or never closed ({error}). "
                    "Correct that line, or check --separator."
                ) from None

    def where(self, first_record: int, row: int) -> str:
        line, _ = next(islice(self.records(), first_record + row, None), (first_record + row + 1, []))
        return f"{self.path}, line {line:,}"


def read_delimited(path: Path, options: FileOptions, batch_rows: int | None) -> Iterator[RawTable]:
    """At least one table, of at most about `batch_rows` rows each."""
    encoding = options.encoding or find_encoding(path)
    file = _TextFile(path, encoding, options.delimiter or _sniff(path, encoding))
    head = list(islice(file.records(), HEAD_ROWS))
    header = find_header([cells for _, cells in head], str(path))
    record = header.row + 1
    empty = pl.DataFrame(schema=dict.fromkeys(header.names, pl.String))
    for frame in [empty] if batch_rows == 0 else _frames(file, header, head[header.row][0], batch_rows):
        yield header.tidy(RawTable(frame, str(path), partial(file.where, record), file.separator))
        record += frame.height


def _frames(file: _TextFile, header: Header, line: int, batch_rows: int | None) -> Iterator[pl.DataFrame]:
    done = 0
    try:
        for frame in _quick_frames(file, header, line, batch_rows) if file.separator != " " else ():
            yield frame
            done += frame.height
        if done:
            return
    except pl.exceptions.PolarsError:
        pass
    records = islice(file.records(), header.row + 1 + done, None)
    size = max(min(batch_rows or _CAREFUL_CELLS, _CAREFUL_CELLS // len(header.names)), 1)
    while True:
        rows = [_fitted(file, len(header.names), *record) for record in islice(records, size)]
        columns = zip(*rows) if rows else [()] * len(header.names)
        yield pl.DataFrame([pl.Series(name, cells, pl.String) for name, cells in zip(header.names, columns)])
        if len(rows) < size:
            return


def _quick_frames(file: _TextFile, header: Header, line: int, rows: int | None) -> Iterator[pl.DataFrame]:
    with plain_file(file.path, file.encoding) as path:
        scan = pl.scan_csv(
            path, separator=file.separator, skip_lines=line - 1, infer_schema=False, glob=False
        )
        for frame in scan.collect_batches(chunk_size=rows) if rows else [scan.collect()]:
            if frame.width != len(header.names) or _has_padded_quotes(frame):
                raise pl.exceptions.ComputeError("not as the csv module reads it")
            frame.columns = list(header.names)
            yield frame


def _has_padded_quotes(frame: pl.DataFrame) -> bool:
    """Polars keeps the quotes of `1, "a"` as part of the value."""
    return any(column.str.starts_with(' "').any() for column in frame)


def _fitted(file: _TextFile, width: int, line: int, cells: list[str]) -> list[str | None]:
    if extra := [cell for cell in cells[width:] if cell.strip()]:
        raise InputError(
            f"{file.path}, line {line:,} has {len(cells)} fields where the header has {width}; the first "
            f"extra one is {extra[0][:60]!r}. Put quotes around values that contain {file.separator!r}."
        )
    return [cell or None for cell in cells[:width]] + [None] * (width - len(cells))


def _sniff(path: Path, encoding: str) -> str:
    sniffer = csv.Sniffer()
    sniffer.preferred = [*_MARKS, " "]
    try:
        return sniffer.sniff(_table_lines(path, encoding), _MARKS + " ").delimiter
    except csv.Error:
        return ","  # one column


def _table_lines(path: Path, encoding: str) -> str:
    """A typical row and the first line that is like it: titles and quoted text would mislead the sniffer."""
    with open_text(path, encoding) as text:
        head = "".join(islice(text, HEAD_ROWS))
    if "\0" in head:
        line = head.partition("\0")[0].count("\n") + 1
        raise InputError(
            f"{path} is not a text, Parquet or Excel file: line {line} has a NUL character. If it is text, "
            "remove those, or give --encoding."
        )
    lines = [re.sub(" +", " ", line.strip(" ")) for line in re.sub(r'"[^"]*"', "x", head).split("\n")]
    shapes = {line: tuple(map(line.count, _MARKS)) for line in lines if line} or {"": ()}
    usual = Counter(reversed(shapes.values())).most_common(1)[0][0]
    typical = [line for line, shape in shapes.items() if shape == usual]
    first = max(shapes, key=lambda line: max((n for n, m in zip(shapes[line], usual) if n == m), default=0))
    return re.sub(r"['\"]", "x", f"{first}\n{typical[len(typical) // 2]}")
