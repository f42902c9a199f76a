"""Numbers as people read them, the same in the summary and in the report."""

import math

UNDEFINED = "\N{EN DASH}"


def count(value: float | None) -> str:
    return UNDEFINED if value is None else f"{round(value):,}"


def counted(value: float, noun: str) -> str:
    return f"{count(value)} {noun}{'' if round(value) == 1 else 's'}"


def fixed(value: float | None, places: int = 3) -> str:
    return UNDEFINED if value is None or not math.isfinite(value) else f"{value:z,.{places}f}"


def amount(value: float | None) -> str:
    """Three significant digits, or the whole number if it has more."""
    if value is None or not math.isfinite(value):
        return UNDEFINED
    return count(value) if 100 <= abs(value) < 1e12 else f"{value:z.3g}"


def percent(share: float | None) -> str:
    """Never 0% or 100% unless it is exactly that."""
    if share is None:
        return UNDEFINED
    nearest_end = min(share, 1 - share)
    places = 0 if nearest_end <= 0 else max(0, 1 - math.floor(math.log10(100 * nearest_end)))
    return f"{share:.{min(places if share < 0.5 else max(0, places - 1), 4)}%}"


def days(value: float | None) -> str:
    if value is None:
        return UNDEFINED
    text = fixed(value, 1 if value < 10 else 0).removesuffix(".0")
    return f"{text} day{'' if text == '1' else 's'}"
