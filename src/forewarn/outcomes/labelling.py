"""Who is in the population at a cutoff, and what then happened to them."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from forewarn.columns.durations import DAY, LONGEST
from forewarn.errors import InputError
from forewarn.features.compute import batches
from forewarn.features.measures import ANY, Feature, Stream
from forewarn.features.windows import Windows
from forewarn.logs.history import History, Snapshots
from forewarn.outcomes.definitions import Target
from forewarn.parallel import in_threads
from forewarn.subscriptions.contracts import Contracts


@dataclass(frozen=True)
class Labelled:
    snapshots: Snapshots
    labels: np.ndarray
    """At the first horizon: 0 or 1, or an amount."""
    days_to_outcome: np.ndarray
    """Days from the cutoff to the outcome's event. NaN if there is none in the horizon, and for churn."""
    later: tuple[np.ndarray, ...] = ()
    """The labels at each further horizon. Those of a window that runs past the log's end mean nothing."""

    def __getitem__(self, rows: np.ndarray | slice) -> "Labelled":
        later = tuple(labels[rows] for labels in self.later)
        return Labelled(self.snapshots[rows], self.labels[rows], self.days_to_outcome[rows], later)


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


def population(
    history: History, target: Target, cutoffs: list[int], contracts: Contracts | None = None
) -> Snapshots:
    snapshots = history.everyone(cutoffs)
    if target.kind == "cancel":
        return snapshots[_needed(contracts).is_open(history.keys(snapshots), snapshots.cutoffs)]
    quiet = silence(history, snapshots, target.activity, target.active)
    inside = ~np.isnan(quiet)
    if target.kind == "exit":
        # Activity at the very time of the exit is no return: in a log of dates it is the same day's.
        inside &= ~(silence(history, snapshots, target.stream) <= quiet + target.linger / DAY)
    return snapshots[inside]


def label(
    history: History, target: Target, cutoffs: list[int], contracts: Contracts | None = None
) -> Labelled:
    """The population at cutoffs whose first outcome windows lie inside the log."""
    snapshots = population(history, target, cutoffs, contracts)
    unknown = np.full(len(snapshots), np.nan)
    if target.kind == "total":
        first, *later = (
            _total(history, snapshots, str(target.column), horizon) for horizon in target.horizons
        )
        return Labelled(snapshots, first, unknown, tuple(later))
    if target.kind == "cancel":
        days = _needed(contracts).days_to_cancel(history.keys(snapshots), snapshots.cutoffs)
    else:
        days = wait(
            history, snapshots, target.stream, target.lead * (target.kind != "exit"), target.horizons[-1]
        )
    first, *later = (
        ((days < horizon / DAY) != (target.kind == "churn")).astype(np.int64) for horizon in target.horizons
    )
    timed = unknown if target.kind == "churn" else np.where(first, days, np.nan)
    # Those who leave within the lead are past saving, and are not learnt from.
    return Labelled(snapshots, first, timed, tuple(later))[~(days < target.lead / DAY)]


def _total(history: History, snapshots: Snapshots, column: str, horizon: int) -> np.ndarray:
    history.log.value(column)  # read once here, so that threads do not race to convert it
    return _read(
        history, snapshots, ANY, lambda windows: windows.measure(Feature(ANY, "sum", 0, -horizon, column))
    )


def _needed(contracts: Contracts | None) -> Contracts:
    if contracts is None:
        raise InputError(
            "Cancelling is read from a table of subscriptions. Give one as fw.Subscriptions, or in a project "
            'file with kind = "subscriptions". For a cancellation in a log, use --predict exit:NAME.'
        )
    return contracts
