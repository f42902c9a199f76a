"""The labels and groups that an estimator is fitted on."""

from typing import Any

import numpy as np
from sklearn.utils import check_array, check_consistent_length
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import column_or_1d

from forewarn.errors import InputError, listing
from forewarn.estimators.frames import is_missing


def classes_and_labels(estimator: Any, y: Any) -> tuple[np.ndarray, np.ndarray]:
    """The sorted classes, and each row's position among them."""
    if y is None:
        raise InputError(f"{type(estimator).__name__} requires y to be passed, but the target y is None.")
    y = column_or_1d(check_array(y, ensure_2d=False, dtype=None, input_name="y"), warn=True)
    _check_present("y", y)
    check_classification_targets(y)
    return np.unique(y, return_inverse=True)


def check_two_classes(present: np.ndarray) -> None:
    if len(present) == 1:
        raise InputError(f"y has only one class, {listing(present)}. Give rows of two classes.")


def checked_groups(groups: Any, labels: np.ndarray) -> np.ndarray | None:
    if groups is None:
        return None
    check_consistent_length(labels, groups)
    _check_present("groups", np.asarray(groups))
    return np.asarray(groups)


def _check_present(name: str, values: np.ndarray) -> None:
    if values.dtype == object:
        for row, value in enumerate(values):
            if is_missing(value):
                raise InputError(f"{name} is missing at row {row}. Fill it in, or drop the row.")
