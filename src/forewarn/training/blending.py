"""Weights, slope and intercept that turn out-of-fold margins into one calibrated prediction."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import product

import numpy as np

from forewarn.defaults import DEFAULTS
from forewarn.fitted.predictors import Blend
from forewarn.learners.linear.newton import Objective, minimise
from forewarn.learners.linear.ridge import fit_ridge
from forewarn.tasks import OneMargin
from forewarn.training.examples import Examples

_TENTHS = 10


def blends_of(margins: Mapping[str, np.ndarray], examples: Examples) -> tuple[dict[str, Blend], str]:
    """Each model calibrated alone, the blend if more than one earns a share, and which is the default."""
    blends = {name: calibrate(margins, {name: 1.0}, examples) for name in margins}
    shares = blend_shares(margins, examples) if len(blends) > 1 else dict.fromkeys(blends, 1.0)
    if len(shares) == 1:
        return blends, next(iter(shares))
    return blends | {"blend": calibrate(margins, shares, examples)}, "blend"


def calibrate(margins: Mapping[str, np.ndarray], shares: Mapping[str, float], examples: Examples) -> Blend:
    """Scale the mixture of the models' margins, and shift it, to fit these examples best."""
    task, y, weights = examples.task, examples.labels.astype(np.float64), examples.weights
    mixed = Blend(dict(shares)).mix(margins)
    if not isinstance(task, OneMargin):
        slope = min(np.linspace(0.7, 1.3, 13), key=lambda slope: task.mean_loss(y, slope * mixed, weights))
        return Blend({name: float(slope * share) for name, share in shares.items()})
    slope = float(
        np.clip(
            fit_ridge(mixed[:, None], y, weights, 1e-6, task).coefficients[0], *DEFAULTS.calibration_slopes
        )
    )
    objective = replace(Objective.of(y, weights, 0.0, task), offset=slope * mixed)
    start = task.null_margin(y, weights) - slope * np.average(mixed, weights=weights)
    [intercept] = minimise(objective, lambda rows: np.ones((1, len(y[rows]))), np.array([start])).coefficients
    return Blend({name: slope * share for name, share in shares.items()}, float(intercept))


def blend_shares(margins: Mapping[str, np.ndarray], examples: Examples) -> dict[str, float]:
    """The mean of mixtures in tenths, each weighted by its likelihood over the independent customers.

    So weights stay near equal until the evidence says otherwise, and a clearly worse model gets none.
    """
    grid = np.array([mix for mix in product(range(_TENTHS + 1), repeat=len(margins)) if sum(mix) == _TENTHS])
    task, rows = examples.task, slice(None, None, len(examples) // 50_000 + 1)
    stacked, y, weights = (
        np.array(list(margins.values()))[:, rows],
        examples.labels[rows],
        examples.weights[rows],
    )
    losses = np.array([task.mean_loss(y, mix / _TENTHS @ stacked, weights) for mix in grid])
    likelihood = np.exp(
        -min(examples.units, len(y)) * (losses - losses.min()) / task.dispersion(losses.min())
    )
    shares = likelihood @ grid / (_TENTHS * likelihood.sum())
    shares[shares < DEFAULTS.least_blend_share] = 0
    return {name: float(share / shares.sum()) for name, share in zip(margins, shares) if share}
