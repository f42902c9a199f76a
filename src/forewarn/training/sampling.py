"""Which rows to train on when there are more than a learner needs."""

import numpy as np

from forewarn.defaults import DEFAULTS
from forewarn.training.examples import Examples


def importances(responses: np.ndarray) -> np.ndarray:
    """How much each row can teach, from 0 to 1. A rare outcome or a large amount teaches most."""
    squares = _squared_distances(responses)
    sizes = np.sqrt(squares + squares.mean()) + 1e-9
    return np.asarray(sizes / sizes.max())


def most_rows(examples: Examples, quick: bool) -> float:
    """The limit on a sample's size, for a quick choice or for fitting a model."""
    if quick:
        return max(DEFAULTS.quick_rows, DEFAULTS.quick_share * len(examples))
    return max(DEFAULTS.log_rows, DEFAULTS.log_share * len(examples)) if examples.on_log else np.inf


def chances(importance: np.ndarray, most: float, factor: float = DEFAULTS.common_row_factor) -> np.ndarray:
    """Each row's chance of being kept, in proportion to its importance, so that at most `most` are expected.

    Even under that limit, rows of a common outcome are thinned, as long as every rare one is kept.
    """
    wanted = min(max(np.minimum(factor * importance, 1).sum(), DEFAULTS.unsampled_rows), most)
    if wanted >= len(importance):
        return np.ones(len(importance))
    kept = importance
    for _ in range(8):  # what the certain rows cannot take up goes to the others
        kept = np.minimum(kept * (wanted / kept.sum()), 1.0)
    return kept


def folds_to_validate(responses: np.ndarray, folds: int) -> int:
    """The fewest that hold enough outcomes to choose by. Two cores run an even number side by side."""
    outcomes = _squared_distances(responses).sum() / folds  # about the count of an outcome that is rare
    return int(min(2 * np.ceil(DEFAULTS.validation_outcomes / max(2 * outcomes, 1)), folds))


def _squared_distances(responses: np.ndarray) -> np.ndarray:
    """Each row's, from the mean. Roots change no class, and weigh small amounts as their loss does."""
    roots = np.sqrt(responses, dtype=np.float64)
    return np.asarray(((roots - roots.mean(axis=1, keepdims=True)) ** 2).sum(axis=0))
