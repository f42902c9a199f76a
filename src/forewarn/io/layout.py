"""Where a table starts and ends among titles, empty rows and footers, and what its columns are called."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import dropwhile

import polars as pl

from forewarn.errors import InputError, warn
from forewarn.io.matching import ESCAPED
from forewarn.io.raw import RawTable
from forewarn.limits import check_limit

HEAD_ROWS, _FOOT_ROWS = 200, 30
_TOTAL = re.compile(r"(?i)(grand )?totals?:?|sum|summe|gesamt(ergebnis)?|total général|```")
_PROSE = re.compile(r"[^\W\d_]{3,}:?|(?=.*\s).*[^\W\d_]{3}.*", re.DOTALL)
_UNIT = re.compile(r"[-%$€£¥]?|[(\[][^\d]*[)\]]|USD|EUR|GBP")


@dataclass(frozen=True)
class Header:
    row: int
    cells: tuple[str, ...]
    names: tuple[str, ...]
    margins: tuple[str, ...]
    """Columns with no name and nothing under it."""

    def tables(
        self,
        frames: Iterable[pl.DataFrame],
        source: str,
        where: Callable[[int], str],
        separator: str | None = None,
    ) -> Iterator[RawTable]:
        """The data among the rows under the header. `where` counts rows from the top of the file."""
        spelled = {n: c for n, c in zip(self.names, self.cells) if n != c and n == " ".join(c.split())}

        def table(frame: pl.DataFrame, start: int, last: bool) -> RawTable:
            frame = frame.drop(pl.selectors.by_name(self.margins))
            raw = RawTable(frame, source, lambda row: where(self.row + 1 + start + row), separator, spelled)
            if last and (end := _footer_start(frame)) is not None:
                warn(f"Left out {raw.where(end)}, which holds a footer.")
                raw = raw.head(end)
            raw = self._without_fillers(raw)
            if not start and min(raw.frame.shape) > 1 and all(map(_UNIT.fullmatch, _cells(raw.frame.row(0)))):
                warn(f"Left out {raw.where(0)}, which holds units.")
                return raw.slice(1, frame.height)
            return raw

        frames = iter(frames)
        held, start = next(frames), 0
        for frame in frames:
            if rows := max(held.height - _FOOT_ROWS, 0):  # a footer must come whole in the last batch
                yield table(held.head(rows), start, False)
            held, start = pl.concat([held.slice(rows), frame]), start + rows
        yield table(held, start, True)

    def _without_fillers(self, raw: RawTable) -> RawTable:
        """Leave out empty rows, and the repeats of the header that joined files have."""
        frame = raw.frame
        titles = {name: cell for name, cell in zip(self.names, self.cells) if name not in self.margins}
        first, last = frame.columns[0], frame.columns[-1]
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
        unnamed_index = (
            not rows[above][0].strip() and filled[above] == filled[start] - 1 and rows[start][0].strip()
        )
        # Some columns have no name, or a row has too many fields: the row found is data.
        if unnamed_index or (
            _has_numbers(rows[start]) and (2 * filled[above] > usual or not rows[above][0].strip())
        ):
            start = above
        elif not (_has_numbers(rows[start]) and _has_numbers(rows[above])):  # data may be mostly blank
            break
    cells = tuple(cell.strip() for cell in rows[start])
    check_limit("columns", len(cells), f"Check the separator of {source}, or keep fewer columns.")
    names = unique_names([re.sub(ESCAPED, r"\1", " ".join(cell.split())) for cell in cells])
    used = {place for row in rows[start:] for place, cell in enumerate(row) if cell.strip()}
    return Header(start, cells, names, tuple(name for place, name in enumerate(names) if place not in used))


def _footer_start(frame: pl.DataFrame) -> int | None:
    """The row of totals, or the first of the notes, that ends a report."""
    rows, firsts = list(map(_cells, frame.tail(_FOOT_ROWS).rows())), _cells(frame.to_series().tail(HEAD_ROWS))
    found = None
    for back in range(1, len(rows) - 1):
        row, above = rows[-back], rows[:-back]
        # A customer called Total has something other than figures in its row, or no blanks.
        total = _TOTAL.fullmatch(row[0]) and "" in row and not re.search(r"[^\W\d]", "".join(row[1:]))
        if not total and sum(map(bool, row)) > min(2, len(row) / 2):
            break
        # A customer with nothing but an identifier looks like those above it, and follows them directly.
        apart = not any(above[-1]) and all(map(any, list(dropwhile(lambda r: not any(r), reversed(above)))))
        if total or (_PROSE.fullmatch(row[0]) and (apart or not any(map(_PROSE.fullmatch, firsts[:-back])))):
            found = frame.height - back
    return found


def _cells(row: Iterable[str | None]) -> list[str]:
    return [(cell or "").strip() for cell in row]


def unique_names(cells: Sequence[str]) -> tuple[str, ...]:
    names: dict[str, None] = {}
    repeats: Counter[str] = Counter()
    for place, cell in enumerate(cells):
        name = stem = cell or f"Unnamed: {place}"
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
