"""LightGBM's binned data for each fold.

Binning costs as much as a hundred small trees. Columns that are the same in every fold are binned once, and
each fold takes its rows of them, which costs next to nothing.
"""

import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import lightgbm
import numpy as np

from forewarn.learners.folds import Folds
from forewarn.parallel import in_threads, thread_count

Pair = tuple[lightgbm.Dataset, lightgbm.Dataset]
"""Training rows and validation rows."""

_BINNING = (
    "max_bin",
    "min_data_in_bin",
    "bin_construct_sample_cnt",
    "zero_as_missing",
    "use_missing",
    "linear_tree",
)


@dataclass(frozen=True)
class Shared:
    """Columns over all rows, for each fold whose number is a multiple of `every`."""

    matrix: Callable[[], np.ndarray]
    every: int = 1


class FoldDatasets:
    """A fold's columns are those of its own matrices, if `own`, and then the shared ones in order."""

    def __init__(self, folds: Folds, shared: Sequence[Shared] = (), own: bool = True) -> None:
        self.folds, self._shared, self._own = folds, shared, own
        self._weights = None if (folds.weights == 1).all() else folds.weights / folds.weights.mean()
        self._wholes: dict[tuple[Any, ...], list[lightgbm.Dataset]] = {}
        self._pairs: dict[tuple[Any, ...], Pair] = {}

    def pairs(self, numbers: Sequence[int], settings: Mapping[str, Any], keep: bool) -> list[Pair]:
        """With `keep`, they are reused by later settings that bin alike."""
        binning = tuple(settings.get(name) for name in _BINNING)
        options = {**settings, "num_threads": thread_count()}
        if binning not in self._wholes:
            self._wholes[binning] = [
                self._binned(block.matrix(), slice(None), options, f"s{place}")
                for place, block in enumerate(self._shared)
            ]
        new = [number for number in numbers if (number, binning) not in self._pairs]
        own = in_threads(lambda number: self._own_pairs(number, settings), new)
        made = {(k, binning): _joined(mine + self._shared_pairs(k, binning)) for k, mine in zip(new, own)}
        known = self._pairs | made
        self._pairs = known if keep else self._pairs
        return [known[number, binning] for number in numbers]

    def _own_pairs(self, number: int, settings: Mapping[str, Any]) -> list[Pair]:
        if not self._own:
            return []
        (train, valid), (x, valid_x) = (
            self.folds.splits[number],
            self.folds.matrices(*self.folds.splits[number]),
        )
        binned = self._binned(x, train, settings, "own")
        return [(binned, self._binned(valid_x, valid, settings, "own", binned))]

    def _shared_pairs(self, number: int, binning: tuple[Any, ...]) -> list[Pair]:
        train, valid = (rows.tolist() for rows in self.folds.splits[number])
        wholes = (
            whole for whole, block in zip(self._wholes[binning], self._shared) if not number % block.every
        )
        return [(whole.subset(train).construct(), whole.subset(valid).construct()) for whole in wholes]

    def _binned(
        self,
        x: np.ndarray,
        rows: np.ndarray | slice,
        settings: Mapping[str, Any],
        prefix: str,
        like: lightgbm.Dataset | None = None,
    ) -> lightgbm.Dataset:
        weights = None if self._weights is None else self._weights[rows]
        names = [f"{prefix}_{place}" for place in range(x.shape[1])]
        # Only dense columns that stand alone can be joined side by side.
        options = {**settings, "enable_bundle": False, "is_enable_sparse": False}
        return lightgbm.Dataset(
            x, self.folds.y[rows], like, weights, feature_name=names, params=options
        ).construct()


def _joined(pairs: list[Pair]) -> Pair:
    (train, valid), *others = pairs
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # that the raw matrices are gone
        for more_train, more_valid in others:
            train.add_features_from(more_train)
            valid.add_features_from(more_valid)
    return train, valid
