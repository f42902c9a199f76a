"""Boosted stumps in `train`."""

from dataclasses import replace

import numpy as np

from forewarn.findings.records import Driver, StumpSearch
from forewarn.learners.stumps.boosting import StumpSettings, boost_stumps, validate_stumps
from forewarn.training.design import Design
from forewarn.training.effort import Effort


def stump_settings(design: Design, quick: bool = False) -> StumpSettings:
    """More rows bear larger steps, and have more weak effects to find."""
    shrinkage = float(np.clip(len(design.y) ** 0.5 / 1000, 0.05, 0.4)) * (2 if quick else 1)
    return StumpSettings(
        trees=4000,
        shrinkage=shrinkage,
        seed=design.seed,
        patience=100,
        rescan_every=20,
        task=design.one_margin,
    )


class AdditiveModel:
    def __init__(self, design: Design, effort: Effort, names: list[str] | None = None) -> None:
        self.names, settings = names or design.portable_names, stump_settings(design)
        self.validation = validate_stumps(design.folds(self.names, design.validated), settings)
        self.settings = replace(settings, trees=self.validation.trees)
        self.margins = self.validation.margins
        self.refit(design)

    def refit(self, design: Design) -> None:
        stumps = boost_stumps(design.matrix(self.names), design.y, design.examples.weights, self.settings)
        self.influence = dict(zip(self.names, stumps.influence().tolist()))
        self.predictor = stumps.collapse(self.names)

    def account(self, design: Design) -> StumpSearch:
        readings, curves = design.readings, self.validation
        steps = sorted(self.predictor.steps, key=lambda step: -self.influence[step.column])
        drivers = (
            Driver(
                s.column,
                readings[s.column],
                self.influence[s.column],
                None,
                s,
                _span(design.column(s.column)),
            )
            for s in steps[:30]
        )
        return StumpSearch(
            self.settings.trees,
            tuple(map(float, curves.training_curve)),
            tuple(map(float, curves.validation_curve)),
            tuple(drivers),
        )


def _span(values: np.ndarray) -> tuple[float, float] | None:
    known = values[np.isfinite(values)]
    return (float(np.quantile(known, 0.005)), float(np.quantile(known, 0.995))) if len(known) else None
