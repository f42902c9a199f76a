"""Folds for out-of-fold codes and for validation."""

from numbers import Integral
from typing import Any

import numpy as np

from forewarn.errors import InputError


def splits_of(cv: Any, y: np.ndarray, groups: Any, seed: int) -> list[tuple[np.ndarray, np.ndarray]]:
    """`cv` is a number of folds, a scikit-learn splitter, or pairs of training and validation positions."""
    if isinstance(cv, Integral):
        return dealt_splits(int(cv), y, groups, seed)
    from sklearn.model_selection import check_cv  # slow to import, and `train` has no use for it

    splits = check_cv(cv, y, classifier=True).split(y[:, None], y, groups)
    rows = np.arange(len(y))  # kernels check no position, so indexing does it here
    return [(rows[train], rows[valid]) for train, valid in splits]


def dealt_splits(
    count: int, y: np.ndarray, groups: np.ndarray | None, seed: int
) -> list[tuple[np.ndarray, np.ndarray]]:
    """Stratified folds of whole groups. Dealing them like cards copes with a class rarer than `count`."""
    if count < 2:
        raise InputError(f"cv cannot be {count}. Give 2 folds or more, or a scikit-learn splitter.")
    unit = np.arange(len(y)) if groups is None else np.unique(groups, return_inverse=True)[1]
    mean_label = np.bincount(unit, y) / np.bincount(unit)
    units = len(mean_label)
    if units < 2:
        raise InputError("groups has only one value, so no fold can be held out. Give two groups or more.")
    order = np.lexsort((np.random.default_rng(seed).random(units), mean_label))
    fold = (np.argsort(order) % count)[unit]
    return [(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in range(min(count, units))]
