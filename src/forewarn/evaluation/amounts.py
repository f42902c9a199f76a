"""Figures for predicted amounts. A total below zero, which refunds can give, ranks and deviates as zero."""

import numpy as np

from forewarn.evaluation.arrays import ratio
from forewarn.evaluation.ranking import Ranking
from forewarn.evaluation.uncertainty import Estimate
from forewarn.tasks import Amount

_LEAST_SHARE_OF_MEAN = 1e-3
"""A prediction of zero would have an infinite deviance."""


def tweedie_deviance(actual: np.ndarray, expected: np.ndarray, weights: np.ndarray) -> float:
    """The summed deviance at power 1.5, which suits amounts that are mostly zero and sometimes large."""
    actual = np.maximum(actual, 0)
    least = _LEAST_SHARE_OF_MEAN * np.average(actual, weights=weights) or np.finfo(float).tiny
    return Amount().deviance(actual, np.log(np.maximum(expected, least)), weights)


def deviance_explained(actual: np.ndarray, expected: np.ndarray, weights: np.ndarray) -> float | None:
    """The share of the deviance of the actual mean that the predictions remove."""
    if np.ptp(np.maximum(actual, 0)[weights > 0]) == 0:
        return None
    mean = np.full(len(actual), np.average(np.maximum(actual, 0), weights=weights))
    return 1 - tweedie_deviance(actual, expected, weights) / tweedie_deviance(actual, mean, weights)


def total_error(actual: np.ndarray, expected: np.ndarray, weights: np.ndarray) -> float | None:
    """The expected total less the actual one, as a share of the actual one."""
    return ratio(weights @ (expected - actual), weights @ actual)


def estimate_concordance(
    actual: np.ndarray, expected: np.ndarray, weights: np.ndarray, customers: np.ndarray
) -> Estimate | None:
    """Half of one plus the normalised Gini. For amounts of 0 and 1 that is the AUC."""
    actual = np.maximum(actual, 0)
    if np.ptp(actual[weights > 0]) == 0:
        return None
    (found, moves), (perfect, perfect_moves) = (
        _concentration(Ranking(actual, scores, weights)) for scores in (expected, actual)
    )
    gini = found / perfect
    return Estimate((1 + gini) / 2, np.bincount(customers, moves - gini * perfect_moves) / perfect / 2)


def gini(actual: np.ndarray, expected: np.ndarray, weights: np.ndarray) -> float | None:
    """0 for a random order of the customers, and 1 for the order of their actual amounts."""
    estimate = estimate_concordance(actual, expected, weights, np.zeros(len(actual), int))
    return None if estimate is None else 2 * estimate.value - 1


def _concentration(ranking: Ranking) -> tuple[float, np.ndarray]:
    """The covariance of the amounts with their places in the ranking, and each row's influence on it."""
    whole = ranking.taken[-1]
    place = 0.5 - (ranking.taken[1:] - ranking.sizes / 2) / whole
    above = (ranking.hits[1:] - ranking.positives / 2 - ranking.hits[-1] / 2) / whole
    value = float(ranking.positives @ place / whole)
    each = ranking.positive * place[ranking.level] + above[ranking.level] - 2 * value
    return value, ranking.weights * each / whole
