"""Newton's method for ridge regression, under a task's loss, on standardised columns.

It minimises `deviance + ridge * |b|^2`, where `ridge` is the penalty times the total weight. That is
glmnet's `deviance / (2n) + penalty / 2 * |b|^2`, times 2n. The first coefficient is the unpenalised
intercept. Gradients and Hessians are those of half the objective.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from scipy.linalg.lapack import dgesv

from forewarn.errors import InputError
from forewarn.learners.linear.tiles import sum_over_tiles
from forewarn.learners.options import check_not_negative
from forewarn.tasks import YES_NO, OneMargin

Tiles = Callable[[slice], np.ndarray]
"""For a tile of rows, a row of ones and then a row for each standardised column."""

_LEAST_PENALTY = 1e-10  # keeps collinear and separating columns solvable when the penalty is 0
_TOLERANCE = 1e-12  # of the Newton decrement, per unit of weight
_MOST_ITERATIONS = 200
_NARROW = 32  # coefficients: up to here, BLAS's general product is faster than its symmetric one
_WIDE = 200  # coefficients: beyond this, a Hessian costs several gradients and is worth reusing


@dataclass(frozen=True)
class Objective:
    """What is minimised: the deviance of these labels, plus the penalty."""

    y: np.ndarray
    weights: np.ndarray
    total: float
    ridge: float
    task: OneMargin
    offset: np.ndarray | None = None

    @classmethod
    def of(cls, y: np.ndarray, weights: np.ndarray, penalty: float, task: OneMargin = YES_NO) -> "Objective":
        check_not_negative("penalty", penalty)
        y, weights = (np.require(values, np.float64, ["C", "W"]) for values in (y, weights))
        total = float(weights.sum())
        if not total > 0:
            raise InputError("Every training row has a weight of zero. Give some rows a positive weight.")
        return cls(y, weights, total, total * max(penalty, _LEAST_PENALTY), task)

    def penalty(self, coefficients: np.ndarray) -> np.ndarray:
        """For a vector of coefficients, or for each column of a matrix of them."""
        slopes = coefficients[1:].T
        return self.ridge * np.vecdot(slopes, slopes)


@dataclass(frozen=True)
class Point:
    """The objective and its derivatives at some coefficients."""

    coefficients: np.ndarray
    deviance: float
    penalised: float
    """The deviance plus the penalty."""
    descent: np.ndarray
    """Minus the gradient."""
    hessian: np.ndarray
    residuals: np.ndarray
    """Minus the derivative of each row's weighted loss, such as `weight * (y - p)`."""
    curvatures: np.ndarray
    """The second derivative of each row's weighted loss."""


@dataclass(frozen=True)
class Iterate:
    """A point and the Newton step from it. Once that step is tiny, its end is the optimum to rounding."""

    point: Point
    step: np.ndarray
    decrement: float
    coefficients: np.ndarray
    deviance: float
    """At the step's end, by the quadratic approximation."""
    converged: bool


def minimise(objective: Objective, tiles: Tiles, start: np.ndarray) -> Iterate:
    for iterate in iterates(objective, tiles, evaluate(objective, tiles, start)):
        last = iterate
    return last


def iterates(objective: Objective, tiles: Tiles, point: Point) -> Iterator[Iterate]:
    """Each iterate up to the converged one, so that a caller can give up on a hopeless fit."""
    previous = 0.0
    for _ in range(_MOST_ITERATIONS):
        step = dgesv(point.hessian, point.descent)[2]  # np.linalg.solve's checks take longer than the solve
        decrement, end = float(step @ point.descent), point.coefficients + step
        deviance = max(point.penalised - decrement - float(objective.penalty(end)), 0.0)
        converged = decrement <= _TOLERANCE * objective.total
        yield Iterate(point, step, decrement, end, deviance, converged)
        if converged:
            return
        still_good = len(step) > _WIDE and decrement < previous / 10
        hessian, previous = point.hessian if still_good else None, decrement
        point = descend(objective, tiles, point.coefficients, step, point.penalised, hessian)


def descend(
    objective: Objective,
    tiles: Tiles,
    start: np.ndarray,
    step: np.ndarray,
    penalised: float,
    hessian: np.ndarray | None = None,
) -> Point:
    """Take the step, shortened until it does not raise the objective."""
    for _ in range(40):
        point = evaluate(objective, tiles, start + step, hessian)
        if point.penalised <= penalised + _TOLERANCE * objective.total:
            break
        step = step / 3
    return point


def evaluate(
    objective: Objective, tiles: Tiles, coefficients: np.ndarray, hessian: np.ndarray | None = None
) -> Point:
    """A `hessian` that is given is kept instead of being computed."""
    size, count = len(coefficients), len(objective.y)
    residuals, curvatures = np.empty(count), np.empty(count)

    def of_tile(rows: slice) -> np.ndarray:
        z = tiles(rows)
        margins = coefficients @ z
        if objective.offset is not None:
            margins += objective.offset[rows]
        sums = np.empty(1 + size + (size * size if hessian is None else 0))
        y, weights = objective.y[rows], objective.weights[rows]
        sums[0] = objective.task.derivatives(y, margins, weights, residuals[rows], curvatures[rows])
        np.matmul(z, residuals[rows], out=sums[1 : 1 + size])
        if hessian is None:
            sums[1 + size :] = _weighted_square(z, curvatures[rows]).ravel()
        return sums

    sums = sum_over_tiles(of_tile, count)
    deviance, descent = float(sums[0]), sums[1 : 1 + size]
    descent[1:] -= objective.ridge * coefficients[1:]
    if hessian is None:
        sums[2 + 2 * size :: size + 1] += objective.ridge  # the diagonal, after the intercept
        hessian = sums[1 + size :].reshape(size, size)
    penalised = deviance + float(objective.penalty(coefficients))
    return Point(coefficients, deviance, penalised, descent, hessian, residuals, curvatures)


def _weighted_square(z: np.ndarray, weights: np.ndarray) -> np.ndarray:
    if len(z) <= _NARROW:
        return (z * weights) @ z.T
    scaled = z * np.sqrt(weights)
    return scaled @ scaled.T
