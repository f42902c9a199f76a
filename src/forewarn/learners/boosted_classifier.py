"""Tuned LightGBM as a scikit-learn estimator."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from forewarn.learners.boosted import ensemble, gains
from forewarn.learners.estimator import Classifier, Training
from forewarn.learners.tuning import BOUNDS, Tuning, inside_bounds, starting_parameters, tune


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
        fixed, folds = dict(self.parameters or {}), self._folds(training)
        bounds = {
            name: bound for name, bound in {**BOUNDS, **(self.bounds or {})}.items() if name not in fixed
        }
        start = inside_bounds(starting_parameters(*training.x.shape), self.bounds or {}) | fixed
        tuning = Tuning(
            start, bounds, self.metric, self.random_trials, self.guided_trials, self.budget, self._seed()
        )
        tuned = tune(folds, len(self.classes_), tuning)
        self.best_params_, self.trials_ = tuned.parameters, tuned.trials
        self.oof_ = folds.out_of_fold([fit.log_odds for fit in tuned.fits])
        self.ensemble_ = ensemble(training.names, tuned.texts)
        self.influence_ = gains(tuned.texts)

    def _log_odds(self, x: np.ndarray) -> np.ndarray:
        return self.ensemble_.predict(x, raw_score=True)
