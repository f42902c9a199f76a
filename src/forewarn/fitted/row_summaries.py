"""Statistics of each row over a block of like columns."""

import numpy as np

from forewarn.parallel import in_threads, kernel, spans

STATISTICS = ("mean", "median", "mode", "variance", "std", "skew", "kurtosis", "min", "max")


def summarise_rows(block: np.ndarray) -> np.ndarray:
    """A column for each of `STATISTICS`, ignoring missing values.

    As in pandas, the variance is the sample's, and skew and excess kurtosis are corrected for bias.
    The mode is the smallest of the commonest values.
    """
    found = np.full((len(block), len(STATISTICS)), np.nan)

    def summarise(rows: slice) -> None:
        _summarise(np.sort(np.ascontiguousarray(block[rows], np.float64)), found[rows])

    in_threads(summarise, spans(len(block), 4096))
    return found


@kernel
def _summarise(ordered: np.ndarray, found: np.ndarray) -> None:
    for row in range(len(ordered)):
        values, out = ordered[row], found[row]
        n, shift, run, longest = 0, 0.0, 0, 0
        while n < len(values) and values[n] == values[n]:
            shift += values[n] - values[0]
            run = run + 1 if n and values[n] == values[n - 1] else 1
            if run > longest:
                longest, out[2] = run, values[n]
            n += 1
        if not n:
            continue
        mean, second, third, fourth = values[0] + shift / n, 0.0, 0.0, 0.0
        for place in range(n):
            away = values[place] - mean
            square = away * away / n
            second, third, fourth = second + square, third + square * away, fourth + square * away * away
        out[0], out[1], out[7], out[8] = (
            mean,
            (values[(n - 1) // 2] + values[n // 2]) / 2,
            values[0],
            values[n - 1],
        )
        if n > 1:
            out[3] = second * n / (n - 1)
            out[4] = out[3] ** 0.5
        if n > 2:
            out[5] = third / second**1.5 * (n * (n - 1.0)) ** 0.5 / (n - 2) if second else 0.0
        if n > 3:
            excess = fourth / (second * second) - 3
            out[6] = ((n + 1) * excess + 6) * (n - 1) / ((n - 2) * (n - 3)) if second else 0.0
