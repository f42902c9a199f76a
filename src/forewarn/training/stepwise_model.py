"""The stepwise model in `train`: its size is chosen once, and its features afresh at each fit."""

from typing import Any

import numpy as np

from forewarn.findings.records import Driver, StepwiseSearch
from forewarn.fitted.predictors import Additive
from forewarn.learners.linear.sizes import choose_size, validate_paths
from forewarn.learners.linear.stepwise import forward_path
from forewarn.training.design import Design
from forewarn.training.effort import Effort
from forewarn.training.terms import linear_model, linear_terms, term_columns

PENALTY = 0.001


class StepwiseModel:
    def __init__(self, design: Design, effort: Effort) -> None:
        self.effort = effort
        most = effort.max_features or (12 if design.examples.on_log else 30)
        most = most if isinstance(effort.size, str) else effort.size
        self.options: dict[str, Any] = {
            "penalty": PENALTY,
            "method": effort.method,
            "max_features": most,
            "same_signs": True,
            "task": design.one_margin,
        }
        self.terms = linear_terms(design, design.portable_names)
        columns = term_columns(design, self.terms)
        validation = validate_paths(design.folds(columns, design.validated), **self.options)
        self._search(design, columns)
        self.size = choose_size(effort.size, self.path, validation)
        self.validation_deviances = tuple(map(float, validation.deviances))
        self.margins = validation.margins(min(self.size, len(validation.deviances)))
        self.predictor = self.of_size(self.size)

    def refit(self, design: Design) -> None:
        self.terms = linear_terms(design, design.portable_names)
        self._search(design, term_columns(design, self.terms))
        self.size = min(self.size, len(self.path.columns))
        self.predictor = self.of_size(self.size)

    def of_size(self, size: int) -> Additive:
        terms = [self.terms[place] for place in self.path.columns[:size]]
        return linear_model(terms, self._chosen[:, :size], self._weights, self.path.fit(size))

    def account(self, design: Design) -> StepwiseSearch:
        readings, path = design.readings, self.path
        drivers = (
            Driver(
                term.column,
                readings[term.column] + ("" if term.transform else " is missing"),
                term.weight * spread,
            )
            for term, spread in zip(self.predictor.terms, self._chosen.std(axis=0).tolist())
        )
        return StepwiseSearch(
            len(self.terms),
            self.size,
            str(self.effort.size),
            float(path.null_deviance),
            tuple(map(float, path.deviances)),
            tuple(map(float, path.improvements)),
            self.validation_deviances,
            tuple(drivers),
        )

    def _search(self, design: Design, columns: list[str | np.ndarray]) -> None:
        x, self._weights = design.matrix(columns), design.examples.weights
        self.path = forward_path(x, design.y, self._weights, **self.options)
        self._chosen = x[:, list(self.path.columns)].astype(np.float64)
