"""Other models, fitted only to stand beside the chosen one in the backtest."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from forewarn.fitted.predictors import Additive, Trees
from forewarn.learners.elbow import elbow
from forewarn.learners.linear.ridge import fit_ridge
from forewarn.progress import announce
from forewarn.training.additive_model import AdditiveModel
from forewarn.training.design import Design
from forewarn.training.effort import Effort
from forewarn.training.stepwise_model import PENALTY, StepwiseModel
from forewarn.training.terms import linear_model, linear_terms, term_columns


def ridge_on(design: Design, names: Sequence[str]) -> Additive:
    """With no names, the base rate."""
    terms, weights = linear_terms(design, names), design.examples.weights
    x = design.matrix(term_columns(design, terms))
    return linear_model(terms, x, weights, fit_ridge(x, design.y, weights, PENALTY, design.one_margin))


def comparisons(design: Design, effort: Effort, models: Mapping[str, object]) -> dict[str, Additive | Trees]:
    """Smaller stepwise models cost nothing. The rest are fitted only under `--compare`."""
    others: dict[str, Additive | Trees] = {}
    if isinstance(stepwise := models.get("stepwise"), StepwiseModel):
        sizes = (size for size in (2, 4, 8) if size < stepwise.size)
        others |= {f"stepwise, {size} features": stepwise.of_size(size) for size in sizes}
    if not effort.compare:
        return others
    announce("Fitting the models to compare")
    if len(design.examples.classes) <= 2:
        others["ridge on all candidates"] = ridge_on(design, design.names)
    if isinstance(additive := models.get("additive"), AdditiveModel):
        ranked = sorted(additive.influence, key=lambda name: -additive.influence[name])
        top = ranked[: elbow(np.array([additive.influence[name] for name in ranked]))]
        others[f"additive, top {len(top)}"] = AdditiveModel(design, effort, top).predictor
    plain = [
        name for name in design.names if name not in design.derived or design.derived[name].kind != "code"
    ]
    if "boosted" in models and 0 < len(plain) < len(design.names):
        from forewarn.training.boosted_model import BoostedModel

        others["boosted without response codes"] = BoostedModel(
            design, replace(effort, budget=None), plain
        ).predictor
    return others
