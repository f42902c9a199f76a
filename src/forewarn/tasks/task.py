"""What the learners, the scorer and the backtest may ask of a task.

Models add up *margins*, such as log-odds. The task's link turns a margin into a *prediction*, such as a
probability.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np


@dataclass(frozen=True)
class Task(ABC):
    classes: tuple[str, ...] = ()
    loss_name: ClassVar[str] = "log loss"
    metrics: ClassVar[tuple[str, ...]] = ("log_loss",)
    """The values of `--metric` that can guide tuning. "log_loss" stands for the task's own loss."""
    least_label: ClassVar[float] = 0.0
    """LightGBM's labels are raised to this."""

    @property
    @abstractmethod
    def outputs(self) -> tuple[str, ...]:
        """The names of the columns that scoring writes."""

    @property
    @abstractmethod
    def lightgbm(self) -> dict[str, Any]:
        """The settings under which LightGBM minimises this task's loss."""

    @abstractmethod
    def predictions(self, margins: np.ndarray) -> np.ndarray: ...

    @abstractmethod
    def margins(self, predictions: np.ndarray) -> np.ndarray:
        """The inverse of `predictions`, kept finite."""

    @abstractmethod
    def losses(self, labels: np.ndarray, margins: np.ndarray) -> np.ndarray:
        """Half of each row's deviance, which is 0 for a perfect prediction."""

    @abstractmethod
    def null_margin(self, labels: np.ndarray, weights: np.ndarray) -> Any:
        """The margin of the best prediction that is the same for every row."""

    def mean_loss(self, labels: np.ndarray, margins: np.ndarray, weights: np.ndarray | None = None) -> float:
        return float(np.average(self.losses(labels, margins), weights=weights))

    def deviance(self, labels: np.ndarray, margins: np.ndarray, weights: np.ndarray) -> float:
        return 2 * float((weights * self.losses(labels, margins)).sum())

    def dispersion(self, mean_loss: float) -> float:
        """What losses are divided by to become negative log-likelihoods."""
        return 1.0

    def responses(self, labels: np.ndarray) -> np.ndarray:
        """The values from 0 to 1 that response codes average: a row for each class but the first."""
        return (labels == np.arange(1, len(self.classes))[:, None]).astype(np.float32)


class OneMargin(Task):
    """A task with one margin for each row, which the linear models and the stumps can fit too."""

    @abstractmethod
    def derivatives(
        self,
        labels: np.ndarray,
        margins: np.ndarray,
        weights: np.ndarray,
        residuals: np.ndarray,
        curvatures: np.ndarray,
    ) -> float:
        """Fill in minus the first derivative of each weighted loss, and the second. Return the deviance."""
