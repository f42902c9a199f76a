"""The chosen model's results cutoff by cutoff, segment by segment and horizon by horizon."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from forewarn.evaluation.amounts import deviance_explained, gini
from forewarn.evaluation.held_out import Rows, members
from forewarn.evaluation.metrics import Confusion, auc, log_loss

_MOST_SLICES = 24
_NO_SEGMENT = "(missing)"
_HIGHEST_SHARE = 0.1

Groups = list[tuple[str, np.ndarray]]


class Slice(Struct, frozen=True):
    """The figures of some of the rows. Those that do not apply to the kind of outcome are None."""

    name: str
    rows: int
    auc: float | None = None
    baseline_auc: float | None = None
    log_loss: float | None = None
    accuracy: float | None = None
    base_rate: float | None = None
    """The actual rate, or mean amount."""
    mean_probability: float | None = None
    """The expected rate, or mean amount."""
    flagged: float | None = None
    recall: float | None = None
    precision: float | None = None
    gini: float | None = None
    baseline_gini: float | None = None
    explained: float | None = None

    @property
    def quality(self) -> float | None:
        return self.gini if self.auc is None else self.auc

    @property
    def baseline_quality(self) -> float | None:
        return self.baseline_gini if self.baseline_auc is None else self.baseline_auc


class Horizon(Struct, frozen=True):
    """`figures` cover the rows whose outcome is known this far ahead. With none, only expectations remain."""

    days: float
    figures: Slice
    highest_expected: float
    highest_actual: float | None
    """Both are of the tenth of those rows that the first horizon ranks highest."""


def measure(
    groups: Groups, rows: Rows, chances: np.ndarray, predicted: np.ndarray | None, baseline: np.ndarray | None
) -> tuple[Slice, ...]:
    def one(name: str, part: np.ndarray) -> Slice:
        found = _figures(name, rows, part, rows.labels, chances, baseline)
        if predicted is None or found.log_loss is None:
            return found
        confusion = Confusion(rows.labels[part], predicted[part], rows.weights[part], len(rows.classes))
        found = replace(found, accuracy=confusion.accuracy)
        if not rows.binary:
            return found
        flagged = float(confusion.counts[:, 1].sum())
        return replace(found, flagged=flagged, recall=confusion.recall(), precision=confusion.precision())

    return tuple(one(name, part) for name, part in groups)


def by_horizon(
    rows: Rows, predictions: Mapping[float, np.ndarray], baseline: Mapping[float, np.ndarray]
) -> tuple[Horizon, ...]:
    """The predictions are keyed by days, and the shortest are those of `rows.labels`."""
    first = predictions[min(predictions)]

    def one(days: float) -> Horizon:
        labels, chances = rows.later.get(days, rows.labels), predictions[days]
        known = np.flatnonzero(~np.isnan(labels) & (rows.weights > 0))
        part = known if len(known) else np.flatnonzero(rows.weights)
        highest = part[first[part] >= np.quantile(first[part], 1 - _HIGHEST_SHARE)]

        def mean(values: np.ndarray, among: np.ndarray) -> float:
            return float(np.average(values[among], weights=rows.weights[among]))

        figures = _figures(f"{days:g}d", rows, known, labels, chances, baseline.get(days))
        return Horizon(
            days,
            replace(figures, mean_probability=mean(chances, part)),
            mean(chances, highest),
            mean(labels, highest) if len(known) else None,
        )

    return tuple(map(one, sorted(predictions)))


def _figures(
    name: str,
    rows: Rows,
    part: np.ndarray,
    labels: np.ndarray,
    chances: np.ndarray,
    baseline: np.ndarray | None,
) -> Slice:
    labels, chances, weights = labels[part], chances[part], rows.weights[part]
    if not weights.any():
        return Slice(name, len(part))
    rank, key = (auc, "auc") if rows.classes else (gini, "gini")
    found: dict[str, Any] = {key: rank(labels, chances, weights)}
    if baseline is not None:
        found[f"baseline_{key}"] = rank(labels, baseline[part], weights)
    if rows.classes:
        found["log_loss"] = log_loss(labels, chances, weights)
    else:
        found["explained"] = deviance_explained(labels, chances, weights)
    if chances.ndim == 1:
        found["base_rate"] = float(np.average(labels, weights=weights))
        found["mean_probability"] = float(np.average(chances, weights=weights))
    return Slice(name, len(part), **found)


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
