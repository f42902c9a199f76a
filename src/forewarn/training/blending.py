"""Weights, slope and intercept that turn out-of-fold log-odds into one calibrated probability."""

from collections.abc import Mapping
from itertools import product

import numpy as np

from forewarn.evaluation.metrics import log_loss
from forewarn.fitted.predictors import Blend, probabilities
from forewarn.learners.linear.ridge import fit_ridge

_SLOPES = (0.05, 1.5)
_TENTHS = 10


def calibrate(
    log_odds: Mapping[str, np.ndarray], shares: Mapping[str, float], y: np.ndarray, weights: np.ndarray
) -> Blend:
    mixed = Blend(dict(shares)).mix(log_odds)
    if mixed.ndim == 2:
        slope = min(np.linspace(0.7, 1.3, 13), key=lambda s: log_loss(y, probabilities(s * mixed), weights))
        return Blend({name: float(slope * share) for name, share in shares.items()})
    # A model with no signal has a slope of noise; the bounds keep that from reversing or inflating it.
    slope = float(np.clip(fit_ridge(mixed[:, None], y, weights, 1e-6).coefficients[0], *_SLOPES))
    intercept = _intercept(slope * mixed, y, weights)
    return Blend({name: slope * share for name, share in shares.items()}, intercept)


def _intercept(offset: np.ndarray, y: np.ndarray, weights: np.ndarray) -> float:
    intercept = 0.0
    for _ in range(30):
        chance = probabilities(offset + intercept)
        step = float(weights @ (y - chance) / (weights @ (chance * (1 - chance)) + 1e-12))
        intercept += min(max(step, -1), 1)
        if abs(step) < 1e-9:
            break
    return intercept


def blend_shares(
    log_odds: Mapping[str, np.ndarray], y: np.ndarray, weights: np.ndarray, units: int
) -> dict[str, float]:
    """The mean of mixtures in tenths, each weighted by its likelihood over `units` independent customers.

    So weights stay near equal until the evidence says otherwise, and a clearly worse model gets none.
    """
    grid = np.array([mix for mix in product(range(_TENTHS + 1), repeat=len(log_odds)) if sum(mix) == _TENTHS])
    stride = len(y) // 50_000 + 1
    stacked, signs, kept = (
        np.array(list(log_odds.values()))[:, ::stride],
        1 - 2 * y[::stride],
        weights[::stride],
    )
    losses = (
        np.array([np.logaddexp(0, signs * (mix / _TENTHS @ stacked)) @ kept for mix in grid]) / kept.sum()
    )
    likelihood = np.exp(-min(units, len(signs)) * (losses - losses.min()))
    shares = likelihood @ grid / (_TENTHS * likelihood.sum())
    shares[shares < 0.05] = 0
    return {name: float(share / shares.sum()) for name, share in zip(log_odds, shares) if share}
