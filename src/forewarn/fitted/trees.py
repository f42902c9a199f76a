"""Boosted trees as plain arrays. Scoring and SQL both read them, and neither needs LightGBM."""

from collections.abc import Mapping

import numpy as np
from msgspec import Struct

from forewarn.parallel import in_threads, kernel, spans

LEAF = -1
_ROWS_PER_BLOCK = 512
"""Few enough that a block's columns stay in the processor's cache while every tree reads them."""
_ROWS_PER_TASK = 4_096


class Trees(Struct, frozen=True, eq=False):
    """A sum of decision trees. With several `outputs`, tree `n` adds to output `n % outputs`.

    Each array but `roots` has an entry for every node. A tree lists its splits first, each before its
    children, and then its leaves.
    """

    columns: tuple[str, ...]
    """The columns that some tree splits on."""
    outputs: int
    roots: np.ndarray
    reads: np.ndarray
    """The place in `columns` of a split's column, or `LEAF`."""
    thresholds: np.ndarray
    """A value goes left if, rounded to float32 as it was in training, it is at most this."""
    missing_left: np.ndarray
    left: np.ndarray
    right: np.ndarray
    values: np.ndarray
    """What a leaf adds to the output. For a split, the mean of that over the training rows which reach it."""

    def __post_init__(self) -> None:
        """The kernels trust every position in the arrays, so those of a damaged file are refused here."""
        nodes = self.reads, self.thresholds, self.missing_left, self.left, self.right, self.values
        count, kinds = len(self.reads), [array.dtype.str[1:] for array in (self.roots, *nodes)]
        if kinds != ["i4", "i4", "f4", "b1", "i4", "i4", "f8"] or {array.shape for array in nodes} != {
            (count,)
        }:
            raise ValueError("the arrays of its trees do not match")
        splits = np.flatnonzero(self.reads != LEAF)
        if not (
            self.outputs > 0
            and self.roots.ndim == 1
            and ((self.roots >= 0) & (self.roots < count)).all()
            and ((self.reads >= LEAF) & (self.reads < len(self.columns))).all()
            and all(
                ((side[splits] > splits) & (side[splits] < count)).all() for side in (self.left, self.right)
            )
        ):
            raise ValueError("its trees point outside themselves")

    def log_odds(self, columns: Mapping[str, np.ndarray], rows: int) -> np.ndarray:
        """A number for each row or, with several outputs, a row of numbers."""
        totals = self._walk(columns, rows, explain=False)
        return totals[0] if self.outputs == 1 else totals.T

    def contributions(
        self, columns: Mapping[str, np.ndarray], rows: int
    ) -> tuple[float, dict[str, np.ndarray]]:
        """Each split on a row's path credits its column with the change that it makes to the expected output.

        The changes lead from the root's value to the leaf's, so with the base they add up to the log-odds.
        """
        return self.explained(columns, rows)[1]

    def explained(
        self, columns: Mapping[str, np.ndarray], rows: int
    ) -> tuple[np.ndarray, tuple[float, dict[str, np.ndarray]]]:
        """The log-odds of one output and their contributions, from a single walk."""
        totals, *effects = self._walk(columns, rows, explain=True)
        return totals, (float(self.values[self.roots].sum()), dict(zip(self.columns, effects)))

    def _walk(self, columns: Mapping[str, np.ndarray], rows: int, explain: bool) -> np.ndarray:
        found = np.zeros((1 + len(self.columns) if explain else self.outputs, rows))
        nodes = self.reads, self.thresholds, self.missing_left, self.left, self.right, self.values

        def work(some: slice) -> None:
            block = np.empty((len(self.columns), some.stop - some.start), np.float32)
            with np.errstate(over="ignore"):
                for row, name in zip(block, self.columns):
                    row[:] = columns[name][some]
            _add_trees(block, self.roots, *nodes, explain, found, some.start)

        in_threads(work, spans(rows, _ROWS_PER_TASK))
        return found


@kernel
def _add_trees(
    block: np.ndarray,
    roots: np.ndarray,
    reads: np.ndarray,
    thresholds: np.ndarray,
    missing_left: np.ndarray,
    left: np.ndarray,
    right: np.ndarray,
    values: np.ndarray,
    explain: bool,
    found: np.ndarray,
    offset: int,
) -> None:
    """Every split looks at every row, and moves those that stand at it.

    That is more comparisons than following each row down the tree, but they vectorise and never branch.
    """
    for start in range(0, block.shape[1], _ROWS_PER_BLOCK):
        stop = min(start + _ROWS_PER_BLOCK, block.shape[1])
        at = np.empty(stop - start, np.int32)
        for tree in range(len(roots)):
            node = roots[tree]
            for row in range(len(at)):  # assigning to a slice takes seconds to compile
                at[row] = node
            while reads[node] != LEAF:
                x, low, high = block[reads[node], start:stop], left[node], right[node]
                _move(at, np.int32(node), x, thresholds[node], missing_left[node], low, high)
                if explain:
                    out = found[1 + reads[node], offset + start : offset + stop]
                    _credit(out, at, low, high, values[low] - values[node], values[high] - values[node])
                node += 1
            out = found[0 if explain else tree % len(found), offset + start : offset + stop]
            for row in range(len(at)):
                out[row] += values[np.uint32(at[row])]


@kernel
def _move(
    at: np.ndarray, node: np.int32, x: np.ndarray, threshold: float, missing_left: bool, low: int, high: int
) -> None:
    for row in range(len(at)):
        goes_left = (x[row] <= threshold) | (missing_left & (x[row] != x[row]))
        child = low if goes_left else high
        at[row] = child if at[row] == node else at[row]


@kernel
def _credit(out: np.ndarray, at: np.ndarray, low: int, high: int, if_low: float, if_high: float) -> None:
    for row in range(len(at)):
        out[row] += (if_low if at[row] == low else 0.0) + (if_high if at[row] == high else 0.0)
