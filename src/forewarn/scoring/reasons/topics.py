"""Group a model's columns into topics, so that five windows of the same purchases count as one thing.

A customer's reasons and the report's drivers both add up contributions by these topics.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from msgspec.structs import replace

from forewarn.features.measures import Feature, Stream, table_stream
from forewarn.fitted.derived import Derived
from forewarn.fitted.inputs.log import LogInputs
from forewarn.fitted.inputs.table import TableInputs
from forewarn.fitted.row_summaries import STATISTICS
from forewarn.outcomes.horizons import INTERVAL
from forewarn.scoring.reasons.own_names import OwnNames, is_update

SILENCES = ("recency", "overdue")
_PLAINEST_FIRST = ("count", "active_days", "orders", "recency", "sum", "mean", "latest", "tenure", "gap_mean")
_PROXIES = (
    *("overdue", "day_share", "regularity", "trend", "intensity", "share", "clumpiness", "per_distinct"),
    *("gap_max", "gap_std", "gap_last"),
)
_BILLS = re.compile(r"(?i)(?:.*_)?(?:invoice|bill|billing|payment|charge)s?(?:\.(?:paid|succe\w+|settled))?")
_BILLING_CYCLE, _TIME_SUBSCRIBED = "renewal and billing cycle", "time subscribed"
_NEARLY_ALL = 0.8


@dataclass(frozen=True)
class Topic:
    name: str
    """What the topic is about, in plain words. No two topics of a model share a name."""
    columns: tuple[str, ...]
    """The base and derived columns whose contributions add up to the topic's."""
    sources: tuple[str, ...]
    """The columns whose values a reader would recognise, plainest first. A code gives its category."""

    @property
    def counts_events(self) -> bool:
        """Whether more of it means more events, and not more time."""
        return not self.name.startswith("time since ") and self.name not in (_TIME_SUBSCRIBED, _BILLING_CYCLE)


def topics_of(
    inputs: LogInputs | TableInputs,
    derived: Iterable[Derived],
    columns: Iterable[str],
    readings: Mapping[str, str],
    names: Mapping[str, str] | None = None,
) -> list[Topic]:
    """Put each of a model's `columns` in one topic, but for the one that says which horizon is meant.

    `readings` has the words for each base column, and `names` the user's own words for events and columns.
    """
    made, own = {column.name: column for column in derived}, OwnNames(names or {})
    features = {f.name: f for f in inputs.features} if isinstance(inputs, LogInputs) else {}
    in_table = inputs.side_columns(readings) if isinstance(inputs, LogInputs) else inputs.columns
    origins = {column.name: column.source for column in in_table}
    contracts = _subscription_subjects(inputs)
    main_table = _main_table(inputs)
    one_stream = len({feature.stream for feature in features.values()}) == 1

    def subject(source: str) -> str:
        if source in features:
            feature = features[source]
            if _follows_renewals(feature, inputs):
                return _BILLING_CYCLE
            if counts_starts(feature, inputs):
                return _TIME_SUBSCRIBED
            stream = feature.stream.whole if is_update(feature.stream) else feature.stream
            if main_table and _is_overall(stream) and not feature.column:
                stream = table_stream(main_table)
            return _subject(own.feature(replace(feature, stream=stream)), one_stream)
        if source in contracts:
            return own.text(contracts[source])
        if source in made:
            return made[source].reading.removeprefix(f"{made[source].kind} of ")
        return own.of(source) or own.text(origins.get(source) or readings[source])

    members = defaultdict(list)
    for name in (name for name in columns if name != INTERVAL):
        members[" and ".join(dict.fromkeys(map(subject, sources_of(name, made))))].append(name)
    topics = []
    for title, held in members.items():
        sources = dict.fromkeys(source for name in held for source in sources_of(name, made))
        topics.append(Topic(title, tuple(held), tuple(sorted(sources, key=lambda s: _rank(features.get(s))))))
    return topics


