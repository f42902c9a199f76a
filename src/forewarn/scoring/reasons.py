"""Each row's main drivers in plain words, from exact contributions.

Contributions are added up by topic, so that five windows of the same purchases make one reason. A topic is
told through the column that contributes most to it.
"""

from collections import defaultdict
from collections.abc import Collection, Hashable

import numpy as np
import polars as pl
from msgspec.structs import replace

from forewarn.features.measures import Feature
from forewarn.fitted.log_inputs import LogInputs
from forewarn.fitted.model import FittedModel
from forewarn.fitted.predictors import Columns
from forewarn.fitted.row_summaries import STATISTICS
from forewarn.fitted.table_inputs import TableInputs
from forewarn.io.outputs import as_text

_SILENCE = ("recency", "overdue")
_TOPICS = dict.fromkeys(_SILENCE, "silence") | {"tenure": "tenure", "share": "share", "trend": "trend"}
_SHARES = ("share", "day_share", "regularity")
_FADING = {"decayed": "recent {}: ", "decayed_days": "recent days with {}: "}


def levels_of(inputs: LogInputs | TableInputs, names: Collection[str]) -> dict[str, tuple[str, ...]]:
    """Of the base columns that are categories."""
    if isinstance(inputs, TableInputs):
        return {column.name: column.levels for column in inputs.columns if column.categorical}
    texts = {f.name: inputs.levels[f.column] for f in inputs.using(names) if f.is_level and f.column}
    return texts | {
        column.name: column.levels for column in inputs.attributes_in(names) if column.categorical
    }


