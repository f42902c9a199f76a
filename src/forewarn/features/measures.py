"""A feature as plain data. Its name, reading, value and SQL all come from this description."""

import re
from functools import lru_cache
from typing import Any, Protocol

from msgspec import Struct
from msgspec.structs import replace

from forewarn.columns.durations import DAY, format_duration, in_words

_PLURAL = re.compile(r"\w\w(?<!ic)(?<![siu])\Bs$")


class Stream(Struct, frozen=True):
    """The events of the given types or, with `excluding`, of all other types."""

    label: str
    types: tuple[str, ...] = ()
    excluding: bool = False
    table: str | None = None
    """Of several tables, the one whose rows it is limited to. Its types are `table` and `table.type`."""

    def holds(self, event_type: str) -> bool:
        if not self.excluding:
            return event_type in self.types
        return event_type not in self.types and self.table in (None, event_type.partition(".")[0])

    @property
    def whole(self) -> "Stream":
        """The events that its share is taken of."""
        return table_stream(self.table) if self.table else ANY

    @property
    def noun(self) -> str:
        """One of its events, in a sentence."""
        return _singular(self._name) if self._is_plural else self._name

    @property
    def nouns(self) -> str:
        usual = self._name if self._is_plural else f"{self._name} events"
        return {"event": "events", "activity": "activity"}.get(self._name, usual)

    @property
    def one(self) -> str:
        """The singular of `nouns`."""
        return self.noun if self._is_plural else self.nouns.removesuffix("s")

    @property
    def _name(self) -> str:
        if self.excluding or len(self.types) != 1:
            return self.table or ("activity" if self.types else "event")
        return self.types[0].replace(".", " ", 1).replace(":", " ", 1) if self.table else self.types[0]

    @property
    def _is_plural(self) -> bool:
        """A table is often named for its rows, as `invoices` is."""
        return bool(self.table and self._name.endswith(self.table) and _PLURAL.search(self.table))


def _singular(plural: str) -> str:
    return re.sub(r"(?<=ss|sh|ch)es$|(?<=x)es$|s$", "", re.sub(r"(?<=[^aeiouv])ies$", "y", plural), count=1)


ANY = Stream("any", excluding=True)


def stream_of(event_type: str) -> Stream:
    taken = event_type in ("any", "activity")
    return Stream(f"{event_type}_event" if taken else event_type, (event_type,))


def table_stream(table: str, event_type: str | None = None) -> Stream:
    """All the rows of one of several tables, or those of one of its types."""
    if event_type is None:
        return Stream(table, excluding=True, table=table)
    return Stream(event_type, (event_type,), table=table)


COUNTS = {
    "count": "{nouns} {when}",
    "rate": "{nouns} per day {when}",
    "active_days": "days with {nouns} {when}",
    "orders": "orders with {nouns} {when}",
}
STATISTICS = {
    "sum": "total {column} of {nouns} {when}",
    "mean": "mean {column} of {nouns} {when}",
    "std": "spread in {column} of {nouns} {when}",
    "max": "largest {column} of {nouns} {when}",
}
TEXTS = {
    "distinct": "distinct {column} values {when}",
    "latest": "latest {column}",
    "commonest": "commonest {column}",
}
SUMMARIES = {
    "recency": "days since the last {one}",
    "tenure": "days since the first {one}",
    "gap_mean": "usual gap between days with {nouns}, in days",
    "gap_std": "spread of the gaps between days with {nouns}, in days",
    "gap_max": "longest gap between days with {nouns}, in days",
    "gap_last": "latest gap between days with {nouns}, in days",
    "overdue": "time since the last {one}, in usual gaps",
    "clumpiness": "unevenness of the days with {nouns}",
    "intensity": "{nouns} per day that has any",
    "day_share": "share of days with {nouns} since the first",
}
COMPARISONS = {
    "decayed": "{nouns}, halving in weight every {scale}",
    "decayed_days": "days with {nouns}, halving in weight every {scale}",
    "trend": "{nouns} in the last {scale} against the pace {when}",
    "share": "share of events that are {noun} {when}",
    "periods": "periods of {scale} with {nouns} {when}",
    "regularity": "share of periods of {scale} with {nouns} {when}",
}
MEASURES = (
    COUNTS
    | STATISTICS
    | TEXTS
    | SUMMARIES
    | COMPARISONS
    | {
        "last": "mean {column} of the last {events} {nouns}",
        "per_distinct": "{nouns} for each {column} {when}",
    }
)
_READINGS = MEASURES | {
    "paced": "{column} in {scale} at the customer's usual pace",
    "projected": "{column} that past buying suggests for the next {scale}",
}
"""A measure with fitted parameters is made only by `train`."""


