"""How a column's value is told in a reason, as plain data that Python and SQL can both fill in."""

import calendar
import math
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from forewarn.columns.durations import DAY
from forewarn.columns.tables import TableColumn
from forewarn.features.measures import ANY, Feature
from forewarn.findings.figures import amount, percent
from forewarn.fitted.log_inputs import LogInputs
from forewarn.fitted.model import FittedModel
from forewarn.fitted.table_inputs import TableInputs
from forewarn.io.outputs import as_text
from forewarn.scoring.reasons.own_names import OwnNames, column_readings, window_words
from forewarn.scoring.reasons.topics import SILENCES

_COUNTS = ("count", "active_days", "orders")
SHARES = ("day_share", "regularity")
UNITLESS = {
    "decayed": "recent {}",
    "decayed_days": "recent days with {}",
    "clumpiness": "unevenness of {}",
}
_FADING = ("decayed", "decayed_days")
_IN_DAYS = ", in days: "
_CALENDAR = {"weekday": calendar.day_name[:], "month": calendar.month_name[1:]}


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


def levels_of(inputs: LogInputs | TableInputs, names: Collection[str]) -> dict[str, tuple[str, ...]]:
    """The levels of each named base column that is a category."""
    if isinstance(inputs, TableInputs):
        return {column.name: column.levels for column in inputs.columns if column.categorical}
    texts = {f.name: inputs.levels[f.column] for f in inputs.using(names) if f.is_level and f.column}
    return texts | {column.name: column.levels for column in inputs.side_columns(names) if column.categorical}


def plain_features(feature: Feature) -> list[Feature]:
    """The features whose values are told in place of this one's, which a reader could not picture."""
    if feature.measure in SILENCES:
        return [replace(feature, measure=measure) for measure in ("recency", "gap_mean")]
    if feature.measure in _FADING:
        return [replace(feature, measure="recency", scale=0)]
    count = replace(feature, measure="count", scale=0)
    if feature.measure == "share":
        return [count, replace(count, stream=feature.stream.whole)]
    return [replace(count, far=feature.scale), count] if feature.measure == "trend" else []


