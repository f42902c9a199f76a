"""A table's labelled rows as examples, in an order that does not depend on the file's."""

import numpy as np
import polars as pl

from forewarn.checks.copies import copy_groups
from forewarn.columns.identifiers import stable_hashes
from forewarn.columns.tables import read_classes, read_keys, read_numbers
from forewarn.errors import InputError
from forewarn.evaluation.held_out import HeldOut
from forewarn.fitted.inputs.table import TableInputs, rows_where
from forewarn.io.matching import matching
from forewarn.io.sources import FileOptions, RawTable
from forewarn.scoring.worth import check_worth, table_worth
from forewarn.training.examples import Examples

_ODD = np.uint64(0x9E3779B97F4A7C15)


def chosen_rows(raw: RawTable, where: str | None, options: FileOptions) -> RawTable:
    """The rows that meet a condition, of which there must be some."""
    chosen, _ = rows_where(raw, where, options)
    if where and not chosen.frame.height:
        raise InputError(f"No row of {raw.source} meets --where {where!r}. Check the spelling of its values.")
    return chosen


def labelled_rows(
    raw: RawTable, inputs: TableInputs, classes: tuple[str, ...], options: FileOptions
) -> tuple[RawTable, np.ndarray]:
    """The rows of another table on which a model can be judged, and their labels."""
    raw = chosen_rows(raw, inputs.where, options)
    return with_labels(raw, read_classes(raw, inputs.target, classes=classes, options=options)[0])


def with_labels(raw: RawTable, labels: np.ndarray) -> tuple[RawTable, np.ndarray]:
    """The table and its labels, without the rows whose target is blank."""
    known = labels >= 0
    if not known.any():
        raise InputError(f"No row of {raw.source} has a target. Give rows whose outcomes are known.")
    return (raw, labels) if known.all() else (raw.filter(pl.Series(known)), labels[known])


class TableRows:
    """The weight, group and time to event are used where the table has them. `day` is that of the export."""

    def __init__(
        self,
        raw: RawTable,
        labels: np.ndarray,
        classes: tuple[str, ...],
        inputs: TableInputs,
        options: FileOptions,
        day: int | None = None,
        worth: str | None = None,
    ) -> None:
        weight, group, timing = (
            name and matching(name, raw.frame.columns)
            for name in (inputs.weight, inputs.group, inputs.time_to_event)
        )
        base = inputs.base(raw, [column.name for column in inputs.columns], options, day)
        weights = _weights(raw, weight, options) if weight else np.ones(len(labels))
        days = _not_negative(raw, timing, options) if timing else None
        patterns = row_hashes(list(base.values()))
        hashes = row_hashes([labels, weights], patterns.copy())
        groups = _groups(raw, group, hashes) if group else copy_groups(patterns, labels)
        self.copies = 0 if group or groups is None else len(groups) - len(np.unique(groups))
        self.order = order = np.argsort(hashes) if groups is None else np.lexsort((hashes, groups))
        for name in base:  # one at a time, so that the table is not held twice
            base[name] = base[name].take(order)
        self.days = None if days is None else days[order]
        self.worth = _worth(raw, worth, options)[order] if worth else None
        self.examples = Examples(
            base,
            list(base),
            {column.name: column.levels for column in inputs.columns if column.categorical},
            {column.name: column.reading for column in inputs.columns},
            labels[order],
            classes,
            weights[order],
            None if groups is None else groups[order],
        )

    def held_out(self, rows: np.ndarray | slice = slice(None), segments: np.ndarray | None = None) -> HeldOut:
        """`segments` are in the file's order."""
        examples = self.examples
        return HeldOut(
            examples.labels[rows],
            examples.weights[rows],
            None if examples.groups is None else examples.groups[rows],
            days_to_outcome=None if self.days is None else self.days[rows],
            segments=None if segments is None else segments[self.order][rows],
            classes=examples.classes,
            worth=None if self.worth is None else self.worth[rows],
        )


def row_hashes(columns: list[np.ndarray], hashes: np.ndarray | None = None) -> np.ndarray:
    """A hash of each row. Given the `hashes` of earlier columns, it goes on from them, in place."""
    hashes = np.zeros(len(columns[0]), np.uint64) if hashes is None else hashes
    for values in columns:
        # Single precision, so that the last digit of a parsed number does not change the order.
        with np.errstate(over="ignore"):
            hashes += np.nan_to_num(values.astype(np.float32) + 0, nan=-1.5).view(np.uint32)
        hashes *= _ODD
        hashes ^= hashes >> np.uint64(29)
    return hashes


def _groups(raw: RawTable, name: str, hashes: np.ndarray) -> np.ndarray:
    """A row with no group is a group of its own."""
    keys = read_keys(raw, name)
    return np.where(keys.is_null().to_numpy(), hashes, stable_hashes(keys))


def _not_negative(raw: RawTable, name: str, options: FileOptions) -> np.ndarray:
    values = read_numbers(raw, name, options)
    if (values < 0).any():
        raise InputError(f"{raw.cell(name, int((values < 0).argmax()))} is negative. Give zero or more.")
    return values


def _worth(raw: RawTable, name: str, options: FileOptions) -> np.ndarray:
    worth = table_worth(raw, name, options)
    check_worth(name, len(worth), int(np.isnan(worth).sum()), float(np.nansum(worth)))
    return worth


def _weights(raw: RawTable, name: str, options: FileOptions) -> np.ndarray:
    weights = _not_negative(raw, name, options)
    if not np.isfinite(weights).all():
        place = raw.where(int((~np.isfinite(weights)).argmax()))
        raise InputError(f"The weight {name!r} is blank or infinite at {place}. Give every row a number.")
    if not weights.any():
        raise InputError(f"Every weight in {name!r} is zero. Give some rows a positive weight.")
    return np.asarray(weights / weights.mean())
