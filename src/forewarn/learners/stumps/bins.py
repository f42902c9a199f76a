"""Columns cut into at most 255 ordered bins, with one more for missing values."""

from dataclasses import dataclass

import numpy as np

from forewarn.parallel import in_threads, kernel, spans

MISSING = 255
SLOTS = 256

_SAMPLE_ROWS = 10_000
_BLOCK_COLUMNS = 16
_STRIP = 512
_LEAST_GAP = 2.0**-21  # relative: at least four float32 steps
_OFF_CENTRE = 0.4871  # the midpoint of two counts or rates is often a value that new rows have


@dataclass(frozen=True)
class Bins:
    """Bin i of a column holds the values above its threshold i - 1, up to and including its threshold i."""

    thresholds: np.ndarray
    """A row for each column, padded with infinity."""
    counts: np.ndarray
    """Of each column's thresholds."""

    @classmethod
    def of(cls, x: np.ndarray, weights: np.ndarray, most: int) -> "Bins":
        """At most `most` bins a column, of about equal size, judged from a sample of the rows."""
        rows = np.flatnonzero(weights > 0)
        if len(rows) > _SAMPLE_ROWS:  # not evenly spaced, which could fall in step with the rows' order
            rows = np.sort(np.random.default_rng(0).choice(rows, _SAMPLE_ROWS, replace=False))
        thresholds = np.full((x.shape[1], SLOTS), np.inf)

        def cut(block: slice) -> None:
            columns = x[:, block].T
            sample = np.take(columns, rows, axis=1) if columns.flags.c_contiguous else columns[:, rows]
            sample.sort()
            _place_thresholds(np.ascontiguousarray(sample, np.float64), most, thresholds[block])

        in_threads(cut, spans(x.shape[1], _BLOCK_COLUMNS))
        return cls(_between_float32s(thresholds), np.isfinite(thresholds).sum(axis=1))

    def codes(self, x: np.ndarray) -> np.ndarray:
        """Each value's bin, with a row for each column of `x`."""
        codes = np.empty(x.shape[::-1], np.uint8)

        def encode(block: slice) -> None:
            columns, found = np.ascontiguousarray(x[:, block].T), np.empty(_STRIP, np.uint32)
            _encode(columns, self.thresholds[block], self.counts[block], found, codes[block])

        in_threads(encode, spans(x.shape[1], _BLOCK_COLUMNS))
        return codes


def _between_float32s(thresholds: np.ndarray) -> np.ndarray:
    """Halfway between two neighbouring float32s, so that rounding a value never moves it across."""
    with np.errstate(over="ignore"):
        below = thresholds.astype(np.float32)
        halfway = (below.astype(np.float64) + np.nextafter(below, np.float32(np.inf))) / 2
    return np.where(np.isfinite(halfway), halfway, thresholds)


@kernel
def _place_thresholds(samples: np.ndarray, most: int, thresholds: np.ndarray) -> None:
    """Each row of `samples` is sorted, with missing values last."""
    for column in range(len(samples)):
        values = samples[column]
        present, gaps = 0, 0
        for row in range(len(values)):
            present += values[row] == values[row]
            gaps += row > 0 and values[row] > values[row - 1]
        placed, bin_start = 0, 0
        # Sums that cancel leave rounding noise near zero, which must not be split on.
        noise = 1e-3 * max(abs(values[present // 50]), abs(values[present - 1 - present // 50]), 1e-30)
        for row in range(1, present):
            low, high = values[row - 1], values[row]
            gaps -= high > low
            spare = most - 1 - placed
            # Sharing out only the rows that are left stops one common value from using up the bins.
            due = gaps < spare or (row - bin_start) * (spare + 1) >= present - bin_start
            if due and spare > 0 and high - low > _LEAST_GAP * max(abs(low), abs(high), noise):
                thresholds[column, placed] = low + _OFF_CENTRE * (high - low)
                placed, bin_start = placed + 1, row


@kernel
def _encode(
    columns: np.ndarray, thresholds: np.ndarray, counts: np.ndarray, found: np.ndarray, codes: np.ndarray
) -> None:
    """A binary search without branches, a level at a time over a strip, so that searches overlap."""
    for column in range(len(columns)):
        edges, top = thresholds[column], 1
        while 2 * top <= counts[column]:
            top *= 2
        for start in range(0, columns.shape[1], _STRIP):
            values, out = columns[column, start : start + _STRIP], codes[column, start : start + _STRIP]
            for row in range(len(values)):
                found[row] = top * (values[row] > edges[top - 1])
            half = top // 2
            while half:
                ahead = edges[half - 1 :]
                for row in range(len(values)):
                    found[row] += half * (values[row] > ahead[found[row]])
                half //= 2
            for row in range(len(values)):
                out[row] = found[row] if values[row] == values[row] else MISSING
