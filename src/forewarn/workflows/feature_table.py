"""Window features as a table of their own, with or without labels."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from msgspec.structs import replace

from forewarn.columns.durations import format_duration
from forewarn.columns.tables import infer_columns
from forewarn.datasets.logs.assembly import Beside, LogChoices
from forewarn.datasets.logs.cohort import Cohort, Labeller
from forewarn.errors import warn
from forewarn.features.attributes import Attributes, AttributeSchema, customer_column
from forewarn.features.candidates import every_feature, likeliest_features, menus_for, relative_features
from forewarn.features.compute import feature_frame
from forewarn.features.measures import Feature
from forewarn.fitted.predictors import Columns
from forewarn.io.matching import matching
from forewarn.io.outputs import check_distinct
from forewarn.io.raw import RawTable
from forewarn.logs.history import History, Snapshots
from forewarn.logs.reading import EventLog, Log
from forewarn.outcomes.cutoffs import too_short
from forewarn.outcomes.definitions import Outcome, Target
from forewarn.outcomes.labelling import Labelled
from forewarn.parallel import spans
from forewarn.scoring.logs import scoring_cutoffs
from forewarn.subscriptions.contracts import Contracts

_DEFAULT_FEATURES, _CUSTOMERS_TO_CHECK = 2_000, 20_000
_CELLS_PER_SLICE = 30_000_000


@dataclass(frozen=True)
class FeatureTable:
    """The features to write for each part of a log. It holds no log, so it can be sent to other processes."""

    features: list[Feature]
    cutoffs: list[int]
    labeller: Labeller | None
    attributes: Attributes | None = None
    contracts: Contracts | None = None

    @classmethod
    def of(cls, log: Log, outcome: Outcome | None, choices: LogChoices, beside: Beside) -> "FeatureTable":
        windows, measures, attributes = choices.windows, choices.measures, None
        if outcome is None:
            menus, labeller = menus_for(log, None, windows), None
            cutoffs = scoring_cutoffs(log, choices.cutoffs, menus[0].horizon)
        else:
            labeller = Cohort(
                log, outcome, choices.cutoffs, positive=choices.positive, contracts=beside.contracts
            ).labeller
            target, cutoffs = labeller.target, labeller.cutoffs
            if not cutoffs:
                raise too_short(log.census, target.horizon, "No cutoff has a label.")
            menus = menus_for(log, target.horizon, windows, target.activity)
        default = windows is None and measures is None
        features = likeliest_features(menus, _DEFAULT_FEATURES) if default else every_feature(menus, measures)
        if default and beside.contracts:
            features += relative_features(menus, beside.contracts.schema.sizes)
        if beside.customers:
            attributes = _attributes(log, beside.customers, choices, beside.drop, cutoffs[0])
        check_distinct([log.schema.customer, "cutoff", "label", "days_to_outcome"])
        return cls(features, cutoffs, labeller, attributes, beside.contracts)

    def __call__(self, part: EventLog, sliced: bool = True) -> Iterator[pl.DataFrame]:
        """At least one frame, in order of customer."""
        history = History(part)
        labelled = self.labeller(history) if self.labeller else None
        snapshots = labelled.snapshots if labelled else history.everyone(self.cutoffs)
        size = _CELLS_PER_SLICE // len(self.features) if sliced else len(snapshots) + 1
        for rows in spans(len(snapshots), size) or [slice(0)]:
            own = (
                self.contracts.at(history.keys(snapshots[rows]), snapshots.cutoffs[rows])
                if self.contracts
                else {}
            )
            frame = feature_frame(history, snapshots[rows], self.features, own)
            added = self._beside(history, snapshots[rows], own)
            if labelled and self.labeller:
                added += label_columns(labelled[rows], self.labeller.target, part.census.labelled_until)
            check_distinct([*frame.columns, *(column.name for column in added)])
            yield frame.hstack(added)

    def _beside(self, history: History, snapshots: Snapshots, own: Columns) -> list[pl.Series]:
        described = list(self.contracts.schema.columns if self.contracts else ())
        if self.attributes:
            described += self.attributes.columns
            own = {**own, **self.attributes.at(history.keys(snapshots), snapshots.cutoffs)}
        return as_columns(own, {column.name: column.levels for column in described if column.categorical})

    def over(self, log: Log, sliced: bool) -> Iterator[pl.DataFrame]:
        for part in log.parts():
            yield from self(part, sliced)
            del part  # before the next one is loaded


def as_columns(base: Columns, levels: Mapping[str, Sequence[str]]) -> list[pl.Series]:
    """Base columns as people read them: a category as its text, and a missing value as null."""

    def column(name: str, values: np.ndarray) -> pl.Series:
        numbers = pl.Series(name, values, nan_to_null=True)
        if name not in levels:
            return numbers
        texts = pl.Series(name, [*(level or None for level in levels[name]), None], pl.String)
        return texts.gather(numbers.cast(pl.Int64))

    return [column(name, values) for name, values in base.items()]


def label_columns(labelled: Labelled, target: Target, known_until: int) -> list[pl.Series]:
    """A further horizon's label is null where its window runs past the log's end."""
    columns = [
        pl.Series("label", labelled.labels),
        pl.Series("days_to_outcome", labelled.days_to_outcome, nan_to_null=True),
    ]
    for horizon, labels in zip(target.later, labelled.later):
        unknown = pl.Series(labelled.snapshots.cutoffs + horizon > known_until)
        columns.append(pl.Series(f"label_{format_duration(horizon)}", labels).set(unknown, None))
    return columns


def _attributes(
    log: Log, raw: RawTable, choices: LogChoices, drop: Sequence[str], first_cutoff: int
) -> Attributes:
    """Dates that often fall after the first cutoff were recorded since, and are left out."""
    options = log.origin.options.spellings
    customer, as_of = customer_column(raw, log.schema.customer), choices.as_of and raw.find(choices.as_of)
    names = [name for name in raw.frame.columns if name not in (customer, as_of, *map(raw.find, drop))]
    usable = tuple(
        c
        for c in infer_columns(raw, names, choices.roles, options)
        if c.has_values and c.part in ("", "days")
    )
    schema = AttributeSchema(customer, as_of, usable, log.schema.timezone)
    history = History(log.sample(min(1.0, _CUSTOMERS_TO_CHECK / log.census.customers)))
    seen = history.everyone([first_cutoff])
    values = Attributes(raw, schema, options).at(history.keys(seen), seen.cutoffs)
    kept = {matching(name, names) for name in choices.keep}
    late = [
        c
        for c in usable
        if c.role == "date" and c.source not in kept and (values[c.name] <= 0).sum() > len(seen) / 100
    ]
    for column in late:
        warn(
            f"Left out {column.source!r}: its dates fall after the cutoff. Or give --keep {column.source!r}."
        )
    return Attributes(raw, replace(schema, columns=tuple(c for c in usable if c not in late)), options)
