"""Everything that depends only on the order of the scores, from one sort."""

from functools import cached_property

import numpy as np
from msgspec import Struct

from forewarn.evaluation.arrays import ratio

_POINTS, _CALIBRATION_BINS = 120, 10


class Ranking:
    """The weight of positives and of negatives at each distinct score, highest score first.

    `positive` may hold amounts instead. `positives` and `hits` then add those up, and there is no AUC.
    """

    def __init__(self, positive: np.ndarray, scores: np.ndarray, weights: np.ndarray) -> None:
        distinct, self.level = np.unique(-scores, return_inverse=True)
        self.scores, self.positive, self.weights = -distinct, positive, weights
        self.positives = np.bincount(self.level, weights * positive)
        self.negatives = np.bincount(self.level, weights * (positive <= 0))
        self.sizes = np.bincount(self.level, weights)
        # Running totals begin at zero, so that they are also the points of a curve.
        self.hits = np.concatenate([[0.0], np.cumsum(self.positives)])
        self.false_alarms = np.concatenate([[0.0], np.cumsum(self.negatives)])
        self.taken = np.concatenate([[0.0], np.cumsum(self.sizes)])

    @cached_property
    def _positives_above(self) -> np.ndarray:
        """The share of positives above each level, with a tie counting half."""
        return (self.hits[1:] - self.positives / 2) / self.hits[-1]

    @cached_property
    def auc(self) -> float | None:
        if not (self.hits[-1] and self.false_alarms[-1]):
            return None
        return min(1.0, float((self.negatives * self._positives_above).sum() / self.false_alarms[-1]))

    def influence(self) -> np.ndarray:
        """Each row's first-order effect on the AUC: DeLong's placement values, centred and weighted."""
        negatives_below = 1 - (self.false_alarms[1:] - self.negatives / 2) / self.false_alarms[-1]
        of_positive = (negatives_below - self.auc) / self.hits[-1]
        of_negative = (self._positives_above - self.auc) / self.false_alarms[-1]
        return self.weights * np.where(self.positive, of_positive[self.level], of_negative[self.level])

    @property
    def average_precision(self) -> float | None:
        found = self.positives > 0
        precision = self.hits[1:][found] / self.taken[1:][found]
        return ratio((self.positives[found] * precision).sum(), self.hits[-1])

    def within(self, size: float) -> float:
        """The positives among the first `size` rows. Rows tied at the edge count in proportion."""
        return float(np.interp(size, self.taken, self.hits))

    def lift(self, share: float = 0.1) -> float | None:
        return ratio(self.within(share * self.taken[-1]), share * self.hits[-1])


def class_rankings(labels: np.ndarray, scores: np.ndarray, weights: np.ndarray) -> list[Ranking]:
    """One ranking for two classes; for more, each class against the rest."""
    if scores.ndim == 1:
        return [Ranking(labels == 1, scores, weights)]
    return [Ranking(labels == place, scores[:, place], weights) for place in range(scores.shape[1])]


def macro_auc(rankings: list[Ranking]) -> float | None:
    """A class that never occurs has no AUC and is left out of the mean."""
    areas = [ranking.auc for ranking in rankings if ranking.auc is not None]
    return ratio(sum(areas), len(areas))


class Curve(Struct, frozen=True):
    x: tuple[float, ...]
    y: tuple[float, ...]


class Curves(Struct, frozen=True):
    """Each is thinned to a size that does not depend on the number of rows."""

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
