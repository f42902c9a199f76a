"""How often each type of event has lately been happening, to notice one that has vanished."""

from collections.abc import Iterable

import numpy as np

from forewarn.columns.durations import DAY
from forewarn.logs.reading import Census, EventLog
from forewarn.outcomes.definitions import Target
from forewarn.parallel import kernel


def recent_span(target: Target) -> int:
    """At least a week, so that weekends even out."""
    return min(max(target.horizon, 7 * DAY), 28 * DAY)


def recent_counts(part: EventLog, cutoff: int, target: Target) -> np.ndarray:
    return _count(part.times, part.type_codes, cutoff - recent_span(target), cutoff, len(part.types))


def daily_rates(
    counts: Iterable[np.ndarray], census: Census, cutoff: int, target: Target
) -> dict[str, float]:
    """From the counts of the log's parts."""
    days = max(min(recent_span(target), cutoff - census.start), DAY) / DAY
    return dict(zip(census.type_counts, (np.sum(list(counts), axis=0) / days).tolist()))


@kernel
def _count(times: np.ndarray, types: np.ndarray, start: int, stop: int, length: int) -> np.ndarray:
    counts = np.zeros(length, np.int64)
    for row in range(len(times)):
        if start <= times[row] < stop:
            counts[types[row]] += 1
    return counts
