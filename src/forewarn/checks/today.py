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
_LEAST_RATIO, _LEAST_SHIFT, _STANDARD_ERRORS = 0.6, 0.5, 4


@dataclass(frozen=True)
class Today:
    """The population at the log's end, and its base columns."""

    snapshots: Snapshots
    base: Mapping[str, np.ndarray]


class Comparison:
    """The labelled snapshots beside today's. `left` marks the outcome that a lost customer has."""

    def __init__(self, labelled: Snapshots, left: np.ndarray, today: Snapshots) -> None:
        self.left, self.past = left, len(labelled)
        self.customers = np.concatenate([labelled.customers, today.customers])
        self.folds = self.customers % _FOLDS
        latest = [np.sort(labelled.cutoffs[side])[-_ENOUGH_OUTCOMES:] for side in (left, ~left)]
        recent = labelled.cutoffs >= min(times[0] for times in latest if len(times))
        self.recent, self.earlier = np.flatnonzero(recent), np.flatnonzero(~recent)
        self.today = np.arange(self.past, len(self.customers))

    def expected_rates(
        self, then: np.ndarray, now: np.ndarray, categorical: bool
    ) -> tuple[float, float] | None:
        """The rates of leaving that a column foretells at the last cutoffs and today, if the fall is plain.

        Today must be unlike the earlier cutoffs too, or the passing of one wave of customers would count.
        """
        if not len(self.today) or self.left.all() or not self.left.any():
            return None
        chances = self._chances(_levels(np.concatenate([then, now]), categorical))
        periods = [rows for rows in (self.recent, self.earlier) if len(rows)]
        fewer = all(self._falls(chances, rows, (1 - _LEAST_RATIO) * chances[rows].mean()) for rows in periods)
        # Where leaving is common, the evidence is that the certain leavers have thinned out.
        log_odds = np.log(chances / (1 - chances))
        if fewer or all(self._falls(log_odds, rows, _LEAST_SHIFT) for rows in periods):
            return float(chances[self.recent].mean()), float(chances[self.today].mean())
        return None

    def _chances(self, levels: np.ndarray) -> np.ndarray:
        """Each row's rate of leaving among other customers who had its level at the last cutoffs."""
        count, left = levels.max() + 1, self.left[self.recent]
        cells = (self.folds * count + levels)[self.recent]
        rows, hits = (np.bincount(cells, w, _FOLDS * count).reshape(_FOLDS, count) for w in (None, left))
        table = (hits.sum(axis=0) - hits + left.mean()) / (rows.sum(axis=0) - rows + 1)
        return np.asarray(table[self.folds, levels])

    def _falls(self, values: np.ndarray, rows: np.ndarray, least: float) -> bool:
        """Whether today's mean is lower than that of these rows by `least`, and by more than chance."""
        fall = values[rows].mean() - values[self.today].mean()
        if fall < least:
            return False
        # A customer's rows are not independent, so the error is added up by customer.
        before, now = (
            np.bincount(self.customers[r], values[r] - values[r].mean(), self.customers.max() + 1) / len(r)
            for r in (rows, self.today)
        )
        return bool(fall >= _STANDARD_ERRORS * np.linalg.norm(before - now))


def _levels(values: np.ndarray, categorical: bool) -> np.ndarray:
    """Numbers are put into bins. A common or extreme value, such as a fee of 0, has a bin of its own."""
    some = values[:: len(values) // 20_000 + 1]
    if not categorical and len(known := some[~np.isnan(some)]):
        edges = np.unique(np.quantile(known, np.linspace(0, 1, _BINS + 1), method="lower"))
        bins = np.searchsorted(edges, values) + np.searchsorted(edges, values, "right")
        values = np.where(np.isnan(values), -1, bins)
    return factorize(values)[0]
