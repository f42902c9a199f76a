"""How many different values a column has, in little memory and whatever the order of the rows."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from forewarn.io.raw import RawTable, as_strings

_SAMPLE, _ENOUGH_ROWS, _NEARLY_ALL = 20_000, 100, 0.9


def value_hashes(column: pl.Series) -> np.ndarray:
    """A uint64 for each row, and 0 for a blank."""
    if column.dtype.is_integer():
        hashes, blank = column.cast(pl.Int64, strict=False, wrap_numerical=True).hash(), column.is_null()
    else:
        text = as_strings(column)
        hashes, blank = text.hash(), text.str.len_bytes().fill_null(0) == 0
    return (hashes.set(blank, 0) if blank.any() else hashes).to_numpy()


class Variety:
    """Keeps the distinct values whose hashes are in the lowest `_SAMPLE / filled` of their range.

    That range only narrows as rows are added, so any batches leave the same values. A column with no
    repeats leaves about `_SAMPLE` of them, give or take 1%.
    """

    def __init__(self, name: str, beside: Sequence[str] = ()) -> None:
        """With columns `beside` it, a value is kept once for each different row that it is on."""
        self._name, self._beside = name, beside
        self.filled = 0
        self._kept = pl.DataFrame(schema={"value": pl.UInt64, "row": pl.UInt64})

    def add(self, raw: RawTable) -> None:
        hashes = raw.study(value_hashes, self._name)
        self.filled += int(np.count_nonzero(hashes))
        # A blank's 0 wraps round. More rows than this means a few values that repeat very often.
        rows = np.flatnonzero(hashes - np.uint64(1) < self._highest)[: 10 * _SAMPLE if self._beside else None]
        others = np.zeros(len(rows), np.uint64)
        for name in self._beside:
            others = others * np.uint64(31) + value_hashes(raw.frame[name].gather(rows))
        self._keep(pl.DataFrame({"value": hashes[rows], "row": others}))

    def merge(self, later: "Variety") -> None:
        self.filled += later.filled
        self._keep(later._kept)

    @property
    def distinct_share(self) -> float:
        """Roughly the number of different values for each filled row."""
        return self._kept["value"].n_unique() / max(min(self.filled, _SAMPLE), 1)

    @property
    def is_unique(self) -> bool:
        return self.filled >= _ENOUGH_ROWS and self.distinct_share >= _NEARLY_ALL

    @property
    def rows_per_value(self) -> float:
        """On how many different rows a value is found, on average. Copies of a row count as one."""
        return self._kept.height / max(self._kept["value"].n_unique(), 1)

    @property
    def _highest(self) -> np.uint64:
        return np.uint64((2**64 - 1) * _SAMPLE // max(self.filled, _SAMPLE))

    def _keep(self, more: pl.DataFrame) -> None:
        known = self._kept.filter(self._kept["value"].to_numpy() <= self._highest)
        self._kept = pl.concat([known, more.filter(more["value"].to_numpy() <= self._highest)]).unique()
