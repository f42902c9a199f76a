"""Who is in the population at a cutoff, and what then happened to them."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from forewarn.columns.durations import LONGEST
from forewarn.features.compute import batches
from forewarn.features.measures import Stream
from forewarn.features.windows import Windows
from forewarn.logs.history import History, Snapshots
from forewarn.outcomes.definitions import Target
from forewarn.parallel import in_threads


@dataclass(frozen=True)
class Labelled:
    snapshots: Snapshots
    labels: np.ndarray
    days_to_outcome: np.ndarray
    """Days from the cutoff to the outcome's event. NaN if there is none in the horizon, and for churn."""

    def __getitem__(self, rows: np.ndarray) -> "Labelled":
        return Labelled(self.snapshots[rows], self.labels[rows], self.days_to_outcome[rows])


def _read(
    history: History, snapshots: Snapshots, stream: Stream, read: Callable[[Windows], np.ndarray]
) -> np.ndarray:
    pieces = in_threads(
        lambda rows: read(Windows(history, snapshots[rows], stream, [])), batches(history, snapshots)
    )
    return np.concatenate(pieces) if pieces else np.empty(0)


def silence(history: History, snapshots: Snapshots, stream: Stream, within: int = LONGEST) -> np.ndarray:
    """Days since the stream's last event, or NaN if there was none `within` that time."""
    return _read(history, snapshots, stream, lambda windows: windows.age(within, 0, latest=True))


def wait(history: History, snapshots: Snapshots, stream: Stream, start: int, stop: int) -> np.ndarray:
    """Days until the stream's first event in `[T + start, T + stop)`, or NaN."""
    return _read(history, snapshots, stream, lambda windows: 0 - windows.age(-start, -stop, latest=False))


def population(history: History, target: Target, cutoffs: list[int]) -> Snapshots:
    snapshots = history.everyone(cutoffs)
    quiet = silence(history, snapshots, target.activity, target.active)
    inside = ~np.isnan(quiet)
    if target.kind == "exit":
        # Activity at the very time of the exit is no return: in a log of dates it is the same day's.
        inside &= ~(silence(history, snapshots, target.stream) <= quiet)
    return snapshots[inside]


def label(history: History, target: Target, cutoffs: list[int]) -> Labelled:
    """The population at cutoffs whose outcome windows lie inside the log."""
    snapshots = population(history, target, cutoffs)
    if target.kind == "exit" and target.lead:
        snapshots = snapshots[np.isnan(wait(history, snapshots, target.stream, 0, target.lead))]
    days = wait(history, snapshots, target.stream, target.lead, target.horizon)
    if target.kind == "churn":
        return Labelled(snapshots, np.isnan(days).astype(np.int64), np.full(len(days), np.nan))
    return Labelled(snapshots, (~np.isnan(days)).astype(np.int64), days)
