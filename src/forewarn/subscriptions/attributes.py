"""Which of a subscription's other columns were known while it was live."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl
from msgspec.structs import replace

from forewarn.columns.roles import DATE
from forewarn.columns.tables import TableColumn, infer_columns, table_values
from forewarn.errors import InputError
from forewarn.factorize import factorize
from forewarn.logs.conditions import columns_in
from forewarn.subscriptions.contracts import NEVER, Contracts

_FEWEST_ROWS = 20
_NEARLY_ALL, _NOTABLE, _APART = 0.995, 0.05, 0.9


def with_attributes(
    contracts: Contracts, end: int, drop: Sequence[str], keep: Sequence[str], roles: Mapping[str, str]
) -> tuple[Contracts, dict[str, str]]:
    """The contracts with their attributes, and the reason for leaving out each other column."""
    raw, schema = contracts.raw, contracts.schema
    taken = (schema.customer, schema.start, schema.end, schema.notice, schema.amount)
    left_out = dict.fromkeys(map(raw.find, drop), "dropped")
    left_out |= dict.fromkeys(
        map(raw.find, columns_in(schema.cancelled) if schema.cancelled else ()), "describes the end"
    )
    names = [name for name in raw.frame.columns if name not in (*taken, *left_out)]
    columns = infer_columns(raw, names, roles, contracts.options)
    left_out |= {
        c.source: "another date" if c.role == DATE else c.role
        for c in columns
        if c.role == DATE or not c.has_values
    }
    judged = [column for column in columns if column.source not in (*left_out, *keep, schema.term)]
    running, ended = _sides(contracts.source_rows, end)
    if min(running.sum(), ended.sum()) >= _FEWEST_ROWS:
        values = table_values(raw, judged, contracts.options)
        for column in judged:
            if _describes_the_end(values[column.name], running, ended):
                _check_not_a_figure(column, values[column.name][running], schema.name)
                left_out[column.source] = "describes the end"
    usable = (replace(c, name=f"{schema.name}.{c.name}") for c in columns if c.source not in left_out)
    return contracts.under(replace(schema, columns=tuple(usable))), left_out


def _sides(rows: pl.DataFrame, end: int) -> tuple[np.ndarray, np.ndarray]:
    """The rows that are still running, if possible with no end in sight, and those that have ended."""
    stop = np.minimum(rows["end"].to_numpy(), rows["notice"].to_numpy())
    return stop == NEVER if (stop == NEVER).sum() >= _FEWEST_ROWS else stop >= end, stop < end


def _describes_the_end(values: np.ndarray, running: np.ndarray, ended: np.ndarray) -> bool:
    """Whether running rows all have one value that ended rows often lack, or share few with them."""
    levels, distinct = factorize(values)
    now, then = (np.bincount(levels[side], minlength=len(distinct)) / side.sum() for side in (running, ended))
    differing = 1 - then[now.argmax()]
    if now.max() >= _NEARLY_ALL and differing >= max(_NOTABLE, 7 / running.sum()):
        return True
    few = _FEWEST_ROWS * np.count_nonzero(now) <= running.sum()
    return bool(few and np.abs(now - then).sum() / 2 >= _APART)


def _check_not_a_figure(column: TableColumn, running: np.ndarray, table: str) -> None:
    """A status plainly describes the end. A figure that running rows have too may be an old price instead."""
    if not column.categorical and np.nan_to_num(running).any():
        raise InputError(
            f"Likely leak: {column.source!r} of {table!r} has one value, or a few, on the rows still "
            "running, and others on the rows that have ended. If it was recorded at the end, leave it out "
            f"with --drop {column.source!r}. If it was known from the start, use --keep {column.source!r}."
        )
