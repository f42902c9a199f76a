"""What a column is: a number, a category, a code, a date, an identifier or a constant.

`ColumnEvidence` tells dates, numbers and text apart, for logs and tables alike. A table is all in memory,
so `find_role` can go on to look for codes and identifiers among its values.
"""

import math

import numpy as np
import polars as pl

from forewarn.columns import names
from forewarn.columns.dates import TimeEvidence, looks_like_dates
from forewarn.columns.identifiers import code_column
from forewarn.columns.numbers import NumberEvidence, finite, judged_numbers, number_evidence, read_as_text
from forewarn.errors import warn
from forewarn.io.options import FileOptions
from forewarn.io.raw import Mention, RawTable

NUMBER, CATEGORY, CODE, DATE, IDENTIFIER, CONSTANT = ROLES = (
    "number",
    "category",
    "integer code",
    "date",
    "identifier",
    "constant",
)
_ENOUGH_ROWS = 20
"""With fewer, values may all differ by chance."""
_NEARLY_ALL = 0.9
_UNIX_YEARS = 1.1e9, 2.2e9
"""The years 2004 to 2039, in Unix seconds."""


class ColumnEvidence:
    """What the values of one column have shown so far. Batches of rows add to it."""

    def __init__(self, name: str, may_be_number: bool = True) -> None:
        self.name, self._may_be_number = name, may_be_number
        self.numbers, self.times = NumberEvidence(), TimeEvidence()
        self._spells_dates: bool | None = None
        self._held = False
        self._low, self._high = math.inf, -math.inf
        """The range of its numbers other than 0, while they might be Unix times."""

    def add(self, raw: RawTable) -> "ColumnEvidence":
        name, column = self.name, raw.frame[self.name]
        self._held = self._held or bool(column.count())
        if self._spells_dates is not False and (dated := looks_like_dates(column)) is not None:
            self._spells_dates = dated
            if dated:
                self.numbers.filled += column.count()
                return self
        if not self._may_be_number:
            return self
        self.numbers.merge(number_evidence(raw, name))
        hinted = names.names_a_date(name) or names.hints_at_a_time(name)
        if hinted and (names.hints_at_a_date(name) or not self.times.add(raw.head(100), name).unreadable):
            self.times.add(raw, name)  # a column of durations has failed by now
        if self.numbers.all_numbers and not names.names_an_amount(name) and not names.names_a_code(name):
            self._reach(column.head(100))
            if self._low >= _UNIX_YEARS[0]:
                self._reach(column)
        return self

    def merge(self, later: "ColumnEvidence") -> None:
        self.numbers.merge(later.numbers)
        self.times.merge(later.times)
        if self._spells_dates is not False and later._spells_dates is not None:
            self._spells_dates = later._spells_dates
        self._held |= later._held
        self._low, self._high = min(self._low, later._low), max(self._high, later._high)

    @property
    def is_empty(self) -> bool:
        return not self._held or (self._may_be_number and not self.numbers.filled)

    @property
    def is_date(self) -> bool:
        """Whether it spells dates, counts time under a name that says so, or holds only Unix times."""
        first, last = _UNIX_YEARS
        unix = not names.names_an_amount(self.name) and any(
            first * unit <= self._low <= self._high - 86_400 * unit <= last * unit
            for unit in (1, 1e3, 1e6, 1e9)
        )
        return bool(self._spells_dates) or self.times.counted or (unix and self.numbers.all_numbers)

    def is_number(self, share: float) -> bool:
        """Whether it measures something.

        Amounts do even if only `share` of them are numbers, so that parsing refuses the odd cell.
        """
        numbers, amount = self.numbers, names.names_an_amount(self.name)
        if numbers.all_numbers:
            return numbers.filled > 0 and (numbers.fractional or amount or not numbers.padded)
        return bool(self.misfit(share)) and (numbers.fractional or amount)

    def misfit(self, share: float) -> Mention | None:
        """A cell that is not a number, if more than `share` of them are."""
        return self.numbers.misfit if self.numbers.numeric > share * self.numbers.filled else None

    def _reach(self, column: pl.Series) -> None:
        typed = column.dtype.is_numeric() or column.dtype == pl.String
        values = column.cast(pl.Float64, strict=False).to_numpy() if typed else np.empty(0)
        values = values[np.abs(values) > 0]
        self._low, self._high = values.min(initial=self._low), values.max(initial=self._high)


