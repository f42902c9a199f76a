"""Ridge regression with glmnet's objective, reported on the columns' own scale."""

from dataclasses import dataclass

import numpy as np

from forewarn.learners.linear.newton import Iterate, Objective, minimise
from forewarn.learners.linear.products import Scaling
from forewarn.learners.linear.sources import MatrixSource
from forewarn.learners.linear.tiles import one_blas_thread
from forewarn.tasks import YES_NO, OneMargin


@dataclass(frozen=True)
class RidgeFit:
    intercept: float
    coefficients: np.ndarray
    deviance: float

    @classmethod
    def unscaled(cls, optimum: Iterate, scaling: Scaling) -> "RidgeFit":
        coefficients = np.where(scaling.varies, optimum.coefficients[1:] / scaling.scales, 0.0)
        intercept = float(optimum.coefficients[0] - coefficients @ scaling.means)
        return cls(intercept, coefficients, optimum.deviance)

    def margins(self, x: np.ndarray) -> np.ndarray:
        # Unlike `@`, einsum widens float32 as it goes instead of copying the matrix.
        return self.intercept + np.einsum("ij,j->i", x, self.coefficients)


@one_blas_thread()
def fit_ridge(
    x: np.ndarray, y: np.ndarray, weights: np.ndarray, penalty: float = 0.001, task: OneMargin = YES_NO
) -> RidgeFit:
    """Minimise `deviance / (2n) + penalty / 2 * |b|^2` over standardised columns; n is the total weight."""
    objective, source = Objective.of(y, weights, penalty, task), MatrixSource(x)
    scaling = Scaling.of(source, objective.weights)

    def tiles(rows: slice) -> np.ndarray:
        z = np.empty((x.shape[1] + 1, rows.stop - rows.start), order="F" if x.flags.c_contiguous else "C")
        z[0] = 1.0
        scaling.standardise(x[rows], out=z[1:])
        return z

    start = np.append(task.null_margin(y, weights), np.zeros(x.shape[1]))
    return RidgeFit.unscaled(minimise(objective, tiles, start), scaling)
