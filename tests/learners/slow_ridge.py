"""Ridge logistic regression and forward selection, written the obvious way."""

import numpy as np
from scipy.special import expit


def deviance(y, log_odds, weights=1.0):
    return 2 * np.sum(weights * np.logaddexp(0, np.where(y, -log_odds, log_odds)))


def ridge(x, y, weights=None, penalty=0.001, offset=0.0):
    """The intercept, then the coefficients on the columns' own scale."""
    weights = np.ones(len(y)) if weights is None else weights
    means = np.average(x, axis=0, weights=weights) if x.size else np.empty(0)
    scales = np.sqrt(weights @ (x - means) ** 2 / weights.sum())
    z = np.column_stack([np.ones(len(y)), (x - means) / scales])
    prices = np.append(0, np.full(x.shape[1], penalty * weights.sum()))

    def objective(b):
        return deviance(y, z @ b + offset, weights) + prices @ b**2

    b = np.zeros(z.shape[1])
    for _ in range(200):
        p = expit(z @ b + offset)
        hessian = z.T * (weights * p * (1 - p)) @ z + np.diag(prices)
        step = np.linalg.solve(hessian, z.T @ (weights * (y - p)) - prices * b)
        if np.abs(step).max() < 1e-9:
            return np.append(b[0] - b[1:] / scales @ means, b[1:] / scales)
        before = objective(b)
        while objective(b + step) > before + 1e-9:
            step /= 2
        b += step
    raise AssertionError("the reference did not converge")


def log_odds(x, fit):
    return fit[0] + x @ fit[1:]


def ridge_deviance(x, y, weights=None, penalty=0.001, offset=0.0):
    fitted = log_odds(x, ridge(x, y, weights, penalty, offset)) + offset
    return deviance(y, fitted, 1.0 if weights is None else weights)


def additions(x, y, chosen, weights=None, penalty=0.001):
    """The deviance after refitting with each column that varies and copies none of those chosen."""
    counted = x if weights is None else x[weights > 0]
    return {
        column: ridge_deviance(x[:, [*chosen, column]], y, weights, penalty)
        for column, values in enumerate(counted.T)
        if np.ptp(values) and not any(np.array_equal(values, counted[:, other]) for other in chosen)
    }


def forward(x, y, steps, start=(), weights=None):
    chosen = list(start)
    while len(chosen) < steps:
        deviances = additions(x, y, chosen, weights)
        chosen.append(min(deviances, key=deviances.get))
    return chosen


def sample(rows=200, columns=8, seed=0, effects=(1.5, -1.0, 0.6)):
    """Correlated columns on unlike scales, of which the first few matter."""
    rng = np.random.default_rng(seed)
    z = rng.normal(size=(rows, columns)) + 0.4 * rng.normal(size=(rows, 1))
    y = (rng.random(rows) < expit(z[:, : len(effects)] @ effects - 0.3)).astype(int)
    return z * rng.uniform(0.1, 30, columns) + rng.normal(0, 5, columns), y
