"""The driver of LightGBM."""

from dataclasses import dataclass

from forewarn.learners.folds import Folds
from forewarn.learners.trees.boosting import FoldBooster
from forewarn.learners.trees.tuning import Tuning, tune
from forewarn.tasks import Task


@dataclass
class TreeLearner:
    """After fitting, `texts` has LightGBM's model for each fold."""

    task: Task
    tuning: Tuning
    growth: float = 1.0
    """A refit has this many times the trees that validation chose."""

    def fit(self, folds: Folds) -> None:
        self.tuned = tune(self._booster(folds), self.tuning)
        self.texts = [fit.text for fit in self.tuned.fits]
        self.margins = folds.out_of_fold([fit.margins for fit in self.tuned.fits])

    def refit(self, folds: Folds) -> None:
        self.texts = self._booster(folds).refit(self.tuned.parameters, round(self.growth * self.tuned.trees))

    def _booster(self, folds: Folds) -> FoldBooster:
        tuning = self.tuning
        return FoldBooster(folds, self.task, tuning.seed, tuning.metric, tuning.every_other)
