"""Numbers as people write them. A column's decimal mark is judged from all of its values."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from forewarn.columns.identifiers import NO_VALUE, distinct_values
from forewarn.errors import InputError
from forewarn.io.options import FileOptions
from forewarn.io.raw import Mention, RawTable, as_strings, first_true

POINT, COMMA = "decimal point", "decimal comma"
_MARKS = {".": POINT, ",": COMMA}
_BLANKS = [*NO_VALUE, "?", ".", "--", "\u2013", "\u2014", "#div/0!", "#value!", "#num!", "#ref!"]
_CURRENCY = r"(?:(?:us|r|a|c|nz)?\p{Sc}|usd|eur|gbp|chf|jpy|cad|aud|sek|nok|dkk|pln|inr|kr\.?|zł)"


@dataclass
class NumberEvidence:
    """What the values of one column have shown so far. Batches of rows add to it."""

    filled: int = 0
    numeric: int = 0
    truths: int = 0
    """How many are true or false, which count as 1 and 0."""
    written: bool = False
    fractional: bool = False
    padded: bool = False
    """Some value has a leading zero, or more digits than a float holds, as codes do."""
    only: dict[str, str] = field(default_factory=dict)
    """For each spelling, a value that only it can read."""
    either: tuple[str, Mention] | None = None
    """A value that the two spellings read differently."""
    misfit: Mention | None = None

    @property
    def all_numbers(self) -> bool:
        return self.numeric == self.filled

    def add(self, raw: RawTable, name: str) -> "NumberEvidence":
        column = raw.frame[name]
        if _is_typed(column):
            count = len(column) - column.null_count()
            self.filled, self.numeric = self.filled + count, self.numeric + count
            self.truths += count if column.dtype == pl.Boolean else 0
            return self
        self.written = True
        numbers = raw.study(_plain_numbers, name)
        if numbers is None or not self._add_plain(column, numbers):
            self._add_written(raw, name)
        return self

    def merge(self, later: "NumberEvidence") -> None:
        self.filled += later.filled
        self.numeric += later.numeric
        self.truths += later.truths
        self.written |= later.written
        self.fractional |= later.fractional
        self.padded |= later.padded
        for spelling, text in later.only.items():
            self.only.setdefault(spelling, text)
        self.either, self.misfit = self.either or later.either, self.misfit or later.misfit

    def _add_plain(self, column: pl.Series, numbers: pl.Series) -> bool:
        """The quick way, for a column that is plainly spelled with points or is all whole numbers."""
        dotted = column.str.contains(".", literal=True)
        if dotted.any():
            some = column.gather(dotted.arg_true().head(200))
            proof = some.filter(
                ~some.str.contains(r"^[-+]?[1-9][0-9]{0,2}\.[0-9]{3}([eE].*)?$")
            )  # not as 1.234
            if proof.is_empty():
                return False
            self.only.setdefault(POINT, proof[0])
            self.fractional = self.fractional or bool((numbers != numbers.floor()).any())
        count = len(numbers) - numbers.null_count()
        self.filled, self.numeric = self.filled + count, self.numeric + count
        self._add_padding(column.filter(column.str.starts_with("0") | (numbers.abs() >= 1e15)))
        return True

    def _add_written(self, raw: RawTable, name: str) -> None:
        codes, readings = raw.study(_distinct_readings, name)
        point, comma, text = readings[POINT], readings[COMMA], readings["text"]
        numeric = point.is_not_null() | comma.is_not_null()

        def rows(chosen: pl.Series) -> int:
            return int(chosen.fill_null(False).to_numpy()[codes].sum())

        def mention(code: int) -> Mention:
            return raw.mention(name, int((codes == code).argmax()))

        self.filled, self.numeric = self.filled + rows(text.is_not_null()), self.numeric + rows(numeric)
        self.truths += rows(text.is_in(["true", "false"]))
        self.fractional = self.fractional or bool((point.fill_null(comma) % 1 > 0).any())
        self._add_padding(text)
        for spelling, other in ((POINT, comma), (COMMA, point)):
            if (code := first_true(numeric & other.is_null())) is not None:
                self.only.setdefault(spelling, text[code])
        if self.either is None and (code := first_true(point != comma)) is not None:
            self.either = text[code], mention(code)
        if self.misfit is None and (code := first_true(text.is_not_null() & ~numeric)) is not None:
            self.misfit = mention(code)

    def _add_padding(self, text: pl.Series) -> None:
        self.padded = self.padded or bool(text.str.contains(r"^(0[0-9]+|[0-9]{16,})$").any())


def number_spelling(
    evidence: NumberEvidence,
    neighbours: Iterable[NumberEvidence],
    separator: str | None,
    options: FileOptions,
    usual: str = "",
) -> str:
    """A column's decimal mark, or "" if that makes no difference.

    The option decides; then the column's values, the file's other columns, and the `usual` spelling
    that a model saved. A column that proves both is refused when it is parsed.
    """
    if options.decimal and evidence.written:
        return _MARKS[options.decimal]
    if evidence.only or evidence.either is None:
        return next(iter(evidence.only), "")
    proven = {spelling for other in neighbours if other.all_numbers for spelling in other.only}
    if len(proven) == 1:
        return proven.pop()
    if usual in (POINT, COMMA):
        return usual
    text, mention = evidence.either
    if separator == "," or ("." in text and separator != ";"):
        return POINT
    raise InputError(
        f"{mention()} could have a decimal mark or a thousands mark. "
        "Say which mark is the decimal one with --decimal . or --decimal ,"
    )


def judge_numbers(raw: RawTable, name: str, options: FileOptions, usual: str = "") -> str:
    """`number_spelling` for a table that is all in memory."""
    neighbours = (number_evidence(raw, other) for other in raw.frame.columns)
    return number_spelling(number_evidence(raw, name), neighbours, raw.separator, options, usual)


def judged_numbers(raw: RawTable, name: str, options: FileOptions, usual: str = "") -> pl.Series:
    name = raw.find(name)
    return parse_numbers(raw, name, judge_numbers(raw, name, options, usual))


def number_evidence(raw: RawTable, name: str) -> NumberEvidence:
    return raw.remember(("numbers", name), lambda: NumberEvidence().add(raw, name))


def read_as_text(name: str, misfit: Mention) -> str:
    return f"Most of {name!r} is numbers, but it is read as text: {misfit()} is not."


def parse_numbers(raw: RawTable, name: str, spelling: str) -> pl.Series:
    """A column as Float64, null or NaN where it is blank."""
    column = raw.frame[name]
    if column.dtype == pl.Duration:
        return column.dt.total_microseconds() / 1e6
    if _is_typed(column):
        return column.cast(pl.Float64)
    if spelling != COMMA and (numbers := raw.study(_plain_numbers, name)) is not None:
        return numbers
    codes, readings = raw.study(_distinct_readings, name)
    numbers = readings[spelling or POINT]
    if (code := first_true(numbers.is_null() & readings["text"].is_not_null())) is not None:
        other = readings[POINT if spelling == COMMA else COMMA][code]
        problem = "is not a number" if other is None else f"does not fit the column's {spelling}"
        cell = raw.cell(name, int((codes == code).argmax()))
        raise InputError(f"{cell} {problem}. Correct it, leave it blank, or --drop the column.")
    return numbers.gather(codes).alias(name)


def finite(numbers: pl.Series) -> np.ndarray:
    """With NaN for what is missing or infinite."""
    values = numbers.to_numpy()
    infinite = np.isinf(values)
    return np.where(infinite, np.nan, values) if infinite.any() else values


def _is_typed(column: pl.Series) -> bool:
    return column.dtype.is_numeric() or column.dtype in (pl.Boolean, pl.Null, pl.Duration)


def _plain_numbers(column: pl.Series) -> pl.Series | None:
    """The column's numbers, if every cell is a plain one or null."""
    if column.dtype != pl.String:
        return None
    for cells in (column.head(100), column):  # a column of words fails at once
        numbers = cells.cast(pl.Float64, strict=False)
        if numbers.null_count() > cells.null_count():
            return None
    return numbers


