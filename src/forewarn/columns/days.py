"""The calendar day in a piece of text, under each order of day, month and year that fits it."""

import re
from contextlib import suppress
from datetime import date

DAY_FIRST, MONTH_FIRST, YEAR_FIRST = ORDERS = "day first", "month first", "year first"
PIVOT_YEAR = 2050
"""A two-digit year is before this, as in Windows. C's 2069 would put many birth dates in the future."""

_MONTH_NAMES = (
    "january januar janvier enero jänner",
    "february februar février febrero",
    "march märz mrz mars marzo",
    "april avril abril",
    "may mai mayo",
    "june juni juin junio",
    "july juli juillet julio",
    "august août agosto",
    "september septembre septiembre",
    "october oktober octobre octubre",
    "november novembre noviembre",
    "december dezember décembre diciembre",
)
_WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,?\s+")
_PIECE = r"([0-9]{1,4}|[^\W\d_]{3,10})(?:st|nd|rd|th)?"
_DAY = re.compile(rf"{_PIECE}[-/., ]+{_PIECE}[-/., ]+{_PIECE}\.?|([0-9]{{4}})([0-9]{{2}})([0-9]{{2}})")
_EPOCH = date(1970, 1, 1).toordinal()


def day_readings(text: str) -> dict[str, int]:
    """Days since 1970 by order, for the orders that fit. `text` is in lower case."""
    match = _DAY.fullmatch(_WEEKDAY.sub("", text))
    if match is None:
        return {}
    first, second, third = (piece for piece in match.groups() if piece is not None)
    if len(first) == 4 and first.isdigit():
        layouts = dict.fromkeys(ORDERS, (first, second, third))
    elif first.isalpha():
        layouts = dict.fromkeys(ORDERS, (third, first, second))
    elif second.isalpha():
        layouts = dict.fromkeys(ORDERS, (third, second, first))
    else:
        layouts = {DAY_FIRST: (third, second, first), MONTH_FIRST: (third, first, second)}
        if len(first) == len(third) == 2:
            layouts[YEAR_FIRST] = first, second, third
    days = {order: _days(*layout) for order, layout in layouts.items()}
    return {order: day for order, day in days.items() if day is not None}


def order_of(spelling: str) -> str | None:
    """The order that a spelling or a format such as %d/%m/%Y implies."""
    if spelling in ORDERS:
        return spelling
    field = re.search(r"%-?([demyY])", spelling)
    return field and {"d": DAY_FIRST, "e": DAY_FIRST, "m": MONTH_FIRST}.get(field[1], YEAR_FIRST)


def _days(year: str, month: str, day: str) -> int | None:
    with suppress(ValueError):
        if len(year) in (2, 4):
            century = 0 if len(year) == 4 else 1900 if int(year) >= PIVOT_YEAR % 100 else 2000
            return date(century + int(year), _month(month), int(day)).toordinal() - _EPOCH
    return None


def _month(text: str) -> int:
    found = [number for number, names in enumerate(_MONTH_NAMES, 1) if f" {text}" in f" {names}"]
    return found[0] if len(found) == 1 else int(text)
