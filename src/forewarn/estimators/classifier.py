"""What the scikit-learn estimators share: checked input, classes, folds, `prepare` and prediction."""

from dataclasses import dataclass, field
from functools import partial
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import _safe_indexing, check_array, check_consistent_length, check_random_state
from sklearn.utils.validation import _check_sample_weight, check_is_fitted, validate_data

from forewarn.errors import InputError, listing
from forewarn.estimators.frames import input_names, naming_bad_column
from forewarn.estimators.labels import check_two_classes, checked_groups, classes_and_labels
from forewarn.estimators.preparation import Preparation
from forewarn.fitted.predictors import probabilities
from forewarn.learners.folds import Folds, Rows, Split
from forewarn.learners.splits import splits_of


@dataclass(frozen=True)
class Training:
    """The checked arguments of `fit`."""

    x: np.ndarray
    """Float32 or float64, after `prepare`."""
    names: list[str]
    y: np.ndarray
    """Each row's position in `classes_`, as float64."""
    weights: np.ndarray
    groups: np.ndarray | None
    raw: Any
    """The input as it came, for `prepare` to be refitted on."""
    seed: int
    preparations: dict[bytes, Preparation] = field(default_factory=dict)
    """Of each fold that has been used, by the bytes of its training rows."""


class Classifier(ClassifierMixin, BaseEstimator):
    """A subclass writes `_fit` and `_log_odds`. Its parameters may include cv, prepare and random_state."""

    _multiclass: ClassVar[bool] = False
    _allows_nan: ClassVar[bool] = False

    cv: Any = 5
    prepare: Any = None
    random_state: Any = 0
    prepare_: Any

    def _fit(self, training: Training) -> None:
        raise NotImplementedError

    def _log_odds(self, x: np.ndarray) -> np.ndarray:
        """A vector for two classes, and a column per class for more."""
        raise NotImplementedError

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Rows that share a value of `groups` stay on one side of every fold."""
        labels, weights, groups = self._checked_rows(y, sample_weight, groups)
        seed = self._seed()
        if self.prepare is None:
            self.prepare_, x = None, self._checked_columns(X, reset=True)
            names = input_names(self)
        else:
            X = X if hasattr(X, "shape") else np.asarray(X)
            validate_data(self, X, skip_check_array=True)
            self.prepare_ = self._preparation(seed)
            x = self.prepare_.fit_transform(X, self.classes_[labels.astype(int)], groups)
            names = self.prepare_.names
        check_consistent_length(x, labels)
        self.columns_ = names
        self._fit(Training(x, names, labels, weights, groups, X, seed))
        return self

    def decision_function(self, X: Any) -> np.ndarray:
        """The log-odds of `classes_[1]`, or a score per class where there are more than two."""
        check_is_fitted(self)
        if self.prepare_ is None:
            return self._log_odds(self._checked_columns(X, reset=False))
        return self._log_odds_prepared(X)

    def _log_odds_prepared(self, raw: Any) -> np.ndarray:
        return self._log_odds(self.prepare_.transform(raw))

    def predict_proba(self, X: Any) -> np.ndarray:
        log_odds = self.decision_function(X)
        if log_odds.ndim == 2:
            return probabilities(log_odds)
        return np.column_stack([probabilities(-log_odds), probabilities(log_odds)])

    def predict(self, X: Any) -> np.ndarray:
        log_odds = self.decision_function(X)
        return self.classes_[log_odds.argmax(axis=1) if log_odds.ndim == 2 else (log_odds > 0).astype(int)]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = self._multiclass
        tags.input_tags.allow_nan = self._allows_nan
        return tags

    def _seed(self) -> int:
        if isinstance(self.random_state, Integral):
            return int(self.random_state)
        return int(check_random_state(self.random_state).randint(2**31 - 1))

    def _folds(self, training: Training, validated: bool = True) -> Folds:
        splits = self._splits(training) if validated else []
        if self.prepare is None:
            return Folds.of_matrix(training.x, training.y, training.weights, splits)

        def matrices(train: np.ndarray, valid: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            groups = None if training.groups is None else training.groups[train]
            labels = self.classes_[training.y[train].astype(int)]
            preparation = self._preparation(training.seed, training.names)
            x = preparation.fit_transform(_safe_indexing(training.raw, train), labels, groups)
            training.preparations[train.tobytes()] = preparation
            return x, preparation.transform(_safe_indexing(training.raw, valid))

        return Folds(
            training.y,
            training.weights,
            splits,
            matrices,
            lambda: Rows(training.x, training.y, training.weights),
        )

    def _splits(self, training: Training) -> list[Split]:
        return splits_of(self.cv, training.y, training.groups, training.seed)

    def _checked_rows(
        self, y: Any, sample_weight: Any, groups: Any
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
        """Labels, weights and groups. Sets `classes_`."""
        self.classes_, labels = classes_and_labels(self, y)
        weights = _check_sample_weight(sample_weight, labels, dtype=np.float64, ensure_non_negative=True)
        self._check_classes(np.bincount(labels, weights))
        return labels.astype(np.float64), weights, checked_groups(groups, labels)

    def _check_classes(self, class_weights: np.ndarray) -> None:
        present = self.classes_[class_weights > 0]
        if not len(present):
            raise InputError("Every sample weight is zero. Give some rows a positive weight.")
        check_two_classes(present)
        if len(self.classes_) > 2 and not self._multiclass:
            raise InputError(
                f"Only binary classification is supported. y has the classes {listing(self.classes_)}: "
                "merge them into two, or use BoostedClassifier."
            )

    def _checked_columns(self, X: Any, reset: bool) -> np.ndarray:
        with naming_bad_column(X, self._allows_nan):
            return np.asarray(validate_data(self, X, reset=reset, **self._array_rules()))

    def _preparation(self, seed: int, layout: list[str] | None = None) -> Preparation:
        numbers = partial(check_array, input_name="X", **self._array_rules())
        return Preparation(self.prepare, numbers, seed, layout)

    def _array_rules(self) -> dict[str, Any]:
        finite = "allow-nan" if self._allows_nan else True
        return {"dtype": [np.float64, np.float32], "ensure_all_finite": finite}
