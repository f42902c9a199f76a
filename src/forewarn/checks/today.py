"""Whether today's customers look like those of the backtest, one column at a time.

A value that is written at the export is ordinary among the customers who are still there. So the values that
went with leaving at past cutoffs have thinned out at the log's end, where no outcome has yet happened.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from forewarn.factorize import factorize
from forewarn.logs.history import Snapshots

_FOLDS, _BINS = 5, 16
_ENOUGH_OUTCOMES = 80
_LEAST_FALL, _LEAST_SHIFT = 0.3, 0.5
"""As a share of the rate, and in log-odds."""
_CERTAIN, _LIKELY = 4.0, 1.5
"""In standard errors."""


@dataclass(frozen=True)
class Today:
    """The population at the log's end, and its base columns."""

    snapshots: Snapshots
    base: Mapping[str, np.ndarray]


class Comparison:
    """The labelled snapshots beside today's. `left` marks the outcome that a lost customer has."""

    def __init__(self, labelled: Snapshots, left: np.ndarray, today: Snapshots) -> None:
        self.left, self.customers = left, np.concatenate([labelled.customers, today.customers])
        self.folds, cutoffs = self.customers % _FOLDS, labelled.cutoffs
        # The last cutoffs are as few as hold enough of each outcome, and at most about a third.
        enough = min(
            np.sort(cutoffs[side])[-_ENOUGH_OUTCOMES:].min(initial=cutoffs.max()) for side in (left, ~left)
        )
        recent = cutoffs >= max(enough, np.quantile(cutoffs, 2 / 3, method="lower"))
        self.past, self.recent = np.arange(len(left)), np.flatnonzero(recent)
        self.earlier = self.past if recent.all() else np.flatnonzero(~recent)
        self.today = np.arange(len(left), len(self.customers))

    def expected_today(self, then: np.ndarray, now: np.ndarray, categorical: bool) -> float | None:
        """The rate of leaving that a column foretells for today's customers, if it is too low to believe.

        Today must be unlike both the last and the earlier cutoffs, or the passing of one wave of customers
        would count.
        """
        if not len(self.today) or self.left[self.recent].all() or not self.left[self.recent].any():
            return None
        levels = _levels(np.concatenate([then, now]), categorical)
        chances = self._chances(levels, self.past)
        expected, actual = float(chances[self.today].mean()), self.left[self.recent].mean()
        # If the mix of customers had truly become safer, fewer of them would have left lately.
        if (
            actual - expected >= actual * max(_LEAST_FALL, _LIKELY / np.sqrt(self.left[self.recent].sum()))
            and self._falls(chances, self.earlier, _LEAST_FALL * chances[self.earlier].mean(), _CERTAIN)
            and self._falls(chances, self.recent, 0, _LIKELY)
        ):
            return expected
        # Where leaving is common, the evidence is that the all but certain leavers have thinned out.
        chances = self._chances(levels, self.recent)
        log_odds = np.log(chances / (1 - chances))
        if all(self._falls(log_odds, rows, _LEAST_SHIFT, _CERTAIN) for rows in (self.recent, self.earlier)):
            return float(chances[self.today].mean())
        return None

    def _chances(self, levels: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """For every snapshot, the rate of leaving in these rows among other customers who had its level."""
        count, left = levels.max() + 1, self.left[rows]
        cells = self.folds[rows] * count + levels[rows]
        sizes, hits = (np.bincount(cells, w, _FOLDS * count).reshape(_FOLDS, count) for w in (None, left))
        table = (hits.sum(axis=0) - hits + left.mean()) / (sizes.sum(axis=0) - sizes + 1)
        return np.asarray(table[self.folds, levels])

    def _falls(self, values: np.ndarray, rows: np.ndarray, least: float, errors: float) -> bool:
        """Whether today's mean is lower than that of these rows by `least`, and by more than chance."""
        fall = values[rows].mean() - values[self.today].mean()
        if fall <= least:
            return False
        # A customer's rows are not independent, so the error is added up by customer.
        before, now = (
            np.bincount(self.customers[r], values[r] - values[r].mean(), self.customers.max() + 1) / len(r)
            for r in (rows, self.today)
        )
        return bool(fall >= errors * np.linalg.norm(before - now))


def _levels(values: np.ndarray, categorical: bool) -> np.ndarray:
    """Numbers are put into bins. A common or extreme value, such as a fee of 0, has a bin of its own."""
    some = values[:: len(values) // 20_000 + 1]
    if not categorical and len(known := some[~np.isnan(some)]):
        edges = np.unique(np.quantile(known, np.linspace(0, 1, _BINS + 1), method="lower"))
        bins = np.searchsorted(edges, values) + np.searchsorted(edges, values, "right")
        values = np.where(np.isnan(values), -1, bins)
    return factorize(values)[0]
