"""Figures for any model's predictions. One that is undefined, such as the AUC of one class, is None.

Labels are class positions: 0 and 1 for two classes. Predictions are a vector for the positive class,
or a matrix with a column per class.
"""

import numpy as np
from numpy.typing import ArrayLike

from forewarn.errors import InputError
from forewarn.evaluation.arrays import aligned, as_probabilities, as_scores, as_weights, ratio
from forewarn.evaluation.held_out import customer_numbers
from forewarn.evaluation.ranking import Ranking, class_rankings, macro_auc
from forewarn.evaluation.uncertainty import Interval, estimate_auc

_LEAST_CHANCE = np.finfo(np.float64).eps


def auc(y: ArrayLike, scores: ArrayLike, weights: ArrayLike | None = None) -> float | None:
    """The area under the ROC curve; with several classes, the mean of each against the rest."""
    return macro_auc(class_rankings(*aligned(y, as_scores(scores), weights)))


def auc_interval(
    y: ArrayLike, scores: ArrayLike, weights: ArrayLike | None = None, customers: ArrayLike | None = None
) -> Interval | None:
    """A 95% interval that treats each customer's rows as one draw."""
    labels, checked, weight = aligned(y, as_scores(scores), weights)
    rankings = class_rankings(labels, checked, weight)
    estimate = estimate_auc(rankings, customer_numbers(customers, len(labels)))
    return estimate.interval if estimate else None


def average_precision(y: ArrayLike, scores: ArrayLike, weights: ArrayLike | None = None) -> float | None:
    return _binary_ranking(y, scores, weights).average_precision


def lift(
    y: ArrayLike, scores: ArrayLike, weights: ArrayLike | None = None, share: float = 0.1
) -> float | None:
    """The outcome's rate among the highest-scored `share` of rows, over its rate among all."""
    if not 0 < share <= 1:
        raise InputError(f"share cannot be {share!r}. Give a number above 0 and at most 1.")
    return _binary_ranking(y, scores, weights).lift(share)


def log_loss(y: ArrayLike, probabilities: ArrayLike, weights: ArrayLike | None = None) -> float:
    labels, chances, weight = aligned(y, as_probabilities(probabilities), weights)
    if chances.ndim == 1:
        of_truth = np.where(labels == 1, chances, 1 - chances)
    else:
        of_truth = chances[np.arange(len(labels)), labels]
    return float(np.average(-np.log(np.maximum(of_truth, _LEAST_CHANCE)), weights=weight))


def deviance(y: ArrayLike, probabilities: ArrayLike, weights: ArrayLike | None = None) -> float:
    """Twice the summed log loss."""
    return 2 * log_loss(y, probabilities, weights) * float(as_weights(weights, np.shape(y)[0]).sum())


class Confusion:
    """`counts[actual, predicted]`, weighted. Precision and recall are of class 1 unless told."""

    def __init__(self, labels: np.ndarray, predicted: np.ndarray, weights: np.ndarray, classes: int) -> None:
        self.counts = np.bincount(labels * classes + predicted, weights, classes**2).reshape(classes, classes)

    @property
    def accuracy(self) -> float | None:
        return ratio(self.counts.trace(), self.counts.sum())

    def recall(self, place: int = 1) -> float | None:
        return ratio(self.counts[place, place], self.counts[place].sum())

    def precision(self, place: int = 1) -> float | None:
        return ratio(self.counts[place, place], self.counts[:, place].sum())


def _binary_ranking(y: ArrayLike, scores: ArrayLike, weights: ArrayLike | None) -> Ranking:
    rankings = class_rankings(*aligned(y, as_scores(scores), weights))
    if len(rankings) > 1:
        raise InputError(f"This figure is for two classes, not {len(rankings)}. Give one score per row.")
    return rankings[0]
