"""Measure how far whole periods fall from a model's total, beyond the chance in each customer."""

import numpy as np

from forewarn.evaluation.backtest import Backtest
from forewarn.fitted.swing import Swing
from forewarn.tasks import Task

_MOST_PERIODS = 48
_AGEING = 0.04
"""A model's level moves by a few percent as the log grows past its training, which no past period shows."""


def unit_variance(task: Task, predictions: np.ndarray) -> np.ndarray:
    """The variance of each outcome. An amount's must still be multiplied by its dispersion."""
    return predictions * (1 - predictions) if task.classes else predictions**1.5


def table_swing(task: Task, labels: np.ndarray, predictions: np.ndarray) -> Swing:
    """A table has no periods, so its swing is only the error that chance left in the model's level."""
    dispersion, mix = _dispersion(task, labels, predictions)
    chance = _chance(task, mix, np.array(len(labels)), predictions.mean())
    return Swing(float(np.sqrt(chance + _AGEING**2)), 1.0, dispersion)


def measured_swing(
    task: Task,
    labels: np.ndarray,
    predictions: np.ndarray,
    horizons: np.ndarray,
    backtest: Backtest,
    backtest_horizons: float,
) -> Swing:
    """From training's out-of-fold predictions, and the backtest's cutoffs.

    `horizons` are the training rows' cutoffs, and `backtest_horizons` the time from the last of them to the
    backtest's last, both counted in horizons.
    """
    dispersion, mix = _dispersion(task, labels, predictions)
    distinct, places = np.unique(horizons, return_inverse=True)
    periods = places * min(len(distinct), _MOST_PERIODS) // len(distinct)
    rows = np.bincount(periods)
    past = np.array([rows, np.bincount(periods, labels) / rows, np.bincount(periods, predictions) / rows])
    slices = [(each.rows, each.base_rate, each.mean_probability) for each in backtest.by_cutoff]
    later = np.array(slices or [(backtest.rows, backtest.base_rate, backtest.mean_probability)], float).T
    count = min(len(distinct), np.ptp(distinct) + 1) + min(later.shape[1], backtest_horizons)
    errors = _squared_errors(task, mix, *np.hstack([past, later]))
    # Only the backtest looked ahead as a forecast does, so where it erred more it counts for half.
    ahead = (errors + _squared_errors(task, mix, *later)) / 2
    beyond_chance, in_all = max(errors, ahead, key=lambda pair: pair[0])
    # The model's level is a mean of these periods, and so has an error of its own, at least that of chance.
    in_all = max(in_all, errors[1] - errors[0])
    size = np.sqrt(max(beyond_chance, 0) + in_all / count + _AGEING**2)
    return Swing(float(size), float(count), dispersion)


def _dispersion(task: Task, labels: np.ndarray, predictions: np.ndarray) -> tuple[float, float]:
    """What `unit_variance` is multiplied by: at a customer's own prediction, and at the mean one."""
    variances = unit_variance(task, predictions)
    dispersion = 1.0 if task.classes else float(((labels - predictions) ** 2).sum() / variances.sum())
    return dispersion, float(dispersion * variances.mean() / unit_variance(task, predictions.mean()))


def _chance(task: Task, mix: float, rows: np.ndarray, expected: np.ndarray) -> np.ndarray:
    """The variance that chance gives the margin of a mean. The formula fails where no outcome is expected."""
    slope = expected * (1 - expected) if task.classes else expected
    return np.minimum(mix * unit_variance(task, expected) / (rows * np.maximum(slope, 1e-12) ** 2), 1.0)


def _squared_errors(
    task: Task, mix: float, rows: np.ndarray, actual: np.ndarray, expected: np.ndarray
) -> np.ndarray:
    """The periods' mean squared error on the scale of margins: less what chance explains, and in all."""
    # Half a row on each side keeps finite the margin of a period that had no outcomes.
    prior = 0.5 if task.classes else expected
    seen, foreseen = (
        task.margins((rows * np.maximum(mean, 0) + prior) / (rows + 1)) for mean in (actual, expected)
    )
    chance, squares = _chance(task, mix, rows, expected), (seen - foreseen) ** 2
    return np.array([np.average(each, weights=rows) for each in (squares - chance, squares)])
