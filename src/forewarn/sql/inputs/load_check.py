"""Make a query fail when the log's latest events have not been loaded, since everyone would look silent."""

from collections.abc import Iterable

from forewarn.columns.durations import DAY, HOUR
from forewarn.fitted.inputs.log import LogInputs
from forewarn.sql.inputs.events import EventTable
from forewarn.sql.syntax.expressions import Sql, column, named
from forewarn.sql.syntax.stages import Stages, select

_SURPRISING, _WEEKS = 20, 3
"""A silence is a fault if this many events were to be expected in it, judging by so many weeks."""
_MESSAGE = (
    "forewarn: {} has no events just before the cutoff, so everyone would look silent. "
    "Load the latest events, or export the query again with an earlier --at or with --force."
)


def load_checks(stages: Stages, inputs: LogInputs, tables: Iterable[EventTable], today: bool) -> list[Sql]:
    """Conditions that are true or fail. Events after the cutoff show that a silence before it was real.

    A table fails after one empty day, if that weekday is always busy in it. The busiest table also fails
    after any silence that `score` would refuse.
    """

    def rate(table: EventTable) -> float:
        name = table.saved.name
        return sum(n for event, n in inputs.recent_rates.items() if name in ("", event.partition(".")[0]))

    logged = sorted((table for table in tables if not table.saved.scheduled), key=rate, reverse=True)
    return [
        _check(stages, table, 0 if place else _longest_silence(inputs.target.horizon, rate(table)), today)
        for place, table in enumerate(logged)
    ]


def _check(stages: Stages, table: EventTable, longest: int, today: bool) -> Sql:
    dialect, fill, time = stages.dialect, stages.dialect.fill, column("time")
    weeks = [week * 7 * DAY for week in range(1, _WEEKS + 1)]

    def before(length: int) -> Sql:
        return dialect.form("earlier", table.cutoff, hours=length // HOUR)

    def count(far: int, near: int | None = None) -> Sql:
        window = "x >= y" if near is None else "x >= y AND x < stop"
        return fill(f"COUNT(CASE WHEN {window} THEN 1 END)", time, y=before(far), stop=before(near or 0))

    read = [fill("x >= y", table.time, y=before(max(longest, weeks[-1] + DAY)))]
    if today:  # a stray date in the future is no sign of a load
        read.append(fill("x < y", table.time, y=before(-DAY)))
    recent = stages.add("recent", "", select([named(table.time, "time")], table.table.copy(), read))
    usual = dialect.least([count(ago + DAY, ago) for ago in weeks])
    loaded = fill("x > 0 OR y < few", count(DAY), y=usual, few=_SURPRISING)
    if longest:
        loaded = fill("x > 0 AND y", count(longest), y=loaded)
    check = dialect.form("one or failure", loaded, message=_MESSAGE.format(table.saved.name or "the log"))
    stage = stages.add(
        "load", "Fails if the latest events are missing", select([named(check, "loaded")], recent)
    )
    return select([column("loaded")], stage).subquery().eq(1)


def _longest_silence(horizon: int, rate: float) -> int:
    """How long the whole log may be without an event. A sparse log is allowed longer."""
    sparse = min(2 * horizon, int(_SURPRISING * DAY / rate)) if rate else 2 * horizon
    return (max(3 * DAY, horizon // 4, sparse) // DAY + 1) * DAY
