"""What the drivers of the three learners have in common. `train` and the estimators both use them."""

from typing import Protocol

import numpy as np

from forewarn.learners.folds import Folds


class Learner(Protocol):
    margins: np.ndarray
    """Out of fold, from the last `fit` that had splits, and NaN for rows that no fold validated."""

    def fit(self, folds: Folds) -> None:
        """Choose by validation how complex the model should be, and fit it."""

    def refit(self, folds: Folds) -> None:
        """Fit the model again with the same choices, to other rows of the same columns."""
