"""SQL conditions on the rows of an input, such as `status = 'Paid' and amount > 0`.

The columns of a text file are all text, so each is read as whatever it is compared with.
"""

import re
from collections.abc import Mapping

import polars as pl
import sqlglot
from sqlglot import exp

from forewarn.columns.dates import TimeEvidence, looks_like_dates, parse_time, parse_times, time_spelling
from forewarn.columns.numbers import NumberEvidence, number_evidence, number_spelling, parse_numbers
from forewarn.errors import InputError
from forewarn.io.options import NO_OPTIONS, FileOptions
from forewarn.io.raw import RawTable, as_strings

TEXT, NUMBER, TRUTH, TIME = "text", "number", "truth", "time"
ISO_TIME = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d.*)?")
_COMPARISONS = (
    *(exp.EQ, exp.NEQ, exp.GT, exp.GTE, exp.LT, exp.LTE),
    *(exp.NullSafeEQ, exp.NullSafeNEQ, exp.In, exp.Between, exp.Is),
)
ARITHMETIC = exp.Add, exp.Sub, exp.Mul, exp.Div, exp.Mod, exp.Neg, exp.Abs, exp.Round, exp.Floor, exp.Ceil
_TEXT_TRUTHS = {"t": "1", "yes": "1", "y": "1", "f": "0", "no": "0", "n": "0"}


def holds(
    raw: RawTable,
    condition: str,
    option_name: str = "--where",
    options: FileOptions = NO_OPTIONS,
    timezone: str = "UTC",
) -> pl.Series:
    """Whether each row meets the condition. As in SQL, a row for which it is unknown does not."""
    parsed = Condition(condition, option_name, raw, options, timezone)
    parsed.add(raw)
    return parsed.holds(raw, parsed.spellings({}))


def columns_in(condition: str, option_name: str = "--where") -> list[str]:
    """The columns that a condition names, as it spells them."""
    return list(dict.fromkeys(map(name_of, parse_condition(condition, option_name).find_all(exp.Column))))


class Condition:
    """A condition on one source. It learns how that source spells numbers and dates from `add`."""

    def __init__(self, text: str, option: str, sample: RawTable, options: FileOptions, timezone: str) -> None:
        self._label, self._options, self._timezone = f"{option} {text!r}", options, timezone
        self._separator = sample.separator
        tree = exp.paren(parse_condition(text, option))
        columns = list(tree.find_all(exp.Column))
        try:
            self._uses = [(sample.find(name_of(column)), _kind(column, sample)) for column in columns]
        except InputError as error:
            raise InputError(f"{self._label}: {error} Text goes in 'single quotes'.") from None
        self._moments: dict[str, int] = {}
        for column, (_, kind) in zip(columns, self._uses):
            for literal in compared_with(column) if kind == TIME else ():
                if literal.is_string and ISO_TIME.fullmatch(literal.name):
                    self._moments[name := f"moment{len(self._moments)}"] = parse_time(literal.name, timezone)
                    literal.replace(exp.column(name))
        for place, column in enumerate(columns):
            column.replace(exp.column(f"use{place}"))
        for test in reversed(list(tree.find_all(exp.Is))):  # before Polars 2.2, IS TRUE keeps a blank
            if isinstance(test.expression, exp.Boolean):
                equal = exp.paren(test.this).eq(test.expression)
                known = exp.func("coalesce", equal, exp.false())
                test.replace(exp.paren(exp.not_(known)) if test.args.get("negate") else known)
        self._sql = tree.sql("postgres")
        self._times = {name: TimeEvidence() for name, kind in self._uses if kind == TIME}
        self._numbers = {name: NumberEvidence() for name, kind in self._uses if kind == NUMBER}
        self.columns = list(dict.fromkeys(name for name, _ in self._uses))
        self.spelled = [
            name for name in (*self._times, *self._numbers) if sample.frame[name].dtype == pl.String
        ]

    def add(self, raw: RawTable) -> None:
        for name, times in self._times.items():
            times.add(raw, name)
        for name, numbers in self._numbers.items():
            numbers.add(raw, name)

    def merge(self, later: "Condition") -> None:
        for name, times in self._times.items():
            times.merge(later._times[name])
        for name, numbers in self._numbers.items():
            numbers.merge(later._numbers[name])

    def spellings(self, usual: Mapping[str, str]) -> dict[str, str]:
        """How each column of dates or numbers is written. `usual` settles what the rows leave open."""
        options, numbers = self._options, self._numbers
        found = {
            name: time_spelling(times, options, usual.get(name, "")) for name, times in self._times.items()
        }
        for name, own in numbers.items():
            found[name] = number_spelling(
                own, numbers.values(), self._separator, options, usual.get(name, "")
            )
        return {name: spelling for name, spelling in found.items() if spelling}

    def holds(self, raw: RawTable, spellings: Mapping[str, str]) -> pl.Series:
        columns = {
            f"use{place}": self._read(raw, name, kind, spellings.get(name, ""))
            for place, (name, kind) in enumerate(self._uses)
        }
        moments = {
            name: pl.lit(time, pl.Int64).cast(pl.Datetime("us")) for name, time in self._moments.items()
        }
        try:
            frame = pl.DataFrame(columns).lazy().with_columns(**moments)
            met = frame.with_columns(met=pl.sql_expr(self._sql)).select("met").collect().to_series()
        except pl.exceptions.PolarsError as error:
            reason = re.sub(
                r"use(\d+)", lambda use: self._uses[int(use[1])][0], str(error).partition("\n")[0]
            )
            raise InputError(f"{self._label} cannot be applied: {reason}. Rewrite it.") from None
        if met.dtype != pl.Boolean:
            raise InputError(f"{self._label} is not true or false. Write a condition, such as amount > 0.")
        return met.fill_null(False)

    def _read(self, raw: RawTable, name: str, kind: str, spelling: str) -> pl.Series:
        column = raw.frame[name]
        if kind == TIME:
            return parse_times(raw, name, spelling, self._timezone).cast(pl.Datetime("us"))
        if kind == NUMBER:
            return column if column.dtype.is_integer() else parse_numbers(raw, name, spelling).fill_nan(None)
        text = as_strings(column).replace("", None)
        if kind == TEXT:
            return text
        truths = text.str.to_lowercase().replace(_TEXT_TRUTHS).to_frame()
        return parse_numbers(RawTable(truths, raw.source, raw.where), name, "") != 0


