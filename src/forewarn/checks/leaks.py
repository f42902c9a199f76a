"""Columns that give the outcome away by themselves."""

from collections.abc import Collection, Iterator
from dataclasses import replace

import numpy as np

from forewarn.evaluation.metrics import auc
from forewarn.factorize import factorize
from forewarn.findings.figures import percent
from forewarn.learners.codes import Levels
from forewarn.learners.splits import dealt_splits
from forewarn.parallel import in_threads
from forewarn.training.examples import Examples

GIVES_AWAY = 0.995
"""The AUC of one column alone that stops a run."""
_SAME_ORDER = 0.999
"""The rank correlation with an amount that stops a run."""
_ROWS_PER_CLASS = 2_000
_FEWEST_EXPECTED, _FEWEST_CUSTOMERS, _PURITY = 25, 40, 50
_LEAST_COVERED = 0.3


def as_classes(examples: Examples) -> Examples:
    """The same examples, with an amount reduced to whether there was any."""
    if examples.classes:
        return examples
    return replace(examples, labels=(examples.labels > 0).astype(np.int64), classes=("nothing", "something"))


def balanced_rows(labels: np.ndarray) -> np.ndarray:
    """The positions of a few thousand rows of each class, which measure an AUC as well as all would."""
    by_class = (np.flatnonzero(labels == place) for place in range(labels.max() + 1))
    return np.concatenate([members[:: len(members) // _ROWS_PER_CLASS + 1] for members in by_class])


def lone_aucs(examples: Examples, names: list[str]) -> dict[str, float]:
    """How well each column alone ranks the classes: by its size, or by out-of-fold codes of its levels."""
    if np.sort(np.bincount(examples.labels, minlength=2))[-2] < 5:
        return dict.fromkeys(names, 0.5)
    rows = balanced_rows(examples.labels)
    labels, groups = examples.labels[rows], None if examples.groups is None else examples.groups[rows]
    hits, splits = examples.task.responses(labels), dealt_splits(5, labels, groups, 0)
    hits = hits[hits.sum(axis=1) >= 5]

    def lone_auc(name: str) -> float:
        values = examples.base[name][rows]
        codes = Levels(binned(values, name in examples.levels)).out_of_fold(hits, splits, 1.0)
        best = float(np.mean([auc(hit, code) or 0.5 for hit, code in zip(hits, codes)]))
        if len(examples.classes) == 2 and name not in examples.levels:
            best = max(best, 0.5 + abs((auc(labels, np.nan_to_num(values, nan=-1e38)) or 0.5) - 0.5))
        return best

    return dict(zip(names, in_threads(lone_auc, names)))


def binned(values: np.ndarray, categorical: bool, bins: int = 32) -> np.ndarray:
    """A category as it is, or a number's bin among quantiles. A missing number is in bin -1."""
    some = values[:: len(values) // 20_000 + 1]
    known = np.sort(some[~np.isnan(some)])
    if categorical or not len(known):
        return values
    edges = np.unique(known[:: len(known) // bins + 1])
    return np.where(np.isnan(values), -1, np.searchsorted(edges, values))


def has_pure_level(examples: Examples, name: str, ruled_out: Collection[int]) -> bool:
    """Whether a common level all but rules out one of these classes, as `status = active` does leaving."""
    levels, _ = factorize(binned(examples.base[name], name in examples.levels, bins=4))
    for hits in (examples.labels == label for label in ruled_out):
        pure = _all_but_absent(np.bincount(levels, hits), np.bincount(levels) * hits.mean())
        # The many snapshots of a few loyal customers prove nothing.
        owners = np.arange(len(levels)) if examples.groups is None else examples.groups
        if any(
            len(np.unique(owners[levels == level])) >= _FEWEST_CUSTOMERS for level in np.flatnonzero(pure)
        ):
            return True
    return False


def table_leaks(examples: Examples, names: list[str], dates: Collection[str]) -> Iterator[tuple[str, str]]:
    """Each of a table's base columns that gives the outcome away, with the evidence."""
    classes = as_classes(examples)
    for name, area in lone_aucs(classes, names).items():
        if area >= GIVES_AWAY:
            yield name, f"alone gives the outcome away (AUC {area:.3f})"
        elif len(classes.classes) == 2 and (share := _settled_share(classes, name, name in dates)):
            yield name, f"has values that occur with one outcome only, in {percent(share)} of its rows"
        elif not examples.classes and name not in examples.levels and _same_order(examples, name):
            yield name, "puts the rows in the same order as the target does"


def centred_ranks(values: np.ndarray) -> np.ndarray:
    """Ranks that are centred and of length one, so that a dot product is Spearman's correlation."""
    ordered = np.sort(values)
    ranks = np.searchsorted(ordered, values) + np.searchsorted(ordered, values, "right") - float(len(values))
    return np.asarray(ranks / (np.linalg.norm(ranks) or 1))


def _all_but_absent(found: np.ndarray, expected: np.ndarray) -> np.ndarray:
    return (expected >= _FEWEST_EXPECTED) & (found <= expected / _PURITY)


def _settled_share(examples: Examples, name: str, is_date: bool) -> float:
    """The share of the rarer class whose values the other class never has, or 0 if that share is small.

    Those values may be one level, all levels but one (whatever is filled in), or the dates on one side of a
    day. The extremes of a number do not count, since an honest predictor is certain there too.
    """
    counts = np.bincount(examples.labels, minlength=2)
    rows = balanced_rows(examples.labels)
    values, rare = examples.base[name][rows], examples.labels[rows] == counts.argmin()
    levels = np.unique(binned(values, False, 64) if is_date else values, return_inverse=True)[1]
    by_level = np.array([np.bincount(levels, hits) / max(hits.sum(), 1) for hits in (rare, ~rare)])
    shares = np.hstack([by_level, by_level.cumsum(axis=1)]) if is_date else by_level
    shares = np.hstack([shares, 1 - shares])
    of_rare, of_common = shares * np.sort(counts)[:, None]
    pure = _all_but_absent(of_common, (of_rare + of_common) * counts.max() / counts.sum())
    share = float(shares[0, pure].max(initial=0))
    return share if share >= _LEAST_COVERED else 0.0


def _same_order(examples: Examples, name: str) -> bool:
    some = slice(None, None, len(examples) // _ROWS_PER_CLASS + 1)
    values = np.nan_to_num(examples.base[name][some])
    return bool(abs(centred_ranks(values) @ centred_ranks(examples.labels[some])) >= _SAME_ORDER)
