"""The driver of boosted stumps."""

from dataclasses import dataclass, replace

from forewarn.learners.folds import Folds
from forewarn.learners.stumps.boosting import StumpSettings, StumpValidation, boost_stumps, validate_stumps


@dataclass
class StumpLearner:
    """After fitting, the model is `stumps`. Without splits, it has as many trees as the settings allow."""

    settings: StumpSettings
    validation: StumpValidation | None = None

    def fit(self, folds: Folds) -> None:
        if len(folds):
            self.validation = validate_stumps(folds, self.settings)
            self.margins = self.validation.margins
        self.refit(folds)

    def refit(self, folds: Folds) -> None:
        trees = (self.validation or self.settings).trees
        self.stumps = boost_stumps(folds.whole(), replace(self.settings, trees=trees))
