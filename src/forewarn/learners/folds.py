"""The rows that a learner is given: folds whose matrices are made only when they are used."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

Split = tuple[np.ndarray, np.ndarray]
"""The positions of a fold's training rows and of its validation rows."""
Matrices = Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]
"""From a split to its training and validation matrices. Anything learnt from labels is refitted here."""


@dataclass(frozen=True)
class Rows:
    x: np.ndarray
    y: np.ndarray
    weights: np.ndarray


@dataclass(frozen=True)
class Folds:
    """The validation rows need not cover every row, as with splits that run forward in time."""

    y: np.ndarray
    weights: np.ndarray
    splits: list[Split]
    matrices: Matrices
    whole: Callable[[], Rows]
    """The rows for a model that needs no validation."""
    sampled_weights: np.ndarray | None = None
    """Where training rows are a sample, the larger weights with which they stand for all."""

    @classmethod
    def of_matrix(cls, x: np.ndarray, y: np.ndarray, weights: np.ndarray, splits: list[Split]) -> "Folds":
        def matrices(train: np.ndarray, valid: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            return take_rows(x, train), take_rows(x, valid)

        return cls(y, weights, splits, matrices, lambda: Rows(x, y, weights))

    def __len__(self) -> int:
        return len(self.splits)

    def __getitem__(self, number: int) -> tuple[Rows, Rows]:
        """A fold's training rows and validation rows."""
        train, valid = self.splits[number]
        x, valid_x = self.matrices(train, valid)
        weights = self.weights if self.sampled_weights is None else self.sampled_weights
        return Rows(x, self.y[train], weights[train]), Rows(valid_x, self.y[valid], self.weights[valid])

    def narrowed(self, columns: list[int]) -> "Folds":
        def matrices(train: np.ndarray, valid: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            x, valid_x = self.matrices(train, valid)
            return x[:, columns], valid_x[:, columns]

        def whole() -> Rows:
            rows = self.whole()
            return replace(rows, x=rows.x[:, columns])

        return replace(self, matrices=matrices, whole=whole)

    def out_of_fold(self, predictions: list[np.ndarray]) -> np.ndarray:
        """Each fold's validation predictions in their rows' places, and NaN for rows never validated."""
        gathered = np.full((len(self.y), *predictions[0].shape[1:]), np.nan)
        for (_, valid), predicted in zip(self.splits, predictions):
            gathered[valid] = predicted
        return gathered


def take_rows(x: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """`x[rows]` in the memory order of `x`, which plain indexing loses."""
    return np.take(x.T, rows, axis=1).T if x.flags.f_contiguous else x[rows]
