"""The loops of boosted stumps. `codes` has a row of bins for each column; `rows` is a tree's sample."""

import numpy as np

from forewarn.learners.stumps.bins import MISSING, SLOTS
from forewarn.parallel import kernel, summing_kernel

LANES = 4
TIE = 1 + 1e-9  # a later split must win by more than rounding


@kernel
def draw_rows(seed: np.uint64, share: float, rows: np.ndarray) -> int:
    """Keep each row with probability `share`, without a branch. Returns how many were kept."""
    state, limit, count = seed, np.uint64(share * 2.0**32), 0
    for row in range(len(rows)):
        state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)  # Knuth's MMIX
        rows[count] = row
        count += int((state >> np.uint64(32)) < limit)
    return count


@kernel
def fill_histogram(
    codes: np.ndarray, last: int, rows: np.ndarray, values: np.ndarray, lanes: np.ndarray
) -> None:
    """Sum `values` by one column's bins, from 0 to `last` and missing, into `lanes[0]`.

    Neighbouring rows go to different lanes. Otherwise each add to a sparse column's one big bin would wait
    for the add before it.
    """
    for lane in range(LANES):
        for code in range(last + 1):
            lanes[lane, code] = 0.0
        lanes[lane, MISSING] = 0.0
    whole = len(rows) // LANES
    for group in range(whole):
        for lane in range(LANES):
            place = np.uint64(LANES * group + lane)
            lanes[lane, codes[rows[place]]] += values[place]
    for rest in range(whole * LANES, len(rows)):
        lanes[0, codes[rows[rest]]] += values[rest]
    for lane in range(1, LANES):
        for code in range(last + 1):
            lanes[0, code] += lanes[lane, code]
        lanes[0, MISSING] += lanes[lane, MISSING]


@kernel
def score_columns(
    columns: np.ndarray,
    codes: np.ndarray,
    counts: np.ndarray,
    shares: np.ndarray,
    rows: np.ndarray,
    residuals: np.ndarray,
    total: float,
    least_share: float,
    lanes: np.ndarray,
    gains: np.ndarray,
    splits: np.ndarray,
) -> None:
    """Set each column's best split, and its gain: the fall in squared error, times the sample's weight.

    A split is the last bin on the left, plus `SLOTS` if missing values go left too. `shares` has each bin's
    share of all the weight, which is its share of the sample's but for chance. So one histogram is enough:
    a left side with a share s and a residual sum r gains `(r - s * total)^2 / (s (1 - s))`.
    """
    for column in columns:
        fill_histogram(codes[column], counts[column], rows, residuals, lanes)
        best, best_split = 0.0, 0
        for missing_left in range(2 if shares[column, MISSING] > 0 else 1):
            left, share = missing_left * lanes[0, MISSING], missing_left * shares[column, MISSING]
            for code in range(counts[column] + 1):
                left, share = left + lanes[0, code], share + shares[column, code]
                excess, spread = (left - share * total) ** 2, share * (1 - share)
                if excess > TIE * best * spread and least_share <= share <= 1 - least_share:
                    best, best_split = excess / spread, code + missing_left * SLOTS
        gains[column], splits[column] = best, best_split


@summing_kernel
def sum_left(
    codes: np.ndarray, split: int, rows: np.ndarray, residuals: np.ndarray, curvatures: np.ndarray
) -> tuple[float, float]:
    residual, curvature = 0.0, 0.0
    for place in range(len(rows)):
        left = goes_left(codes[rows[place]], split)
        residual, curvature = residual + left * residuals[place], curvature + left * curvatures[place]
    return residual, curvature


@kernel
def goes_left(code: int, split: int) -> bool:
    return (code <= split & MISSING) | ((code == MISSING) & (split >= SLOTS))