class Reasons:
    def __init__(self, model: FittedModel, use: str, count: int) -> None:
        self.model, self.use, self.count = model, use, count
        inputs, needed = model.inputs, model.scorer.base_columns(use)
        self.derived = {column.name: column for column in model.scorer.derived}
        self.features = {f.name: f for f in (inputs.using(needed) if isinstance(inputs, LogInputs) else ())}
        columns = inputs.attributes_in(needed) if isinstance(inputs, LogInputs) else inputs.columns
        self.columns = {column.name: column for column in columns}
        self.levels = levels_of(inputs, needed)

    @property
    def extra_features(self) -> list[Feature]:
        """What a silence is told with."""
        silences = (feature for feature in self.features.values() if feature.measure in _SILENCE)
        return [
            replace(feature, measure=measure) for feature in silences for measure in ("recency", "gap_mean")
        ]

    def __call__(self, columns: Columns, rows: int) -> list[pl.Series]:
        """Only what raises the probability is a reason, so a row may have fewer than were asked for."""
        effects = self.model.scorer.contributions(columns, rows, self.use)[1]
        names, topics = list(effects), defaultdict(list)
        for place, name in enumerate(names):
            topics[self._topic(name)].append(place)
        totals, leaders = np.zeros((2, len(topics) + self.count, rows))
        for topic, places in enumerate(topics.values()):
            members = np.array([effects[names[place]] for place in places])
            totals[topic], leaders[topic] = members.sum(axis=0), np.array(places)[members.argmax(axis=0)]
        ranked = np.argsort(-totals, axis=0, kind="stable")[: self.count]
        chosen = np.take_along_axis(np.where(totals > 0, leaders, -1), ranked, axis=0).astype(int)
        return [self._told(f"reason_{n}", picks, names, columns) for n, picks in enumerate(chosen, 1)]

    def _sources(self, name: str) -> tuple[str, ...]:
        column = self.derived.get(name)
        return (name,) if column is None or column.kind in STATISTICS else column.sources

    def _topic(self, name: str) -> Hashable:
        sources = self._sources(name)
        if feature := self.features.get(sources[0]):
            kind = "gaps" if feature.measure.startswith("gap_") else _TOPICS.get(feature.measure)
            # One type's share rising is another's falling.
            return kind if kind == "share" else (feature.stream, feature.column, feature.is_level, kind)
        return tuple(self.columns[name].source if name in self.columns else name for name in sources)

    def _told(self, title: str, picks: np.ndarray, names: list[str], columns: Columns) -> pl.Series:
        told = pl.Series(title, dtype=pl.String).extend_constant(None, len(picks))
        for place in np.unique(picks[picks >= 0]):
            rows = np.flatnonzero(picks == place)
            phrases = [self._phrase(source, columns, rows) for source in self._sources(names[place])]
            told = told.scatter(rows, pl.select(pl.concat_str(phrases, separator=" and ")).to_series())
        return told

    def _phrase(self, name: str, columns: Columns, rows: np.ndarray) -> pl.Expr:
        feature = self.features.get(name)
        if feature and feature.measure in _SILENCE:
            quiet, gap = (columns[replace(feature, measure=m).name][rows] for m in ("recency", "gap_mean"))
            noun, days = feature.stream.noun, _number(quiet, 2)
            usually = pl.format("; usually every {}", _number(gap, 2)).fill_null("")
            unit = pl.when(days == "1").then(pl.lit(" day")).otherwise(pl.lit(" days"))
            told = pl.when(pl.lit(pl.Series(quiet < 1))).then(pl.lit(f"latest {noun} within the last day"))
            return told.otherwise(pl.lit(f"no {noun} for ") + days + unit + usually).fill_null(
                pl.lit(f"no {noun} on record")
            )
        reading = as_text(self.derived[name].reading if name in self.derived else self.model.readings[name])
        values = columns[name][rows]
        if feature and not feature.is_level:
            return self._measured(feature, values)
        if name in self.levels:
            levels = pl.Series([level or "missing" for level in self.levels[name]] + ["new to the model"])
            text = pl.lit(levels.gather(pl.Series(values, nan_to_null=True).cast(pl.Int64)))
        elif (
            name in self.columns
            and self.columns[name].part == "days"
            and not isinstance(self.model.inputs, LogInputs)
        ):
            text = pl.lit(pl.Series(values, nan_to_null=True).cast(pl.Int32).cast(pl.Date).cast(pl.String))
        else:
            text = _number(values, 3)
        return pl.lit(f"{reading}: ") + text.fill_null("none" if feature else "missing")

    def _measured(self, feature: Feature, values: np.ndarray) -> pl.Expr:
        """Beside its mean among the customers of the training log's last cutoffs."""
        mean = self.model.profiles[feature.name]["mean"]
        if feature.measure in _FADING:
            # A fading count has no unit that a reader would know, so only its level is told.
            ratio = pl.lit(pl.Series(values / (mean or 1.0)))
            level = (
                pl.when(ratio < 0.1).then(pl.lit("almost none"))
                .when(ratio < 0.95).then(_percent(1 - ratio) + " below average")
                .when(ratio <= 1.05).then(pl.lit("about average"))
                .otherwise(ratio.round(1).cast(pl.String).str.strip_suffix(".0") + " times the average")
            )  # fmt: skip
            return pl.lit(_FADING[feature.measure].format(feature.stream.nouns)) + level
        value, average = (
            _percent(pl.lit(pl.Series(figures, nan_to_null=True)))
            if feature.measure in _SHARES
            else _number(figures, 3)
            for figures in (values, np.full(len(values), mean, float))
        )
        told = value + (" (average " + average + ")").fill_null("")
        unknown = "too few to tell" if feature.measure.startswith(("std", "gap_")) else "none"
        return pl.lit(f"{as_text(feature.reading)}: ") + told.fill_null(unknown)


def _percent(share: pl.Expr) -> pl.Expr:
    whole = (100 * share).round().cast(pl.Int64)
    return pl.when((whole == 0) & (share > 0)).then(pl.lit("under 1%")).otherwise(whole.cast(pl.String) + "%")


def _number(values: np.ndarray, digits: int) -> pl.Expr:
    """Whole if it has that many digits already."""
    number = pl.lit(pl.Series(values.astype(np.float64), nan_to_null=True))
    rounded = (
        pl.when(number.abs() >= 10 ** (digits - 1))
        .then(number.round())
        .otherwise(number.round_sig_figs(digits))
    )
    return rounded.cast(pl.String).str.strip_suffix(".0")
