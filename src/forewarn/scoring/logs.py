"""Score a log, one part and one slice of customers at a time."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from msgspec.structs import replace

from forewarn.columns.durations import LONGEST
from forewarn.columns.identifiers import canonical_keys
from forewarn.errors import InputError
from forewarn.features.attributes import Attributes, AttributeSchema
from forewarn.features.compute import feature_columns, feature_frame
from forewarn.features.measures import ANY, Feature
from forewarn.fitted.inputs.log import LogInputs
from forewarn.io.matching import matching
from forewarn.io.sources import RawTable
from forewarn.logs.history import History, Snapshots
from forewarn.logs.reading import EventLog, Log, LogSchema, memory_cap
from forewarn.outcomes.cutoffs import check_scorable, parse_cutoffs
from forewarn.outcomes.labelling import population
from forewarn.progress import announce
from forewarn.scoring.campaign import Campaign
from forewarn.scoring.predictions import Predictor, side_by_side
from forewarn.scoring.rows import ChosenRows, without_events
from forewarn.scoring.watch import Watch
from forewarn.scoring.worth import LogWorth, log_worth, value_column, with_worth
from forewarn.subscriptions.contracts import Contracts

_SCORES_SHARE = 0.05
"""Of the memory cap."""


def schema_to_read(
    inputs: LogInputs,
    names: Collection[str],
    carry: Sequence[str],
    *beside: RawTable | None,
    worth: str | None = None,
) -> LogSchema:
    """The log's columns that the features need, and those to carry that the customer table lacks."""
    schema = inputs.schema_for(names)
    known = list(
        dict.fromkeys([*(name for table in beside if table for name in table.frame.columns), *schema.labels])
    )
    wanted = [name for name in (*carry, worth) if name and not matching(name, known)]
    amounts = {name: found for name in wanted if (found := value_column(name, inputs.schema.values))}
    texts = (name for name in carry if name in wanted and name not in amounts)
    values = tuple(dict.fromkeys([*schema.values, *amounts.values()]))
    return replace(schema, values=values, texts=(*schema.texts, *texts))


@dataclass(frozen=True)
class SnapshotReader:
    """What a model reads of a snapshot. It holds no log, so it can be sent to other processes."""

    inputs: LogInputs
    names: Collection[str]
    attributes: Attributes | None
    from_log: Sequence[str]
    contracts: Contracts | None = None
    from_contracts: Sequence[str] = ()
    worth: LogWorth | None = None

    @classmethod
    def of(
        cls,
        inputs: LogInputs,
        names: Collection[str],
        log: Log,
        carry: Sequence[str],
        customers: RawTable | None,
        contracts: Contracts | None = None,
        worth: str | None = None,
    ) -> "SnapshotReader":
        columns = inputs.attributes_in(names)
        if columns and customers is None:
            raise InputError(
                f"This model uses {columns[0].source!r} of a customer table. Give --customers FILE."
            )
        from_table = [name for name in carry if customers and matching(name, customers.frame.columns)]
        attributes = None
        if customers and (columns or from_table):
            schema = inputs.attributes or AttributeSchema(log.schema.customer, None, (), log.schema.timezone)
            schema = replace(schema, columns=tuple(columns))
            attributes = Attributes(customers, schema, log.origin.options.spellings, from_table)
        rest = [name for name in carry if name not in from_table]
        own = [name for name in rest if contracts and matching(name, contracts.raw.frame.columns)]
        from_log = [
            matching(name, log.schema.labels) or value_column(name, log.schema.values) or name
            for name in rest
            if name not in own
        ]
        sources = customers, inputs.attributes, contracts, inputs.schema.values
        money = log_worth(worth, log, inputs.target, *sources) if worth else None
        return cls(inputs, names, attributes, from_log, contracts, own, money)

    def base(self, history: History, snapshots: Snapshots) -> dict[str, np.ndarray]:
        return self.inputs.base(history, snapshots, self.names, self.attributes, self.contracts)

    def carried(self, history: History, snapshots: Snapshots) -> list[pl.Series]:
        """From the customer table or, for a column of the log, its latest value."""
        amounts = history.log.schema.values
        latest = [
            Feature(ANY, "last" if name in amounts else "latest", LONGEST, column=name, events=1)
            for name in self.from_log
        ]
        values = feature_frame(history, snapshots, latest).get_columns()[2:] if latest else []
        columns = [column.alias(name) for name, column in zip(self.from_log, values)]
        if self.contracts:
            columns += self.contracts.carried(self.from_contracts, history.keys(snapshots), snapshots.cutoffs)
        return columns + (
            self.attributes.carried(history.keys(snapshots), snapshots.cutoffs) if self.attributes else []
        )


@dataclass(frozen=True)
class PartScorer:
    reader: SnapshotReader
    predictor: Predictor
    cutoffs: list[int]
    chosen: ChosenRows | None = None

    def __call__(self, part: EventLog, watch: Watch | None = None) -> Iterator[pl.DataFrame]:
        """At least one frame, in order of customer."""
        history, reasons = History(part), self.predictor.reasons
        inputs, contracts = self.reader.inputs, self.reader.contracts
        if self.chosen:
            everyone = self.chosen.within(history, self.cutoffs)
        else:
            everyone = population(history, inputs.target, self.cutoffs, contracts)
        for rows in self.predictor.slices(len(everyone)):
            snapshots = everyone[rows]
            base = self.reader.base(history, snapshots)
            if watch:
                watch.see(base, len(everyone))
            base |= feature_columns(history, snapshots, reasons.extra_features if reasons else [], base)
            later = inputs.changes(history, snapshots, contracts)
            columns = [*self.predictor(base, len(snapshots), later), *self.reader.carried(history, snapshots)]
            scores, worth = side_by_side([*history.frame(snapshots), *columns]), self.reader.worth
            yield with_worth(scores, worth.at(history, snapshots)) if worth else scores


def scoring_cutoffs(log: Log, at: Any, horizon: int) -> list[int]:
    cutoffs = [log.census.end] if at is None else parse_cutoffs(at, log.schema.timezone)
    for cutoff in cutoffs:
        check_scorable(log.census, horizon, cutoff)
    return cutoffs


def score_log(log: Log, scorer: PartScorer, campaign: Campaign) -> Iterator[pl.DataFrame]:
    """At least one frame. By cutoff, and highest score or money at risk first."""
    announce("Scoring")
    room, everyone = (
        int(_SCORES_SHARE * memory_cap(log.origin.memory)),
        (p.customer_keys for p in log.parts()),
    )
    yield from campaign.ranked(_watched_scores(log, scorer), log.schema.customer, room, everyone)


def _watched_scores(log: Log, scorer: PartScorer) -> Iterator[pl.DataFrame]:
    watch = Watch(scorer.predictor.model, scorer.predictor.names)
    absent = scorer.chosen.customers if scorer.chosen else None
    for part in log.parts():
        yield from scorer(part, watch)
        absent = (
            None
            if absent is None
            else absent.filter(~canonical_keys(absent).is_in(part.customer_keys.implode()))
        )
        blank = None if absent is None or absent.is_empty() else without_events(part, absent)
        watch.count_events(part, scorer.cutoffs[-1])
        del part  # before the next one is loaded
    if blank:
        yield from scorer(blank)
    watch.warn_of_events(log.census, scorer.cutoffs[-1])
    watch.warn_of_features()
