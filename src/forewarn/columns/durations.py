"""Lengths of time, held as whole microseconds and written `36h`, `7d` or `4w`."""

import re
from datetime import timedelta
from numbers import Real

from forewarn.columns.stamps import DAY
from forewarn.errors import InputError

HOUR = DAY // 24
LONGEST = 36_500 * DAY
Duration = str | float | timedelta

_UNITS = {"h": HOUR, "d": DAY, "w": 7 * DAY, "": DAY}
_WRITTEN = re.compile(r"(\d+(?:\.\d+)?) *(?:(h)(?:ours?)?|(d)(?:ays?)?|(w)(?:eeks?)?)?")


def parse_duration(option: str, given: Duration, zero: bool = False) -> int:
    """A bare number is days."""
    length = -1.0
    if isinstance(given, timedelta):
        length = given / timedelta(microseconds=1)
    elif isinstance(given, Real):
        length = float(given) * DAY
    elif match := _WRITTEN.fullmatch(str(given).strip().lower()):
        length = float(match[1]) * _UNITS[match[2] or match[3] or match[4] or ""]
    if not (0 if zero else HOUR) <= length <= LONGEST or round(length) % HOUR:
        raise InputError(
            f"{option} cannot be {str(given)!r}. Write whole hours, days or weeks, such as 36h, 7d or 4w."
        )
    return round(length)


def format_duration(length: int) -> str:
    return f"{length // HOUR}h" if length % DAY else f"{length // DAY}d"


def in_words(length: int) -> str:
    count, unit = (length // HOUR, "hour") if length % DAY else (length // DAY, "day")
    return f"{count:,} {unit}{'' if count == 1 else 's'}"


def grain(horizon: int) -> int:
    """The unit that cutoffs and default window edges are rounded to."""
    return HOUR if horizon < DAY else DAY
