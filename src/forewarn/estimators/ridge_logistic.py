"""Ridge logistic regression as a scikit-learn estimator."""

from typing import Any

import numpy as np

from forewarn.estimators.classifier import Classifier, Training
from forewarn.learners.linear.ridge import RidgeFit, fit_ridge


class LinearClassifier(Classifier):
    """A fitted ridge model under scikit-learn's names."""

    def _keep(self, fit: RidgeFit, positions: list[int] | slice) -> None:
        self.coef_ = np.zeros((1, len(self.columns_)))
        self.coef_[0, positions] = fit.coefficients
        self.intercept_, self.deviance_ = np.array([fit.intercept]), fit.deviance

    def _fit_on(self, positions: list[int] | slice) -> RidgeFit:
        return RidgeFit(self.intercept_[0], self.coef_[0, positions], self.deviance_)


class RidgeLogistic(LinearClassifier):
    """Minimises glmnet's `deviance / (2n) + penalty / 2 * |b|^2` over standardised columns.

    After fitting, `coef_` and `intercept_` are on the columns' own scale, and `deviance_` is that of
    the training rows.
    """

    def __init__(self, penalty: float = 0.001, *, prepare: Any = None) -> None:
        self.penalty = penalty
        self.prepare = prepare

    def _fit(self, training: Training) -> None:
        self._keep(fit_ridge(training.x, training.y, training.weights, self.penalty), slice(None))

    def _log_odds(self, x: np.ndarray) -> np.ndarray:
        return self._fit_on(slice(None)).margins(x)
