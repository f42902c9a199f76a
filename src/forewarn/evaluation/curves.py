"""ROC, gain and calibration curves, thinned to a size that does not depend on the number of rows."""

import numpy as np
from msgspec import Struct

from forewarn.evaluation.ranking import Ranking

_POINTS = 120
_CALIBRATION_BINS = 10


class Curve(Struct, frozen=True):
    x: tuple[float, ...]
    y: tuple[float, ...]


class Curves(Struct, frozen=True):
    roc: Curve
    """The share of positives flagged, against the share of negatives flagged."""
    gain: Curve
    """The share of positives flagged, against the share of all rows flagged."""
    calibration: Curve
    """The observed rate against the mean probability, in tenths of the rows."""


def curves(ranking: Ranking) -> Curves:
    """For a ranking in which some row is positive. The ROC curve is empty unless some row is not."""
    recall = ranking.hits / ranking.hits[-1]
    negatives = ranking.false_alarms[-1]
    return Curves(
        roc=_thinned(ranking.false_alarms / negatives, recall) if negatives else Curve((), ()),
        gain=_thinned(ranking.taken / ranking.taken[-1], recall),
        calibration=_calibration(ranking),
    )


def _thinned(x: np.ndarray, y: np.ndarray) -> Curve:
    if len(x) > _POINTS:
        # Even steps along the curve, not along one axis, keep its steep start and the ends of any jump.
        after = np.searchsorted(x + y, np.linspace(0, 2, _POINTS // 2)).clip(1, len(x) - 1)
        kept = np.union1d(after - 1, after)
        x, y = x[kept], y[kept]
    return _curve(x, y)


def _calibration(ranking: Ranking) -> Curve:
    weight = ranking.sizes
    middle = (ranking.taken[1:] - weight / 2) / ranking.taken[-1]
    bins = ((1 - middle) * _CALIBRATION_BINS).astype(int).clip(0, _CALIBRATION_BINS - 1)
    total, expected, observed = (
        np.bincount(bins, part) for part in (weight, weight * ranking.scores, ranking.positives)
    )
    filled = total > 0
    return _curve(expected[filled] / total[filled], observed[filled] / total[filled])


def _curve(x: np.ndarray, y: np.ndarray) -> Curve:
    return Curve(tuple(x.round(6).tolist()), tuple(y.round(6).tolist()))
