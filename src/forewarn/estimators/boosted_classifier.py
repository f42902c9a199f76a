"""Tuned LightGBM as a scikit-learn estimator."""

import re
from collections.abc import Mapping
from difflib import get_close_matches
from functools import cache
from typing import Any

import lightgbm
import numpy as np

from forewarn.errors import InputError, listing
from forewarn.estimators.classifier import Classifier, Training
from forewarn.learners.options import check_count, check_not_negative
from forewarn.learners.trees.ensemble import Ensemble
from forewarn.learners.trees.fold_datasets import FoldDatasets, Shared
from forewarn.learners.trees.tuning import BOUNDS, Tuning, inside_bounds, starting_parameters, tune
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
        tuning, folds = self._tuning(training), self._folds(training)
        # LightGBM sorts the rows that it takes from shared bins, and a splitter need not.
        ordered = all((np.diff(rows) > 0).all() for split in folds.splits for rows in split)
        shared = [Shared(lambda: training.x)] if self.prepare is None and ordered else []
        tuned = tune(
            FoldDatasets(folds, shared, own=not shared), task_of(list(map(str, self.classes_))), tuning
        )
        self.best_params_, self.trials_ = tuned.parameters, tuned.trials
        self.oof_ = folds.out_of_fold([fit.margins for fit in tuned.fits])
        # A fold that trained on one class is so sure of it that it would drown out the others.
        members = [(text, train) for text, (train, _) in zip(tuned.texts, folds.splits)]
        members = [(text, train) for text, train in members if np.ptp(training.y[train])] or members
        self.ensemble_ = Ensemble(training.names, [text for text, _ in members])
        self.influence_ = self.ensemble_.influence
        self._preparations = [training.preparations.get(train.tobytes()) for _, train in members]

    def _log_odds(self, x: np.ndarray) -> np.ndarray:
        return self.ensemble_.predict(x)

    def _log_odds_prepared(self, raw: Any) -> np.ndarray:
        """Each fold's model knows only the columns that its own transformer makes."""
        members: list[tuple[Any, Any]] = list(zip(self.ensemble_.boosters, self._preparations))
        scores = (booster.predict(own.transform(raw), raw_score=True) for booster, own in members)
        return np.asarray(sum(scores)) / len(members)

    def _tuning(self, training: Training) -> Tuning:
        check_count("random_trials", self.random_trials, 0)
        check_count("guided_trials", self.guided_trials, 0)
        if self.budget is not None:
            check_not_negative("budget", self.budget)
        fixed, given = dict(self.parameters or {}), dict(self.bounds or {})
        _check_names([*fixed, *given])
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


def _check_names(names: list[str]) -> None:
    """LightGBM passes over a misspelt name in silence, and an alias where the main name is set too."""
    for name in names:
        if name not in _setting_names():
            near = get_close_matches(name, _setting_names(), cutoff=0.4) or list(BOUNDS)
            raise InputError(f"{name!r} is not the main name of a LightGBM setting. Try {listing(near)}.")


@cache
def _setting_names() -> list[str]:
    """A saved model lists them all."""
    quiet = {"verbosity": -1}
    booster = lightgbm.Booster(quiet, lightgbm.Dataset(np.eye(2), np.zeros(2), params=quiet))
    return re.findall(r"^\[(\w+): ", booster.model_to_string(), re.MULTILINE)
