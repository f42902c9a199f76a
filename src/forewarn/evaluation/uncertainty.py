"""How far a figure would move if other customers had been drawn.

Summing the rows' influence by customer gives the variance that a bootstrap over customers converges
to (Obuchowski's clustered form of DeLong's estimate), in one pass and with no random numbers.
"""

import math
from typing import NamedTuple

import numpy as np

from forewarn.evaluation.ranking import Ranking, macro_auc

Interval = tuple[float, float]
Z_95 = 1.959964


def margin(influence: np.ndarray) -> float:
    """Half the width of a 95% interval, from each customer's effect on the figure."""
    count = len(influence)
    return Z_95 * math.sqrt(np.square(influence).sum() * count / max(count - 1, 1))


class Estimate(NamedTuple):
    """An AUC, or another figure for which 0.5 is chance and 1 is perfect."""

    value: float
    influence: np.ndarray
    """One entry per customer."""

    @property
    def margin(self) -> float:
        return margin(self.influence)

    @property
    def interval(self) -> Interval | None:
        """Symmetric in log-odds, so that it stays between 0 and 1. A perfect ranking has no spread."""
        if not 1e-12 < self.value < 1 - 1e-12:
            return None
        centre = math.log(self.value / (1 - self.value))
        reach = self.margin / (self.value * (1 - self.value))
        return (1 + math.tanh((centre - reach) / 2)) / 2, (1 + math.tanh((centre + reach) / 2)) / 2

    def lead_over(self, other: "Estimate") -> Interval:
        """The interval of the difference between two models on the same customers."""
        lead = Estimate(self.value - other.value, self.influence - other.influence)
        return lead.value - lead.margin, lead.value + lead.margin


def estimate_auc(rankings: list[Ranking], customers: np.ndarray) -> Estimate | None:
    """`customers` numbers them from zero. One customer, or one row of a class, shows no spread."""
    value = macro_auc(rankings)
    judged = [ranking for ranking in rankings if ranking.auc is not None]
    if value is None or not customers.any() or not any(map(_has_spread, judged)):
        return None
    each = [np.bincount(customers, ranking.influence()) for ranking in judged]
    return Estimate(value, np.mean(each, axis=0))


def _has_spread(ranking: Ranking) -> bool:
    return 1 < int(ranking.positive.sum()) < len(ranking.positive) - 1
