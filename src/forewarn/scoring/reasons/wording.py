"""How each column's value is told in a reason."""

import calendar
import math
from collections.abc import Collection

import numpy as np
from msgspec.structs import replace

from forewarn.columns.durations import DAY
from forewarn.columns.tables import TableColumn
from forewarn.features.measures import ANY, Feature
from forewarn.findings.figures import amount, percent
from forewarn.fitted.inputs.log import LogInputs
from forewarn.fitted.inputs.table import TableInputs
from forewarn.fitted.model import FittedModel
from forewarn.io.outputs import as_text
from forewarn.scoring.reasons.own_names import OwnNames, column_readings, is_all_activity, window_words
from forewarn.scoring.reasons.phrases import Figure, Phrase, Wording, against_average, ago, ahead, say
from forewarn.scoring.reasons.topics import SILENCES, counts_starts

_COUNTS = ("count", "active_days", "orders")
SHARES = ("day_share", "regularity")
UNITLESS = {
    "decayed": "recent {}",
    "decayed_days": "recent days with {}",
    "clumpiness": "unevenness of the days with {}",
}
_FADING = ("decayed", "decayed_days")
_IN_DAYS = ", in days: "
_CALENDAR = {"weekday": calendar.day_name[:], "month": calendar.month_name[1:]}


def levels_of(inputs: LogInputs | TableInputs, names: Collection[str]) -> dict[str, tuple[str, ...]]:
    """The levels of each named base column that is a category."""
    if isinstance(inputs, TableInputs):
        return {column.name: column.levels for column in inputs.columns if column.categorical}
    texts = {f.name: inputs.levels[f.column] for f in inputs.using(names) if f.is_level and f.column}
    return texts | {column.name: column.levels for column in inputs.side_columns(names) if column.categorical}


def unitless_words(feature: Feature, nouns: str) -> str:
    """The name of a measure that has no unit which a reader would know."""
    _, comma, size = feature.reading.partition(", relative to ")
    return UNITLESS[feature.measure].format(nouns) + comma + size


