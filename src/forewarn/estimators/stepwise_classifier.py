"""Forward selection as a scikit-learn estimator."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from forewarn.errors import InputError
from forewarn.estimators.classifier import Training
from forewarn.estimators.ridge_logistic import LinearClassifier
from forewarn.learners.folds import Folds, Rows
from forewarn.learners.linear.learner import StepwiseLearner
from forewarn.learners.linear.sizes import check_size
from forewarn.learners.linear.sources import ColumnSource, SomeRows
from forewarn.learners.linear.stepwise import PathOptions, positions_of
from forewarn.learners.options import is_count


class StepwiseClassifier(LinearClassifier):
    """A ridge logistic model on the few columns that greedy forward selection picks.

    `size` is how many to keep: a number, "all", "cv", "elbow", "peak", "aic", "bic" or "press".
    After fitting, `path_` names the columns in the order chosen, `deviances_` and `improvements_` have
    a value for each, and `selected_` names those kept. `X` may also be a `ColumnSource`.
    """

    def __init__(
        self,
        penalty: float = 0.001,
        size: int | str = "cv",
        max_features: int | None = None,
        min_improve: float = 1e-6,
        start: Sequence[int | str] = (),
        method: str = "exact",
        *,
        cv: Any = 5,
        prepare: Any = None,
        random_state: Any = 0,
    ) -> None:
        self.penalty = penalty
        self.size = size
        self.max_features = max_features
        self.min_improve = min_improve
        self.start = start
        self.method = method
        self.cv = cv
        self.prepare = prepare
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        if not _is_source(X):
            return super().fit(X, y, sample_weight, groups)
        if self.prepare is not None:
            raise InputError("prepare cannot be applied to a column source. Pass a matrix, or prepare=None.")
        labels, weights, groups = self._checked_rows(y, sample_weight, groups)
        first = X.columns([0])
        if len(first) != len(labels):
            raise InputError(
                f"The source has {len(first):,} rows and y has {len(labels):,}. Give a label each."
            )
        self.prepare_, self.columns_, self.n_features_in_ = None, list(X.names), len(X.names)
        self.feature_names_in_ = np.array(self.columns_, dtype=object)
        self._fit(Training(first, self.columns_, labels, weights, groups, X, self._seed()))
        return self

    def decision_function(self, X: Any) -> np.ndarray:
        """The log-odds of `classes_[1]`. A column source is asked only for the selected columns."""
        if not _is_source(X):
            return super().decision_function(X)
        check_is_fitted(self)
        x = X.columns(positions_of(self.selected_, X.names, "The model"))
        return self._fit_on(self.positions_).margins(x)

    def _log_odds(self, x: np.ndarray) -> np.ndarray:
        return self._fit_on(self.positions_).margins(x[:, self.positions_])

    def _fit(self, training: Training) -> None:
        check_size(self.size)
        given = PathOptions(self.penalty, self.max_features, self.min_improve, self.start, self.method)
        for option, most in (("size", self.size), ("max_features", self.max_features)):
            if is_count(most) and len(self.start) > int(most or 0):
                raise InputError(
                    f"start has {len(self.start)} columns, and {option} is {most}. Raise {option}."
                )
        learner = StepwiseLearner(
            replace(given, start=positions_of(self.start, training.names, "start")), self.size
        )
        learner.fit(self._folds(training, self.size == "cv"))
        path, size, validation = learner.path, learner.size, learner.validation
        self.path_ = [training.names[column] for column in path.columns]
        self.deviances_, self.improvements_ = np.array(path.deviances), path.improvements
        self.null_deviance_ = path.null_deviance
        self.validation_deviances_ = None if validation is None else validation.deviances
        self.selected_, self.positions_ = self.path_[:size], path.columns[:size]
        self._keep(path.fit(size), self.positions_)

    def _folds(self, training: Training, validated: bool = True) -> Folds:
        source = training.raw
        if not _is_source(source):
            return super()._folds(training, validated)

        def sides(train: np.ndarray, valid: np.ndarray) -> tuple[Any, Any]:
            return SomeRows(source, train), SomeRows(source, valid)

        y, weights, splits = training.y, training.weights, self._splits(training) if validated else []
        return Folds(y, weights, splits, sides, lambda: Rows(source, y, weights))


def _is_source(x: object) -> bool:
    # A pandas frame with columns called "names" and "blocks" has all three attributes too.
    return isinstance(x, ColumnSource) and callable(x.blocks)
