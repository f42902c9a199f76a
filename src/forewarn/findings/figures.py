"""Numbers as people read them, the same in the summary and in the report."""

import math
from datetime import datetime, time, timedelta
from pathlib import PurePath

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
    unit, value = ("hour", 24 * value) if 0 < value < 0.95 else ("day", value)
    text = fixed(value, 1 if value < 10 else 0).removesuffix(".0")
    return f"{text} {unit}{'' if text == '1' else 's'}"


def tally(value: float | None) -> str:
    """A mean count, with a decimal where rounding it would mislead."""
    return count(value) if value is None or value >= 9.95 else f"{value:.1f}".removesuffix(".0")


def signed_percent(change: float | None) -> str:
    return UNDEFINED if change is None else f"{change:+z,.{0 if abs(change) >= 0.0995 else 1}%}"


def interval(ends: tuple[float, float] | None) -> str:
    return UNDEFINED if ends is None else " to ".join(map(fixed, ends))


def local_time(iso: str) -> datetime:
    return datetime.fromisoformat(iso).replace(tzinfo=None)


def date(iso: str) -> str:
    when = local_time(iso)
    return f"{when.day} {when:%b %Y}"


def dates_covered(start: str, end: str) -> str:
    """A log's end is just after its last event, so one at midnight is not a day that it covers."""
    return f"{date(start)} to {date((local_time(end) - timedelta(microseconds=1)).isoformat())}"


def moment(iso: str) -> str:
    """A date, with its time of day unless that is midnight."""
    when = local_time(iso)
    return date(iso) + ("" if when.time() == time() else f" {when:%H:%M}")


def capitalised(text: str) -> str:
    """For the start of a sentence. A name that is plainly a column's keeps its spelling."""
    return text if "_" in text.partition(" ")[0] else text[:1].upper() + text[1:]


def joined(items: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def file_name(source: str) -> str:
    """Without its folders, which would swamp a sentence and mean nothing to a reader elsewhere."""
    return source if "://" in source else PurePath(source).name or source


def sentences(*parts: str) -> str:
    """The parts that are not empty, as one paragraph."""
    return " ".join(filter(None, parts))
