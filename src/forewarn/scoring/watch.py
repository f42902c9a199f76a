"""Warn when the input looks unlike the training data."""

from collections.abc import Collection

import msgspec
import numpy as np

from forewarn.columns.dates import format_time
from forewarn.columns.durations import DAY, in_words
from forewarn.errors import warn
from forewarn.evaluation.drift import Profile, shifts
from forewarn.features.measures import Feature
from forewarn.findings.figures import amount
from forewarn.fitted.inputs.log import LogInputs
from forewarn.fitted.inputs.table import TableInputs
from forewarn.fitted.model import FittedModel
from forewarn.fitted.predictors import Columns
from forewarn.fitted.scorer import BASELINE
from forewarn.logs.reading import Census, EventLog
from forewarn.outcomes.horizons import INTERVAL
from forewarn.scoring.rates import daily_rates, recent_counts, recent_span
from forewarn.subscriptions.schema import CLOCKS

_SAMPLE, _WEEK = 5_000, 7 * DAY
_FEWEST_ROWS = 10
_GLARING_SHIFT = 1.0
_ENOUGH_EXPECTED, _VANISHED_SHARE = 10, 0.05


class Watch:
    def __init__(self, model: FittedModel, names: Collection[str]) -> None:
        self.model, self.inputs, self.names = model, model.inputs, names
        self.samples: dict[str, list[np.ndarray]] = {name: [] for name in self._watched()}
        self.counts: list[np.ndarray] = []

    def see(self, base: Columns, total: int) -> None:
        """Some of `total` rows."""
        for name, samples in self.samples.items():
            samples.append(base[name][:: total // _SAMPLE + 1].copy())

    def count_events(self, part: EventLog, cutoff: int) -> None:
        if isinstance(self.inputs, LogInputs):
            self.counts.append(recent_counts(part, cutoff, self.inputs.target))

    def warn_of_features(self) -> None:
        columns = {name: np.concatenate(samples) for name, samples in self.samples.items()}
        if all(len(values) < _FEWEST_ROWS for values in columns.values()):
            return
        profiles = {name: msgspec.convert(self.model.profiles[name], Profile) for name in self.samples}
        moved = [shift for shift in shifts(profiles, columns, self.model.readings) if shift.drifted]
        if moved and (moved[0].index >= _GLARING_SHIFT or 2 * len(moved) > len(profiles)):
            warn(
                f"The input looks unlike the training data in {len(moved)} of the model's features, most of "
                f"all in {moved[0].reading}. Check the export, or train again."
            )

    def warn_of_events(self, census: Census, cutoff: int) -> None:
        if not isinstance(self.inputs, LogInputs):
            return
        target, before = self.inputs.target, self.inputs.recent_rates
        now, span = daily_rates(self.counts, census, cutoff, target), recent_span(target)
        # Scaled by the other types, since a log of a few customers has fewer events of every type.
        for name, rate in before.items():
            others = sum(before.values()) - rate
            scale = min(1.0, (sum(now.values()) - now.get(name, 0)) / others) if others else 0.0
            if (
                rate * scale * span / DAY >= _ENOUGH_EXPECTED
                and now.get(name, 0) < _VANISHED_SHARE * rate * scale
            ):
                warn(
                    f"The event {name!r} has all but vanished: {amount(now.get(name, 0))} a day in the "
                    f"{in_words(span)} before {format_time(cutoff)}, against {amount(rate)} in training. "
                    "If it was renamed or is no longer logged, these scores are wrong."
                )
        reach = max((f.far for f in self.inputs.using(self.names)), default=0)
        if cutoff - census.start < min(reach, self.inputs.end - self.inputs.start) // 2:
            warn(
                f"The log starts only {in_words((cutoff - census.start) // DAY * DAY)} before the cutoff, "
                "and the model looks back further. Give it the customers' earlier events too."
            )

    def _watched(self) -> list[str]:
        """Of a log's hundreds of windows, only those that the simplest models read."""
        inputs, names = self.inputs, steady_columns(self.inputs, self.names)
        if not isinstance(inputs, LogInputs):
            return names
        scorer = self.model.scorer
        main = set(scorer.base_columns(*(use for use in ("stepwise", BASELINE) if use in scorer.blends)))
        minor = {feature.name for feature in inputs.features} - main
        return [name for name in names if name not in minor]


def steady_columns(inputs: LogInputs | TableInputs, names: Collection[str]) -> list[str]:
    """The base columns, without those that move with the calendar even when customers do not change."""
    if isinstance(inputs, LogInputs):
        span, columns = inputs.end - inputs.start - 2 * inputs.target.horizon, inputs.side_columns(names)
        moving = {
            f.name
            for f in inputs.features
            if (f.far > span and f.measure != "recency")
            or (f.measure == "decayed_days" and f.scale < DAY)
            or (inputs.usual.weekly and _follows_the_weekday(f))
        }
        if schema := inputs.subscriptions:  # these move as the same customers stay on
            moving |= {schema.feature(measure) for measure in (*CLOCKS, "changes", "spells", "amount_growth")}
            # Without any other table, the only events are the starts of subscriptions.
            moving |= {f.name for f in inputs.features if len(inputs.recent_rates) == 1}
    else:
        columns, moving = list(inputs.columns), set()
    moving |= {column.name for column in columns if column.role == "date"}
    return [name for name in names if name not in moving and name != INTERVAL]


def _follows_the_weekday(feature: Feature) -> bool:
    """Whether a feature is different on a Monday and on a Thursday, where weekends are quiet."""
    if feature.measure in ("recency", "overdue", "gap_last", "latest"):
        return True
    lengths = feature.far - feature.near, feature.scale
    fading = feature.measure.startswith("decayed") and feature.scale < 2 * _WEEK
    return fading or any(length % _WEEK and length < 4 * _WEEK for length in lengths)
