"""The two loops of boosted stumps that depend on the loss. Each keeps predictions, to avoid exponentials."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from forewarn.learners.stumps.kernels import goes_left
from forewarn.parallel import summing_kernel
from forewarn.tasks import Amount, OneMargin, YesNo


class Loops(NamedTuple):
    fill_gradients: Callable[..., tuple[float, float, float]]
    """Fills in the sampled rows' residuals and curvatures, and returns their sums and that of the weights."""
    add_stump: Callable[..., float]
    """Updates every row's prediction, and returns the change in the summed loss. Leaves are within ±1."""


@summing_kernel
def _log_loss_gradients(
    rows: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray,
    p: np.ndarray,
    residuals: np.ndarray,
    curvatures: np.ndarray,
) -> tuple[float, float, float]:
    residual, curvature, weight = 0.0, 0.0, 0.0
    for place in range(len(rows)):
        row = rows[place]
        own_weight, own_p = weights[row], p[row]
        own_residual, own_curvature = own_weight * (y[row] - own_p), own_weight * own_p * (1 - own_p)
        residuals[place], curvatures[place] = own_residual, own_curvature
        residual, curvature, weight = residual + own_residual, curvature + own_curvature, weight + own_weight
    return residual, curvature, weight


@summing_kernel
def _add_to_probabilities(
    codes: np.ndarray,
    split: int,
    left: float,
    right: float,
    y: np.ndarray,
    weights: np.ndarray,
    p: np.ndarray,
) -> float:
    """Adding v to the log-odds turns p into `p e^v / (1 + u)`, where `u = p (e^v - 1)`, and adds
    `log(1 + u) - y v` to the loss. With that logarithm as the series of `2 atanh(u / (2 + u))`, the loop
    calls no function and so vectorises.
    """
    left_odds, right_odds, change = np.exp(left), np.exp(right), 0.0
    for row in range(len(codes)):
        is_left = goes_left(codes[row], split)
        leaf, odds = (left if is_left else right), (left_odds if is_left else right_odds)
        u = p[row] * (odds - 1)
        p[row] = min(p[row] * odds / (1 + u), 1 - 1e-15)  # a p of exactly 1 could never fall again
        t = u / (2 + u)
        s = t * t
        series = 1 / 7 + s * (1 / 9 + s * (1 / 11 + s * (1 / 13 + s * (1 / 15 + s * (1 / 17)))))
        change += weights[row] * (2 * t * (1 + s * (1 / 3 + s * (1 / 5 + s * series))) - y[row] * leaf)
    return change


@summing_kernel
def _tweedie_gradients(
    rows: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray,
    means: np.ndarray,
    residuals: np.ndarray,
    curvatures: np.ndarray,
) -> tuple[float, float, float]:
    for place in range(len(rows)):
        row = rows[place]
        root = np.sqrt(means[row])
        residuals[place] = weights[row] * (y[row] / root - root)
        curvatures[place] = weights[row] * (y[row] / root + root) / 2
    return residuals[: len(rows)].sum(), curvatures[: len(rows)].sum(), weights[rows].sum()


@summing_kernel
def _add_to_amounts(
    codes: np.ndarray,
    split: int,
    left: float,
    right: float,
    y: np.ndarray,
    weights: np.ndarray,
    means: np.ndarray,
) -> float:
    left_factor, right_factor, change = np.exp(left / 2), np.exp(right / 2), 0.0
    for row in range(len(codes)):
        old = np.sqrt(means[row])
        new = max(old * (left_factor if goes_left(codes[row], split) else right_factor), 1e-40)
        means[row] = new * new
        change += 2 * weights[row] * (new - old) * (1 - y[row] / (old * new))
    return change


LOOPS: dict[type[OneMargin], Loops] = {
    YesNo: Loops(_log_loss_gradients, _add_to_probabilities),
    Amount: Loops(_tweedie_gradients, _add_to_amounts),
}