class Wordings:
    """The wording of each of a model's columns. `span` is the log's length, if not training's."""

    def __init__(self, model: FittedModel, span: int | None = None) -> None:
        self._model, self._own, inputs = model, OwnNames(model.names), model.inputs
        readings = model.readings | {column.name: column.reading for column in model.scorer.derived}
        self._readings = column_readings(inputs, readings, model.names, span)
        self._levels = levels_of(inputs, readings)
        self._log = inputs if isinstance(inputs, LogInputs) else None
        self._features = {f.name: f for f in (self._log.features if self._log else ())}
        in_table = inputs.side_columns(readings) if isinstance(inputs, LogInputs) else inputs.columns
        self._columns = {column.name: column for column in in_table}
        self._span = span or (self._log.end - self._log.start if self._log else 0)

    def of(self, name: str) -> Wording:
        feature, column = self._features.get(name), self._columns.get(name)
        label = as_text(f"{self._readings[name]}: ")
        if name in self._levels:
            texts = (self._own.of(level) or level or "missing" for level in self._levels[name])
            levels = ((-1, "new to the model"), *enumerate(texts))
            return _say(label, Figure(name, levels=levels)), _say(label, "none")
        if column and column.part:
            return *self._dated(column, label), _say(label, "missing")
        if feature:
            return self._measured(feature, label)
        return self._beside_average(name, label, least_decimals=2 if column else 0), _say(label, "missing")

    def _mean(self, name: str) -> float | None:
        """The mean among the customers of training's last cutoffs."""
        mean: float | None = self._model.profiles.get(name, {}).get("mean")
        return mean

    def _harms_by_happening(self, name: str) -> bool:
        """Whether having none of a count was no warning sign in training."""
        return any(s.column == name and not s.effect(np.zeros(1))[0] for s in self._model.warning_signs)

    def _beside_average(self, name: str, label: str, least_decimals: int = 0) -> Phrase:
        mean = self._mean(name)
        decimals = min(2 - math.floor(math.log10(abs(mean))), 9) if mean else 2
        average = "" if mean is None else f" (average {amount(mean)})"
        if label.startswith("days ") and not least_decimals:
            decimals = 0
        if label.endswith(_IN_DAYS):
            return _say(label.removesuffix(_IN_DAYS) + ": ", Figure(name, 1), " days" + average)
        return _say(label, Figure(name, max(decimals, least_decimals)), average)

    def _dated(self, column: TableColumn, label: str) -> Wording:
        name = column.name
        if column.part in _CALENDAR:
            return (_say(label, Figure(name, levels=tuple(enumerate(_CALENDAR[column.part], 1)))),)
        if column.part == "days" and not self._log:
            return (_say(label, Figure(name, date=True)),)
        label = label.replace("days since ", "", 1)
        return (
            _say(label, "in ", Figure(name, scale=-1), " days", below=[(name, -1.5)]),
            _say(label, "in a day", below=[(name, 0)]),
            *_ago(label, name),
        )

    def _measured(self, feature: Feature, label: str) -> Wording:
        name, measure, nouns = feature.name, feature.measure, self._own.feature(feature).stream.nouns
        plain, mean = [other.name for other in plain_features(feature)], self._mean(name)
        window = window_words(feature, self._span)
        if measure in SILENCES:
            return self._silence(feature, *plain)
        if measure == "tenure":
            noun = self._own.feature(feature).stream.noun
            return *_ago(f"first {noun} ", name), _say(f"no {noun} on record")
        if measure in ("share", "trend"):
            part, whole = plain
            recent = window_words(replace(feature, far=feature.scale), self._span)
            sentence: list[str | Figure] = (
                [as_text(f"{nouns} {window}: "), Figure(part), " of ", Figure(whole), " in all"]
                if measure == "share"
                else [as_text(f"{nouns}: "), Figure(part), f" {recent}, of ", Figure(whole), f" {window}"]
            )
            some = part if measure == "share" else whole
            return Phrase(tuple(sentence), ((0, some),)), _say(f"no {nouns} {window}")
        if measure in _FADING and not feature.stream.excluding and self._harms_by_happening(name):
            # Even a level below the average is a cause here, and would read as its opposite.
            return self._silence(feature, *plain)
        if measure in UNITLESS:
            return _against_average(as_text(UNITLESS[measure].format(nouns) + ": "), name, mean or 1.0)
        if measure in SHARES:
            average = "" if mean is None else f" (average {percent(mean)})"
            return _say(label, Figure(name, 1, 100), "%" + average), _say(label, "none")
        told = self._beside_average(name, label)
        unrecorded = _say(f"no {self._own.feature(feature).own_column} on record {window}")
        if measure in _COUNTS:
            return Phrase(told.parts, ((0, name),)), _say(f"no {nouns} {window}", told.parts[-1])
        if measure == "distinct":
            return Phrase(told.parts, ((0, name),)), unrecorded
        if measure in ("mean", "max") and feature.stream.excluding:
            return told, unrecorded
        return told, _say(label, "too few to tell" if measure.startswith(("std", "gap_")) else "none")

    def _silence(self, feature: Feature, quiet: str, gap: str | None = None) -> Wording:
        """An event may raise the score by being recent, so its age is told as an absence only for activity.

        Even then the customer must be overdue, and the outcome one that silence foretells.
        """
        assert self._log
        noun, target = self._own.feature(feature).stream.noun, self._log.target
        told = [*_ago(f"last {noun} ", quiet, target.horizon < 2 * DAY), _say(f"no {noun} on record")]
        if gap and feature.stream in (target.activity, ANY) and target.kind in ("churn", "exit", "cancel"):
            absence = f"no {noun} for ", Figure(quiet), " days; usually every "
            overdue: list[tuple[str | float, str]] = [(1.5, quiet), (gap, quiet)]
            told[:0] = (
                _say(*absence, "day", below=[*overdue, (gap, 1.5)]),
                _say(*absence, Figure(gap), " days", below=overdue),
            )
        return tuple(told)


def _say(*parts: str | Figure, below: Collection[tuple[str | float, str | float]] = ()) -> Phrase:
    return Phrase(parts, tuple(below))


def _ago(opening: str, days: str, in_hours: bool = False) -> Wording:
    long_ago = _say(opening, Figure(days), " days ago")
    if in_hours:
        return _say(opening, Figure(days, 1, 24), " hours ago", below=[(days, 2)]), long_ago
    return (
        _say(opening, "within the last day", below=[(days, 1)]),
        _say(opening, "a day ago", below=[(days, 1.5)]),
        long_ago,
    )


def _against_average(label: str, name: str, mean: float) -> Wording:
    """For a measure that has no unit which a reader would know."""
    return (
        _say(label, "almost none", below=[(name, 0.1 * mean)]),
        _say(label, Figure(name, 0, 100 / mean), "% of the average", below=[(name, 0.95 * mean)]),
        _say(label, "about average", below=[(name, 1.05 * mean)]),
        _say(label, Figure(name, 1, 1 / mean), " times the average"),
        _say(label, "too few to tell"),
    )
