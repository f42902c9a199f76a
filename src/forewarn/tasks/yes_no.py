"""An outcome that happens or does not: log loss, with log-odds as margins."""

import math
from typing import Any

import numpy as np

from forewarn.parallel import summing_kernel
from forewarn.tasks.task import OneMargin


class YesNo(OneMargin):
    metrics = ("log_loss", "auc")

    @property
    def outputs(self) -> tuple[str, ...]:
        return ("probability",)

    @property
    def lightgbm(self) -> dict[str, Any]:
        return {"objective": "binary"}

    def predictions(self, margins: np.ndarray) -> np.ndarray:
        return 1 / (1 + np.exp(-np.maximum(margins, -700.0)))

    def margins(self, predictions: np.ndarray) -> np.ndarray:
        chances = np.clip(predictions, 1e-15, 1 - 1e-15)
        return np.log(chances / (1 - chances))

    def losses(self, labels: np.ndarray, margins: np.ndarray) -> np.ndarray:
        # This is logaddexp, which NumPy does not vectorise.
        return np.maximum((1.0 - 2.0 * labels) * margins, 0.0) + np.log1p(_lesser_odds(margins))

    def null_margin(self, labels: np.ndarray, weights: np.ndarray) -> float:
        rate = min(max(float((weights * labels).sum() / weights.sum()), 1e-12), 1 - 1e-12)
        return math.log(rate / (1 - rate))

    def derivatives(
        self,
        labels: np.ndarray,
        margins: np.ndarray,
        weights: np.ndarray,
        residuals: np.ndarray,
        curvatures: np.ndarray,
    ) -> float:
        odds = _lesser_odds(margins)
        return _fill_rows(margins, odds, np.log1p(odds), labels, weights, residuals, curvatures)


YES_NO = YesNo(("0", "1"))


def _lesser_odds(margins: np.ndarray) -> np.ndarray:
    """The odds of the less likely class, which neither overflow nor become denormal."""
    return np.exp(-np.minimum(np.abs(margins), 200.0))


@summing_kernel
def _fill_rows(
    margins: np.ndarray,
    odds: np.ndarray,
    least_losses: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray,
    residuals: np.ndarray,
    curvatures: np.ndarray,
) -> float:
    """Returns the deviance."""
    loss = 0.0
    for row in range(len(y)):
        score, likely = margins[row], 1 / (1 + odds[row])
        unlikely = odds[row] * likely
        residuals[row] = weights[row] * (y[row] - (likely if score > 0 else unlikely))
        curvatures[row] = weights[row] * likely * unlikely
        loss += weights[row] * (max((1 - 2 * y[row]) * score, 0.0) + least_losses[row])
    return 2 * loss
