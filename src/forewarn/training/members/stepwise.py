"""The stepwise model in `train`."""

import numpy as np

from forewarn.defaults import DEFAULTS
from forewarn.findings.records import Driver, StepwiseSearch
from forewarn.fitted.predictors import Additive, Term
from forewarn.learners.folds import Folds
from forewarn.learners.linear.learner import StepwiseLearner
from forewarn.learners.linear.stepwise import PathOptions
from forewarn.training.members.member import Member, Predictor
from forewarn.training.terms import linear_model, linear_terms, retransformed, term_columns


class StepwiseModel(Member[StepwiseLearner]):
    name = "stepwise"
    _terms: list[Term]

    def account(self) -> StepwiseSearch:
        readings, path, validation = self.design.readings, self.learner.path, self.learner.validation
        x, weights = self._selected(self.learner.size), self.learner.path.objective.weights
        spreads = np.sqrt(weights @ (x - weights @ x / weights.sum()) ** 2 / weights.sum())
        drivers = (
            Driver(
                term.column,
                readings[term.column] + ("" if term.transform else " is missing"),
                term.weight * spread,
            )
            for term, spread in zip(self._predictor().terms, spreads.tolist())
        )
        return StepwiseSearch(
            len(self._terms),
            self.learner.size,
            str(self.effort.size),
            float(path.null_deviance),
            tuple(map(float, path.deviances)),
            tuple(map(float, path.improvements)),
            tuple(map(float, validation.deviances if validation else ())),
            tuple(drivers),
        )

    def variants(self) -> dict[str, Predictor]:
        return {
            f"stepwise, {size} features": self._of_size(size)
            for size in (2, 4, 8)
            if size < self.learner.size
        }

    def _learner(self) -> StepwiseLearner:
        effort, on_log = self.effort, self.design.examples.on_log
        most = DEFAULTS.stepwise_features_of_log if on_log else DEFAULTS.stepwise_features_of_table
        most = (effort.max_features or most) if isinstance(effort.size, str) else effort.size
        options = PathOptions(
            DEFAULTS.penalty, most, method=effort.method, same_signs=True, task=self.design.one_margin
        )
        return StepwiseLearner(options, effort.size)

    def _folds(self, refitting: bool) -> Folds:
        design = self.design
        self._terms = retransformed(design, self._terms) if refitting else linear_terms(design, self.names)
        return design.folds(term_columns(design, self._terms), quick=not refitting)

    def _predictor(self) -> Additive:
        return self._of_size(self.learner.size)

    def _of_size(self, size: int) -> Additive:
        path = self.learner.path
        terms = [self._terms[place] for place in path.columns[:size]]
        return linear_model(terms, self._selected(size), path.objective.weights, path.fit(size))

    def _selected(self, size: int) -> np.ndarray:
        return self.learner.path.source.columns(self.learner.path.columns[:size]).astype(np.float64)
