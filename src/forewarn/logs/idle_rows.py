"""Rows that are plainly not activity: failed payments, refunds, and zeros written for idle weeks.

They matter when they hide leavers, by being all that a customer has in the period after their real activity.
"""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

import numpy as np

from forewarn.columns import names
from forewarn.io.matching import plain
from forewarn.logs.log import EventLog

_UNDONE = re.compile(
    r"fail|declin|refund|cancel|\bvoid|charge.?back|\berror|bounce|reject|unpaid|unsucc|revers|returned|denied"
    r"|uncollect|past.?due|disput|expired|inactive|storn|fehlgeschlagen|abgelehnt|rechaz|fallid|annul|échou|refus[eé]",
    re.IGNORECASE,
)
_DONE = {"success", "successful", "succeeded", "paid", "captured", "completed", "active"}
_FEW_LEVELS, _PERIODS = 20, 12
_HIDDEN_SHARE, _ENOUGH_HIDDEN = 0.15, 20


class _Suspect(NamedTuple):
    rows: np.ndarray
    description: str
    remedy: str


def hidden_leavers(
    log: EventLog, counted: Collection[str], horizon: int, keep: Collection[str] = ()
) -> str | None:
    """A message, if many customers look active only because of such rows.

    `counted` are the event types that count as activity, and `keep` the columns that are not to be doubted.
    """
    start = max(log.census.start, log.census.end - _PERIODS * horizon)
    rows = np.array([name in counted for name in log.types])[log.type_codes] & (log.times >= start)

    def seen(chosen: np.ndarray) -> np.ndarray:
        """For each customer and period, the latest first, whether any chosen row is in it."""
        table = np.zeros((len(log.customers), _PERIODS), bool)
        table[log.customer_codes[chosen], (log.census.end - 1 - log.times[chosen]) // horizon] = True
        return table

    for suspect in _suspects(log, rows, counted, set(map(plain, keep))):
        real = seen(rows & ~suspect.rows)
        leaving = real[:, 1:] & ~real[:, :-1]
        hidden = int((leaving & seen(rows & suspect.rows)[:, :-1]).sum())
        if hidden >= max(_ENOUGH_HIDDEN, _HIDDEN_SHARE * leaving.sum()):
            return (
                f"Rows {suspect.description} count as activity, and hide {hidden / leaving.sum():.0%} of the "
                f"times that a customer stopped. {suspect.remedy}, or give --force if they are activity."
            )
    return None


def _suspects(
    log: EventLog, rows: np.ndarray, counted: Collection[str], keep: set[str]
) -> Iterator[_Suspect]:
    undone = [name for name in counted if _UNDONE.search(name.rpartition(".")[2])]
    if undone := [name for name in undone if not _is_an_exit(log, name)]:
        chosen = np.array([name in undone for name in log.types])[log.type_codes]
        yield _Suspect(chosen, f"of the type {_either(undone)}", "Name the real activity with --activity")
    for name in [
        name for name in log.schema.texts if plain(name) not in keep and not names.names_a_code(name)
    ]:
        codes, levels = log.text(name)
        if len(levels) <= _FEW_LEVELS and (undone := list(filter(_UNDONE.search, levels))):
            quoted = ", ".join("'" + level.replace("'", "''") + "'" for level in undone)
            chosen = np.array([*(level in undone for level in levels), False])[codes]
            yield _where(log, chosen, name, f"is {_either(undone)}", f"not in ({quoted})")
    values = {name: log.value(name) for name in log.schema.values if plain(name) not in keep}
    measures = {}
    for name, value in values.items():
        if _is_flag(value):
            word = re.sub(r"^(is|was)", "", plain(name.rpartition(".")[2]))
            if _UNDONE.search(word) or word in _DONE:
                wrong = int(word not in _DONE)
                yield _where(log, value == wrong, name, f"is {str(bool(wrong)).lower()}", f"<> {wrong}")
            continue
        measures[name] = value
        if names.names_an_amount(name) and 0 < 2 * np.count_nonzero(value < 0) < np.count_nonzero(value > 0):
            yield _where(log, value < 0, name, "is negative", ">= 0")
    zeros = rows.copy()
    for value in measures.values():
        zeros &= value == 0
    if measures and zeros.any() and _on_a_schedule(log, rows):
        yield _where(log, zeros, next(iter(measures)), "and every other value is 0", "> 0")


def _where(log: EventLog, rows: np.ndarray, name: str, state: str, test: str) -> _Suspect:
    table, _, column = name.partition(".") if log.census.spans else ("", "", name)
    column = column if re.fullmatch(r"[\w.]+", column) else f'\\"{column}\\"'
    blanks = np.isnan(log.value(name)) if name in log.schema.values else log.text(name)[0] < 0
    test += f" or {column} is null" if blanks.any() else ""
    option = f"where= on the table {table!r}:" if table else "--where"
    return _Suspect(rows, f"whose {name!r} {state}", f'Leave them out with {option} "{column} {test}"')


def _is_an_exit(log: EventLog, event_type: str) -> bool:
    """Whether it is a cancellation that customers make about once, which is their own last act."""
    if "cancel" not in event_type.lower():
        return False
    customers = log.customer_codes[log.type_codes == log.types.index(event_type)]
    return len(customers) <= 1.2 * len(np.unique(customers))


def _either(levels: list[str]) -> str:
    return " or ".join(map(repr, levels))


def _is_flag(value: np.ndarray) -> bool:
    return not any(((part != 0) & (part != 1) & ~np.isnan(part)).any() for part in (value[:100], value))


def _on_a_schedule(log: EventLog, rows: np.ndarray) -> bool:
    """Whether customers' rows come at one fixed interval, as those of a weekly summary do."""
    some = rows & (log.customer_codes % max(len(log.customers) // 500, 1) == 0)
    customers, times = log.customer_codes[some], log.times[some]
    order = np.lexsort((times, customers))
    steps = np.diff(times[order])[np.diff(customers[order]) == 0]
    steps = steps[steps > 0]
    return bool(len(steps)) and bool((np.abs(steps / np.median(steps) - 1) < 0.12).mean() > 0.9)
