"""Training and validation rows, with matrices that are made only when a fold is used."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

Split = tuple[np.ndarray, np.ndarray]
"""The positions of a fold's training rows and of its validation rows."""
Matrices = Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]
"""From a split to its training and validation matrices. Anything learnt from labels is refitted here."""


@dataclass(frozen=True)
class Fold:
    x: np.ndarray
    y: np.ndarray
    weights: np.ndarray
    valid_x: np.ndarray
    valid_y: np.ndarray
    valid_weights: np.ndarray
    valid_rows: np.ndarray


@dataclass(frozen=True)
class Folds:
    """The validation rows need not cover every row, as with splits that run forward in time."""

    y: np.ndarray
    weights: np.ndarray
    splits: list[Split]
    matrices: Matrices

    @classmethod
    def of_matrix(cls, x: np.ndarray, y: np.ndarray, weights: np.ndarray, splits: list[Split]) -> "Folds":
        return cls(y, weights, splits, lambda train, valid: (take_rows(x, train), take_rows(x, valid)))

    def __len__(self) -> int:
        return len(self.splits)

    def __getitem__(self, number: int) -> Fold:
        train, valid = self.splits[number]
        x, valid_x = self.matrices(train, valid)
        return Fold(x, self.y[train], self.weights[train], valid_x, self.y[valid], self.weights[valid], valid)

    def __iter__(self) -> Iterator[Fold]:
        return (self[number] for number in range(len(self)))

    def out_of_fold(self, predictions: list[np.ndarray]) -> np.ndarray:
        """Each fold's validation predictions in their rows' places, and NaN for rows never validated."""
        gathered = np.full((len(self.y), *predictions[0].shape[1:]), np.nan)
        for (_, valid), predicted in zip(self.splits, predictions):
            gathered[valid] = predicted
        return gathered


def take_rows(x: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """`x[rows]` in the memory order of `x`, which plain indexing loses."""
    return np.take(x.T, rows, axis=1).T if x.flags.f_contiguous else x[rows]
