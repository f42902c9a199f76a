"""Boosted stumps as a scikit-learn estimator."""

from dataclasses import replace
from typing import Any

import numpy as np

from forewarn.errors import InputError, check_choice
from forewarn.estimators.classifier import Classifier, Training
from forewarn.fitted.predictors import Additive, Term, Transform
from forewarn.learners.elbow import elbow
from forewarn.learners.linear.ridge import fit_ridge
from forewarn.learners.options import is_count
from forewarn.learners.stumps.boosting import StumpSettings
from forewarn.learners.stumps.learner import StumpLearner

_FURTHER = StumpSettings(trees=4000, plain_trees=StumpSettings.trees, rescan_every=10, patience=200)


class AdditiveClassifier(Classifier):
    """Boosted one-split trees, collapsed into a step function for each column. Values may be missing.

    Cross-validation chooses how many of the `trees` to keep, unless `cv` is None. By default it tries 400,
    and more while they still help. With `top`, a number or "elbow", only the most influential columns are
    kept, and `refit` says which model is fitted on them: "stumps" or "ridge". `influence_` has a percentage
    for every column, from the fit on all of them.
    """

    _allows_nan = True

    def __init__(
        self,
        trees: int | None = None,
        shrinkage: float = 0.05,
        subsample: float = 0.5,
        min_rows: int = 10,
        *,
        top: int | str | None = None,
        refit: str = "stumps",
        penalty: float = 0.001,
        rescan_every: int | None = None,
        patience: int | None = None,
        cv: Any = 5,
        prepare: Any = None,
        random_state: Any = 0,
    ) -> None:
        self.trees = trees
        self.shrinkage = shrinkage
        self.subsample = subsample
        self.min_rows = min_rows
        self.top = top
        self.refit = refit
        self.penalty = penalty
        self.rescan_every = rescan_every
        self.patience = patience
        self.cv = cv
        self.prepare = prepare
        self.random_state = random_state

    def _fit(self, training: Training) -> None:
        learner, folds = (
            StumpLearner(self._settings(training.seed)),
            self._folds(training, self.cv is not None),
        )
        learner.fit(folds)
        self.influence_ = learner.stumps.influence()
        kept = self._most_influential()
        self.selected_ = [training.names[column] for column in kept]
        if self.refit == "ridge":
            self.model_ = self._ridge(training.x[:, kept], training)
        elif self.top is None or not kept:
            self.model_ = learner.stumps.collapse(training.names)
        else:
            learner.fit(folds.narrowed(kept))
            self.model_ = learner.stumps.collapse(self.selected_)
        stumps, validation = learner.stumps, learner.validation
        self.trees_, self.training_curve_ = len(stumps.stumps), (validation or stumps).training_curve
        self.validation_curve_ = validation.validation_curve if validation else None

    def _log_odds(self, x: np.ndarray) -> np.ndarray:
        used = set(self.model_.columns)
        columns = {
            name: x[:, place].astype(float) for place, name in enumerate(self.columns_) if name in used
        }
        return self.model_.log_odds(columns, len(x))

    def _settings(self, seed: int) -> StumpSettings:
        check_choice("refit", self.refit, ("stumps", "ridge"))
        if not (self.top in (None, "elbow") or is_count(self.top)):
            raise InputError(f"top cannot be {self.top!r}. Give a whole number, 1 or more, 'elbow' or None.")
        # Steps that suit a small table leave a large one underfitted after the usual number of trees.
        defaults = _FURTHER if self.trees is None and self.cv is not None else StumpSettings()
        optional = {"trees": self.trees, "rescan_every": self.rescan_every, "patience": self.patience}
        given: dict[str, Any] = {name: value for name, value in optional.items() if value is not None}
        return replace(
            defaults,
            shrinkage=self.shrinkage,
            subsample=self.subsample,
            min_rows=self.min_rows,
            seed=seed,
            **given,
        )

    def _most_influential(self) -> list[int]:
        ranked = np.argsort(-self.influence_, kind="stable")[: np.count_nonzero(self.influence_)]
        count = elbow(self.influence_[ranked]) if isinstance(self.top, str) else self.top
        return ranked[:count].tolist()

    def _ridge(self, x: np.ndarray, training: Training) -> Additive:
        """A missing value is taken as its column's mean."""
        present = ~np.isnan(x)
        means = training.weights @ np.where(present, x, 0.0) / (training.weights @ present)
        fit = fit_ridge(np.where(present, x, means), training.y, training.weights, self.penalty)
        terms = (
            Term(name, Transform(mean, -np.inf, np.inf), weight, mean)
            for name, weight, mean in zip(self.selected_, fit.coefficients.tolist(), means.tolist())
        )
        return Additive(fit.intercept + float(fit.coefficients @ means), tuple(terms))
