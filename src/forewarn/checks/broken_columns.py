"""Columns that have plainly broken since training: emptied, relabelled, or put in other units."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import date

import numpy as np

from forewarn.columns.names import names_nothing
from forewarn.columns.roles import DATE
from forewarn.columns.tables import TableColumn, table_levels, table_values
from forewarn.errors import InputError, listing
from forewarn.findings.figures import amount, percent
from forewarn.fitted.inputs.table import TableInputs, rows_where
from forewarn.fitted.inputs.usual import UsualColumn
from forewarn.io.matching import matching
from forewarn.io.options import FileOptions
from forewarn.io.raw import RawTable

_ROWS_TO_READ = 20_000
_COMMON, _FEWEST_EXPECTED = 0.03, 15
_OTHER_UNITS = 30


@dataclass(frozen=True)
class Cells:
    """A column's numbers, or its positions among `levels`. A blank is NaN."""

    values: np.ndarray
    levels: Collection[str] | None = None
    sized: bool = True
    """Whether the numbers measure something, as those of a date do not."""

    def shares(self) -> dict[str, float]:
        known = self.values[~np.isnan(self.values)].astype(int)
        counts = np.bincount(known, minlength=len(self.levels or ())) / max(len(self.values), 1)
        return {level: share for level, share in zip(self.levels or (), counts.tolist()) if share}

    def profile(self, types: tuple[str, ...] = ()) -> UsualColumn:
        known = self.values[~np.isnan(self.values)]
        filled = len(known) / max(len(self.values), 1)
        if self.levels is not None:
            return UsualColumn(filled, {k: s for k, s in self.shares().items() if s >= _COMMON}, (), types)
        sizes = np.abs(known[known != 0])
        enough = self.sized and len(sizes) >= _FEWEST_EXPECTED
        return UsualColumn(
            filled, {}, tuple(np.quantile(sizes, (0.01, 0.5, 0.99)).tolist() if enough else ()), types
        )


def broken(problem: str) -> InputError:
    """The stop for input that is not what the model was trained on."""
    return InputError(f"{problem} Mend the input, or train again. To score it as it is, use --force.")


def column_profiles(
    raw: RawTable, columns: Iterable[TableColumn], options: FileOptions
) -> dict[str, UsualColumn]:
    """The profile of each source column of a table."""
    return {column.source: cells.profile() for column, cells in _table_cells(raw, columns, options)}


def check_table(
    raw: RawTable,
    inputs: TableInputs,
    names: Collection[str],
    options: FileOptions,
    at: str | date | None = None,
    force: bool = False,
) -> int | None:
    """Stop if a table is broken for these base columns. Return its export's day, if they need it."""
    rows, (raw, _) = raw.frame.height, rows_where(raw, inputs.where, options)
    if not force:
        if rows >= _FEWEST_EXPECTED and not raw.frame.height:
            raise broken(f"No row of {raw.source} meets the model's --where {inputs.where!r}.")
        _check_identifiers(raw, inputs)
        check_columns(raw, inputs.trimmed(names).columns, inputs.usual.columns, options)
    return inputs.export_day(raw, names, options, at, force)


def _check_identifiers(raw: RawTable, inputs: TableInputs) -> None:
    identifiers = [name for name in inputs.identifiers if not names_nothing(name)]
    present = [found for name in identifiers if (found := matching(name, raw.frame.columns))]
    if identifiers and raw.frame.height and not any(raw.frame[name].count() for name in present):
        raise broken(
            f"{raw.source} has lost its identifier {identifiers[0]!r}, so the scores would name nobody."
        )


def check_columns(
    raw: RawTable, columns: Iterable[TableColumn], usual: Mapping[str, UsualColumn], options: FileOptions
) -> None:
    if raw.frame.height < _FEWEST_EXPECTED:
        return
    for column, cells in _table_cells(raw, [c for c in columns if c.source in usual], options):
        check_cells(f"{column.source!r} of {raw.source}", cells, usual[column.source], column.levels)


def check_cells(subject: str, cells: Cells, usual: UsualColumn, known: Collection[str]) -> None:
    """`known` are all the levels of training. Any other mix of them may be a segment, and is no fault."""
    now, rows = cells.profile(), len(cells.values)
    emptied = now.filled <= (usual.filled / 3 if usual.filled >= 0.8 else 0)
    if emptied and usual.filled >= 0.1 and usual.filled * rows >= _FEWEST_EXPECTED:
        raise broken(
            f"The column {subject} is empty in {percent(1 - now.filled)} of the rows, against "
            f"{percent(1 - usual.filled)} in training."
        )
    if now.sizes and usual.sizes:
        (low, middle, high), found = usual.sizes, now.sizes[1]
        if not min(low, middle / _OTHER_UNITS) <= found <= max(high, middle * _OTHER_UNITS):
            raise broken(
                f"The column {subject} seems to be in other units: a typical value is {amount(found)}, "
                f"against {amount(middle)} in training."
            )
    if not usual.levels:
        return
    shares, seen = cells.shares(), set(known)
    fresh = sorted((level for level in now.levels if level not in seen), key=lambda level: -shares[level])
    for level, share in sorted(usual.levels.items(), key=lambda pair: -pair[1]):
        gone = share * rows >= _FEWEST_EXPECTED and shares.get(level, 0) <= share / 10
        if gone and sum(shares[name] for name in fresh) >= share / 2:
            raise broken(
                f"In the column {subject}, {level!r} seems to have been renamed: it was {percent(share)} of "
                f"the rows in training and is now {percent(shares.get(level, 0))}, while the model has never "
                f"seen {listing(fresh, 3)}."
            )


def _table_cells(
    raw: RawTable, columns: Iterable[TableColumn], options: FileOptions
) -> Iterator[tuple[TableColumn, Cells]]:
    """The cells of each source column, in an even sample of the rows."""
    step = raw.frame.height // _ROWS_TO_READ + 1
    some = RawTable(
        raw.frame.gather_every(step), raw.source, lambda row: raw.where(row * step), raw.separator
    )
    for column in {column.source: column for column in sorted(columns, key=lambda c: c.categorical)}.values():
        table = some if step > 1 else raw
        if column.categorical:
            codes, keys = table_levels(table, column, options)
            levels, places = np.unique(keys.to_list(), return_inverse=True)
            yield column, Cells(np.where(levels[places] == "", np.nan, places)[codes], levels.tolist())
        else:
            yield (
                column,
                Cells(table_values(table, [column], options)[column.name], sized=column.role != DATE),
            )
