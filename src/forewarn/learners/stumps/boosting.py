"""Boosted stumps: fitting them, choosing how many, and collapsing them into a step function per column."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from forewarn.fitted.predictors import Additive, Step
from forewarn.learners.folds import Folds, Rows
from forewarn.learners.stumps.bins import MISSING, SLOTS, Bins
from forewarn.learners.stumps.booster import Booster, ScoredRows, Stump, StumpSettings
from forewarn.parallel import in_threads

__all__ = ["StumpSettings", "StumpValidation", "Stumps", "boost_stumps", "validate_stumps"]


@dataclass(frozen=True)
class Stumps:
    intercept: float
    stumps: list[Stump]
    bins: Bins
    shares: np.ndarray
    """Each bin's share of the training weight, with a row for each column."""
    training_curve: np.ndarray
    """The mean loss after each tree."""

    @classmethod
    def of(cls, booster: Booster, trees: int) -> "Stumps":
        curve = np.array(booster.training.losses[1 : trees + 1]) / booster.training.weights.sum()
        return cls(booster.intercept, booster.stumps[:trees], booster.bins, booster.shares, curve)

    def influence(self) -> np.ndarray:
        """Each column's percentage of the squared error that the splits removed."""
        columns, gains = [stump.column for stump in self.stumps], [stump.gain for stump in self.stumps]
        totals = np.bincount(columns, gains, minlength=len(self.shares))
        return 100 * totals / (totals.sum() or 1.0)

    def collapse(self, names: Sequence[str]) -> Additive:
        """One step function for each column in use, averaging zero on the training rows."""
        heights = self._heights()
        means = {column: float(self.shares[column] @ by_bin) for column, by_bin in heights.items()}
        steps = (
            self._step(names[column], column, heights[column] - means[column]) for column in sorted(heights)
        )
        return Additive(self.intercept + sum(means.values()), steps=tuple(steps))

    def margins_of_bins(self, codes: np.ndarray) -> np.ndarray:
        effects = (by_bin[codes[column]] for column, by_bin in self._heights().items())
        return sum(effects, np.full(codes.shape[1], self.intercept))

    def _heights(self) -> dict[int, np.ndarray]:
        """For each column in use, what its stumps add to the margin in each bin."""
        heights = {stump.column: np.zeros(SLOTS) for stump in self.stumps if stump.gain}
        for column, split, left, right, _ in (stump for stump in self.stumps if stump.gain):
            missing_left, last = divmod(split, SLOTS)
            heights[column][: last + 1] += left
            heights[column][last + 1 : MISSING] += right
            heights[column][MISSING] += left if missing_left else right
        for column, by_bin in heights.items():
            if not self.shares[column, MISSING]:  # never seen missing, so missing says nothing
                by_bin[MISSING] = self.shares[column] @ by_bin
        return heights

    def _step(self, name: str, column: int, heights: np.ndarray) -> Step:
        jumps = np.flatnonzero(np.diff(heights[: self.bins.counts[column] + 1]))
        thresholds, values = self.bins.thresholds[column, jumps], heights[np.append(0, jumps + 1)]
        return Step(name, tuple(thresholds.tolist()), tuple(values.tolist()), float(heights[MISSING]))


@dataclass(frozen=True)
class StumpValidation:
    training_curve: np.ndarray
    """The mean loss after each tree, over the folds' training rows."""
    validation_curve: np.ndarray
    trees: int
    """Where the validation curve is lowest."""
    margins: np.ndarray
    """Out of fold with that many trees, and NaN for rows that no fold validates."""


def boost_stumps(rows: Rows, settings: StumpSettings) -> Stumps:
    booster = Booster(rows.x, rows.y, rows.weights, settings)
    for _ in range(settings.trees):
        booster.grow()
    return Stumps.of(booster, settings.trees)


def validate_stumps(folds: Folds, settings: StumpSettings) -> StumpValidation:
    """The folds grow side by side, so that patience is judged on their pooled curve."""
    runs = in_threads(lambda number: _FoldRun(folds, number, settings), range(len(folds)))
    grown, best, patience = 0, 0, settings.patience or settings.trees
    while grown < (wanted := min(max(best + patience, settings.plain_trees), settings.trees)):
        grown = wanted
        in_threads(lambda run: run.grow_to(wanted), runs)
        curve = _pooled_curve([run.valid for run in runs])
        best = int(curve.argmin()) + 1
    margins = in_threads(lambda run: Stumps.of(run.booster, best).margins_of_bins(run.valid.codes), runs)
    training_curve = _pooled_curve([run.booster.training for run in runs])
    return StumpValidation(training_curve, curve, best, folds.out_of_fold(margins))


class _FoldRun:
    def __init__(self, folds: Folds, number: int, settings: StumpSettings) -> None:
        train, valid = folds[number]
        self.booster = Booster(
            train.x, train.y, train.weights, replace(settings, seed=settings.seed + number + 1)
        )
        self.valid = self.booster.scored_rows(valid.x, valid.y, valid.weights)

    def grow_to(self, trees: int) -> None:
        while len(self.booster.stumps) < trees:
            self.valid.add(self.booster.grow())


def _pooled_curve(sides: list[ScoredRows]) -> np.ndarray:
    return np.sum([side.losses[1:] for side in sides], axis=0) / sum(side.weights.sum() for side in sides)
