"""The length of a subscription's term, and the days until it next renews."""

import re

import numpy as np

from forewarn.columns.durations import DAY

_WORDS = {
    "daily": "1 d",
    "weekly": "1 w",
    "fortnightly": "2 w",
    "biweekly": "2 w",
    "monthly": "1 m",
    "monthtomonth": "1 m",
    "bimonthly": "2 m",
    "quarterly": "1 q",
    "semiannual": "6 m",
    "semiannually": "6 m",
    "halfyearly": "6 m",
    "annual": "1 y",
    "annually": "1 y",
    "yearly": "1 y",
    "biennial": "2 y",
}
_COUNTS = {"": 1, "one": 1, "two": 2, "three": 3, "six": 6, "twelve": 12}
_UNITS = {"d": (0, 1), "w": (0, 7), "m": (1, 0), "q": (3, 0), "y": (12, 0)}
_WRITTEN = re.compile(
    rf"(?:p|every)?(\d+|{'|'.join(_COUNTS)}) ?(d|day|w|wk|week|m|mo|month|q|quarter|y|yr|year|)s?"
)
_DAY_COUNTS = (7, 14, 28, 30, 31)
"""A bare number is months, unless it is one of these or is over 60."""


def parse_term(text: str) -> tuple[int, int] | None:
    """The months and the days of a term such as `monthly`, `One year`, `P3M`, `30d` or `12`."""
    plain = re.sub(r"[\s_-]+", "", text.lower())
    match = _WRITTEN.fullmatch(_WORDS.get(plain, plain))
    if match is None or not (match[1] or match[2]):
        return None
    count = _COUNTS.get(match[1]) or int(match[1])
    months, days = _UNITS[match[2][:1] or ("d" if count in _DAY_COUNTS or count > 60 else "m")]
    return (count * months, count * days) if 0 < count < 10_000 else None


def days_to_renewal(starts: np.ndarray, months: np.ndarray, days: np.ndarray, now: np.ndarray) -> np.ndarray:
    """Days from `now` to the first renewal at or after it. A term of no months and no days gives NaN.

    A term of months renews on the start's day of the month, or on the last day of a shorter month.
    """
    first_month = _month(starts)
    day, clock = np.divmod(starts - _first_moment(first_month), DAY)
    step = np.maximum(months, 1)

    def renewal(month: np.ndarray) -> np.ndarray:
        return np.minimum(_first_moment(month) + day * DAY, _first_moment(month + 1) - DAY) + clock

    month = first_month + (_month(now) - first_month) // step * step
    latest = renewal(month)
    by_months = np.where(latest >= now, latest, renewal(month + step)) - now
    by_days = (starts - now) % (np.maximum(days, 1) * DAY)
    return np.where(months > 0, by_months, np.where(days > 0, by_days, np.nan)) / DAY


def _month(times: np.ndarray) -> np.ndarray:
    return times.astype("datetime64[us]").astype("datetime64[M]").astype(np.int64)


def _first_moment(months: np.ndarray) -> np.ndarray:
    return months.astype("datetime64[M]").astype("datetime64[us]").astype(np.int64)
