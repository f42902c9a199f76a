"""Folds for out-of-fold codes and for validation."""

import numpy as np

from forewarn.errors import InputError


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
