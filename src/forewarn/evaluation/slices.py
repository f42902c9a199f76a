"""The chosen model's results cutoff by cutoff, and segment by segment."""

from collections import defaultdict

import numpy as np
from msgspec import Struct

from forewarn.evaluation.held_out import Rows, members
from forewarn.evaluation.metrics import Confusion, auc, log_loss

_MOST_SLICES = 24
_NO_SEGMENT = "(missing)"

Groups = list[tuple[str, np.ndarray]]


class Slice(Struct, frozen=True):
    """The figures from `base_rate` on are for two classes only."""

    name: str
    rows: int
    auc: float | None = None
    baseline_auc: float | None = None
    log_loss: float | None = None
    accuracy: float | None = None
    base_rate: float | None = None
    mean_probability: float | None = None
    flagged: float | None = None
    recall: float | None = None
    precision: float | None = None


def measure(
    groups: Groups, rows: Rows, chances: np.ndarray, predicted: np.ndarray, baseline: np.ndarray | None
) -> tuple[Slice, ...]:
    def one(name: str, part: np.ndarray) -> Slice:
        labels, weights = rows.labels[part], rows.weights[part]
        if not weights.any():
            return Slice(name, len(part))
        confusion = Confusion(labels, predicted[part], weights, len(rows.classes))
        return Slice(
            name=name,
            rows=len(part),
            auc=auc(labels, chances[part], weights),
            baseline_auc=None if baseline is None else auc(labels, baseline[part], weights),
            log_loss=log_loss(labels, chances[part], weights),
            accuracy=confusion.accuracy,
            **(_binary_figures(confusion, chances[part], weights) if rows.binary else {}),
        )

    return tuple(one(name, part) for name, part in groups)


def _binary_figures(
    confusion: Confusion, chances: np.ndarray, weights: np.ndarray
) -> dict[str, float | None]:
    return {
        "base_rate": float(confusion.counts[1].sum() / weights.sum()),
        "mean_probability": float(np.average(chances, weights=weights)),
        "flagged": float(confusion.counts[:, 1].sum()),
        "recall": confusion.recall(),
        "precision": confusion.precision(),
    }


def cutoff_groups(rows: Rows) -> Groups:
    """Where there are too many cutoffs to list, neighbours are pooled."""
    if rows.cutoffs is None:
        return []
    each = rows.at_each_cutoff
    size = -(-len(each) // _MOST_SLICES)
    pooled = (np.concatenate(each[start : start + size]) for start in range(0, len(each), size))
    return [(_span(rows.cutoffs[part[[0, -1]]]), part) for part in pooled]


def _span(ends: np.ndarray) -> str:
    return " to ".join(np.datetime_as_string(np.unique(ends), unit="auto")).replace("T", " ")


def segment_groups(rows: Rows) -> Groups:
    """Largest first. Where there are too many to list, the smallest are pooled."""
    if rows.segments is None:
        return []
    numbers: dict[str, int] = defaultdict(lambda: len(numbers))
    codes = np.array([numbers[_segment_name(value)] for value in rows.segments.tolist()])
    groups = sorted(zip(numbers, members(codes)), key=lambda group: (-len(group[1]), group[0]))
    if len(groups) <= _MOST_SLICES:
        return groups
    listed, rest = groups[: _MOST_SLICES - 1], groups[_MOST_SLICES - 1 :]
    return [*listed, (f"({len(rest):,} smaller segments)", np.concatenate([part for _, part in rest]))]


def _segment_name(value: object) -> str:
    name = str(value)
    return _NO_SEGMENT if not isinstance(value, str) and name in ("None", "nan", "<NA>", "NaT") else name
