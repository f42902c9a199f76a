"""Products of every column with a few vectors, in one pass that centres the columns as it reads them."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from forewarn.errors import InputError
from forewarn.learners.sources import ColumnSource, contiguous
from forewarn.learners.tiles import sum_over_tiles
from forewarn.parallel import summing_kernel

_STRIP = 448  # rows: four centred columns and three vectors of this length fit in the first-level cache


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
    x, width = contiguous(x), x.shape[1]

    def of_tile(rows: slice) -> np.ndarray:
        tile = vectors(rows)
        # The kernel works on three vectors by four columns, and spills into the margins.
        sums, strip = np.zeros((len(tile) + 3, width + 3)), np.zeros((4, _STRIP))
        _add_products(x, rows.start, centres, weights[rows], tile, strip, sums)
        sums[len(tile)] = sums[-1]
        return sums[: len(tile) + 1, :width]

    return sum_over_tiles(of_tile, len(x))


def _moments(x: np.ndarray, weights: np.ndarray) -> np.ndarray:
    # About one of a column's own values, little cancels and a constant's variance is exactly zero.
    origin = x[int(weights.argmax())].astype(np.float64)
    with np.errstate(invalid="ignore", over="ignore"):
        first, second = centred_products(x, origin, weights, lambda rows: weights[None, rows]) / weights.sum()
        return np.stack([origin + first, second - first**2])


@summing_kernel
def _add_products(
    x: np.ndarray,
    first_row: int,
    centres: np.ndarray,
    weights: np.ndarray,
    vectors: np.ndarray,
    strip: np.ndarray,
    sums: np.ndarray,
) -> None:
    width = x.shape[1]
    for start in range(0, len(weights), _STRIP):
        stop = min(start + _STRIP, len(weights))
        strip_weights = weights[start:stop]
        for group in range(0, width, 4):
            for column in range(group, min(group + 4, width)):
                values, centre, square = x[first_row + start : first_row + stop, column], centres[column], 0.0
                centred = strip[column - group]
                for row in range(len(values)):
                    value = values[row] - centre
                    centred[row] = value
                    square += strip_weights[row] * value * value
                sums[-1, column] += square
            _multiply(vectors, start, stop, strip, sums, group)


@summing_kernel
def _multiply(
    vectors: np.ndarray, start: int, stop: int, strip: np.ndarray, sums: np.ndarray, column: int
) -> None:
    """Twelve sums at a time stay in registers, for seven loads."""
    last = len(vectors) - 1
    for first in range(0, last + 1, 3):
        a = vectors[first, start:stop]
        b = vectors[min(first + 1, last), start:stop]
        c = vectors[min(first + 2, last), start:stop]
        a0 = a1 = a2 = a3 = b0 = b1 = b2 = b3 = c0 = c1 = c2 = c3 = 0.0
        for row in range(len(a)):
            u, v, w = a[row], b[row], c[row]
            z0, z1, z2, z3 = strip[0, row], strip[1, row], strip[2, row], strip[3, row]
            a0, a1, a2, a3 = a0 + u * z0, a1 + u * z1, a2 + u * z2, a3 + u * z3
            b0, b1, b2, b3 = b0 + v * z0, b1 + v * z1, b2 + v * z2, b3 + v * z3
            c0, c1, c2, c3 = c0 + w * z0, c1 + w * z1, c2 + w * z2, c3 + w * z3
        found = (a0, a1, a2, a3, b0, b1, b2, b3, c0, c1, c2, c3)
        for place in range(12):
            sums[first + place // 4, column + place % 4] += found[place]
