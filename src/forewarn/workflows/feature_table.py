"""Window features as a table of their own, with or without labels."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import polars as pl

from forewarn.datasets.cohort import Cohort, Labeller
from forewarn.features.candidates import every_feature, likeliest_features, menu_for
from forewarn.features.compute import feature_frame
from forewarn.features.measures import Feature
from forewarn.io.outputs import check_distinct
from forewarn.logs.history import History
from forewarn.logs.reading import EventLog, Log
from forewarn.outcomes.cutoffs import too_short
from forewarn.outcomes.definitions import Outcome
from forewarn.parallel import spans
from forewarn.scoring.logs import scoring_cutoffs

_DEFAULT_FEATURES = 2_000
_CELLS_PER_SLICE = 30_000_000


@dataclass(frozen=True)
class FeatureTable:
    """It holds no log, so it can be sent to other processes."""

    features: list[Feature]
    cutoffs: list[int]
    labeller: Labeller | None

    @classmethod
    def of(
        cls, log: Log, at: Any, outcome: Outcome | None, windows: Any, measures: Any, positive: object = None
    ) -> "FeatureTable":
        if outcome is None:
            menu, labeller = menu_for(log, None, windows), None
            cutoffs = scoring_cutoffs(log, at, menu.horizon)
        else:
            labeller = Cohort(log, outcome, at, positive=positive).labeller
            target, cutoffs = labeller.target, labeller.cutoffs
            if not cutoffs:
                raise too_short(log.census, target.horizon, "No cutoff has a label.")
            menu = menu_for(log, target.horizon, windows, target.activity)
        default = windows is None and measures is None
        features = likeliest_features(menu, _DEFAULT_FEATURES) if default else every_feature(menu, measures)
        check_distinct([log.schema.customer, "cutoff", "label", "days_to_outcome"])
        return cls(features, cutoffs, labeller)

    def __call__(self, part: EventLog, sliced: bool = True) -> Iterator[pl.DataFrame]:
        """At least one frame, in order of customer."""
        history = History(part)
        labelled = self.labeller(history) if self.labeller else None
        snapshots = labelled.snapshots if labelled else history.everyone(self.cutoffs)
        size = _CELLS_PER_SLICE // len(self.features) if sliced else len(snapshots) + 1
        for rows in spans(len(snapshots), size) or [slice(0)]:
            frame = feature_frame(history, snapshots[rows], self.features)
            if labelled:
                days = pl.Series(labelled.days_to_outcome[rows], nan_to_null=True)
                frame = frame.with_columns(label=labelled.labels[rows], days_to_outcome=days)
            yield frame

    def over(self, log: Log, sliced: bool) -> Iterator[pl.DataFrame]:
        for part in log.parts():
            yield from self(part, sliced)
            del part  # before the next one is loaded
