"""A wide table's columns as plain records, and their values as numbers."""

from collections.abc import Iterable, Iterator, Mapping

import msgspec
import numpy as np
import polars as pl

from forewarn.columns.dates import NO_TIME, TimeEvidence, time_spelling
from forewarn.columns.identifiers import NO_VALUE, Coded, code_column
from forewarn.columns.lookalikes import warn_of_lookalikes
from forewarn.columns.numbers import finite, judge_numbers, judged_numbers, number_evidence
from forewarn.columns.roles import CATEGORY, CODE, CONSTANT, DATE, IDENTIFIER, NUMBER, ROLES, find_role
from forewarn.columns.stamps import DAY
from forewarn.columns.typed import read_classes, read_keys, read_numbers, read_times, recognise
from forewarn.errors import InputError, check_choice
from forewarn.io.options import NO_OPTIONS, FileOptions
from forewarn.io.raw import RawTable
from forewarn.parallel import in_threads

__all__ = [
    "TableColumn",
    "infer_columns",
    "read_classes",
    "read_keys",
    "read_numbers",
    "read_times",
    "recognise",
    "table_levels",
    "table_values",
]

DATE_PARTS = ("days", "weekday", "month")
TRUTHS = dict.fromkeys(("1", "t", "y", "yes"), "true") | dict.fromkeys(("0", "f", "n", "no"), "false")
"""The other spellings, in lower case, of the levels of a true-or-false column."""


class TableColumn(msgspec.Struct, frozen=True):
    """One column of numbers that a source column gives."""

    name: str
    source: str
    role: str
    spelling: str = ""
    levels: tuple[str, ...] = ()
    """Sorted canonical texts, with "" for a missing value."""
    part: str = ""
    """Of a date: whole "days" since 1970, the "weekday" (Monday is 1), the "month", or the "age" in days at
    the table's export. An age is read as "days", and `TableInputs` then counts it back."""
    boolean: bool = False
    """Whether the levels are "false" and "true", however the source spells them."""

    @property
    def categorical(self) -> bool:
        return self.role in (CATEGORY, CODE)

    @property
    def reading(self) -> str:
        plain = {"": self.source, "days": self.source, "age": f"days since {self.source}"}
        return plain.get(self.part, f"{self.part} of {self.source}")

    @property
    def has_values(self) -> bool:
        return self.role not in (IDENTIFIER, CONSTANT)


def infer_columns(
    raw: RawTable,
    names: Iterable[str],
    roles: Mapping[str, str] | None = None,
    options: FileOptions = NO_OPTIONS,
) -> tuple[TableColumn, ...]:
    """Describe the named columns, sorted by name. `roles` overrides what the values suggest."""
    stated = {raw.find(name): role for name, role in (roles or {}).items()}
    for name, role in stated.items():
        check_choice(f"The role of {name!r}", role, ROLES)
    sources = sorted({raw.find(name) for name in names})
    found = dict(zip(sources, in_threads(lambda n: stated.get(n) or find_role(raw, n, options), sources)))
    order = _proven_order(raw, [name for name in sources if found[name] == DATE])
    columns = [column for name in sources for column in _describe(raw, name, found[name], options, order)]
    for column in columns:
        if column.name != column.source and column.name in found:
            raise InputError(
                f"The name {column.name!r} is needed for a part of {column.source!r}. Rename it."
            )
    return tuple(sorted(columns, key=lambda column: column.name))


def table_values(
    raw: RawTable, columns: Iterable[TableColumn], options: FileOptions = NO_OPTIONS
) -> dict[str, np.ndarray]:
    """float64 by column: a number (NaN if missing or infinite), or a level's index (-1 if unseen)."""
    used = [column for column in columns if column.has_values]
    return dict(zip((column.name for column in used), in_threads(lambda c: _values(raw, c, options), used)))


def _proven_order(raw: RawTable, dates: list[str]) -> str:
    """One date column may settle the order of day and month for the others."""
    orders = {TimeEvidence().add(raw, name).proven for name in dates} - {None}
    return str(orders.pop()) if len(orders) == 1 else ""


def _describe(raw: RawTable, name: str, role: str, options: FileOptions, order: str) -> Iterator[TableColumn]:
    if role == DATE:
        spelling = time_spelling(TimeEvidence().add(raw, name), options, order)
        yield from (TableColumn(f"{name} {part}", name, DATE, spelling, part=part) for part in DATE_PARTS)
        return
    spelling = judge_numbers(raw, name, options) if role in (NUMBER, CODE) else ""
    column = TableColumn(name, name, role, spelling)
    if column.categorical:
        evidence = number_evidence(raw, name)
        # PostgreSQL writes them as letters.
        letters = role == CATEGORY and raw.study(code_column, name).keys.head(3).to_list() == ["f", "t"]
        boolean = role == CATEGORY and (letters or 0 < evidence.truths == evidence.filled)
        column = msgspec.structs.replace(column, boolean=boolean)
        codes, keys = table_levels(raw, column, options)
        held = np.bincount(codes % len(keys), minlength=len(keys)) > 0
        column = msgspec.structs.replace(column, levels=tuple(keys.filter(held).unique().sort()))
        warn_of_lookalikes(name, column.levels)
    yield column
    if role == CODE:
        yield TableColumn(f"{name} as number", name, NUMBER, spelling)


def _values(raw: RawTable, column: TableColumn, options: FileOptions) -> np.ndarray:
    if column.categorical:
        codes, keys = table_levels(raw, column, options)
        places = keys.cast(pl.Enum(column.levels), strict=False).to_physical().cast(pl.Float64)
        warn_of_lookalikes(column.source, keys.filter(places.is_null()).to_list(), column.levels)
        return places.fill_null(-1).to_numpy()[codes]
    if column.role == DATE:
        return _date_part(read_times(raw, column.source, options, usual=column.spelling), column.part)
    return finite(judged_numbers(raw, column.source, options, column.spelling))


def table_levels(raw: RawTable, column: TableColumn, options: FileOptions) -> tuple[np.ndarray, pl.Series]:
    """Each row's position among some canonical texts, the last of which is "" for a missing value."""
    coded: Coded
    if column.role == CODE:
        coded = code_column(judged_numbers(raw, column.source, options, column.spelling))
    else:
        coded = raw.study(code_column, raw.find(column.source))
    keys = coded.keys
    if column.boolean:
        keys = keys.str.to_lowercase().replace(TRUTHS | dict.fromkeys(NO_VALUE, ""))
    return coded.codes, keys.extend_constant("", 1)


def _date_part(times: np.ndarray, part: str) -> np.ndarray:
    days = times // DAY
    if part == "weekday":
        days = (days + 3) % 7 + 1
    elif part == "month":
        days = days.astype("datetime64[D]").astype("datetime64[M]").astype(np.int64) % 12 + 1
    return np.where(times == NO_TIME, np.nan, days)
