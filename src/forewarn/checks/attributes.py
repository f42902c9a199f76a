"""Attributes that were written at the export, wherever they came from: a side table, or the log itself."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from forewarn.checks.leaks import GIVES_AWAY, as_classes, centred_ranks, has_pure_level, lone_aucs
from forewarn.checks.today import Comparison, Today
from forewarn.columns.durations import LONGEST
from forewarn.factorize import factorize
from forewarn.features.compute import feature_columns
from forewarn.features.measures import ANY, Feature, stream_of
from forewarn.findings.figures import percent
from forewarn.logs.history import History, Snapshots
from forewarn.outcomes.definitions import Target
from forewarn.training.examples import Examples

_SUSPECT_AUC = 0.9
"""No constant attribute, such as a plan or an age, tells this much about the next weeks."""
_ROWS_TO_CORRELATE, _EVENTS_TO_COMPARE = 3_000, 100_000
_MOST_TIERS = 12
_NEARLY_ALWAYS, _SCATTER = 0.98, np.int64(7919)


@dataclass(frozen=True)
class AttributeChecks:
    """`examples` are the rows of `snapshots`. Without `today`, the checks that need it are passed over."""

    history: History
    target: Target
    snapshots: Snapshots
    examples: Examples
    today: Today | None

    def suspects(self, sources: Mapping[str, str], dated: bool) -> dict[str, str]:
        """The evidence against each source column. `dated` values claim to be as they were at the cutoff."""
        return {sources[name]: why for name, why in self._evidence(list(sources), dated)} if sources else {}

    def _evidence(self, names: list[str], dated: bool) -> Iterator[tuple[str, str]]:
        every, cutoffs = as_classes(self.examples.only(names)), self.snapshots.cutoffs
        # A value as of the export says most about the last cutoff.
        last = every[np.flatnonzero(cutoffs == cutoffs.max())]
        judged = last if np.bincount(last.labels, minlength=2).min() >= 30 and not dated else every
        for name, area in lone_aucs(judged, names).items():
            if area >= (GIVES_AWAY if dated else _SUSPECT_AUC):
                yield name, f"alone ranks the outcome with an AUC of {area:.3f}"
            elif evidence := self._unlike_today(name):
                yield name, evidence
            elif not dated and any(has_pure_level(rows, name, self._impossible) for rows in (judged, every)):
                yield name, "has a common value that all but settles the outcome"
            elif not dated and self._tracks_the_future(name):
                yield name, "follows the customer's activity up to the end of the log"

    @property
    def _impossible(self) -> tuple[int, ...]:
        """The classes that no honest level rules out. A plan may well be one that nobody cancels."""
        return (0,) if self.today and self.target.kind in ("exit", "cancel") else (0, 1)

    @cached_property
    def _comparison(self) -> Comparison | None:
        happened = self.examples.labels > 0
        left = happened if self.target.kind in ("churn", "exit", "cancel") else ~happened
        return Comparison(self.snapshots, left, self.today.snapshots) if self.today else None

    def _unlike_today(self, name: str) -> str:
        if not (self.today and (comparison := self._comparison) and name in self.today.base):
            return ""
        values = self.examples.base[name], self.today.base[name]
        if (expected := comparison.expected_today(*values, name in self.examples.levels)) is None:
            return ""
        return (
            f"looks different for today's customers: by it alone {percent(expected)} of them would be lost, "
            f"where {percent(comparison.left[comparison.recent].mean())} were at the last cutoffs"
        )

    def _tracks_the_future(self, name: str) -> bool:
        """Whether a column follows a total at the log's end much more closely than at the cutoff."""
        values = self.examples.base[name][:_ROWS_TO_CORRELATE]
        known = ~np.isnan(values)
        if known.sum() < 30:
            return False
        ranks, levels = centred_ranks(values[known]), factorize(values[known])[0]
        if (categorical := name in self.examples.levels) and levels.max() >= _MOST_TIERS:
            return False

        def correlation(total: np.ndarray) -> float:
            """With a category, such as a loyalty tier, in whichever order its levels fit best."""
            others = centred_ranks(total[known])
            if categorical:
                return float(np.sqrt((np.bincount(levels, others) ** 2 / np.bincount(levels)).sum()))
            return float(abs(ranks @ others))

        for then, finally_ in self._totals:
            if (after := correlation(finally_)) > 0.9 and 1 - after < (1 - correlation(then)) / 2:
                return True
        return False

    @cached_property
    def _totals(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """What an export might have added up, at the cutoffs and at the log's end."""
        log, snapshots = self.history.log, self.snapshots[:_ROWS_TO_CORRELATE]
        counts = log.census.type_counts
        streams = [ANY, *map(stream_of, sorted(counts, key=lambda name: -counts[name])[:8])]
        # The sum of a column that never changes would follow that column, leak or no leak.
        amounts = [name for name in log.schema.values if not never_changes(self.history, log.value(name))]
        measures: list[tuple[str, str | None]] = [("count", None), ("active_days", None), ("recency", None)]
        measures += [("sum", column) for column in amounts[:8]]
        features = [Feature(s, name, LONGEST, 0, column) for s in streams for name, column in measures]
        at_end = Snapshots(snapshots.customers, np.full(len(snapshots), log.census.end))
        then, finally_ = (feature_columns(self.history, when, features) for when in (snapshots, at_end))
        return list(zip(then.values(), finally_.values()))


class LogAttributes:
    """The columns of a log that never change within a customer, which are attributes in all but name."""

    def __init__(self, history: History, labelled: Snapshots) -> None:
        log, self.history = history.log, history
        numbers = [name for name in log.schema.values if never_changes(history, log.value(name))]
        texts = [name for name in log.schema.texts if never_changes(history, log.text(name)[0])]
        self.features = [Feature(ANY, "max", LONGEST, 0, name) for name in numbers]
        self.features += [Feature(ANY, "latest", LONGEST, 0, name) for name in texts]
        self._stand_ins: dict[str, np.ndarray] = {}
        some = labelled[:_ROWS_TO_CORRELATE]
        at_end = self.at(Snapshots(some.customers, np.full(len(some), log.census.end)))
        for name, values in self.at(some).items():
            if (np.isnan(values) & ~np.isnan(at_end[name])).any():
                self._stand_ins[name] = at_end[name][~np.isnan(at_end[name])]

    def at(self, snapshots: Snapshots) -> dict[str, np.ndarray]:
        """Each feature's values.

        Where only some events carry a column, a blank says that none has happened yet, which is honest news.
        So it is hidden behind another customer's value.
        """
        columns = feature_columns(self.history, snapshots, self.features) if self.features else {}
        for name, others in self._stand_ins.items():
            columns[name] = np.where(
                np.isnan(columns[name]), others[snapshots.customers * _SCATTER % len(others)], columns[name]
            )
        return columns


def never_changes(history: History, column: np.ndarray) -> bool:
    """Whether nearly every customer with several values has the same one throughout, blanks apart."""
    values = column[history.rows[:_EVENTS_TO_COMPARE]]
    filled = np.flatnonzero(~np.isnan(values) if values.dtype.kind == "f" else values >= 0)
    values, owners = values[filled], np.searchsorted(history.starts, filled, "right")
    again = owners[1:] == owners[:-1]
    changing = np.unique(owners[1:][again & (values[1:] != values[:-1])])
    return bool(again.any() and len(changing) <= (1 - _NEARLY_ALWAYS) * len(np.unique(owners[1:][again])))
