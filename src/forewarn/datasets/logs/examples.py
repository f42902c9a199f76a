"""The candidate features of a cohort's snapshots, as examples."""

from dataclasses import replace

import numpy as np

from forewarn.columns.durations import DAY
from forewarn.datasets.logs.cohort import Cohort
from forewarn.datasets.logs.window_source import narrowed
from forewarn.features.buying import projections
from forewarn.features.candidates import (
    Edges,
    Menu,
    every_feature,
    likeliest_features,
    menus_for,
    relative_features,
)
from forewarn.features.compute import fill
from forewarn.features.measures import Feature
from forewarn.logs.reading import memory_cap
from forewarn.outcomes.cutoffs import Schedule
from forewarn.progress import announce
from forewarn.spec.types import Names
from forewarn.subscriptions.contracts import Contracts
from forewarn.training.examples import Examples

_MOST_CANDIDATES = 256
_BYTES_PER_CELL = 40
"""A feature's value is held several times over: as it is, transformed, and in the running folds."""


class LogExamples:
    """`examples` has a row for each labelled snapshot, and a column for each of `features`."""

    def __init__(self, cohort: Cohort, plan: Schedule, windows: Edges | None, measures: Names | None) -> None:
        self.cohort, target = cohort, cohort.target
        menus = menus_for(cohort.log, target.horizon, windows, target.activity, repeats=False)
        overall = menus[0].streams[0]
        baseline = _baseline(menus[0])
        if target.column:
            buying = next((m.streams[0] for m in menus if target.column in m.values), overall)
            prior = projections(
                cohort.history, plan.backtest[0], buying, target.column, target.horizon, menus[0].lookback
            )
            baseline += [Feature(buying, "sum", menus[0].lookback, column=target.column)]
        else:
            prior = []
        candidates = prior + self._candidates(menus, windows, measures, cohort.rows_at(plan.training))
        snapshots, contracts = cohort.labelled.snapshots, cohort.contracts
        if contracts and len(menus) == 1 and not prior:
            candidates, baseline = (
                [],
                [],
            )  # the only events are starts, which the subscriptions describe better
        self._own = contracts.at(cohort.history.keys(snapshots), snapshots.cutoffs) if contracts else {}
        if contracts and windows is None and measures is None:
            candidates += relative_features(menus, contracts.schema.sizes)
        self.features = list(dict.fromkeys(candidates + baseline))
        self.baseline = list(dict.fromkeys(feature.name for feature in baseline))
        base, levels = self._columns()
        labelled = cohort.labelled
        self.examples = Examples(
            base,
            [feature.name for feature in candidates],
            levels,
            {feature.name: feature.reading for feature in self.features},
            np.maximum(labelled.labels, 0),
            () if target.column else ("0", "1"),
            np.ones(len(labelled.labels)),
            labelled.snapshots.customers,
            on_log=True,
            offset=prior[0].name if prior else None,
        )
        if cohort.contracts:
            self._add_subscriptions(cohort.contracts)

    def _candidates(
        self, menus: list[Menu], windows: Edges | None, measures: Names | None, training: np.ndarray
    ) -> list[Feature]:
        cohort = self.cohort
        cells = max(memory_cap(cohort.log.origin.memory), 10**8) // _BYTES_PER_CELL
        room = max(cells // len(cohort.labelled.labels), 60)
        if windows is None and measures is None:
            return likeliest_features(menus, min(room, _MOST_CANDIDATES), repeats=False)
        features = every_feature(menus, measures)
        if len(features) <= room:
            return features
        cohort.notes.append(
            f"The {len(features):,} candidate features do not fit in memory together, so a stepwise search "
            f"made them block by block, and passed {room:,} on to the models."
        )
        return narrowed(cohort.history, cohort.labelled[training], features, room)

    def _columns(self) -> tuple[dict[str, np.ndarray], dict[str, tuple[str, ...]]]:
        """Each feature's values, and the levels of those that are text. Sets `levels`, by text column."""
        history, labelled, features = self.cohort.history, self.cohort.labelled, self.features
        announce(f"Computing {len(features):,} features of {len(labelled.labels):,} snapshots")
        block = np.empty((len(features), len(labelled.labels)), np.float32)
        fill(history, labelled.snapshots, features, list(block), self._own)
        base = {feature.name: values for feature, values in zip(features, block)}
        texts = {feature.name: feature.column for feature in features if feature.is_level and feature.column}
        self.levels: dict[str, tuple[str, ...]] = {}
        for column in sorted(set(texts.values())):
            places = [base[name] for name in texts if texts[name] == column]
            known = np.unique(np.concatenate([values[~np.isnan(values)] for values in places]))
            every = history.log.text(column)[1]
            self.levels[column] = tuple(every[int(place)] for place in known)
            for values in places:
                values[:] = np.where(np.isnan(values), np.nan, np.searchsorted(known, values))
        return base, {name: self.levels[column] for name, column in texts.items()}

    def _add_subscriptions(self, contracts: Contracts) -> None:
        schema, examples, columns = contracts.schema, self.examples, self._own
        readings = {name: reading for name, reading in schema.readings.items() if _varies(columns[name])}
        if not schema.term and self.cohort.target.horizon >= 365 * DAY:
            readings.pop(schema.feature("renewal"), None)  # every window holds an anniversary
        self.examples = replace(
            examples,
            base=examples.base | {name: columns[name] for name in readings},
            candidates=examples.candidates + list(readings),
            readings=examples.readings | readings,
            levels=examples.levels
            | {c.name: c.levels for c in schema.columns if c.categorical and c.name in readings},
        )
        self.baseline += [name for name in map(schema.feature, ("tenure", "amount")) if name in readings]


def _varies(values: np.ndarray) -> bool:
    known = values[~np.isnan(values)]
    return bool(len(known) and (len(known) < len(values) or known.min() < known.max()))


def _baseline(menu: Menu) -> list[Feature]:
    """Recency, frequency and monetary value, with tenure to put the frequency in proportion."""
    whole = [(0, menu.lookback)]
    measures = ("recency", "tenure", "active_days", "sum")
    return [
        feature
        for measure in measures
        for feature in list(menu.features(menu.streams[0], measure, whole))[:3]
    ]
