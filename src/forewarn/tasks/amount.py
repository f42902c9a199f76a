"""An amount that is often zero and sometimes huge: Tweedie loss of power 1.5, with logarithms as margins.

With `r` as the square root of the prediction, a row's loss is `2 (sqrt(y) - r)^2 / r`.
"""

import math
from typing import Any

import numpy as np

from forewarn.tasks.task import OneMargin

_FARTHEST = 200.0  # margins are clipped here, so that a wild trial step cannot overflow


class Amount(OneMargin):
    loss_name = "Tweedie loss"
    least_label = 1e-12  # LightGBM refuses a fold whose amounts are all zero

    @property
    def outputs(self) -> tuple[str, ...]:
        return ("expected", "low", "high")

    @property
    def lightgbm(self) -> dict[str, Any]:
        return {"objective": "tweedie", "tweedie_variance_power": 1.5}

    def predictions(self, margins: np.ndarray) -> np.ndarray:
        return np.exp(np.clip(margins, -_FARTHEST, _FARTHEST))

    def margins(self, predictions: np.ndarray) -> np.ndarray:
        return np.log(np.maximum(predictions, math.exp(-_FARTHEST)))

    def losses(self, labels: np.ndarray, margins: np.ndarray) -> np.ndarray:
        """A negative amount, such as a net refund, counts as zero."""
        roots = self.predictions(margins / 2)
        return 2 * (np.sqrt(np.maximum(labels, 0)) - roots) ** 2 / roots

    def null_margin(self, labels: np.ndarray, weights: np.ndarray) -> float:
        return math.log(max(float((weights * labels).sum() / weights.sum()), 1e-12))

    def derivatives(
        self,
        labels: np.ndarray,
        margins: np.ndarray,
        weights: np.ndarray,
        residuals: np.ndarray,
        curvatures: np.ndarray,
    ) -> float:
        roots = self.predictions(margins / 2)
        ratios = labels / roots
        np.multiply(weights, ratios - roots, out=residuals)
        np.multiply(weights, (ratios + roots) / 2, out=curvatures)
        return 4 * float(weights @ (ratios + roots - 2 * np.sqrt(labels)))

    def dispersion(self, mean_loss: float) -> float:
        return max(2 * mean_loss, 1e-12)

    def responses(self, labels: np.ndarray) -> np.ndarray:
        """Amounts are capped first, so that one huge customer does not set a level's code."""
        cap = np.quantile(labels[labels > 0], 0.98) if labels.any() else 1.0
        return np.minimum(labels / cap, 1.0)[None].astype(np.float32)
