"""The values of features at snapshots, a batch of customers at a time, in threads."""

import itertools
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from forewarn.features.measures import TEXTS, Feature, Stream, derive
from forewarn.features.windows import Windows
from forewarn.logs.history import History, Snapshots
from forewarn.parallel import in_threads

Sizes = Mapping[str, np.ndarray]
"""By name, each snapshot's values of the columns that features are relative to."""

_SNAPSHOTS_PER_BATCH = 24_000
_EVENTS_PER_BATCH = 400_000
_WHOLE_NUMBERS = ("count", "active_days", "orders", "distinct", "periods")


def batches(history: History, snapshots: Snapshots) -> list[slice]:
    """Runs of snapshots that are small enough, with their events, to stay near the processor's cache."""
    if not len(snapshots):
        return []
    marks = np.searchsorted(history.starts, np.arange(0, len(history.times), _EVENTS_PER_BATCH))
    by_events = np.searchsorted(snapshots.customers, marks.astype(np.int32))
    edges = np.unique([*by_events, len(snapshots)])
    pieces = [
        np.linspace(a, b, (b - a) // _SNAPSHOTS_PER_BATCH + 2).astype(int)
        for a, b in itertools.pairwise(edges)
    ]
    return [slice(start, stop) for piece in pieces for start, stop in itertools.pairwise(piece)]


class _Batch:
    """The algebra of arrays."""

    def __init__(
        self, history: History, snapshots: Snapshots, edges: dict[Stream, list[int]], sizes: Sizes
    ) -> None:
        self.sizes = sizes
        self.history, self.snapshots, self.edges = history, snapshots, edges
        self.streams: dict[Stream, Windows] = {}

    def value(self, feature: Feature) -> np.ndarray:
        if (derived := derive(feature, self)) is not None:
            return np.asarray(derived)
        stream = feature.stream
        if stream not in self.streams:
            # Features come stream by stream, and only shares look at another.
            self.streams = {other: kept for other, kept in self.streams.items() if other == stream.whole}
            self.streams[stream] = Windows(self.history, self.snapshots, stream, self.edges.get(stream, []))
        return self.streams[stream].measure(feature)

    def ratio(self, top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
        return np.asarray(top / np.where(bottom == 0, np.nan, bottom))

    def or_zero(self, value: np.ndarray) -> np.ndarray:
        return np.where(np.isnan(value), 0.0, value)

    def size(self, name: str) -> np.ndarray:
        return self.sizes[name]

    def exp(self, value: np.ndarray) -> np.ndarray:
        return np.asarray(np.exp(value))

    def log(self, value: np.ndarray) -> np.ndarray:
        return np.asarray(np.log(value))

    def at_most(self, value: np.ndarray, limit: float) -> np.ndarray:
        return np.asarray(np.minimum(value, limit))


def fill(
    history: History,
    snapshots: Snapshots,
    features: Sequence[Feature],
    out: Sequence[np.ndarray],
    sizes: Sizes | None = None,
) -> None:
    """Write each feature into its array. A level is its place among the log's sorted levels."""
    edges: dict[Stream, set[int]] = defaultdict(set)
    for feature in features:
        edges[feature.stream] |= {feature.far, feature.near}
    sorted_edges = {stream: sorted(ages) for stream, ages in edges.items()}
    work = sorted(zip(features, out), key=lambda pair: pair[0].stream.label)
    for measure, column in {(feature.measure, feature.column) for feature in features if feature.column}:
        # Read once here, so that threads do not race to convert the same column.
        (history.log.text if measure in (*TEXTS, "orders", "per_distinct") else history.log.value)(column)

    relative_to = {feature.per for feature in features if feature.per}

    def fill_batch(rows: slice) -> None:
        batch = _Batch(
            history, snapshots[rows], sorted_edges, {name: sizes[name][rows] for name in relative_to if sizes}
        )
        with np.errstate(over="ignore", invalid="ignore", divide="ignore"):
            for feature, column in work:
                column[rows] = batch.value(feature)

    in_threads(fill_batch, batches(history, snapshots))


def feature_columns(
    history: History, snapshots: Snapshots, features: Sequence[Feature], sizes: Sizes | None = None
) -> dict[str, np.ndarray]:
    block = np.empty((len(features), len(snapshots)))
    fill(history, snapshots, features, list(block), sizes)
    return {feature.name: column for feature, column in zip(features, block)}


def feature_frame(
    history: History, snapshots: Snapshots, features: Sequence[Feature], sizes: Sizes | None = None
) -> pl.DataFrame:
    """Counts are integers, levels are text, and a missing value is null."""
    whole = sum(feature.measure in _WHOLE_NUMBERS for feature in features)
    # Two large blocks get huge pages from the system, where hundreds of small arrays would not.
    integers = iter(np.empty((whole, len(snapshots)), np.int32))
    floats = iter(np.empty((len(features) - whole, len(snapshots))))
    out: list[Any] = [next(integers if feature.measure in _WHOLE_NUMBERS else floats) for feature in features]
    fill(history, snapshots, features, out, sizes)

    def series(feature: Feature, values: np.ndarray) -> pl.Series:
        column = pl.Series(feature.name, values, nan_to_null=feature.measure not in ("sum", "rate"))
        if feature.is_level and feature.column:
            levels = pl.Series(feature.name, history.log.text(feature.column)[1], pl.String)
            return levels.gather(column.cast(pl.UInt32))
        return column

    return history.frame(snapshots).hstack(list(map(series, features, out)))
