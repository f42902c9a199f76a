"""What is predicted, and for whom."""

from collections.abc import Sequence
from difflib import get_close_matches
from typing import ClassVar

from msgspec import Struct

from forewarn.columns.durations import LONGEST, Duration, format_duration, in_words, parse_duration
from forewarn.errors import InputError, listing
from forewarn.features.measures import ANY, Stream, stream_of

Activity = str | Sequence[str] | None


class Target(Struct, frozen=True):
    """An outcome with its defaults filled in. Lengths are microseconds."""

    kind: str
    horizon: int
    active: int
    activity: Stream
    event: str | None = None
    lead: int = 0

    @property
    def stream(self) -> Stream:
        """The events that decide the outcome."""
        return self.activity if self.event is None else stream_of(self.event)

    @property
    def reading(self) -> str:
        within = f"within the next {in_words(self.horizon).removeprefix('1 ')}"
        if self.lead:
            within += f", but not in the first {in_words(self.lead).removeprefix('1 ')}"
        if self.kind == "labels":
            return f"the labelled outcome {within}"
        return f"no {self.activity.noun} {within}" if self.kind == "churn" else f"{self.event} {within}"

    @property
    def population(self) -> str:
        when = (
            "so far" if self.active == LONGEST else f"in the last {in_words(self.active).removeprefix('1 ')}"
        )
        staying = " who have not left" if self.kind == "exit" else ""
        return f"customers with any {self.activity.noun} {when}{staying}"


class Outcome:
    kind: ClassVar[str]

    def __init__(
        self,
        horizon: Duration | None,
        active: Duration | None,
        activity: Activity,
        event: str | None = None,
        lead: Duration | None = None,
    ) -> None:
        self.horizon = None if horizon is None else parse_duration("--horizon", horizon)
        self.active = (
            LONGEST if active == "all" else None if active is None else parse_duration("--active", active)
        )
        self.activity = tuple(
            sorted({activity} if isinstance(activity, str) else set(map(str, activity or ())))
        )
        self.event = None if event is None else str(event)
        self.lead = 0 if lead is None else parse_duration("--lead", lead, zero=True)
        if self.horizon is not None and self.lead >= self.horizon:
            raise InputError(
                f"--lead {format_duration(self.lead)} leaves nothing of --horizon "
                f"{format_duration(self.horizon)}. Give a shorter lead or a longer horizon."
            )

    def target(self, horizon: int, types: Sequence[str]) -> Target:
        """The outcome on a log with these event types."""
        for name in (*self.activity, *([] if self.event is None else [self.event])):
            if name not in types:
                close = get_close_matches(name, types, 1)
                hint = f"Did you mean {close[0]!r}?" if close else f"Its event types are {listing(types)}."
                raise InputError(f"The log has no event {name!r}. {hint}")
        activity = self._activity()
        if not any(map(activity.holds, types)):
            raise InputError(
                f"The exit event {self.event!r} is never activity. Name another with --activity."
            )
        return Target(
            self.kind, horizon, self.active or min(3 * horizon, LONGEST), activity, self.event, self.lead
        )

    def _activity(self) -> Stream:
        leaving = (self.event,) if self.kind == "exit" and self.event is not None else ()
        if not self.activity:
            return Stream("activity", leaving, excluding=True) if leaving else ANY
        types = tuple(name for name in self.activity if name not in leaving)
        return stream_of(types[0]) if len(types) == 1 else Stream("activity", types)


class Churn(Outcome):
    """No activity within `horizon`, among customers with activity in the last `active` (or `"all"`)."""

    kind = "churn"

    def __init__(
        self, horizon: Duration | None = None, active: Duration | None = None, activity: Activity = None
    ):
        super().__init__(horizon, active, activity)


class Event(Outcome):
    """The event occurs within `horizon`, and no sooner than `lead`. It may have occurred before."""

    kind = "event"

    def __init__(
        self,
        event: str,
        horizon: Duration | None = None,
        active: Duration | None = None,
        activity: Activity = None,
        lead: Duration | None = None,
    ):
        super().__init__(horizon, active, activity, event, lead)


class Exit(Event):
    """The event ends the relationship: customers who have had it and not come back are left out."""

    kind = "exit"


class Labels(Outcome):
    """The user's own rows of customer, cutoff and label, each known `horizon` after its cutoff."""

    kind = "labels"

    def __init__(
        self,
        source: object,
        horizon: Duration | None = None,
        active: Duration | None = None,
        activity: Activity = None,
    ):
        super().__init__(horizon, active, activity)
        self.source = source


def outcome_from(
    predict: str | None = None,
    labels: object = None,
    horizon: Duration | None = None,
    active: Duration | None = None,
    activity: Activity = None,
    lead: Duration | None = None,
) -> Outcome:
    """The outcome that `--predict churn|exit:NAME|event:NAME` or `--labels` names."""
    kind, _, event = (predict or "").partition(":")
    if (predict is None) == (labels is None):
        raise InputError(
            "Say what to predict. For a log, give one of --predict churn|exit:NAME|event:NAME and "
            "--labels FILE; for a table, --target COLUMN."
        )
    if kind in ("exit", "event") and event:
        return (Exit if kind == "exit" else Event)(event, horizon, active, activity, lead)
    if predict not in (None, "churn"):
        raise InputError(f"--predict cannot be {predict!r}. Write churn, exit:NAME or event:NAME.")
    if lead is not None:
        raise InputError("--lead needs an outcome with a date: --predict exit:NAME or event:NAME.")
    return Churn(horizon, active, activity) if predict else Labels(labels, horizon, active, activity)
