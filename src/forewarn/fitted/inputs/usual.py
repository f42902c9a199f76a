"""What the input was like in training, so that scoring can tell when it has broken."""

from msgspec import Struct


class UsualColumn(Struct, frozen=True):
    """One column of a table, a customer table or a log."""

    filled: float
    """The share of the rows that have a value."""
    levels: dict[str, float] = {}
    """The common levels of a category, with their shares of the rows."""
    sizes: tuple[float, ...] = ()
    """The 1st, 50th and 99th percentiles of a number's size, apart from zeros."""
    types: tuple[str, ...] = ()
    """In a log, the types of event that have this column."""


class Usual(Struct, frozen=True):
    """The defaults, which older models get, set off no stop."""

    columns: dict[str, UsualColumn] = {}
    """The columns of the table or the log."""
    attributes: dict[str, UsualColumn] = {}
    """The columns of the customer table."""
    matched: float = 0.0
    """The share of the log's latest customers who have a row in the customer table."""
    labelled: float = 1.0
    """The share of the population that the user's own labels covered."""
    weekly: bool = False
    """Whether some weekdays are much quieter than others."""
    subscriptions: dict[str, UsualColumn] = {}
    """The columns of the table of subscriptions."""
