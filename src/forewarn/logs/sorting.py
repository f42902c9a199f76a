"""Kernels that put events in order of customer and time."""

import numpy as np

from forewarn.parallel import kernel


@kernel
def group_rows(codes: np.ndarray, ranks: np.ndarray, starts: np.ndarray, rows: np.ndarray) -> None:
    """A counting sort: the customer of rank r gets `rows[starts[r]:starts[r + 1]]`."""
    free = np.zeros(len(ranks), np.int32)
    for code in codes:
        free[code] += 1
    starts[0] = 0
    for code in range(len(ranks)):
        starts[ranks[code] + 1] = free[code]
    for rank in range(len(ranks)):
        starts[rank + 1] += starts[rank]
    for code in range(len(ranks)):
        free[code] = starts[ranks[code]]
    for row in range(len(codes)):
        code = codes[row]
        rows[free[code]] = row
        free[code] += 1


@kernel
def _shell_sort(keys: np.ndarray, rows: np.ndarray, start: int, stop: int) -> None:
    gap = 1
    while gap * 9 < stop - start:
        gap = 3 * gap + 1
    while gap:
        for place in range(start + gap, stop):
            key, row, hole = keys[place], rows[place], place
            while hole - gap >= start and keys[hole - gap] > key:
                keys[hole], rows[hole] = keys[hole - gap], rows[hole - gap]
                hole -= gap
            keys[hole], rows[hole] = key, row
        gap //= 3


@kernel
def sort_times(starts: np.ndarray, times: np.ndarray, rows: np.ndarray) -> None:
    """Sort each customer's times, and `rows` with them.

    Events are first dealt into as many equal spans of time as there are events. That leaves little to
    compare.
    """
    most = 0
    for customer in range(len(starts) - 1):
        most = max(most, starts[customer + 1] - starts[customer])
    ends, old_times, old_rows = (
        np.empty(most + 1, np.int32),
        np.empty(most, np.int64),
        np.empty(most, np.int32),
    )
    for customer in range(len(starts) - 1):
        start, count = starts[customer], starts[customer + 1] - starts[customer]
        descents = 0
        for place in range(start + 1, start + count):
            descents += times[place] < times[place - 1]
        if not descents:
            continue
        low = high = times[start]
        for place in range(count):
            old_times[place], old_rows[place], ends[place + 1] = times[start + place], rows[start + place], 0
            low, high = min(low, old_times[place]), max(high, old_times[place])
        spans_per_tick, ends[0] = (count - 1) / (high - low), 0
        for place in range(count):
            ends[int((old_times[place] - low) * spans_per_tick) + 1] += 1
        for span in range(count):
            ends[span + 1] += ends[span]
        for place in range(count):
            span = int((old_times[place] - low) * spans_per_tick)
            times[start + ends[span]], rows[start + ends[span]] = old_times[place], old_rows[place]
            ends[span] += 1
        first = start
        for span in range(count):
            if start + ends[span] - first > 1:
                _shell_sort(times, rows, first, start + ends[span])
            first = start + ends[span]


@kernel
def sort_ties(starts: np.ndarray, times: np.ndarray, bits: np.ndarray) -> None:
    """Sort the values of simultaneous events, so that sums do not depend on the order of the log's rows."""
    spare = np.empty(len(times), np.int32)
    for customer in range(len(starts) - 1):
        first, stop = starts[customer], starts[customer + 1]
        for place in range(first + 1, stop + 1):
            if place == stop or times[place] != times[first]:
                if place - first > 1:
                    _shell_sort(bits, spare, first, place)
                first = place


@kernel
def gather(values: np.ndarray, rows: np.ndarray, out: np.ndarray) -> np.ndarray:
    """`take` without its checks and its copy of the rows, so that more cache misses overlap."""
    for place in range(len(rows)):
        out[place] = values[np.uint32(rows[place])]
    return out
