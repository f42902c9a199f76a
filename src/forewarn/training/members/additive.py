"""Boosted stumps in `train`."""

from dataclasses import replace

import numpy as np

from forewarn.defaults import DEFAULTS
from forewarn.findings.records import Driver, StumpSearch
from forewarn.fitted.predictors import Additive
from forewarn.learners.elbow import elbow
from forewarn.learners.folds import Folds
from forewarn.learners.stumps.boosting import StumpSettings
from forewarn.learners.stumps.learner import StumpLearner
from forewarn.training.design import Design
from forewarn.training.members.member import Member, Predictor


def stump_settings(design: Design) -> StumpSettings:
    """More rows bear larger steps, and have more weak effects to find."""
    shrinkage = float(np.clip(len(design.y) ** 0.5 / 1000, 0.05, 0.4))
    settings = StumpSettings(
        4000, shrinkage, seed=design.seed, patience=DEFAULTS.stump_patience, rescan_every=20
    )
    bins = DEFAULTS.stump_bins_of_log if design.examples.on_log else settings.bins
    return replace(settings, bins=bins, task=design.one_margin)


class AdditiveModel(Member[StumpLearner]):
    name = "additive"

    def account(self) -> StumpSearch:
        design, influence, curves = self.design, self._influence(), self.learner.validation
        readings, steps = design.readings, sorted(self._predictor().steps, key=lambda s: -influence[s.column])
        drivers = (
            Driver(s.column, readings[s.column], influence[s.column], None, s, _span(design.column(s.column)))
            for s in steps[:30]
        )
        assert curves
        training, validation = curves.training_curve.tolist(), curves.validation_curve.tolist()
        return StumpSearch(curves.trees, tuple(training), tuple(validation), tuple(drivers))

    def variants(self) -> dict[str, Predictor]:
        if not self.effort.compare:
            return {}
        influence = self._influence()
        ranked = sorted(influence, key=lambda name: -influence[name])
        top = ranked[: elbow([influence[name] for name in ranked])]
        return {f"additive, top {len(top)}": AdditiveModel(self.design, self.effort, top).predictor}

    def _learner(self) -> StumpLearner:
        return StumpLearner(stump_settings(self.design))

    def _folds(self, refitting: bool) -> Folds:
        return self.design.folds(self.names, factor=DEFAULTS.common_row_factor_of_stumps)

    def _predictor(self) -> Additive:
        return self.learner.stumps.collapse(self.names)

    def _influence(self) -> dict[str, float]:
        return dict(zip(self.names, self.learner.stumps.influence().tolist()))


def _span(values: np.ndarray) -> tuple[float, float] | None:
    known = np.sort(values[np.isfinite(values)])
    return (float(known[len(known) // 200]), float(known[-1 - len(known) // 200])) if len(known) else None
