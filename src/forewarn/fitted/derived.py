"""Columns that are made from a model's base columns: indicators, codes, counts and row statistics.

Every base column is an array of numbers. A category holds the place of its level, or -1 for an unseen one.
"""

from collections.abc import Iterable, Sequence
from itertools import groupby

import numpy as np
from msgspec import Struct

from forewarn.factorize import positions
from forewarn.fitted.predictors import Columns
from forewarn.fitted.row_summaries import STATISTICS, summarise_rows
from forewarn.parallel import in_threads

PAIR_STRIDE = 2.0**26


class Derived(Struct, frozen=True):
    """By `kind`: "is" (the source is level `place`), "code" (the response code for class `place + 1`),
    "count" (training rows with the value), "recurring" (the value, where that count is at least `place`,
    else missing), or a row statistic over `sources`.
    """

    name: str
    reading: str
    kind: str
    sources: tuple[str, ...]
    place: int = 0


class Tally(Struct, frozen=True, eq=False):
    """A column's or pair's values in training. `counts` and rows of `codes` end with an unseen value's."""

    sources: tuple[str, ...]
    keys: np.ndarray
    counts: np.ndarray
    codes: np.ndarray


def pair_keys(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """One number for each pair of levels."""
    return (first.astype(np.float64) + 1) * PAIR_STRIDE + (second + 1)


def keys_of(base: Columns, sources: Sequence[str]) -> np.ndarray:
    columns = [base[name].astype(np.float64, copy=False) for name in sources]
    return pair_keys(*columns) if len(columns) == 2 else columns[0]


def from_counts(column: Derived, base: Columns, counts: np.ndarray) -> np.ndarray:
    if column.kind == "count":
        return counts.astype(np.float32)
    return np.where(counts >= column.place, base[column.sources[0]], np.nan)


def derive_columns(
    wanted: Iterable[Derived], base: Columns, tallies: Iterable[Tally] = ()
) -> dict[str, np.ndarray]:
    by_sources = {tally.sources: tally for tally in tallies}

    def derive(group: list[Derived]) -> dict[str, np.ndarray]:
        sources, kinds = group[0].sources, {column.kind for column in group}
        if kinds & set(STATISTICS):
            summaries = summarise_rows(np.array([base[name] for name in sources]).T)
        if kinds & {"code", "count", "recurring"}:
            tally = by_sources[sources]
            places = positions(tally.keys, keys_of(base, sources))
        made = {}
        for column in group:
            if column.kind == "is":
                made[column.name] = (base[sources[0]] == column.place).astype(np.float32)
            elif column.kind == "code":
                made[column.name] = tally.codes[column.place, places].astype(np.float64)
            elif column.kind in STATISTICS:
                made[column.name] = summaries[:, STATISTICS.index(column.kind)]
            else:
                made[column.name] = from_counts(column, base, tally.counts[places])
        return made

    ordered = sorted(wanted, key=lambda column: column.sources)
    groups = [list(group) for _, group in groupby(ordered, lambda column: column.sources)]
    return {name: values for made in in_threads(derive, groups) for name, values in made.items()}
