"""The one start and end that a log's tables share."""

from collections.abc import Mapping, Sequence

from forewarn.columns.dates import format_time
from forewarn.columns.stamps import DAY, SECOND
from forewarn.logs.extent.calendar import Calendar, pooled
from forewarn.logs.extent.gaps import last_day_is_partial, outages, stops_early, trusted_days
from forewarn.logs.extent.trickle import hours_before_trickle, is_missed
from forewarn.logs.schema import TableSchema

_MOST_NAMED = 3


class Extent:
    """The stretch of time that a log can be trusted for, and what is odd about each table's times."""

    def __init__(
        self, tables: Sequence[TableSchema], calendars: Mapping[str, Calendar], until: int | None
    ) -> None:
        """`calendars` hold only the events before `until`, and at least one has some."""
        scheduled = {t.name: calendars[t.name] for t in tables if t.scheduled and len(calendars[t.name])}
        recorded = {t.name: calendars[t.name] for t in tables if not t.scheduled and len(calendars[t.name])}
        kept = {name: _without_strays(hours, until is not None) for name, hours in recorded.items()}
        self.faults = _early_stops(kept)
        if len(kept) > 1 and until is None and not self.faults:
            last = _last_together(list(kept.values()))
            kept = {name: hours.until(last) for name, hours in kept.items() if hours.firsts[0] <= last}
        leading = list((kept or scheduled).values())
        self.end, self.labelled_until = _ends(leading) if until is None else (until, until)
        every = pooled(leading).daily
        gaps = outages(every.days, every.events, self.end // DAY) if kept else []
        self.outages = tuple((first * DAY, stop * DAY) for first, stop in gaps)
        kept |= {name: hours.until(self.end - 1) for name, hours in scheduled.items()}
        self.spans = {
            name: (int(hours.firsts[0]), min(int(hours.lasts[-1]), self.end - 1))
            for name, hours in kept.items()
            if len(hours)
        }
        self.start = min(first for first, _ in self.spans.values())
        self.bounds = {table.name: self.spans.get(table.name, (self.end, self.start)) for table in tables}
        """The first and last times that are kept of each batch of a part."""
        self.bounds |= {
            t.known_type(column): (self.start, self.end - 1) for t in tables for column in t.known
        }
        self.strays = {
            name: hours[(hours.firsts < self.bounds[name][0]) | (hours.firsts > self.bounds[name][1])]
            for name, hours in recorded.items()
        }

    @property
    def notes(self) -> list[str]:
        notes = [_stray_note(name, strays) for name, strays in self.strays.items() if len(strays)]
        notes += _outage_notes(self.outages)
        if self.labelled_until < self.end:
            notes.append(
                f"The last day, {format_time(self.labelled_until)}, has far fewer events than usual, so it "
                "is taken as part-finished and gives no labels. If it is whole, state the end with --until."
            )
        return notes


def _without_strays(hours: Calendar, end_is_known: bool) -> Calendar:
    days = hours.daily.days[trusted_days(hours.daily.days, hours.daily.events, end_is_known)]
    if len(days) < len(hours.daily):
        hours = hours[(hours.days >= days[0]) & (hours.days <= days[-1])]
    own = len(hours) if end_is_known else hours_before_trickle(hours)
    return hours if own == len(hours) else hours[:own]


def _last_together(tables: Sequence[Calendar]) -> int:
    """The last time that the tables vouch for together.

    Rows well after the end of the table with most of the activity are plans, or ahead of its export.
    """
    together = pooled(tables)
    last = int(together.lasts[hours_before_trickle(together) - 1])
    recent = [hours.customers[hours.firsts > last - 60 * DAY].sum() for hours in tables]
    busiest = tables[recent.index(max(recent))]
    own = int(busiest.lasts[-1]) + (0 if busiest.is_timed else DAY - 1)
    return own if 2 * max(recent) > sum(recent) and last > own + DAY and is_missed(busiest, last) else last


def _ends(tables: Sequence[Calendar]) -> tuple[int, int]:
    """The time to score at, and the time until which outcomes are known."""
    last = max(int(hours.lasts[-1]) for hours in tables)
    if any(hours.is_timed and hours.lasts[-1] == last for hours in tables):
        next_second = (last // SECOND + 1) * SECOND
        return next_second, next_second
    daily = pooled(tables).daily
    return last + DAY, last if last_day_is_partial(daily.days, daily.events) else last + DAY


def _early_stops(tables: Mapping[str, Calendar]) -> list[str]:
    if len(tables) < 2:
        return []
    open_days = pooled(list(tables.values())).daily.days
    return [
        f"The table {name!r} stops on {format_time(hours.days[-1] * DAY)}, but others go on until "
        f"{format_time(open_days[-1] * DAY)}. Export it again, or end the log with "
        f"--until {format_time((hours.days[-1] + 1) * DAY)}."
        for name, hours in tables.items()
        if stops_early(hours.daily.days, hours.daily.events, open_days)
    ]


def _outage_notes(gaps: Sequence[tuple[int, int]]) -> list[str]:
    """A note for each of the latest few, and one for all those that come at the same time each year."""
    year = 365 * DAY
    seasonal = {(a, b) for a, b in gaps for c, d in gaps for by in (year, -year) if a < d + by and c + by < b}
    odd = [gap for gap in gaps if gap not in seasonal or gap[1] - gap[0] > year]
    notes = [
        f"There are no events at all from {format_time(start)} to {format_time(end - DAY)} "
        f"({(end - start) // DAY} days), which looks like an outage or a closure."
        for start, end in odd[-_MOST_NAMED:]
    ]
    if len(odd) > _MOST_NAMED:
        notes.append(f"There are {len(odd) - _MOST_NAMED:,} more such gaps before those.")
    if count := len(gaps) - len(odd):
        notes.append(
            f"There are no events in {count:,} stretches that recur yearly, which looks like a closed season."
        )
    return notes


def _stray_note(table: str, strays: Calendar) -> str:
    count, days = int(strays.events.sum()), strays.daily.days.tolist()
    dates = ", ".join(format_time(day * DAY) for day in days[:5]) + " and others" * (len(days) > 5)
    events, of = "1 event" if count == 1 else f"{count:,} events", f" of the table {table!r}" * bool(table)
    return (
        f"Left out {events}{of} dated outside the rest of the log: {dates}. To keep late ones, give --until."
    )
