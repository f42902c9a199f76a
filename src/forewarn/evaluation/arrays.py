"""Turn lists and NumPy, pandas or Polars columns into checked arrays."""

import numpy as np
from numpy.typing import ArrayLike

from forewarn.errors import InputError

_SUM_TOLERANCE = 1e-3


def numbers(name: str, values: ArrayLike, rows: int | None = None, *, matrix: bool = False) -> np.ndarray:
    try:
        array = np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"The {name} must be numbers: {error}.") from None
    return column(name, array, rows, matrix=matrix)


def column(name: str, values: ArrayLike, rows: int | None, *, matrix: bool = False) -> np.ndarray:
    array = np.asarray(values)
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim not in ((1, 2) if matrix else (1,)):
        raise InputError(f"The {name} have shape {array.shape}. Give one value per row.")
    if rows is not None and len(array) != rows:
        raise InputError(f"There are {len(array):,} {name} for {rows:,} labels. Give one per row.")
    return array


def require(name: str, values: np.ndarray, sound: np.ndarray, remedy: str) -> None:
    if not sound.all():
        place = tuple(np.argwhere(~sound)[0])
        raise InputError(f"The {name} hold {values[place]} at position {place[0]:,}. {remedy}")


def as_labels(values: ArrayLike, classes: int = 2) -> np.ndarray:
    labels = numbers("labels", values)
    if not len(labels):
        raise InputError("There are no labels. Give at least one row.")
    sound = (labels >= 0) & (labels < classes) & (labels == np.floor(labels))
    require("labels", labels, sound, f"Give each row's class as a whole number from 0 to {classes - 1}.")
    return labels.astype(np.intp)


def as_amounts(values: ArrayLike, name: str) -> np.ndarray:
    amounts = numbers(name, values)
    if not len(amounts):
        raise InputError(f"There are no {name}. Give at least one row.")
    require(name, amounts, np.isfinite(amounts), "Give every row an amount.")
    return amounts


def as_weights(values: ArrayLike | None, rows: int) -> np.ndarray:
    if values is None:
        return np.ones(rows)
    weights = numbers("weights", values, rows)
    require("weights", weights, np.isfinite(weights) & (weights >= 0), "Give weights of zero or more.")
    if not weights.any():
        raise InputError("Every weight is zero. Give some row a positive weight.")
    return weights


def as_scores(values: ArrayLike, name: str = "scores") -> np.ndarray:
    """A vector for the positive one of two classes, or a matrix for three or more."""
    scores = numbers(name, values, matrix=True)
    require(name, scores, ~np.isnan(scores), "Give every row a number.")
    return scores[:, 1] if scores.ndim == 2 and scores.shape[1] == 2 else scores


def as_probabilities(values: ArrayLike, name: str = "probabilities") -> np.ndarray:
    chances = as_scores(values, name)
    require(name, chances, (chances >= 0) & (chances <= 1), "Give probabilities from 0 to 1.")
    if chances.ndim == 2:
        totals = chances.sum(axis=1)
        remedy = "Each row's probabilities must add up to 1."
        require(f"row totals of the {name}", totals, abs(totals - 1) < _SUM_TOLERANCE, remedy)
    return chances


def class_count(scores: np.ndarray) -> int:
    return 2 if scores.ndim == 1 else scores.shape[1]


def aligned(
    y: ArrayLike, scores: np.ndarray, weights: ArrayLike | None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Labels, scores and weights that describe the same rows."""
    labels = as_labels(y, class_count(scores))
    column("predictions", scores, len(labels), matrix=True)
    return labels, scores, as_weights(weights, len(labels))


def ratio(part: float, whole: float) -> float | None:
    return float(part / whole) if whole > 0 else None
