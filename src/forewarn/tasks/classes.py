"""One of three or more classes: log loss, with a margin for each class."""

from typing import Any

import numpy as np

from forewarn.tasks.task import Task


class Classes(Task):
    @property
    def outputs(self) -> tuple[str, ...]:
        return tuple(f"probability_{name}" for name in self.classes)

    @property
    def lightgbm(self) -> dict[str, Any]:
        return {"objective": "multiclass", "num_class": len(self.classes)}

    def predictions(self, margins: np.ndarray) -> np.ndarray:
        odds = np.exp(margins - margins.max(axis=1, keepdims=True))
        return odds / odds.sum(axis=1, keepdims=True)

    def margins(self, predictions: np.ndarray) -> np.ndarray:
        return np.log(np.maximum(predictions, 1e-15))

    def losses(self, labels: np.ndarray, margins: np.ndarray) -> np.ndarray:
        return -self.margins(self.predictions(margins)[np.arange(len(labels)), labels.astype(np.intp)])

    def null_margin(self, labels: np.ndarray, weights: np.ndarray) -> np.ndarray:
        counts = np.bincount(labels.astype(np.intp), weights, len(self.classes)) + 0.5
        return np.log(counts / counts.sum())
