"""Kernels over events sorted by customer and time.

Customer c has the events `starts[c]:starts[c + 1]`. Snapshot s sees the events `low[s]:high[s]`.
"""

import math

import numpy as np

from forewarn.parallel import kernel


@kernel
def select(starts: np.ndarray, types: np.ndarray, wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The starts and places of the events whose type is wanted."""
    new_starts, places, count = np.zeros(len(starts), np.int64), np.empty(len(types) + 1, np.int64), 0
    for customer in range(len(starts) - 1):
        for place in range(starts[customer], starts[customer + 1]):
            places[count] = place
            count += wanted[types[place]]
        new_starts[customer + 1] = count
    return new_starts, places[:count]


@kernel
def bounds(
    starts: np.ndarray, times: np.ndarray, owners: np.ndarray, cutoffs: np.ndarray, ages: np.ndarray
) -> np.ndarray:
    """For each age and snapshot, the place of the customer's first event at or after `cutoff - age`.

    The ages' binary searches go in step and without branches, so that they overlap in the processor.
    """
    found, places = np.empty((len(ages), len(owners)), np.int32), np.empty(len(ages), np.int64)
    for snapshot in range(len(owners)):
        first, cutoff = starts[owners[snapshot]], cutoffs[snapshot]
        length = starts[owners[snapshot] + 1] - first
        for k in range(len(ages)):
            places[k] = first
        while length:
            half = max(length >> 1, 1)
            for k in range(len(ages)):
                places[k] += half * (times[np.uint64(places[k] + half - 1)] < cutoff - ages[k])
            length -= half
        for k in range(len(ages)):
            found[k, snapshot] = places[k]
    return found


@kernel
def totals(values: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    found = np.empty(len(low))
    for snapshot in range(len(low)):
        total = 0.0
        for place in range(low[snapshot], high[snapshot]):
            value = values[np.uint64(place)]
            total += value if value == value else 0.0
        found[snapshot] = total
    return found


@kernel
def last_means(
    times: np.ndarray, values: np.ndarray, low: np.ndarray, high: np.ndarray, most: int
) -> np.ndarray:
    """The mean of the latest `most` known values, and of any others at the same time as the oldest."""
    found = np.empty(len(low))
    for snapshot in range(len(low)):
        count, total, oldest = 0, 0.0, 0
        for place in range(high[snapshot] - 1, low[snapshot] - 1, -1):
            if count >= most and times[place] != oldest:
                break
            if values[place] == values[place]:
                count, total, oldest = count + 1, total + values[place], times[place]
        found[snapshot] = total / count if count else np.nan
    return found


@kernel
def moments(values: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """Rows: the number of known values, their mean, their squared deviations' sum, and their maximum."""
    found = np.empty((4, len(low)))
    for snapshot in range(len(low)):
        count, origin, total, squares, most = 0, 0.0, 0.0, 0.0, -np.inf
        for place in range(low[snapshot], high[snapshot]):
            value = values[place]
            if value == value:
                # Measured from the first value, equal values have a spread of exactly zero.
                origin = origin if count else value
                total += value - origin
                squares += (value - origin) * (value - origin)
                most = max(most, value)
                count += 1
        shift = total / max(count, 1)
        found[0, snapshot], found[1, snapshot] = count, origin + shift
        found[2, snapshot], found[3, snapshot] = max(squares - shift * total, 0.0), most
    return found


@kernel
def merge_moments(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The moments of two windows together, by Chan's formula."""
    found = np.empty((4, first.shape[1]))
    for snapshot in range(first.shape[1]):
        count, apart = first[0, snapshot] + second[0, snapshot], second[1, snapshot] - first[1, snapshot]
        share = second[0, snapshot] / max(count, 1.0)
        found[0, snapshot], found[1, snapshot] = count, first[1, snapshot] + apart * share
        found[2, snapshot] = (
            first[2, snapshot] + second[2, snapshot] + apart * apart * first[0, snapshot] * share
        )
        found[3, snapshot] = max(first[3, snapshot], second[3, snapshot])
    return found


@kernel
def active_days(starts: np.ndarray, times: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each customer's distinct days as starts and midnights, and the place of each event's day."""
    day = 86_400_000_000
    day_starts, midnights = np.zeros(len(starts), np.int64), np.empty(len(times), np.int64)
    places, count = np.zeros(len(times) + 1, np.int32), 0
    for customer in range(len(starts) - 1):
        for event in range(starts[customer], starts[customer + 1]):
            if event == starts[customer] or times[event] >= midnights[count - 1] + day:
                midnights[count] = times[event] - times[event] % day
                count += 1
            places[event] = count - 1
        day_starts[customer + 1] = count
    return day_starts, midnights[:count], places


@kernel
def decayed(
    starts: np.ndarray,
    times: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
    cutoffs: np.ndarray,
    half_life: int,
) -> np.ndarray:
    """The sum of `0.5 ** (age / half_life)`, as a difference of running sums: one `exp` per event."""
    rate, running, found = math.log(0.5) / half_life, np.empty(len(times)), np.zeros(len(low))
    for customer in range(len(starts) - 1):
        level = 0.0
        for event in range(starts[customer], starts[customer + 1]):
            if level and times[event] != times[event - 1]:
                level *= math.exp(rate * (times[event] - times[event - 1]))
            level += 1.0
            running[event] = level
    for snapshot in range(len(low)):
        first, last, cutoff = low[snapshot], high[snapshot] - 1, cutoffs[snapshot]
        if last >= first:
            before = (running[first] - 1.0) * math.exp(rate * (cutoff - times[first]))
            found[snapshot] = running[last] * math.exp(rate * (cutoff - times[last])) - before
    return found


@kernel
def levels(times: np.ndarray, codes: np.ndarray, count: int, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """Rows: the number of distinct codes, the latest and the commonest. Ties go to the larger code."""
    found, seen = np.empty((3, len(low))), np.zeros(count, np.int32)
    for snapshot in range(len(low)):
        distinct, latest, latest_time, commonest, most = 0, -1, 0, -1, 0
        for event in range(low[snapshot], high[snapshot]):
            code = codes[event]
            if code >= 0:
                seen[code] += 1
                distinct += seen[code] == 1
                if latest < 0 or times[event] > latest_time or code > latest:
                    latest, latest_time = code, times[event]
                if seen[code] > most or (seen[code] == most and code > commonest):
                    commonest, most = code, seen[code]
        for event in range(low[snapshot], high[snapshot]):
            if codes[event] >= 0:
                seen[codes[event]] = 0
        found[0, snapshot], found[1, snapshot], found[2, snapshot] = distinct, latest, commonest
    return found
