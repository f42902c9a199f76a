"""Rows that were copied, by a join or to balance the classes, as opposed to rows that happen to be alike."""

import numpy as np

from forewarn.factorize import factorize

_LEAST_COPIED, _FEWEST_PATTERNS = 0.02, 50
_MOST_MIXED = 0.25


def copy_groups(hashes: np.ndarray, labels: np.ndarray) -> np.ndarray | None:
    """A group for each row and its copies, or None if there are none to speak of.

    `hashes` are of the features alone. Rows that are alike by chance often differ in their outcome, and
    they will recur in new data, so a model may learn from them. Copies never differ, and will not recur.
    """
    patterns, distinct = factorize(hashes)
    sizes = np.bincount(patterns)
    # A pattern as common as this, such as that of customers who did nothing, is no copy.
    copied = (sizes > 1) & (sizes <= max(len(hashes) // 50, 5))
    if len(distinct) < _FEWEST_PATTERNS or (sizes[copied] - 1).sum() < _LEAST_COPIED * len(hashes):
        return None
    outcomes, one_outcome = factorize(labels)[0], np.empty(len(sizes), np.int32)
    one_outcome[patterns] = outcomes
    mixed = np.bincount(patterns, outcomes != one_outcome[patterns]) > 0
    shares = np.bincount(outcomes) / len(outcomes)
    by_chance = sum(
        n * (1 - (shares**size).sum()) for size, n in zip(*np.unique(sizes[copied], return_counts=True))
    )
    if mixed[copied].sum() > _MOST_MIXED * by_chance:
        return None
    # Numbered by their contents, so that the order of the file changes no fold.
    order = np.lexsort((labels, hashes))
    starts = (hashes[order] != np.roll(hashes[order], 1)) | ~copied[patterns[order]]
    return np.asarray(np.cumsum(starts)[np.argsort(order)])