def _distinct_readings(column: pl.Series) -> tuple[np.ndarray, pl.DataFrame]:
    codes, distinct = distinct_values(column)
    return codes, _readings(as_strings(distinct))


def _readings(cells: pl.Series) -> pl.DataFrame:
    """Each cell's tidied text (null if blank), and its number under each spelling (null if none)."""
    text = pl.first().str.strip_chars().str.to_lowercase()
    bare = (
        pl.col("text")
        .replace({"true": "1", "false": "0"})
        .str.replace_all("\u2212", "-", literal=True)
        .str.replace(rf"^([-+(]?)\s*{_CURRENCY}\s*", "${1}")
        .str.replace(rf"\s*(?:{_CURRENCY}|%)(\)?)$", "${1}")
        .str.replace(r"^\((.+)\)$|^(.*[0-9])-$", "-${1}${2}")
    )
    return (
        cells.to_frame()
        .select(text=pl.when(~text.is_in(_BLANKS)).then(text))
        .with_columns(bare=bare, scale=pl.when(pl.col("text").str.contains("%")).then(100).otherwise(1))
        .select("text", _reading(".", ",").alias(POINT), _reading(",", ".").alias(COMMA))
    )


def _reading(decimal: str, thousands: str) -> pl.Expr:
    gap = rf"[{thousands}\s'\u2019]"
    whole = rf"[0-9]*|[1-9][0-9]{{0,2}}(?:{gap}[0-9]{{3}})+|[1-9][0-9]?(?:{gap}[0-9]{{2}})+{gap}[0-9]{{3}}"
    fits = pl.col("bare").str.contains(
        rf"^[-+]?(?:(?:{whole})(?:[{decimal}][0-9]*)?(?:e[-+]?[0-9]+)?|inf(?:inity)?)$"
    )
    digits = pl.col("bare").str.replace_all(gap, "").str.replace(decimal, ".", literal=True)
    return pl.when(fits).then(digits.cast(pl.Float64, strict=False) / pl.col("scale"))
