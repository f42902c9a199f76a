"""Boosted trees as nested CASE expressions.

They are written straight to text, because they hold only numbers and are most of a query.
"""

from collections.abc import Sequence

import numpy as np

from forewarn.fitted.trees import LEAF, Trees
from forewarn.sql.syntax.chain import Chain
from forewarn.sql.syntax.expressions import Dialect, Sql, verbatim
from forewarn.sql.syntax.statements import in_pieces

_TREES_PER_COLUMN = 50
_LEAF_DIGITS = 11


def tree_sums(chain: Chain, trees: Trees, names: Sequence[str]) -> list[list[Sql]]:
    """Add the stages that sum the trees. Returns, for each output, the columns that add up to it.

    `names` are the latest stage's names for `trees.columns`, and must need no quotes.
    """
    writer = _Writer(chain.dialect, trees, names)
    sums, owners = [], []
    for output in range(trees.outputs):
        for some in in_pieces(
            map(writer.node, trees.roots[output :: trees.outputs].tolist()), _TREES_PER_COLUMN
        ):
            sums.append("\n+ ".join(some))
            owners.append(output)
    columns: list[Sql] = []
    for piece in in_pieces(sums, len(sums)):
        values = {f"trees_{number}": verbatim(text) for number, text in enumerate(piece, len(columns) + 1)}
        columns += chain.extend("trees", "Each line is a tree", values).values()
    return [
        [one for one, owner in zip(columns, owners) if owner == output] for output in range(trees.outputs)
    ]


class _Writer:
    def __init__(self, dialect: Dialect, trees: Trees, names: Sequence[str]) -> None:
        self.dialect, self.names, self.edges = dialect, names, _edges(trees.thresholds).tolist()
        self.reads, self.values = trees.reads.tolist(), trees.values.tolist()
        self.left, self.right, self.missing_left = (
            trees.left.tolist(),
            trees.right.tolist(),
            trees.missing_left,
        )
        self.leaves = [1] * len(self.reads)
        for node in np.flatnonzero(trees.reads != LEAF)[::-1].tolist():
            self.leaves[node] = self.leaves[self.left[node]] + self.leaves[self.right[node]]

    def node(self, node: int) -> str:
        """Only a split's smaller side is nested, so a tree of 1,000 leaves is at most ten levels deep."""
        branches = []
        while self.reads[node] != LEAF:
            left, right = self.left[node], self.right[node]
            missing = left if self.missing_left[node] else right
            nested, rest = sorted((left, right), key=lambda side: (self.leaves[side], side == missing))
            name, edge = self.names[self.reads[node]], self.dialect.literal(self.edges[node], exactly=True)
            test = f"{name} {'<=' if nested == left else '>'} {edge}" + f" OR {name} IS NULL" * (
                nested == missing
            )
            branches.append(f"WHEN {test} THEN {self.node(nested)}")
            node = rest
        leaf = self.dialect.literal(float(f"{self.values[node]:.{_LEAF_DIGITS}g}"))
        return f"CASE {' '.join(branches)} ELSE {leaf} END" if branches else leaf


def _edges(thresholds: np.ndarray) -> np.ndarray:
    """The largest double that is at most each threshold once it is rounded to float32."""
    with np.errstate(over="ignore"):
        halfway = (thresholds.astype(float) + np.nextafter(thresholds, np.float32(np.inf))) / 2
        edges = np.where(halfway.astype(np.float32) > thresholds, np.nextafter(halfway, -np.inf), halfway)
    return np.where(
        np.isfinite(edges), edges, np.where(thresholds == np.inf, 1e308, thresholds.astype(float))
    )
