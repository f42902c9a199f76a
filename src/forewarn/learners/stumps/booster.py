"""Gradient boosting with one split a tree (Friedman 2001, 2002).

Each tree takes a random sample of the rows, finds the split that best fits their residuals by
least squares, and moves each side's margin by a shrunken Newton step.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from forewarn.errors import InputError
from forewarn.learners.linear.sources import contiguous
from forewarn.learners.options import check_count, check_share
from forewarn.learners.stumps import kernels
from forewarn.learners.stumps.bins import MISSING, SLOTS, Bins
from forewarn.learners.stumps.losses import LOOPS
from forewarn.parallel import in_threads, spans
from forewarn.tasks import YES_NO, OneMargin

_CELLS_PER_TASK = 500_000
_LARGEST_LEAF = 1.0  # a Newton step overshoots on a side that is almost all one class


@dataclass(frozen=True)
class StumpSettings:
    trees: int = 400
    shrinkage: float = 0.05
    subsample: float = 0.5
    min_rows: int = 10
    """On each side of a split, expected in a tree's sample. A row of weight 2 counts twice."""
    seed: int = 0
    bins: int = MISSING
    rescan_every: int = 1
    """How often every column is scored. The trees in between score the columns that last did best."""
    shortlist: int = 8
    """The most columns that one of those trees scores."""
    patience: int | None = None
    """Validation stops after about this many trees with no gain."""
    plain_trees: int = 0
    """This many come first, with every column scored and no heed to `patience`."""
    task: OneMargin = YES_NO

    def __post_init__(self) -> None:
        for option in ("trees", "min_rows", "rescan_every", "shortlist"):
            check_count(option, getattr(self, option))
        check_count("seed", self.seed, 0)
        check_share("shrinkage", self.shrinkage)
        check_share("subsample", self.subsample)
        if self.bins not in range(2, MISSING + 1):
            raise InputError(f"bins cannot be {self.bins!r}. Give a whole number from 2 to {MISSING}.")
        if self.patience is not None:
            check_count("patience", self.patience)


class Stump(NamedTuple):
    column: int
    split: int
    """The last bin on the left, plus `SLOTS` if missing values go left too."""
    left: float
    right: float
    gain: float
    """The fall in the residuals' squared error. With none, no split was possible and nothing moves."""


class ScoredRows:
    """Binned rows, with their predictions and their summed loss after each tree."""

    def __init__(
        self, codes: np.ndarray, y: np.ndarray, weights: np.ndarray, intercept: float, task: OneMargin
    ) -> None:
        self.codes, self.loops = codes, LOOPS[type(task)]
        self.y, self.weights = (np.require(values, np.float64, ["C", "W"]) for values in (y, weights))
        self.predictions = np.full(len(y), task.predictions(np.array(intercept)))
        self.losses = [task.deviance(self.y, np.array(intercept), self.weights) / 2]

    def add(self, stump: Stump) -> None:
        column, split, left, right, _ = stump
        change = self.loops.add_stump(
            self.codes[column], split, left, right, self.y, self.weights, self.predictions
        )
        self.losses.append(self.losses[-1] + change)