def parse_condition(text: str, option: str) -> exp.Expr:
    example = "such as \"status = 'Paid' and amount > 0\""
    try:
        (tree,) = sqlglot.parse(str(text), read="sqlite" if "`" in str(text) else "postgres")
    except (sqlglot.errors.SqlglotError, ValueError):
        tree = None
    if not isinstance(tree, exp.Condition) or not tree.find(exp.Column):
        raise InputError(
            f"{option} cannot be {text!r}. Give a SQL condition on the input's columns, {example}. "
            'A name with spaces goes in "double quotes".'
        )
    if tree.find(exp.Query, exp.AggFunc, exp.Window, exp.Rand, exp.CurrentDate, exp.CurrentTimestamp):
        raise InputError(f"{option} {text!r} looks beyond the row. Give a condition on one row, {example}.")
    for cast in list(tree.find_all(exp.Cast)):
        if cast.this.is_string and cast.to.is_type(*exp.DataType.TEMPORAL_TYPES):
            cast.replace(cast.this)  # DATE '2024-03-01' is read as '2024-03-01' is
    return tree


def name_of(column: exp.Column) -> str:
    """Nested fields are columns with dots in their names."""
    return ".".join(part.name for part in column.parts)


def compared_with(column: exp.Expr) -> list[exp.Expr]:
    """What stands beside a column in a comparison."""
    parent = column.parent
    if isinstance(parent, exp.Paren):
        return compared_with(parent)
    if isinstance(parent, exp.Coalesce):
        return [other for other in parent.iter_expressions() if other is not column] + compared_with(parent)
    beside = parent.iter_expressions() if isinstance(parent, _COMPARISONS) else ()
    return [other for other in beside if other is not column]


def _kind(column: exp.Column, sample: RawTable) -> str:
    """What a column is to be read as, in this one use of it."""
    name, others, parent = sample.find(name_of(column)), compared_with(column), column.parent
    while isinstance(parent, exp.Paren):
        parent = parent.parent
    if parent is None or isinstance(parent, exp.Connector | exp.Not):
        return TRUTH
    if any(isinstance(other, exp.Boolean) for other in others):
        return TRUTH
    if looks_like_dates(sample.frame[name]) and not isinstance(parent, exp.Like | exp.ILike):
        return TEXT if any(other.is_string and not other.name for other in others) else TIME
    if any(other.is_string and ISO_TIME.fullmatch(other.name) for other in others):
        return TIME
    if isinstance(parent, ARITHMETIC) or any(o.is_number or isinstance(o, ARITHMETIC) for o in others):
        return NUMBER
    if any(other.is_string or isinstance(other, exp.Null) for other in others) or not others:
        return TEXT
    beside = [sample.find(name_of(other)) for other in others if isinstance(other, exp.Column)]
    if any(looks_like_dates(sample.frame[other]) for other in beside):
        return TIME
    evidence = [number_evidence(sample, each) for each in (name, *beside)]
    return NUMBER if all(e.all_numbers for e in evidence) and any(e.filled for e in evidence) else TEXT
