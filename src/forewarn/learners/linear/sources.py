"""Candidate columns that are made a block at a time, so that they never need to fit in memory together."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

import numpy as np

from forewarn.learners.folds import take_rows


@runtime_checkable
class ColumnSource(Protocol):
    """Every matrix has all the rows, and is float32 or float64 with no missing value."""

    @property
    def names(self) -> Sequence[str]: ...

    def blocks(self) -> Iterable[np.ndarray]:
        """Consecutive blocks of columns that cover `names` in order. Called once for each step."""

    def columns(self, positions: Sequence[int]) -> np.ndarray:
        """A few columns, in the order asked for."""


class MatrixSource:
    """A matrix as a source of one block."""

    def __init__(self, x: np.ndarray, names: Sequence[str] | None = None) -> None:
        self.x = contiguous(x)
        self.names = [f"x{place}" for place in range(x.shape[1])] if names is None else names

    def blocks(self) -> Iterable[np.ndarray]:
        return [self.x]

    def columns(self, positions: Sequence[int]) -> np.ndarray:
        return self.x[:, list(positions)]


@dataclass(frozen=True)
class SomeRows:
    """One side of a fold of another source."""

    source: ColumnSource
    rows: np.ndarray

    @property
    def names(self) -> Sequence[str]:
        return self.source.names

    def blocks(self) -> Iterable[np.ndarray]:
        return (take_rows(block, self.rows) for block in self.source.blocks())

    def columns(self, positions: Sequence[int]) -> np.ndarray:
        return take_rows(self.source.columns(positions), self.rows)


def as_source(x: np.ndarray | ColumnSource) -> ColumnSource:
    return MatrixSource(x) if isinstance(x, np.ndarray) else x


def contiguous(x: np.ndarray) -> np.ndarray:
    """`x` itself, unless kernels can't take it as it is."""
    x = x if x.dtype in (np.float32, np.float64) else x.astype(np.float64)
    return x if x.flags.forc else np.asfortranarray(x)
