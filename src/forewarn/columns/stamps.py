"""Take times apart, whatever their spelling, leaving open only the order of day and month."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import polars as pl

from forewarn.columns.identifiers import NO_VALUE, distinct_values
from forewarn.io.raw import as_strings

SECOND = 1_000_000
DAY = 86_400 * SECOND
EARLIEST, LATEST = -719_162 * DAY, 2_932_897 * DAY - 1  # the years 1 to 9999
DAY_FIRST, MONTH_FIRST, YEAR_FIRST = ORDERS = "day first", "month first", "year first"
PIVOT_YEAR = 2050
"""A two-digit year is before this, as in Windows. C's 2069 would put many birth dates in the future."""

_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:([T ])\d\d:\d\d(:\d\d)?(\.\d{3}|\.\d{6}|\.\d{9})?(Z|\+00:00| UTC)?)?")
_CLOCK = (
    r"(t|[\s,_]+(at )?)[0-9]{1,2}[:.h][0-9]{2}([:.][0-9]{2}([.,][0-9]+)?)?\s*([ap]\.?m\.?)?\s*"
    r"(z|utc|gmt)?([-+][0-9]{1,2}:?([0-9]{2})?)?( utc)?$"
)
_CLOCKS = ("%H:%M:%S%.f", "%H:%M", "%I:%M:%S%.f%p", "%I:%M%p")
_DAYS = {
    DAY_FIRST: ("%d %m %Y", "%d %m %y"),
    MONTH_FIRST: ("%m %d %Y", "%m %d %y"),
    YEAR_FIRST: ("%y %m %d",),
}
_PLAIN_DAYS = ("%Y %m %d", "%d %b %Y", "%d %b %y", "%b %d %Y", "%b %d %y", "%Y %b %d")
_MONTH_NAMES = (
    "january januar janvier enero jänner,february februar février febrero,march märz mrz mars marzo,"
    "april avril abril,may mai mayo,june juni juin junio,july juli juillet julio,august août agosto,"
    "september septembre septiembre,october oktober octobre octubre,november novembre noviembre,"
    "december dezember décembre diciembre"
)
_MONTHS = {
    name[:length]: names[:3]
    for names in _MONTH_NAMES.split(",")
    for name in names.split()
    for length in range(3, 11)
    if name[:length] != "jui"
}
_NUMBER = "[0-9]+([.,][0-9]+)?"
_BLANKS = [*NO_VALUE, "nat", "0000-00-00", "0000-00-00 00:00:00"]
# Each way to count time fills its own range of numbers for the years that logs cover.
COUNTS = {
    "Excel days": (15_000, 80_000),
    "yyyymmdd": (10_000_101, 99_991_232),
    "Unix seconds": (10**8, 10**11),
    "yyyymmddhhmmss": (19 * 10**12, 22 * 10**12),
    "Unix milliseconds": (10**11, 10**13),
    "Unix microseconds": (10**14, 10**17),
    "Unix nanoseconds": (10**17, 2**63),
}


@dataclass(frozen=True)
class Stamps:
    """A column's distinct times."""

    codes: np.ndarray
    table: pl.DataFrame
    """`text` (null if blank), `zoned`, `count` (a name in COUNTS), and microseconds under each order.

    Zoned times are in UTC. A time that an order cannot read is null.
    """

    def first_row(self, code: int) -> int:
        return int((self.codes == code).argmax())


def uniform_times(column: pl.Series) -> pl.Series | None:
    """The quick way: a typed column, or text that is all in one ISO layout, as datetimes."""
    if column.dtype in (pl.Date, pl.Datetime):
        zone = getattr(column.dtype, "time_zone", None)
        return column.cast(pl.Datetime("us", zone))
    filled = column.drop_nulls()
    match = _ISO.fullmatch(filled[0]) if column.dtype == pl.String and len(filled) else None
    if match is None:
        return None
    joint, seconds, fraction, zone = match.groups()
    layout = "%Y-%m-%d" + (f"{joint}%H:%M" if joint else "") + (":%S" if seconds else "")
    times = formatted_times(column, layout + (f".%{len(fraction) - 1}f" if fraction else "") + (zone or ""))
    if times.null_count() > column.null_count():
        return None
    return times.dt.replace_time_zone("UTC") if zone else times


def formatted_times(text: pl.Series, layout: str) -> pl.Series:
    """Datetimes by a strftime format, null where it does not fit."""
    parsed = pl.first().str.to_datetime(layout, time_unit="us", strict=False, cache=False)
    if "%y" in layout:
        parsed = pl.when(parsed.dt.year() >= PIVOT_YEAR).then(parsed.dt.offset_by("-100y")).otherwise(parsed)
    times = text.to_frame().select(parsed).to_series()
    too_early = times.to_physical() < -354_285 * DAY  # %Y takes the 24 of 01/02/24 for the year 24
    return times.set(too_early.fill_null(False), None) if too_early.any() else times


def is_word_or_number(cell: str) -> bool:
    """Whether a cell surely spells no date, which takes far less time to tell than `take_apart` does."""
    text = cell.strip().lower()
    return text not in _BLANKS and not (
        re.search("[0-9]{2}", text) and not re.fullmatch(f"-?{_NUMBER}", text)
    )


