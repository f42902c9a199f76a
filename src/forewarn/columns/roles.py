"""What a table's column is: a number, a category, a code, a date, an identifier or a constant."""

import numpy as np
import polars as pl

from forewarn.columns import names
from forewarn.columns.dates import TimeEvidence, looks_like_dates
from forewarn.columns.identifiers import code_column
from forewarn.columns.numbers import finite, judged_numbers, number_evidence, read_as_text
from forewarn.errors import warn
from forewarn.io.options import FileOptions
from forewarn.io.raw import RawTable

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


def find_role(raw: RawTable, name: str, options: FileOptions) -> str:
    column = raw.frame[name]
    if column.dtype.is_nested() or column.dtype == pl.Object or not column.count():
        return CONSTANT
    if _is_date(raw, name, options):
        return DATE if column.n_unique() > 1 else CONSTANT
    evidence = number_evidence(raw, name)
    padded = evidence.padded and not evidence.fractional and not names.names_an_amount(name)
    coded = padded or column.dtype in (pl.Categorical, pl.Enum)
    if evidence.all_numbers and not evidence.truths and not coded:
        return _numeric_role(name, finite(judged_numbers(raw, name, options)))
    levels = raw.study(code_column, name)
    distinct, filled = len(levels.keys), int((levels.codes >= 0).sum())
    mostly_numbers = evidence.numeric >= 0.9 * evidence.filled and distinct > _ENOUGH_ROWS
    if mostly_numbers and not coded and not names.names_a_code(name):
        if evidence.fractional or names.names_an_amount(name):
            return NUMBER  # so that parsing refuses the odd cell
        if evidence.misfit:
            warn(read_as_text(name, evidence.misfit))
    if distinct + (filled < len(column)) <= 1:
        return CONSTANT
    unique = distinct >= 0.95 * filled and 2 * filled > len(column)
    return IDENTIFIER if unique and (filled >= _ENOUGH_ROWS or names.names_a_code(name)) else CATEGORY


def _is_date(raw: RawTable, name: str, options: FileOptions) -> bool:
    if looks_like_dates(raw.frame[name]):
        return True
    named = names.names_a_date(name)
    if not named and not names.hints_at_a_date(name):
        return False
    evidence = TimeEvidence().add(raw, name)
    if not evidence.unreadable:
        return evidence.counted
    if named and options.date_format:
        return True
    if evidence.spans and not number_evidence(raw, name).numeric:
        note = f"{name!r} has dates, but it is read as text: {evidence.unreadable()} is not one."
        warn(note)
    return False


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
