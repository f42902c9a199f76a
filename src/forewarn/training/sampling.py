"""Which rows to train on when there are more than a learner needs."""

import numpy as np

from forewarn.defaults import DEFAULTS


def importances(responses: np.ndarray) -> np.ndarray:
    """How much each row can teach, from 0 to 1. A rare outcome or a large amount teaches most."""
    squares = ((responses - responses.mean(axis=1, keepdims=True)) ** 2).sum(axis=0, dtype=np.float64)
    sizes = np.sqrt(squares + squares.mean()) + 1e-9
    return np.asarray(sizes / sizes.max())


def chances(importance: np.ndarray, most: float) -> np.ndarray:
    """Each row's chance of being kept, in proportion to its importance, so that at most `most` are expected.

    Even under that limit, rows of a common outcome are thinned, as long as every rare one is kept.
    """
    wanted = min(max(np.minimum(DEFAULTS.common * importance, 1).sum(), DEFAULTS.fewest_sampled_rows), most)
    if wanted >= len(importance):
        return np.ones(len(importance))
    kept = importance
    for _ in range(8):  # what the certain rows cannot take up goes to the others
        kept = np.minimum(kept * (wanted / kept.sum()), 1.0)
    return kept
