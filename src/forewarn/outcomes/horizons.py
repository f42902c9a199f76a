"""Several horizons as one model of the intervals between them.

The model predicts each interval for the customers whose outcome is still open at its start. Accumulating
those predictions makes the horizons consistent with each other, whatever the model.
"""

from collections.abc import Sequence

import numpy as np

INTERVAL = "forewarn interval"
"""The base column that tells the model which interval a row is for."""


def in_interval(kind: str, before: np.ndarray, by_end: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """From the labels at an interval's two ends: the rows whose outcome is still open, and their labels."""
    if kind == "total":
        return np.ones(len(before), bool), by_end - before
    return before == (kind == "churn"), by_end


def accumulated(kind: str, by_interval: Sequence[np.ndarray]) -> list[np.ndarray]:
    """The predictions at each horizon, from those for each interval."""
    if kind == "total":
        return list(np.cumsum(by_interval, axis=0))
    if kind == "churn":
        return list(np.cumprod(by_interval, axis=0))
    totals = [by_interval[0]]
    for chance in by_interval[1:]:
        totals.append(totals[-1] + (1 - totals[-1]) * chance)
    return totals
