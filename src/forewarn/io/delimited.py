"""Delimited text as columns of text.

Polars reads a well-formed file. The csv module takes over for one that it rejects, because no fast reader
accepts stray quotes, padded quotes and short rows together, or names the line at fault.
"""

import csv
from collections.abc import Iterable, Iterator
from itertools import groupby, islice
from typing import Any

import polars as pl

from forewarn.errors import InputError
from forewarn.io.layout import HEAD_ROWS, find_header
from forewarn.io.raw import RawTable, Wanted
from forewarn.io.streams import TextFile
from forewarn.limits import LIMITS


class Delimited:
    """A file of delimited text, whose separator and header are found from its first lines."""

    def __init__(self, text: TextFile, separator: str | None) -> None:
        csv.field_size_limit(max(csv.field_size_limit(), LIMITS["bytes in a line"]))
        with text.open() as stream:
            lines = stream.readlines(1 << 22)[:HEAD_ROWS]
        if broken := next((number for number, line in enumerate(lines, 1) if "\0" in line), None):
            raise InputError(
                f"{text.name} is not a text, Parquet or Excel file: line {broken} has a NUL character. "
                "If it is text, remove those, or give --encoding."
            )
        self._text, self._separator = text, separator or _find_separator(lines)
        head = list(islice(self._records(), min(HEAD_ROWS, max(10, (1 << 24) // text.line_size))))
        self._header = find_header([cells for _, cells in head], text.name)
        self._line = head[self._header.row][0]
        self.head = next(self._tables([pl.DataFrame(schema=dict.fromkeys(self._header.names, pl.String))]))

    def size(self, _wanted: Wanted) -> int:
        return 2 * self._text.size

    def batches(self, _wanted: Wanted, size: int | None) -> Iterator[RawTable]:
        row_size = max(self._text.line_size, 16 * len(self._header.names))
        return self._tables(self._frames(size and max(size // row_size, 25)))

    def _tables(self, frames: Iterable[pl.DataFrame]) -> Iterator[RawTable]:
        def where(record: int) -> str:
            line, _ = next(islice(self._records(), record, None), (record + 1, []))
            return f"{self._text.name}, line {line:,}"

        return self._header.tables(frames, self._text.name, where, self._separator)

    def _records(self) -> Iterator[tuple[int, list[str]]]:
        """Each record with the line that it starts on."""
        with self._text.open() as text:
            reader, line = _split(text, self._separator, strict=True), 1
            try:
                for cells in reader:
                    yield line, cells
                    line = reader.line_num + 1
            except csv.Error as error:
                raise InputError(
                    f"{self._text.name}, line {line:,} has a quote that is out of place or never closed "
                    f"({error}). Correct that line, or check --separator."
                ) from None

    def _frames(self, rows: int | None) -> Iterator[pl.DataFrame]:
        done, names = 0, self._header.names
        with self._text.plain() as path:
            scan = pl.scan_csv(
                path, separator=self._separator, skip_lines=self._line - 1, infer_schema=False, glob=False
            )
            try:
                for frame in scan.collect_batches(chunk_size=rows) if rows else [scan.collect()]:
                    # Polars keeps the quotes of `1, "a"` as part of the value.
                    padded = self._separator == " " or any(
                        cells.str.starts_with(' "').any() for cells in frame
                    )
                    if padded or frame.width != len(names):
                        break
                    frame.columns, done = list(names), done + frame.height
                    yield frame
                else:
                    if done:
                        return
            except pl.exceptions.PolarsError:
                pass
        records = islice(self._records(), self._header.row + 1 + done, None)
        rows, schema = rows or 1 + 1_000_000 // len(names), dict.fromkeys(names, pl.String)
        while True:
            cells = [self._fitted(*record) for record in islice(records, rows)]
            yield pl.DataFrame(cells, schema, orient="row")
            if len(cells) < rows:
                return

    def _fitted(self, line: int, cells: list[str]) -> list[str | None]:
        width = len(self._header.names)
        if extra := [cell for cell in cells[width:] if cell.strip()]:
            raise InputError(
                f"{self._text.name}, line {line:,} has {len(cells)} fields where the header has {width}; "
                f"the first extra one is {extra[0][:60]!r}. Put quotes around values that contain "
                f"{self._separator!r}."
            )
        return [cell or None for cell in cells[:width]] + [None] * (width - len(cells))


def _split(lines: Iterable[str], separator: str, strict: bool = False) -> Any:
    lines = map(str.strip, lines) if separator == " " else lines
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _find_separator(lines: list[str]) -> str:
    """The mark that splits the longest run of lines evenly. Titles would mislead `csv.Sniffer`."""

    def run(mark: str) -> tuple[int, int]:
        widths = (len(cells) for cells in _split(lines, mark) if "".join(cells).strip())
        return max(((len(list(rows)), width) for width, rows in groupby(widths) if width > 1), default=(0, 1))

    runs = {mark: run(mark) for mark in "\t;,| "}
    best = max("\t;,|", key=lambda mark: runs[mark][0])
    if runs[" "][0] > max(runs[best][0], len(lines) / 2) and runs[" "][1] > runs[best][1]:
        return " "
    return best if runs[best][0] > (len(lines) > 2 and "," not in lines[0]) else ","
