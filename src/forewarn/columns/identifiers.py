"""Identifiers and labels as canonical text, their stable hashes, and their codes."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from forewarn.errors import InputError
from forewarn.factorize import factorize
from forewarn.io.matching import ESCAPED
from forewarn.io.raw import RawTable, as_strings
from forewarn.parallel import kernel

NO_VALUE = ["", "na", "n/a", "#n/a", "nan", "null", "none", "<na>", "\\n", "(null)", "-"]
"""What exports write, in lower case, in a cell that has no number, date or identifier."""
_MAY_CHANGE = r"^$|^[ ']| $|[.,]0+$|e\+|@|[^ -~]"
"""Text without any of these is canonical already. One search spares most columns a dozen passes."""


def canonical_keys(column: pl.Series, identifiers: bool = True) -> pl.Series:
    """Text in which 17850.0 and 17850 are one, and 007 and 7 are not. A blank is null.

    Among `identifiers`, the case of an e-mail address makes no difference either.
    """
    if column.dtype.is_integer():
        return column.cast(pl.String)
    text = as_strings(column)
    if not text.str.contains(_MAY_CHANGE).any():
        return text
    text = text.str.strip_chars().str.replace(r"^(-?[0-9]+)[.,]0+$", "${1}")
    if text.str.starts_with("'").any():
        text = text.str.replace(ESCAPED, "${1}")
    # R writes a round number as 1e+05 where that is shorter. More digits than this may have been rounded.
    powers = text.filter(text.str.contains(r"^[1-9](\.[0-9]{0,2}[1-9])?e\+(0[5-9]|1[0-4])$")).unique()
    if exact := {power: whole for power in powers if len(whole := f"{float(power):.0f}") > len(power)}:
        text = text.replace(exact)
    if (text.str.len_bytes() != text.str.len_chars()).any():
        text = text.str.normalize("NFC")  # macOS may store an accent as a character of its own
    if identifiers and text.str.contains("@", literal=True).any():
        text = text.str.to_lowercase().zip_with(text.str.contains(r"^[^@\s]+@[^@\s]+\.\w+$"), text)
    return text.replace("", None)


def stable_hashes(column: pl.Series) -> np.ndarray:
    """A uint64 per value that depends on its canonical text alone. Saved models rely on it."""
    keys = canonical_keys(column).fill_null("")
    text = np.frombuffer(keys.str.join("").item().encode(), np.uint8)
    return _hash(text, np.cumsum(keys.str.len_bytes().to_numpy(), dtype=np.int64))


@dataclass(frozen=True)
class Coded:
    """A column as positions among its distinct values, which are sorted by canonical text."""

    codes: np.ndarray
    """int32, and -1 for a blank."""
    keys: pl.Series
    originals: pl.Series

    def take(self, rows: np.ndarray) -> "Coded":
        """The chosen rows, none of them blank, with only the values that they hold."""
        codes = self.codes[rows]
        held = np.zeros(len(self.keys), bool)
        held[codes] = True
        renumbered = np.cumsum(held, dtype=np.int32) - 1
        return Coded(_renumber(codes, renumbered), self.keys.filter(held), self.originals.filter(held))


def code_column(column: pl.Series, blanks: list[str] | None = None) -> Coded:
    """Only the distinct values are made canonical. `blanks` are further texts that mean no value."""
    codes, distinct = distinct_values(column)
    keys = canonical_keys(distinct, identifiers=blanks is NO_VALUE)
    if blanks and not column.dtype.is_integer():
        keys = keys.set(keys.str.to_lowercase().is_in(blanks).fill_null(False), None)
    if len(keys) == 1 and not keys.has_nulls():  # as when one customer is scored
        return Coded(codes, keys.alias(column.name), distinct.alias(column.name))
    table = pl.DataFrame({"key": keys, "original": distinct}).with_row_index("code")
    table = table.drop_nulls("key").sort("key", "original")
    leads = (table["key"] != table["key"].shift()).fill_null(True)
    ranks = np.full(len(distinct), -1, np.int32)
    ranks[table["code"].to_numpy()] = leads.cum_sum().to_numpy() - 1
    table = table.filter(leads)
    return Coded(
        _renumber(codes, ranks), table["key"].alias(column.name), table["original"].alias(column.name)
    )


def distinct_values(column: pl.Series) -> tuple[np.ndarray, pl.Series]:
    """Each row's position among the distinct values, and those values."""
    if column.dtype.is_nested() or column.dtype in (pl.Object, pl.Null):
        column = as_strings(column)
    if len(column) == 1:
        return np.zeros(1, np.int32), column
    numbered = column.dtype.is_integer() or column.dtype in (pl.Enum, pl.Categorical)
    exact = numbered and not column.has_nulls() and column.dtype not in (pl.Int128, pl.UInt128)
    # Two of ten million texts share a 64-bit hash once in 400,000 such columns.
    values = (column.to_physical() if exact else column.hash()).to_numpy()
    if exact and len(values) and values.min() >= 0 and values.max() < 2**22:
        codes, count = _number_small(values, int(values.max()) + 1)
    else:
        codes, distinct = factorize(values)
        count = len(distinct)
    return codes, column.gather(_first_rows(codes, count))


def code_identifiers(raw: RawTable, name: str) -> Coded:
    """Code a column of identifiers, refusing those whose last digits were lost on the way here."""
    coded = code_column(raw.frame[name], NO_VALUE)
    values = coded.originals
    if values.dtype.is_integer():
        return coded
    if values.dtype.is_float():
        rounded = values.abs() >= 2.0 ** (53 if values.dtype == pl.Float64 else 24)
    else:
        rounded = coded.keys.str.contains(r"^[0-9]([.,][0-9]+)?[eE]\+[0-9]+$")
    if rounded.any():
        row = int(np.argmax(coded.codes == rounded.arg_true()[0]))
        raise InputError(
            f"The identifier {raw.cell(name, row)} has been rounded, so customers cannot be told apart. "
            "Export that column as text."
        )
    return coded


@kernel
def _number_small(values: np.ndarray, stop: int) -> tuple[np.ndarray, int]:
    """`factorize` for integers that can index a table themselves."""
    codes, table, count = np.empty(len(values), np.int32), np.zeros(stop, np.int32), 0
    for row in range(len(values)):
        if table[values[row]] == 0:
            count += 1
            table[values[row]] = count
        codes[row] = table[values[row]] - 1
    return codes, count


@kernel
def _renumber(codes: np.ndarray, numbers: np.ndarray) -> np.ndarray:
    for row in range(len(codes)):
        codes[row] = numbers[codes[row]]
    return codes


@kernel
def _first_rows(codes: np.ndarray, count: int) -> np.ndarray:
    rows, row = np.empty(count, np.int64), 0
    for code in range(count):
        while codes[row] != code:
            row += 1
        rows[code] = row
    return rows


@kernel
def _hash(text: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """FNV-1a, then SplitMix64's finaliser so that the high bits are uniform too."""
    hashes, start = np.empty(len(ends), np.uint64), 0
    for index in range(len(ends)):
        state = np.uint64(0xCBF29CE484222325)
        for place in range(start, ends[index]):
            state = (state ^ np.uint64(text[place])) * np.uint64(0x100000001B3)
        state = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
        state = (state ^ (state >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
        hashes[index], start = state ^ (state >> np.uint64(31)), ends[index]
    return hashes
