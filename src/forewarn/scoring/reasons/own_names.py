"""Name a model's columns for a reader, in the user's own words for events and columns."""

import re
from collections.abc import Mapping

from msgspec.structs import replace

from forewarn.columns.durations import in_words
from forewarn.features.measures import ANY, Feature, Stream
from forewarn.fitted.inputs.log import LogInputs
from forewarn.fitted.inputs.table import TableInputs


class OwnNames:
    """`names` maps an event type, a column or a feature, as the data spells it, to the words to show."""

    def __init__(self, names: Mapping[str, str]) -> None:
        self._names = names
        longest_first = sorted(names, key=len, reverse=True)
        self._pattern = re.compile(rf"(?<!\w)(?:{'|'.join(map(re.escape, longest_first))})(?!\w)")

    def of(self, name: str) -> str | None:
        return self._names.get(name)

    def text(self, reading: str) -> str:
        """The reading with each name that stands as a whole word replaced."""
        return self._pattern.sub(lambda found: self._names[found[0]], reading) if self._names else reading

    def feature(self, feature: Feature) -> Feature:
        """A copy to take words from. It names events and columns that the log lacks, so it has no values."""
        stream, names = feature.stream, self._names
        column = feature.column and (names.get(feature.column) or self.text(feature.own_column))
        if column and is_update(stream):
            stream = stream.whole  # the column's name says the rest
        types = tuple(self._type(name, stream.table) for name in stream.types)
        stream = replace(stream, types=types, table=stream.table and self.text(stream.table))
        return replace(feature, stream=stream, column=column)

    def _type(self, event_type: str, table: str | None) -> str:
        """Of several tables, `tickets.urgent` reads "urgent tickets", and `tickets:csat` "csat update"."""
        if event_type in self._names or not table or event_type == table:
            return self._names.get(event_type, event_type)
        mark, own = event_type[len(table)], self.text(event_type[len(table) + 1 :])
        return f"{own} update" if mark == ":" else f"{own} {self.text(table)}"


def is_update(stream: Stream) -> bool:
    """Whether its events are the moments at which a column of a table was filled in."""
    return not stream.excluding and any(name.startswith(f"{stream.table}:") for name in stream.types)


def is_all_activity(feature: Feature, inputs: LogInputs | TableInputs) -> bool:
    """Whether it is of all events, in a log where every event counts as activity."""
    return isinstance(inputs, LogInputs) and feature.stream == inputs.target.activity == ANY


def window_words(feature: Feature, span: int) -> str:
    """A feature's window in words, which never call it longer than the `span` of the log."""
    if feature.far <= span:
        return feature.when
    return f"until {in_words(feature.near)} ago" if feature.near else "so far"


def column_readings(
    inputs: LogInputs | TableInputs,
    readings: Mapping[str, str],
    names: Mapping[str, str] | None = None,
    span: int | None = None,
) -> dict[str, str]:
    """The words to show for each column of `readings`. `span` defaults to that of the training log."""
    own = OwnNames(names or {})
    shown = {name: own.text(reading) for name, reading in readings.items()}
    if isinstance(inputs, LogInputs):
        for feature in inputs.using(readings):
            window = window_words(feature, span or inputs.end - inputs.start)
            reading = own.feature(feature).reading.replace(feature.when, window)
            if feature.stream == ANY and feature.column:  # there is no need to say which events are meant
                reading = re.sub(r" of events\b|(?<=^orders) with events", "", reading, count=1)
            if feature.measure == "share" and (stream := own.feature(feature).stream).table:
                reading = f"share of {stream.whole.nouns} that are {stream.nouns} {window}"
            if is_all_activity(feature, inputs):
                reading = reading.replace("days with events", "days with activity")
            shown[feature.name] = reading
    return {name: own.of(name) or reading for name, reading in shown.items()}
