"""Tuned LightGBM as a scikit-learn estimator."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from forewarn.estimators.classifier import Classifier, Training
from forewarn.learners.options import check_count, check_not_negative
from forewarn.learners.trees.ensemble import Ensemble
from forewarn.learners.trees.learner import TreeLearner
from forewarn.learners.trees.openmp import in_new_thread
from forewarn.learners.trees.settings import BOUNDS, check_names, inside_bounds, starting_parameters
from forewarn.learners.trees.tuning import Tuning
from forewarn.tasks import task_of


class BoostedClassifier(Classifier):
    """LightGBM with Bayesian tuning, as an ensemble of one model per fold, averaged in log-odds.

    `bounds` changes or adds ranges, `(low, high)`, or choices, `[a, b]`. `parameters` fixes LightGBM
    settings, which are then not tuned. `budget`, in seconds, replaces `guided_trials`.

    Fitted: `best_params_`, `trials_`, `oof_` (out-of-fold log-odds), `influence_` and `ensemble_`.
    """

    _multiclass = True
    _allows_nan = True

    def __init__(
        self,
        bounds: Mapping[str, Any] | None = None,
        parameters: Mapping[str, Any] | None = None,
        metric: str = "log_loss",
        random_trials: int = 4,
        guided_trials: int = 8,
        budget: float | None = None,
        cv: Any = 8,
        prepare: Any = None,
        random_state: Any = 0,
    ) -> None:
        self.bounds = bounds
        self.parameters = parameters
        self.metric = metric
        self.random_trials = random_trials
        self.guided_trials = guided_trials
        self.budget = budget
        self.cv = cv
        self.prepare = prepare
        self.random_state = random_state

    def _fit(self, training: Training) -> None:
        learner = TreeLearner(task_of(list(map(str, self.classes_))), self._tuning(training))
        learner.fit(folds := self._folds(training))
        self.best_params_, self.trials_, self.oof_ = (
            learner.tuned.parameters,
            learner.tuned.trials,
            learner.margins,
        )
        # A fold that trained on one class is so sure of it that it would drown out the others.
        members = [(text, train) for text, (train, _) in zip(learner.texts, folds.splits)]
        members = [(text, train) for text, train in members if np.ptp(training.y[train])] or members
        self.ensemble_ = Ensemble(training.names, [text for text, _ in members])
        self.influence_ = in_new_thread(lambda: self.ensemble_.influence)
        self._preparations = [training.preparations.get(train.tobytes()) for _, train in members]

    def _log_odds(self, x: np.ndarray) -> np.ndarray:
        return in_new_thread(lambda: self.ensemble_.predict(x))

    def _log_odds_prepared(self, raw: Any) -> np.ndarray:
        """Each fold's model knows only the columns that its own transformer makes."""
        members: list[tuple[Any, Any]] = list(zip(self.ensemble_.boosters, self._preparations))
        scores = (
            in_new_thread(partial(booster.predict, own.transform(raw), raw_score=True))
            for booster, own in members
        )
        return np.asarray(sum(scores)) / len(members)

    def _tuning(self, training: Training) -> Tuning:
        check_count("random_trials", self.random_trials, 0)
        check_count("guided_trials", self.guided_trials, 0)
        if self.budget is not None:
            check_not_negative("budget", self.budget)
        fixed, given = dict(self.parameters or {}), dict(self.bounds or {})
        check_names([*fixed, *given])
        bounds = {name: bound for name, bound in (BOUNDS | given).items() if name not in fixed}
        start = (
            inside_bounds(
                starting_parameters(len(training.x), len(training.names), len(self.classes_)), given
            )
            | fixed
        )
        if any(name.endswith("bagging_fraction") for name in fixed | given):
            start.setdefault("bagging_freq", 1)  # without which LightGBM ignores the fraction
        trials = self.random_trials, self.guided_trials
        return Tuning(start, bounds, self.metric, *trials, self.budget, training.seed)
