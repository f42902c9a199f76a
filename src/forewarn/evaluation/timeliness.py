"""How early the flags come: by days left until the outcome or, for churn, by days already silent."""

import math
from collections.abc import Mapping

import numpy as np
from msgspec import Struct

from forewarn.evaluation.arrays import ratio
from forewarn.evaluation.held_out import Rows

_BAND_WIDTHS = (1, 2, 7, 14, 30, 90, 365)
_MOST_BANDS = 31
_MOST_SILENCE_BANDS = 13


class Band(Struct, frozen=True):
    """The outcomes from `start` days up to but not including `end`, and how many each model flagged."""

    start: float
    end: float
    outcomes: float
    flagged: dict[str, float]


class Timing(Struct, frozen=True):
    """One model's flags, in days."""

    mean_flagged: float | None
    """Over all flagged rows. Those that never reach the outcome count as `limit_days`."""
    mean_unflagged: float | None
    median_caught: float | None
    """Over the outcomes that were flagged."""
    median_missed: float | None


class Timeliness(Struct, frozen=True):
    basis: str
    """days_to_outcome or silent_days."""
    limit_days: float
    bands: tuple[Band, ...]
    models: dict[str, Timing]


def timeliness(rows: Rows, flags: Mapping[str, np.ndarray]) -> Timeliness | None:
    """None where no row reaches the outcome at a known time."""
    if rows.silent_days is not None:
        basis, days, horizon, most = "silent_days", rows.silent_days, None, _MOST_SILENCE_BANDS
        reached = np.isfinite(days) & (rows.labels == 1)
    elif rows.days_to_outcome is not None:
        basis, days, horizon, most = "days_to_outcome", rows.days_to_outcome, rows.horizon_days, _MOST_BANDS
        reached = days < (horizon or np.inf)
    else:
        return None
    if not reached.any():
        return None
    limit = float(horizon or days[np.isfinite(days)].max())
    capped, weights = np.minimum(days, limit), rows.weights
    outcomes = np.flatnonzero(reached)
    outcomes = outcomes[np.argsort(days[outcomes])]
    edges = _edges(horizon or math.floor(days[outcomes[-1]]) + 1, most)
    bands = _bands(edges, days, weights, outcomes, flags)
    timings = {name: _timing(capped, weights, outcomes, flagged) for name, flagged in flags.items()}
    return Timeliness(basis, limit, bands, timings)


def _edges(end: float, most: int) -> np.ndarray:
    width = next((width for width in _BAND_WIDTHS if width * most >= end), math.ceil(end / most))
    return np.append(np.arange(0.0, end, width), float(end))


def _bands(
    edges: np.ndarray,
    days: np.ndarray,
    weights: np.ndarray,
    outcomes: np.ndarray,
    flags: Mapping[str, np.ndarray],
) -> tuple[Band, ...]:
    within = np.split(outcomes, np.searchsorted(days[outcomes], edges[1:-1]))
    return tuple(
        Band(
            start=float(start),
            end=float(end),
            outcomes=float(weights[rows].sum()),
            flagged={name: float(weights[rows[flagged[rows]]].sum()) for name, flagged in flags.items()},
        )
        for start, end, rows in zip(edges, edges[1:], within)
    )


def _timing(days: np.ndarray, weights: np.ndarray, outcomes: np.ndarray, flagged: np.ndarray) -> Timing:
    # Every row is watched for the whole horizon, so the mean of capped days is the restricted mean.
    means = (ratio((days * weights * side).sum(), (weights * side).sum()) for side in (flagged, ~flagged))
    medians = (_median(days, weights, outcomes[side[outcomes]]) for side in (flagged, ~flagged))
    return Timing(*means, *medians)


def _median(days: np.ndarray, weights: np.ndarray, ordered: np.ndarray) -> float | None:
    running = np.cumsum(weights[ordered])
    if not running.any():
        return None
    half = running[-1] / 2
    middle = [np.searchsorted(running, half, "left"), np.searchsorted(running, half, "right")]
    return float(days[ordered[middle]].mean())
