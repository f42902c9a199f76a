"""The parts of a reason's text, as plain data that Python and SQL can both fill in."""

from collections.abc import Collection
from dataclasses import dataclass


@dataclass(frozen=True)
class Figure:
    """A column's value times `scale`, rounded half away from zero, and written without trailing zeros."""

    column: str
    decimals: int = 0
    scale: float = 1.0
    levels: tuple[tuple[int, str], ...] = ()
    """If given, the text of the value's level is written instead. Any other value counts as missing."""
    date: bool = False
    """Whether the value is days since 1970, to be written as 2024-03-01."""


@dataclass(frozen=True)
class Phrase:
    """It applies where none of its figures is missing and, in each pair of `below`, the first is the lesser.

    A text in a pair names a column, and a pair with a missing value does not hold.
    """

    parts: tuple[str | Figure, ...]
    below: tuple[tuple[str | float, str | float], ...] = ()


Wording = tuple[Phrase, ...]
"""The first phrase that applies is told. The last one always applies."""


def say(*parts: str | Figure, below: Collection[tuple[str | float, str | float]] = ()) -> Phrase:
    return Phrase(parts, tuple(below))


def ago(opening: str, days: str, in_hours: bool = False) -> Wording:
    long_ago = say(opening, Figure(days), " days ago")
    if in_hours:
        return say(opening, Figure(days, 1, 24), " hours ago", below=[(days, 2)]), long_ago
    return (
        say(opening, "within the last day", below=[(days, 1)]),
        say(opening, "a day ago", below=[(days, 1.5)]),
        long_ago,
    )


def ahead(opening: str, days: str) -> Wording:
    return (
        say(opening, "within a day", below=[(days, 1.5)]),
        say(opening, "in ", Figure(days), " days"),
        say(opening, "not known"),
    )


def against_average(label: str, name: str, mean: float) -> Wording:
    """For a measure that has no unit which a reader would know."""
    return (
        say(label, "almost none", below=[(name, 0.1 * mean)]),
        say(label, Figure(name, 0, 100 / mean), "% of the average", below=[(name, 0.95 * mean)]),
        say(label, "about average", below=[(name, 1.05 * mean)]),
        say(label, Figure(name, 1, 1 / mean), " times the average"),
        say(label, "too few to tell"),
    )