def _plain_features(feature: Feature) -> list[Feature]:
    """The features whose values are told in place of this one's, which a reader could not picture."""
    if feature.measure in (*SILENCES, *_FADING):
        return [replace(feature, measure="recency", scale=0, per=None)]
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
        self._lookback = max((feature.far for feature in self._features.values()), default=0)
        self._span = span or (self._log.end - self._log.start if self._log else 0)

    def of(self, name: str) -> Wording:
        feature, column = self._features.get(name), self._columns.get(name)
        label = as_text(f"{self._readings[name]}: ")
        if name in self._levels:
            texts = (self._own.of(level) or level or "missing" for level in self._levels[name])
            levels = ((-1, "new to the model"), *enumerate(texts))
            return say(label, Figure(name, levels=levels)), say(label, "none")
        if column and column.part:
            return *self._dated(column, label), say(label, "missing")
        if feature and counts_starts(feature, self._model.inputs):
            (started,) = self.features_read(feature)
            return *ago("latest subscription started ", started.name), say("no subscription started lately")
        if feature:
            return *self._absence(feature), *self._measured(feature, label)
        if self._log and (schema := self._log.subscriptions) and name == schema.feature("renewal"):
            return ahead(label.removeprefix("days to the ").removesuffix(": ") + " ", name)
        return self._beside_average(name, label, least_decimals=2 if column else 0), say(label, "missing")

    def features_read(self, feature: Feature) -> list[Feature]:
        """The other features whose values this one's wording reads."""
        if counts_starts(feature, self._model.inputs):
            return [Feature(feature.stream, "recency", self._lookback)]
        return [*_plain_features(feature), *self._wider_silence(feature)]

    def _wider_silence(self, feature: Feature) -> list[Feature]:
        """Where silence foretells the outcome: the recency and usual gap of the activity that holds it."""
        assert self._log
        target, stream = self._log.target, feature.stream
        may_be_empty = feature.windowed or feature.measure in (*SILENCES, *_FADING)
        if not may_be_empty or target.kind not in ("churn", "exit", "cancel"):
            return []
        if stream.table or stream == ANY:
            wider = stream.whole
        elif stream == target.activity or (
            not stream.excluding and all(map(target.activity.holds, stream.types))
        ):
            wider = target.activity
        else:
            return []
        return [Feature(wider, measure, self._lookback) for measure in ("recency", "gap_mean")]

    def _absence(self, feature: Feature) -> Wording:
        """Every value that a silence implies is told as that silence, so that it is told once."""
        if not (wider := self._wider_silence(feature)):
            return ()
        assert self._log
        (quiet, gap), stream, horizon = (
            (each.name for each in wider),
            wider[0].stream,
            self._log.target.horizon,
        )
        if feature.windowed:
            bars: list[str | float] = [feature.far / DAY]
        elif feature.measure in _FADING:
            bars = [] if self._harms_by_happening(feature.name) else [feature.scale / DAY]
        elif feature.stream in (self._log.target.activity, ANY):
            bars = [gap, horizon / DAY / 4]
        elif self._harms_by_happening(feature.name):  # of a wait, this says that a short one is harmless
            bars = [horizon / DAY / (4 if feature.stream == stream else 1)]
        else:
            bars = []
        noun = self._noun(wider[0])
        absence = f"no {noun} for ", Figure(quiet), " days"
        endings: list[tuple[list[str | Figure], list[tuple[str | float, str | float]]]] = [
            (["; usually every day"], [(gap, quiet), (gap, 1.5)]),
            (["; usually every ", Figure(gap), " days"], [(gap, quiet)]),
            ([], []),
        ]
        return tuple(
            say(*absence, *ending, below=[(1.5, quiet), (bar, quiet), *tests])
            for bar in bars
            for ending, tests in endings
        )

    def _noun(self, feature: Feature) -> str:
        whole = is_all_activity(feature, self._model.inputs)
        return "activity" if whole else self._own.feature(feature).stream.noun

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
            return say(label.removesuffix(_IN_DAYS) + ": ", Figure(name, 1), " days" + average)
        return say(label, Figure(name, max(decimals, least_decimals)), average)

    def _dated(self, column: TableColumn, label: str) -> Wording:
        name = column.name
        if column.part in _CALENDAR:
            return (say(label, Figure(name, levels=tuple(enumerate(_CALENDAR[column.part], 1)))),)
        if column.part == "days" and not self._log:
            return (say(label, Figure(name, date=True)),)
        label = label.replace("days since ", "", 1)
        return (
            say(label, "in ", Figure(name, scale=-1), " days", below=[(name, -1.5)]),
            say(label, "in a day", below=[(name, 0)]),
            *ago(label, name),
        )

    def _measured(self, feature: Feature, label: str) -> Wording:
        name, measure, nouns = feature.name, feature.measure, self._own.feature(feature).stream.nouns
        plain, mean = [other.name for other in _plain_features(feature)], self._mean(name)
        window = window_words(feature, self._span)
        if measure in SILENCES:
            return self._last_seen(feature, *plain)
        if measure == "tenure":
            noun = self._own.feature(feature).stream.noun
            return *ago(f"first {noun} ", name), say(f"no {noun} on record")
        if measure in ("share", "trend"):
            part, whole = plain
            recent = window_words(replace(feature, far=feature.scale), self._span)
            sentence: list[str | Figure] = (
                [as_text(f"{nouns} {window}: "), Figure(part), " of ", Figure(whole), " in all"]
                if measure == "share"
                else [as_text(f"{nouns}: "), Figure(part), f" {recent}, of ", Figure(whole), f" {window}"]
            )
            some = part if measure == "share" else whole
            return Phrase(tuple(sentence), ((0, some),)), say(f"no {nouns} {window}")
        if measure in _FADING and not feature.stream.excluding and self._harms_by_happening(name):
            # Even a level below the average is a cause here, and would read as its opposite.
            return self._last_seen(feature, *plain)
        general = "activity" if is_all_activity(feature, self._model.inputs) else nouns
        if measure == "clumpiness":
            return (
                say(as_text(general), " at steadier intervals than average", below=[(name, mean or 0.0)]),
                say(as_text(general), " at more uneven intervals than average", below=[(0.0, name)]),
                say(f"no {general} on record"),
            )
        if measure in UNITLESS:
            return against_average(as_text(unitless_words(feature, general) + ": "), name, mean or 1.0)
        if measure in SHARES:
            average = "" if mean is None else f" (average {percent(mean)})"
            return say(label, Figure(name, 1, 100), "%" + average), say(label, "none")
        told = self._beside_average(name, label)
        unrecorded = say(f"no {self._own.feature(feature).own_column} on record {window}")
        if measure in _COUNTS:
            return Phrase(told.parts, ((0, name),)), say(f"no {nouns} {window}", told.parts[-1])
        if measure == "distinct":
            return Phrase(told.parts, ((0, name),)), unrecorded
        if measure in ("mean", "max") and feature.stream.excluding:
            return told, unrecorded
        if measure.startswith("gap_"):
            few = "three days" if measure == "gap_std" else "two days"
            return told, say(as_text(f"{general} on fewer than {few} so far"))
        return told, say(label, "too few to tell" if measure == "std" else "none")

    def _last_seen(self, feature: Feature, quiet: str) -> Wording:
        """An event may raise the score by being recent, so its age is not told as an absence here."""
        assert self._log
        noun = self._noun(feature)
        return *ago(f"last {noun} ", quiet, self._log.target.horizon < 2 * DAY), say(f"no {noun} on record")
