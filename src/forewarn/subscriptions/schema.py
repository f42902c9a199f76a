"""How a table of subscriptions is described by the user, and how a model remembers it."""

import re
from dataclasses import KW_ONLY, dataclass

from msgspec import Struct

from forewarn.columns.tables import TableColumn
from forewarn.spec.types import Length, Names, Table

MEASURES = {
    "tenure": "days subscribed without a break",
    "age": "days since the first subscription",
    "spells": "earlier spells of subscription",
    "since_change": "days since the subscription last changed",
    "changes": "changes of subscription in this spell",
    "renewal": "days to the next renewal",
    "live": "live subscriptions",
    "notice": "subscriptions under notice",
    "amount": "{amount} of the subscription",
    "amount_change": "{amount} as a multiple of the one before",
    "amount_growth": "{amount} as a multiple of the first",
}
_SEATS = re.compile(r"(?i)seat|quantity|qty|licen[cs]e|users|members|units")
CLOCKS = ("tenure", "age", "since_change", "renewal")
"""The measures whose later values are known in advance."""


@dataclass(frozen=True, repr=False)
class Subscriptions:
    """A table with a row for each subscription or contract, or for each stretch of one on the same plan.

    A column that is not named is found by its usual name. The other columns of a customer's live row are
    attributes, apart from dates and those that describe how a row ended.

    source: A file, folder, database URL or frame.
    start: The column of the time at which a row starts.
    end: The column of the time at which it ends, blank if it has not.
    notice: The column of the time of a request to cancel. With it, cancelling is giving notice.
    amount: The column of what the row is worth, such as its monthly revenue.
    term: The column of how often it renews, such as `monthly`, `year` or `12`.
    where: A SQL condition on the rows to use, such as "plan <> 'trial'".
    cancelled: A SQL condition on the rows whose ending is a cancellation. Default: every ending is.
    grace: A row that starts within this time of another's end continues the subscription.
    customer: The column of the customer.
    drop: Columns to leave out.

    The rest are as for any file.
    """

    source: Table
    _: KW_ONLY
    start: str | None = None
    end: str | None = None
    notice: str | None = None
    amount: str | None = None
    term: str | None = None
    where: str | None = None
    cancelled: str | None = None
    grace: Length | None = None
    customer: str | None = None
    drop: Names = ()
    separator: str | None = None
    encoding: str | None = None
    decimal: str | None = None
    date_format: str | None = None
    sheet: str | None = None
    query: str | None = None


class SubscriptionSchema(Struct, frozen=True):
    """The columns of the table called `name`. `grace` is in microseconds."""

    name: str
    customer: str
    start: str
    end: str | None
    notice: str | None
    amount: str | None
    term: str | None
    where: str | None
    cancelled: str | None
    grace: int
    timezone: str
    spellings: dict[str, str] = {}
    terms: dict[str, tuple[int, int]] = {}
    """The months and days of each term seen in training."""
    columns: tuple[TableColumn, ...] = ()
    """The attributes. Each name starts with the table's."""
    zoned: tuple[str, ...] = ()
    """The columns whose times have a zone, and so were converted to `timezone`."""

    def feature(self, measure: str) -> str:
        """The name of a measure's base column."""
        return f"{self.name}_{measure}"

    @property
    def sizes(self) -> list[str]:
        """The base columns that say how large an account is: its amount, and its seats or the like."""
        seats = [c.name for c in self.columns if not c.categorical and _SEATS.search(c.source)]
        return [self.feature("amount")] * bool(self.amount) + seats[:2]

    @property
    def readings(self) -> dict[str, str]:
        """Each base column in plain words."""
        measures = {
            self.feature(measure): reading.format(amount=self.amount)
            for measure, reading in MEASURES.items()
            if self.amount or not measure.startswith("amount")
        }
        if self.term is None:
            measures[self.feature("renewal")] = "days to the next anniversary"
        return measures | {column.name: column.source for column in self.columns}
