"""Products of every column with a few vectors, in one pass that centres the columns as it reads them."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from forewarn.errors import InputError
from forewarn.learners.linear.sources import ColumnSource, contiguous
from forewarn.learners.linear.tiles import sum_over_tiles
from forewarn.parallel import summing_kernel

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
    centres = np.require(centres, np.float64, ["C", "W"])

    def of_tile(rows: slice) -> np.ndarray:
        tile = centres, weights[rows], np.ascontiguousarray(vectors(rows))
        return _by_columns(x.T, rows.start, *tile) if x.flags.f_contiguous else _by_rows(x[rows], *tile)

    return sum_over_tiles(of_tile, len(x))


def _moments(x: np.ndarray, weights: np.ndarray) -> np.ndarray:
    # About one of a column's own values, little cancels and a constant's variance is exactly zero.
    origin = x[int(weights.argmax())].astype(np.float64)
    with np.errstate(invalid="ignore", over="ignore"):
        first, second = centred_products(x, origin, weights, lambda rows: weights[None, rows]) / weights.sum()
        return np.stack([origin + first, second - first**2])


@summing_kernel
def _by_rows(x: np.ndarray, centres: np.ndarray, weights: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    count, width = len(vectors), len(centres)
    sums, height = np.zeros((count + 1, width)), max(16, _BLOCK_CELLS // width)
    block = np.empty((height, width))
    for first in range(0, len(x), height):
        centred, piece = block[: len(x) - first], np.empty((count, min(height, len(x) - first)))
        for row in range(len(centred)):
            weight = weights[first + row]
            for column in range(width):
                value = x[first + row, column] - centres[column]
                centred[row, column] = value
                sums[count, column] += weight * value * value
            for place in range(count):
                piece[place, row] = vectors[place, first + row]
        products = np.dot(piece, centred)
        for place in range(count):
            for column in range(width):
                sums[place, column] += products[place, column]
    return sums


@summing_kernel
def _by_columns(
    columns: np.ndarray, first_row: int, centres: np.ndarray, weights: np.ndarray, vectors: np.ndarray
) -> np.ndarray:
    """A whole tile in one call, since threads that return to Python after each block wait on its lock."""
    count, width = len(vectors), _BLOCK_CELLS // len(weights)
    sums, block = np.empty((count + 1, len(columns))), np.empty((min(width, len(columns)), len(weights)))
    for first in range(0, len(columns), width):
        centred = block[: len(columns) - first]
        for column in range(len(centred)):
            values, centre, square = columns[first + column, first_row:], centres[first + column], 0.0
            for row in range(len(weights)):
                value = values[row] - centre
                centred[column, row] = value
                square += weights[row] * value * value
            sums[count, first + column] = square
        products = np.dot(vectors, centred.T)
        for place in range(count):
            for column in range(len(centred)):
                sums[place, first + column] = products[place, column]
    return sums
