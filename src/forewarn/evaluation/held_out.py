"""The rows that models are judged on, and the models' predictions for them."""

from collections.abc import Mapping, Sequence

import numpy as np
from msgspec import Struct
from msgspec.structs import replace
from numpy.typing import ArrayLike

from forewarn.errors import InputError
from forewarn.evaluation.arrays import as_amounts, as_labels, as_weights, column, numbers, require
from forewarn.fitted.rule import Rule

EVEN_ODDS = Rule(threshold=0.5)
"""The rule for two classes when none is given."""


class HeldOut(Struct, frozen=True):
    """What is known of each row."""

    labels: ArrayLike
    """Class positions (0 and 1 for two classes), or the actual amounts."""
    weights: ArrayLike | None = None
    customers: ArrayLike | None = None
    cutoffs: ArrayLike | None = None
    days_to_outcome: ArrayLike | None = None
    """Infinite or missing where the outcome is never reached."""
    silent_days: ArrayLike | None = None
    """For churn: the days since the customer's last activity, at the cutoff."""
    segments: ArrayLike | None = None
    horizon_days: float | None = None
    classes: Sequence[str] = ()
    amounts: bool = False
    """Whether the labels and the predictions are amounts."""
    worth: ArrayLike | None = None
    """The money that each row's outcome stands for."""
    sample_share: float = 1.0
    """The share of all customers that these rows are a sample of."""
    later: Mapping[float, ArrayLike] = {}
    """The labels of longer horizons, by their days. They are missing at cutoffs that are too recent."""


class Entry(Struct, frozen=True):
    """One model's predictions, and the number of features that it uses."""

    name: str
    probabilities: ArrayLike
    """Or the expected amounts."""
    features: int
    low: ArrayLike | None = None
    high: ArrayLike | None = None
    """The ends of each amount's 80% interval."""
    later: Mapping[float, ArrayLike] = {}
    """The predictions for longer horizons, by their days."""


class Rows:
    """A `HeldOut`, checked once and turned into arrays."""

    def __init__(self, given: HeldOut, classes: int) -> None:
        """With no `classes`, the labels are amounts."""
        self.classes = tuple(map(str, given.classes or range(classes)))
        if len(self.classes) != classes:
            raise InputError(
                f"There are {len(self.classes)} class names but predictions for {classes} classes. "
                "Give one name per class."
            )
        self.labels = as_labels(given.labels, classes) if classes else as_amounts(given.labels, "labels")
        count = len(self.labels)
        self.weights = as_weights(given.weights, count)
        self.customers = customer_numbers(given.customers, count)
        self.cutoffs = _times(given.cutoffs, count)
        self.at_each_cutoff = [np.arange(count)] if self.cutoffs is None else members(self.cutoffs)
        self.days_to_outcome = _days("days to the outcome", given.days_to_outcome, count)
        self.silent_days = _days("silent days", given.silent_days, count)
        self.segments = None if given.segments is None else column("segments", given.segments, count)
        self.worth = None if given.worth is None else np.nan_to_num(numbers("worths", given.worth, count))
        self.later = {float(days): numbers("labels", each, count) for days, each in given.later.items()}
        self.sample_share, self.horizon_days = float(given.sample_share), given.horizon_days
        if not 0 < self.sample_share <= 1:
            raise InputError(f"sample_share cannot be {self.sample_share!r}. Give above 0 and at most 1.")
        if self.horizon_days is not None and not 0 < self.horizon_days < np.inf:
            raise InputError(f"horizon_days cannot be {self.horizon_days!r}. Give a positive number.")

    @property
    def binary(self) -> bool:
        return len(self.classes) == 2

    def predicted(self, chances: np.ndarray, rule: Rule | None) -> np.ndarray:
        """The likeliest of several classes, or else the rule's flags."""
        return self.flags(chances, rule or EVEN_ODDS) if self.binary else chances.argmax(axis=1)

    def flags(self, chances: np.ndarray, rule: Rule) -> np.ndarray:
        """The rule is applied cutoff by cutoff, with a number of customers scaled to the sample."""
        if rule.top:
            rule = replace(rule, top=max(1, round(rule.top * self.sample_share)))
        flags = np.zeros(len(chances), bool)
        for rows in self.at_each_cutoff if rule.ranks else [np.arange(len(chances))]:
            flags[rows] = rule.flags(chances[rows], None if self.worth is None else self.worth[rows])
        return flags


def members(keys: np.ndarray) -> list[np.ndarray]:
    """The rows that share each key, in order of key and then of row."""
    order = np.argsort(keys, kind="stable")
    ordered = keys[order]
    return np.split(order, np.flatnonzero(ordered[1:] != ordered[:-1]) + 1)


def customer_numbers(customers: ArrayLike | None, rows: int) -> np.ndarray:
    if customers is None:
        return np.arange(rows)
    given = column("customers", customers, rows)
    return np.unique(given.astype(str) if given.dtype == object else given, return_inverse=True)[1]


def _times(values: ArrayLike | None, rows: int) -> np.ndarray | None:
    if values is None:
        return None
    given = column("cutoffs", values, rows)
    try:
        times = given.astype("datetime64[us]")
    except (TypeError, ValueError) as error:
        raise InputError(f"The cutoffs must be dates or times: {error}.") from None
    require("cutoffs", times, ~np.isnat(times), "Give every row a cutoff.")
    return times


def _days(name: str, values: ArrayLike | None, rows: int) -> np.ndarray | None:
    if values is None:
        return None
    days = numbers(name, values, rows)
    require(name, days, ~(days < 0), "Give zero or more days.")
    return np.where(np.isnan(days), np.inf, days)