class Booster:
    """It keeps the rows' bins, not `x`."""

    def __init__(self, x: np.ndarray, y: np.ndarray, weights: np.ndarray, settings: StumpSettings) -> None:
        if not weights.sum() > 0:
            raise InputError("Every training row has a weight of zero. Give some rows a positive weight.")
        self.settings, self.intercept = settings, settings.task.null_margin(y, weights)
        self.bins = Bins.of(contiguous(x), weights, settings.bins)
        self.training = self.scored_rows(x, y, weights)
        self.stumps: list[Stump] = []
        rows, columns = x.shape
        self._rows = np.arange(rows, dtype=np.uint32)
        self._residuals, self._curvatures = np.empty(rows), np.empty(rows)
        self._gains, self._splits = np.zeros(columns), np.zeros(columns, np.int64)
        self._lanes = np.zeros((kernels.LANES, SLOTS + 8))  # padded, to keep lanes in different cache sets
        self._tasks = [np.arange(columns)[task] for task in spans(columns, max(8, _CELLS_PER_TASK // rows))]
        self._random = np.random.default_rng(settings.seed)
        self.shares = np.concatenate(in_threads(self._bin_weights, self._tasks)) / weights.sum()
        # Weights that average under 1 are taken as relative, so that scaling them down forbids no split.
        counted_rows = max(weights.sum(), np.count_nonzero(weights))
        self._least_share = float(settings.min_rows / settings.subsample / counted_rows / kernels.TIE)

    def scored_rows(self, x: np.ndarray, y: np.ndarray, weights: np.ndarray) -> ScoredRows:
        """Rows as they stand before the first tree."""
        return ScoredRows(self.bins.codes(contiguous(x)), y, weights, self.intercept, self.settings.task)

    def grow(self) -> Stump:
        stump = self._fit_stump(self._sample())
        self.training.add(stump)
        self.stumps.append(stump)
        return stump

    def _sample(self) -> np.ndarray:
        if self.settings.subsample == 1:
            return self._rows
        seed = np.uint64(self._random.bit_generator.random_raw())
        return self._rows[: kernels.draw_rows(seed, float(self.settings.subsample), self._rows)]

    def _fit_stump(self, rows: np.ndarray) -> Stump:
        training, residuals, curvatures = self.training, self._residuals, self._curvatures
        residual, curvature, weight = training.loops.fill_gradients(
            rows, training.y, training.weights, training.predictions, residuals, curvatures
        )
        column = self._best_column(rows, residual)
        split, gain = int(self._splits[column]), float(self._gains[column])
        if not gain > 0:
            return Stump(0, 0, 0.0, 0.0, 0.0)
        left = kernels.sum_left(training.codes[column], split, rows, residuals, curvatures)
        right = residual - left[0], curvature - left[1]
        return Stump(column, split, self._leaf(*left, weight), self._leaf(*right, weight), gain / weight)

    def _leaf(self, residual: float, curvature: float, weight: float) -> float:
        step = self.settings.shrinkage * residual / (curvature + 1e-9 * weight)  # a side may be empty
        return min(max(step, -_LARGEST_LEAF), _LARGEST_LEAF)

    def _best_column(self, rows: np.ndarray, residual: float) -> int:
        if max(len(self.stumps) - self.settings.plain_trees, 0) % self.settings.rescan_every:
            return self._best_of_shortlist(rows, residual)
        in_threads(lambda task: self._score(task, rows, residual, self._lanes.copy()), self._tasks)
        return int(np.argmax(self._gains * kernels.TIE >= self._gains.max()))

    def _best_of_shortlist(self, rows: np.ndarray, residual: float) -> int:
        """Lazy greedy: gains mostly fall, so a fresh gain above every stale one is probably the best."""
        fresh: list[int] = []
        for _ in range(self.settings.shortlist):
            leader = int(self._gains.argmax())
            if leader in fresh:
                break
            self._score(np.array([leader]), rows, residual, self._lanes)
            fresh.append(leader)
        return max(fresh, key=self._gains.__getitem__)

    def _score(self, columns: np.ndarray, rows: np.ndarray, residual: float, lanes: np.ndarray) -> None:
        binned = self.training.codes, self.bins.counts, self.shares
        sample = rows, self._residuals, residual
        kernels.score_columns(columns, *binned, *sample, self._least_share, lanes, self._gains, self._splits)

    def _bin_weights(self, columns: np.ndarray) -> np.ndarray:
        sums, lanes = np.empty((len(columns), SLOTS)), self._lanes.copy()
        for place, column in enumerate(columns):
            kernels.fill_histogram(
                self.training.codes[column], MISSING - 1, self._rows, self.training.weights, lanes
            )
            sums[place] = lanes[0, :SLOTS]
        return sums
