"""Which of a table's rows are held out."""

import numpy as np

from forewarn.columns.dates import NO_TIME
from forewarn.columns.roles import CATEGORY, DATE, find_role
from forewarn.columns.tables import read_numbers, read_times
from forewarn.errors import InputError
from forewarn.io.sources import FileOptions, RawTable
from forewarn.learners.splits import dealt_splits
from forewarn.training.examples import Examples

HELD_OUT_ONE_IN = 5
_LATE_ONE_IN = 3


def row_times(raw: RawTable, name: str, options: FileOptions) -> np.ndarray:
    """Dates, or numbers that put the rows in order, such as a year or a week."""
    if find_role(raw, name, options) in (DATE, CATEGORY):
        stamps = read_times(raw, name, options)
        times = np.where(stamps == NO_TIME, np.nan, stamps)
    else:
        times = read_numbers(raw, name, options)
    if np.isnan(times).any():
        raise InputError(
            f"--time {name!r} is blank at {raw.where(int(np.isnan(times).argmax()))}. Fill it in."
        )
    if times.min() == times.max():
        raise InputError(f"--time {name!r} has only one value, so no later rows can be held out.")
    return times


def split_rows(examples: Examples, times: np.ndarray | None, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """The positions of the rows to train on, and of those to hold out. No group is on both sides.

    With `times`, the held-out rows are also later. A group with both early and late rows is given to one
    side, and its rows on the other side of the date are left for the final fit.
    """
    if times is None:
        return dealt_splits(HELD_OUT_ONE_IN, examples.labels, examples.groups, seed + 1000)[0]
    late = times >= max(np.quantile(times, 1 - 1 / HELD_OUT_ONE_IN, method="higher"), np.unique(times)[1])
    train, held = ~late, late.copy()
    if (groups := examples.groups) is not None:
        both = np.random.default_rng(seed).permutation(np.intersect1d(groups[train], groups[held]))
        train &= ~np.isin(groups, both[::_LATE_ONE_IN])
        held &= ~np.isin(groups, groups[train])
    return np.flatnonzero(train), np.flatnonzero(held)