def find_role(raw: RawTable, name: str, options: FileOptions) -> str:
    column = raw.frame[name]
    if column.dtype.is_nested() or column.dtype == pl.Object or not column.count():
        return CONSTANT
    evidence = ColumnEvidence(name).add(raw)
    numbers, unreadable = evidence.numbers, evidence.times.unreadable
    if evidence.is_date or (unreadable and names.names_a_date(name) and options.date_format):
        return DATE if column.n_unique() > 1 else CONSTANT
    if unreadable and evidence.times.spans and not numbers.numeric:
        warn(f"{name!r} has dates, but it is read as text: {unreadable()} is not one.")
    typed_as_text = column.dtype in (pl.Categorical, pl.Enum)
    if (evidence.is_number(1) or evidence.is_empty) and not numbers.truths and not typed_as_text:
        return _numeric_role(name, finite(judged_numbers(raw, name, options)))
    levels = raw.study(code_column, name)
    distinct, filled = len(levels.keys), int((levels.codes >= 0).sum())
    misfit = distinct > _ENOUGH_ROWS and evidence.misfit(_NEARLY_ALL)
    if misfit and not typed_as_text and not names.names_a_code(name):
        if evidence.is_number(_NEARLY_ALL):
            return NUMBER
        if not numbers.padded:
            warn(read_as_text(name, misfit))
    if distinct + (filled < len(column)) <= 1:
        return CONSTANT
    unique = distinct >= 0.95 * filled and 2 * filled > len(column)
    return IDENTIFIER if unique and (filled >= _ENOUGH_ROWS or names.names_a_code(name)) else CATEGORY


def _numeric_role(name: str, values: np.ndarray) -> str:
    missing = np.isnan(values)
    filled = values[~missing] if missing.any() else values
    if not len(filled) or (len(filled) == len(values) and filled.min() == filled.max()):
        return CONSTANT
    if (filled[:100] % 1).any() or (filled != np.floor(filled)).any():
        return NUMBER
    distinct, counts = np.unique(filled, return_counts=True)
    named = names.names_a_code(name)
    counter = len(distinct) >= _ENOUGH_ROWS and distinct[0] in (0, 1) and np.ptp(distinct) == len(filled) - 1
    if len(distinct) >= 0.95 * len(filled) and (named or names.names_nothing(name)):
        return IDENTIFIER
    if distinct[-1] >= 2**53 and named:
        return CATEGORY
    if counter and len(distinct) == len(filled) and not names.names_an_amount(name):
        return IDENTIFIER
    scattered = not names.names_an_amount(name) and _is_scattered(distinct, counts)
    return CODE if len(distinct) > 2 and (named or scattered) else NUMBER


def _is_scattered(distinct: np.ndarray, counts: np.ndarray) -> bool:
    """Whether large, unround integers recur while their neighbours do not, as codes do.

    In a measured quantity, two rows are about as likely to differ by one as to be equal.
    """
    median = distinct[np.searchsorted(np.cumsum(counts), counts.sum() / 2)]
    if distinct[0] < -1 or median < 1000 or len(distinct) < 5 or 2 * len(distinct) > counts.sum():
        return False
    if np.ptp(distinct) < 5 * len(distinct) or np.isin(distinct % 10, (0, 5, 9)).mean() > 0.8:
        return False
    counts = np.where(counts == counts.max(), np.median(counts), counts)  # a cap or a default proves nothing
    adjacent = (counts[:-1] * counts[1:])[np.diff(distinct) == 1].sum()
    return bool((counts * (counts - 1)).sum() > max(3 * adjacent, counts.sum()))
