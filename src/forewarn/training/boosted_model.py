"""Tuned LightGBM in `train`."""

from functools import partial
from time import monotonic

import numpy as np

from forewarn.findings.records import BoostedSearch, Driver
from forewarn.learners.stumps.boosting import StumpSettings, boost_stumps
from forewarn.learners.trees.boosting import FoldBooster
from forewarn.learners.trees.ensemble import Ensemble
from forewarn.learners.trees.fold_datasets import FoldDatasets, Shared
from forewarn.learners.trees.tuning import Tuning, starting_parameters, tune
from forewarn.training.design import Design
from forewarn.training.effort import Effort

_MAJOR_COLUMNS, _FEWEST_USEFUL_TRIALS, _FEW_ROWS = 24, 4, 10_000


class BoostedModel:
    def __init__(self, design: Design, effort: Effort, names: list[str] | None = None) -> None:
        self.effort, self.classes, names = effort, len(design.examples.classes), names or design.names
        minor = _minor_columns(design, names)
        self._codes = [name for name in names if name not in design.fixed]
        self._major = [name for name in names if name in design.fixed and name not in minor]
        self._minor = [name for name in names if name in design.fixed and name in minor]
        self.names = self._codes + self._major + self._minor
        data = self._data(design, design.validated)
        self.tuning = self._tuning(design)
        self.tuned = tune(data, design.task, self.tuning)
        self.margins = data.folds.out_of_fold([fit.margins for fit in self.tuned.fits])
        self._keep(self.tuned.texts)

    def refit(self, design: Design) -> None:
        booster = FoldBooster(
            self._data(design, None), design.task, self.effort.seed, every_other=self.tuning.every_other
        )
        texts = booster.refit(self.tuned.parameters, self.tuned.trees)
        self._keep(texts)

    def _keep(self, texts: list[str]) -> None:
        self.ensemble = Ensemble(self.names, texts)
        self.predictor, self.influence = self.ensemble.trees, self.ensemble.influence

    def account(self, design: Design) -> BoostedSearch:
        readings, shares = design.readings, self.influence
        top = [place for place in np.argsort(-shares, kind="stable")[:30] if shares[place] > 0]
        drivers = tuple(Driver(self.names[p], readings[self.names[p]], float(shares[p])) for p in top)
        tuned = self.tuned
        return BoostedSearch(
            self.effort.metric, len(self.ensemble.texts), tuple(tuned.trials), drivers, tuned.interrupted
        )

    def _data(self, design: Design, count: int | None) -> FoldDatasets:
        """Every other fold is blind to the minor columns.

        The mix of event types shifts over time more than habits do, which no fold can show, so half of the
        ensemble does not lean on it.
        """
        blocks = ((self._major, 1), (self._minor, 2 if self._major else 1))
        shared = [Shared(partial(design.matrix, names), every) for names, every in blocks if names]
        return FoldDatasets(design.folds(self._codes, count), shared, own=bool(self._codes))

    def _tuning(self, design: Design) -> Tuning:
        effort, rows, columns = self.effort, len(design.y), len(self.names)
        start = starting_parameters(rows, columns, self.classes)
        if design.examples.on_log:
            # Snapshots of one customer repeat each other, and random thresholds cannot memorise them.
            start |= {
                "extra_trees": True,
                "num_leaves": int(np.clip(rows**0.5 / 24, 5, 16)),
                "min_data_in_leaf": int(np.clip(rows / 100, 2, 40)),
                "lambda_l2": 10.0 if rows > 500 else 1.0,
                "feature_fraction": start["feature_fraction"] * 2 / 3,
                "learning_rate": 0.1 if rows > _FEW_ROWS else 0.07,
            }
        trials = effort.trials
        if trials is None:
            # Tuning mostly gains by finding simpler trees, which a blend has in its other models already.
            trials = int(np.clip(6e6 / (rows * (columns + 20) * max(self.classes - 1, 1)), 0, 10))
            trials *= trials >= _FEWEST_USEFUL_TRIALS and len(effort.kinds(self.classes)) == 1
        # A third of the budget is left for the refit and the report.
        seconds = None if effort.budget is None else 0.67 * effort.budget - (monotonic() - effort.began)
        random = 5 if seconds is not None else min(trials, max(3, trials // 3))
        return Tuning(
            start,
            metric=effort.metric,
            random_trials=random,
            guided_trials=trials - random,
            seconds=seconds,
            seed=effort.seed,
            # Random thresholds give smoother effects, which suits few rows, but they miss narrow ones.
            every_other={"extra_trees": True} if rows < _FEW_ROWS else {},
        )


def _minor_columns(design: Design, names: list[str]) -> frozenset[str]:
    """The features of single event types, but for those that a few quick stumps find most use for."""
    if not design.examples.by_type:
        return frozenset()
    settings = StumpSettings(
        trees=60, shrinkage=0.3, seed=design.seed, bins=32, rescan_every=10, task=design.one_margin
    )
    influence = boost_stumps(design.matrix(names), design.y, design.examples.weights, settings).influence()
    major = np.argsort(-influence, kind="stable")[:_MAJOR_COLUMNS]
    return design.examples.by_type - {names[place] for place in major if influence[place] >= 1}
