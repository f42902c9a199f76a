"""Times as int64 microseconds on a log's clock. Day-first or month-first is judged from the whole column."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from functools import lru_cache

import numpy as np
import polars as pl

from forewarn.columns.stamps import (
    DAY,
    DAY_FIRST,
    EARLIEST,
    LATEST,
    MONTH_FIRST,
    ORDERS,
    YEAR_FIRST,
    formatted_times,
    is_word_or_number,
    take_apart,
    uniform_times,
)
from forewarn.errors import InputError
from forewarn.io.options import FileOptions
from forewarn.io.raw import Mention, RawTable, as_strings, first_true, numbered

NO_TIME = np.iinfo(np.int64).min
_FORMAT_HINT = "--date-format, such as %d/%m/%Y or %m/%d/%Y"


@dataclass
class TimeEvidence:
    """What the values of one column have shown so far. Batches of rows add to it."""

    zoned: bool = False
    counts: set[str] = field(default_factory=set)
    against: dict[str, Mention] = field(default_factory=dict)
    """For each order, a date that only other orders can read."""
    differing: dict[tuple[str, str], Mention] = field(default_factory=dict)
    spans: dict[str, tuple[int, int]] = field(default_factory=dict)
    dotted: bool = False
    unreadable: Mention | None = None

    def add(self, raw: RawTable, name: str) -> "TimeEvidence":
        if (times := raw.study(uniform_times, name)) is not None:
            self.zoned = self.zoned or _is_zoned(times)
            return self
        stamps = raw.study(take_apart, name)
        table = stamps.table
        readable = table.select(pl.any_horizontal(pl.col(*ORDERS).is_not_null())).to_series()
        self.zoned = self.zoned or bool(table["zoned"].any())
        self.counts |= set(table["count"].drop_nulls().unique())
        if not self.unreadable and (code := first_true(table["text"].is_not_null() & ~readable)) is not None:
            self.unreadable = raw.mention(name, stamps.first_row(code))
        for index, order in enumerate(ORDERS):
            if (code := first_true(readable & table[order].is_null())) is not None:
                self.against.setdefault(order, raw.mention(name, stamps.first_row(code)))
            if table[order].count():
                self._reach(order, table[order].drop_nulls().sort().gather([0, -1]))
            for other in ORDERS[:index]:
                if (code := first_true(table[order] != table[other])) is not None:
                    self.differing.setdefault((other, order), raw.mention(name, stamps.first_row(code)))
                    self.dotted = bool(re.match(r"\d+\.", table["text"][code]))
        return self

    def merge(self, later: "TimeEvidence") -> None:
        if later.differing.keys() - self.differing.keys():
            self.dotted = later.dotted
        self.zoned, self.unreadable = self.zoned or later.zoned, self.unreadable or later.unreadable
        self.counts |= later.counts
        self.against, self.differing = later.against | self.against, later.differing | self.differing
        for order, span in later.spans.items():
            self._reach(order, span)

    def _reach(self, order: str, times: Iterable[int]) -> None:
        ends = [*self.spans.get(order, ()), *times]
        self.spans[order] = min(ends), max(ends)

    @property
    def fitting(self) -> list[str]:
        """The orders that read every date. 25/03/24 is seldom year first, so that needs a sign: it must
        put the dates far closer together than the other orders do.
        """
        orders = [order for order in ORDERS if order not in self.against]
        widths = {order: last - first for order, (first, last) in self.spans.items() if order in orders}
        year_first = widths.pop(YEAR_FIRST, None)
        unlikely = year_first is not None and widths and 2 * year_first >= min(widths.values())
        return orders[:-1] if unlikely else orders

    @property
    def counted(self) -> bool:
        """Whether every value is a time, and the numbers among them count it in one way."""
        return not self.unreadable and len(self.counts) == 1

    @property
    def proven(self) -> str | None:
        """The order, if the values allow only one."""
        return self.fitting[0] if len(self.fitting) == 1 else None


def time_spelling(evidence: TimeEvidence, options: FileOptions, usual: str = "") -> str:
    """A format, an order such as "day first", a count such as "Unix seconds", or "" for ISO and typed times.

    The option decides, then the column's values, then the `usual` spelling that a model saved.
    """
    if options.date_format:
        return _stated_spelling(options.date_format)
    if usual == YEAR_FIRST and usual not in evidence.against:
        return usual
    fitting = evidence.fitting
    if not fitting:
        raise InputError(
            f"The dates mix two orders: {evidence.against[MONTH_FIRST]()} is not month first, and "
            f"{evidence.against[DAY_FIRST]()} is not day first. Export them in one format."
        )
    doubts = [mention for pair, mention in evidence.differing.items() if set(pair) <= set(fitting)]
    if ("%" in usual and evidence.unreadable) or (doubts and order_of(usual) in fitting):
        return usual
    settled = evidence.dotted and YEAR_FIRST not in fitting  # nobody writes the month first with dots
    if doubts and not (settled or evidence.unreadable):
        raise InputError(f"The date {doubts[0]()} is ambiguous. Give its order with {_FORMAT_HINT}.")
    return fitting[0] if evidence.against else min(evidence.counts, default="")


def parse_times(raw: RawTable, name: str, spelling: str, timezone: str) -> pl.Series:
    """A column as Int64 microseconds, null where it is blank."""
    column = raw.frame[name]
    if "%" in spelling and not column.dtype.is_temporal():
        times = _stated_times(raw, name, spelling, timezone)
    elif (uniform := raw.study(uniform_times, name)) is not None:
        times = _on_clock(uniform, timezone)
    else:
        times = _loose_times(raw, name, spelling, timezone)
    return times.alias(name)


def looks_like_dates(column: pl.Series) -> bool | None:
    """Whether a column is typed as dates, or holds only text that spells them. None if it is all blank."""
    if not column.count():
        return None
    if column.dtype in (pl.Date, pl.Datetime):
        return True
    if column.dtype not in (pl.String, pl.Categorical, pl.Enum):
        return False
    first = column.drop_nulls().head(20)
    if any(map(is_word_or_number, first)):
        return False
    for cells in (first, column):  # most other columns fail at once
        table = take_apart(cells).table.drop_nulls("text")
        dated = pl.coalesce(*ORDERS).is_not_null() & pl.col("count").is_null() & (pl.col("text") != "0")
        if not table.select(dated.all()).item():
            return False
    return True if table.height else None


def parse_time(value: str | date | datetime | np.datetime64, timezone: str | None = "UTC") -> int:
    """One time that a user gave, such as a cutoff."""
    return _parse_text(str(value), timezone)


@lru_cache(maxsize=256)  # a service that scores customers one by one asks for the same cutoff again and again
def _parse_text(value: str, timezone: str | None) -> int:
    raw = numbered(pl.DataFrame({"time": [value]}), "")
    zone = check_timezone(timezone)
    with suppress(InputError):
        spelling = time_spelling(TimeEvidence().add(raw, "time"), FileOptions())
        if (time := parse_times(raw, "time", spelling, zone)[0]) is not None:
            return int(time)
    raise InputError(f"Cannot be sure what time {value!r} is. Write it as 2024-03-01 or 2024-03-01T18:30.")


def format_time(microseconds: int) -> str:
    """2024-03-01 for a midnight, and otherwise 2024-03-01 18:30:00."""
    moment = datetime(1970, 1, 1) + timedelta(microseconds=min(max(int(microseconds), EARLIEST), LATEST))
    return moment.isoformat(" ", "seconds") if microseconds % DAY else moment.date().isoformat()


def check_timezone(timezone: str | None) -> str:
    try:
        pl.Series([0], dtype=pl.Datetime("us", "UTC")).dt.convert_time_zone(timezone or "UTC")
    except (pl.exceptions.PolarsError, TypeError):
        raise InputError(f"--timezone {timezone!r} is unknown. Give a name such as Europe/Paris.") from None
    return timezone or "UTC"


def order_of(spelling: str) -> str | None:
    """The order that a spelling or a format such as %d/%m/%Y implies."""
    if spelling in ORDERS:
        return spelling
    field = re.search(r"%-?([demyY])", spelling)
    return field and {"d": DAY_FIRST, "e": DAY_FIRST, "m": MONTH_FIRST}.get(field[1], YEAR_FIRST)


def _stated_spelling(stated: str) -> str:
    if "%" in stated and not re.search(r"%[EJKLNOQioq]", stated):
        return stated.replace(".%f", "%.f")  # Python's way to write a fraction
    if re.match(r"(?i)(day|month|year).?first$|[dmy]+\W?[dmy]+\W?[dmy]+\b", stated):
        return next(order for order in ORDERS if order[0] == stated[0].lower())
    raise InputError(f"{stated!r} is not a date format. Give {_FORMAT_HINT}.")


def _stated_times(raw: RawTable, name: str, layout: str, timezone: str) -> pl.Series:
    """Cells that the format does not fit, such as those with a time added, still take its order."""
    text = as_strings(raw.frame[name]).str.strip_chars()
    try:
        times = _on_clock(formatted_times(text, layout), timezone)
    except pl.exceptions.PolarsError:
        raise InputError(f"{layout!r} is not a whole date format. Give {_FORMAT_HINT}.") from None
    rest = times.is_null() & text.is_not_null()
    if not rest.any():
        return times
    return times.scatter(rest.arg_true(), _loose_times(raw.filter(rest), name, layout, timezone))


def _loose_times(raw: RawTable, name: str, spelling: str, timezone: str) -> pl.Series:
    stamps = raw.study(take_apart, name)
    times, zoned = stamps.table[order_of(spelling) or DAY_FIRST], stamps.table["zoned"]
    if (code := first_true(times.is_null() & stamps.table["text"].is_not_null())) is not None:
        raise InputError(
            f"Cannot read {raw.cell(name, stamps.first_row(code))} as a date. "
            f"Correct it, or give {_FORMAT_HINT}."
        )
    if zoned.any():
        times = _on_clock(times.cast(pl.Datetime("us", "UTC")), timezone).zip_with(zoned, times)
    return times.gather(stamps.codes)


def _is_zoned(times: pl.Series) -> bool:
    return getattr(times.dtype, "time_zone", None) is not None


def _on_clock(times: pl.Series, timezone: str) -> pl.Series:
    if _is_zoned(times) and timezone != "UTC":
        times = times.dt.convert_time_zone(timezone).dt.replace_time_zone(None)
    return times.to_physical()
