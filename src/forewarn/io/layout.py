"""Where a table starts among titles and empty rows, and what its columns are called."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import polars as pl

from forewarn.errors import InputError, warn
from forewarn.io.raw import RawTable
from forewarn.limits import check_limit

HEAD_ROWS = 200
_TOTAL = re.compile(r"(?i)(grand )?totals?:?|sum|summe|gesamt(ergebnis)?|total général|```")
_UNIT = re.compile(r"[-%$€£¥]?|[(\[][^\d]*[)\]]|USD|EUR|GBP")


@dataclass(frozen=True)
class Header:
    row: int
    cells: tuple[str, ...]
    names: tuple[str, ...]
    margins: tuple[str, ...]
    """Columns with no name and nothing under it."""

    def tidy(self, raw: RawTable) -> RawTable:
        """Without margins, empty rows, or the repeats of the header that joined files have."""
        frame = raw.frame.drop(self.margins)
        titles = {name: cell for name, cell in zip(self.names, self.cells) if name not in self.margins}
        first, last = frame.columns[0], frame.columns[-1]
        raw = replace(raw, frame=frame)
        suspect = (frame[last].fill_null("") <= " ~") | (frame[first] == titles[first]).fill_null(False)
        if not suspect.any():
            return raw
        cells = {
            name: pl.nth(index).fill_null("").str.strip_chars(" \t\x1a\ufeff")
            for index, name in enumerate(titles)
        }
        empty = pl.all_horizontal(cell == "" for cell in cells.values())
        repeat = pl.all_horizontal(cell == titles[name] for name, cell in cells.items())
        unwanted = frame.filter(suspect).select(empty | repeat).to_series()
        return raw.filter(~suspect.scatter(suspect.arg_true(), unwanted)) if unwanted.any() else raw


def find_header(rows: Sequence[Sequence[str]], source: str) -> Header:
    """The header is the first row as full as the table's rows usually are."""
    filled = {index: count for index, row in enumerate(rows) if (count := _filled(row))}
    if not filled:
        raise InputError(f"{source} is empty.")
    usual = sorted(filled.values())[len(filled) * 3 // 4]
    start = next(index for index, count in filled.items() if count >= usual)
    for above in reversed([index for index in filled if index < start]):
        # Some columns have no name, or a row has too many fields: the row found is data.
        if _has_numbers(rows[start]) and (2 * filled[above] > usual or not rows[above][0].strip()):
            start = above
        elif not (_has_numbers(rows[start]) and _has_numbers(rows[above])):  # data may be mostly blank
            break
    cells = tuple(cell.strip() for cell in rows[start])
    check_limit("columns", len(cells), f"Check the separator of {source}, or keep fewer columns.")
    names = unique_names(cells)
    used = {place for row in rows[start:] for place, cell in enumerate(row) if cell.strip()}
    return Header(start, cells, names, tuple(name for place, name in enumerate(names) if place not in used))


def without_trimmings(raw: RawTable) -> RawTable:
    """A table without a row of units under its header, or of totals at its foot."""
    frame = raw.frame
    if frame.height < 3 or frame.width < 2 or set(frame.dtypes) != {pl.String}:
        return raw
    first, last = ([(cell or "").strip() for cell in frame.row(row)] for row in (0, -1))
    found = {}
    if all(map(_UNIT.fullmatch, first)):
        found[0] = "units"
    # A customer called Total has something other than figures in its row, or no blanks.
    if _TOTAL.fullmatch(last[0]) and "" in last and not re.search(r"[^\W\d]", "".join(last[1:])):
        found[frame.height - 1] = "a footer"
    for row, kind in found.items():
        warn(f"Left out {raw.where(row)}, which holds {kind}.")
    return raw.filter(~pl.int_range(frame.height, eager=True).is_in(list(found))) if found else raw


def unique_names(cells: Sequence[str]) -> tuple[str, ...]:
    names: dict[str, None] = {}
    repeats: Counter[str] = Counter()
    for place, cell in enumerate(cells):
        name = stem = " ".join(cell.split()) or f"Unnamed: {place}"
        while name in names:
            repeats[stem] += 1
            name = f"{stem}_{repeats[stem] + 1}"
        names[name] = None
    return tuple(names)


def _filled(row: Sequence[str]) -> int:
    """A comment counts as one cell, whatever it holds."""
    return (
        1
        if row and re.match(r"# +\w", row[0]) and not re.match(r"# +of\b", row[0])
        else sum(bool(cell.strip()) for cell in row)
    )


def _has_numbers(row: Sequence[str]) -> bool:
    return any(re.fullmatch(r"[-+\d.,:/ ]*\d", cell.strip()) for cell in row)
