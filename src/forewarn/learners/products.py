"""Products of every column with a few vectors, in one pass that centres the columns as it reads them."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from forewarn.errors import InputError
from forewarn.learners.sources import ColumnSource, contiguous
from forewarn.learners.tiles import sum_over_tiles
from forewarn.parallel import spans, summing_kernel

_BLOCK_CELLS = 50_000  # a centred block stays in the second-level cache until BLAS has read it


@dataclass(frozen=True)
class Scaling:
    """Weighted means and population standard deviations. A constant column has a scale of 1."""

    means: np.ndarray
    scales: np.ndarray
    varies: np.ndarray

    @classmethod
    def of(cls, source: ColumnSource, weights: np.ndarray) -> "Scaling":
        moments = [_moments(block, weights) for block in source.blocks()]
        means, variances = np.concatenate(moments, axis=1)
        if not np.isfinite(variances).all():
            name = source.names[int(np.argmin(np.isfinite(variances)))]
            raise InputError(f"Column {name!r} has a missing, infinite or huge value. Fill it or drop it.")
        varies = variances > 0
        return cls(means, np.sqrt(np.where(varies, variances, 1.0)), varies)

    def __getitem__(self, positions: np.ndarray | list[int]) -> "Scaling":
        return Scaling(self.means[positions], self.scales[positions], self.varies[positions])

    def standardise(self, x: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
        """The columns of `x` as float64 rows."""
        z = np.subtract(x.T, self.means[:, None], out=np.empty(x.T.shape) if out is None else out)
        z *= (1 / self.scales)[:, None]
        return z


def centred_products(
    x: np.ndarray, centres: np.ndarray, weights: np.ndarray, vectors: Callable[[slice], np.ndarray]
) -> np.ndarray:
    """With `c = x - centres`: the rows of `vectors @ c`, then `weights @ c**2`. Vectors come by the tile."""
    x = contiguous(x).view()
    x.flags.writeable = False  # one compiled signature, whoever owns the memory
    multiply = _by_columns if x.flags.f_contiguous else _by_rows
    return sum_over_tiles(lambda rows: multiply(x, rows, centres, weights[rows], vectors(rows)), len(x))


def _by_rows(
    x: np.ndarray, rows: slice, centres: np.ndarray, weights: np.ndarray, vectors: np.ndarray
) -> np.ndarray:
    sums, height = np.zeros((len(vectors) + 1, x.shape[1])), max(16, _BLOCK_CELLS // x.shape[1])
    block = np.empty((min(height, len(weights)), x.shape[1]))
    for span in spans(len(weights), height):
        centred = block[: span.stop - span.start]
        _centre_rows(x[rows][span], centres, weights[span], centred, sums[-1])
        sums[:-1] += vectors[:, span] @ centred
    return sums


def _by_columns(
    x: np.ndarray, rows: slice, centres: np.ndarray, weights: np.ndarray, vectors: np.ndarray
) -> np.ndarray:
    sums, width = np.empty((len(vectors) + 1, x.shape[1])), _BLOCK_CELLS // len(weights)
    block = np.empty((min(width, x.shape[1]), len(weights)))
    for span in spans(x.shape[1], width):
        centred = block[: span.stop - span.start]
        _centre_columns(x.T[span], rows.start, centres[span], weights, centred, sums[-1, span])
        np.matmul(vectors, centred.T, out=sums[:-1, span])
    return sums


def _moments(x: np.ndarray, weights: np.ndarray) -> np.ndarray:
    # About one of a column's own values, little cancels and a constant's variance is exactly zero.
    origin = x[int(weights.argmax())].astype(np.float64)
    with np.errstate(invalid="ignore", over="ignore"):
        first, second = centred_products(x, origin, weights, lambda rows: weights[None, rows]) / weights.sum()
        return np.stack([origin + first, second - first**2])


@summing_kernel
def _centre_rows(
    x: np.ndarray, centres: np.ndarray, weights: np.ndarray, centred: np.ndarray, squares: np.ndarray
) -> None:
    for row in range(len(x)):
        weight = weights[row]
        for column in range(len(centres)):
            value = x[row, column] - centres[column]
            centred[row, column] = value
            squares[column] += weight * value * value


@summing_kernel
def _centre_columns(
    columns: np.ndarray,
    first_row: int,
    centres: np.ndarray,
    weights: np.ndarray,
    centred: np.ndarray,
    squares: np.ndarray,
) -> None:
    for column in range(len(columns)):
        values, centre, square = columns[column, first_row:], centres[column], 0.0
        for row in range(len(weights)):
            value = values[row] - centre
            centred[column, row] = value
            square += weights[row] * value * value
        squares[column] = square