def sources_of(name: str, derived: Mapping[str, Derived]) -> tuple[str, ...]:
    """The columns whose values describe this one: a derived column's sources, or else itself."""
    column = derived.get(name)
    return (name,) if column is None or column.kind in STATISTICS else column.sources


def plainness(feature: Feature | None, inputs: LogInputs | TableInputs) -> float:
    """What a column's contribution is multiplied by, when one column is chosen to speak for its topic.

    A ratio can move for causes other than the one that it names, so it must far outweigh the rest.
    """
    if feature is None:
        return 1.0
    if isinstance(inputs, LogInputs) and _follows_renewals(feature, inputs):
        return 0.0 if inputs.subscriptions and inputs.subscriptions.term else 0.125
    if counts_starts(feature, inputs):
        return 2.0**-10
    if feature.measure in _PROXIES:
        return 0.125
    return 0.25 if feature.near or feature.scale else 1.0


def _follows_renewals(feature: Feature, inputs: LogInputs | TableInputs) -> bool:
    """Subscribers are billed when they renew, so their ordinary bills say how near the next renewal is."""
    stream = feature.stream
    if not isinstance(inputs, LogInputs) or inputs.subscriptions is None:
        return False
    if feature.column and feature.measure != "sum":
        return False
    names = [stream.table or ""] if stream.excluding else stream.types
    return all(map(_BILLS.fullmatch, names))


def counts_starts(feature: Feature, inputs: LogInputs | TableInputs) -> bool:
    """Whether its only events are the starts of subscriptions, which the days subscribed say more plainly."""
    if not isinstance(inputs, LogInputs) or inputs.subscriptions is None:
        return False
    tables = (
        {feature.stream.table} if feature.stream.table else {table.name for table in inputs.schema.tables}
    )
    return tables <= {inputs.subscriptions.name}


def _main_table(inputs: LogInputs | TableInputs) -> str | None:
    """Of several tables, one that has so many of the events that activity as a whole says the same."""
    if not isinstance(inputs, LogInputs) or not inputs.schema.tables:
        return None
    rates = defaultdict[str, float](float)
    for event_type, rate in inputs.recent_rates.items():
        if inputs.target.activity.holds(event_type):
            rates[event_type.partition(".")[0]] += rate
    return next((table for table, rate in rates.items() if rate > _NEARLY_ALL * sum(rates.values())), None)


def _subject(feature: Feature, one_stream: bool) -> str:
    """Activity as a whole has several topics. One type of event among others is a single topic."""
    overall, column = _is_overall(feature.stream), feature.own_column
    nouns = "activity" if overall else feature.stream.nouns
    if column and feature.measure not in ("orders", "per_distinct"):
        if feature.measure == "distinct":
            return f"variety of {column}"
        return column if overall or one_stream else f"{column} of {feature.stream.table or nouns}"
    if not (overall or one_stream):
        return nouns
    one = "activity" if overall else feature.stream.one
    if feature.measure in SILENCES:
        return f"time since the last {one}"
    if feature.measure == "tenure":
        return f"time since the first {one}"
    return f"frequency of {nouns}"


def _subscription_subjects(inputs: LogInputs | TableInputs) -> dict[str, str]:
    """The subscriptions' measures that are one thing seen in several ways."""
    if not isinstance(inputs, LogInputs) or (schema := inputs.subscriptions) is None:
        return {}
    subjects = dict.fromkeys(("tenure", "age", "since_change"), _TIME_SUBSCRIBED)
    subjects |= dict.fromkeys(("amount_change", "amount_growth"), f"change in {schema.amount}")
    if any(_follows_renewals(feature, inputs) for feature in inputs.features):
        subjects["renewal"] = _BILLING_CYCLE
    return {schema.feature(measure): subject for measure, subject in subjects.items()}


def _is_overall(stream: Stream) -> bool:
    return stream.table is None and (stream.excluding or len(stream.types) != 1)


def _rank(feature: Feature | None) -> tuple[int, bool]:
    if feature is None:
        return 0, False
    order = (*_PLAINEST_FIRST, None, *_PROXIES)
    return order.index(feature.measure if feature.measure in order else None), feature.near > 0
