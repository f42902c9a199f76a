"""The labelled snapshots that a log is learnt from or judged on."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import numpy as np
from msgspec.structs import replace

from forewarn.checks.returns import with_linger
from forewarn.columns.dates import format_time
from forewarn.columns.durations import DAY, LONGEST, format_duration, in_words
from forewarn.errors import InputError
from forewarn.evaluation.held_out import HeldOut, members
from forewarn.findings.records import Period
from forewarn.io.sources import read_frame
from forewarn.logs.census import Census
from forewarn.logs.history import History, Snapshots
from forewarn.logs.reading import Log, memory_cap
from forewarn.outcomes.cutoffs import (
    MOST_CUTOFFS,
    check_scorable,
    cutoffs_wanted,
    has_label,
    in_outage,
    missing_horizon,
    parse_cutoffs,
    rows_wanted,
    spread_cutoffs,
)
from forewarn.outcomes.definitions import Labels, Outcome, Target
from forewarn.outcomes.given_labels import GivenLabels
from forewarn.outcomes.labelling import Labelled, label, population, silence
from forewarn.progress import announce
from forewarn.scoring.worth import LogWorth, held_out_worth
from forewarn.subscriptions.contracts import Contracts

_MOST_CUSTOMERS, _MOST_EVENTS, _BYTES_PER_EVENT = 300_000, 25_000_000, 160
_FEWEST_PER_CUTOFF = 50


@dataclass(frozen=True)
class Labeller:
    """How any part of a log gets its labels."""

    target: Target
    cutoffs: list[int]
    given: GivenLabels | None = None
    contracts: Contracts | None = None

    def __call__(self, history: History) -> Labelled:
        if self.given:
            return self.given.within(history, self.cutoffs)
        return label(history, self.target, self.cutoffs, self.contracts)


class Cohort:
    """A sample of the log's customers, in order of their stable hash, so that a prefix is a sample too.

    `after` is the earliest cutoff allowed.
    """

    def __init__(
        self,
        log: Log,
        outcome: Outcome | Target,
        cutoffs: Any = None,
        labels: object = None,
        positive: object = None,
        after: int | None = None,
        contracts: Contracts | None = None,
    ) -> None:
        announce("Labelling snapshots")
        census = log.census
        events = min(_MOST_EVENTS, max(memory_cap(log.origin.memory) // _BYTES_PER_EVENT, 1_000_000))
        self.log, self.share = log, min(1.0, _MOST_CUSTOMERS / census.customers, events / census.events)
        self.history = History(log.sample(self.share), by_hash=True)
        self.notes: list[str] = []
        self.target = outcome if isinstance(outcome, Target) else self._target(outcome)
        self.contracts = contracts
        self.census = self._usable(census)
        self._most_rows: int | None = None
        self.dropped: list[int] = []
        self.worth: LogWorth | None = None
        source = outcome.source if isinstance(outcome, Labels) else labels
        if source is None:
            self.labeller = Labeller(self.target, self._cutoffs(cutoffs, after), None, contracts)
        elif cutoffs is not None:
            raise InputError("--labels brings its own cutoffs. Leave out the others.")
        else:
            self.labeller = self._given(source, positive, after)
        self.labelled = self.labeller(self.history)
        self.scattered = False
        if self.labeller.given:
            self._account_for(self.labeller.given, widen=isinstance(outcome, Outcome) and not outcome.active)

    def keep_at_most(self, rows: int) -> None:
        customers, rows = self.labelled.snapshots.customers, min(rows, self._most_rows or rows)
        if len(customers) > rows:
            self.share *= customers[rows] / len(self.history.codes)
            self.labelled = self.labelled[customers < customers[rows]]
        if self.share < 1:
            self.notes.append(
                f"A sample of {self.share:.1%} of the customers was used, which gives "
                f"{len(self.labelled.labels):,} snapshots. More would cost time and add little."
            )

    def rows_at(self, cutoffs: list[int]) -> np.ndarray:
        return np.flatnonzero(np.isin(self.labelled.snapshots.cutoffs, cutoffs))

    def held_out(self, rows: np.ndarray, segments: np.ndarray | None = None) -> HeldOut:
        labelled, target = self.labelled[rows], self.target
        snapshots = labelled.snapshots
        return HeldOut(
            labelled.labels,
            customers=snapshots.customers,
            cutoffs=self._rounds(snapshots.cutoffs).astype("datetime64[us]"),
            days_to_outcome=labelled.days_to_outcome if target.kind in ("exit", "event", "cancel") else None,
            silent_days=silence(self.history, snapshots, target.activity) if target.kind == "churn" else None,
            segments=segments,
            horizon_days=target.horizon / DAY,
            worth=held_out_worth(self.worth, self.history, snapshots),
            sample_share=self.share,
            later={
                horizon / DAY: np.where(
                    snapshots.cutoffs + horizon <= self.census.labelled_until, labels, np.nan
                )
                for horizon, labels in zip(target.later, labelled.later)
            },
        )

    def periods(self, uses: Mapping[int, str]) -> tuple[Period, ...]:
        every = dict.fromkeys(self.dropped, "dropped") | dict(uses)
        periods = []
        for use, run in groupby(sorted(every), every.__getitem__):
            cutoffs = np.array(list(run))
            for places in members(self._rounds(cutoffs)):
                first, last = int(cutoffs[places].min()), int(cutoffs[places].max())
                times = self.labelled.snapshots.cutoffs
                labels = self.labelled.labels[(times >= first) & (times <= last)]
                end = format_time(last + self.target.horizon)
                periods.append(Period(format_time(first), end, use, len(labels), int((labels > 0).sum())))
        return tuple(periods)

    def _rounds(self, cutoffs: np.ndarray) -> np.ndarray:
        """The cutoff at which each row competes for a flag. Scattered ones are pooled by the horizon."""
        if not self.scattered:
            return cutoffs
        first, horizon = cutoffs.min(), self.target.horizon
        return np.asarray(cutoffs - (cutoffs - first) % horizon)

    def _target(self, outcome: Outcome) -> Target:
        if outcome.horizon is None:
            raise missing_horizon(self.history, self.log.census)
        if outcome.horizon % DAY and outcome.kind != "labels" and not (self.history.times % DAY).any():
            raise InputError(
                f"The log has dates without times, so it cannot show what happens within "
                f"{format_duration(outcome.horizon)}. Give --horizon in whole days."
            )
        target = outcome.target(outcome.horizon, self.log)
        return with_linger(self.history, target, self.notes)

    def _usable(self, census: Census) -> Census:
        """The log's account, narrowed to the stretch of time that cutoffs should cover."""
        until, contracts = census.labelled_until, self.contracts
        if self.target.kind == "cancel" and contracts and not contracts.schema.notice:
            until -= contracts.schema.grace  # a row that has only just ended may yet be followed by another
        # Subscriptions often go back years further than the tables of events, which is where the signal is.
        tables = (table.name for table in self.log.schema.tables if not table.scheduled)
        start = min((census.spans[name][0] for name in tables if name in census.spans), default=census.start)
        enough = until - start >= 4 * self.target.horizons[-1]
        return replace(census, start=start if enough else census.start, labelled_until=until)

    def population(self, cutoffs: list[int]) -> Snapshots:
        return population(self.history, self.target, cutoffs, self.contracts)

    def _cutoffs(self, given: Any, after: int | None) -> list[int]:
        census, horizon = self.census, self.target.horizon
        if given is None:
            probes = spread_cutoffs(census, horizon, 3, after)
            size = len(self.population(probes)) / max(len(probes), 1)
            cutoffs = spread_cutoffs(census, horizon, cutoffs_wanted(size), after)
            self._most_rows = rows_wanted(size)
        else:
            cutoffs = parse_cutoffs(given, self.log.schema.timezone)
        for cutoff in cutoffs if given is not None else ():
            if not has_label(census, horizon, cutoff) or cutoff < (after or cutoff):
                raise InputError(
                    f"The cutoff {format_time(cutoff)} cannot be used. With a horizon of "
                    f"{format_duration(horizon)}, give one from {format_time(after or census.start + 1)} "
                    f"to {format_time(census.labelled_until - horizon)}."
                )
        self.dropped = [cutoff for cutoff in cutoffs if in_outage(census, horizon, cutoff)]
        if self.dropped:
            self.notes.append(
                "Dropped the cutoffs whose outcome windows lie mostly in a gap: "
                f"{', '.join(map(format_time, self.dropped))}."
            )
        return [cutoff for cutoff in cutoffs if cutoff not in self.dropped and cutoff > census.start]

    def _given(self, source: object, positive: object, after: int | None) -> Labeller:
        options = self.log.origin.options.spellings
        given = GivenLabels(read_frame(source, options), self.log.schema, options, positive)
        cutoffs = [cutoff for cutoff in given.cutoffs if cutoff >= (after or cutoff)]
        if cutoffs:
            check_scorable(self.log.census, self.target.horizon, cutoffs[-1])
        return Labeller(self.target, cutoffs, given)

    def _account_for(self, given: GivenLabels, widen: bool) -> None:
        """The default population widens to everyone if the labels reach beyond it."""
        used, target, times = len(self.labelled.labels), self.target, len(self.labeller.cutoffs)
        self.scattered = times > max(MOST_CUTOFFS, used / _FEWEST_PER_CUTOFF)
        if self.scattered:
            self.notes.append(
                f"The labels have {times:,} different cutoffs. Each row's features end at its own, while "
                f"the figures and --top pool the cutoffs by {in_words(target.horizon)}."
            )
        if self.share == 1 and used < given.rows_read:
            self.notes.append(
                f"Left out {given.rows_read - used:,} of the {given.rows_read:,} rows of {given.source}: "
                "they are blank, repeated or too early, or the customer has no event before the cutoff."
            )
        if (
            widen
            and np.isnan(silence(self.history, self.labelled.snapshots, target.activity, target.active)).any()
        ):
            self.target = replace(target, active=LONGEST)
