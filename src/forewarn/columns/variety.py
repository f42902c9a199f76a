"""Whether a column differs on nearly every row, in little memory and whatever the order of the rows."""

import numpy as np
import polars as pl

from forewarn.io.raw import as_strings

_SAMPLE, _ENOUGH_ROWS, _NEARLY_ALL = 20_000, 100, 0.9


class Variety:
    """Keeps the distinct hashes in the lowest `_SAMPLE / filled` of their range.

    That range only narrows as rows are added, so any batches leave the same hashes. A column with no
    repeats leaves about `_SAMPLE` of them, give or take 1%.
    """

    def __init__(self) -> None:
        self._filled, self._hashes = 0, np.empty(0, np.uint64)

    def add(self, column: pl.Series) -> None:
        text = as_strings(column)
        hashes = text.hash().filter(text != "").to_numpy()
        self._take(hashes, len(hashes))

    def merge(self, other: "Variety") -> None:
        self._take(other._hashes, other._filled)

    def _take(self, hashes: np.ndarray, filled: int) -> None:
        self._filled += filled
        highest = np.uint64((2**64 - 1) * _SAMPLE // max(self._filled, _SAMPLE))
        self._hashes = np.union1d(self._hashes[self._hashes <= highest], hashes[hashes <= highest])

    @property
    def is_unique(self) -> bool:
        return self._filled >= _ENOUGH_ROWS and len(self._hashes) >= _NEARLY_ALL * min(self._filled, _SAMPLE)
