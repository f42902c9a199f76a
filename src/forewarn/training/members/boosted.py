"""Tuned LightGBM in `train`."""

from dataclasses import replace
from time import monotonic

import numpy as np

from forewarn.defaults import DEFAULTS
from forewarn.findings.records import BoostedSearch, Driver
from forewarn.fitted.trees import Trees
from forewarn.learners.folds import Folds
from forewarn.learners.trees.ensemble import Ensemble
from forewarn.learners.trees.learner import TreeLearner
from forewarn.learners.trees.openmp import in_new_thread
from forewarn.learners.trees.settings import starting_parameters
from forewarn.learners.trees.tuning import Tuning
from forewarn.training.design import Design
from forewarn.training.members.member import Member, Predictor


class BoostedModel(Member[TreeLearner]):
    name = "boosted"

    def account(self) -> BoostedSearch:
        readings, tuned = self.design.readings, self.learner.tuned
        shares = in_new_thread(lambda: self._ensemble.influence)
        top = [place for place in np.argsort(-shares, kind="stable")[:30] if shares[place] > 0]
        drivers = tuple(Driver(self.names[p], readings[self.names[p]], float(shares[p])) for p in top)
        return BoostedSearch(
            self.effort.metric, len(self.learner.texts), tuple(tuned.trials), drivers, tuned.interrupted
        )

    def variants(self) -> dict[str, Predictor]:
        plain = [name for name in self.names if name in self.design.fixed]
        if not (self.effort.compare and 0 < len(plain) < len(self.names)):
            return {}
        uncoded = BoostedModel(self.design, replace(self.effort, budget=None), plain)
        return {"boosted without response codes": uncoded.predictor}

    def _suitable(self, design: Design) -> list[str]:
        return design.names

    def _learner(self) -> TreeLearner:
        growth = 1.0 if self.design.examples.on_log else DEFAULTS.table_tree_growth
        return TreeLearner(self.design.task, self._tuning(self.design), growth)

    def _folds(self, refitting: bool) -> Folds:
        design = self.design
        count = (
            max(DEFAULTS.log_tree_models, design.validated) if design.examples.on_log else len(design.splits)
        )
        return design.folds(self.names, count=count if refitting else None)

    def _predictor(self) -> Trees:
        self._ensemble = Ensemble(self.names, self.learner.texts)
        return self._ensemble.trees

    def _tuning(self, design: Design) -> Tuning:
        effort, rows, columns = self.effort, len(design.y), len(self.names)
        classes = len(design.examples.classes)
        start = starting_parameters(rows, columns, classes)
        if design.examples.on_log:
            # Snapshots of one customer repeat each other, and random thresholds cannot memorise them.
            start |= {
                "extra_trees": True,
                "num_leaves": int(np.clip(rows**0.5 / 24, 5, 16)),
                "min_data_in_leaf": int(np.clip(rows / 100, 2, 40)),
                "lambda_l2": 10.0 if rows > 500 else 1.0,
                "feature_fraction": max(DEFAULTS.log_column_share, min(6 / columns, 1)),
                "bin_construct_sample_cnt": 3000,
                "learning_rate": 0.1 if rows > DEFAULTS.smooth_tree_rows else 0.07,
            }
        elif classes == 2:
            # The rarer the outcome, the fewer leaves the same rows can fill.
            start["num_leaves"] = max(6, round(start["num_leaves"] * 2 * float(design.y.std())))
        trials = effort.trials
        if trials is None:
            # Tuning mostly gains by finding simpler trees, which a blend has in its other models already.
            trials = int(np.clip(6e6 / (rows * (columns + 20) * max(classes - 1, 1)), 0, 10))
            trials *= trials >= DEFAULTS.fewest_trials and len(effort.kinds(classes)) == 1
        seconds = (
            None
            if effort.budget is None
            else DEFAULTS.search_share_of_budget * effort.budget - (monotonic() - effort.began)
        )
        random = 5 if seconds is not None else min(trials, max(3, trials // 3))
        return Tuning(
            start,
            metric=effort.metric,
            random_trials=random,
            guided_trials=trials - random,
            seconds=seconds,
            seed=effort.seed,
            interruptible=True,
            every_other={"extra_trees": True} if rows < DEFAULTS.smooth_tree_rows else {},
        )