def take_apart(column: pl.Series) -> Stamps:
    codes, distinct = distinct_values(column)
    text = as_strings(distinct).str.strip_chars().str.to_lowercase()
    text = text.set(text.is_in(_BLANKS).fill_null(False), None)
    counted = text.str.contains(f"^{_NUMBER}$").fill_null(False)
    counts, written = _counted(text.set(~counted, None)), _written(text.set(counted, None))
    table = pl.DataFrame({"text": text, "count": counts["count"]}).with_columns(
        *(written[order].fill_null(counts["time"]) for order in ORDERS),
        zoned=written["zoned"] | counts["count"].str.starts_with("Unix").fill_null(False),
    )
    return Stamps(codes, table)


def _counted(text: pl.Series) -> pl.DataFrame:
    digits = pl.first().str.replace(",", ".", literal=True)
    numbers = text.to_frame().select(
        number=digits.cast(pl.Float64), whole=digits.cast(pl.Int64, strict=False)
    )
    number = pl.col("number")
    whole = pl.col("whole").fill_null(number.cast(pl.Int64, strict=False))

    def packed(layout: str) -> pl.Expr:
        return whole.cast(pl.String).str.to_datetime(layout, time_unit="us", strict=False).to_physical()

    times = {
        "Excel days": ((number - 25_569) * 86_400).round().cast(pl.Int64, strict=False) * SECOND,
        "yyyymmdd": packed("%Y%m%d"),
        "Unix seconds": (number * SECOND).round().cast(pl.Int64, strict=False),
        "yyyymmddhhmmss": packed("%Y%m%d%H%M%S"),
        "Unix milliseconds": whole * 1000,
        "Unix microseconds": whole,
        "Unix nanoseconds": whole // 1000,
    }
    fits = {name: number.is_between(*bounds, "left") for name, bounds in COUNTS.items()}
    held = [name for name in COUNTS if numbers.select(fits[name].any()).item()]
    unset = pl.when(number == 0).then(pl.lit(0, pl.Int64))  # a zero stands for 1970, a stray date
    return numbers.with_columns(
        time=pl.coalesce(*(pl.when(fits[name]).then(times[name]) for name in held), unset),
        count=pl.coalesce(
            *(pl.when(fits[name]).then(pl.lit(name)) for name in held), pl.lit(None, pl.String)
        ),
    )


def _written(text: pl.Series) -> pl.DataFrame:
    """Days and times of day are parsed apart, because each has few distinct values."""
    text = text.str.replace(r"^(\d{4})(\d\d)(\d\d)t(\d\d)(\d\d)(\d\d)", "$1-$2-$3 $4:$5:$6")
    days = text.str.replace(_CLOCK, "")
    (day_codes, days), (clock_codes, clocks) = map(distinct_values, (days, text.str.strip_prefix(days)))
    clock = _clocks(clocks)[clock_codes]
    return _midnights(days)[day_codes].select(pl.all() + clock["time"], zoned=clock["zoned"])


def _midnights(days: pl.Series) -> pl.DataFrame:
    """The start of each day under each order."""
    # "fri, 1st märz 2024" becomes "1 mar 2024", so that a few formats cover every spelling.
    words = days.str.replace(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,?\s+|\.$", "")
    words = words.str.replace(r"^(\d{4})(\d\d)(\d\d)$", "$1 $2 $3").str.replace(r"(\d)(st|nd|rd|th)\b", "$1")
    words = words.set(~words.str.contains(r"^\w+([-/., ]+\w+){2}$").fill_null(False), None)
    days = words.str.extract_all(r"\w+").list.eval(pl.element().replace(_MONTHS)).list.join(" ")
    days = days.set(~days.str.contains(r"^\d{4} | (\d\d){1,2}$").fill_null(False), None)
    plain = _first_fit(days, _PLAIN_DAYS)
    found = {order: _first_fit(days, layouts).fill_null(plain) for order, layouts in _DAYS.items()}
    short = pl.when(days.str.contains(r"^\d\d \d+ \d\d$")).then(YEAR_FIRST).otherwise(plain)
    return pl.DataFrame(found).with_columns(short)


def _clocks(clocks: pl.Series) -> pl.DataFrame:
    """Microseconds after midnight, less any offset from UTC. Null for a time such as 25:61."""
    zoned = clocks.str.contains("[-+z]|utc|gmt").fill_null(False)
    # " at 9.30 p.m. gmt+8" becomes "9:30pm+08", and a time with no zone gets "+00".
    bare = clocks.str.replace_all(r"^[^0-9]+|\s|z|utc|gmt", "").str.replace(r"([ap])\.?m\.?", "${1}m")
    bare = bare.str.replace(r"^(\d+)[.h]", "$1:").str.replace(r"^(\d+:\d+)\.", "$1:").str.replace(",", ".")
    bare = (
        bare.replace("", "0:00")
        .str.replace(r"([-+])(\d(:?\d\d)?)$", "${1}0$2")
        .str.replace(r"^([^-+]+)$", "$1+00")
    )
    return pl.DataFrame(
        {"time": _first_fit("1970-01-01 " + bare, [f"%F {c}%#z" for c in _CLOCKS]), "zoned": zoned}
    )


def _first_fit(text: pl.Series, layouts: Iterable[str]) -> pl.Series:
    """Microseconds by the first of the formats that fits each cell."""
    times = pl.Series(dtype=pl.Int64).clear(len(text))
    for layout in layouts:
        if times.null_count() > text.null_count():
            times = times.fill_null(formatted_times(text, layout).to_physical())
    return times
