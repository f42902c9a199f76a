"""What is predicted, and for whom."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from itertools import pairwise
from typing import Any, ClassVar

from msgspec import Struct

from forewarn.columns.durations import LONGEST, format_duration, in_words, parse_duration
from forewarn.errors import InputError, listing
from forewarn.features.measures import ANY, Stream, stream_of
from forewarn.io.matching import plain
from forewarn.logs.log import Log
from forewarn.spec.types import Length, Names, Table

_OUTCOMES = "churn, cancel, exit:NAME, event:NAME and total:COLUMN"

Horizons = Length | Iterable[Length] | None


class Target(Struct, frozen=True):
    """An outcome with its defaults filled in. Lengths are microseconds."""

    kind: str
    """churn, exit, event, cancel, total or labels."""
    horizon: int
    """The first horizon, which sets the scale of the features."""
    active: int
    activity: Stream
    event: str | None = None
    lead: int = 0
    later: tuple[int, ...] = ()
    """Any further horizons, in rising order."""
    column: str | None = None
    """The value column whose total is predicted."""
    linger: int = 0
    """Activity within this time of an exit, such as a farewell or the rest of a paid term, is no return."""

    @property
    def horizons(self) -> tuple[int, ...]:
        return (self.horizon, *self.later)

    @property
    def intervals(self) -> list[tuple[int, int]]:
        """The stretches of time after a cutoff that end at each horizon in turn."""
        return list(pairwise((self.lead, *self.horizons)))

    @property
    def stream(self) -> Stream:
        """The events that decide the outcome."""
        return self.activity if self.event is None else stream_of(self.event)

    @property
    def reading(self) -> str:
        within = f"within the next {in_words(self.horizon).removeprefix('1 ')}"
        if self.lead:
            within += f", but not in the first {in_words(self.lead).removeprefix('1 ')}"
        outcomes = {
            "labels": "the labelled outcome",
            "churn": "no activity" if self.activity == ANY else f"no {self.activity.noun}",
            "cancel": "a cancellation",
            "total": f"the total {self.column}",
        }
        return f"{outcomes.get(self.kind, self.event)} {within}"

    @property
    def population(self) -> str:
        if self.kind == "cancel":
            return "customers with a live subscription"
        when = (
            "so far" if self.active == LONGEST else f"in the last {in_words(self.active).removeprefix('1 ')}"
        )
        staying = " who have not left" if self.kind == "exit" else ""
        return f"customers with any {self.activity.noun} {when}{staying}"


class Outcome:
    """What is predicted. Every outcome takes one horizon, or a list of several."""

    kind: ClassVar[str]

    def __init__(
        self,
        horizon: Horizons,
        active: Length | None = None,
        activity: Names | None = None,
        event: str | None = None,
        lead: Length | None = None,
        column: str | None = None,
    ) -> None:
        lengths = sorted({parse_duration("--horizon", length) for length in _several(horizon)})
        self.horizon, self.later = next(iter(lengths), None), tuple(lengths[1:])
        self.active = (
            LONGEST if active == "all" else None if active is None else parse_duration("--active", active)
        )
        self.activity = tuple(sorted(set(map(str, _several(activity)))))
        self.event, self.column = None if event is None else str(event), column
        self.lead = 0 if lead is None else parse_duration("--lead", lead, zero=True)
        if self.horizon is not None and self.lead >= self.horizon:
            raise InputError(
                f"--lead {format_duration(self.lead)} leaves nothing of --horizon "
                f"{format_duration(self.horizon)}. Give a shorter lead or a longer horizon."
            )

    def target(self, horizon: int, log: Log) -> Target:
        """The outcome with its names found in the log, and its defaults filled in."""
        schema, types, values = log.schema, list(log.types), log.schema.values
        # These only mark when a column was filled in, and are not things that the customer did.
        marks = tuple(table.known_type(column) for table in schema.tables for column in table.known)
        types = [name for name in types if name not in marks]
        event = self.event and _one(self.event, _named(self.event, types, "event"), "event")
        activity = self._activity(
            {found for name in self.activity for found in _named(name, types, "event")}, event, marks
        )
        if not any(map(activity.holds, types)):
            raise InputError(f"The exit event {event!r} is never activity. Name another with --activity.")
        column = self.column and _one(self.column, _named(self.column, values, "amount"), "amount")
        active = self.active or (LONGEST if self.kind == "cancel" else min(3 * horizon, LONGEST))
        return Target(self.kind, horizon, active, activity, event, self.lead, self.later, column)

    def _activity(self, named: set[str], event: str | None, marks: tuple[str, ...]) -> Stream:
        leaving = (*marks, event) if self.kind == "exit" and event is not None else marks
        if not named:
            return Stream("activity", leaving, excluding=True) if leaving else ANY
        types = tuple(sorted(named - set(leaving)))
        return stream_of(types[0]) if len(types) == 1 else Stream("activity", types)


class Churn(Outcome):
    """No activity within `horizon`, among customers with activity in the last `active` (or `"all"`)."""

    kind = "churn"

    def __init__(self, horizon: Horizons = None, active: Length | None = None, activity: Names | None = None):
        super().__init__(horizon, active, activity)


class Event(Outcome):
    """The event occurs within `horizon`, and no sooner than `lead`. It may have occurred before."""

    kind = "event"

    def __init__(
        self,
        event: str,
        horizon: Horizons = None,
        active: Length | None = None,
        activity: Names | None = None,
        lead: Length | None = None,
    ):
        super().__init__(horizon, active, activity, event, lead)


class Exit(Event):
    """The event ends the relationship: customers who have had it and not come back are left out."""

    kind = "exit"


class Cancel(Outcome):
    """A customer with a live subscription cancels within `horizon`, and no sooner than `lead`."""

    kind = "cancel"

    def __init__(self, horizon: Horizons = None, lead: Length | None = None):
        super().__init__(horizon, lead=lead)


class Total(Outcome):
    """The sum of the value `column` over `horizon`, among customers with activity in the last `active`."""

    kind = "total"

    def __init__(
        self,
        column: str,
        horizon: Horizons = None,
        active: Length | None = None,
        activity: Names | None = None,
    ):
        super().__init__(horizon, active, activity, column=str(column))


class Labels(Outcome):
    """Your own rows of customer, cutoff and label, each known `horizon` after its cutoff."""

    kind = "labels"

    def __init__(
        self,
        source: Table,
        horizon: Horizons = None,
        active: Length | None = None,
        activity: Names | None = None,
    ):
        super().__init__(horizon, active, activity)
        if self.later:
            raise InputError("--labels has one label for each row, so it takes one --horizon. Give one.")
        self.source = source


def outcome_from(
    predict: str | None = None,
    labels: Table | None = None,
    horizon: Horizons = None,
    active: Length | None = None,
    activity: Names | None = None,
    lead: Length | None = None,
) -> Outcome:
    """The outcome that `--predict` or `--labels` names."""
    kind, _, name = (predict or "").partition(":")
    if (predict is None) == (labels is None):
        raise InputError(
            "Say what to predict. For a log, give either --predict or --labels FILE; for a table, give "
            f"--target COLUMN. The outcomes of a log are {_OUTCOMES}."
        )
    if kind in ("exit", "event") and name:
        return (Exit if kind == "exit" else Event)(name, horizon, active, activity, lead)
    if predict == "cancel":
        if active is not None or activity is not None:
            raise InputError("Subscriptions say who can cancel. Leave out --active and --activity.")
        return Cancel(horizon, lead)
    if predict not in (None, "churn") and not (kind == "total" and name):
        raise InputError(f"--predict cannot be {predict!r}. The outcomes are {_OUTCOMES}.")
    if lead is not None:
        raise InputError("--lead needs an outcome with a date: cancel, exit:NAME or event:NAME.")
    if labels is not None:
        return Labels(labels, horizon, active, activity)
    return Total(name, horizon, active, activity) if name else Churn(horizon, active, activity)


def _several(given: Any) -> list[Any]:
    return (
        list(given)
        if isinstance(given, Iterable) and not isinstance(given, str)
        else [given] * (given is not None)
    )


def _named(name: str, known: Sequence[str], what: str) -> list[str]:
    """Among several tables, a name may leave out its table, or be a whole table's."""
    found = [name] if name in known else [each for each in known if name in each.split(".", 1)]
    if what == "amount" and not found:
        found = [each for each in known if plain(name) in (plain(each), plain(each.partition(".")[2]))]
    if not found:
        close = get_close_matches(name, known, 1)
        kinds = "event types" if what == "event" else "columns of numbers"
        hint = f"Did you mean {close[0]!r}?" if close else f"Its {kinds} are {listing(known)}."
        hint = hint if known else f"It has no {kinds}."
        raise InputError(f"The log has no {what} {name!r}. {hint}")
    return found


def _one(name: str, found: list[str], what: str) -> str:
    if len(found) > 1:
        raise InputError(f"The {what} {name!r} could be any of {listing(found)}. Give one of those.")
    return found[0]
