"""Columns that give the outcome away."""

from collections.abc import Iterable

import numpy as np

from forewarn.errors import InputError
from forewarn.evaluation.metrics import auc
from forewarn.factorize import factorize
from forewarn.learners.codes import class_indicators, out_of_fold
from forewarn.learners.splits import dealt_splits
from forewarn.parallel import in_threads
from forewarn.training.examples import Examples

GIVES_AWAY = 0.995
"""The AUC of one column alone that stops a run."""
_ROWS_PER_CLASS = 2_000
_FEWEST_EXPECTED = 25


def lone_aucs(examples: Examples, names: list[str]) -> dict[str, float]:
    """How well each column alone ranks the outcome: by its size, or by out-of-fold codes of its levels."""
    by_class = (np.flatnonzero(examples.labels == place) for place in range(len(examples.classes)))
    rows = np.concatenate([members[:: len(members) // _ROWS_PER_CLASS + 1] for members in by_class])
    labels, groups = examples.labels[rows], None if examples.groups is None else examples.groups[rows]
    hits, splits = class_indicators(labels, len(examples.classes)), dealt_splits(5, labels, groups, 0)
    hits = hits[hits.sum(axis=1) >= min(5, hits.sum(axis=1).max())]

    def lone_auc(name: str) -> float:
        values = examples.base[name][rows]
        levels, keys = factorize(_coarse(values, name in examples.levels))
        codes = out_of_fold(levels, len(keys), hits, splits, 1.0)
        best = float(np.mean([auc(hit, code) or 0.5 for hit, code in zip(hits, codes)]))
        if len(examples.classes) == 2 and name not in examples.levels:
            best = max(
                best,
                0.5 + abs((auc(labels, np.nan_to_num(values, nan=-1e38)) or 0.5) - 0.5),
            )
        return best

    return dict(zip(names, in_threads(lone_auc, names)))


def _coarse(values: np.ndarray, categorical: bool, bins: int = 32) -> np.ndarray:
    known = np.sort(values[~np.isnan(values)])
    if categorical or not len(known):
        return values
    edges = np.unique(known[:: len(known) // bins + 1])
    return np.where(np.isnan(values), -1, np.searchsorted(edges, values))


def has_pure_level(examples: Examples, name: str) -> bool:
    """Whether a common level all but rules out one class, as `status = active` rules out having left."""
    levels, _ = factorize(_coarse(examples.base[name], name in examples.levels, bins=4))
    for hits in (examples.labels == 0, examples.labels == 1):
        expected = np.bincount(levels) * hits.mean()
        if ((expected >= _FEWEST_EXPECTED) & (np.bincount(levels, hits) <= expected / 50)).any():
            return True
    return False


def tracks_the_future(values: np.ndarray, totals: Iterable[tuple[np.ndarray, np.ndarray]]) -> bool:
    """Whether a column follows a total at the log's end much more closely than that total at the cutoff."""
    known = ~np.isnan(values)
    if known.sum() < 30:
        return False
    ranks = _ranks(values[known])
    for then, finally_ in totals:
        before, after = (abs(ranks @ _ranks(total[known])) for total in (then, finally_))
        if after > 0.9 and 1 - after < (1 - before) / 2:
            return True
    return False


def _ranks(values: np.ndarray) -> np.ndarray:
    """Centred and of length one, so that a dot product is Spearman's correlation."""
    ordered = np.sort(values)
    ranks = np.searchsorted(ordered, values) + np.searchsorted(ordered, values, "right") - float(len(values))
    return np.asarray(ranks / (np.linalg.norm(ranks) or 1))


def leak_error(suspects: dict[str, str], remedy: str = "") -> InputError:
    """From each suspect column to the evidence against it."""
    first = next(iter(suspects))
    evidence = "; ".join(f"{name!r} {why}" for name, why in list(suspects.items())[:5])
    return InputError(
        f"Likely leak: {evidence}. If it was recorded after the outcome, leave it out with --drop "
        f"{first!r}{remedy}. If it is truly known beforehand, use --keep {first!r}."
    )
