"""Ridge logistic regression with glmnet's objective, reported on the columns' own scale."""

from dataclasses import dataclass

import numpy as np

from forewarn.learners.linear.newton import Iterate, Problem, minimise, null_log_odds
from forewarn.learners.linear.products import Scaling
from forewarn.learners.linear.sources import MatrixSource
from forewarn.learners.linear.tiles import one_blas_thread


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

    def log_odds(self, x: np.ndarray) -> np.ndarray:
        # Unlike `@`, einsum widens float32 as it goes instead of copying the matrix.
        return self.intercept + np.einsum("ij,j->i", x, self.coefficients)


@one_blas_thread()
def fit_ridge(x: np.ndarray, y: np.ndarray, weights: np.ndarray, penalty: float = 0.001) -> RidgeFit:
    """Minimise `deviance / (2n) + penalty / 2 * |b|^2` over standardised columns; n is the total weight."""
    problem, source = Problem.of(y, weights, penalty), MatrixSource(x)
    scaling = Scaling.of(source, problem.weights)

    def design(rows: slice) -> np.ndarray:
        z = np.empty((x.shape[1] + 1, rows.stop - rows.start), order="F" if x.flags.c_contiguous else "C")
        z[0] = 1.0
        scaling.standardise(x[rows], out=z[1:])
        return z

    start = np.append(null_log_odds(y, weights), np.zeros(x.shape[1]))
    return RidgeFit.unscaled(minimise(problem, design, start), scaling)