class Feature(Struct, frozen=True, cache_hash=True):
    """A measure of a customer's events in `[T - far, T - near)`. Lengths are microseconds.

    `scale` is the half-life of a decayed count, the recent part of a trend, or the length of a period.
    """

    stream: Stream
    measure: str
    far: int
    near: int = 0
    column: str | None = None
    scale: int = 0
    events: int = 0
    """How many of the latest known values `last` averages. Any at the same time as the oldest count too."""
    parameters: tuple[float, ...] = ()
    per: str | None = None
    """A base column of the subscriptions, such as the seats, that the measure is divided by."""

    @property
    def windowed(self) -> bool:
        """Whether the window is part of its meaning. The others look back as far as the model does."""
        return "{when}" in _READINGS[self.measure]

    @property
    def is_level(self) -> bool:
        """Whether its value is one of a text column's levels."""
        return self.measure in ("latest", "commonest")

    @property
    @lru_cache(maxsize=4096)  # noqa: B019 (scoring asks for each name many times, and a feature is tiny)
    def name(self) -> str:
        column = [self.own_column] if self.column and self.measure != "orders" else []
        column += [str(self.events)] if self.events else []
        lengths = ([self.scale] if self.scale else []) + ([self.far, self.near] if self.windowed else [])
        per = ["per", self.per] if self.per else []
        return "_".join([self.stream.label, self.measure, *column, *map(format_duration, lengths), *per])

    @property
    def own_column(self) -> str:
        """Its column, without the name of the table."""
        return (self.column or "").removeprefix(f"{self.stream.table}." if self.stream.table else "")

    @property
    def reading(self) -> str:
        if self.per:
            size = self.per.partition(".")[2] or "subscription amount"
            return f"{replace(self, per=None).reading}, relative to {size}"
        if self.events == 1:
            return f"latest {self.own_column} of {self.stream.nouns}"
        stream, scale = self.stream, in_words(self.scale).removeprefix("1 ")
        return _READINGS[self.measure].format(
            one=stream.one,
            noun=stream.noun,
            nouns=stream.nouns,
            column=self.own_column,
            events=self.events,
            when=self.when,
            scale=scale,
        )

    @property
    def when(self) -> str:
        far = in_words(self.far)
        if not self.near:
            return f"over the last {far.removeprefix('1 ')}"
        near = in_words(self.near)
        same_unit = bool(self.far % DAY) == bool(self.near % DAY)
        return f"from {far.split()[0] if same_unit else far} to {near} ago"


class Algebra(Protocol):
    """Where values live: arrays, or SQL expressions. Both have `+`, `-`, `*` and `/`."""

    def value(self, feature: Feature) -> Any: ...

    def ratio(self, top: Any, bottom: Any) -> Any:
        """Missing where `bottom` is zero."""

    def at_most(self, value: Any, limit: float) -> Any:
        """Missing stays missing."""

    def or_zero(self, value: Any) -> Any: ...

    def size(self, name: str) -> Any:
        """A base column of the subscriptions."""

    def exp(self, value: Any) -> Any: ...

    def log(self, value: Any) -> Any: ...


def derive(feature: Feature, algebra: Algebra) -> Any:
    """A measure that is arithmetic on others, or None for one that is read from the events."""

    def other(measure: str, scale: int = 0, **changes: Any) -> Any:
        return algebra.value(replace(feature, measure=measure, scale=scale, parameters=(), **changes))

    if feature.per:
        return algebra.ratio(algebra.value(replace(feature, per=None)), algebra.size(feature.per))
    far, scale = feature.far, feature.scale
    match feature.measure:
        case "rate":
            return other("count") / ((far - feature.near) / DAY)
        case "orders":
            return other("distinct")
        case "overdue":
            return algebra.ratio(other("recency"), other("gap_mean"))
        case "day_share":
            return other("active_days") / (other("tenure") + 1.0)
        case "intensity":
            return algebra.ratio(other("count"), other("active_days"))
        case "clumpiness":
            # Each gap's squared share of the customer's time, summed. The present silence counts as a gap.
            gaps, silence = other("active_days") - 1.0, other("recency")
            mean, spread = algebra.or_zero(other("gap_mean")), algebra.or_zero(other("gap_std"))
            squares = (gaps - 1.0) * spread * spread + gaps * mean * mean + silence * silence
            return squares / (gaps * mean + silence) / (gaps * mean + silence)
        case "share":
            return algebra.ratio(other("count"), other("count", stream=feature.stream.whole))
        case "per_distinct":
            return algebra.ratio(other("count", column=None), other("distinct"))
        case "trend":
            # One event is added to each side, so that a quiet customer's trend is level.
            return (other("count", far=scale) + 1.0) / (other("count") * (scale / far) + 1.0)
        case "periods":
            counts = (other("count", far=near + scale, near=near) for near in range(0, far, scale))
            first, *rest = (algebra.at_most(count, 1) for count in counts)
            return sum(rest, first)
        case "regularity":
            lived = algebra.at_most(other("tenure") / (scale / DAY) + 1.0, far / scale)
            return other("periods", scale) / lived
        case "paced" | "projected":
            # The modified BG/NBD model of Batislam and others (2007), as `features.buying` fits it.
            usual_size, r, alpha, *leaving = feature.parameters
            days, age = (other(name, column=None) for name in ("active_days", "tenure"))
            repeats, exposure = days - 1.0, age + alpha
            visits = (repeats + r) / exposure * (scale / DAY)
            # One visit of the usual size is added to the customer's own, and net refunds count as nothing.
            size = (algebra.at_most(other("sum") * -1.0, 0.0) * -1.0 + usual_size) / (days + 1.0)
            if not leaving:
                return visits * size
            (a, b), quiet = leaving, other("recency", column=None)
            doubt = algebra.at_most((repeats + r) * algebra.log(exposure / (exposure - quiet)), 50.0)
            odds_gone = algebra.exp(doubt) * a / (repeats + b)
            visits = visits / (visits * (a / 2) / (days + (a + b)) + 1.0)  # some leave along the way
            return visits / (odds_gone + 1.0) * size
    return None
