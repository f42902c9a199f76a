"""Read the text in which LightGBM saves a model, without importing LightGBM."""

import re
from collections.abc import Sequence

import numpy as np

from forewarn.fitted.trees import LEAF, Trees

# The flags in a split's `decision_type`.
_CATEGORICAL, _DEFAULT_LEFT, _ZERO_IS_MISSING, _NAN_IS_MISSING = 1, 2, 4, 8


def trees_from_texts(names: Sequence[str], texts: Sequence[str]) -> Trees:
    """The mean of the models in `texts`, which take the columns `names` by position."""
    text = "\n".join(texts)

    def numbers(field: str, kind: type = np.int32) -> np.ndarray:
        """The field of every tree, end to end."""
        return np.array(" ".join(re.findall(rf"\n{field}=(.*)", text)).split(), kind)

    flags, thresholds = numbers("decision_type"), numbers("threshold", float)
    if (flags & (_CATEGORICAL | _ZERO_IS_MISSING)).any() or numbers("is_linear").any():
        raise ValueError("only trees with plain numeric splits and constant leaves can be saved")
    leaves = numbers("num_leaves")
    sizes = 2 * leaves - 1
    roots = np.cumsum(sizes) - sizes
    root, first_leaf = np.repeat(roots, sizes), np.repeat(roots + leaves - 1, sizes)
    is_split = np.arange(len(root)) < first_leaf

    def by_node(of_splits: np.ndarray, of_leaves: np.ndarray | float, kind: type) -> np.ndarray:
        found: np.ndarray = np.empty(len(is_split), kind)
        found[is_split], found[~is_split] = of_splits, of_leaves
        return found

    def children(field: str) -> np.ndarray:
        child = numbers(field)  # leaf n is written as ~n
        return by_node(
            np.where(child < 0, first_leaf[is_split] + ~child, root[is_split] + child), 0, np.int32
        )

    used, reads = np.unique(numbers("split_feature"), return_inverse=True)
    left, right = children("left_child"), children("right_child")
    # Where training met no missing value, LightGBM reads one as zero.
    missing_left = np.where(flags & _NAN_IS_MISSING, flags & _DEFAULT_LEFT, thresholds >= 0)
    values = by_node(np.zeros(len(flags)), numbers("leaf_value", float) / len(texts), float)
    counts = by_node(numbers("internal_count"), numbers("leaf_count"), float).clip(1)
    for place in reversed(range(leaves.max(initial=1) - 1)):
        splits = roots[leaves - 1 > place] + place
        sides = np.array([left[splits], right[splits]])
        values[splits] = np.average(values[sides], axis=0, weights=counts[sides])
    return Trees(
        columns=tuple(names[place] for place in used),
        outputs=int(numbers("num_tree_per_iteration")[0]),
        roots=roots.astype(np.int32),
        reads=by_node(reads, LEAF, np.int32),
        thresholds=by_node(_rounded_down(thresholds), 0, np.float32),
        missing_left=by_node(missing_left, False, bool),
        left=left,
        right=right,
        values=values,
    )


def _rounded_down(thresholds: np.ndarray) -> np.ndarray:
    """The largest float32 that is at most each threshold, and so divides float32 values as it does."""
    with np.errstate(over="ignore"):
        nearest = thresholds.astype(np.float32)
    return np.where(nearest > thresholds, np.nextafter(nearest, np.float32(-np.inf)), nearest)
